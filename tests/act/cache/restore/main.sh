#!/usr/bin/env bash
# Restores the exact key, else the newest entry that the key or a restore key is a prefix of. Only
# entries saved with the same path and compression tool, from this ref or from main, are visible, and
# only for seven days after their last use.
set -euo pipefail

cache=$STANDIN_STORE/cache

try() {
    local entry=$cache/$1
    [[ -d $entry && $(<"$entry/path") == "${WITH_PATH#"$RUNNER_TEMP"}" ]] || return 0
    [[ $(<"$entry/ref") == "$GITHUB_REF" || $(<"$entry/ref") == refs/heads/main ]] || return 0
    [[ $(<"$entry/tool") == "${STANDIN_CACHE_TOOL:-zstd}" ]] || return 0
    [[ -n $(find "$entry/ref" -mtime -7) ]] || return 0
    touch "$entry/ref"
    mkdir -p "$(dirname "$WITH_PATH")"
    cp -aT "$entry/content" "$WITH_PATH"
    [[ $1 == "$WITH_KEY" ]] && hit=true || hit=false
    echo "cache-hit=$hit" >>"$GITHUB_OUTPUT"
    echo "Cache restored from key: $1"
    exit
}

mkdir -p "$cache"
mapfile -t newest_first < <(ls -t "$cache")
mapfile -t prefixes <<<"$WITH_KEY"$'\n'"$WITH_RESTORE_KEYS"
try "$WITH_KEY"
for prefix in "${prefixes[@]}"; do
    for key in "${newest_first[@]}"; do
        if [[ -n $prefix && $key == "$prefix"* ]]; then
            try "$key"
        fi
    done
done
echo "Cache not found for key: $WITH_KEY"
