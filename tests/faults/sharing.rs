//! Sharing a process changes no status.

use crate::support::{Outcome, Project};

/// What becomes of these tests, which must be the same with a process for each.
fn shared_and_alone(fixture: &str, tests: &[&str], code: i32) -> Outcome {
    let project = Project::with_faults(fixture, tests, "flaky: fail");
    let alone = project.run("run --isolate --format json").exits(code);
    let shared = project.run("run --format json").exits(code);
    assert_eq!(shared.statuses(), alone.statuses());
    shared
}

fn forked_children_decide_as_they_do_alone(fixture: &str) {
    let outcome = shared_and_alone(fixture, &["a", "forkfail", "b", "fork", "c"], 1);
    assert_eq!(outcome.statuses()[3..], ["fork: passed", "forkfail: failed"]);
    shared_and_alone(fixture, &["a", "fork", "b"], 0);
    let project = Project::with_faults(fixture, &["a", "fork", "b"], "flaky: fail");
    project.run("run --blame-time 0s").exits(0).prints("passed: 3 passed");
}

#[test]
fn forked_children_decide_as_they_do_alone_in_the_systems_catch2() {
    forked_children_decide_as_they_do_alone("catch2");
}

#[test]
#[ignore = "needs Catch2 3 from conda-forge"]
fn forked_children_decide_as_they_do_alone_though_the_reporter_kills_them() {
    let by_hand = Project::with_faults("catch2-3", &["forkfail"], "");
    by_hand.shell("bin/faults -r xml -o report").exits(0);
    by_hand.shell("! bin/faults").exits(0);
    forked_children_decide_as_they_do_alone("catch2-3");
}

#[test]
fn a_forking_neighbour_does_not_hide_which_test_breaks_another() {
    let project = Project::with_faults("catch2", &["forkfail", "poison", "victim"], "");
    let victim = project.run("run --format json").exits(1).test("victim");
    assert_eq!([&victim["cause"], &victim["after"]], ["order", "poison"]);
}

fn no_skip_marker_is_lost(fixture: &str) {
    for marker in ["marker", "rawmarker"] {
        let outcome = shared_and_alone(fixture, &["unfinished", marker, "pass"], 0);
        assert_eq!(outcome.test(marker)["status"], "skipped");
        assert_eq!(outcome.json()["counts"]["passed"], 2);
    }
    // The crash comes while the marker is still in `printf`'s buffer.
    let outcome = shared_and_alone(fixture, &["rawmarker", "pass", "segv"], 1);
    assert_eq!(outcome.statuses(), ["pass: passed", "rawmarker: skipped", "segv: crashed"]);
}

/// The first process only shows that the binary prints markers. The second tells whose they are.
fn printed_markers_are_traced_in_one_more_process(fixture: &str) {
    let tests =
        ["a", "rawmarker_1", "unfinished", "rawmarker_2", "chatty", "tagmarker", "marker", "b"];
    let outcome = shared_and_alone(fixture, &tests, 0);
    assert_eq!(outcome.json()["counts"]["skipped"], 4);
    let project = Project::with_faults(fixture, &tests, "").traced();
    project.run("run").exits(0);
    assert_eq!(project.processes(), [&[0; 8][..], &[1; 7]].concat());

    // `a` and the marker share the first process, so the later tests meet the report in their output.
    let needs = "needs: [{ tests: '*_later', after: a }, { tests: never, after: rawmarker }]";
    for bad in ["forger", "forkfail", "segv", "exit", "atexit"] {
        let bad = format!("{bad}_later");
        let tests = ["rawmarker", "a", "never", "b_later", &bad, "rawmarker_later", "c_later"];
        let project = Project::with_faults(fixture, &tests, needs).traced();
        let shared = project.run("run --format json").exits(1);
        assert_eq!(project.processes()[..6], [0, 0, 1, 1, 2, 2], "{bad}");
        assert_eq!(
            project.run("run --isolate --format json").exits(1).statuses(),
            shared.statuses(),
            "{bad}"
        );
    }
}

#[test]
fn printed_markers_are_traced_in_the_systems_catch2() {
    printed_markers_are_traced_in_one_more_process("catch2");
}

#[test]
#[ignore = "needs Catch2 3 from conda-forge"]
fn printed_markers_are_traced_in_catch2_3() {
    printed_markers_are_traced_in_one_more_process("catch2-3");
}

#[test]
fn no_skip_marker_is_lost_in_the_systems_catch2() {
    no_skip_marker_is_lost("catch2");
}

#[test]
#[ignore = "needs Catch2 3 from conda-forge"]
fn no_skip_marker_is_lost_in_catch2_3() {
    no_skip_marker_is_lost("catch2-3");
}

#[test]
#[ignore = "needs Catch2 3 from conda-forge"]
fn a_test_that_should_fail_has_one_status_however_it_runs() {
    let tests = ["skip\t[!shouldfail]", "fail\t[!shouldfail]", "pass\t[!shouldfail]", "other"];
    assert_eq!(
        shared_and_alone("catch2-3", &tests, 1).statuses(),
        ["fail: passed", "other: passed", "pass: failed", "skip: skipped"]
    );
}

#[test]
fn the_multiproc_group_has_a_process_for_each_test_unless_told_otherwise() {
    for (settings, processes) in [("", [0, 1, 2, 2]), ("isolate: false", [0, 0, 0, 0])] {
        let settings = format!("manifests: groups, {settings}");
        let project = Project::with_faults("catch2", &["a", "b", "c", "d"], &settings).traced();
        project.write("groups/multiproc.yaml", "multiproc: { a:, b: }");
        project.write("groups/memory.yaml", "memory: { c:, d: }").run("run").exits(0);
        assert_eq!(project.processes(), processes);
    }
}

#[test]
fn two_gtest_tests_of_one_name_are_two_tests() {
    let outcome = shared_and_alone("gtest", &["twin", "other", "twin\t[failing]"], 1);
    assert_eq!(outcome.statuses(), ["other: passed", "twin (1): passed", "twin (2): failed"]);
}

#[test]
#[ignore = "needs Catch2 3 from conda-forge"]
fn two_catch2_tests_of_one_name_are_two_tests_and_a_hidden_one_masks_nothing() {
    let outcome = shared_and_alone("catch2-3", &["twin\t[small]", "other", "twin\t[failing]"], 1);
    assert_eq!(outcome.statuses(), ["other: passed", "twin (1): passed", "twin (2): failed"]);
    let outcome = shared_and_alone("catch2-3", &["twin\t[.]", "other", "twin\t[failing]"], 1);
    assert_eq!(outcome.statuses(), ["other: passed", "twin (1): excluded", "twin (2): failed"]);
    let outcome = shared_and_alone("catch2-3", &["twin\t[.][failing]", "twin\t[small]"], 0);
    assert_eq!(outcome.statuses(), ["twin (1): excluded", "twin (2): passed"]);
}

#[test]
#[ignore = "needs Catch2 3 from conda-forge"]
fn a_name_that_catch2_would_match_with_another_runs_only_its_own_test() {
    let outcome = shared_and_alone("catch2-3", &["Segv", "segv", "se*", "other"], 1);
    assert_eq!(
        outcome.statuses(),
        ["Segv: passed", "other: passed", "se*: passed", "segv: crashed"]
    );
}
