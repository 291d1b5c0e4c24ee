#!/usr/bin/env bash
# Drives a real VS Code. Needs the tools of tests/tools.sh and a built server. Arguments go to `node --test`.
# To renew the README's pictures afterwards: cp tests/output/vs-code-{runs,health,order}.png docs/images/
set -euo pipefail
cd "$(dirname "$0")/../.."
. tests/vscode/install.sh

node --test --test-concurrency=1 --test-timeout=1800000 --test-reporter=spec "$@" tests/vscode/*.test.ts
