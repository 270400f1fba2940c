//! One comment for each pull request and name.

use serde_json::json;

use super::workflow::{HEAD, OTHER_COMMIT, PULL, RUN, Workflow, assert_has, failed, passed};
use crate::support::github::{ACTIONS_LOGIN, Comment, PERSONAL_LOGIN, PERSONAL_TOKEN};

fn finish(workflow: &Workflow, passing: bool, args: &str) {
    workflow.plan("");
    let test = if passing { passed("a") } else { failed("a", "a.cpp", 1) };
    workflow.record("cpu_linux", &[test]);
    workflow.publish(args).exits(i32::from(!passing));
}

#[test]
fn it_is_edited_in_place_even_past_the_first_page() {
    let mut workflow = Workflow::planned();
    workflow.github.state().comments = vec![Comment::new(PULL, "reviewer", "Thanks"); 230];
    finish(&workflow, false, "");
    assert_has(&workflow.comments()[230], "failed: 1 failed");

    workflow.github.state().pulls[0].head_sha = OTHER_COMMIT.into();
    finish(workflow.switch_to(OTHER_COMMIT, RUN + 1, 1), true, "");
    assert_eq!(workflow.comments().len(), 231);
    assert_has(&workflow.comments()[230], "passed: 1 passed");
}

#[test]
fn a_copy_by_somebody_else_is_left_alone() {
    let workflow = Workflow::planned();
    finish(&workflow, false, "");
    let copy = workflow.comment();
    workflow.github.state().comments = vec![
        Comment::new(PULL, "contributor", &copy),
        Comment::new(PULL, "another-app[bot]", &copy),
        Comment::new(PULL, ACTIONS_LOGIN, &format!("Another workflow quotes:\n{copy}")),
    ];
    let before = workflow.comments();
    finish(&workflow, true, "");
    finish(&workflow, true, "");
    assert_eq!(workflow.comments()[..3], before);
    assert_eq!(workflow.comments().len(), 4);
}

#[test]
fn a_personal_token_keeps_its_own() {
    let mut workflow = Workflow::planned();
    finish(&workflow, false, "");
    workflow.project.env("GITHUB_TOKEN", PERSONAL_TOKEN);
    finish(&workflow, false, "");
    finish(&workflow, true, "");
    let comments = workflow.github.state().comments.clone();
    assert_eq!(
        Vec::from_iter(comments.iter().map(|comment| &comment.author)),
        [ACTIONS_LOGIN, PERSONAL_LOGIN]
    );
    assert_has(&comments[0].body, "failed: 1 failed");
    assert_has(&comments[1].body, "passed: 1 passed");
}

#[test]
fn the_author_of_an_apps_token_can_be_named() {
    let workflow = Workflow::planned();
    finish(&workflow, false, "");
    workflow.github.state().comments[0].author = "gpu-app[bot]".into();
    finish(&workflow, true, "--comment-author gpu-app[bot]");
    assert_has(&workflow.comment(), "passed: 1 passed");
}

#[test]
fn an_older_commit_run_or_attempt_does_not_overwrite_it() {
    let mut workflow = Workflow::planned();
    finish(workflow.switch_to(HEAD, RUN, 2), true, "");
    let newest = workflow.comment();
    for (commit, run, attempt) in [(OTHER_COMMIT, RUN + 1, 1), (HEAD, RUN - 1, 3), (HEAD, RUN, 1)] {
        finish(workflow.switch_to(commit, run, attempt), false, "");
        assert_eq!(workflow.comment(), newest);
    }
}

#[test]
fn each_name_has_its_own_even_if_it_begins_another() {
    let workflow = Workflow::planned();
    finish(&workflow, false, "--name hip-asan");
    finish(&workflow, false, "--name hip");
    finish(&workflow, true, "--name hip");
    let comments = workflow.comments();
    assert_eq!(comments.len(), 2);
    assert_has(&comments[0], "`hip-asan` failed");
    assert_has(&comments[1], "`hip` passed");
}

#[test]
fn on_failure_only_it_still_turns_green() {
    let workflow = Workflow::planned();
    finish(&workflow, true, "--comment failure");
    finish(&workflow, false, "--comment never");
    assert!(workflow.comments().is_empty());
    finish(&workflow, false, "--comment failure");
    assert_has(&workflow.comment(), "failed: 1 failed");
    finish(&workflow, true, "--comment failure");
    assert_has(&workflow.comment(), "passed: 1 passed");
}

#[test]
fn a_push_gets_a_check_and_no_comment() {
    let mut workflow = Workflow::planned();
    workflow.project.env("GITHUB_EVENT_NAME", "push").env("GITHUB_SHA", OTHER_COMMIT);
    workflow.event(&json!({ "ref": "refs/heads/main" }));
    finish(&workflow, true, "");
    assert_eq!(workflow.check().head_sha, OTHER_COMMIT);
    assert!(workflow.comments().is_empty());
}
