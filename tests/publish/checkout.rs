//! Some events check out the default branch, while the check goes on another commit.

use serde_json::json;

use crate::support::Project;

/// The branch `topic` has forked from `main`. `merge` is the test merge of the two, and `later`
/// is `topic` with `main` merged into it.
const HISTORY: &str = "
    git init -qb main; git config user.name test; git config user.email test@example.invalid
    commit() { git commit -q --allow-empty -m $1; }
    git add .; commit root; git branch topic; commit main; git checkout -q topic; commit topic
    git checkout -qb merge main; git merge -q --no-ff topic
    git checkout -qb later topic; git merge -q --no-ff main";

/// A job for the head of `topic`, while the default branch is at `default`.
fn job(event: &str, default: &str) -> Project {
    let mut project = Project::with_suites("plain: { kind: command, tests: { one: [/bin/true] } }");
    project.shell(HISTORY).exits(0);
    let [head, default] = ["topic", default]
        .map(|branch| project.shell(&format!("git rev-parse {branch}")).stdout.trim().to_owned());
    let payload = match event {
        "workflow_run" => json!({ "workflow_run": { "id": 2, "head_sha": head } }),
        _ => json!({ "pull_request": { "number": 7, "head": { "sha": head } } }),
    };
    project.write("event.json", payload.to_string());
    project.env("GITHUB_ACTIONS", true).env("GITHUB_RUN_ID", 1).env("GITHUB_SHA", default);
    project.env("GITHUB_EVENT_NAME", event).env("GITHUB_EVENT_PATH", "event.json");
    project
}

fn check_out(project: &Project, branch: &str) {
    project.shell(&format!("git checkout -q {branch}")).exits(0);
}

#[test]
fn only_the_head_or_a_merge_of_it_is_planned_and_run() {
    for event in ["pull_request_target", "workflow_run"] {
        let project = job(event, "main");
        for branch in ["topic", "merge"] {
            check_out(&project, branch);
            project.run("plan --out plan.json").exits(0);
            project.run("run --plan plan.json --out elsewhere").exits(0);
        }
        check_out(&project, "main");
        for command in ["plan", "run", "run --plan plan.json"] {
            project
                .run(command)
                .exits(2)
                .warns(&format!("under `{event}` the check is for commit"));
        }
        project.run("publish --dry-run").exits(3).prints(r#""conclusion":"failure""#);
    }
}

#[test]
fn a_default_branch_that_has_moved_on_from_the_head_is_no_merge_of_it() {
    let project = job("workflow_run", "later");
    check_out(&project, "later");
    project.run("run").exits(2).warns("is checked out");
}

#[test]
fn a_shallow_clone_of_the_merge_is_accepted_and_a_folder_without_git_is_not() {
    let project = job("pull_request_target", "main");
    project.shell("git clone -q --depth 1 -b merge file://$PWD clone; rm -rf .git").exits(0);
    project.run("run --config clone/wavegate.yml").exits(0);
    project.run("run").exits(2).warns("git cannot say what is checked out");
}

#[test]
fn other_events_need_no_checkout() {
    let project = job("pull_request", "merge");
    project.shell("rm -rf .git").exits(0);
    project.run("run").exits(0);
}
