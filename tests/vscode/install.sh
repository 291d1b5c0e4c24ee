# Sourced by run.sh: puts VS Code and the pictures' font into the cache folder, once, and names them in variables.
export CODE_SERVER="${XDG_CACHE_HOME:-$HOME/.cache}/flowdesk/code-server-4.139.1"
export PICTURE_FONT="${XDG_CACHE_HOME:-$HOME/.cache}/flowdesk/open-sans-0.4.2"

# unpack PACKAGE FOLDER [COMMAND]: the folder gets its name last, so that a broken-off install is repeated.
unpack() (
  rm -rf "$2.unfinished"
  mkdir -p "$2.unfinished"
  cd "$2.unfinished"
  archive=$(npm pack --loglevel=error "$1")
  tar --extract --gzip --strip-components=1 --file "$archive"
  rm "$archive"
  "${3:-true}"
  mv "$2.unfinished" "$2"
)

complete_code_server() {
  # The scripted model takes Copilot's place.
  rm -r lib/vscode/extensions/copilot
  # The install scripts would build native modules, and the chat view needs none.
  for folder in . lib/vscode lib/vscode/extensions; do
    (cd "$folder" && npm install --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error)
  done
}

[ -d "$CODE_SERVER" ] || unpack code-server@4.139.1 "$CODE_SERVER" complete_code_server
[ -d "$PICTURE_FONT" ] || unpack @expo-google-fonts/open-sans@0.4.2 "$PICTURE_FONT"
