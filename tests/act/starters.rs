//! Each starter, and those of the first release.

use serde_json::json;

use super::one_test;
use super::repository::{Repository, WORKFLOW, isolated};
use crate::publish::zip_of_folder;
use crate::support::github::{Artifact, Pull, REPOSITORY};
use crate::support::{Project, PullRequest};

fn passes(workflow: &str, shard: &str) {
    let repository = Repository::new(one_test(), &[]);
    repository.set_workflow(&workflow.replace("amd_linux", "cpu_linux"));
    repository.act(&[]).exits(0);
    repository.assert_ran("wavegate", &[shard]);
    repository.assert_posted("wavegate", "success", "passed: 1 passed");
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn those_that_use_the_action_work() {
    isolated(|| {
        passes(include_str!("../../workflows/three-jobs.yml"), "cpu_linux-1of1");
        passes(include_str!("../../workflows/single-job.yml"), "cpu_linux");
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn those_of_the_first_release_still_work() {
    isolated(|| {
        passes(include_str!("released/three-jobs.yml"), "cpu_linux-1of1");
        passes(include_str!("released/single-job.yml"), "cpu_linux");
        passes(include_str!("released/pull-request.yml"), "cpu_linux-1of1");
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_second_attempt_runs_only_what_was_owed() {
    isolated(|| {
        let outside = Project::new();
        let (log, mended) = (outside.path("log"), outside.path("mended"));
        let repository = Repository::new(
            Project::with_suites(&format!(
                "s: {{ kind: command, tests: {{ good: [sh, -c, 'echo good >> {0}'],
                   bad: [sh, -c, 'echo bad >> {0}; test -e {1}'] }} }}",
                log.display(),
                mended.display()
            )),
            &[],
        );
        let starter = include_str!("../../workflows/three-jobs.yml");
        repository.set_workflow(starter);
        let PullRequest { event, head, merge } = repository.project.pull_request();
        repository.github.state().pulls.push(Pull::new(7, &head));
        repository.act_on("pull_request", &event, &merge, &[]).exits(1);

        // "Re-run failed jobs" leaves the plan's job out, and keeps its outputs.
        let (start, rest) = starter.split_once("      - id: plan\n").unwrap();
        let (_, later_jobs) = rest.split_once("\n  windows-build:").unwrap();
        let matrix = json!({ "include": [{ "id": "again", "runner": "cpu_linux", "shard": "1/1",
            "runs-on": "ubuntu-latest", "required": true }] });
        let outputs = format!("echo 'matrix={matrix}'; echo has-jobs=true");
        let step =
            format!("      - id: plan\n        run: |\n          ({outputs}) >> $GITHUB_OUTPUT");
        repository.set_workflow(&format!("{start}{step}\n  windows-build:{later_jobs}"));
        outside.write("mended", "");
        repository.github.state().check_runs.clear();
        repository.act_on("pull_request", &event, &merge, &["GITHUB_RUN_ATTEMPT=2"]).exits(0);

        assert_eq!(outside.read("log"), "good\nbad\nbad\n");
        repository.assert_posted("wavegate", "success", "passed: 1 passed, 1 flaky");
        repository.assert_posted("wavegate", "success", "attempt 1 had 1 failure: bad");
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn only_a_run_that_its_machine_let_down_is_retried() {
    isolated(|| {
        for (runner, is_retried) in
            [("cpu_linux: { health: ['false'], recovery-time: 1ms }", true), ("cpu_linux:", false)]
        {
            let project = Project::with_suites("s: { kind: command, tests: { a: ['false'] } }");
            project
                .write("wavegate.yml", project.read("wavegate.yml").replace("cpu_linux:", runner));
            let repository = Repository::new(project, &[]);
            repository.set_workflow(include_str!("../../workflows/three-jobs.yml"));
            repository.act(&[]).exits(1);
            let head = repository.project.git("rev-parse topic");
            offer_artifacts(&repository, &head);

            let called = repository.scratch.path("called");
            repository
                .scratch
                .write("called", "")
                .script("bin/gh", &format!("echo \"$@\" > {called:?}"));
            repository.set_workflow(include_str!("../../workflows/retry-once.yml"));
            let run = json!({ "id": 1, "run_attempt": 1, "event": "pull_request", "head_sha": head,
                "head_branch": "topic", "head_repository": { "full_name": REPOSITORY }, "conclusion": "failure" });
            let event = json!({ "workflow_run": run, "repository": { "full_name": REPOSITORY } });
            let main = repository.project.git("rev-parse main");
            repository.act_on("workflow_run", &event, &main, &["GITHUB_RUN_ID=2"]).exits(0);
            let call = format!("run rerun 1 --failed --repo {REPOSITORY}\n");
            assert_eq!(repository.scratch.read("called"), if is_retried { &call } else { "" });
        }
    });
}

/// Has the stand-in for GitHub's API serve what the first run uploaded.
fn offer_artifacts(repository: &Repository, head: &str) {
    for name in repository.artifacts() {
        let zip = zip_of_folder(&repository.scratch.path(&format!("store/artifacts/1/{name}")));
        repository.github.state().artifacts.push(Artifact::new(1, head, &name, zip));
    }
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_runners_own_matrix_key_is_not_taken_for_a_job() {
    isolated(|| {
        let project = one_test();
        let runner = "cpu_linux: { matrix: { job: mine } }";
        project.write("wavegate.yml", project.read("wavegate.yml").replace("cpu_linux:", runner));
        let repository = Repository::new(
            project,
            &[("gpu", "setup: mkdir -p build && touch build/built, review: false")],
        );
        repository.act(&[]).exits(0);
        repository.assert_ran("wavegate", &["cpu_linux-1of1"]);
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn the_nightly_and_the_audit_run_on_schedule() {
    isolated(|| {
        for (starter, name, ran) in [
            (include_str!("../../workflows/nightly.yml"), "nightly", "on"),
            (include_str!("../../workflows/audit.yml"), "audit", "off"),
        ] {
            let repository = Repository::initialized(Project::with_suites(
                "s: { kind: command, tests: { on: [test, -e, build/built], off: [test, -e, build/built] }, \
                 disabled: [{ tests: off }] }",
            ));
            repository.set_workflow(starter);
            let commit = repository.project.commit();
            repository.act_on("schedule", &json!({}), &commit, &[]).exits(0);
            repository.assert_ran(name, &["cpu_linux-1of1"]);
            repository.assert_checked(name, "success");
            let results = format!("{name}@results@cpu_linux-1of1@1");
            let journal = repository.uploaded(&results, "cpu_linux-1of1-attempt-1/events.jsonl");
            assert!(
                journal.contains(&format!(r#""name":"{ran}","outcome":"passed""#)),
                "{journal}"
            );
        }
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_forks_pull_request_gets_its_comment_from_the_follow_up() {
    isolated(|| {
        const FORK: &str = "contributor/gpu";
        let repository = Repository::initialized(one_test());
        repository.github.state().read_only = true;
        repository.project.write("source.cpp", "");
        repository.act(&[]).exits(0);
        let head = repository.project.git("rev-parse topic");
        {
            let mut state = repository.github.state();
            assert!(state.comments.is_empty());
            state.read_only = false;
            state.pulls[0].head_repository = FORK.into();
        }
        offer_artifacts(&repository, &head);

        repository.project.write(WORKFLOW, include_str!("../../workflows/fork-follow-up.yml"));
        let main = repository.project.git("rev-parse main");
        let follow_up = |conclusion| {
            let run = json!({ "id": 1, "run_attempt": 1, "event": "pull_request", "head_sha": head,
                "head_branch": "topic", "head_repository": { "full_name": FORK }, "conclusion": conclusion });
            let event = json!({ "workflow_run": run, "repository": { "full_name": REPOSITORY } });
            repository.act_on("workflow_run", &event, &main, &["GITHUB_RUN_ID=2"]).exits(0);
        };
        follow_up("action_required");
        assert!(repository.github.state().check_runs.is_empty());
        follow_up("success");
        repository.assert_posted("wavegate", "success", "passed: 1 passed");
    });
}
