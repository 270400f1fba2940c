//! The example, whose tests launch real OpenCL kernels.

use crate::support::{Project, built};

#[test]
fn the_example_passes_in_two_shards_and_shows_its_kernels() {
    let project = Project::example();
    project.run("plan --runner cpu_linux --out plan.json").exits(0);
    // With a plan, a run reads no manifest.
    project
        .shell("rm -r wavegate.yml manifests/kernels manifests/reduce manifests/oclperf.exclude")
        .exits(0);
    project.run("run --plan plan.json --shard 1/2").exits(0);
    project.run("run --plan plan.json --shard 2/2").exits(0);
    project
        .run("report")
        .exits(0)
        .prints("kernels on cpu_linux")
        .prints("passed: 26 passed, 1 skipped, ");

    let report = project.run("report --format json").exits(0);
    for (name, status) in [
        ("Unit_Buffer_Fill - float", "passed"),
        ("Unit_Device_SecondIsListed", "skipped"),
        ("Stress_Buffer_Large", "excluded"),
        ("Full/ReduceWidth.Ones/1", "passed"),
        ("build/examples/pytest/transpose.py::test_there_and_back[64]", "passed"),
        ("OCLPerfCopySpeed[1]", "passed"),
        ("OCLPerfCopySpeed[2]", "excluded"),
    ] {
        assert_eq!(report.test(name)["status"], status, "{name}");
    }
    let kernel = &report.json()["profiles"][0]["kernels"][0];
    assert_eq!((&kernel["name"], &kernel["calls"]), (&"transpose".into(), &20.into()));
    assert!(kernel["total_ns"].as_u64() > Some(0));
}

#[test]
fn without_an_opencl_platform_the_example_is_not_green() {
    let mut project = Project::example();
    project.without_an_opencl_driver();
    project.run("run --runner cpu_linux").exits(1).prints("clGetPlatformIDs failed");
}

#[test]
#[ignore = "needs `make example-hip`, and a machine with no AMD GPU"]
fn the_hip_tests_are_not_green_without_a_gpu() {
    built("examples/hip/RuntimeTest");
    let project = Project::example();
    project
        .run("run --runner amd_linux --suite hip")
        .exits(3)
        .prints("to run without one, pass --gpus 0");
    let outcome = project.run("run --runner amd_linux --suite hip --gpus 0 --format json").exits(1);
    assert_eq!(outcome.test("Unit_hipGetDeviceCount_Positive")["status"], "failed");
}
