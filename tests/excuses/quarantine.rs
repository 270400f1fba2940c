use serde_json::json;

use super::standing;
use crate::support::Project;

fn quarantining(tests: &[&str], item: &str) -> Project {
    Project::with_faults("catch2", tests, &format!("quarantine: [{{ reason: bug 12, {item} }}]"))
        .traced()
}

#[test]
fn its_tests_run_alone_keep_their_status_and_are_counted() {
    let project =
        quarantining(&["pass_a", "fail_q", "segv_q", "pass_q", "pass_b"], "tests: ['*_q']");
    let report = project.run("run --format json").exits(0);
    assert_eq!(standing(&report, "fail_q"), json!(["failed", false, "quarantine"]));
    assert_eq!(standing(&report, "segv_q"), json!(["crashed", false, "quarantine"]));
    assert_eq!(standing(&report, "pass_q"), json!(["passed", true, null]));
    let trace = project.trace();
    for own in trace.iter().filter(|traced| traced.name.ends_with("_q")) {
        assert_eq!(
            trace.iter().filter(|other| other.process == own.process).count(),
            1,
            "{trace:?}"
        );
    }
    project
        .run("report")
        .exits(0)
        .prints("passed: 3 passed, 2 excused by quarantine\n")
        .prints("fail_q on cpu_linux · quarantined (wavegate.yml:2): bug 12")
        .prints("Quarantined tests that pass again\n  - pass_q passed on cpu_linux");
    let junit = project.run("report --format junit").exits(0).stdout;
    assert!(!junit.contains("<failure") && !junit.contains("<error"), "{junit}");
}

#[test]
fn after_its_last_day_they_gate_again() {
    let today = humantime::format_rfc3339(std::time::SystemTime::now()).to_string();
    let until = |day: &str| quarantining(&["pass", "fail"], &format!("tests: fail, until: {day}"));
    let run = until(&today[..10]).run("run");
    // Unless midnight has passed meanwhile.
    if humantime::format_rfc3339(std::time::SystemTime::now()).to_string()[..10] == today[..10] {
        run.exits(0);
    }
    until("2999-01-01").run("run").exits(0).prints("quarantined until 2999-01-01");
    let expired = until("2020-02-29");
    expired.run("run").exits(1).prints("its quarantine expired after 2020-02-29");
    expired.run("lint").exits(0).prints("wavegate.yml:2: the quarantine of `fail` expired after");
}

#[test]
fn targets_and_overrides_wait_for_the_card() {
    let suite = "s: { kind: command, tests: { a: ['false'], b: ['false'], c: ['false'], ok: [sh, -c, ''] },
        quarantine: [{ tests: a, targets: gfx942, reason: r }, { tests: b, targets: gfx950, reason: r }],
        overrides: { gfx950: { quarantine: [{ tests: c, reason: r }] } } }";
    let suite = suite.replace("['false']", "[sh, -c, 'exit 1']");
    for (card, excused) in [("gfx942", [true, false, false]), ("gfx950", [false, true, true])] {
        let report = Project::with_gpus(&[card], "", &suite).run("run --format json").exits(1);
        assert_eq!(
            ["a", "b", "c"].map(|name| report.test(name)["excused"] == "quarantine"),
            excused
        );
    }
}

#[test]
fn the_passes_around_an_excused_failure_are_still_proven() {
    // `victim` ends the shared process early, which hides how `atexit` would have ended it.
    let project = quarantining(&["fail", "atexit", "poison", "victim"], "tests: fail");
    let report = project.run("run --format json").exits(1);
    assert_eq!(standing(&report, "atexit"), json!(["crashed", true, null]));
}

#[test]
fn it_excuses_no_test_that_did_not_run_and_no_suite_in_which_nothing_passed() {
    let settings =
        "quarantine: [{ tests: '*', reason: r }], needs: [{ tests: later, after: fail }]";
    let project = Project::with_faults("catch2", &["pass", "fail", "later"], settings);
    assert_eq!(
        standing(&project.run("run --format json").exits(3), "later"),
        json!(["not-run", true, null])
    );
    quarantining(&["fail", "skip_a", "skip_b"], "tests: fail")
        .run("run")
        .exits(3)
        .prints("nothing passed");
}

#[test]
fn a_quarantined_flake_is_let_by_and_no_other() {
    let settings = "flaky: fail, quarantine: [{ tests: once_q, reason: r }]";
    Project::with_faults("catch2", &["pass", "once_q"], settings).run("run --retries 1").exits(0);
    Project::with_faults("catch2", &["once", "once_q"], settings).run("run --retries 1").exits(1);
}

#[test]
fn an_excused_case_does_not_cover_for_its_command() {
    let project = Project::with_suites(
        "s: { kind: command, tests: { all: [./run, '${WAVEGATE_JUNIT}'] }, output: { fail: LEAK },
              quarantine: [{ tests: '*bad', reason: r }] }",
    );
    let junit = r#"<testsuite><testcase name="bad"><failure/></testcase><testcase name="good"/></testsuite>"#;
    for (ending, code) in
        [("exit 1", 0), ("exit 23", 1), ("echo LEAK; exit 1", 1), ("kill -SEGV $$", 1)]
    {
        project.script("run", &format!("echo '{junit}' >$1; {ending}"));
        project.run("run").exits(code);
    }
}

#[test]
fn lint_finds_an_item_that_matches_nothing() {
    let message = "wavegate.yml:2: in `quarantine`, `gone*` matches no test";
    quarantining(&["pass"], "tests: [pass, 'gone*']")
        .run("lint")
        .prints(message)
        .prints("1 warning");
    let commands = "s: { kind: command, tests: { a: ['true'] }, quarantine: [{ tests: [a, 'gone*'], reason: r }] }";
    Project::with_suites(commands).run("lint").prints(message).prints("1 warning");
}

#[test]
fn a_bad_item_is_refused_with_its_line() {
    for (item, complaint) in [
        ("tests: a", "has no `reason`"),
        ("tests: a, reason: ' '", "has no `reason`"),
        ("tests: [], reason: r", "has no tests"),
        ("tests: a, reason: r, until: 2027-02-30", "`2027-02-30` is not a day"),
        ("tests: a, reason: r, until: soon", "`soon` is not a day"),
    ] {
        let project =
            Project::with_faults("catch2", &["a"], &format!("quarantine: [{{ {item} }}]"));
        project.run("plan").exits(2).warns(complaint).warns("wavegate.yml:2");
    }
}

#[test]
fn a_glob_for_one_command_or_entry_does_not_reach_another_that_begins_alike() {
    for (key, kind) in [("quarantine", "command"), ("disabled", "command"), ("quarantine", "ctest")]
    {
        for other in ["gemm - large", "gemm[2]"] {
            let tests = match kind {
                "ctest" => "binaries: .".to_owned(),
                _ => format!("tests: {{ gemm: ['false'], '{other}': ['false'], ok: ['true'] }}"),
            };
            let project = Project::with_suites(&format!(
                "s: {{ kind: {kind}, {tests}, {key}: [{{ tests: gemm, reason: r }}] }}"
            ));
            let tree =
                format!("add_test(gemm false)\nadd_test(\"{other}\" false)\nadd_test(ok true)");
            project
                .write("CTestTestfile.cmake", tree)
                .run("run")
                .exits(1)
                .prints("failed: 1 failed");
        }
    }
}

#[test]
fn targets_with_nothing_after_it_is_an_error() {
    for key in ["quarantine", "disabled"] {
        let settings = format!("{key}: [{{ tests: a, reason: r, targets: }}]");
        Project::with_faults("gtest", &["a"], &settings)
            .run("run")
            .exits(2)
            .warns("`targets` is empty");
    }
}

#[test]
fn an_excused_failure_takes_one_line_and_shares_no_group_with_a_new_one() {
    let settings = "quarantine: [{ tests: '*_old', reason: r }]";
    let project = Project::with_faults("gtest", &["a", "fail_old", "fail_new"], settings);
    let report = project.run("run").exits(1).prints("1 test failed at");
    report.prints("\n  - failed Faults.fail_old on cpu_linux · quarantined (wavegate.yml:2): r\n");
    project.run("explain Faults.fail_old").prints("is quarantined (wavegate.yml:2): r");
}
