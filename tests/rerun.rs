//! `run --failed` and `run --repeat`.

use serde_json::json;

use crate::support::{Outcome, Project};

/// The rows that were not left out.
fn selected(report: &Outcome) -> Vec<String> {
    report.statuses().into_iter().filter(|line| !line.ends_with("excluded")).collect()
}

#[test]
fn failed_runs_exactly_those_names_whatever_they_hold() {
    let tests =
        ["once * a", "once ? a", "once b a", "once [b], x - c", "once [b], x", "twin\t[failing]"];
    let project =
        Project::with_suites("s: { kind: catch2, binaries: [bin/a, bin/b], isolate: true }");
    project.fixture("catch2", "bin/a", &tests).fixture("catch2", "bin/b", &["twin"]);
    project.write("bin/once b a.seen", "").write("bin/once [b], x - c.seen", "");
    project.run("run").exits(1);
    let again = project.run("run --failed --format json").exits(1);
    let expected = ["once * a: passed", "once ? a: passed", "once [b], x: passed", "twin: failed"];
    assert_eq!(selected(&again), expected);
    assert_eq!(selected(&project.run("run --failed --format json")), ["twin: failed"]);
}

#[test]
fn failed_takes_a_download_with_lost_shards_and_keeps_its_tier_and_runner() {
    let project = Project::new();
    project.write(
        "wavegate.yml",
        "runners: { one: { platform: cpu_linux }, two: { platform: cpu_linux } }
suites:
  lost: { kind: gtest, binaries: bin/lost, job: {} }
  tiered:
    kind: command
    tests: { a: [sh, -c, 'test $WAVEGATE_TIER != quick'], 'a[1]': ['true'] }
    overrides: { tier_quick: { timeout: 1m } }",
    );
    project.fixture("gtest", "bin/lost", &["x", "y"]);
    project.run("plan --tier quick --out plan.json").exits(0);
    project.run("run --plan plan.json --runner one --shard 1/1 --out got/one").exits(1);
    project.run("run --plan plan.json --runner two --job lost --out got/two").exits(0);

    let one = project.run("run --failed got --runner one --format json").exits(1);
    assert_eq!(selected(&one), ["a: failed", "x: passed", "y: passed"]);
    let two = project.run("run --failed got --runner two --format json").exits(1);
    assert_eq!(selected(&two), ["a: failed", "a[1]: passed"]);
}

#[test]
fn failed_brings_prerequisites_and_runs_the_command_of_a_case() {
    let project = Project::with_faults(
        "catch2",
        &["first", "fail", "other"],
        "needs: [{ tests: fail, after: first }]",
    );
    project.run("run").exits(1);
    assert_eq!(
        selected(&project.run("run --failed --format json")),
        ["fail: failed", "first: passed"]
    );

    let project = Project::with_suites(
        "s: { kind: command, tests: { all: [./run, '${WAVEGATE_JUNIT}'], b: ['true'] } }",
    );
    project.script(
        "run",
        r#"echo '<testsuite><testcase name="b"><failure/></testcase></testsuite>' >$1"#,
    );
    project.run("run").exits(1);
    assert_eq!(selected(&project.run("run --failed --format json")), ["b: failed"]);
}

#[test]
fn failed_is_not_green_when_it_has_nothing_to_run_or_cannot_find_a_test() {
    let project = Project::with_faults("gtest", &["pass", "once", "fail"], "isolate: true");
    project.run("run --failed").exits(2).warns("there are no results in wavegate-results");
    project.run("run").exits(1);
    project.fixture("gtest", "bin/faults", &["pass", "once"]);
    project
        .run("run --failed")
        .exits(3)
        .prints("1 test that --failed was to run cannot be found here, or cannot run: Faults.fail");
    project.run("run").exits(0);
    project.run("run --failed").exits(2).warns("no test failed or was left unrun on cpu_linux");
}

#[test]
fn failed_is_not_green_when_a_failure_is_turned_off_here_or_gone_from_its_junit() {
    let project = Project::new();
    let configure = |a: &str, b: &str| {
        let suites = format!(
            "a: {{ kind: gtest, binaries: bin/a, isolate: true, {a} }},
             b: {{ kind: command, tests: {{ all: [./run, '${{WAVEGATE_JUNIT}}'] }}, {b} }}"
        );
        project.write("wavegate.yml", format!("runners: {{ cpu_linux: }}\nsuites: {{ {suites} }}"));
    };
    let report =
        |cases| project.script("run", &format!("echo '<testsuite>{cases}</testsuite>' >$1"));
    configure("", "");
    project.fixture("gtest", "bin/a", &["once", "fail"]);
    report(r#"<testcase name="x"/><testcase name="y"><failure/></testcase>"#);
    project.run("run --out first").exits(1);

    configure("disabled: [{ tests: Faults.fail, reason: r }]", "");
    report(r#"<testcase name="x"/>"#);
    let outcome = project.run("run --failed first").exits(3);
    outcome.prints("or cannot run: Faults.fail").prints("or cannot run: y");

    configure("", "platforms: amd");
    project.run("run --failed first").exits(2).warns("suite b has failures in first, and does not");
    project.run("run --failed first --suite a").exits(1);
}

#[test]
fn failed_remembers_the_failures_that_a_narrower_run_left_out() {
    let project = Project::with_suites(
        "a: { kind: catch2, binaries: bin/a, isolate: true }, b: { kind: command, tests: { c: ['false'] } }",
    );
    project.fixture("catch2", "bin/a", &["once", "fail", "pass"]).run("run").exits(1);
    project.run("run --failed --suite a --filter once").exits(0);
    let again = project.run("run --failed --format json").exits(1);
    assert_eq!(selected(&again), ["c: failed", "fail: failed"]);
}

#[test]
fn failed_tells_an_entry_that_is_filtered_out_from_one_that_is_turned_off() {
    let project = Project::with_suites(
        "a: { kind: catch2, binaries: bin/a, manifests: g.yaml }, b: { kind: command, tests: { c: [test, -e, fixed] } }",
    );
    project.fixture("catch2", "bin/a", &["fail - int"]).write("g.yaml", "g:\n  fail:\n");
    project.run("run --out first").exits(1);
    project.write("fixed", "").run("run --failed first --filter c").exits(0);
    project.write("g.yaml", "g:\n  fail: { disabled: [linux] }\n");
    project.run("run --failed first").exits(3).prints("or cannot run: fail - int");
}

#[test]
fn repeat_counts_no_skip_as_a_run_and_is_never_recorded() {
    for skips_if in ["-e", "! -e"] {
        let project =
            Project::with_suites("s: { kind: command, skip-code: 77, tests: { a: [./run] } }");
        project.script(
            "run",
            &format!("[ {skips_if} seen ] && status=77; touch seen; exit ${{status:-0}}"),
        );
        project.run("run --repeat 2").exits(0).prints("a failed 0 of 1 run (0%); it skipped");
        project.run("history record --history h.db").exits(2).warns("nor those of --repeat");
    }
}

#[test]
fn repeat_runs_each_test_so_many_times_and_one_failure_fails_the_run() {
    let settings = "quarantine: [{ tests: once, reason: r }]";
    let project = Project::with_faults("catch2", &["pass", "once"], settings).traced();
    let report = project.run("run --repeat 4 --format json").exits(1);
    assert_eq!(project.trace().len(), 8);
    let row = report.test("once");
    assert_eq!(json!([row["status"], row["failure_rate"]]), json!(["failed", 0.25]));
    assert_eq!(report.test("pass")["failure_rate"], 0.0);
    project
        .run("report")
        .exits(1)
        .prints("once failed 1 of 4 runs (25%)")
        .prints("1 test failed 0 of 4 runs");

    let again = project.run("run --failed --repeat 3 --format json").exits(0);
    assert_eq!(again.test("once")["attempts"], json!(["passed", "passed", "passed"]));
    project.run("run --repeat 0").exits(2);
}

#[test]
fn a_test_that_always_fails_or_ends_badly_is_repeated_too() {
    let project = Project::with_faults("gtest", &["pass", "fail", "atexit", "skip"], "");
    let report = project.run("run --repeat 3 --format json").exits(1);
    for name in ["fail", "atexit", "skip"] {
        assert_eq!(report.test(&format!("Faults.{name}"))["attempts"].as_array().unwrap().len(), 3);
    }
}

#[test]
fn overlapping_repeats_are_not_spent_on_skips_for_lack_of_gpus() {
    let mut project = Project::with_gpus(&["gfx942"; 2], "", "s: { kind: gtest, binaries: t }");
    project.env("HIP_VISIBLE_DEVICES", "0,1").fixture("gtest", "t", &["twogpus"]);
    project.run("run --repeat 6 --jobs 4").exits(0).prints("failed 0 of 5 runs");
}

#[test]
fn a_failure_that_was_not_tried_alone_runs_again_with_its_binary() {
    let mut tests = Vec::new();
    for number in 0..6 {
        tests.extend([format!("fail_{number}"), format!("pass_{number}")]);
    }
    tests.extend(["poison", "victim"].map(String::from));
    let mut tests = Vec::from_iter(tests.iter().map(String::as_str));
    let project = Project::with_faults("gtest", &tests, "");
    project.run("run").exits(1).prints("Faults.victim on cpu_linux · not tried alone");

    tests.retain(|name| !name.starts_with("fail"));
    project.fixture("gtest", "bin/faults", &tests);
    assert_eq!(
        project.run("run --failed --format json").exits(1).test("Faults.victim")["status"],
        "flaky"
    );
}

#[test]
fn repeat_stops_at_so_many_failures() {
    let project = Project::with_suites("s: { kind: command, tests: { a: [./run] } }");
    project.script("run", "echo >> runs; [ $(($(wc -l < runs) % 5)) != 0 ]");
    project.run("run --repeat 1000 --max-failures 2").exits(1).prints("a failed 2 of 10 runs");
    assert_eq!(project.read("runs").len(), 10);
}

#[test]
fn repeats_of_one_test_overlap_as_far_as_jobs_and_its_locks_allow() {
    // Each run waits for two more to begin, or gives up.
    let together = "echo >> begun; for n in $(seq $WAIT); do
        [ $(wc -l < begun) -ge 3 ] && exit; sleep 0.01; done; exit 1";
    for (settings, flags, wait, code) in [
        ("", "-j3", 6000, 0),
        ("", "", 10, 1),
        ("needs: [{ tests: a, locks: [file] }]", "-j3", 10, 1),
    ] {
        let suite = format!("s: {{ kind: command, tests: {{ a: [./run] }}, {settings} }}");
        let mut project = Project::with_suites(&suite);
        project.env("WAIT", wait).script("run", together);
        let row =
            project.run(&format!("run --repeat 7 {flags} --format json")).exits(code).test("a");
        assert_eq!(row["attempts"].as_array().unwrap().len(), 7);
        assert_eq!(project.read("begun").len(), 7);
    }
}
