# The example: `make demo` builds it and runs it on the CPU through PoCL.
name: example

runners:
  amd_linux:
    arch: gfx942
    shards: 2
  amd_windows:
    arch: gfx110X
    required: false
  nvidia_linux:
  cpu_linux:
    runs-on: ubuntu-latest
    shards: 2

suites:
  kernels:
    kind: catch2
    manifests: manifests/kernels
    binaries: build/examples/catch_tests
    timeout: 2m
  hip:
    kind: catch2
    manifests: manifests/hip
    binaries: build/examples/hip
    platforms: [amd_linux, amd_windows, nvidia_linux]
  reduce:
    kind: gtest
    manifests: manifests/reduce
    binaries: build/examples/gtest/reduce_test
  ocl-perf:
    kind: ocltst
    binaries: build/examples/ocltst/ocltst
    module: oclperf
    manifests: manifests/oclperf.exclude
  samples:
    kind: command
    tests:
      transpose: [build/examples/samples/transpose, "256", "10"]
    profile:
      tool: self
      rules: manifests/transpose-rules.json
  scripts:
    kind: pytest
    binaries: build/examples/pytest/transpose.py
    python: ${PYTHON:-/usr/bin/python3} # the one that has Debian's pytest
    platforms: [linux]
