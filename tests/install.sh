# Sourced by run.sh: installs the last commit in three ways, outside the checkout, and runs the journeys on each.
repository=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Only so that the dependencies are compiled once. A package lacks the workspace's profile.
export CARGO_TARGET_DIR="$repository/target" CARGO_PROFILE_DEV_DEBUG=false

journeys() { FLOWDESK_BIN=$1 node_tests --test-name-pattern="$2" "$repository/tests/browser/journeys.test.ts"; }

echo "== cargo install --git"
cd "$scratch"
cargo install --locked --debug --root from-git --git "file://$repository" flowdesk
journeys from-git/bin/flowdesk 'mcp-apps, js'

echo "== cargo package"
git clone --quiet "$repository" clone
(cd clone && cargo package --locked --no-verify -p flowdesk -p flowdesk-shared -p "mcp-app-*")
for package in "$CARGO_TARGET_DIR"/package/*.crate; do tar --extract --touch --file "$package"; done
# The workspace's crates are in no registry yet. Only their entries in a package's lock file change.
mkdir .cargo
echo '[patch.crates-io]' >.cargo/config.toml
for crate in flowdesk-shared mcp-app-{tool,server,bridge}; do
  echo "$crate.path = '$(echo "$PWD/$crate"-[0-9]*)'" >>.cargo/config.toml
done
(cd flowdesk-[0-9]* && cargo update --quiet --workspace)
cargo install --locked --debug --root from-package --path flowdesk-[0-9]*
journeys from-package/bin/flowdesk 'mcp-apps, js'

echo "== the example, as its README says, on the packaged crates"
cp -r clone/kit/example own-app
# Keeps wasm-bindgen at the version that is installed, or Trunk would download another.
cp clone/Cargo.lock own-app
cargo install --debug --root from-package --path mcp-app-bundle-*
(
  cd own-app
  sed -i -e '/^\[lints]/,+1d' -e 's/^edition\..*/edition = "2024"/' -e '/^\(version\|rust-version\|license\)\./d' \
    -e 's/^serde\..*/serde = { version = "1", features = ["derive"] }/' -e 's/^serde_json\..*/serde_json = "1"/' \
    -e 's/workspace = true/version = "0.1"/' Cargo.toml
  mkdir .cargo
  toml_block() { awk -v n="$1" '/^```/ { on = !on && $0 == "```toml" && ++seen == n; next } on' ../mcp-app-bundle-*/README.md; }
  toml_block 1 | grep -v -- --out >Trunk.toml
  toml_block 2 >.cargo/config.toml
  PATH="$scratch/from-package/bin:$PATH" trunk build
  cargo build --bin dice-server
)
node_tests "$repository/tests/browser/example.test.ts"
rm -r .cargo

echo "== trunk build, then cargo run"
cd clone
sed -i.old 's|<title>Flowdesk|<title>Just built|' index.html
# Without the cache's Binaryen, as on a new machine.
mkdir "$scratch/bin"
ln -s "$(command -v trunk)" "$(command -v node)" "$(command -v npx)" "$scratch/bin"
PATH="$scratch/bin:${PATH//"$cache/conda/bin:"/}" trunk build
cargo run --quiet -- widget export --out served.html
grep --quiet '<title>Just built' served.html
journeys "$CARGO_TARGET_DIR/debug/flowdesk" 'mcp-apps'
