#!/usr/bin/env bash
# Lints everything but the Rust, which `make lint` and .ci/run give to cargo.
# Needs `scripts/install.sh lint`.
set -euo pipefail
shopt -s nullglob globstar
cd "$(dirname "$0")/.."
tools=${WAVEGATE_TOOLS:-$HOME/.cache/wavegate-tools}
PATH=$tools/bin:$PATH

failed=()

# Every linter runs, so that one run shows all there is to fix.
check() {
  echo "Running $1" >&2
  "$@" || failed+=("$1")
}

tidy_cpp() {
  local file flags=(-std=c++17 -Wall -Wextra -Iexamples/common -Iexamples/ocltst)
  flags+=(-DOMPI_SKIP_MPICXX -isystem "$(mpicxx.openmpi --showme:incdirs | cut -d' ' -f1)")
  [[ ! -e /usr/include/catch2/catch_session.hpp ]] || flags+=(-DCATCH2_3)
  for file in {examples,benches,tests/fixtures}/**/*.cpp; do
    # The first needs hipcc's headers, and the second is all Catch2's code.
    [[ $file == examples/hip/* || $file == */catch_main.cpp ]] || echo "$file"
  done | xargs -P "$(nproc)" -I {} clang-tidy --quiet {} -- "${flags[@]}" -fno-caret-diagnostics
}

workflows=({.github/,}workflows/**/*.yml)
with_pytest=(src/framework/{pytest,lit} examples/pytest)

check shellcheck scripts/*.sh scripts/gpu-check tests/fixtures/cuda/bin/* tests/act/**/*.sh .ci/run
check ruff check --quiet benches "${with_pytest[@]}"
check ruff format --quiet --check benches "${with_pytest[@]}"
check mypy --strict benches
check mypy --strict --python-executable "$tools/python-suites/bin/python" "${with_pytest[@]}"
check clang-format --dry-run --Werror {examples,benches,tests/fixtures,scripts}/**/*.{c,cpp,cu,h,hpp}
check tidy_cpp
check tsc --project src/report/html
check eslint --max-warnings 0 src/report/html/page
check actionlint "${workflows[@]}"
check zizmor --offline --quiet "${workflows[@]}" action.yml

if ((${#failed[@]})); then
  echo "Failed: ${failed[*]}" >&2
  exit 1
fi
