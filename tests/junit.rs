//! Commands that write `${WAVEGATE_JUNIT}`: real lit, pytest, CTest and GoogleTest, and broken files.

use crate::support::{HEALTH, Project, python_tool};

fn command(words: &str, settings: &str) -> Project {
    Project::with_suites(&format!("s: {{ kind: command, tests: {{ all: {words} }}, {settings} }}"))
}

/// Its command copies this file, and then runs the rest of the script.
fn writing(xml: &str, rest: &str, settings: &str) -> Project {
    let project = command(&format!("[sh, -c, 'cp own.xml $WAVEGATE_JUNIT; {rest}']"), settings);
    project.write("own.xml", xml);
    project
}

const PASSES: &str = r#"<testsuite><testcase name="a"/><testcase name="b"/></testsuite>"#;
const ONE_FAILS: &str = r#"<testsuite><testcase name="a"/>
    <testcase name="b"><failure message="1 &lt; 2"/><skipped/></testcase></testsuite>"#;

#[test]
fn googletest_cases_are_tests() {
    let project = command("[./faults, '--gtest_output=xml:${WAVEGATE_JUNIT}']", "");
    project.fixture("gtest", "faults", &["a", "fail", "skip", "DISABLED_b"]);
    let outcome = project.run("run --format json").exits(1);
    assert_eq!(
        outcome.statuses(),
        ["DISABLED_b: excluded", "a: passed", "fail: failed", "skip: skipped"]
    );
    let row = outcome.test("Faults.fail");
    assert_eq!(row["binary"], "all");
    assert_eq!(row["failure"]["location"]["file"], "tests/fixtures/gtest.cpp");
    assert_eq!(
        row["failure"]["reproduce"],
        "WAVEGATE_JUNIT=junit.xml ./faults --gtest_output=xml:junit.xml"
    );
    assert!(project.read(row["failure"]["log"].as_str().unwrap()).contains("FAILED"));
}

#[test]
fn googletest_that_skips_in_its_environment_is_not_green() {
    let env = "env: { FAULT_ENVIRONMENT: skip, GTEST_OUTPUT: 'xml:${WAVEGATE_JUNIT}' }";
    let project = command("[./faults]", env);
    project.fixture("gtest", "faults", &["a"]);
    assert_eq!(project.run("run --format json").exits(3).statuses(), ["a: skipped"]);
}

#[test]
fn ctest_cases_are_tests() {
    let project = command("[ctest, --output-junit, '${WAVEGATE_JUNIT}']", "");
    project.write(
        "CTestTestfile.cmake",
        "add_test(a true)\nadd_test(b false)\nadd_test(c false)\nadd_test(d true)\nadd_test(e ./missing)
         set_tests_properties(c PROPERTIES SKIP_RETURN_CODE 1)
         set_tests_properties(d PROPERTIES DISABLED ON)",
    );
    let expected = ["a: passed", "b: failed", "c: skipped", "d: excluded", "e: not-run"];
    assert_eq!(project.run("run --format json").exits(1).statuses(), expected);
}

#[test]
fn pytest_cases_are_tests_and_its_early_exit_is_not_green() {
    let project = command("[/usr/bin/python3, -m, pytest, '--junitxml=${WAVEGATE_JUNIT}']", "");
    project.write(
        "test_a.py",
        "import pytest
def test_good(): pass
def test_bad(): assert 2 < 1
def test_error(missing): pass
@pytest.mark.xfail
def test_known(): assert False",
    );
    let outcome = project.run("run --format json").exits(1);
    let expected =
        ["test_bad: failed", "test_error: failed", "test_good: passed", "test_known: skipped"];
    assert_eq!(outcome.statuses(), expected.map(|line| format!("test_a.{line}")));
    assert_eq!(outcome.test("test_a.test_bad")["reason"], "assert 2 < 1");

    let leaving =
        "import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit('bye', returncode=0)";
    project.write("test_a.py", leaving).run("run").exits(3);
}

#[test]
#[ignore = "needs `make suites`"]
fn a_lit_suite_agrees_with_lit() {
    let lit = python_tool("lit");
    let words =
        format!("[{lit}, lit, --filter-out=left, --xunit-xml-output, '${{WAVEGATE_JUNIT}}']");
    let project = command(&words, "");
    let config = "import lit.formats\nconfig.name = 'gpu'\nconfig.suffixes = ['.test']\n\
                  config.test_format = lit.formats.ShTest()";
    project.write("lit/lit.cfg.py", config);
    for (name, text) in [
        ("good", "RUN: true"),
        ("bad", "RUN: echo 'a ]]> b' && false"),
        ("known", "XFAIL: *\nRUN: false"),
        ("mended", "XFAIL: *\nRUN: true"),
        ("needs", "REQUIRES: gfx942\nRUN: true"),
        ("empty", ""),
        ("left", "RUN: true"),
    ] {
        project.write(&format!("lit/sub/{name}.test"), text);
    }
    let own = project
        .shell(&format!("{lit} lit --filter-out=left -o own.json >&2 || cat own.json"))
        .json();
    let line = |test: &serde_json::Value| {
        let status = match test["code"].as_str().unwrap() {
            "PASS" | "XFAIL" => "passed",
            "FAIL" | "XPASS" | "UNRESOLVED" => "failed",
            "UNSUPPORTED" => "skipped",
            "EXCLUDED" => "excluded",
            other => panic!("{other}"),
        };
        format!("{}: {status}", test["name"].as_str().unwrap().replace(" :: sub/", ".sub."))
    };
    let mut expected = Vec::from_iter(own["tests"].as_array().unwrap().iter().map(line));
    let mut statuses = project.run("run --format json").exits(1).statuses();
    for lines in [&mut expected, &mut statuses] {
        lines.retain(|line| !line.ends_with("excluded"));
        lines.sort();
    }
    assert_eq!((statuses.len(), statuses), (6, expected));
}

#[test]
fn without_a_whole_file_of_cases_nothing_passes() {
    for (xml, code, message) in [
        (&PASSES[..PASSES.len() - "</testsuite>".len()], 1, "is cut off or malformed"),
        (&PASSES[..25], 1, "is cut off or malformed"),
        ("", 3, "its JUnit file has no case"),
        (&"<testsuite>".repeat(100_000), 1, "is cut off or malformed"),
        (&format!("{PASSES}{ONE_FAILS}"), 1, "1 < 2"),
        (r#"<testsuites><testsuite tests="3"/></testsuites>"#, 3, "its JUnit file has no case"),
        (r#"<testsuite><testcase name="a" status="ERROR"/></testsuite>"#, 1, "it failed"),
        (r#"<testsuite><testcase name="a" status="queued"/></testsuite>"#, 3, "it has no result"),
        (r#"<testsuite><error/><testcase name="a"/></testsuite>"#, 1, "counts failures"),
        (r#"<testsuite errors="1"><testcase name="a"/></testsuite>"#, 1, "counts failures"),
        (r#"<testsuite><testcase name="a"><skipped/></testcase></testsuite>"#, 3, "nothing passed"),
    ] {
        writing(xml, "", "").run("run").exits(code).prints(message);
    }
    command("[echo, '${WAVEGATE_JUNIT}']", "").run("run").exits(3).prints("it wrote no JUnit file");
}

#[test]
fn a_command_that_goes_wrong_beside_passing_cases_is_a_failure_of_its_own() {
    let outcome = writing(PASSES, "exit 2", "").run("run --format json").exits(1);
    assert_eq!(outcome.statuses(), ["a: passed", "all: failed", "b: passed"]);
    assert_eq!(
        outcome.test("all")["reason"],
        "exited with status 2 (no case that counts has failed)"
    );
    let outcome = writing(PASSES, "kill -SEGV $$", "").run("run --format json").exits(1);
    assert_eq!(outcome.statuses(), ["all: crashed"]);
}

#[test]
fn a_failed_case_fails_whatever_the_exit_status_unless_it_is_disabled() {
    let outcome = writing(ONE_FAILS, "", "").run("run --format json").exits(1);
    assert_eq!(outcome.test("b")["reason"], "1 < 2");
    let goes_on =
        r#"<testsuite><testcase name="b"><failure/></testcase><testcase name="a"/></testsuite>"#;
    let project = writing(goes_on, "exit 1", "disabled: [{ tests: [b], reason: known }]");
    assert_eq!(project.run("run --format json").exits(0).statuses(), ["a: passed", "b: excluded"]);
    for rest in
        ["exit 134", "echo ! stopping after 1 failures; exit 1", "echo LeakSanitizer: 4; exit 1"]
    {
        writing(goes_on, rest, "disabled: [{ tests: [b] }]").run("run").exits(1);
    }
}

#[test]
fn a_disabled_failure_that_comes_last_needs_a_sign_that_the_tool_did_not_stop_there() {
    writing(ONE_FAILS, "exit 1", "disabled: [{ tests: [b] }]").run("run").exits(1);

    let disabled = "disabled: [{ tests: ['*fail'] }]";
    let project = command("[./faults, '--gtest_output=xml:${WAVEGATE_JUNIT}']", disabled);
    project.fixture("gtest", "faults", &["a", "fail"]).run("run").exits(0);

    let project =
        command("[/usr/bin/python3, -m, pytest, '--junitxml=${WAVEGATE_JUNIT}']", disabled);
    project.write("test_a.py", "def test_a(): pass\ndef test_fail(): assert 0").run("run").exits(0);
    project.write("test_b.py", "def test_b(): assert 0");
    project.write("pytest.ini", "[pytest]\naddopts = -x").run("run").exits(1);
}

#[test]
fn a_disabled_failure_hides_nothing_else_that_the_file_or_the_tool_shows() {
    let cases = r#"<testcase name="b"><failure/></testcase><testcase name="a"/>"#;
    for file in [
        format!(r#"<testsuite failures="1" errors="1">{cases}</testsuite>"#),
        format!(r#"<testsuite tests="3">{cases}</testsuite>"#),
        format!(r#"<testsuite><error message="no device"/>{cases}</testsuite>"#),
        format!(r#"<testsuite><testcase><failure/></testcase>{cases}</testsuite>"#),
    ] {
        writing(&file, "exit 1", "quarantine: [{ tests: [b, '(*)'], reason: r }]")
            .run("run")
            .exits(1);
    }
    let disabled = "disabled: [{ tests: ['*fail'] }]";
    let gtest = "./faults --gtest_output=xml:$WAVEGATE_JUNIT";
    for script in [
        format!("GTEST_FAIL_FAST=1 {gtest}"),
        format!("FAULT_ENVIRONMENT=bad-tear-down {gtest}"),
        // Only its output would tell of a suite's tear-down.
        format!("{gtest} >/dev/null"),
    ] {
        let project = command(&format!("[sh, -c, '{script}']"), disabled);
        project.fixture("gtest", "faults", &["a", "fail", "b"]).run("run").exits(1);
    }
    let project =
        command("[sh, -c, 'ctest $(cat flags) --output-junit $WAVEGATE_JUNIT']", disabled);
    let tree = "add_test(a sleep 0.3)\nadd_test(fail false)\nadd_test(b true)\nadd_test(c true)";
    project.write("CTestTestfile.cmake", tree).write("flags", "-j2").run("run").exits(0);
    project.shell("rm -r Testing").exits(0);
    project.write("flags", "-j2 --stop-on-failure").run("run").exits(1);
}

#[test]
fn a_retry_makes_only_the_case_flaky_and_some_attempt_must_pass_whole() {
    let project = writing(ONE_FAILS, "cp next.xml own.xml", "");
    project.write("next.xml", PASSES);
    assert_eq!(
        project.run("run --retries 1 --format json").exits(0).statuses(),
        ["a: passed", "b: flaky"]
    );
    let twice = format!("<testsuites>{PASSES}{ONE_FAILS}</testsuites>");
    let outcome = project.write("own.xml", twice).run("run --format json").exits(1);
    assert_eq!(
        outcome.statuses(),
        ["a (1): passed", "a (2): passed", "b (1): passed", "b (2): failed"]
    );
    project
        .write("own.xml", ONE_FAILS)
        .write("next.xml", r#"<testsuite><testcase name="b"/></testsuite>"#);
    project.write(
        "wavegate.yml",
        project.read("wavegate.yml").replace("own.xml'", "own.xml; exit 1'"),
    );
    project.run("run --retries 1").exits(1);
}

#[test]
fn a_resumed_command_forgets_the_case_that_was_cut_short() {
    let project = writing(r#"<testsuite><testcase name="a"/><testcase/></testsuite>"#, "", "");
    project.run("run").exits(3);
    let resumed = project.write("own.xml", PASSES).run("run --resume --format json");
    assert_eq!(resumed.exits(0).statuses(), ["a: passed", "b: passed"]);
}

#[test]
fn a_skipped_case_counts_only_if_its_gpu_was_healthy_afterwards() {
    let suite = "s: { kind: command, tests: { all: [./all, '${WAVEGATE_JUNIT}'] } }";
    let project = Project::with_gpus(&["gfx942"; 2], HEALTH, suite);
    project
        .write("0.xml", ONE_FAILS.replace("<failure message=\"1 &lt; 2\"/>", ""))
        .write("1.xml", ONE_FAILS);
    project.script("all", "mkdir -p bin; touch bin/wedged-0; cat $HIP_VISIBLE_DEVICES.xml > $1");
    assert_eq!(project.run("run --format json").exits(1).statuses(), ["a: passed", "b: failed"]);
}

#[test]
fn history_knows_the_cases_and_the_time_of_their_command() {
    let project = writing(PASSES, "", "");
    project.run("run").exits(0);
    project.run("history record --history h.db").exits(0);
    let again = project.run("run --history h.db --format json").exits(0).json();
    assert_eq!(again["vanished"], serde_json::json!([]));
    assert!(
        project.run("plan --history h.db --format json").json()["shards"][0]["estimate_s"]
            .is_number()
    );
    project.write("own.xml", r#"<testsuite><testcase name="a"/></testsuite>"#);
    assert_eq!(project.run("run --history h.db --format json").json()["vanished"][0]["name"], "b");
}

#[test]
fn a_secret_in_a_case_is_masked() {
    let mut project = writing(&ONE_FAILS.replace("1 &lt; 2", "it is hunter2hunter2"), "", "");
    project.env("MY_TOKEN", "hunter2hunter2").run("run").exits(1).prints("it is ***");
    project.shell("! grep -r hunter2 wavegate-results").exits(0);
}
