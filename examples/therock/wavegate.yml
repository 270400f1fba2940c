# TheRock's component tests. Paths start from the root of its checkout, with the artifacts in build/.
# This file has been planned, and never run on ROCm; README.md says what else it needs.
name: therock

runners:
  linux_gfx94X:
    platform: amd_linux
    arch: gfx94X-dcgpu
    runs-on: linux-gfx942-1gpu-ccs-csp-ossci-rocm
    container: &gpu-container
      image: ghcr.io/rocm/no_rocm_image_ubuntu24_04
      options: >-
        --ipc host --user 0:0 --ulimit memlock=-1:-1 --ulimit nofile=1048576:1048576
        --security-opt seccomp=unconfined
        --device /dev/kfd --device /dev/dri --group-add video --group-add 110 --group-add 992 --group-add 993
        --env-file /etc/podinfo/gha-gpu-isolation-settings -e ROCR_VISIBLE_DEVICES
  linux_gfx950:
    { platform: amd_linux, arch: gfx950-dcgpu, runs-on: linux-gfx950-1gpu-ccs-ossci-rocm, container: *gpu-container }
  linux_gfx110X:
    { platform: amd_linux, arch: gfx110X-all, runs-on: linux-gfx110X-gpu-rocm, container: *gpu-container }
  linux_gfx1151:
    { platform: amd_linux, arch: gfx1151, runs-on: linux-gfx1151-gpu-rocm, container: *gpu-container }
  windows_gfx110X: { platform: amd_windows, arch: gfx110X-all, runs-on: windows-gfx110X-gpu-rocm }
  windows_gfx1151: { platform: amd_windows, arch: gfx1151, runs-on: windows-gfx1151-gpu-rocm }

defaults:
  kind: ctest
  cases: true
  python: python
  timeout: 2h
  job: {}
  env:
    ROCM_PATH: ${CONFIG_DIR}/build
    HIP_PATH: ${CONFIG_DIR}/build
    HIP_PLATFORM: amd
    HIP_DEVICE_LIB_PATH: ${CONFIG_DIR}/build/lib/llvm/amdgcn/bitcode
    THEROCK_BIN_DIR: ${CONFIG_DIR}/build/bin
    CMAKE_PREFIX_PATH: ${CONFIG_DIR}/build
    CMAKE_GENERATOR: ${CMAKE_GENERATOR:-Ninja}
  overrides:
    linux:
      env:
        GPU_ENABLE_PAL: 0
        PATH: ${ROCM_PATH}/bin:${PATH}
        LD_LIBRARY_PATH: ${ROCM_PATH}/lib:${LD_LIBRARY_PATH:-${ROCM_PATH}/lib}
    windows:
      env: { GPU_ENABLE_PAL: 1, PATH: "${ROCM_PATH}/bin;${PATH}", RC: rc.exe, EXE: .exe }
    tier_quick: { job: { shards: 1 } }

suites:
  sanity:
    kind: pytest
    binaries: tests
    timeout: 5m
    env: { AMD_LOG_LEVEL: 4 }
    job:
      first: true
      timeout: 5m
      container: { extra-options: --cap-add SYS_MODULE -v /lib/modules:/lib/modules }
      matrix: { fetch: --base-only }
    overrides:
      windows: { env: { HIP_CLANG_PATH: "${ROCM_PATH}/lib/llvm/bin" } }

  # The runtime and its tools

  hip-tests:
    binaries: build/share/hip/catch_tests
    tiers: { quick: { tags: smoke }, standard: {}, comprehensive: {}, full: {} }
    timeout: 10m
    env: { DEBUG_HIP_GRAPH_MIN_OVERLAP: 0 }
    job: { shards: 4, timeout: 2h, matrix: { fetch: --tests } }
    disabled:
      - { tests: [Unit_hip_linker_spirv_input, Unit_hipExtModuleLaunchKernel_CheckCodeObjAttr], reason: &upstream off in TheRock }
      - tests: [Unit_NonHost_Printf_loop, Unit_NonHost_Printf_multiple_Threads, Unit_NonHost_Printf_BufferAvailability]
        targets: [linux_gfx94X, linux_gfx950]
        reason: *upstream
      - { tests: Unit_hipStreamValue_Wait_Blocking, targets: [linux_gfx950, windows_gfx110X], reason: *upstream }
      - tests: [Unit_hipHostRegister_AsyncApis, Unit_hipHostRegister_Graphs,
          Unit_hipHostRegister_ReferenceFromKernelandhipMemset, Unit_hipHostAlloc_AllocateMoreThanAvailGPUMemory,
          Unit_hipMemsetSync, Unit_hipMemset2DSync, Unit_hipMemset3DSync, Unit_hipMemsetDSync,
          Unit_hipMemsetASyncMulti, Unit_hipMemsetDASyncMulti, Unit_hipManagedKeyword_SingleGpu,
          Unit_atomicExch_Positive_Same_Address_Compile_Time, Unit_hipGetProcAddress_MemoryApisRegisterUnReg,
          "Unit_hipStreamValue_Write - *DevicePtrToHost>"]
        targets: linux_gfx950
        reason: *upstream
    overrides:
      windows:
        setup:
          - - powershell
            - -Command
            - cd build/bin; Copy-Item amdhip64*.dll, amd_comgr*.dll, hiprtc*.dll, rocm_kpack*.dll ../share/hip/catch_tests
      asan:
        timeout: 25m
        env: { HSA_XNACK: 1, CQ_THREAD_STACK_SIZE: 8388608 }
        setup: &preload-asan
          - - sh
            - -ec
            - echo "LD_PRELOAD=$(build/lib/llvm/bin/clang++ --print-file-name=libclang_rt.asan-$(uname -m).so)" >>"$WAVEGATE_ENV"
  hipfile:
    binaries: build/share/hipfile/test
    args: [-L, unit]
    platforms: linux
    job:
      timeout: 15m
      runs-on: &cpu-machine aws-linux-scale-rocm-prod
      gpus: 0
      container:
        options: &cpu-options >-
          --ipc host --user 0:0 --ulimit memlock=-1:-1 --ulimit nofile=1048576:1048576
          --security-opt seccomp=unconfined
      matrix: { fetch: --hipfile --tests }
    overrides:
      asan: { setup: *preload-asan }
  rocrtst:
    binaries: build/bin/rocrtst
    tiers: &by-label
      { quick: { tags: quick }, standard: { tags: standard }, comprehensive: { tags: comprehensive }, full: { tags: full } }
    platforms: linux
    job: { timeout: 15m, matrix: { fetch: --rocrtst --tests } }
  amdsmi:
    kind: gtest
    binaries: build/share/amd_smi/tests/amdsmitst
    platforms: linux
    setup:
      # A container has CAP_SYS_ADMIN, which is bit 21, only if it is privileged.
      - - bash
        - -ec
        - |
          capabilities=0x$(sed -n 's/^CapEff:\s*//p' /proc/self/status)
          (( capabilities >> 21 & 1 )) || echo AMDSMI_NON_PRIVILEGED=1 >>"$WAVEGATE_ENV"
          cd build/share/amd_smi/tests
          source amdsmitst.exclude && source detect_asic_filter.sh
          echo "ASIC_EXCLUSIONS=$GTEST_EXCLUDE" >>"$WAVEGATE_ENV"
    args: ["--gtest_filter=*-${ASIC_EXCLUSIONS}"]
    tiers:
      quick: { tests: ["AmdSmiDynamicMetricTest.*", "*Unit*"] }
      standard: &amdsmi-all
        tests: ["AmdSmiDynamicMetricTest.*", "*Unit*", "amdsmitstRead*", "*FunctionalRead*"]
      comprehensive: *amdsmi-all
      full: *amdsmi-all
    disabled:
      - { tests: ["*ReadOnly.TempRead", "*ReadOnly.TestFrequenciesRead", "*ReadWrite.TestPowerReadWrite"], reason: *upstream }
    job: { timeout: 10m, matrix: { fetch: --base-only } }
  aqlprofile:
    kind: command
    tests: { run_tests: ["${ROCM_PATH}/share/hsa-amd-aqlprofile/run_tests.sh"] }
    working-directory: build
    platforms: linux
    job: { timeout: 5m, matrix: { fetch: --aqlprofile --tests } }
    overrides:
      linux: { env: { LD_LIBRARY_PATH: "${ROCM_PATH}/lib" } }
  rocgdb-cpu:
    kind: command
    tests:
      dwarf2: [python, build/tests/rocgdb/test_rocgdb.py, --parallel, -f, "0.25", --tests, gdb.dwarf2]
    platforms: linux
    job:
      timeout: 30m
      runs-on: *cpu-machine
      gpus: 0
      container:
        { image: ghcr.io/rocm/no_rocm_image_ubuntu24_04_rocgdb, options: *cpu-options, extra-options: --cap-add=SYS_PTRACE }
      matrix: { fetch: --debug-tools --tests }
  rocgdb-gpu:
    kind: command
    tests:
      rocm: [python, build/tests/rocgdb/test_rocgdb.py, --parallel, -f, "0.25", --toolchain, llvm, --tests, gdb.rocm]
    platforms: linux
    job:
      timeout: 30m
      container: &debugger { image: ghcr.io/rocm/no_rocm_image_ubuntu24_04_rocgdb, extra-options: --cap-add=SYS_PTRACE }
      matrix: { fetch: --debug-tools --tests }
  rocgdb-corefile:
    kind: command
    tests:
      corefile: [python, build/tests/rocgdb/test_rocgdb.py, --parallel, -f, "0.25", --toolchain, llvm, --tests,
        gdb.rocm/corefile.exp, gdb.rocm/core-no-read-special-files.exp, gdb.rocm/gcore-after-attach.exp,
        gdb.rocm/load-core-remote-system.exp, gdb.rocm/runtime-core.exp]
    platforms: linux_gfx942
    job:
      timeout: 30m
      runs-on: linux-gfx942-gpu-rocm-mathlib
      container: *debugger
      matrix: { fetch: --debug-tools --tests }
  rocr-debug-agent:
    kind: command
    tests: { debug-agent: [python, build/tests/rocm-debug-agent/test_rocr-debug-agent.py] }
    platforms: linux
    job: { timeout: 10m, matrix: { fetch: --debug-tools --tests } }
  rocprofiler-sdk:
    setup:
      - [cmake, -S, build/share/rocprofiler-sdk/tests, -B, out/rocprofiler-sdk,
        "-DCMAKE_PREFIX_PATH=${ROCM_PATH};${ROCM_PATH}/lib/rocm_sysdeps"]
      - [cmake, --build, out/rocprofiler-sdk, --parallel, 8]
    binaries: out/rocprofiler-sdk
    platforms: linux
    env:
      CC: ${ROCM_PATH}/llvm/bin/amdclang
      CXX: ${ROCM_PATH}/llvm/bin/amdclang++
      HIPCXX: ${ROCM_PATH}/llvm/bin/amdclang++
      ROCPROFILER_METRICS_PATH: ${ROCM_PATH}/share/rocprofiler-sdk
      LD_LIBRARY_PATH: ${ROCM_PATH}/lib/rocm_sysdeps/lib
    job:
      timeout: 15m
      container: { image: ghcr.io/rocm/no_rocm_image_ubuntu24_04_openmpi, extra-options: --cap-add=SYS_PTRACE }
      matrix:
        fetch: --tests
        requirements: share/rocprofiler-sdk/tests/requirements.txt
  rocprofiler-compute:
    binaries: build/libexec/rocprofiler-compute
    tiers: *by-label
    platforms: linux
    job:
      timeout: 1h
      matrix:
        fetch: --rocprofiler-compute --rocprofiler-sdk --tests
        requirements: libexec/rocprofiler-compute/requirements.txt libexec/rocprofiler-compute/requirements-test.txt
    except-platforms: [gfx1030, gfx110X, gfx115X, gfx120X]
  rocprofiler-systems:
    binaries: build/share/rocprofiler-systems/tests
    tiers: *by-label
    platforms: linux
    job:
      timeout: 1h
      container: { extra-options: --cap-add=SYS_PTRACE --cap-add=PERFMON }
      matrix:
        fetch: --rocprofiler-systems --rocprofiler-systems-examples --rocprofiler-sdk --tests
        requirements: share/rocprofiler-systems/tests/requirements.txt
    env:
      LD_LIBRARY_PATH: ${ROCM_PATH}/lib/rocprofiler-systems:${ROCM_PATH}/share/rocprofiler-systems/examples/lib
      ROCPROFSYS_INSTALL_DIR: ${ROCM_PATH}
      OPAL_PREFIX: ${ROCM_PATH}
      PRTE_PREFIX: ${ROCM_PATH}
      PMIX_PREFIX: ${ROCM_PATH}

  # BLAS

  rocblas: # Its CTest entries are a script, which would be one result.
    kind: gtest
    binaries: build/bin/rocblas-test
    env: { GTEST_LISTENER: PASS_LINE_IN_LOG }
    tiers:
      quick: {}
      standard: { tests: ["*quick*", "*pre_checkin*"] }
      comprehensive: { tests: "*nightly*" }
      full: { tests: ["*quick*", "*pre_checkin*", "*nightly*"] }
    disabled: [{ tests: "*known_bug*", reason: rocBLAS marks it so }]
    job: { shards: 6, timeout: 288m, matrix: { fetch: --blas --tests } }
    overrides:
      tier_quick: { args: [--yaml, rocblas_smoke.yaml] }
  hipblas:
    binaries: build/bin/hipblas
    tiers: *by-label
    job: { timeout: 30m, matrix: { fetch: --blas --tests } }
  hipblaslt:
    binaries: build/bin/hipblaslt
    tiers: *by-label
    job: { shards: 6, timeout: 3h, matrix: { fetch: --blas --tests } }
    output: { skip: Skipped test due to }
    except-platforms: linux_gfx1030
    overrides:
      windows: { job: { shards: 1 } }
  rocroller:
    binaries: build/bin/rocroller
    tiers: *by-label
    platforms: linux
    job: { shards: 5, timeout: 1h, matrix: { fetch: --blas --tests } }
    except-platforms: [gfx110X, gfx115X]
    env:
      LD_LIBRARY_PATH: "${ROCM_PATH}/core/clr/dist/lib:${ROCM_PATH}/core/clr/dist/lib/llvm/lib:\
        ${ROCM_PATH}/math-libs/BLAS/rocRoller/dist/lib:${ROCM_PATH}/math-libs/BLAS/rocRoller/dist/lib/host-math/lib"
  tensilelite:
    kind: pytest
    binaries: [build/share/hipblaslt/tensilelite/rocisa_tests, build/share/hipblaslt/tensilelite/Tensile/Tests/unit]
    working-directory: build/share/hipblaslt/tensilelite
    args: [--snapshot-warn-unused, -m, "not skip-${WAVEGATE_ARCH}"]
    platforms: linux
    env:
      PYTHONPATH: ${ROCM_PATH}/share/hipblaslt/tensilelite
      PATH: ${ROCM_PATH}/lib/llvm/bin:${PATH}
      LD_LIBRARY_PATH: ${ROCM_PATH}/lib/llvm/lib
    job: { timeout: 15m, matrix: { fetch: --blas --tests } }
    overrides:
      tier_quick: &host-only { args: [--snapshot-warn-unused, -m, "not gpu and not skip-${WAVEGATE_ARCH}"] }
      tier_standard: *host-only
  origami:
    binaries: build/bin/origami
    args: [-R, "${ORIGAMI_TESTS:-origami-tests}"]
    job: { timeout: 5m, matrix: { fetch: --blas --tests } }
    overrides:
      linux: # Where the build has Python bindings, their tests run too.
        setup:
          - - sh
            - -ec
            - |
              for bindings in "$ROCM_PATH"/lib/python*/site-packages/origami; do
                [ ! -d "$bindings" ] || printf 'PYTHONPATH=%s\nORIGAMI_TESTS=.\n' "$(dirname "$bindings")" >>"$WAVEGATE_ENV"
              done
  rocsolver:
    binaries: build/bin/rocsolver
    tiers: *by-label
    platforms: linux
    job: { shards: 3, timeout: 1h, matrix: { fetch: --blas --tests } }
  hipsolver:
    binaries: build/bin/hipsolver
    tiers: *by-label
    job: { timeout: 5m, matrix: { fetch: --blas --tests } }
  rocsparse:
    binaries: build/bin/rocsparse
    tiers: *by-label
    job: { shards: 3, timeout: 90m, matrix: { fetch: --blas --tests } }
  hipsparse:
    binaries: build/bin/hipsparse
    tiers: *by-label
    job: { shards: 3, timeout: 30m, matrix: { fetch: --blas --tests } }
  hipsparselt:
    binaries: build/bin/hipsparselt
    tiers: *by-label
    platforms: linux
    job: { shards: 6, timeout: 72m, matrix: { fetch: --blas --tests } }
    except-platforms: [gfx908, gfx90a, gfx1030, gfx110X, gfx115X, gfx120X]
  rocalution:
    binaries: build/bin/rocalution
    tiers: *by-label
    job: { timeout: 30m, matrix: { fetch: --rocalution --tests --blas --rand } }
  rocwmma:
    binaries: build/bin/rocwmma
    tiers: *by-label
    job: { shards: 5, timeout: 90m, matrix: { fetch: --rocwmma --tests --blas } }
    except-platforms: linux_gfx1030
    overrides:
      windows: { job: { shards: 2 } }
      tier_quick: { binaries: build/bin/rocwmma/regression }
  hiptensor:
    binaries: build/bin/hiptensor
    tiers: *by-label
    job: { timeout: 15m, matrix: { fetch: --hiptensor --tests } }
    except-platforms: [gfx900, gfx906, gfx90c, gfx101X-all, gfx103X-all]

  # Primitives, random numbers and FFT

  rocprim:
    binaries: build/bin/rocprim
    tiers: *by-label
    job: { shards: 2, timeout: 45m, matrix: { fetch: --prim --tests } }
  hipcub:
    binaries: build/bin/hipcub
    tiers: *by-label
    job: { timeout: 45m, matrix: { fetch: --prim --tests } }
  rocthrust:
    binaries: build/bin/rocthrust
    tiers: *by-label
    job: { timeout: 45m, matrix: { fetch: --prim --tests } }
  rocrand:
    binaries: build/bin/rocRAND
    tiers: *by-label
    job: { timeout: 15m, matrix: { fetch: --rand --tests } }
  hiprand:
    binaries: build/bin/hipRAND
    tiers: *by-label
    job: { timeout: 5m, matrix: { fetch: --rand --tests } }
  rocfft:
    binaries: build/bin/rocfft
    tiers: *by-label
    job: { shards: 2, timeout: 1h, matrix: { fetch: --fft --rand --tests } }
    case-args: [--seed, 1] # It samples its cases, and every shard must list the same.
  hipfft:
    binaries: build/bin/hipfft
    tiers: *by-label
    job: { shards: 2, timeout: 1h, matrix: { fetch: --fft --rand --tests } }
    case-args: [--seed, 1]

  # Several GPUs

  rccl:
    kind: gtest
    binaries: build/bin/rccl-UnitTests
    platforms: &multi-gpu-families [linux_gfx94X, linux_gfx950]
    needs: [{ gpus: 2 }]
    env: { UT_MIN_GPUS: 2, UT_MAX_GPUS: 2, UT_POW2_GPUS: 1, UT_PROCESS_MASK: 1 }
    job: { timeout: 15m, gpus: 2, matrix: { fetch: --rccl --tests } }
    overrides: &multi-gpu-machines
      gfx94X: { job: { runs-on: linux-gfx942-8gpu-ossci-rocm } }
      gfx950: { job: { runs-on: linux-gfx950-8gpu-ccs-ossci-rocm } }
  rccl-perf:
    kind: command
    tests:
      all_gather: build/bin/all_gather_perf
      all_reduce: build/bin/all_reduce_perf
      alltoall: build/bin/alltoall_perf
      alltoallv: build/bin/alltoallv_perf
      broadcast: build/bin/broadcast_perf
      gather: build/bin/gather_perf
      hypercube: build/bin/hypercube_perf
      reduce: build/bin/reduce_perf
      reduce_scatter: build/bin/reduce_scatter_perf
      scatter: build/bin/scatter_perf
      sendrecv: build/bin/sendrecv_perf
    platforms: *multi-gpu-families
    needs: [{ gpus: all }]
    job: { name: rccl }
  rocshmem:
    binaries: build/bin/rocshmem
    tiers: *by-label
    platforms: *multi-gpu-families
    needs: [{ gpus: all }]
    env: { LD_LIBRARY_PATH: "${ROCM_PATH}/lib/rocm_sysdeps/lib" }
    job: { timeout: 30m, gpus: 2, matrix: { fetch: --rocshmem --tests } }
    overrides: *multi-gpu-machines

  # Machine learning

  miopen:
    binaries: build/bin/MIOpen
    tiers: *by-label
    job: { shards: 4, timeout: 2h, matrix: { fetch: --blas --miopen --rand --tests } }
  hipdnn:
    binaries: build/bin/hipdnn
    tiers: *by-label
    job: { timeout: 30m, matrix: { fetch: --hipdnn --tests } }
  hipdnn-integration-tests:
    binaries: build/bin/hipdnn_integration_tests_ctest
    tiers: *by-label
    job: { timeout: 30m, matrix: { fetch: --hipdnn --hipdnn-integration-tests --tests } }
  hipdnn-samples:
    binaries: build/bin/hipdnn_samples
    tiers: *by-label
    job:
      timeout: 30m
      matrix: { fetch: --blas --miopen --hipdnn --miopenprovider --hipdnn-samples --tests }
  miopenprovider:
    binaries: build/bin/miopen_plugin
    tiers: *by-label
    job:
      timeout: 30m
      matrix: { fetch: --blas --miopen --hipdnn --miopenprovider --hipdnn-integration-tests --tests }
  hipblasltprovider:
    binaries: build/bin/hipblaslt_plugin
    tiers: *by-label
    job:
      timeout: 30m
      matrix: { fetch: --blas --hipdnn --hipblasltprovider --hipdnn-integration-tests --tests }
  hipkernelprovider:
    binaries: build/bin/hip_kernel_provider
    tiers: *by-label
    job: { timeout: 30m, matrix: { fetch: --hipdnn --hipkernelprovider --hipdnn-integration-tests --tests } }
    env: { PYTHONPATH: "${ROCM_PATH}/bin/hip_kernel_provider" }
    setup:
      - - python
        - -c
        - |
          import glob, subprocess, sys
          for wheel in glob.glob("build/bin/hip_kernel_provider/wheels/*.whl"):
              subprocess.check_call(["uv", "pip", "install", "--no-deps", "--reinstall", "--python", sys.executable, wheel])
  hipdnn_install:
    setup:
      - [cmake, -S, build_tools/github_actions/test_executable_scripts/hipdnn_install_tests, -B, out/hipdnn,
        "-DCMAKE_C_COMPILER=${ROCM_PATH}/lib/llvm/bin/clang${EXE:-}",
        "-DCMAKE_CXX_COMPILER=${ROCM_PATH}/lib/llvm/bin/clang++${EXE:-}"]
      - [cmake, --build, out/hipdnn]
    binaries: out/hipdnn
    job: { timeout: 30m }
  hipdnn_list_engines:
    kind: command
    tests:
      default-folder: [build/bin/hipdnn_list_engines]
      given-folder: [build/bin/hipdnn_list_engines, --plugin-dir, build/lib/hipdnn_plugins/engines]
    output: { pass: "(?s)Loaded engines:.*MIOPEN_ENGINE" }
    job: { name: hipdnn_install }
    overrides:
      windows:
        tests:
          given-folder: [build/bin/hipdnn_list_engines, --plugin-dir, build/bin/hipdnn_plugins/engines]

  # C++ libraries. lit takes more arguments from LIT_OPTS, whatever script starts it.

  libhipcxx_amdclang:
    kind: command
    setup:
      - [cmake, -S, build/libhipcxx, -B, build/libhipcxx/build, "-DCMAKE_CXX_COMPILER=${HIPCXX}",
        "-DCMAKE_HIP_ARCHITECTURES=${WAVEGATE_ARCH}"]
    working-directory: build/libhipcxx/build
    tests: { lit: [bash, ../ci/test_libhipcxx.sh] }
    env: &libhipcxx-env
      HIPCXX: ${ROCM_PATH}/bin/amdclang++
      LIT_OPTS: --xunit-xml-output '${WAVEGATE_JUNIT}'
    job: { timeout: 30m, matrix: { fetch: --libhipcxx --tests } }
    overrides:
      windows:
        tests: { lit: [ninja, check-hipcxx] }
        env: { HIPCXX: "${ROCM_PATH}/lib/llvm/bin/amdclang++.exe" }
  libhipcxx_hiprtc:
    kind: command
    setup:
      - [cmake, -S, build/libhipcxx, -B, build/libhipcxx/build, "-DCMAKE_CXX_COMPILER=${HIPCXX}",
        "-DCMAKE_HIP_ARCHITECTURES=${WAVEGATE_ARCH}", "-DCMAKE_HIP_COMPILER_ROCM_ROOT=${ROCM_PATH}",
        -DLIBHIPCXX_TEST_WITH_HIPRTC=ON]
    working-directory: build/libhipcxx/build
    tests:
      lit:
        - bash
        - ../ci/hiprtc_libhipcxx.sh
        - -cmake-options
        - -DCMAKE_CXX_COMPILER=${HIPCXX} -DCMAKE_HIP_COMPILER_ROCM_ROOT=${ROCM_PATH} -DCMAKE_HIP_ARCHITECTURES=${WAVEGATE_ARCH}
    env: *libhipcxx-env
    platforms: linux
    job: { timeout: 20m, matrix: { fetch: --libhipcxx --tests } }
  hipthreads:
    kind: command
    setup:
      - [cmake, -E, copy_directory, build/include/hipthreads/hip, build/hipthreads/inc/hip]
      - [cmake, -E, copy_directory, build/lib/hipthreads, build/hipthreads/lib]
    tests:
      lit: [lit, -v, -j1, build/hipthreads/test, --xunit-xml-output, "${WAVEGATE_JUNIT}"]
    env:
      HIPTHREADS_SOURCE_DIR: ${ROCM_PATH}/hipthreads
      HIPTHREADS_BUILD_DIR: ${ROCM_PATH}/hipthreads
      HIPTHREADS_TEST_TIMEOUT: 20
      HIPTHREADS_VCORES_PER_WGP: 1
    job: { timeout: 30m, matrix: { fetch: --hipthreads --tests } }
    overrides:
      windows: { env: { HIP_ARCHITECTURES: "${WAVEGATE_ARCH}" } }
  hipthreads_examples: &hipthreads-example
    kind: command
    setup:
      - [cmake, -S, "${EXAMPLE}", -B, "${EXAMPLE}/build", -DCMAKE_BUILD_TYPE=Release,
        "-DCMAKE_HIP_ARCHITECTURES=${WAVEGATE_ARCH}", "-DCMAKE_HIP_COMPILER=${ROCM_PATH}/lib/llvm/bin/clang++${EXE:-}",
        "-DCMAKE_CXX_COMPILER=${ROCM_PATH}/lib/llvm/bin/clang++${EXE:-}"]
      - [cmake, --build, "${EXAMPLE}/build"]
    working-directory: ${EXAMPLE}
    timeout: 30m
    job: { name: hipthreads_examples, timeout: 30m, matrix: { fetch: --hipthreads --prim --rand --tests } }
    env: { EXAMPLE: build/hipthreads/examples/saxpy/step3-simdize, HIPTHREADS_VCORES_PER_WGP: 1 }
    tests: { saxpy: "${EXAMPLE}/build/bin/saxpy" }
    output: { pass: 'Time to run saxpy\(' }
  hipthreads_raytracer:
    <<: *hipthreads-example
    env: { EXAMPLE: build/hipthreads/examples/InOneWeekendRaytracer/step4-simdize, HIPTHREADS_VCORES_PER_WGP: 1 }
    tests: { inOneWeekend: "${EXAMPLE}/build/bin/inOneWeekend" }
    output: { pass: P3 }
  hipthreads_spmm:
    <<: *hipthreads-example
    env: { EXAMPLE: build/hipthreads/examples/sparse-mat-mul/step3-hipthread-port, HIPTHREADS_VCORES_PER_WGP: 1 }
    tests: { spmm: ["${EXAMPLE}/build/bin/spmm", ../data/test_general.mtx] }
    output: { pass: 'Time\(' }

  # Media

  rocdecode:
    setup: [[cmake, -S, build/share/rocdecode/test, -B, out/rocdecode, -DENABLE_EXTENDED_TESTS=ON]]
    binaries: out/rocdecode
    platforms: linux
    env:
      LIBVA_DRIVERS_PATH: ${ROCM_PATH}/lib/rocm_sysdeps/lib
      LD_PRELOAD: "${ROCM_PATH}/lib/rocm_sysdeps/lib/librocm_sysdeps_va.so.2:\
        ${ROCM_PATH}/lib/rocm_sysdeps/lib/librocm_sysdeps_va-drm.so.2"
    job:
      timeout: 10m
      container: ghcr.io/rocm/no_rocm_image_ubuntu24_04_media
      matrix: { fetch: --rocdecode --tests }
  rocjpeg:
    setup: [[cmake, -S, build/share/rocjpeg/test, -B, out/rocjpeg]]
    binaries: out/rocjpeg
    platforms: linux
    job: { timeout: 10m, matrix: { fetch: --rocjpeg --tests } }
  rpp:
    setup: [[cmake, -S, build/share/rpp/test, -B, out/rpp]]
    binaries: out/rpp
    platforms: linux
    job: { timeout: 1h, matrix: { fetch: --rpp --tests } }
    overrides:
      tier_quick: { args: [-R, rpp_sanity_test] }
      tier_standard: { args: [-E, test_type_1] }
