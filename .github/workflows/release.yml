# This workflow has not been run; see docs/contributing.md.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, name: flowdesk-linux-x86_64 }
          - { os: macos-latest, name: flowdesk-macos-arm64 }
          - { os: windows-latest, name: flowdesk-windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo build --locked --release
      - run: cp "target/release/flowdesk${{ matrix.suffix }}" "${{ matrix.name }}${{ matrix.suffix }}"
      - run: '"./${{ matrix.name }}${{ matrix.suffix }}" doctor'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: ${{ matrix.name }}${{ matrix.suffix }}

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes flowdesk-*
        env:
          GH_TOKEN: ${{ github.token }}
