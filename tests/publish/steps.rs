//! The steps of `action.yml`, started as the runner starts them: with wavegate as their shell.

use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::follow_up::{ended, uploaded, zip_of_folder};
use super::workflow::{HEAD, RUN, Workflow, assert_has};
use crate::support::github::Artifact;
use crate::support::{Outcome, Project};

const ACTION: &str = include_str!("../../action.yml");

fn step(workflow: &Workflow, name: &str, inputs: &[(&str, &str)]) -> Command {
    let mut command = workflow.project.write("step", name).wavegate("action step");
    command.env("RUNNER_TEMP", workflow.project.path("temp"));
    command.envs(inputs.iter().map(|(name, value)| (format!("WAVEGATE_INPUT_{name}"), value)));
    command
}

pub fn finish(workflow: &Workflow, name: &str, inputs: &[(&str, &str)]) -> Outcome {
    step(workflow, name, inputs).output().unwrap().into()
}

#[test]
fn no_input_is_spliced_into_a_script() {
    let action: Value = serde_saphyr::from_str(ACTION).unwrap();
    let steps = action["runs"]["steps"].as_array().unwrap();
    let scripts: Vec<_> = steps.iter().filter(|step| step["run"].is_string()).collect();
    assert!(
        scripts.iter().all(|step| !format!("{} {}", step["run"], step["shell"]).contains("${{"))
    );
    let run = scripts.iter().find(|step| step["id"] == "run").unwrap();
    assert_eq!(run["shell"], r#"wavegate action "{0}""#);
    assert!(!run.to_string().contains("token"));
}

#[test]
fn inputs_are_data_and_every_declared_output_is_set() {
    let name = "--x $(touch y); \"z\"";
    let tests = json!({ name: ["true"], "other": ["false"] });
    let workflow =
        Workflow::of(Project::with_suites(&format!("s: {{ kind: command, tests: {tests} }}")));
    finish(&workflow, "prepare", &[("COMMAND", "plan")]).exits(0);
    finish(&workflow, "plan", &[("FILTER", name)]).exits(0);
    let matrix: Value = serde_json::from_str(&workflow.output("matrix")).unwrap();
    assert_eq!(matrix["include"][0]["id"], "cpu_linux-1of1");
    finish(&workflow, "run", &[("RUNNER", "cpu_linux"), ("SHARD", "1/1")]).exits(0);
    finish(&workflow, "publish", &[("CHECK", "false"), ("JOBS_RESULT", "success success")])
        .exits(0);

    assert_has(&workflow.comment(), "passed: 1 passed");
    assert!(workflow.github.state().check_runs.is_empty());
    let action: Value = serde_saphyr::from_str(ACTION).unwrap();
    let declared = action["outputs"].as_object().unwrap();
    assert!(!declared.is_empty());
    finish(&workflow, "matrices", &[("RUNNER", "cpu_linux")]).exits(0);
    // The action works two out by itself.
    assert_eq!(workflow.output("has-windows"), "false");
    for name in
        declared.keys().filter(|name| !["needs-windows-build", "artifact"].contains(&&***name))
    {
        assert_ne!(workflow.output(name), "");
    }
}

#[test]
fn the_follow_up_takes_only_artifacts_of_its_name() {
    let workflow = uploaded(1);
    finish(&workflow, "follow-up", &[]).exits(1);
    assert_has(&workflow.comment(), "- `Unit_1` on");
    finish(&workflow, "follow-up", &[("NAME", "wave"), ("COMMENT", "never")]).exits(3);
}

const FILES: &str = "temp/wavegate/wavegate";
const SHARD: [(&str, &str); 2] = [("RUNNER", "cpu_linux"), ("SHARD", "1/1")];

/// Planned and run, with a test that fails while the file `broken` exists.
fn ran(workflow: Workflow) -> Workflow {
    workflow.project.shell(&format!("rm -rf {FILES}/plan {FILES}/results {FILES}/digest")).exits(0);
    finish(&workflow, "plan", &[]).exits(0);
    finish(&workflow, "run", &SHARD);
    workflow
}

fn breakable() -> Workflow {
    Workflow::of(Project::with_suites(
        "s: { kind: command, tests: { t: [test, '!', -e, broken] } }",
    ))
}

fn upload(workflow: &Workflow, name: &str, folder: &str) {
    let zip = zip_of_folder(&workflow.project.path(&format!("{FILES}/{folder}")));
    workflow.github.state().artifacts.push(Artifact::new(RUN, HEAD, name, zip));
}

#[test]
fn one_artifact_that_cannot_be_downloaded_loses_no_other() {
    let workflow = ran(breakable());
    upload(&workflow, "wavegate@results@cpu_linux-1of1@0", "results");
    upload(&workflow, "wavegate@results@cpu_linux-1of1@1", "results");
    workflow.github.state().artifacts[0].expired = true;
    workflow.project.shell(&format!("truncate -s 700 {FILES}/results/*/*.json*")).exits(0);
    finish(&workflow, "publish", &[]).exits(3);

    let failed = [("DOWNLOAD_FAILED", "true")];
    workflow.github.state().actions_forbidden = true;
    finish(&workflow, "publish", &failed).exits(3).prints("a download failed");
    workflow.github.state().actions_forbidden = false;
    finish(&workflow, "publish", &failed).exits(0);
}

#[test]
fn the_follow_up_downloads_one_artifact_and_is_never_greener_than_the_gate() {
    let mut workflow = ran(breakable());
    finish(&workflow, "publish", &[("JOBS_RESULT", "failure"), ("CHECK", "false")]).exits(3);
    upload(&workflow, "wavegate@plan@1", "plan");
    upload(&workflow, "wavegate@results@cpu_linux-1of1@1", "results");
    upload(&workflow, "wavegate@digest@1", "digest");
    workflow.project.env("GITHUB_EVENT_NAME", "workflow_run");
    ended(&workflow, HEAD, RUN, "failure");
    finish(&workflow, "follow-up", &[]).exits(3).prints("their run's summary was `incomplete`");
    assert_eq!(workflow.github.requests_to("GET", "/blobs/").len(), 1);
}

#[test]
fn a_review_that_is_lost_is_told_of() {
    let workflow = ran(breakable());
    let quiet = ("COMMENT", "failure");
    finish(&workflow, "publish", &[quiet, ("REVIEW_RESULT", "skipped")]).exits(0);
    assert!(workflow.comments().is_empty());
    finish(&workflow, "publish", &[quiet, ("REVIEW_RESULT", "failure")]).exits(0);
    assert_has(&workflow.comment(), "; this change could not be reviewed");
}

#[test]
fn history_survives_a_failed_restore_and_an_old_run_that_ends_last() {
    let mut workflow = breakable();
    workflow.event(&json!({ "repository": { "default_branch": "main" } }));
    workflow.project.env("GITHUB_EVENT_NAME", "push").env("GITHUB_REF", "refs/heads/main");
    let history = workflow.project.path(&format!("{FILES}/history.db"));
    for (run, is_recorded) in [(RUN, "true"), (RUN + 2, "true"), (RUN + 1, "false")] {
        if is_recorded == "false" {
            workflow.project.write("broken", "");
        }
        workflow.project.env("GITHUB_RUN_ID", run);
        workflow = ran(workflow);
        _ = std::fs::remove_file(&history);
        finish(&workflow, "publish", &[("CHECK", "false")]);
        assert_eq!(workflow.output("history-recorded"), is_recorded);
    }
    let database = rusqlite::Connection::open(history).unwrap();
    let recent = database.query_one("SELECT recent FROM tests", [], |row| row.get::<_, String>(0));
    assert_eq!(recent.unwrap(), "pp");
}

#[test]
fn a_wrong_input_is_named() {
    let workflow = Workflow::planned();
    finish(&workflow, "prepare", &[("COMMAND", "pubish")]).exits(2).warns("did you mean `publish`");
    finish(&workflow, "plan", &[("AUDIT", "yes")]).exits(2).warns("input `audit` is `yes`");
    finish(&workflow, "plan", &[("NAME", "../x")]).exits(2).warns("cannot be used as a name");
    finish(&workflow, "publish", &[("COMMENT", "often")])
        .exits(2)
        .warns("invalid value 'often' for '--comment");
    let unplanned = finish(&workflow, "run", &[("SHARD", "1/1")]).exits(3);
    unplanned.warns("this run has no plan").warns("re-run all jobs");
}

#[test]
fn a_plan_of_600_jobs_gives_each_runner_matrices_that_github_takes() {
    let runners: String = (1..=8).map(|n| format!("r{n}: {{ platform: amd_linux }}, ")).collect();
    let suites: String = (1..=37).map(|n| format!("s{n}: {{ job: {{ shards: 2 }} }}, ")).collect();
    let project = Project::new();
    project.write(
        "wavegate.yml",
        format!(
            "runners: {{ {runners} }}\ndefaults: {{ kind: gtest, binaries: t }}\n\
             suites: {{ {suites} sanity: {{ job: {{ first: true }} }} }}"
        ),
    );
    let workflow = Workflow::of(project);
    let rows = |output| {
        let matrix: Value = serde_json::from_str(&workflow.output(output)).unwrap();
        matrix["include"].as_array().unwrap().clone()
    };
    finish(&workflow, "plan", &[]).exits(0).prints("304 jobs in 600 shards");
    assert_eq!(rows("runners").len(), 8);
    finish(&workflow, "matrices", &[("RUNNER", "r3")]).exits(0);
    assert_eq!(
        Vec::from_iter(rows("first-matrix").iter().map(|row| &row["id"])),
        ["r3-sanity-1of1"]
    );
    assert_eq!(rows("matrix").len(), 74);
}

#[test]
fn first_jobs_are_judged_whole_and_whether_or_not_they_are_required() {
    for (command, required, verdict) in [
        ("'true'", true, "passed"),
        ("'false'", false, "failed"),
        ("[sh, -c, exit 77]", true, "incomplete"),
    ] {
        let workflow = Workflow::of(Project::with_suites(&format!(
            "sanity: {{ kind: command, tests: {{ t: {command} }}, skip-code: 77, \
             job: {{ first: true, required: {required} }} }}, rest: {{ kind: command, tests: {{ t: 'true' }} }}"
        )));
        let runner = ("RUNNER", "cpu_linux");
        finish(&workflow, "plan", &[]).exits(0);
        finish(&workflow, "first-verdict", &[runner]).exits(0);
        assert_eq!(workflow.output("verdict"), "incomplete");
        finish(&workflow, "first-verdict", &[runner, ("DOWNLOAD_FAILED", "true")]).exits(3);
        finish(&workflow, "run", &[runner, ("JOB", "sanity"), ("SHARD", "1/1")]);
        finish(&workflow, "first-verdict", &[runner]).exits(0);
        assert_eq!(workflow.output("verdict"), verdict);
    }
}

#[test]
fn what_an_earlier_job_left_is_not_taken_for_this_ones() {
    let mut workflow = Workflow::planned();
    workflow
        .project
        .env("WAVEGATE_JOB_FOLDER", workflow.project.path("temp/own").display().to_string());
    workflow.project.write("temp/wavegate/wavegate/history.db", "of another repository");
    finish(&workflow, "prepare", &[("COMMAND", "run")]).exits(0);
    assert_has(&workflow.output("results-dir"), "/temp/own/");
    assert_has(&workflow.output("history-file"), "/temp/wavegate/wavegate/history.db");
    assert!(!workflow.project.path("temp/wavegate/wavegate/history.db").exists());

    // Like a root container's file, a folder cannot be removed that way.
    workflow.project.write("temp/wavegate/wavegate/history.db/stuck", "");
    finish(&workflow, "prepare", &[("COMMAND", "plan")]).exits(0);
    assert_has(&workflow.output("history-file"), "/temp/own/");
}

#[test]
fn the_time_that_a_job_spent_on_its_set_up_counts_against_its_limit() {
    let mut workflow = Workflow::of(Project::with_suites(
        "s: { kind: command, tests: { slow: [sleep, '300'] }, job: { timeout: 1h } }",
    ));
    let an_hour_ago = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() - 3600;
    workflow.project.env("WAVEGATE_JOB_BEGAN", an_hour_ago);
    finish(&workflow, "plan", &[]).exits(0);
    let outcome = finish(&workflow, "run", &[("JOB", "s"), ("SHARD", "1/1")]).exits(3);
    outcome.prints("out of time within the job's `timeout` of 1h");
}

#[test]
fn a_cancelled_step_leaves_results_to_publish() {
    let suite =
        "s: { kind: command, tests: { slow: [sh, -c, 'touch ${CONFIG_DIR}/began; sleep 300'] } }";
    let workflow = Workflow::of(Project::with_suites(suite));
    let mut run =
        step(&workflow, "run", &[]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !workflow.project.path("began").exists() {
        assert!(run.try_wait().unwrap().is_none(), "the step ended by itself");
        std::thread::sleep(Duration::from_millis(20));
    }
    workflow.project.shell(&format!("kill -INT {}", run.id())).exits(0);
    assert_eq!(run.wait().unwrap().code(), Some(3));
    finish(&workflow, "publish", &[("JOBS_RESULT", "cancelled")]).exits(3);
    assert_has(&workflow.comment(), "`cpu_linux` shard 1/1 is unfinished");
    assert_has(&workflow.comment(), "was cancelled by `SIGINT` (`slow`)");
}
