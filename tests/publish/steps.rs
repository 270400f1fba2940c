//! The steps of `action.yml`, started as the runner starts them: with wavegate as their shell.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::follow_up::uploaded;
use super::workflow::{Workflow, assert_has};
use crate::support::{Outcome, Project};

const ACTION: &str = include_str!("../../action.yml");

fn step(workflow: &Workflow, name: &str, inputs: &[(&str, &str)]) -> Command {
    let mut command = workflow.project.write("step", name).wavegate("action step");
    command.env("RUNNER_TEMP", workflow.project.path("temp"));
    command.envs(inputs.iter().map(|(name, value)| (format!("WAVEGATE_INPUT_{name}"), value)));
    command
}

fn finish(workflow: &Workflow, name: &str, inputs: &[(&str, &str)]) -> Outcome {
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
    for name in declared.keys() {
        assert_ne!(workflow.output(name), "");
    }
}

#[test]
fn the_follow_up_takes_only_artifacts_of_its_name() {
    let workflow = uploaded(1);
    finish(&workflow, "follow-up", &[]).exits(1);
    assert_has(&workflow.comment(), "`Unit_1` failed");
    finish(&workflow, "follow-up", &[("NAME", "wave"), ("COMMENT", "never")]).exits(3);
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
    finish(&workflow, "run", &[("SHARD", "1/1")]).exits(3).warns("this run has no plan");
}

#[test]
fn more_than_256_jobs_are_refused_at_plan_time() {
    let project = Project::new();
    project.write(
        "wavegate.yml",
        "runners: { amd_linux: , nvidia_linux: }\nsuites: { s: { kind: gtest, binaries: s } }",
    );
    let workflow = Workflow::of(project);
    finish(&workflow, "plan", &[("SHARDS", "128")]).exits(0);
    finish(&workflow, "plan", &[("SHARDS", "129")])
        .exits(2)
        .warns("the plan has 258 jobs, and GitHub allows 256");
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
    assert_has(&workflow.comment(), "cpu_linux shard 1/1 is unfinished");
    assert_has(&workflow.comment(), "`slow` not-run");
}
