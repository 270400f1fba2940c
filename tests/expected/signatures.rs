//! What makes two failures the same, with the real frameworks. `$HOW` says how a test goes wrong.

use std::collections::HashSet;

use super::{FILE, accepted, expecting, lines};
use crate::support::{Project, python_tool};

/// Each of `ways` has a signature of its own, whatever the values that are measured.
fn assert_told_apart(project: Project, ways: &[&str]) {
    let mut project = expecting(project);
    let mut seen = HashSet::new();
    for way in ways {
        project.env("HOW", way).env("VALUE", "1.5").run("run").exits(1);
        project.run("accept").exits(0);
        assert!(seen.insert(lines(&project, FILE)), "{way}: {}", project.read(FILE));
        project.env("VALUE", "-2071e-9").run("run").exits(0);
    }
}

const CHECKS: [&str; 3] = ["sum", "slow", "sum+slow"];

#[test]
fn googletest() {
    let project = Project::with_faults("gtest", &["a", "varied"], "");
    assert_told_apart(
        project,
        &[&CHECKS[..], &["inner+sum", "throw", "segv", "abort", "exit"]].concat(),
    );
}

#[test]
fn catch2() {
    let project = Project::with_faults("catch2", &["a", "varied"], "");
    assert_told_apart(
        project,
        &[&CHECKS[..], &["inner+sum", "throw", "segv", "abort", "exit"]].concat(),
    );
}

fn assert_reporters_agree(fixture: &str) {
    for way in ["sum+slow", "inner+sum", "throw", "give-up"] {
        let mut project = Project::with_faults(fixture, &["a", "varied"], "");
        project.env("HOW", way).env("VALUE", "1").run("run").exits(1);
        let journal = project.read("wavegate-results/cpu_linux-1of1/events.jsonl");
        let events =
            journal.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        let checks = events.filter_map(|event| {
            Some(event["attempt"]["detail"]["checks"].as_str()?.replace(' ', ""))
        });
        let checks = Vec::from_iter(checks);
        assert!(matches!(&checks[..], [shared, alone] if shared == alone), "{way}: {checks:#?}");
    }
}

#[test]
fn both_reporters_of_catch2_give_one_signature() {
    assert_reporters_agree("catch2");
}

#[test]
#[ignore = "needs Catch2 3"]
fn both_reporters_of_catch2_3_give_one_signature() {
    assert_reporters_agree("catch2-3");
}

#[test]
#[ignore = "needs `make suites`"]
fn pytest() {
    let python = python_tool("python");
    let project =
        Project::with_suites(&format!("s: {{ kind: pytest, binaries: t, python: {python} }}"));
    project.write(
        "t/test_a.py",
        r#"
import os, pytest
how, value = os.environ["HOW"], float(os.environ["VALUE"])

def near(got):
    assert got == 0

@pytest.fixture
def device():
    near(value if how == "fixture" else 0)

def test_ok(): pass

def test_varied(device, subtests, tmp_path):
    near(value if how == "sum" else 0)
    near(value if how == "slow" else 0)
    for size in "12":
        with subtests.test(size=size):
            near(value if size in how else 0)
    if how == "throw":
        raise ValueError(f"{value} in {tmp_path} at {id(tmp_path):#x}")
    if how in ("lost", "busy"):
        raise ValueError("no launch") from OSError(how)
"#,
    );
    assert_told_apart(
        project,
        &["fixture", "sum", "slow", "1", "2", "12", "throw", "lost", "busy"],
    );
}

#[test]
#[ignore = "needs `make suites`"]
fn a_file_that_cannot_be_collected_keeps_its_lines() {
    let python = python_tool("python");
    let project =
        Project::with_suites(&format!("s: {{ kind: pytest, binaries: t, python: {python} }}"));
    project.write("t/test_a.py", "def test_ok(): pass");
    project.write("t/test_b.py", "def test_bad(): assert 0");
    let project = accepted(project);
    for start in ["import nope", "import pytest; pytest.importorskip('nope')"] {
        project.write("t/test_b.py", format!("{start}\ndef test_bad(): assert 0"));
        project.run("run").exits(1);
        project.run("accept");
        assert!(project.read(FILE).contains("test_bad"), "{start}");
    }
}

#[test]
fn a_whole_entry_goes_by_its_exit_and_the_cases_that_it_printed() {
    let script = r#"case $HOW in 3|4) exit $HOW;; *) echo $HOW | tr + '\n' > t.cases; ./t;; esac"#;
    for (suite, fixture) in [
        ("s: { kind: ctest, binaries: . }", "gtest"),
        ("s: { kind: command, tests: { a: [./run], b: ['true'] } }", "catch2"),
    ] {
        let project = Project::with_suites(suite);
        project.write("CTestTestfile.cmake", "add_test(a ./run)\nadd_test(b true)");
        project.script("run", script).fixture(fixture, "t", &[]);
        assert_told_apart(project, &["3", "4", "fail_1+a", "fail_2+a", "fail_1+fail_2"]);
    }
}
