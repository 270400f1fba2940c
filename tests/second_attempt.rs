//! `run --plan PLAN --failed`: it runs what is owed, and reports the whole.

use serde_json::json;

use crate::support::{Outcome, Project};

const AGAIN: &str = "run --plan plan.json --failed --format json";

/// Plans the project, and runs that plan for the first time.
fn first_attempt(project: &Project, flags: &str) -> Outcome {
    project.run("plan --out plan.json").exits(0);
    let outcome = project.run(&format!("run --plan plan.json --blame-time 0s {flags}"));
    project.write("trace", "");
    outcome
}

fn started(project: &Project) -> Vec<String> {
    project.trace().into_iter().map(|traced| traced.name).collect()
}

/// Commands that note their names in `log`. `bad` fails until there is a file `mended`.
fn commands(gpus: &[&str], settings: &str) -> Project {
    let tests = "first: [./t, first], bad: [./t, bad], last: [./t, last], other: [./t, other]";
    let suite = format!("s: {{ kind: command, tests: {{ {tests} }}, {settings} }}");
    let project = Project::with_gpus(gpus, "", &suite);
    project.script("t", "echo $1 >> log; test $1 != bad || test -e mended");
    project
}

#[test]
fn it_runs_what_failed_or_did_not_run_with_their_prerequisites() {
    let needs = "needs: [{ tests: bad, after: first }, { tests: last, after: bad }]";
    let project = commands(&["gfx942"], needs);
    first_attempt(&project, "").exits(1);
    project.write("log", "").run(AGAIN).exits(1);
    assert_eq!(project.read("log"), "first\nbad\n");

    let report = project.write("log", "").write("mended", "").run(AGAIN).exits(0);
    assert_eq!(project.read("log"), "first\nbad\nlast\n");
    assert_eq!(report.statuses(), ["bad: flaky", "first: passed", "last: passed", "other: passed"]);
    assert_eq!(report.test("bad")["attempts"], json!(["failed", "failed", "passed"]));
    project.run("report").exits(0);
}

#[test]
fn a_test_that_fails_for_the_first_time_gets_no_retry() {
    let project = Project::with_faults("gtest", &["fail", "once"], "isolate: true").traced();
    first_attempt(&project, "--max-failures 1").exits(1);
    let report = project.run(AGAIN).exits(1);
    assert_eq!(started(&project), ["fail", "once"]);
    assert_eq!(report.test("Faults.once")["status"], "failed");
}

#[test]
fn a_flake_must_pass_in_the_company_that_it_failed_in() {
    for (tests, exit) in [(["a", "once"], 0), (["poison", "victim"], 1)] {
        let project = Project::with_faults("gtest", &tests, "").traced();
        first_attempt(&project, "").exits(1);
        project.run(&format!("{AGAIN} --blame-time 0s")).exits(exit);
        assert_eq!(started(&project), tests);
    }
}

#[test]
fn a_test_that_an_earlier_one_breaks_is_not_lost_behind_a_flake() {
    for tests in [["poison", "once_a", "victim", "a"], ["poison", "once_a", "once_b", "victim"]] {
        let project = Project::with_faults("gtest", &tests, "").traced();
        first_attempt(&project, "").exits(1);
        project.run(&format!("{AGAIN} --blame-time 0s")).exits(1);
    }
}

#[test]
fn a_mistyped_folder_costs_no_results() {
    let project = commands(&["gfx942"], "");
    first_attempt(&project, "").exits(1);
    project.run("run --plan plan.json --failed typo").exits(2).warns("there is no folder typo");
    project.run("report").exits(1);
}

#[test]
fn the_whole_shard_runs_where_a_retry_would_not_count() {
    let project = commands(&["gfx942"], "flaky: fail");
    first_attempt(&project, "").exits(1);
    project.write("log", "").write("mended", "");
    project.run(AGAIN).exits(0).prints("accepts no pass after a failure; bad had failed");
    assert_eq!(project.read("log").lines().count(), 4);

    let project = Project::with_faults("gtest", &["a", "atexit"], "").traced();
    first_attempt(&project, "").exits(1);
    project.run(AGAIN).exits(1).prints("no test's pass would make up for");
}

#[test]
fn no_pass_is_kept_from_another_architecture_or_plan() {
    let project = commands(&["gfx942"], "");
    first_attempt(&project, "").exits(1);
    project.write("agents", project.read("agents").replace("gfx942", "gfx90a"));
    project.write("log", "").run(AGAIN).exits(1).prints("it ran on another architecture");
    assert_eq!(project.read("log").lines().count(), 4);

    project.run("plan --out plan.json").exits(0);
    project.write("log", "").run(AGAIN).exits(1).prints("no earlier results of this plan");
    assert_eq!(project.read("log").lines().count(), 4);
}

#[test]
fn a_machine_that_has_lost_its_gpus_costs_no_pass() {
    let project = commands(&["gfx942"], "");
    first_attempt(&project, "").exits(1);
    let agents = project.read("agents");
    assert_ne!(project.write("agents", "").run(AGAIN).code, Some(0));
    project.write("agents", agents).write("log", "").write("mended", "").run(AGAIN).exits(0);
    assert_eq!(project.read("log"), "bad\n");
}

#[test]
fn another_build_is_refused() {
    let project = commands(&["gfx942"], "");
    first_attempt(&project, "").exits(1);
    let report = project.script("t", "true").run(AGAIN);
    assert!(report.code != Some(0) && report.problems().contains("has changed"), "{report:#?}");
}

#[test]
fn results_from_elsewhere_are_left_as_they_are() {
    let project = commands(&["gfx942"], "");
    first_attempt(&project, "--out earlier").exits(1);
    project.write("log", "").write("mended", "");
    project.run("run --plan plan.json --failed earlier").exits(0);
    assert_eq!(project.read("log"), "bad\n");
    project.run("report earlier").exits(1);
}
