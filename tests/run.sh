#!/usr/bin/env bash
# The test command. It installs what it lacks.
set -euo pipefail
cd "$(dirname "$0")/.."
. tests/tools.sh

node_tests() { node --test --test-concurrency=3 --test-timeout=900000 --test-reporter=spec "$@"; }
export -f node_tests
with_postgres() { node tests/support/with-postgres.ts bash -c 'node_tests "$@"' - "$@"; }

rust_tests() {
  cargo build --locked --workspace --all-targets
  (cd kit/example && trunk build)
  node tests/support/with-postgres.ts cargo test --locked --workspace -- --include-ignored
}

journey_tests() {
  with_postgres tests/product/*.test.ts
  node_tests tests/browser/*.test.ts
}

case "${1:-test}" in
  test)
    rust_tests
    journey_tests
    ;;
  all)
    rust_tests
    # The journeys mostly wait, so the linters take the time that they leave.
    lint_log=$(mktemp)
    nice -n 19 tests/run.sh lint >"$lint_log" 2>&1 &
    trap 'cat "$lint_log"; rm "$lint_log"' EXIT
    journey_tests
    wait $!
    ;;
  lint)
    need_linters
    cargo fmt --all --check
    leptosfmt --check --quiet widget/src kit/example/src
    cargo deny --locked --workspace check licenses bans sources
    cargo clippy --locked --workspace --all-targets -- -D warnings
    cargo clippy --locked --target wasm32-unknown-unknown -p flowdesk-widget -p dice --bin flowdesk-widget --bin dice-view -- -D warnings
    npm --prefix tests run --silent lint
    npm --prefix tests run --silent types
    ;;
  install)
    . tests/install.sh
    ;;
  windows)
    . tests/windows/wine.sh
    cargo build --locked --release --target x86_64-pc-windows-gnu
    FLOWDESK_BIN=target/x86_64-pc-windows-gnu/release/flowdesk.exe with_postgres tests/{windows,product}/*.test.ts
    ;;
  vscode)
    cargo build --locked
    tests/vscode/run.sh "${@:2}"
    ;;
  release)
    tests/run.sh install
    tests/release/run.sh "${@:2}"
    ;;
  stress)
    cargo build --locked --release
    FLOWDESK_BIN=target/release/flowdesk node --test --test-reporter=spec tests/stress/*.test.ts
    ;;
  bench)
    need_package wrk has wrk
    need_package time test -x /usr/bin/time
    cargo build --locked --release
    FLOWDESK_BIN=target/release/flowdesk node --no-warnings "tests/bench/${2:-compare}.ts" "${@:3}"
    ;;
  *)
    echo "usage: tests/run.sh [test | lint | all | install | windows | vscode | release | stress | bench [compare | history | mixed | profile | rows | scale | soak | versions]]" >&2
    exit 2
    ;;
esac
