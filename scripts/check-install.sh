#!/usr/bin/env bash
# Installs wavegate from a packaged crate and from git, and has each run the example elsewhere.
# Needs `make example`.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The debug profile and the usual target folder, because the dependencies are built there already.
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR

cargo package --quiet --locked --no-verify --allow-dirty
version=$(cargo pkgid | sed 's/.*[#@]//')
tar -xzf "$CARGO_TARGET_DIR/package/wavegate-$version.crate" -C "$scratch"
cargo install --quiet --locked --debug --root "$scratch/crate" --path "$scratch/wavegate-$version"
cargo install --quiet --locked --debug --root "$scratch/git" --git "file://$root" \
  --rev "$(git rev-parse HEAD)" wavegate

for source in crate git; do
  mkdir -p "$scratch/$source/project/build"
  cd "$scratch/$source/project"
  cp -r "$root/wavegate.yml" "$root/manifests" .
  cp -r "$root/build/examples" build
  ../bin/wavegate plan --runner cpu_linux --out plan.json >/dev/null
  ../bin/wavegate run --plan plan.json >run.log 2>&1 || { cat run.log && exit 1; }
  echo "installed from the $source: $(../bin/wavegate report | tail -n 1)"
done
