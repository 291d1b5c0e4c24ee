#!/usr/bin/env bash
# The test command. It installs what it lacks.
set -euo pipefail
cd "$(dirname "$0")/.."
. tests/tools.sh

node_tests() { node --test --test-concurrency=2 --test-timeout=900000 --test-reporter=spec "$@"; }

case "${1:-test}" in
  test)
    cargo build --locked --workspace --all-targets
    (cd widget/example && trunk build)
    node tests/support/with-postgres.ts cargo test --locked --workspace -- --include-ignored
    export -f node_tests
    node tests/support/with-postgres.ts bash -c 'node_tests tests/product/*.test.ts'
    node_tests tests/browser/*.test.ts
    ;;
  lint)
    cargo fmt --all --check
    cargo clippy --locked --workspace --all-targets -- -D warnings
    cargo clippy --locked --target wasm32-unknown-unknown -p flowdesk-widget -p dice --bin flowdesk-widget --bin dice-view -- -D warnings
    npm --prefix tests run --silent lint
    npm --prefix tests run --silent types
    ;;
  install)
    . tests/install.sh
    ;;
  bench)
    need_package wrk has wrk
    need_package time test -x /usr/bin/time
    cargo build --locked --release
    FLOWDESK_BIN=target/release/flowdesk node --no-warnings "tests/bench/${2:-compare}.ts" "${@:3}"
    ;;
  *)
    echo "usage: tests/run.sh [test | lint | install | bench [compare | history | rows | scale | soak]]" >&2
    exit 2
    ;;
esac
