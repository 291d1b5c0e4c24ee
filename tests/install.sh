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
(cd clone && cargo package --locked --no-verify -p flowdesk -p flowdesk-shared -p mcp-app-bridge -p mcp-app-bundle)
for package in "$CARGO_TARGET_DIR"/package/*.crate; do tar --extract --touch --file "$package"; done
# The shared crate is in no registry yet. Only that entry of the package's lock file changes.
patch="patch.crates-io.flowdesk-shared.path='$(echo "$PWD"/flowdesk-shared-*)'"
(cd flowdesk-[0-9]* && cargo update --quiet --config "$patch" flowdesk-shared)
cargo install --locked --debug --root from-package --path flowdesk-[0-9]* --config "$patch"
journeys from-package/bin/flowdesk 'mcp-apps, js'
(cd mcp-app-bridge-* && cargo check --all-features)
(cd mcp-app-bundle-* && cargo check)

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
