# Sourced after tools.sh: installs what builds and runs the Windows binary, and starts a Wine of its own.
need_package gcc-mingw-w64-x86-64 has x86_64-w64-mingw32-gcc
need_package wine has wine
rustup target add x86_64-pc-windows-gnu

# Without Mono and Gecko, Wine downloads nothing.
export WINEPREFIX="${WINEPREFIX:-$cache/wine}" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml="
prng="$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
mkdir -p "$WINEPREFIX"
# Wine's services would otherwise start with a test's program, and hold its output open.
wineserver --persistent=120 || true
wineboot </dev/null >/dev/null 2>&1
[ -e "$prng" ] || x86_64-w64-mingw32-gcc -shared -o "$prng" tests/windows/process-prng.c
