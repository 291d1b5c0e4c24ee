#!/usr/bin/env bash
# Makes the release, with these arguments, and uses each of its files as a user would.
set -euo pipefail
cd "$(dirname "$0")/../.."
. tests/tools.sh
. tests/windows/wine.sh
need_package zip has zip
need_package unzip has unzip
need_package openssl has openssl

# Bicep 0.29 needs .NET 8, which its package does not say.
checkers="$cache/release"
[ -x "$checkers/bin/bicep" ] ||
  micromamba create --yes --quiet --prefix "$checkers" --channel conda-forge bicep=0.29 dotnet=8 actionlint shellcheck
export FLOWDESK_WINDOWS_NODE="$cache/windows-node"
[ -e "$FLOWDESK_WINDOWS_NODE/node.exe" ] ||
  micromamba create --yes --quiet --prefix "$FLOWDESK_WINDOWS_NODE" --channel conda-forge --platform win-64 --no-deps nodejs=22
# Wine 8 says that it is Windows 7, which Node.js refuses.
wine reg add 'HKCU\Software\Wine\AppDefaults\node.exe' /v Version /d win10 /f >/dev/null

FLOWDESK_RELEASE=$(node packaging/release.ts "$@")
export FLOWDESK_RELEASE
micromamba run --prefix "$checkers" actionlint
micromamba run --prefix "$checkers" "$(command -v node)" --no-warnings \
  --test --test-concurrency=1 --test-timeout=900000 --test-reporter=spec tests/release/*.test.ts
