#!/usr/bin/env bash
# Copies this run's artifacts from the store. A pattern that matches nothing succeeds, and a single
# match gets no folder of its own.
set -euo pipefail
shopt -s nullglob

matches=()
# shellcheck disable=SC2053 # the variables are globs
for artifact in "$STANDIN_STORE/artifacts/$GITHUB_RUN_ID"/*; do
    name=${artifact##*/}
    [[ $name == ${WITH_NAME:-$WITH_PATTERN} ]] || continue
    if [[ $name == ${STANDIN_FAIL_DOWNLOAD:-} ]]; then
        echo "::error::Unable to download $name"
        exit 1
    fi
    matches+=("$artifact")
done
if [[ -n $WITH_NAME && ${#matches[@]} == 0 ]]; then
    echo "::error::No artifact named $WITH_NAME"
    exit 1
fi

for artifact in "${matches[@]}"; do
    target=$WITH_PATH
    if [[ ${#matches[@]} -gt 1 && $WITH_MERGE_MULTIPLE != true ]]; then
        target+=/${artifact##*/}
    fi
    mkdir -p "$target"
    cp -R "$artifact/." "$target"
done
