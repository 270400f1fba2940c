//! The gate is red, and names what is missing, unless everything planned has a result of this run.

use super::workflow::{HEAD, OTHER_COMMIT, RUN, Workflow, assert_has};
use crate::support::{Project, words};

/// Planned as two shards of a test each.
fn sharded(command: &str) -> Workflow {
    let tests = format!("a: {command}, b: {command}");
    let workflow = Workflow::of(Project::with_suites(&format!(
        "s: {{ kind: command, tests: {{ {tests} }} }}"
    )));
    workflow.plan("--shards 2");
    workflow
}

#[track_caller]
fn assert_red(workflow: &Workflow, args: &str, complaints: &[&str]) {
    workflow.publish(args).exits(3);
    let check = workflow.github.state().check_runs.pop().unwrap();
    assert_eq!(check.conclusion.unwrap(), "failure");
    assert_eq!(workflow.output("verdict"), "incomplete");
    for text in [check.summary.unwrap(), workflow.comment(), workflow.summary()] {
        assert_has(&text, "### Infrastructure trouble");
        assert!(!text.contains("#### "), "{text}");
        for complaint in complaints {
            assert_has(&words(&text), complaint);
        }
    }
}

#[test]
fn every_job_cancelled_before_it_started() {
    let missing = ["cpu_linux shard 1/2, shard 2/2 are missing: they left no results, so 2 tests"];
    assert_red(&sharded("['true']"), "--jobs-result 'success cancelled'", &missing);
}

#[test]
fn one_lost_shard() {
    let workflow = sharded("['true']");
    workflow.run("--shard 1/2").exits(0);
    assert_red(&workflow, "", &["cpu_linux shard 2/2 is missing", "Running again can help"]);
    assert_eq!([workflow.output("passed"), workflow.output("not-run")], ["1", "1"]);
}

#[test]
fn a_failed_plan_job() {
    let workflow = sharded("['true']");
    workflow.forget_results();
    assert_red(&workflow, "--jobs-result 'failure skipped'", &["the plan of this run is missing"]);
}

#[test]
fn an_unreadable_plan() {
    let workflow = sharded("['true']");
    workflow.project.write("wavegate-results/plan.json", "{");
    assert_red(&workflow, "", &["cannot read wavegate-results/plan.json"]);
}

#[test]
fn a_job_that_failed_beside_passing_results() {
    let workflow = sharded("['true']");
    workflow.run("").exits(0);
    workflow.publish("--jobs-result 'success skipped'").exits(0);
    for results in ["success failure", "success\nfailure", "success,failure"] {
        assert_red(
            &workflow,
            &format!("--jobs-result '{results}'"),
            &["a required job ended in failure"],
        );
    }
}

#[test]
fn a_cancelled_job_is_forgiven_only_if_one_that_is_not_required_is_lacking() {
    let workflow = Workflow::of(Project::with_suites(
        "s: { kind: command, tests: { t: 'true' } }, \
         extra: { kind: command, tests: { t: 'true' }, job: { required: false } }",
    ));
    workflow.plan("");
    workflow.run("--runner cpu_linux --shard 1/1").exits(0);
    workflow.publish("--jobs-result 'success cancelled'").exits(0);
    workflow.publish("--jobs-result 'cancelled failure'").exits(3);
    workflow.run("--runner cpu_linux --job extra --shard 1/1").exits(0);
    workflow.publish("--jobs-result 'success cancelled'").exits(3);
}

#[test]
fn a_re_run_that_still_lacks_shards_is_told_to_run_all_jobs() {
    let mut workflow = sharded("['true']");
    assert!(!workflow.publish("").exits(3).stdout.contains("re-run all jobs"));
    workflow.project.env("GITHUB_RUN_ATTEMPT", 2);
    workflow.publish("").exits(3).prints("re-run all jobs");
}

#[test]
fn results_of_another_commit_or_run() {
    for (commit, run) in [(OTHER_COMMIT, RUN), (HEAD, RUN - 1)] {
        let mut workflow = sharded("['true']");
        workflow.switch_to(commit, run, 1).plan("--shards 2");
        workflow.run("").exits(0);
        workflow.switch_to(HEAD, RUN, 1);
        assert_red(&workflow, "", &["the plan of this run is missing", "another commit or run"]);
        workflow.plan("--shards 2");
        assert_red(&workflow, "", &["shard 2/2 are missing", "ignored 2 journals of another plan"]);
    }
}

#[test]
fn runners_that_each_made_their_own_plan() {
    let project = Project::new();
    let config = "runners: { cpu_linux: , big: { platform: cpu_linux } }\n\
                  suites: { s: { kind: command, tests: { a: [test, -e, fixed] } } }\n";
    project.write("wavegate.yml", config);
    let workflow = Workflow::of(project);
    workflow.project.run("run --runner big").exits(1);
    workflow.project.write("fixed", "").run("run --runner cpu_linux").exits(0);
    assert_red(&workflow, "", &["big is in another plan of this run"]);
}

#[test]
fn after_a_re_run_the_newest_attempt_counts() {
    let mut workflow = sharded("[test, '!', -e, broken]");
    workflow.run("--shard 1/2").exits(0);
    workflow.project.write("broken", "");
    workflow.switch_to(HEAD, RUN, 9).run("--shard 2/2").exits(1);
    workflow.publish("").exits(1);

    workflow.project.shell("rm broken").exits(0);
    workflow.switch_to(HEAD, RUN, 10).run("--shard 2/2").exits(0);
    workflow.publish("").exits(0);
    assert_has(&workflow.comment(), "passed: 2 passed");
    assert_has(&workflow.comment(), "attempt 9 had 1 failure");

    workflow.project.write("broken", "");
    workflow.switch_to(HEAD, RUN, 11).run("--shard 1/2").exits(1);
    workflow.publish("").exits(1);
}
