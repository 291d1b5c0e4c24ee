#!/usr/bin/env bash
# The test command. It installs what it lacks.
set -euo pipefail
cd "$(dirname "$0")/.."
. tests/tools.sh

node_tests() { node --test --test-concurrency=3 --test-timeout=1800000 --test-reporter=spec "$@"; }
export -f node_tests
with_postgres() { node tests/support/with-postgres.ts bash -c 'node_tests "$@"' - "$@"; }

# The bundler is built apart, with the features that Trunk's hook gives it, or the hook would build it again.
bundler=(--package mcp-app-bundle --package flowdesk-tests)
others=(--workspace --exclude mcp-app-bundle --exclude flowdesk-tests)

# The build needs none of the tools, and installing them leaves cores idle.
build_beside() {
  { "$@"; cd kit/example; trunk build; } &
  cargo build --locked "${others[@]}" --tests --bin flowdesk --bin dice-server
  wait $!
}

rust_tests() {
  cargo test --locked "${bundler[@]}"
  node tests/support/with-postgres.ts cargo test --locked "${others[@]}" -- --include-ignored
}

# One queue, so that no core idles between the suites. Four at a time, because the product's tests often wait.
journey_tests() { with_postgres --test-concurrency=4 tests/{browser,product}/*.test.ts; }

case "${1:-test}" in
  test)
    build_beside need_tools
    rust_tests
    journey_tests
    ;;
  all)
    build_beside need_tools_and_linters
    rust_tests
    # The linters take the time that the journeys leave.
    lint_log=$(mktemp)
    nice -n 19 tests/run.sh lint >"$lint_log" 2>&1 &
    trap 'cat "$lint_log"; rm "$lint_log"' EXIT
    journey_tests
    wait $!
    ;;
  lint)
    need_tools_and_linters
    cargo fmt --all --check
    leptosfmt --check --quiet widget/src kit/example/src
    cargo deny --locked --workspace check licenses bans sources
    cargo clippy --locked --workspace --all-targets -- -D warnings
    cargo clippy --locked --target wasm32-unknown-unknown --profile widget -p flowdesk-widget -p dice --bin flowdesk-widget --bin dice-view -- -D warnings
    npm --prefix tests run --silent lint
    npm --prefix tests run --silent types
    ;;
  install)
    need_tools
    . tests/install.sh
    ;;
  windows)
    need_tools
    . tests/windows/wine.sh
    cargo build --locked --release --target x86_64-pc-windows-gnu
    FLOWDESK_BIN=target/x86_64-pc-windows-gnu/release/flowdesk.exe with_postgres tests/{windows,product}/*.test.ts
    ;;
  vscode)
    need_tools
    need_whole_chromium
    cargo build --locked
    tests/vscode/run.sh "${@:2}"
    ;;
  release)
    tests/run.sh install
    tests/release/run.sh "${@:2}"
    ;;
  stress)
    need_tools
    cargo build --locked --release
    FLOWDESK_BIN=target/release/flowdesk node --test --test-reporter=spec tests/stress/*.test.ts
    ;;
  bench)
    need_tools
    need_whole_chromium
    need_package wrk has wrk
    need_package time test -x /usr/bin/time
    cargo build --locked --release
    FLOWDESK_BIN=target/release/flowdesk node --no-warnings "tests/bench/${2:-compare}.ts" "${@:3}"
    ;;
  *)
    echo "usage: tests/run.sh [test | lint | all | install | windows | vscode | release | stress | bench [compare | history | mixed | profile | rows | scale | soak | tenant | versions]]" >&2
    exit 2
    ;;
esac
