//! The check run, its annotations, and the links that lead from a failure.

use serde_json::json;

use super::workflow::{HEAD, RUN, Workflow, assert_has, attempt, failed};
use crate::support::Project;
use crate::support::github::Job;

fn places(workflow: &Workflow) -> Vec<String> {
    let annotations = workflow.check().annotations;
    let place = |annotation: &serde_json::Value| {
        format!("{}:{}", annotation["path"].as_str().unwrap(), annotation["start_line"])
    };
    annotations.iter().map(place).collect()
}

#[test]
fn the_example_goes_from_plan_to_publish() {
    let workflow = Workflow::of(Project::example());
    workflow.plan("--runner cpu_linux");
    workflow.run("--shard 1/2").exits(0);
    workflow.run("--shard 2/2").exits(0);
    workflow.publish("").exits(0);

    let check = workflow.check();
    assert_eq!([&*check.name, &check.head_sha], ["example", HEAD]);
    assert_eq!(check.conclusion.unwrap(), "success");
    assert_has(&check.details_url.unwrap(), &format!("/acme/gpu/actions/runs/{RUN}"));
    assert_eq!(workflow.output("verdict"), "passed");
    assert_has(&check.title.unwrap(), &format!("passed: {} passed", workflow.output("passed")));
    for text in [check.summary.unwrap(), workflow.comment(), workflow.summary()] {
        assert_has(&text, "`example` passed");
        assert_has(&text, "| `cpu_linux` | `reduce` | 6 |");
    }
}

#[test]
fn an_annotation_is_on_the_source_line_or_else_the_manifests() {
    let project = Project::with_faults("catch2", &["pass", "fail"], "manifests: faults.yaml");
    project.write("faults.yaml", "faults:\n  pass: { level: [2] }\n  fail: { level: [2] }\n");
    let workflow = Workflow::of(project);
    workflow.plan("");
    workflow.run("").exits(1);
    workflow.publish("").exits(1);
    assert_eq!(places(&workflow), ["faults.yaml:3"]);
    assert_has(&workflow.comment(), &format!("/blob/{HEAD}/faults.yaml#L3)"));

    workflow.github.state().check_runs.clear();
    workflow.project.write("tests/fixtures/catch2.cpp", "");
    workflow.publish("").exits(1);
    let source = include_str!("../fixtures/catch2.cpp");
    let line = source.lines().position(|line| line.contains("REQUIRE(answer == 42)")).unwrap() + 1;
    assert_eq!(places(&workflow), [format!("tests/fixtures/catch2.cpp:{line}")]);
    let check = workflow.check();
    assert_eq!(check.conclusion.unwrap(), "failure");
    assert_has(check.annotations[0]["message"].as_str().unwrap(), "41 == 42");
}

#[test]
fn a_build_machines_paths_are_found_in_the_checkout() {
    let workflow = Workflow::planned();
    workflow.project.write("unit/a b.cpp", "").write("main.cpp", "");
    let in_workspace = workflow.project.path("main.cpp");
    let paths = [
        "/build/src/unit/a b.cpp",
        r"C:\src\unit\a b.cpp",
        "../main.cpp",
        in_workspace.to_str().unwrap(),
        "/opt/another-project/main.cpp",
        "../../../../../../etc/passwd",
        "..",
    ];
    let tests = (1..).zip(paths).map(|(line, path)| failed(&format!("t{line}"), path, line));
    workflow.record("cpu_linux", &Vec::from_iter(tests));
    workflow.publish("").exits(1);
    assert_eq!(places(&workflow), ["unit/a b.cpp:1", "unit/a b.cpp:2", "main.cpp:3", "main.cpp:4"]);
    assert_has(&workflow.comment(), "[`unit/a b.cpp:2`](");
    assert_has(&workflow.comment(), "/unit/a%20b.cpp#L2)");
}

#[test]
fn a_failure_that_says_nothing_does_not_cost_the_check() {
    let detail = json!({ "message": "", "location": { "file": "wavegate.yml", "line": 0 } });
    let workflow = Workflow::with_results(&[attempt("mute", "failed", detail)]);
    workflow.publish("").exits(1);
    assert_eq!(workflow.check().annotations[0]["message"], "mute failed on cpu_linux");
}

#[test]
fn a_failure_links_to_its_job_or_else_to_the_run() {
    let workflow = Workflow::with_failures(1);
    workflow.github.state().jobs = ["gpu / plan", "gpu / cpu_linux-1of12", "gpu / cpu_linux-1of1"]
        .map(|name| Job::new(RUN, name))
        .into();
    workflow.publish("").exits(1);
    assert_has(&workflow.comment(), &format!("/actions/runs/{RUN}/job/3)"));
    workflow.github.state().actions_forbidden = true;
    workflow.publish("").exits(1);
    assert_has(
        &workflow.comment(),
        &format!("[`cpu_linux`]({}/acme/gpu/actions/runs/{RUN})", workflow.github.server_url()),
    );
}

#[test]
fn without_a_check_the_log_carries_the_annotations() {
    let workflow = Workflow::with_failures(12);
    let outcome = workflow.publish("--no-check").exits(1);
    assert_eq!(outcome.stdout.matches("\n::error file=tests/unit.cpp,line=").count(), 10);
    assert!(workflow.github.requests_to("*", "check-runs").is_empty());
    assert_has(&workflow.comment(), "failed: 12 failed");
}

#[test]
fn a_dry_run_prints_what_is_then_sent() {
    let workflow = Workflow::with_failures(60);
    workflow.github.state().actions_forbidden = true;
    let printed = workflow.publish("--dry-run").exits(1).json();
    assert!(workflow.github.requests().is_empty());
    assert_eq!(workflow.summary(), "");

    workflow.publish("").exits(1);
    let sent = |method| workflow.github.requests_to(method, "check-runs").remove(0).body;
    assert_eq!(printed["check_run"], sent("POST"));
    assert_eq!(printed["check_run_updates"], json!([sent("PATCH")]));
    assert_eq!(printed["comment"], workflow.comment());
    assert_eq!(printed["summary"], workflow.summary());
}
