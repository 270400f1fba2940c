//! What a contributor reads, and how it is cut to fit.

use serde_json::json;

use super::workflow::{HEAD, RUN, Workflow, assert_has, attempt, failed, passed};
use crate::support::Project;
use crate::support::github::Job;

const CONFIG: &str = "name: hip
runners: { amd_linux: , nvidia_linux: , amd_windows: { required: false } }
suites: { unit: { kind: catch2, binaries: unit, manifests: memory.yaml } }
";
const MANIFEST: &str = "memory:
  Unit_hipMemcpy2D_Pitch: { level: [2] }
  Unit_hipMemsetAsync_Large: { level: [2] }
  Unit_hipMemcpyPeer_Basic: { level: [2] }
";

#[test]
fn a_failing_comment() {
    let project = Project::new();
    project
        .write("wavegate.yml", CONFIG)
        .write("memory.yaml", MANIFEST)
        .write("unit/memcpy.cpp", "");
    let workflow = Workflow::of(project);
    workflow.plan("");
    let assertion = json!({
        "message": "REQUIRE( copied[row] == source[row] )\nwith expansion:\n  0.0f == 17.0f",
        "location": { "file": "/build/hip-tests/unit/memcpy.cpp", "line": 88 },
        "output": "pitch 512, width 500",
        "reproduce": "./unit Unit_hipMemcpy2D_Pitch",
    });
    let fault = json!({
        "message": "Memory access fault by GPU node-2 on address 0x7f00",
        "reproduce": "./unit Unit_hipMemsetAsync_Large",
    });
    let large = "Unit_hipMemsetAsync_Large";
    for (runner, memset) in
        [("amd_linux", attempt(large, "crashed", fault)), ("nvidia_linux", passed(large))]
    {
        let mut tests = vec![
            attempt("Unit_hipMemcpy2D_Pitch", "failed", assertion.clone()),
            memset,
            attempt("Unit_hipMemcpyPeer_Basic", "skipped", json!({ "message": "needs two GPUs" })),
        ];
        tests.extend((0..212).map(|index| passed(&format!("Unit_{index}"))));
        workflow.record(runner, &tests);
        workflow.github.state().jobs.push(Job::new(RUN, &format!("gpu / {runner}-1of1")));
    }
    workflow.publish("").exits(1);
    let comment = workflow.comment().replace(workflow.github.server_url(), "https://github.com");
    insta::assert_snapshot!(comment.replace(HEAD, "COMMIT"));
}

#[test]
fn the_comments_two_commands_run_the_failures_again() {
    let workflow = Workflow::of(Project::with_faults("catch2", &["pass", "fail"], ""));
    workflow.plan("");
    workflow.run("").exits(1);
    workflow.publish("").exits(1);
    let comment = workflow.comment();
    let commands =
        Vec::from_iter(comment.lines().skip_while(|line| !line.starts_with("gh ")).take(2));
    assert_has(commands[0], &format!("gh run download {RUN} --repo "));

    // As gh lays out artifacts: each in a folder of its name, if that matches a pattern.
    let mut elsewhere = Project::with_faults("catch2", &["pass", "fail"], "").traced();
    let (results, artifact) =
        (workflow.project.path("wavegate-results"), "wavegate@results@cpu_linux-1of1@1");
    elsewhere.script(
        "tools/gh",
        &format!(
            r#"while [ $# -gt 0 ]; do
                 case $1 in --dir) dir=$2;; --pattern) case {artifact} in $2) found=1;; esac;; esac; shift
               done
               [ $found ] && mkdir "$dir" && cp -r {results:?} "$dir/{artifact}""#
        ),
    );
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_wavegate"), elsewhere.path("tools/wavegate"))
        .unwrap();
    elsewhere.env("PATH", "tools:/usr/bin:/bin").shell(&commands.join("\n")).exits(1);
    assert_eq!(Vec::from_iter(elsewhere.trace().into_iter().map(|traced| traced.name)), ["fail"]);
}

#[test]
fn long_output_keeps_its_end() {
    let output = format!("{}the last word", format!("{}\n", "x".repeat(300)).repeat(30));
    let workflow = Workflow::with_results(&[attempt("a", "failed", json!({ "output": output }))]);
    workflow.publish("").exits(1);
    let comment = workflow.comment();
    assert_has(&comment, "the last word\n```");
    assert!(comment.len() < output.len(), "nothing was cut:\n{comment}");
}

#[test]
#[ignore = "slow"]
fn fifty_thousand_failures_fit_every_limit() {
    const FAILURES: usize = 50_000;
    let test = |line| failed(&format!("Unit_größe_測試_{line}"), "tests/unit.cpp", line);
    let workflow = Workflow::with_results(&Vec::from_iter((1..=FAILURES as u32).map(test)));
    workflow.project.write("tests/unit.cpp", "");
    workflow.publish("").exits(1);

    let check = workflow.check();
    assert_eq!(check.annotations.len(), 500);
    let texts = [
        (workflow.comment(), 65_535),
        (check.summary.unwrap(), 65_535),
        (workflow.summary(), 1 << 20),
    ];
    for (text, limit) in texts {
        assert!((limit * 9 / 10..=limit).contains(&text.len()), "{} of {limit}", text.len());
        let shown = text.matches("\n#### ").count();
        assert_eq!(text.matches("REQUIRE( a == b )\n```\n").count(), shown);
        assert_has(&text, &format!("… and {} more.", FAILURES - shown));
    }
}
