//! One suite of each launcher's shape, as the example has it, on a stand-in for an MI300 machine.

use super::CONFIG;
use crate::support::{Outcome, Project};

fn machine(gpus: usize) -> Project {
    let mut project = Project::with_gpus(&vec!["gfx942"; gpus], "", "");
    project.write("wavegate.yml", CONFIG);
    project.script("build/bin/python", r#"exec /usr/bin/python3 "$@""#);
    // Ahead of any real rocminfo.
    let path = format!("{}:{}", project.path("rocm/bin").display(), std::env::var("PATH").unwrap());
    project.env("PATH", path).env("CMAKE_GENERATOR", "Unix Makefiles");
    for (name, compiler) in [("clang", "gcc"), ("clang++", "g++")] {
        project.script(&format!("build/lib/llvm/bin/{name}"), &format!(r#"exec {compiler} "$@""#));
    }
    project
}

fn run(project: &Project, job: &str, tier: &str) -> Outcome {
    project.run(&format!("run --runner linux_gfx94X --job {job} --tier {tier} --format json"))
}

#[track_caller]
fn passed(project: &Project, job: &str, tier: &str) -> String {
    let statuses = run(project, job, tier).exits(0).statuses();
    Vec::from_iter(statuses.iter().filter_map(|line| line.strip_suffix(": passed"))).join(" ")
}

fn cmake_project(project: &Project, folder: &str, languages: &str, body: &str) {
    let head =
        format!("cmake_minimum_required(VERSION 3.20)\nproject(p {languages})\nenable_testing()");
    project.write(&format!("{folder}/CMakeLists.txt"), format!("{head}\n{body}\n"));
}

#[test]
fn configure_and_build_beside_commands_with_an_output_rule() {
    let project = machine(1);
    let source = "build_tools/github_actions/test_executable_scripts/hipdnn_install_tests";
    cmake_project(
        &project,
        source,
        "C",
        "add_executable(consumer main.c)\nadd_test(links consumer)",
    );
    project.write(&format!("{source}/main.c"), "int main(void) { return 0; }");
    project.script("build/bin/hipdnn_list_engines", "echo Loaded engines:; echo MIOPEN_ENGINE");
    assert_eq!(passed(&project, "hipdnn_install", "quick"), "default-folder given-folder links");

    project.write(&format!("{source}/main.c"), "no longer C");
    run(&project, "hipdnn_install", "quick").exits(3).prints("its `setup` failed").prints("main.c");
}

#[test]
fn examples_that_are_built_for_the_card() {
    let project = machine(1);
    for (folder, program, says) in [
        ("saxpy/step3-simdize", "saxpy", "Time to run saxpy("),
        ("InOneWeekendRaytracer/step4-simdize", "inOneWeekend", "P3"),
        ("sparse-mat-mul/step3-hipthread-port", "spmm", "Time("),
    ] {
        let folder = format!("build/hipthreads/examples/{folder}");
        project.script(
            &format!("{folder}/in"),
            &format!("[ @CMAKE_HIP_ARCHITECTURES@ = gfx942 ] && echo '{says}'"),
        );
        cmake_project(
            &project,
            &folder,
            "NONE",
            &format!("configure_file(in bin/{program} @ONLY)"),
        );
    }
    assert_eq!(passed(&project, "hipthreads_examples", "quick"), "inOneWeekend saxpy spmm");
}

#[test]
fn a_computed_environment() {
    let project = machine(1);
    let folder = "build/share/amd_smi/tests";
    let tests =
        ["AUnit.pass", "GpuFunctionalReadOnly.pass", "GpuFunctionalReadOnly.fail", "Other.fail"];
    project.fixture("gtest", &format!("{folder}/amdsmitst"), &tests);
    project.write(&format!("{folder}/amdsmitst.exclude"), "declare -A OFF=([gfx942]='*Only.fail')");
    project
        .write(&format!("{folder}/detect_asic_filter.sh"), "GTEST_EXCLUDE=${OFF[$WAVEGATE_ARCH]}");
    assert_eq!(passed(&project, "amdsmi", "quick"), "AUnit.pass");
    assert_eq!(passed(&project, "amdsmi", "standard"), "AUnit.pass GpuFunctionalReadOnly.pass");

    let tree =
        "add_test(origami-tests true)\nadd_test(python sh -c [[test -d $PYTHONPATH/origami]])";
    project.write("build/bin/origami/CTestTestfile.cmake", tree);
    assert_eq!(passed(&project, "origami", "quick"), "origami-tests");
    project.write("build/lib/python3.12/site-packages/origami/__init__.py", "");
    assert_eq!(passed(&project, "origami", "quick"), "origami-tests python");
}

#[test]
fn several_gpus() {
    let project = machine(4);
    project.fixture("gtest", "build/bin/rccl-UnitTests", &["pass"]);
    for line in CONFIG.lines().filter(|line| line.ends_with("_perf")) {
        project.script(line.rsplit(' ').next().unwrap(), r#"test -z "$HIP_VISIBLE_DEVICES""#);
    }
    assert_eq!(passed(&project, "rccl", "quick").split(' ').count(), 12);
    assert_eq!(project.devices_of("pass")[0].split(',').count(), 2);
    run(&machine(1), "rccl", "quick").exits(3).prints("expects 2 gfx94X GPUs");
}

#[test]
fn a_tiers_own_arguments() {
    let project = machine(1);
    let tests = ["quick.pass", "quick_known_bug.fail", "nightly.pass"];
    project.fixture("gtest", "build/bin/rocblas-test", &tests);
    project.write("build/bin/rocblas_smoke.cases", "smoke.pass\n");
    assert_eq!(passed(&project, "rocblas", "quick"), "smoke.pass");
    assert_eq!(passed(&project, "rocblas", "standard"), "quick.pass");

    let tests =
        "add_test(rpp_sanity_test true)\nadd_test(test_type_0 true)\nadd_test(test_type_1 true)";
    cmake_project(&project, "build/share/rpp/test", "NONE", tests);
    assert_eq!(passed(&project, "rpp", "quick"), "rpp_sanity_test");
    assert_eq!(passed(&project, "rpp", "standard"), "rpp_sanity_test test_type_0");
    assert_eq!(passed(&project, "rpp", "full"), "rpp_sanity_test test_type_0 test_type_1");
}

#[test]
fn pytest_by_marker_and_ctest_by_label() {
    let project = machine(1);
    project.write(
        "tests/test_boot.py",
        "import os\ndef test_log(): assert os.environ['AMD_LOG_LEVEL'] == '4'",
    );
    assert_eq!(passed(&project, "sanity", "quick"), "tests/test_boot.py::test_log");

    let root = "build/share/hipblaslt/tensilelite";
    let option = "def pytest_addoption(parser): parser.addoption('--snapshot-warn-unused', action='store_true')";
    project.write(&format!("{root}/conftest.py"), option);
    project.write(&format!("{root}/rocisa_tests/test_a.py"), "def test_host(): pass");
    let marked = "import pytest\n@pytest.mark.gpu\ndef test_gpu(): pass\n\
                  skip = getattr(pytest.mark, 'skip-gfx942')\n@skip\ndef test_elsewhere(): assert False";
    project.write(&format!("{root}/Tensile/Tests/unit/test_b.py"), marked);
    assert_eq!(passed(&project, "tensilelite", "quick"), "rocisa_tests/test_a.py::test_host");
    assert_eq!(passed(&project, "tensilelite", "full").split(' ').count(), 2);

    project.fixture("gtest", "build/bin/miopen_gtest", &["Conv.pass", "Pool.pass"]);
    let entry = |tier, filter| {
        format!(
            "add_test({tier} ../miopen_gtest --gtest_filter={filter})\nset_tests_properties({tier} PROPERTIES LABELS {tier})\n"
        )
    };
    project.write(
        "build/bin/MIOpen/CTestTestfile.cmake",
        entry("quick", "Conv.*") + &entry("standard", "*"),
    );
    assert_eq!(passed(&project, "miopen", "standard"), "Conv.pass Pool.pass");
}
