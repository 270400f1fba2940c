#!/bin/sh
# Puts wavegate on PATH for the action's later steps. find-binary.ps1 is its twin for Windows.
#
#   find    take the given binary, one on PATH, or a release; failing that, output `build-key`
#   build   take the build that this run handed over or that the cache had, or else compile one
#   clean   remove the job's folder
set -eu

source_dir=$(cd "$(dirname "$0")/.." && pwd)
machine=$(printf '%s-%s' "$RUNNER_OS" "$RUNNER_ARCH" | tr '[:upper:]' '[:lower:]')

# A job in a root container leaves files in RUNNER_TEMP that the runner cannot remove.
job_folder=${WAVEGATE_JOB_FOLDER:-}
if [ -z "$job_folder" ]; then
    job_folder=$(mktemp -d "$RUNNER_TEMP/wavegate-job-XXXXXXXX")
    printf 'WAVEGATE_JOB_FOLDER=%s\n' "$job_folder" >>"${GITHUB_ENV:-/dev/null}"
fi
bin_dir=$job_folder/bin
handed_dir=$job_folder/handed
cached_dir=$GITHUB_WORKSPACE/.wavegate-build
scratch=$job_folder/scratch
mkdir -p "$scratch"
trap 'rm -rf "$scratch"' EXIT

fail() {
    printf '::error title=wavegate::%s\n' "$(printf '%s' "$1" | tr '\r\n' '  ')"
    exit 1
}

have() {
    command -v "$1" >/dev/null 2>&1
}

output() {
    printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

own_version() {
    sed -n 's/^version = "\(.*\)".*/\1/p' "$source_dir/Cargo.toml" | head -n 1
}

is_of_own_version() {
    [ "$("$1" --version 2>/dev/null)" = "wavegate $(own_version)" ]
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
        tag=v$(own_version)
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

# Covers the workflows, which the binary embeds, and the C library, because a build that could not
# be static does not run on an older one.
build_key() {
    digest=$(
        cd "$source_dir"
        getconf GNU_LIBC_VERSION 2>/dev/null || true
        find Cargo.toml Cargo.lock src workflows -type f -exec sha256sum {} + | LC_ALL=C sort
    )
    printf 'wavegate-build@%s@%s' "$machine" "$(printf '%s' "$digest" | sha256sum | cut -d' ' -f1)"
}

# In a container, once anything is in GITHUB_PATH, the runner adds just the image's own PATH to it.
# The job's, from GITHUB_ENV or the shell's default, would be lost because of our entry.
keep_the_containers_path() {
    [ -n "${WAVEGATE_CONTAINER:-}" ] || return 0
    case $PATH in
    *"${WAVEGATE_JOB_PATH:-}"*) printf '%s\n' "$PATH" ;;
    *) printf '%s\n' "$WAVEGATE_JOB_PATH:$PATH" ;;
    esac >>"$GITHUB_PATH"
}

find_binary() {
    keep_the_containers_path
    if [ -z "${WAVEGATE_JOB_BEGAN:-}" ] && have date; then
        printf 'WAVEGATE_JOB_BEGAN=%s\n' "$(date +%s)" >>"${GITHUB_ENV:-/dev/null}"
    fi
    given=${WAVEGATE_INPUT_BINARY:-}
    if [ -n "$given" ]; then
        [ -f "$given" ] || fail "The binary input names $given, which is not a file."
        use "$given" "$given"
        return
    fi
    if on_path=$(command -v wavegate); then
        if is_of_own_version "$on_path"; then
            printf 'Using %s, from PATH.\n' "$on_path"
            return
        fi
        echo '::notice title=wavegate::The wavegate on PATH is not of this action'\''s version, and is passed over.'
    fi
    # A release is handed over too, since a later job may be unable to download one.
    output machine "$machine"
    output bin-dir "$bin_dir"
    if fetch_release; then
        use "$scratch/$asset" "$release_url/$asset"
    else
        echo "Found no release of this version for $machine; falling back to a build from source."
        output build-key "$(build_key)"
        output handed-dir "$handed_dir"
    fi
}

# Static where the C library allows, so that it runs in any container. Cargo is started outside the
# workspace, whose own toolchain file and settings are not meant for us.
compile() {
    have cargo ||
        fail 'Found no wavegate, and no cargo to build it. If the action is at a release, its download failed, as the step before says. Otherwise plan in an earlier job, which hands its build over; or use the action at a release tag, put wavegate on PATH, or set the binary input. After a partial re-run, re-run all jobs.'
    flags=
    if [ -f "$(cc -print-file-name=libc.a 2>/dev/null)" ]; then
        flags='-C target-feature=+crt-static'
    fi
    target=$(cd "$scratch" && cargo -vV | sed -n 's/^host: //p')
    (cd "$scratch" && RUSTFLAGS=$flags cargo build --release --locked --target "$target" \
        --manifest-path "$source_dir/Cargo.toml" --target-dir "$scratch/target")
    rm -rf "$cached_dir"
    mkdir -p "$cached_dir"
    echo '*' >"$cached_dir/.gitignore"
    cp "$scratch/target/$target/release/wavegate" "$cached_dir/"
}

build_binary() {
    # One artifact is unpacked without a folder of its own.
    for handed in "$handed_dir/wavegate" "$handed_dir"/*/wavegate; do
        if [ -f "$handed" ] && chmod 755 "$handed" && is_of_own_version "$handed"; then
            use "$handed" 'the build that this run handed over'
            return
        fi
    done
    if [ "${WAVEGATE_BUILD_CACHED:-}" = true ] && [ -f "$cached_dir/wavegate" ]; then
        use "$cached_dir/wavegate" 'the cached build'
    else
        compile
        use "$cached_dir/wavegate" 'a fresh build'
        output compiled true
    fi
}

clean() {
    rm -rf "$job_folder" "$cached_dir"
    history=${WAVEGATE_INPUT_HISTORY_FILE:-}
    if [ -n "$history" ]; then
        rm -f "$history"
        rmdir "$(dirname "$history")" "$RUNNER_TEMP/wavegate" 2>/dev/null || true
    fi
}

case ${1:-} in
find) find_binary ;;
build) build_binary ;;
clean) clean ;;
*) fail 'Usage: find-binary.sh find|build|clean' ;;
esac
