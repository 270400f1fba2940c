#!/usr/bin/env bash
# Cross-compiles wavegate and the fixtures into build/windows, and prepares a Wine prefix.
# Needs `scripts/install.sh windows`. To run the results:
#
#   WINEPREFIX=$WAVEGATE_TOOLS/wine-prefix WINEDEBUG=-all WINEDLLOVERRIDES=winedbg.exe=d \
#     $WAVEGATE_TOOLS/bin/wine build/windows/wavegate.exe --version
set -euo pipefail
cd "$(dirname "$0")/.."

tools=${WAVEGATE_TOOLS:-$HOME/.cache/wavegate-tools}
target=x86_64-pc-windows-gnu
out=build/windows
# The default thread model has no std::thread before GCC 13.
cxx=(x86_64-w64-mingw32-g++-posix -std=c++17 -static -s -Xassembler -mbig-obj)

# stale OUTPUT INPUT...
stale() {
  local input
  for input in "${@:2}"; do
    [[ $1 -nt $input ]] || return 0
  done
  return 1
}

build_wavegate() {
  local -x CARGO_TARGET_DIR=$tools/target-windows
  local build=(cargo rustc --locked --target "$target" --bin wavegate)
  local owner=$CARGO_TARGET_DIR/checkout
  # Checkouts share the built dependencies. Cargo goes by modification times, so it could take
  # another checkout's wavegate for this one's.
  mkdir -p "$CARGO_TARGET_DIR"
  if [[ ! -e $owner || $(<"$owner") != "$PWD" ]]; then
    rm -rf "$CARGO_TARGET_DIR/$target"/debug/.fingerprint/wavegate-*
    echo "$PWD" >"$owner"
  fi
  # Clippy on Linux never sees the code for Windows, so warnings are refused here.
  if compgen -G "$(rustc --print target-libdir --target $target)/libstd-*" >/dev/null; then
    "${build[@]}" -- -Dwarnings
  else
    RUSTC_BOOTSTRAP=1 "${build[@]}" -Zbuild-std -- -Dwarnings
  fi
  install -p "$CARGO_TARGET_DIR/$target/debug/wavegate.exe" $out
}

# fixture NAME FLAG...
fixture() {
  stale "$out/$1.exe" "tests/fixtures/$1.cpp" tests/fixtures/faults.hpp || return 0
  echo "Building $out/$1.exe" >&2
  "${cxx[@]}" "tests/fixtures/$1.cpp" "${@:2}" -o "$out/$1.exe"
}

build_fixtures() {
  local catch=/usr/include gtest=/usr/src/googletest/googletest
  [[ -e $catch/catch2/catch.hpp ]] || catch=$tools/conda/catch2-2.13.9/include
  # Searched last, so that Linux's headers never hide MinGW's.
  fixture catch2 -idirafter "$catch"
  fixture gtest -isystem $gtest/include -isystem $gtest $gtest/src/gtest-all.cc
}

build_prefix() {
  # Outside the checkout, because a prefix links to / and `cargo package` follows links.
  export WINEPREFIX=$tools/wine-prefix WINEDEBUG=-all
  local ready=$WINEPREFIX/.ready
  local dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
  stale "$ready" scripts/bcryptprimitives.c /usr/bin/wine || return 0
  echo "Preparing $WINEPREFIX" >&2
  rm -rf "$WINEPREFIX"
  # Left on, these would fetch Mono and Gecko, and add entries to the desktop's menus.
  WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=d' DISPLAY='' \
    "$tools/bin/wine" wineboot --init
  wineserver --wait
  [[ -e $dll ]] || x86_64-w64-mingw32-gcc -shared -O2 scripts/bcryptprimitives.c -ladvapi32 -o "$dll"
  touch "$ready"
}

mkdir -p $out
build_fixtures
build_prefix
build_wavegate
