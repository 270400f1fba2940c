# The suites of scripts/gpu-check, which runs them in their build folder.
runners:
  amd_linux: &runner
    health: [./kernels, --gtest_filter=Health.Answers]
    recovery-time: 5s
  nvidia_linux: *runner

suites:
  cases:
    kind: gtest
    binaries: kernels
    timeout: 1m
    needs:
      - { tests: ["Shares.*"], share: 25% }
      - { tests: [Shares.Whole], share: 100% }
    profile:
      tool: { amd: rocprofv3, nvidia: nsys }
      tests: ["Profiled.*"]
  faults:
    kind: gtest
    binaries: kernels
    args: [--gtest_filter=Faults.*]
    timeout: 10s
  tree:
    kind: ctest
    binaries: .
    cases: true
    args: [--resource-spec-file, "${CONFIG_DIR}/spec.json"]
