//! Retries, pinning, allowances and resuming must not make a run greener than the suite's own runner.
//! `ctest/liberties.rs` has those of CTest's trees.

use serde_json::json;

use crate::support::Project;

#[test]
fn a_second_chance_counts_only_where_it_was_asked_for() {
    for (settings, flags, code) in [
        ("", "", 1),
        ("", "--retries 1", 0),
        ("flaky: warn", "", 0),
        ("flaky: fail", "--retries 1", 1),
    ] {
        let project = Project::with_faults("gtest", &["a", "once"], settings);
        let report = project.run(&format!("run --format json {flags}")).exits(code);
        assert_eq!(report.test("Faults.once")["status"], "flaky");
    }
}

#[test]
fn failed_runs_a_gating_flake_in_the_company_that_broke_it() {
    let project = Project::with_faults("gtest", &["poison", "a", "mine"], "");
    project.run("run").exits(1);
    project.run("run --failed").exits(1);
}

#[test]
fn a_retry_by_the_tool_itself_is_a_flake() {
    let xml =
        r#"<testsuite><testcase name="a"><flakyFailure message="1 != 2"/></testcase></testsuite>"#;
    for (settings, code) in [("", 0), ("flaky: fail", 1)] {
        let project = Project::with_suites(&format!(
            "s: {{ kind: command, tests: {{ all: [cp, own.xml, '${{WAVEGATE_JUNIT}}'] }}, {settings} }}"
        ));
        let row = project.write("own.xml", xml).run("run --format json").exits(code).test("a");
        assert_eq!([&row["status"], &row["reason"]], ["flaky", "1 != 2"]);
    }
}

#[test]
fn a_skip_in_a_commands_junit_is_tried_with_every_gpu() {
    let suite =
        "s: { kind: command, tests: { all: [./unit, '--gtest_output=xml:${WAVEGATE_JUNIT}'] } }";
    let mut project = Project::with_gpus(&["gfx942"; 2], "", suite);
    project.env("HIP_VISIBLE_DEVICES", "0,1").fixture("gtest", "unit", &["a", "peerfail"]);
    let report = project.run("run --format json").exits(1);
    assert_eq!(report.statuses(), ["a: passed", "peerfail: failed"]);
}

#[test]
fn a_command_inherits_no_variable_that_drops_its_cases() {
    let mut project = Project::with_suites("s: { kind: command, tests: { all: [./unit] } }");
    project.fixture("gtest", "unit", &["a", "fail"]);
    project.env("GTEST_FILTER", "*.a").run("run").exits(1);
}

#[test]
fn no_planned_test_may_be_absent_unless_the_config_allows_it() {
    let names = Vec::from_iter((0..20).map(|number| format!("t{number}")));
    for (settings, code) in [("", 3), ("max-absent: 10%", 0)] {
        let built = Vec::from_iter(names[1..].iter().map(String::as_str));
        let project =
            Project::with_faults("catch2", &built, &format!("manifests: all.yaml, {settings}"));
        project.write("all.yaml", format!("all: {{ {}: }}", names.join(":, ")));
        project.run("run").exits(code).prints("1 absent");
    }
}

#[test]
fn the_verdict_line_counts_tests_that_have_vanished() {
    let project = Project::with_faults("gtest", &["a", "b"], "");
    project.run("run").exits(0);
    project.run("history record --history h.db").exits(0);
    project.fixture("gtest", "bin/faults", &["a"]);
    let report = project.run("run --history h.db").exits(0).stdout;
    assert!(report.lines().last().unwrap().contains("1 vanished"), "{report}");
}

#[test]
fn among_mixed_gpus_a_test_goes_to_one_that_it_is_not_disabled_on() {
    let suite =
        "s: { kind: gtest, binaries: unit, disabled: [{ tests: '*.fail', targets: [gfx1100] }] }";
    let project = Project::with_gpus(&["gfx1100", "gfx942"], "", suite);
    project.fixture("gtest", "unit", &["a", "b", "fail"]);
    let row = project.run("run --format json").exits(1).test("Faults.fail");
    assert_eq!(row["devices"], json!(["1"]));
}

#[test]
fn passes_are_resumed_only_with_the_same_flags_and_the_same_libraries() {
    let project = Project::with_suites("s: { kind: command, tests: { a: [./app]} }");
    let library =
        |answer| format!("echo 'int f() {{ return {answer}; }}' | cc -shared -xc - -o libf.so");
    let app =
        "echo 'int f(); int main() { return f(); }' | cc -xc - -L. -lf -Wl,-rpath,$PWD -o app";
    project.shell(&format!("{}; {app}", library(0))).exits(0);
    project.run("run").exits(0);
    project.run("run --resume --isolate").exits(2).warns("--isolate");
    project.shell(&library(1)).exits(0);
    project.run("run --resume").exits(3).prints("libf.so");
    project.shell(&library(0)).exits(0);
    project.run("run --resume").exits(0);
}
