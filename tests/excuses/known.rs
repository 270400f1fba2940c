use serde_json::json;

use super::standing;
use crate::support::{Project, repository};

const RUN: &str = "run --history h.db --format json";

/// A pytest suite with these files, of which the base branch has recorded a run.
fn with_base(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.write(
        "wavegate.yml",
        "known-failures: warn
runners: { cpu_linux: }
suites: { s: { kind: pytest, binaries: tests, python: /usr/bin/python3, env: { PYTHONDONTWRITEBYTECODE: 1 } } }",
    );
    project.write("tests/test_ok.py", "def test_ok(): pass");
    for (name, text) in files {
        project.write(name, text);
    }
    record_the_base(&project);
    project
}

fn record_the_base(project: &Project) {
    project.run("run");
    project.run("history record --history h.db --commit 1a2b3c4").exits(0);
}

fn with_a_known_failure() -> Project {
    let project = Project::with_faults("catch2", &["pass", "fail"], "known-failures: warn");
    record_the_base(&project);
    project
}

#[test]
fn only_a_failure_of_the_same_signature_is_excused() {
    let (file, test) = ("tests/test_a.py", "tests/test_a.py::test_a");
    let project = with_base(&[
        (file, "def test_a(got=1): assert got == 2"),
        ("tests/helper.py", "def check(): assert False"),
    ]);
    project.write(file, "# It has moved.\ndef test_a(got=1): assert got == 2");
    assert_eq!(standing(&project.run(RUN).exits(0), test), json!(["failed", false, "known"]));
    project
        .run("report")
        .exits(0)
        .prints("passed: 1 passed, 1 excused as already failing on the base");

    for otherwise in [
        "import os\ndef test_a(): os.abort()",
        "def test_a(): assert False, 'hipErrorOutOfMemory'",
        "def test_a(got=1): assert got == 3",
        "import helper\ndef test_a(): helper.check()",
    ] {
        project.write(file, otherwise);
        let row = project.run(RUN).exits(1).test(test);
        assert_eq!(json!([row["gating"], row["precedent"]]), json!([true, { "kind": "new" }]));
    }
    project
        .run("report --history h.db")
        .prints("new: on the base branch it failed: test_a.py: def");
}

/// How a wrapper begins that adds trouble only to the failing test's process. `$TROUBLE` is a variable.
const ONLY_THE_FAILURE: &str =
    r#"case "$*" in *Faults.fail*) export ${TROUBLE:-NONE=};; *) exec "$@";; esac"#;

#[test]
fn a_known_failure_hides_no_new_trouble_in_its_process() {
    let leak = r#"[ -z "$LEAK" ] || echo '==1== ERROR SUMMARY: 1 errors'"#;
    let wrapper = &format!(r#"{ONLY_THE_FAILURE}; "$@"; status=$?; {leak}; exit $status"#);
    for (name, value, told) in [
        ("FAULT_ENVIRONMENT", "bad-tear-down", "then a set-up or tear-down failed"),
        ("FAULT_START_UP", "doom", "then the process crashed"),
        ("LEAK", "1", "valgrind reported 1 error"),
    ] {
        let settings = "known-failures: warn, isolate: true, wrapper: ['${CONFIG_DIR}/check']";
        let mut project = Project::with_faults("gtest", &["fail", "pass"], settings);
        record_the_base(project.script("check", wrapper));
        project.run(RUN).exits(0);
        project.env("TROUBLE", format!("{name}={value}")).run(RUN).exits(1).prints(told);
        // Once the base branch has that too, it is known.
        record_the_base(&project);
        project.run(RUN).exits(0);
    }
}

#[test]
fn known_trouble_in_its_process_hides_no_other() {
    let settings = "known-failures: warn, isolate: true, wrapper: ['${CONFIG_DIR}/check']";
    let mut project = Project::with_faults("gtest", &["fail", "pass"], settings);
    let wrapper =
        format!(r#"{ONLY_THE_FAILURE}; "$@"; echo '==1== ERROR SUMMARY: 1 errors'; exit 1"#);
    record_the_base(project.script("check", &wrapper));
    project.run(RUN).exits(0);
    project.env("TROUBLE", "FAULT_ENVIRONMENT=bad-tear-down").run(RUN).exits(1);
}

#[test]
fn a_known_failure_whose_process_is_stopped_before_it_ends_is_not_excused() {
    let settings = "known-failures: warn, isolate: true, wrapper: ['${CONFIG_DIR}/check']";
    let project = Project::with_faults("gtest", &["fail"], settings);
    record_the_base(project.script("check", r#"exec "$@""#));
    project.script("check", r#""$@"; touch ../ended; sleep 600"#);
    let run = project.start(RUN);
    crate::support::wait_until("the test has failed", || project.path("ended").exists());
    let stopped = run.signal(nix::sys::signal::Signal::SIGINT);
    for report in [stopped, project.run(&format!("{RUN} --resume"))] {
        let row = report.exits(1).test("Faults.fail");
        assert_eq!([&row["status"], &row["excused"]], [&json!("failed"), &json!(null)]);
    }
}

#[test]
fn a_known_failure_hides_no_new_failure_of_its_pytest_fixture() {
    let test = |scope, tear_down| {
        format!(
            "import pytest\n@pytest.fixture(scope='{scope}')\ndef device(): yield; {tear_down}\n\
             def test_a(device): assert False"
        )
    };
    for scope in ["function", "session"] {
        let project = with_base(&[("tests/test_a.py", &test(scope, "pass"))]);
        project.write("tests/test_a.py", test(scope, "assert False, 'leaked'"));
        project.run(RUN).exits(1).prints("then in its tear-down: AssertionError: leaked");
    }
}

#[test]
fn a_command_that_fails_as_on_the_base_says_why_it_gates() {
    let project =
        Project::with_suites("s: { kind: command, known-failures: warn, tests: { a: ['false'] } }");
    record_the_base(&project);
    project
        .run("run --history h.db")
        .exits(1)
        .prints("a new failure inside it would look the same");
}

#[test]
fn the_plan_carries_it_so_that_a_shard_without_history_exits_as_the_gate_does() {
    let project = with_a_known_failure();
    project.run("plan --history h.db --out plan.json").exits(0);
    project.run("run --plan plan.json --shard 1/1").exits(0);
    project.run("report").exits(0);

    project.run("plan --out plan.json").exits(0);
    project.run("run --plan plan.json --history h.db").exits(1);
    project.run("report --history h.db").exits(1).prints("failed: 1 already failing on the base");
}

#[test]
fn it_is_off_by_default_and_a_suite_may_turn_it_off() {
    let project = with_a_known_failure();
    let config = project.read("wavegate.yml");
    project.write("wavegate.yml", config.replace("known-failures: warn", "")).run(RUN).exits(1);
    let turned_off = format!("known-failures: warn\n{}", config.replace("warn", "fail"));
    project.write("wavegate.yml", turned_off).run(RUN).exits(1);
}

#[test]
fn only_the_latest_recorded_run_counts_and_a_disabled_test_has_no_failure_there() {
    let project = with_a_known_failure();
    let config = project.read("wavegate.yml");
    project.write("wavegate.yml", config.replace("warn", "warn, disabled: [{ tests: fail }]"));
    record_the_base(&project);
    project.write("wavegate.yml", config).run(RUN).exits(1);

    let project =
        Project::with_faults("catch2", &["pass", "once"], "known-failures: warn, isolate: true");
    record_the_base(&project);
    record_the_base(&project);
    project.shell("rm bin/once.seen").exits(0);
    project.run(RUN).exits(1);
}

#[test]
fn a_namesake_of_a_known_failure_is_new() {
    let project =
        Project::with_suites("s: { kind: catch2, binaries: [a, b], known-failures: warn }");
    project.fixture("catch2", "a", &["twin\t[failing]"]).fixture("catch2", "b", &["twin"]);
    record_the_base(&project);
    project.run(RUN).exits(0);
    project.fixture("catch2", "b", &["twin\t[failing]"]);
    project.run("run --history h.db").exits(1).prints("failed: 1 new failure, 1 excused");
}

#[test]
fn it_never_applies_to_a_plain_command_or_a_whole_ctest_entry() {
    let command = Project::with_suites(
        "s: { kind: command, known-failures: warn, tests: { a: ['false'], b: ['true'] } }",
    );
    let tree = Project::with_suites("s: { kind: ctest, known-failures: warn, binaries: build }");
    tree.write("build/CTestTestfile.cmake", "add_test(a /bin/false)\nadd_test(b /bin/true)");
    for project in [command, tree] {
        record_the_base(&project);
        let row = project.run(RUN).exits(1).test("a");
        assert_eq!(
            json!([row["gating"], row["precedent"]["kind"]]),
            json!([true, "failing-on-base"])
        );
    }
}

#[test]
fn in_actions_it_applies_only_to_changes_to_the_default_branch() {
    let mut project = with_a_known_failure();
    project.env("GITHUB_ACTIONS", true).env("GITHUB_EVENT_PATH", "event.json");
    for (event, reference, base, code) in [
        ("pull_request", "refs/pull/7/merge", "main", 0),
        ("pull_request", "refs/pull/7/merge", "release", 1),
        ("merge_group", "refs/heads/gh-readonly-queue/main/pr-7", "refs/heads/main", 0),
        ("push", "refs/heads/topic", "", 0),
        ("push", "refs/heads/main", "", 1),
        ("push", "refs/tags/v1", "", 1),
        ("schedule", "refs/heads/main", "", 1),
    ] {
        let mut payload = json!({ "repository": { "default_branch": "main" } });
        match event {
            "pull_request" => payload["pull_request"] = json!({ "base": { "ref": base } }),
            "merge_group" => payload["merge_group"] = json!({ "base_ref": base }),
            "schedule" => payload = json!({}),
            _ => {}
        }
        project.write("event.json", payload.to_string());
        project.env("GITHUB_EVENT_NAME", event).env("GITHUB_REF", reference).run(RUN).exits(code);
    }
}

#[test]
fn history_of_format_1_keeps_its_marks_and_excuses_nothing_until_it_knows_the_way() {
    let project = Project::with_faults("catch2", &["pass", "fail"], "known-failures: warn");
    std::fs::copy(repository().join("tests/fixtures/format-1/history.db"), project.path("h.db"))
        .unwrap();
    let database = rusqlite::Connection::open(project.path("h.db")).unwrap();
    database.execute("UPDATE tests SET suite = 'faults' WHERE name = 'fail'", []).unwrap();
    let row = project.run(RUN).exits(1).test("fail");
    assert_eq!(
        row["precedent"],
        json!({ "kind": "failing-on-base", "since": "0123abc", "runs": 1 })
    );

    project.run("history record --history h.db").exits(0);
    let row = project.run(RUN).exits(0).test("fail");
    assert_eq!(
        row["precedent"],
        json!({ "kind": "failing-on-base", "since": "0123abc", "runs": 2 })
    );
    project.run("history show --history h.db").exits(0).prints("atexit").prints("victim");
}

#[test]
fn it_holds_only_for_the_same_binary_architecture_and_tier() {
    let suite = "s: { kind: gtest, binaries: [t, u], known-failures: warn,
                      overrides: { tier_big: { args: [--big] } } }";
    let project = Project::with_gpus(&["gfx942"], "", suite);
    project.fixture("gtest", "t", &["fail", "a"]).fixture("gtest", "u", &["b"]);
    record_the_base(&project);
    project.run(RUN).exits(0);
    project.run(&format!("{RUN} --tier big")).exits(1);
    project.fixture("gtest", "u", &["b", "fail"]).run(RUN).exits(1);
    project.fixture("gtest", "u", &["b"]);
    project.write("agents", project.read("agents").replace("gfx942", "gfx90a"));
    assert_eq!(project.run(RUN).exits(1).test("Faults.fail")["precedent"]["kind"], "new");
}

#[test]
fn an_entry_in_ctests_junit_is_never_known() {
    let project = Project::with_suites(
        "s: { kind: command, known-failures: warn, tests: { all: [ctest, --output-junit, '${WAVEGATE_JUNIT}'] } }",
    );
    project.write("CTestTestfile.cmake", "add_test(a ./t)\nadd_test(b true)");
    record_the_base(project.fixture("gtest", "t", &["fail"]));
    project.run(RUN).exits(1);
}
