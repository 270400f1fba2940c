#!/bin/sh
# Puts wavegate on PATH for the action's later steps. find-binary.ps1 is its twin for Windows.
#
#   find    take the given binary, one on PATH, or a release; failing that, output `build-key`
#   build   take the build that the action restored under that key, or compile one
set -eu

source_dir=$(cd "$(dirname "$0")/.." && pwd)
bin_dir=$RUNNER_TEMP/wavegate-bin
machine=$(printf '%s-%s' "$RUNNER_OS" "$RUNNER_ARCH" | tr '[:upper:]' '[:lower:]')
scratch=$(mktemp -d "$RUNNER_TEMP/wavegate-find.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

fail() {
    printf '::error title=wavegate::%s\n' "$(printf '%s' "$1" | tr '\r\n' '  ')"
    exit 1
}

have() {
    command -v "$1" >/dev/null 2>&1
}

# A copy, because the file may have another name, or have lost its executable bit in an artifact.
use() {
    mkdir -p "$bin_dir"
    cp "$1" "$scratch/wavegate"
    chmod 755 "$scratch/wavegate"
    mv -f "$scratch/wavegate" "$bin_dir/wavegate"
    "$bin_dir/wavegate" --version || fail "$2 does not run on this machine ($machine)."
    printf '%s\n' "$bin_dir" >>"$GITHUB_PATH"
    printf 'Using %s.\n' "$2"
}

download() {
    if have curl; then
        curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 300 \
            --output "$scratch/$1" "$release_url/$1"
    elif have wget; then
        wget -q -t 3 -T 60 -O "$scratch/$1" "$release_url/$1"
    else
        echo 'Neither curl nor wget is installed, so no release can be downloaded.'
        return 1
    fi
}

# Leaves the release's binary in $scratch/$asset, or returns 1 if there is none to be had.
fetch_release() {
    # OWNER/REPO@REF, or a workflow's OWNER/REPO/PATH@REF.
    release=${WAVEGATE_INPUT_RELEASE:-}
    case $release in */*@?*) ;; *) return 1 ;; esac
    repository=$(printf '%s' "${release%%@*}" | cut -d/ -f1,2)
    tag=${release#*@}
    tag=${tag#refs/tags/}
    case $tag in refs/*) return 1 ;; esac

    # A pinned commit has a release if the one for its version was built from it.
    commit=
    if printf '%s' "$tag" | grep -Eq '^[0-9a-f]{40}$'; then
        commit=$tag
        tag=v$(sed -n 's/^version = "\(.*\)".*/\1/p' "$source_dir/Cargo.toml" | head -n 1)
    fi
    release_url=${GITHUB_SERVER_URL:-https://github.com}/$repository/releases/download/$tag
    if [ -n "$commit" ]; then
        download COMMIT && [ "$(cat "$scratch/COMMIT")" = "$commit" ] || return 1
    fi

    asset=wavegate-$machine
    download SHA256SUMS || return 1
    expected=$(sed -n "s/^\([0-9a-f]\{64\}\) [ *]$asset\$/\1/p" "$scratch/SHA256SUMS")
    [ -n "$expected" ] && download "$asset" || return 1
    actual=$(sha256sum <"$scratch/$asset" | cut -d' ' -f1)
    [ "$actual" = "$expected" ] ||
        fail "$release_url/$asset has SHA-256 $actual, but SHA256SUMS says $expected. It was not run."
}

# Covers the starters, which the binary embeds, and the C library, because a build does not run on
# an older one.
build_key() {
    digest=$(
        cd "$source_dir"
        getconf GNU_LIBC_VERSION 2>/dev/null || true
        find Cargo.toml Cargo.lock src workflows -type f -exec sha256sum {} + | LC_ALL=C sort
    )
    printf 'wavegate-build@%s@%s' "$machine" "$(printf '%s' "$digest" | sha256sum | cut -d' ' -f1)"
}

find_binary() {
    given=${WAVEGATE_INPUT_BINARY:-}
    if [ -n "$given" ]; then
        [ -f "$given" ] || fail "The binary input names $given, which is not a file."
        use "$given" "$given"
    elif have wavegate; then
        printf 'Using %s, from PATH.\n' "$(command -v wavegate)"
    elif fetch_release; then
        use "$scratch/$asset" "$release_url/$asset"
    else
        echo "Found no release of this version for $machine; falling back to a build from source."
        printf 'build-key=%s\n' "$(build_key)" >>"$GITHUB_OUTPUT"
    fi
}

build_binary() {
    built=$GITHUB_WORKSPACE/.wavegate-build
    if [ "${WAVEGATE_BUILD_CACHED:-}" = true ] && [ -f "$built/wavegate" ]; then
        use "$built/wavegate" 'the cached build'
        return
    fi
    have cargo ||
        fail 'Found no wavegate, and no cargo to build it. Use the action at a release tag, put wavegate on PATH, or set the binary input.'
    (cd "$source_dir" && cargo build --release --locked --target-dir "$scratch/target")
    rm -rf "$built"
    mkdir -p "$built"
    echo '*' >"$built/.gitignore"
    cp "$scratch/target/release/wavegate" "$built/"
    use "$built/wavegate" 'a fresh build'
}

case ${1:-} in
find) find_binary ;;
build) build_binary ;;
*) fail 'Usage: find-binary.sh find|build' ;;
esac
