//! `kind: opencl-cts`, against the stand-in `tests/fixtures/cts.cpp`.

use crate::support::Project;

fn cts(tests: &[&str], settings: &str) -> Project {
    Project::with_faults("cts", tests, settings).traced()
}

#[test]
fn tests_share_a_process_and_a_skip_is_no_pass() {
    let project = cts(&["z", "dots", "skip", "newer", "a"], "");
    let outcome = project.run("run --format json").exits(0);
    let expected = ["a: passed", "dots: passed", "newer: skipped", "skip: skipped", "z: passed"];
    assert_eq!(outcome.statuses(), expected);
    assert_eq!(outcome.test("skip")["reason"], "no images");
    assert_eq!(project.processes(), [0; 4]);
}

#[test]
fn each_fault_is_laid_at_its_test_whatever_the_exit_status() {
    let tests = ["a", "fail", "finish", "nocontext", "b", "liar", "segv", "release", "exit", "c"];
    let mut project = cts(&tests, "");
    let outcome = project.env("FAULT_EXIT_ZERO", 1).run("run --format json").exits(1);
    let expected = [
        "a: passed",
        "b: passed",
        "c: passed",
        "exit: crashed",
        "fail: failed",
        "finish: failed",
        "liar: failed",
        "nocontext: failed",
        "release: crashed",
        "segv: crashed",
    ];
    assert_eq!(outcome.statuses(), expected);
    let failure = &outcome.test("fail")["failure"];
    assert_eq!(failure["location"], serde_json::json!({ "file": "sum.cpp", "line": 7 }));
    assert_eq!(failure["reproduce"], "(cd bin && ./faults fail)");
    assert_eq!(outcome.test("finish")["reason"], "clFinish failed: CL_OUT_OF_RESOURCES");
}

#[test]
fn a_pass_needs_the_results_file() {
    let mut project = cts(&["a", "b"], "");
    project.env("FAULT_NO_RESULTS", 1).run("run").exits(1).prints("wrote no results file");
}

#[test]
fn a_program_that_skips_or_fails_as_a_whole_does_so_for_its_tests() {
    let mut project = cts(&["a", "b", "off"], "disabled: [{ tests: ['off'] }]");
    let outcome = project.env("FAULT_INIT", "skip").run("run --format json").exits(3);
    assert_eq!(outcome.statuses(), ["a: skipped", "b: skipped", "off: excluded"]);
    assert_eq!(outcome.test("a")["reason"], "its whole program skipped as it started: no pipes");
    let outcome = project.env("FAULT_INIT", "fail").run("run --format json").exits(1);
    assert_eq!(outcome.statuses(), ["a: failed", "b: failed", "off: excluded"]);
}

#[test]
fn a_program_that_prints_its_help_or_has_no_driver_ran_nothing() {
    let outcome = cts(&["a", "b"], "args: [--rejected]").run("run --format json").exits(3);
    assert_eq!(outcome.statuses(), ["a: not-run", "b: not-run"]);
    assert!(!outcome.prints("it printed its help").stdout.contains("gtest"));
    let mut project = cts(&["a", "b"], "");
    project.without_an_opencl_driver().run("run").exits(3).prints("there is no OpenCL platform");
}

#[test]
fn an_older_program_is_listed_by_its_help() {
    let mut project = cts(&["b", "a"], "");
    project.env("FAULT_OLD", 1).run("list").exits(0).prints("a\n").prints("b\n");
    assert_eq!(project.run("run --format json").exits(0).statuses(), ["a: passed", "b: passed"]);
}

#[test]
fn a_name_is_never_taken_for_a_setting() {
    let project = cts(&["identity", "pidgin", "other"], "args: [cpu], isolate: true");
    project.run("run --filter identity --filter pidgin").exits(0);
    assert_eq!(
        Vec::from_iter(project.trace().into_iter().map(|test| test.name)),
        ["identity", "pidgin"]
    );
}

#[test]
fn the_device_index_pins_only_where_the_vendors_variable_does_not() {
    for (visible, expected) in [(1, "0\n"), (4, "2\n")] {
        let suite = "s: { kind: opencl-cts, binaries: bin }";
        let mut project = Project::with_gpus(&["gfx942"; 4], "", suite);
        project.fixture("cts", "bin/test_basic", &["where"]);
        project
            .env("HIP_VISIBLE_DEVICES", 2)
            .env("CL_DEVICE_INDEX", 3)
            .env("FAULT_DEVICES", visible);
        // The driver here is a CPU's, and its passes are not the GPU's.
        project.run("run").exits(3).prints("so their kernels ran on the CPU");
        assert_eq!(project.read("bin/devices"), expected);
    }
}

#[test]
fn passes_on_a_cpus_driver_are_not_the_gpus_after_a_resume_either() {
    let suites = "s: { kind: opencl-cts, binaries: bin },
                  later: { kind: command, tests: { t: [sh, -c, 'test -e go || { touch go; sleep 300; }'] } }";
    let project = Project::with_gpus(&["gfx942"], "", suites);
    let run = project.fixture("cts", "bin/test_basic", &["a"]).start("run");
    crate::support::wait_until("the later suite runs", || project.path("go").exists());
    run.signal(nix::sys::signal::Signal::SIGINT).exits(3);
    project.run("run --resume").exits(3).prints("so their kernels ran on the CPU");
}

#[test]
fn init_finds_its_programs() {
    let project = Project::new();
    project.fixture("cts", "build/basic/test_basic", &["a"]).fixture(
        "cts",
        "build/api/test_api",
        &["b"],
    );
    project.run("init").exits(0).warns("found 1 suite: opencl-cts");
    assert_eq!(project.run("run --format json").exits(0).statuses(), ["a: passed", "b: passed"]);
    project.run("doctor").exits(0).prints("test_basic has 1 test");
}
