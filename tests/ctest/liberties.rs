//! What wavegate does to a tree's entries for speed must not change their verdict.

use serde_json::json;

use super::{ctest, on_gpus, written};
use crate::support::Project;

/// One entry for each case, as `gtest_discover_tests` writes them.
fn discovered(cases: &[&str], settings: &str) -> Project {
    let project = written("", &format!("cases: true, {settings}")).traced();
    discover(&project, cases);
    project
}

fn discover(project: &Project, cases: &[&str]) {
    let entry = |case| format!("add_test(Faults.{case} ./unit --gtest_filter=Faults.{case})\n");
    super::write_tree(project, &String::from_iter(cases.iter().map(entry)));
    project.fixture("gtest", "build/unit", cases);
}

#[test]
fn a_test_that_only_our_sharing_broke_is_green_and_says_so_whatever_the_blame_time() {
    for broken in ["victim", "mine"] {
        let project = discovered(&["poison", broken], "");
        project.run("run").exits(0).prints("only wavegate's sharing broke it");
        let report = project.run("run --blame-time 0s --format json").exits(0);
        assert_eq!(report.test(&format!("Faults.{broken}"))["pardon"], "sharing");
        discovered(&["poison", broken], "flaky: fail").run("run").exits(1);
    }
}

#[test]
fn a_failure_that_the_same_company_does_not_bring_back_fails_the_run() {
    let report = discovered(&["a", "once"], "").run("run").exits(1);
    report.prints("to accept it use --retries, `quarantine` or `flaky: warn`");
    let report = discovered(&["a", "once"], "").run("run --retries 1 --format json").exits(0);
    assert_eq!(report.test("Faults.once")["pardon"], "retry");
}

#[test]
fn a_test_that_fails_half_the_time_is_not_laid_to_our_sharing() {
    let report = discovered(&["a", "alternate"], "").run("run --format json").exits(1);
    assert_eq!(report.test("Faults.alternate")["status"], "failed");
}

#[test]
fn a_skip_after_another_test_counts_only_once_a_fresh_process_has_skipped_too() {
    let project = discovered(&["poison", "evasive", "timid", "skip_1", "skip_2"], "");
    assert_eq!(
        project.run("run --format json").exits(1).statuses(),
        [
            "evasive: failed",
            "poison: passed",
            "skip_1: skipped",
            "skip_2: skipped",
            "timid: passed"
        ]
    );
}

#[test]
fn a_new_test_that_leans_on_an_earlier_one_is_caught_by_the_change_that_adds_it() {
    let project = discovered(&["poison", "a"], "");
    project.run("run").exits(0);
    project.run("history record --history h.db").exits(0);
    discover(&project, &["poison", "a", "leaning"]);
    let report = project.run("run --history h.db --format json").exits(1);
    assert_eq!(report.test("Faults.leaning")["status"], "failed");
}

#[test]
fn history_does_not_clear_a_failure_that_the_binarys_own_order_causes() {
    let project = written("add_test(all ./unit)", "cases: true");
    project.fixture("gtest", "build/unit", &["poison", "victim"]);
    for _ in 0..3 {
        project.run("run --history h.db").exits(1);
        project.run("history record --history h.db").exits(0);
    }
}

#[test]
fn with_one_worker_entries_keep_ctests_order() {
    let tests = r#"add_test(Faults.litter ./unit --gtest_filter=Faults.litter)
                   sh_test(sweep "rm litter")
                   add_test(Faults.scavenger ./unit --gtest_filter=Faults.scavenger)"#;
    let project = written(tests, "cases: true");
    project.fixture("gtest", "build/unit", &["litter", "scavenger"]);
    let report = project.run("run --format json").exits(1);
    assert_eq!(report.statuses_without_variants(), ctest(&project, ""));
}

#[test]
fn a_case_that_skips_inside_a_whole_entry_is_tried_alone_with_every_gpu() {
    let mut project = on_gpus(&["gfx942"; 2], "", "add_test(all ./unit)", "");
    project.env("HIP_VISIBLE_DEVICES", "0,1");
    project.fixture("gtest", "build/unit", &["a", "peerfail"]);
    assert_eq!(project.run("run --format json").exits(1).statuses(), ["all: failed"]);
    assert_eq!(project.devices_of("a").len(), 1);

    project.fixture("gtest", "build/unit", &["b", "twogpus"]).run("run").exits(0);
    assert_eq!(project.devices_of("twogpus").last().unwrap(), "0,1");
}

#[test]
fn output_that_comes_after_a_tests_exit_is_judged() {
    let tests = r#"sh_test(late "(sleep 0.3 && echo ERROR) &" FAIL_REGULAR_EXPRESSION ERROR)"#;
    let project = written(tests, "");
    assert_eq!(project.run("run --format json").exits(1).statuses(), ctest(&project, ""));
}

#[test]
fn a_server_that_a_fixture_starts_may_go_on_printing() {
    let tests = r#"sh_test(start "../server &" FIXTURES_SETUP up)
                   sh_test(use "touch asked && timeout 20 ../await" FIXTURES_REQUIRED up)"#;
    let project = written(tests, "");
    let server = "until test -e asked; do sleep 0.02; done; echo one; echo two; touch answered";
    project.script("server", server).script("await", "until test -e answered; do sleep 0.02; done");
    assert_eq!(
        project.run("run --format json").exits(0).test("use")["attempts"],
        json!(["passed"])
    );
}
