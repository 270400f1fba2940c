//! A suite's `output`: a command judged by what it prints, and a framework's test that says it skipped.

use crate::support::Project;

/// One command for each script, named by its position.
fn statuses(rules: &str, scripts: &[&str]) -> Vec<String> {
    let command = |(number, script)| format!("t{number:02}: [sh, -c, {script:?}]");
    let tests = Vec::from_iter(scripts.iter().enumerate().map(command)).join(", ");
    let project =
        Project::with_suites(&format!("s: {{ kind: command, {rules}, tests: {{ {tests} }} }}"));
    let statuses = project.run("run --format json").statuses();
    statuses.iter().map(|line| line.split_once(": ").unwrap().1.to_owned()).collect()
}

#[test]
fn fail_beats_skip_which_beats_pass_and_both_need_status_0() {
    let rules = "skip-code: 77, output: { pass: '^P3$', fail: [wrong, NaN], skip: no device }";
    let (scripts, expected): (Vec<_>, Vec<_>) = [
        ("echo first; printf 'P3\\r\\n' >&2; echo last", "passed"),
        ("printf '\\033[1;32mP3\\033[0m'", "passed"),
        ("echo P30", "failed"),
        ("echo P3; exit 1", "failed"),
        ("echo no device", "skipped"),
        ("echo P3; echo no device", "skipped"),
        ("echo no device; exit 1", "failed"),
        ("echo P3; echo no device; printf NaN", "failed"),
        ("echo wrong; exit 77", "failed"),
        ("exit 77", "skipped"),
        ("echo P3; kill -SEGV $$", "crashed"),
    ]
    .into_iter()
    .unzip();
    assert_eq!(statuses(rules, &scripts), expected);
}

#[test]
fn rules_see_all_of_a_long_output() {
    let flood = "yes filler | head -c 12000000";
    let scripts = [format!("echo P3; {flood}"), format!("echo P3; {flood}; echo NaN; {flood}")];
    let statuses =
        statuses("output: { pass: P3, fail: NaN }", &scripts.each_ref().map(|each| &**each));
    assert_eq!(statuses, ["passed", "failed"]);
}

#[test]
fn a_rule_that_cannot_work_is_refused() {
    for (suite, message) in [
        ("kind: command, tests: { t: ['true'] }, output: { pass: 'Time(' }", "unclosed group"),
        ("kind: command, tests: { t: ['true'] }, output: { pass: '' }", "would match any output"),
        (
            "kind: gtest, binaries: b, output: { fail: x }",
            "`output.fail` has no meaning for kind gtest",
        ),
    ] {
        Project::with_suites(&format!("s: {{ {suite} }}")).run("plan").exits(2).warns(message);
    }
}

const SKIP: &str = "output: { skip: Skipped test due to }";

#[test]
fn a_pass_that_printed_the_phrase_is_a_skip_in_every_framework() {
    let tests = ["a", "gives_up", "b", "streams_it", "fail", "c", "gives_up_last"];
    for (fixture, printer) in [("gtest", ""), ("gtest", "silent"), ("catch2", ""), ("cts", "")] {
        let mut project = Project::with_faults(fixture, &tests, SKIP);
        if !printer.is_empty() {
            project.env("FAULT_MAIN", printer);
        }
        let outcome = project.run("run --format json").exits(1);
        let expected = [
            "a: passed",
            "b: passed",
            "c: passed",
            "fail: failed",
            "gives_up: skipped",
            "gives_up_last: skipped",
            "streams_it: skipped",
        ];
        assert_eq!(outcome.statuses(), expected, "{fixture} {printer}");
        outcome.prints(r#""reason":"Skipped test due to limited memory""#);
    }
}

#[test]
fn googletest_keeps_its_one_process_and_its_names_are_not_output() {
    let project =
        Project::with_faults("gtest", &["a", "gives_up", "limited"], "output: { skip: limited }")
            .traced();
    let outcome = project.run("run --format json").exits(0);
    assert_eq!(outcome.statuses(), ["a: passed", "gives_up: skipped", "limited: passed"]);
    assert_eq!(project.processes(), [0, 0, 0]);
}

#[test]
fn a_suite_that_only_says_so_is_not_green() {
    Project::with_faults("gtest", &["gives_up"], SKIP).run("run").exits(3).prints("nothing passed");
}

#[test]
fn a_ctest_entry_skips_too() {
    let project = Project::with_suites(&format!("s: {{ kind: ctest, binaries: ., {SKIP} }}"));
    project.write(
        "CTestTestfile.cmake",
        "add_test(a echo fine)\nadd_test(b echo Skipped test due to x)",
    );
    assert_eq!(project.run("run --format json").exits(0).statuses(), ["a: passed", "b: skipped"]);
}
