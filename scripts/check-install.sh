#!/usr/bin/env bash
# Installs wavegate from a packaged crate, from git and from a wheel, and has each run the example
# elsewhere. Then tries the pre-commit hook. Needs `make example` and `scripts/install.sh packaging`.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
PATH=${WAVEGATE_TOOLS:-$HOME/.cache/wavegate-tools}/bin:$PATH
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
maturin build --quiet --profile dev --out "$scratch/wheels"
python3 -m venv "$scratch/wheel"
"$scratch/wheel/bin/pip" install --quiet --disable-pip-version-check --no-index "$scratch"/wheels/*.whl

for source in crate git wheel; do
  mkdir -p "$scratch/$source/project/build"
  cd "$scratch/$source/project"
  cp -r "$root/wavegate.yml" "$root/manifests" .
  cp -r "$root/build/examples" build
  ../bin/wavegate plan --runner cpu_linux --out plan.json >/dev/null
  ../bin/wavegate run --plan plan.json >run.log 2>&1 || { cat run.log && exit 1; }
  echo "installed from the $source: $(../bin/wavegate report | tail -n 1)"
done

export MATURIN_PEP517_ARGS='--profile dev' PRE_COMMIT_HOME=$scratch/pre-commit
cat >.pre-commit-config.yaml <<END
repos:
  - repo: $root
    rev: $(git -C "$root" rev-parse HEAD)
    hooks: [{ id: wavegate-lint }]
END
git init --quiet
git add .pre-commit-config.yaml wavegate.yml manifests
pre-commit run
echo '  Unit_Misspelt: { disabled: [amd_linx] }' >>manifests/kernels/unit/math.yaml
git add manifests
if pre-commit run >hook.log; then
  echo "the pre-commit hook let a misspelt target through" >&2
  exit 1
fi
grep unknown-target hook.log
