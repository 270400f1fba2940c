#!/usr/bin/env bash
# Stores one file or folder as $STANDIN_STORE/cache/KEY. Entries never change, and trouble only warns.
set -euo pipefail

if [[ $WITH_KEY == *,* || ${#WITH_KEY} -gt 512 ]]; then
    echo "::warning::Invalid cache key: $WITH_KEY"
    exit
fi
if [[ ! -e $WITH_PATH ]]; then
    echo "::warning::Nothing to cache at $WITH_PATH"
    exit
fi

mkdir -p "$STANDIN_STORE/cache"
entry=$(mktemp -d "$STANDIN_STORE/saving.XXXXXX")
cp -a "$WITH_PATH" "$entry/content"
echo "$GITHUB_REF" >"$entry/ref"
echo "${STANDIN_CACHE_TOOL:-zstd}" >"$entry/tool"
# Hosted runners all have the same RUNNER_TEMP, while act makes one per job.
echo "${WITH_PATH#"$RUNNER_TEMP"}" >"$entry/path"
mv -T "$entry" "$STANDIN_STORE/cache/$WITH_KEY" 2>/dev/null ||
    echo "::warning::The cache already has $WITH_KEY"
