//! Where CTest is green though a GoogleTest or Catch2 entry ran nothing, or failed.

use super::{ctest, written};
use crate::support::Project;

const SKIPS: &str = r"SKIP_REGULAR_EXPRESSION [=[\[  SKIPPED \]]=]";

/// One entry, `e`, of a fixture.
fn entry(fixture: &str, cases: &[&str], args: &str, properties: &str, settings: &str) -> Project {
    let tests = format!(
        "add_test(e ./unit {args})\nset_tests_properties(e PROPERTIES COST 0 {properties})"
    );
    let project = written(&tests, settings);
    project.fixture(fixture, "build/unit", cases);
    project
}

#[track_caller]
fn differs(project: &Project, theirs: &str, ours: &str) {
    assert_eq!(ctest(project, ""), [format!("e: {theirs}")]);
    let report = project.run("run --format json");
    assert_eq!(report.statuses(), [format!("e: {ours}")]);
    assert_ne!(report.code, Some(0));
}

#[test]
fn an_entry_that_ran_no_test_is_not_run() {
    for settings in ["", "cases: true"] {
        for (fixture, args, properties) in [
            ("gtest", "--gtest_filter=Faults.renamed", ""),
            ("gtest", "--gtest_filter=Other*", SKIPS),
            ("gtest", "--gtest_filter=Faults.DISABLED_b", ""),
            ("gtest", "--gtest_fliter=Faults.a", ""),
            ("catch2", "renamed", ""),
            ("catch2", "[untagged]", ""),
            ("catch2", "renamed -r xml", ""),
        ] {
            let project = entry(fixture, &["a", "DISABLED_b"], args, properties, settings);
            // Catch2 3 has an exit status for this.
            if ctest(&project, "") != ["e: failed"] {
                differs(&project, "passed", "not-run");
            }
            let ours = project.run("run --format json").statuses();
            assert!(ours == ["e: not-run"] || ours == ["e: failed"], "{ours:?}");
        }
    }
}

#[test]
fn an_entry_that_printed_a_failure_has_failed() {
    differs(&entry("gtest", &["skip", "fail"], "", SKIPS, ""), "skipped", "failed");
    differs(&entry("gtest", &["BadSetUp.a"], "", SKIPS, ""), "skipped", "failed");
    differs(
        &entry("gtest", &["a", "fail"], "", "PASS_REGULAR_EXPRESSION OK", ""),
        "passed",
        "failed",
    );
    for (fixture, expression) in [("gtest", "Faults"), ("gtest", ".*"), ("catch2", ".*passed.*")] {
        let by_chance = format!("PASS_REGULAR_EXPRESSION {expression}");
        differs(&entry(fixture, &["a", "fail"], "", &by_chance, ""), "passed", "failed");
    }
    // 4, the status of a skip, in the versions that exit with the number of failures.
    let status = entry("catch2", &["four"], "", "", "").shell("build/unit").code.unwrap();
    for args in ["", "-r xml"] {
        let skips = format!("SKIP_RETURN_CODE {status}");
        differs(&entry("catch2", &["four"], args, &skips, ""), "skipped", "failed");
    }
    let marker = "SKIP_REGULAR_EXPRESSION HIP_SKIP_THIS_TEST";
    differs(&entry("catch2", &["markerfail"], "", marker, ""), "skipped", "failed");
}

#[test]
fn an_entry_that_exits_in_the_middle_has_failed() {
    differs(&entry("gtest", &["exit", "fail"], "", "", ""), "passed", "failed");
    differs(&entry("gtest", &["skip", "exit", "fail"], "", SKIPS, ""), "skipped", "failed");
    let expression = "PASS_REGULAR_EXPRESSION OK";
    differs(&entry("gtest", &["a", "exit", "fail"], "", expression, ""), "passed", "failed");
    differs(&entry("catch2", &["fail", "exit"], "", "", ""), "passed", "failed");
}

#[test]
fn a_silent_entry_whose_binary_lists_nothing_for_it_is_not_run() {
    for filter in ["--gtest_filter=Faults.renamed", "--gtest_filter=Other*"] {
        let silent = "ENVIRONMENT FAULT_MAIN=silent";
        let project = entry("gtest", &["a"], filter, silent, "cases: true");
        differs(&project, "passed", "not-run");
        project.write("build/CTestCustom.cmake", "set(CTEST_CUSTOM_POST_TEST true)");
        differs(&project, "passed", "not-run");
    }
}

#[test]
fn a_binary_is_recognised_behind_env() {
    for wrapper in ["env", "cmake -E env"] {
        let project = written(&format!("add_test(e {wrapper} A=b ./unit)"), "");
        project.fixture("gtest", "build/unit", &["exit", "fail"]);
        differs(&project, "passed", "failed");
    }
}

#[test]
fn an_entry_that_skipped_every_test_is_skipped() {
    differs(&entry("gtest", &["skip_1", "skip_2"], "", "", ""), "passed", "skipped");
}

#[test]
fn an_entry_that_is_about_a_failure_or_an_empty_run_passes() {
    for (cases, args, properties) in [
        (&["fail"][..], "", "WILL_FAIL ON"),
        (&["fail"], "", "PASS_REGULAR_EXPRESSION FAILED"),
        (&["a"], "--gtest_filter=none", r#"PASS_REGULAR_EXPRESSION "0 tests""#),
        (&["a"], "--gtest_list_tests", ""),
        (&["a"], "--help", ""),
        (&["a", "skip"], "", ""),
        (&["exit"], "", "PASS_REGULAR_EXPRESSION RUN"),
    ] {
        entry("gtest", cases, args, properties, "").run("run").exits(0);
    }
    for (args, expression) in [("", "FAILED"), ("", "1 failed"), ("none", "No test cases matched")]
    {
        let properties = format!("PASS_REGULAR_EXPRESSION {expression:?}");
        entry("catch2", &["a", "fail"], args, &properties, "").run("run").exits(0);
    }
}

#[test]
fn a_command_that_only_quotes_a_framework_is_judged_as_ctest_judges_it() {
    written(r#"sh_test(a "echo '[  FAILED  ] A.b (0 ms)'")"#, "").run("run").exits(0);
}

#[test]
fn inherited_variables_select_nothing_and_the_entrys_own_do() {
    for (name, value) in [("GTEST_FILTER", "*.a"), ("GTEST_TOTAL_SHARDS", "2")] {
        let mut project = entry("gtest", &["a", "fail"], "", "", "");
        project.env(name, value).env("GTEST_SHARD_INDEX", 0).run("run").exits(1);
    }
    for settings in ["", "cases: true"] {
        let own = "ENVIRONMENT GTEST_FILTER=*.a";
        entry("gtest", &["a", "fail"], "", own, settings).run("run").exits(0);
    }
}
