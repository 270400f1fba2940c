#!/usr/bin/env bash
# Copies one file or folder to $STANDIN_STORE/artifacts/RUN/NAME, losing what a real upload loses.
set -euo pipefail

fail() {
    echo "::error::$1"
    exit 1
}

forbidden='[":<>|*?]'
[[ $WITH_NAME =~ $forbidden || $WITH_NAME == *[/\\]* ]] && fail "Invalid artifact name: $WITH_NAME"

files=()
if [[ ${WITH_PATH##*/} == .* ]]; then
    echo "Hidden files are left out"
elif [[ -d $WITH_PATH ]]; then
    cd "$WITH_PATH"
    mapfile -d '' files < <(find -L . -mindepth 1 -name '.*' -prune -o -type f -print0)
elif [[ -f $WITH_PATH ]]; then
    cd "$(dirname "$WITH_PATH")"
    files=("$(basename "$WITH_PATH")")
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
