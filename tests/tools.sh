# Sourced by run.sh: the functions that install what the tests lack. System packages come from apt; the rest goes
# into a cache folder.
cache="${XDG_CACHE_HOME:-$HOME/.cache}/flowdesk"
export PATH="$cache/conda/bin:$cache/cargo/bin:$cache/deny/bin:$PATH"

has() { command -v "$1" >/dev/null; }

need_package() {
  "${@:2}" 2>/dev/null && return
  has apt-get || { echo "Please install $1." >&2; exit 1; }
  local sudo=; [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1" >/dev/null
}

# These tools run for seconds, so they are built in the quickest way.
cargo_install() { CARGO_PROFILE_DEV_DEBUG=false cargo install --debug --root "$cache/cargo" "$@"; }

has_postgres() { test -x "$(pg_config --bindir)/initdb"; }
has_node() { node -e 'process.exit(process.features.typescript ? 0 : 1)' 2>/dev/null; }

# Either build of Chromium will do. The headless shell is the quicker.
has_chromium() {
  test -x "${CHROMIUM:-/usr/bin/chromium-headless-shell}" || test -x "${CHROMIUM:-/usr/bin/chromium}"
}

need_tools() {
  need_package chromium-headless-shell has_chromium
  need_package postgresql has_postgres
  if [ "$(uname)" = Linux ]; then
    need_package dbus has dbus-daemon
    need_package gnome-keyring has gnome-keyring-daemon
  fi

  if ! { has_node && has trunk && has wasm2js; }; then
    has micromamba || { echo "Please install micromamba, or else Node.js 22.18 or later, trunk and Binaryen." >&2; exit 1; }
    micromamba create --yes --quiet --prefix "$cache/conda" --channel conda-forge nodejs=22 trunk binaryen
    hash -r # or the shell would keep to the older node that it has just run
  fi

  rustup target add wasm32-unknown-unknown
  # Trunk would download it, which not every network allows.
  bindgen=$(cargo pkgid wasm-bindgen | sed 's/.*@//')
  [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $bindgen" ] ||
    cargo_install wasm-bindgen-cli --version "$bindgen" --bin wasm-bindgen

  [ tests/node_modules/.package-lock.json -nt tests/package-lock.json ] || npm --prefix tests ci --no-audit --no-fund
}

# VS Code and the benchmarks run in the browser that people use.
need_whole_chromium() {
  export CHROMIUM="${CHROMIUM:-/usr/bin/chromium}"
  need_package chromium test -x "$CHROMIUM"
}

need_tools_and_linters() {
  need_tools
  has leptosfmt || cargo_install leptosfmt --version 0.1.33 --locked
  has cargo-deny && return
  has micromamba || { echo "Please install micromamba, or else cargo-deny." >&2; exit 1; }
  micromamba create --yes --quiet --prefix "$cache/deny" --channel conda-forge cargo-deny
}
