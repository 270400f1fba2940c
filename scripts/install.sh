#!/usr/bin/env bash
# Installs what is missing from each named group of development tools, on Debian or Ubuntu.
# Whatever apt does not provide goes under $WAVEGATE_TOOLS, with its programs in bin/.
set -euo pipefail

tools=${WAVEGATE_TOOLS:-$HOME/.cache/wavegate-tools}
export PATH=$tools/bin:$PATH
# A level down, because CMake takes libraries from the folders beside any bin/ on PATH.
conda=$tools/conda
rust_target=x86_64-pc-windows-gnu

usage() {
  cat >&2 <<'END'
usage: scripts/install.sh GROUP...

  example    a compiler, OpenCL on the CPU, Catch2, GoogleTest and pytest
  catch2-3   Catch2 3 beside the system's Catch2 (needs micromamba)
  cmake      CMake 3.31 and the newest beside the system's, and not on PATH (needs micromamba)
  googletest GoogleTest's source, with its samples and its own tests
  suites     piglit, valgrind, Oclgrind, gdb, eu-stack, Open MPI, lit, Boost.Test, Google
             Benchmark, the newest pytest with some plugins, and pyopencl with its tests
  nsys       Nsight Systems, and not on PATH (needs micromamba)
  hip        hipcc, for examples/hip
  cuda       nvcc, for examples/gpu-check, and not on PATH (needs micromamba)
  windows    Wine, MinGW and Rust's standard library for Windows (may need micromamba)
  actions    act, PowerShell, workflow linters and GitHub's API description (needs micromamba)
  browser    Chromium and Firefox
  lint       the linters (needs micromamba)
  packaging  maturin and pre-commit
  bench      Python with pandas and PyYAML, and gtest-runner
END
  exit 2
}

have() { command -v "$1" >/dev/null; }

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# from_apt PACKAGE...
from_apt() {
  have dpkg-query || fail "this is not Debian or Ubuntu; install these another way: $*"
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  [[ -v apt_updated ]] || as_root apt-get update -qq
  apt_updated=1
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
}

# once FOLDER COMMAND...: the marker comes last, so an interrupted install starts over.
once() {
  local folder=$1
  shift
  [[ ! -e $folder/.installed ]] || return 0
  echo "Installing ${folder##*/}" >&2
  rm -rf "$folder"
  "$@"
  touch "$folder/.installed"
}

# link FOLDER PROGRAM...
link() {
  local program
  for program in "${@:2}"; do
    [[ $(readlink "$tools/bin/$program") == "$1/$program" ]] ||
      ln -sf "$1/$program" "$tools/bin/$program"
  done
}

# wrap NAME COMMAND...: for programs that a symbolic link would cut off from their files.
wrap() {
  local file=$tools/bin/$1 text
  text=$(printf '#!/usr/bin/env bash\nexec %s"$@"' "$(printf '%q ' "${@:2}")")
  [[ ! -x $file || $(<"$file") != "$text" ]] || return 0
  rm -f "$file"
  echo "$text" >"$file"
  chmod +x "$file"
}

conda_create() {
  have micromamba || fail "$2 comes from conda-forge; install micromamba and put it on PATH"
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

venv_create() {
  python3 -c 'import ensurepip' 2>/dev/null || from_apt python3-venv
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

npm_create() {
  # The distributions' Node.js is too old for ESLint.
  have npm || from_conda nodejs 22.22.3 node npm
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$1" "${@:2}"
}

# from_conda, from_pypi, from_npm and from_cargo take PACKAGE VERSION PROGRAM...
from_conda() {
  once "$conda/$1-$2" conda_create "$conda/$1-$2" "$1=$2"
  link "$conda/$1-$2/bin" "${@:3}"
}

from_pypi() {
  once "$tools/$1-$2" venv_create "$tools/$1-$2" "$1==$2"
  link "$tools/$1-$2/bin" "${@:3}"
}

from_npm() {
  once "$tools/$1-$2" npm_create "$tools/$1-$2" "$1@$2"
  link "$tools/$1-$2/node_modules/.bin" "${@:3}"
}

from_cargo() {
  once "$tools/$1-$2" cargo install --quiet --locked --root "$tools/$1-$2" "$1@$2" --bin "$3"
  link "$tools/$1-$2/bin" "$3"
}

# The package holds every edition of GitHub's API; the tests read one.
openapi_create() {
  npm_create "$1/package" "@octokit/openapi@$2"
  mv "$1/package/node_modules/@octokit/openapi/generated/api.github.com.json" "$tools/openapi.json"
  rm -rf "$1/package"
}

workflow_linters() {
  from_conda actionlint 1.7.12 actionlint
  from_conda shellcheck 0.11.0 shellcheck
  from_pypi zizmor 1.33.1 zizmor
}

bench_python() {
  local packages=(pandas==3.1.2 PyYAML==6.0.5)
  local folder
  folder=$tools/bench-python-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)
  once "$folder" venv_create "$folder" "${packages[@]}"
  wrap bench-python "$folder/bin/python"
}

# Only the source package has pyopencl's tests.
python_suites_create() {
  venv_create "$1" "${@:2}"
  "$1/bin/pip" download --quiet --disable-pip-version-check --no-deps --no-binary pyopencl \
    --dest "$1" "$2"
  mkdir "$1/pyopencl"
  tar -xf "$1"/pyopencl-*.tar.gz -C "$1/pyopencl" --strip-components 1 --wildcards '*/test/*'
}

python_suites() {
  local packages=(pyopencl==2026.1.5 Mako==1.4.3 lit==23.1.8 pytest==9.2.0 pytest-xdist==3.9.0
    pytest-rerunfailures==16.7 pytest-dependency==0.6.1 pytest-cov==7.1.0)
  local folder
  folder=$tools/python-suites-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)
  once "$folder" python_suites_create "$folder" "${packages[@]}"
  ln -sfnT "$folder" "$tools/python-suites"
}

# Where rustup has no standard library for Windows, cargo builds one. That takes the library's
# source and two start-up objects, which rustc looks for only in its own folder.
rust_for_windows() {
  local libdir rustlib version object
  libdir=$(rustc --print target-libdir --target $rust_target)
  [[ ! -e $libdir/rsend.o ]] || return 0
  if have rustup && rustup target add $rust_target; then return; fi

  rustlib=$(rustc --print sysroot)/lib/rustlib
  if [[ ! -d $rustlib/src/rust/library ]]; then
    version=$(rustc --version | cut -d' ' -f2)
    once "$conda/rust-src-$version" \
      conda_create "$conda/rust-src-$version" "rust-src=$version" --no-deps
    ln -sfnT "$conda/rust-src-$version/lib/rustlib/src" "$rustlib/src"
  fi
  mkdir -p "$libdir"
  for object in rsbegin rsend; do
    RUSTC_BOOTSTRAP=1 rustc --target $rust_target --emit=obj -O -o "$libdir/$object.o" \
      "$rustlib/src/rust/library/rtstartup/$object.rs"
  done
}

group_example() {
  # The tests download with curl, and no HTTP client starts without root certificates.
  from_apt curl ca-certificates
  from_apt g++ cmake make git pocl-opencl-icd ocl-icd-opencl-dev catch2 libgtest-dev python3-pytest
  # From version 3 on, some releases keep the headers and libraries in a second package.
  [[ -d /usr/include/catch2 ]] || from_apt libcatch2-dev
}

group_catch2-3() {
  from_conda catch2 3.8.1
  ln -sfn catch2-3.8.1 "$conda/catch2-3"
}

group_cmake() {
  from_conda cmake 4.4.4
  ln -sfn cmake-4.4.4 "$conda/cmake"
  # Its ctest obeys properties that it does not list.
  from_conda cmake 3.31.6
}

group_googletest() {
  from_apt g++ make googletest
}

group_suites() {
  group_example
  from_apt gdb elfutils oclgrind piglit valgrind openmpi-bin libopenmpi-dev
  from_apt libboost-test-dev libbenchmark-dev
  python_suites
  # Apart, since pytest would load it for every suite.
  once "$tools/pytest-randomly-5.1.0" "$tools/python-suites/bin/pip" install --quiet --no-deps \
    --disable-pip-version-check --target "$tools/pytest-randomly-5.1.0" pytest-randomly==5.1.0
  ln -sfn pytest-randomly-5.1.0 "$tools/pytest-randomly"
}

# conda-forge has it only inside Nsight Compute.
group_nsys() {
  local folder=$conda/nsight-compute-2026.1.0.9
  from_apt libdw1
  once "$folder" conda_create "$folder" nsight-compute=2026.1.0.9 --no-deps
  ln -sfnT "$folder"/nsight-compute-*/host/target-linux-x64 "$conda/nsys"
}

group_hip() {
  group_example
  from_apt hipcc libamdhip64-dev rocm-device-libs
}

group_cuda() {
  group_example
  from_conda cuda-nvcc-impl 13.0.88
  ln -sfn cuda-nvcc-impl-13.0.88 "$conda/nvcc"
}

group_windows() {
  group_example
  from_apt wine wine64 gcc-mingw-w64-x86-64 g++-mingw-w64-x86-64 nasm googletest
  # Debian's Wine does not reserve Windows' fixed addresses, so a process whose heap is put there
  # at random dies at its start.
  wrap wine setarch --addr-no-randomize /usr/bin/wine
  # Catch2 2 is one header, which any compiler can use; Catch2 3 is a library built for Linux.
  [[ -e /usr/include/catch2/catch.hpp ]] || from_conda catch2 2.13.9
  rust_for_windows
}

group_actions() {
  from_conda act 0.2.87 act
  workflow_linters
  from_conda powershell 7.6.6
  wrap pwsh "$conda/powershell-7.6.6/bin/pwsh"
  [[ -e $tools/openapi.json ]] || rm -rf "$tools/openapi-24.0.0"
  once "$tools/openapi-24.0.0" openapi_create "$tools/openapi-24.0.0" 24.0.0
  from_apt iproute2 util-linux
}

group_browser() {
  have chromium || from_apt chromium
  have firefox-esr || from_apt firefox-esr
}

group_lint() {
  group_example
  from_apt clang-format clang-tidy openmpi-bin libopenmpi-dev libboost-test-dev libbenchmark-dev
  workflow_linters
  from_pypi ruff 0.17.8 ruff
  from_pypi mypy 2.5.0 mypy
  # mypy reads pytest's types from here.
  python_suites
  from_npm typescript 7.1.2 tsc
  from_npm eslint 10.17.0 eslint
}

group_packaging() {
  from_pypi maturin 1.17.1 maturin
  from_pypi pre-commit 4.7.0 pre-commit
}

group_bench() {
  from_apt time
  bench_python
  from_cargo deqp-runner 0.24.0 gtest-runner
}

(($#)) || usage
for group; do
  declare -F "group_$group" >/dev/null || {
    echo "install.sh: no group is named '$group'" >&2
    usage
  }
done
mkdir -p "$tools/bin"
for group; do "group_$group"; done
