//! What goes wrong around tests: in a set-up or tear-down, or on the way out.

use crate::support::Project;

/// Every printer, in shared processes and with a process for each test.
const WAYS: [(&str, &str); 6] = [
    ("unset", ""),
    ("unset", "--isolate"),
    ("rocblas", ""),
    ("rocblas", "--isolate"),
    ("terse", ""),
    ("terse", "--isolate"),
];

/// Its binary exits with 0 whatever happens, as GoogleTest 1.10 does after a failed set-up.
fn with_status_lost(tests: &[&str]) -> Project {
    let project = Project::with_suites("faults: { kind: gtest, binaries: wrapped }");
    project.fixture("gtest", "faults", tests).script("wrapped", "./faults \"$@\"; exit 0");
    project
}

#[test]
fn a_suites_failed_set_up_or_tear_down_fails_the_run_and_shows_its_assertion() {
    for (test, assertion) in [("BadSetUp.a", "no handle"), ("BadTearDown.a", "leaked a handle")] {
        for (main, flags) in WAYS {
            let mut project = with_status_lost(&["Before.a", test, "After.a"]);
            project.env("FAULT_MAIN", main).run(&format!("run {flags}")).exits(1).prints(assertion);
            let report = project.run("report --format json");
            assert_eq!(
                [&report.test("Before.a")["status"], &report.test("After.a")["status"]],
                ["passed"; 2]
            );
            assert_eq!(report.test(test)["status"], "failed", "{main} {flags}");
        }
    }
}

#[test]
fn an_environments_failed_set_up_or_tear_down_does_the_same() {
    for (fault, assertion) in [("bad-set-up", "no driver"), ("bad-tear-down", "leaked a context")] {
        for (main, flags) in WAYS {
            let mut project = with_status_lost(&["a", "b"]);
            project.env("FAULT_MAIN", main).env("FAULT_ENVIRONMENT", fault);
            let outcome =
                project.run(&format!("run --format json {flags}")).exits(1).prints(assertion);
            let status = if fault == "bad-set-up" { "failed" } else { "passed" };
            assert_eq!(
                outcome.statuses(),
                [format!("a: {status}"), format!("b: {status}")],
                "{main} {flags}"
            );
        }
    }
}

#[test]
fn with_no_printer_a_failure_outside_tests_still_fails_the_run() {
    for (fault, assertion) in [("bad-set-up", "no driver"), ("bad-tear-down", "leaked a context")] {
        let mut project = with_status_lost(&["a", "b"]);
        project.env("FAULT_MAIN", "silent").env("FAULT_ENVIRONMENT", fault);
        project.run("run").exits(1).prints(assertion);
    }
    // Some versions tell of a suite's only by their exit status.
    for test in ["BadSetUp.a", "BadTearDown.a"] {
        let mut project = Project::with_faults("gtest", &["Before.a", test], "");
        let outcome = project.env("FAULT_MAIN", "silent").run("run --format json").exits(1);
        assert_eq!(outcome.statuses(), [format!("{test}: failed"), "Before.a: passed".into()]);
    }
}

#[test]
fn a_failed_gtest_set_up_is_no_skip_even_when_a_later_failure_hides_its_exit_status() {
    let tests = ["BadSetUp.a", "poison", "victim", "DISABLED_b"];
    let outcome = Project::with_faults("gtest", &tests, "").run("run --format json").exits(1);
    assert_eq!(
        outcome.statuses(),
        ["BadSetUp.a: failed", "DISABLED_b: excluded", "poison: passed", "victim: flaky"]
    );
}

#[test]
fn a_skip_in_an_environment_skips_its_tests_whatever_the_summary_says() {
    for (main, flags) in WAYS {
        let mut project = Project::with_faults("gtest", &["a", "b"], "");
        project.env("FAULT_MAIN", main).env("FAULT_ENVIRONMENT", "skip");
        let outcome = project.run(&format!("run --format json {flags}")).exits(3);
        assert_eq!(outcome.statuses(), ["a: skipped", "b: skipped"], "{main} {flags}");
        assert_eq!(outcome.test("Faults.a")["reason"], "no device");
    }
}

#[test]
fn a_binary_that_always_crashes_at_exit_is_itself_to_blame() {
    for fixture in ["catch2", "gtest"] {
        for (tests, flags) in
            [(&["a", "b", "c", "d"][..], ""), (&["a", "b"], "--isolate"), (&["a"], "")]
        {
            let mut project = Project::with_faults(fixture, tests, "");
            let outcome = project
                .env("FAULT_START_UP", "doom")
                .run(&format!("run --format json {flags}"))
                .exits(1);
            assert_eq!(outcome.json()["counts"]["passed"], tests.len(), "{outcome:#?}");
            assert_eq!(outcome.problems().lines().count(), 1, "{outcome:#?}");
            outcome.prints("faults ends badly whichever test it runs");
        }
    }
}
