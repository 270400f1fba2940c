//! Files of every format open whole. The fixtures were written by the program; never regenerate them.

use serde_json::json;

use crate::support::{Project, repository};

fn stored(format: u32) -> Project {
    let (project, folder) = (Project::new(), format!("tests/fixtures/format-{format}"));
    project.shell(&format!("cp -r {:?}/. .", repository().join(folder))).exits(0);
    project
}

#[test]
fn results_of_format_1_open_whole() {
    let report = stored(1).run("report results --plan plan.json --format json").exits(1);
    let expected = [
        "Invalid[0]: passed",
        "Invalid[1]: excluded",
        "Pass[0]: passed",
        "Pass[1]: passed",
        "atexit: crashed",
        "fail: failed",
        "gone: absent",
        "off: excluded",
        "poison: passed",
        "skip: skipped",
        "trace: passed",
        "victim: flaky",
    ];
    let unfiltered = |line: &String| {
        !line.contains('[') || line.starts_with("Invalid") || line.starts_with("Pass")
    };
    assert_eq!(Vec::from_iter(report.statuses().into_iter().filter(unfiltered)), expected);
    assert_eq!(report.test("victim")["after"], "poison");
    assert_eq!(report.test("off")["reason"], "disabled (group.yaml:8): too slow");
    assert_eq!(report.test("fail")["failure"]["reproduce"], "./faults fail");
    assert_eq!(report.test("Pass[1]")["measured"]["metrics"][0]["unit"], "GB/s");
    assert_eq!(report.json()["profiles"][0]["total_ns"], 500);
}

#[test]
fn a_plan_of_format_1_still_runs() {
    let project = stored(1);
    project.fixture("catch2", "faults", &["poison", "skip", "off"]);
    let outcome = project.run("run --plan plan.json --format json").exits(3);
    let statuses = ["poison", "off", "trace"].map(|name| outcome.test(name)["status"].clone());
    assert_eq!(statuses, ["passed", "excluded", "passed"]);
}

#[test]
fn a_history_of_format_1_opens_whole_and_takes_more() {
    let project = stored(1);
    let shown = project.run("history show --history history.db --format json").exits(0).json();
    let broken = shown["longest_broken"].as_array().unwrap().iter();
    let broken: Vec<_> = broken.map(|test| json!([test["name"], test["failing_since"]])).collect();
    assert_eq!(broken, [json!(["atexit", "0123abc"]), json!(["fail", "0123abc"])]);
    assert_eq!(shown["flakiest"][0]["name"], "victim");
    project
        .run("history record results --history history.db")
        .exits(0)
        .warns("these results are already in the history");
    project.run("run --plan plan.json").exits(3);
    project.run("history record --history history.db").exits(0).warns("recorded 1 test of 1 shard");
}

#[test]
fn resuming_results_that_do_not_name_their_build_keeps_no_pass() {
    let project = stored(1).traced();
    project.fixture("catch2", "faults", &["poison", "victim", "skip", "fail", "atexit", "off"]);
    let outcome = project.run("run --plan plan.json --out results --resume --format json").exits(1);
    assert_eq!(outcome.test("poison")["status"], "passed");
    assert_ne!(project.devices_of("poison").len(), 0);
}

#[test]
fn results_of_format_2_open_whole() {
    let report = stored(2).run("report results --plan plan.json --format json").exits(1);
    let expected = [
        "*: excluded",
        "BadTearDown.a: failed",
        "b (standard): passed",
        "b (strict): failed",
        "hang: not-run",
        "killer: crashed",
        "skip: skipped",
        "twin (1): passed",
        "twin (2): failed",
    ];
    assert_eq!(report.statuses(), expected);
    assert_eq!(report.test("Faults.killer")["devices"], json!(["2"]));
    assert_eq!(report.test("Faults.hang")["cause"], "stopped");
    report
        .prints("GPU 1, Card (gfx942), was retired")
        .prints("suite idle on amd_linux: the tier's levels");
}

#[test]
fn jobs_of_format_2_open_whole() {
    let report = stored(2).run("report jobs/results --format json").exits(1);
    let expected = ["*: not-run", "boots: failed", "left: excluded", "unbuilt: not-run"];
    assert_eq!(report.statuses(), expected);
    assert_eq!(report.test("*")["job"], "blas");
    assert_eq!(report.json()["changes"]["selected"]["blas"]["file"], "blas/gemm.cpp");
    report.prints("no compiler").prints("because the first job sanity did not pass");
}

#[test]
fn excuses_and_history_of_format_2_open_whole() {
    let project = stored(2);
    let report =
        project.run("report excuses/results --history excuses/history.db --format json").exits(1);
    let excuses = ["fail", "segv", "hang"].map(|name| report.test(name)["excused"].clone());
    assert_eq!(excuses, [json!("known"), json!("quarantine"), json!(null)]);
    assert_eq!(report.test("fail")["precedent"]["kind"], "failing-on-base");
    assert_eq!(report.test("hang")["failure"]["limit"], "2s, the `timeout` at wavegate.yml:7");
    let plan = "plan --config excuses/wavegate.yml --history excuses/history.db --format json";
    let known = &project.run(plan).exits(0).json()["jobs"][0]["suites"][0]["excuses"]["known"];
    // Its rows do not say on which GPU, or at which assertion, a test failed.
    assert_eq!(known["fail"], json!(null));
}

#[test]
fn a_flake_of_an_older_format_keeps_the_verdict_that_it_had() {
    let report = stored(1).run("report results --plan plan.json --format json");
    assert!(!report.problems().contains("flaky"));
}

#[test]
fn results_of_format_3_open_whole() {
    let report = stored(3).run("report results --format json").exits(1);
    let expected = [
        "a: passed",
        "b: passed",
        "once: failed",
        "poison: passed",
        "second: passed",
        "timid: passed",
        "victim: flaky",
    ];
    assert_eq!(report.statuses(), expected);
    let pardons = ["Faults.victim", "Faults.once"].map(|name| report.test(name)["pardon"].clone());
    assert_eq!(pardons, [json!("sharing"), json!(null)]);
    assert_eq!(report.test("Faults.timid")["attempts"][0], "skipped");
}

#[test]
fn a_history_of_format_3_opens_whole() {
    let project = stored(3);
    let shown = project.run("history show --history history.db --format json").exits(0).json();
    assert_eq!(shown["flakiest"][0]["name"], "Faults.victim");
    assert_eq!(shown["longest_broken"][0]["name"], "Faults.once");
}

#[test]
fn cases_that_format_2_ran_once_for_two_entries_open_whole() {
    let project = stored(2);
    let first = project.run("report trees/first --format json").exits(1);
    assert_eq!(
        first.statuses(),
        ["a (one): passed", "a (other): passed", "fail (one): failed", "fail (other): failed"]
    );
    let again = project.run("report trees/again --format json").exits(1);
    assert_eq!(again.statuses(), ["a: excluded", "fail (one): failed", "fail (other): failed"]);
    assert_eq!(again.problems(), "");
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let project = stored(1);
    let newer =
        |name| project.write(name, project.read(name).replacen("\"format\":1", "\"format\":4", 1));
    newer("plan.json").run("run --plan plan.json").exits(2).warns("plan.json: it has format 4,");
    newer("results/cpu_linux-1of1/events.jsonl")
        .run("report results")
        .exits(2)
        .warns("events.jsonl: it has format 4,");
    rusqlite::Connection::open(project.path("history.db"))
        .unwrap()
        .pragma_update(None, "user_version", 4)
        .unwrap();
    project.run("history show --history history.db").exits(2).warns("history.db: it has format 4,");
}
