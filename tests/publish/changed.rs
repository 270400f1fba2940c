//! `changed: true` and `review` find their own base, in the shallow clone that Actions makes.

use serde_json::{Value, json};

use super::steps::finish;
use super::workflow::{Workflow, assert_has};
use crate::support::{Project, PullRequest};

const SUITES: &str = "blas: { kind: command, tests: { gemm: 'true' }, paths: [blas] }, \
                      fft: { kind: command, tests: { radix: 'true' }, paths: [fft] }";

/// A repository whose pull request changes `blas` in two commits.
fn origin() -> (Project, PullRequest) {
    let origin = Project::with_suites(SUITES);
    origin.commit();
    origin.git("checkout -qb topic");
    origin.write("blas/early.cpp", "").commit();
    origin.write("blas/gemm.cpp", "");
    let pull = origin.pull_request();
    (origin, pull)
}

fn checkout(origin: &Project, commit: &str, event: &Value) -> Workflow {
    let project = Project::new();
    project.git("init -q");
    project.git(&format!("remote add origin file://{}", origin.root().display()));
    project.git(&format!("fetch -q --depth 1 origin {commit}"));
    project.git("checkout -q FETCH_HEAD");
    let workflow = Workflow::of(project);
    workflow.event(event);
    workflow
}

#[track_caller]
fn selected(workflow: &Workflow) -> Vec<String> {
    finish(workflow, "plan", &[("CHANGED", "true")]).exits(0);
    let plan = workflow.project.read("temp/wavegate/wavegate/plan/plan.json");
    let plan: Value = serde_json::from_str(&plan).unwrap();
    let tests = plan["shards"][0]["tests"].as_array().into_iter().flatten();
    tests.map(|test| test["suite"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_pull_request_is_compared_with_the_first_parent_of_its_merge() {
    let (origin, pull) = origin();
    assert_eq!(selected(&checkout(&origin, &pull.merge, &pull.event)), ["blas"]);
}

#[test]
fn its_head_is_compared_with_where_it_branched_off() {
    let (origin, mut pull) = origin();
    pull.event["pull_request"]["base"]["sha"] = origin.git("rev-parse main").into();
    assert_eq!(selected(&checkout(&origin, &pull.head, &pull.event)), ["blas"]);
}

#[test]
fn a_merge_group_answers_for_the_entries_ahead_of_it() {
    let (origin, pull) = origin();
    let behind = origin.write("fft/radix.cpp", "").commit();
    let group = json!({ "base_sha": pull.merge, "base_ref": "refs/heads/main" });
    for (commit, expected) in [(&pull.merge, &["blas"][..]), (&behind, &["blas", "fft"])] {
        let mut workflow = checkout(&origin, commit, &json!({ "merge_group": group }));
        workflow.project.env("GITHUB_EVENT_NAME", "merge_group");
        assert_eq!(selected(&workflow), expected);
    }
}

#[test]
fn everything_runs_for_a_pull_request_that_could_be_retargeted() {
    let (origin, mut pull) = origin();
    pull.event["pull_request"]["base"]["ref"] = "another-topic".into();
    assert_eq!(selected(&checkout(&origin, &pull.merge, &pull.event)), ["blas", "fft"]);
}

#[test]
fn everything_runs_under_other_events_and_where_the_base_cannot_be_fetched() {
    let (origin, pull) = origin();
    let mut workflow = checkout(&origin, &pull.merge, &pull.event);
    workflow.project.env("GITHUB_EVENT_NAME", "push");
    assert_eq!(selected(&workflow), ["blas", "fft"]);

    workflow.project.env("GITHUB_EVENT_NAME", "pull_request");
    workflow.project.git("config remote.origin.uploadpack false");
    assert_eq!(selected(&workflow), ["blas", "fft"]);
    finish(&workflow, "run", &[("SHARD", "1/1")]).exits(0);
    finish(&workflow, "publish", &[]).exits(0);
    assert_has(&workflow.summary(), "Every suite: the base was not found");
}

#[test]
fn a_label_adds_suites_and_takes_none_away() {
    let (origin, mut pull) = origin();
    for (label, expected) in [
        ("test:fft", &["blas", "fft"][..]),
        ("Test:All", &["blas", "fft"]),
        ("test:blas", &["blas"]),
        ("test:typo", &["blas"]),
        ("fft", &["blas"]),
    ] {
        pull.event["pull_request"]["labels"] = json!([{ "name": label }]);
        let workflow = checkout(&origin, &pull.merge, &pull.event);
        assert_eq!(selected(&workflow), expected, "{label}");
        let warnings = finish(&workflow, "plan", &[("CHANGED", "true")]).stderr;
        assert_eq!(warnings.contains("names no suite"), label == "test:typo");
    }
}

#[test]
fn a_change_that_excuses_itself_says_so_in_the_first_line_of_a_comment() {
    let origin = Project::with_suites(SUITES);
    origin.commit();
    let excuses = "paths: [fft], flaky: warn, quarantine: [{ tests: radix, reason: r }]";
    origin.write("wavegate.yml", origin.read("wavegate.yml").replace("paths: [fft]", excuses));
    let pull = origin.pull_request();
    let workflow = checkout(&origin, &pull.merge, &pull.event);
    workflow.github.state().pulls[0].head_sha = pull.head;
    for step in ["review", "run"] {
        finish(&workflow, step, &[]).exits(0);
    }
    finish(&workflow, "publish", &[("COMMENT", "failure")]).exits(0);
    let comment = workflow.comment();
    let heading = comment.lines().find(|line| line.starts_with("### ✅")).unwrap();
    assert_has(
        heading,
        "this change turns off or excuses 1 test, and may weaken the gate by 1 key",
    );
}

#[test]
fn a_review_does_not_lay_what_main_has_since_changed_at_the_pull_request() {
    let origin = Project::with_suites(SUITES);
    let stale_base = origin.commit();
    let config = origin.read("wavegate.yml");
    origin.write("wavegate.yml", config.replace("radix: 'true'", "bluestein: 'true'")).commit();
    origin.write("blas/gemm.cpp", "");
    let mut pull = origin.pull_request();
    pull.event["pull_request"]["base"]["sha"] = stale_base.into();
    let workflow = checkout(&origin, &pull.merge, &pull.event);
    finish(&workflow, "review", &[])
        .exits(0)
        .prints("coverage and the gate are the same on every runner");
}
