#!/usr/bin/env bash
# Copies one file, folder or glob to $STANDIN_STORE/artifacts/RUN/NAME, losing what a real upload
# loses. A second line, after a `!`, is left out. Paths are kept from the first wildcard on.
set -euo pipefail

fail() {
    echo "::error::$1"
    exit 1
}

forbidden='[":<>|*?]'
[[ $WITH_NAME =~ $forbidden || $WITH_NAME == *[/\\]* ]] && fail "Invalid artifact name: $WITH_NAME"

mapfile -t lines <<<"$WITH_PATH"
root=${lines[0]%%/\**}
wanted=.${lines[0]#"$root"}
unwanted=${lines[1]:-/none}
unwanted=.${unwanted#"!$root"}

files=()
if [[ ${root##*/} == .* ]]; then
    echo "Hidden files are left out"
elif [[ -d $root ]]; then
    cd "$root"
    mapfile -d '' files < <(find -L . -mindepth 1 \( -name '.*' -o -path "$unwanted" \) -prune \
        -o -type f -path "$wanted/*" -print0)
elif [[ -f $root ]]; then
    cd "$(dirname "$root")"
    files=("$(basename "$root")")
fi
if ((${#files[@]} == 0)); then
    case $WITH_IF_NO_FILES_FOUND in
    error) fail "No files at $WITH_PATH" ;;
    warn) echo "::warning::No files at $WITH_PATH" ;;
    esac
    exit 0
fi
for file in "${files[@]}"; do
    [[ $file =~ $forbidden ]] && fail "Invalid path in artifact: $file"
done

# shellcheck disable=SC2053 # the variable is a glob
[[ $WITH_NAME == ${STANDIN_LOSE_UPLOAD:-} ]] && exit 0

run=$STANDIN_STORE/artifacts/$GITHUB_RUN_ID
mkdir -p "$run"
mkdir "$run/$WITH_NAME" || fail "409 Conflict: this run already has an artifact $WITH_NAME"
for file in "${files[@]}"; do
    install -D -m 644 "$file" "$run/$WITH_NAME/$file"
done
