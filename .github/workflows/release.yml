# This workflow has not been run; see docs/install.md.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest runner, since the binary needs the glibc that it was built with.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          # The target that the tests run under Wine. It needs no Visual C++ runtime.
          - { os: ubuntu-latest, target: x86_64-pc-windows-gnu, suffix: .exe }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - if: matrix.suffix == '.exe'
        run: sudo apt-get update && sudo apt-get install --yes gcc-mingw-w64-x86-64
      - run: rustup update stable && rustup target add ${{ matrix.target }}
      - run: cargo build --locked --release --target ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/${{ matrix.target }}/release/flowdesk${{ matrix.suffix }}
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          pattern: "*-*-*"
          path: target/binaries
      - run: npm --prefix tests ci --ignore-scripts
      - run: node packaging/release.ts --binaries target/binaries --repository "$GITHUB_REPOSITORY" --npm-name "$NPM_NAME"
        env:
          # A repository variable. Set it only to a name that you hold on npm.
          NPM_NAME: ${{ vars.NPM_NAME }}
      - name: Check that the tag is the one in server.json's address
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(jq --raw-output .version target/release-files/server.json)"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: target/release-files

  try:
    needs: pack
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: npx --yes --package ./*.tgz flowdesk doctor

  draft:
    if: github.ref_type == 'tag'
    needs: try
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
