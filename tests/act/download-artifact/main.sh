#!/usr/bin/env bash
# Copies this run's artifacts from the store. A pattern that matches nothing succeeds, and a single
# match gets no folder of its own. One download that fails ends the step, and leaves those before it
# cut short and those after it unmade.
set -euo pipefail
shopt -s nullglob

matches=()
# shellcheck disable=SC2053 # the variables are globs
for artifact in "$STANDIN_STORE/artifacts/$GITHUB_RUN_ID"/*; do
    name=${artifact##*/}
    [[ $name == ${WITH_NAME:-$WITH_PATTERN} ]] || continue
    matches+=("$artifact")
done
if [[ -n $WITH_NAME && ${#matches[@]} == 0 ]]; then
    echo "::error::No artifact named $WITH_NAME"
    exit 1
fi

for artifact in "${matches[@]}"; do
    # shellcheck disable=SC2053 # the variable is a glob
    if [[ ${artifact##*/} == ${STANDIN_FAIL_DOWNLOAD:-} ]]; then
        [[ ! -d $WITH_PATH ]] || find "$WITH_PATH" -type f -exec truncate --size '<700' {} +
        echo "::error::Unable to download ${artifact##*/}"
        exit 1
    fi
    target=$WITH_PATH
    if [[ ${#matches[@]} -gt 1 && $WITH_MERGE_MULTIPLE != true ]]; then
        target+=/${artifact##*/}
    fi
    mkdir -p "$target"
    cp -R "$artifact/." "$target"
done
