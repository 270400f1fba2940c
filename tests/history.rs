//! History, what it adds to plans and comments, and audits.

use std::collections::HashSet;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::Project;

const RECORD: &str = "history record --history h.db";

/// Commands that each do as the file of their name says, so that a commit is a list of behaviours.
fn scripted(names: &[&str], settings: &str) -> Project {
    let tests: Vec<_> = names.iter().map(|name| format!("{name}: [sh, {name}.sh]")).collect();
    let tests = tests.join(", ");
    let project = Project::with_suites(&format!(
        "s: {{ kind: command, skip-code: 77, tests: {{ {tests} }}, {settings} }}"
    ));
    for name in names {
        behave(&project, name, "pass");
    }
    project
}

fn behave(project: &Project, name: &str, how: &str) {
    let script = match how {
        "pass" => "exit 0",
        "fail" => "exit 1",
        "skip" => "exit 77",
        "flake" => "rm $0.seen && exit 0; touch $0.seen; exit 1",
        other => panic!("no behaviour `{other}`"),
    };
    project.write(&format!("{name}.sh"), script);
}

/// Runs a commit of the default branch, records it, and returns the comment that it got.
fn push(project: &Project, commit: &str, code: i32) -> String {
    project.run("run --retries 1 --history h.db").exits(code);
    let comment = project.run("report --format markdown --history h.db").exits(code).stdout;
    project.run(&format!("{RECORD} --commit {commit}")).exits(0);
    comment
}

/// Sets what history has measured, which no test could otherwise choose.
fn edit(project: &Project, statements: &str) {
    Connection::open(project.path("h.db")).unwrap().execute_batch(statements).unwrap();
}

fn show(project: &Project) -> Value {
    project.run("history show --history h.db --format json").exits(0).json()
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("no `{part}` in its place in:\n{text}")
        };
        rest = after;
    }
}

#[track_caller]
fn assert_all_clear(comment: &str) {
    let troubled =
        ["#### ", "Flaky tests", "base branch"].iter().any(|sign| comment.contains(sign));
    assert!(comment.contains("✅") && !troubled, "{comment}");
}

#[test]
fn comments_follow_a_break_a_flake_a_fix_and_a_vanished_test() {
    let project = scripted(&["copy", "fill", "ipc", "peer"], "");
    assert_all_clear(&push(&project, "aaaaaaa1", 0));

    behave(&project, "copy", "fail");
    assert_in_order(
        &push(&project, "bbbbbbb2", 1),
        &["❌", "1 new failure", "- `copy` on", "· new"],
    );

    behave(&project, "ipc", "flake");
    let old = "also failing on the base branch since bbbbbbb";
    let comment = push(&project, "ccccccc3", 1);
    assert_in_order(&comment, &["❌", "- `copy` on", old, "Flaky tests", "- `ipc` on", "· new"]);

    behave(&project, "peer", "fail");
    behave(&project, "ipc", "fail");
    let flake = "known flake, 1 of the last 3 runs";
    let comment = push(&project, "ddddddd4", 1);
    assert_in_order(&comment, &["- `peer` on", "· new", "- `ipc` on", flake, "- `copy` on", old]);

    let ranks = show(&project);
    let broken = &ranks["longest_broken"][0];
    assert_eq!(json!([broken["name"], broken["failing_runs"]]), json!(["copy", 3]));
    assert_eq!(ranks["flakiest"][0]["name"], "ipc");
    project
        .run("history show --history h.db")
        .exits(0)
        .prints(" 3 runs, since bbbbbbb")
        .prints(" 1 of 4 runs");

    for name in ["copy", "ipc", "peer"] {
        behave(&project, name, "pass");
    }
    assert_all_clear(&push(&project, "eeeeeee5", 0));
    assert_eq!(show(&project)["longest_broken"], json!([]));

    behave(&project, "peer", "skip");
    let config = project.read("wavegate.yml").replace("fill: [sh, fill.sh], ", "");
    project.write("wavegate.yml", config);
    let comment = push(&project, "fffffff6", 0);
    let gone = "Ran on the base branch, and not here";
    assert_in_order(&comment, &["✅", gone, "`fill` is absent", "`peer` is skipped"]);
    let slowest = show(&project)["slowest"].to_string();
    assert!(slowest.contains("\"copy\"") && !slowest.contains("fill"), "{slowest}");

    behave(&project, "copy", "fail");
    let comment = push(&project, "ggggggg7", 1);
    assert!(comment.contains("· new") && !comment.contains(gone), "{comment}");
}

#[test]
fn a_narrower_selection_makes_nothing_vanish() {
    let project = Project::with_faults("gtest", &["pass_one", "pass_two"], "");
    push(&project, "a", 0);
    let vanished = |args: &str| {
        project.run(&format!("run {args}")).exits(0);
        project.run("report --history h.db --format json").exits(0).json()["vanished"].take()
    };
    assert_eq!(vanished("--filter '*one'"), json!([]));
    project.fixture("gtest", "bin/faults", &["pass_one"]);
    assert_eq!(vanished("")[0]["name"], "Faults.pass_two");
}

#[test]
fn fail_new_fails_only_a_flake_that_history_has_not_seen() {
    let project = scripted(&["old", "fresh"], "flaky: fail-new");
    behave(&project, "old", "flake");
    assert!(push(&project, "a", 0).contains("no history to tell new flakes from old"));
    assert!(push(&project, "b", 0).contains("known flake"));
    behave(&project, "fresh", "flake");
    assert!(push(&project, "c", 1).contains(": 1 newly flaky test,"));
}

#[test]
fn an_order_dependent_test_runs_alone_and_is_still_known_when_it_is_tried_again() {
    let mut project = Project::with_faults("gtest", &["poison", "victim"], "flaky: fail-new");
    let trace = project.path("trace");
    project.env("FAULT_TRACE", trace.display());
    assert!(push(&project, "a", 0).contains("broken by an earlier test"));

    project.write("trace", "");
    assert!(!push(&project, "b", 0).contains("flaky"));
    let trace = project.read("trace");
    let processes: HashSet<_> = trace.lines().map(|line| line.split('\t').next()).collect();
    assert_eq!((trace.lines().count(), processes.len()), (2, 2));

    let retried =
        (0..30).map(|_| push(&project, "c", 0)).find(|comment| comment.contains(", 1 flaky"));
    assert!(retried.unwrap().contains("known flake"));
}

/// Eight tests of 80, 70, … 10 seconds, in a process that takes 20 to start.
fn measured(runner: &str) -> Project {
    let names: Vec<_> = (1..=8).map(|number| format!("pass_{number}")).collect();
    let project =
        Project::with_faults("gtest", &Vec::from_iter(names.iter().map(String::as_str)), "");
    push(&project, "a", 0);
    let durations = "UPDATE tests SET duration_s = 10 * substr(name, -1)";
    edit(&project, &format!("{durations}; UPDATE suites SET startup_s = 20"));
    let config =
        project.read("wavegate.yml").replace("cpu_linux: ", &format!("cpu_linux: {runner}"));
    project.write("wavegate.yml", config);
    project
}

fn estimates(project: &Project, args: &str) -> Value {
    let plan = project.run(&format!("plan --format json {args}")).exits(0).json();
    plan["shards"].as_array().unwrap().iter().map(|shard| shard["estimate_s"].clone()).collect()
}

#[test]
fn shards_balance_by_duration_and_the_plan_shows_estimates() {
    let project = measured("{ shards: 4 }");
    assert_eq!(estimates(&project, "--history h.db"), json!([110.0, 110.0, 110.0, 110.0]));
    assert_eq!(estimates(&project, ""), json!([null, null, null, null]));
    assert_eq!(show(&project)["slowest"][0]["name"], "Faults.pass_8");

    project
        .run("plan --history h.db --out plan.json")
        .exits(0)
        .prints(" estimate\n")
        .prints(" 1m 50s\n");
    project.run("run --plan plan.json --shard 1/4").exits(0);
    let mut ran = project.run("report --plan plan.json --format json").exits(3).statuses();
    ran.retain(|line| line.ends_with("passed"));
    assert_eq!(ran, ["pass_1: passed", "pass_8: passed"]);
}

#[test]
fn auto_shards_fit_the_time_with_start_up_counted() {
    // 360 seconds would fit two shards of three minutes, were it not for starting.
    let project = measured("{ shards: auto, shard-time: 3m }");
    assert_eq!(estimates(&project, "--history h.db"), json!([150.0, 140.0, 130.0]));
    assert_eq!(estimates(&project, ""), json!([null]));
}

#[test]
fn the_action_records_only_the_default_branch() {
    for (event, branch, recorded) in
        [("push", "main", true), ("push", "topic", false), ("pull_request_target", "main", false)]
    {
        let mut project = scripted(&["one"], "");
        project.write("event.json", r#"{ "repository": { "default_branch": "main" } }"#);
        let temporary = project.path("temp");
        project.env("RUNNER_TEMP", temporary.display()).env("WAVEGATE_INPUT_CHECK", false);
        project.env("GITHUB_EVENT_PATH", "event.json").env("GITHUB_EVENT_NAME", event);
        project.env("GITHUB_REF", format!("refs/heads/{branch}"));
        for step in ["run", "publish"] {
            project.write("step", step).run("action step").exits(0);
        }
        let history = project.path("temp/wavegate/wavegate/history.db");
        assert_eq!(history.exists(), recorded, "{event} on {branch}");
    }
}

#[test]
fn recording_twice_changes_nothing() {
    let project = scripted(&["one"], "");
    push(&project, "a", 0);
    let before = std::fs::read(project.path("h.db")).unwrap();
    project.run(RECORD).exits(0).warns("already in the history");
    assert!(std::fs::read(project.path("h.db")).unwrap() == before);
}

#[test]
fn a_recording_that_fails_halfway_leaves_no_trace() {
    let project = scripted(&["first", "second"], "");
    push(&project, "a", 0);
    let before = show(&project);
    let refusal = "WHEN new.name = 'second' BEGIN SELECT raise(ABORT, 'disk full'); END";
    edit(&project, &format!("CREATE TRIGGER refuse BEFORE UPDATE ON tests {refusal}"));
    project.run("run").exits(0);
    project.run(RECORD).exits(3).warns("disk full");
    assert_eq!(show(&project), before);
    edit(&project, "DROP TRIGGER refuse");
    project.run(RECORD).exits(0).warns("recorded 2 tests");
}

#[test]
fn missing_or_damaged_history_costs_only_a_warning() {
    let project = scripted(&["one"], "");
    push(&project, "a", 0);
    let whole = std::fs::read(project.path("h.db")).unwrap();
    for content in [&b"not a database, though long enough"[..], &whole[..whole.len() / 2]] {
        project.write("h.db", content);
        for command in ["plan", "explain one", "run", "report"] {
            project
                .run(&format!("{command} --history h.db"))
                .exits(0)
                .warns("without history: cannot read h.db");
        }
        project.run(RECORD).exits(0).warns("the history was damaged; it is now h.db.damaged");
        assert_eq!(show(&project)["slowest"][0]["runs"], 1);
    }
    project.run("report --history none.db").exits(0).warns("without history: cannot read none.db");
}

#[test]
fn a_newer_history_is_neither_read_nor_replaced() {
    let project = scripted(&["one"], "");
    push(&project, "a", 0);
    edit(&project, "PRAGMA user_version = 99");
    project
        .run("run --history h.db")
        .exits(0)
        .warns("without history: cannot read h.db: it has format 99,");
    project.run(RECORD).exits(2).warns("h.db: it has format 99,");
}

#[test]
fn history_keeps_a_window_of_runs_and_forgets_what_no_run_mentions() {
    let project = scripted(&["kept", "dropped"], "");
    push(&project, "a", 0);
    edit(&project, &format!("UPDATE tests SET recent = '{}'", "p".repeat(30)));
    edit(&project, "UPDATE journals SET run = 200");
    project.run("run --filter kept").exits(0);
    project.run(RECORD).exits(0);
    let database = Connection::open(project.path("h.db")).unwrap();
    let all = "SELECT group_concat(name || ' ' || length(recent)) FROM tests";
    assert_eq!(database.query_one(all, [], |row| row.get::<_, String>(0)).unwrap(), "kept 30");
}

#[test]
fn an_audit_runs_only_disabled_tests_and_names_those_that_always_pass() {
    let tests = ["pass_on", "pass_fixed", "fail_still", "once_flaky", "pass_never"];
    let mut project = Project::with_faults("catch2", &tests, "manifests: g.yaml, flaky: fail");
    let off = "{ disabled: [cpu_linux] }";
    let never = "{ disabled: [cpu_linux], unsupported: [cpu_linux] }";
    project.write(
        "g.yaml",
        format!("g:\n  pass_on:\n  pass_fixed: {off}\n  fail_still: {off}\n  once_flaky: {off}\n  pass_never: {never}\n"),
    );
    let trace = project.path("trace");
    project.env("FAULT_TRACE", trace.display());
    project.run("plan --audit=3 --out plan.json").exits(0);
    project.run("run --plan plan.json").exits(0);

    let trace = project.read("trace");
    let processes: HashSet<_> = trace.lines().map(|line| line.split('\t').next()).collect();
    assert_eq!(processes.len(), trace.lines().count(), "{trace}");
    assert_eq!(trace.matches("pass_fixed").count(), 3, "{trace}");
    assert!(!trace.contains("pass_on") && !trace.contains("pass_never"), "{trace}");
    let comment = project.run("report --format markdown").exits(0).stdout;
    let revived: Vec<_> = comment.lines().filter(|line| line.contains("; change")).collect();
    assert_eq!(revived, ["- `pass_fixed` passed 3 times on `cpu_linux`; change `g.yaml:3`"]);
    project.run(RECORD).exits(2).warns("an audit's results are not recorded");
}

#[test]
fn an_audit_with_nothing_disabled_passes_only_if_that_is_allowed() {
    let project = scripted(&["one"], "");
    project.run("plan --audit").exits(2).warns("1 not disabled, so not audited");
    project.run("plan --audit --allow-empty --out plan.json").exits(0).prints(": 0 jobs\n");
    project.run("report --plan plan.json").exits(0).prints("an audit of disabled tests");
}
