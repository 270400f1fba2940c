//! `scripts/gpu-check`. Its kernels are built by the real compilers, and its checks are run against
//! a stand-in for CUDA.

use crate::support::{Outcome, Project, repository, tools};

fn gpu_check(project: &Project, wavegate: &str, checks: &str) -> Outcome {
    let script = repository().join("scripts/gpu-check");
    project.shell(&format!("{script:?} --wavegate {wavegate:?} --out out {checks}"))
}

fn with_stand_ins() -> Project {
    let mut project = Project::new();
    project.look_first_in(&repository().join("tests/fixtures/cuda/bin"));
    project
}

/// Each check's name and result.
fn results(outcome: &Outcome) -> Vec<String> {
    let rows = outcome.stdout.lines().skip(1).filter(|line| !line.starts_with("It took"));
    rows.map(|row| Vec::from_iter(row.split_whitespace().take(2)).join(" ")).collect()
}

#[test]
#[ignore = "slow"]
fn every_check_that_needs_no_vendors_tool_passes() {
    let checks = "discovery pinning probes shares slots illegal-access broken-context \
                  endless-kernel no-memory wrong-result short-kernels";
    let outcome = gpu_check(&with_stand_ins(), env!("CARGO_BIN_EXE_wavegate"), checks).exits(0);
    let expected = Vec::from_iter(checks.split(' ').map(|check| format!("{check} ok")));
    assert_eq!(results(&outcome), expected, "{}", outcome.stdout);
}

#[test]
#[ignore = "slow"]
fn a_runner_that_goes_wrong_fails_its_checks() {
    let project = with_stand_ins();
    let real = env!("CARGO_BIN_EXE_wavegate");
    // It runs the tests one at a time and unpinned, and is always green.
    let flags = "--jobs 1 --wrapper 'env -u CUDA_VISIBLE_DEVICES'";
    project.script("careless", &format!(r#"{real} "$@" {flags} || true"#));
    let outcome = gpu_check(&project, "./careless", "pinning probes").exits(1);
    assert_eq!(results(&outcome), ["pinning FAILED", "probes FAILED"]);
}

#[test]
#[ignore = "needs hipcc and nvcc: scripts/install.sh hip cuda"]
fn the_real_compilers_build_its_kernels_and_it_says_when_there_is_no_gpu() {
    let mut with_nvcc = Project::new();
    with_nvcc.look_first_in(&tools().join("conda/nvcc/bin"));
    // The script takes a machine with both compilers for NVIDIA's only if it has this.
    with_nvcc.script("bin/nvidia-smi", "");
    with_nvcc.look_first_in(&with_nvcc.path("bin"));
    let mut with_hipcc = Project::new();
    with_hipcc.env("GPU_FLAGS", "--offload-arch=gfx90a");

    for (mut project, compiler) in [(with_nvcc, "=nvcc"), (with_hipcc, "=hipcc")] {
        project.env("CUDA_VISIBLE_DEVICES", "").env("HIP_VISIBLE_DEVICES", "");
        gpu_check(&project, env!("CARGO_BIN_EXE_wavegate"), "")
            .exits(2)
            .warns("the kernels built, but there is no GPU to run them");
        assert!(project.read("out/CMakeCache.txt").contains(compiler));
    }
}
