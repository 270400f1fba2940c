//! `expected`, `accept` and `compare`.

mod compare;
mod files;
mod signatures;

use serde_json::json;

use crate::support::{HEALTH, Outcome, Project};

const FILE: &str = "ci/cpu_linux.txt";

fn expecting(project: Project) -> Project {
    project.write("wavegate.yml", project.read("wavegate.yml") + "\nexpected: ci\n");
    project
}

/// With its first results accepted.
fn accepted(project: Project) -> Project {
    let project = expecting(project);
    project.run("run").exits(1);
    project.run("accept").exits(0);
    project.run("run").exits(0);
    project
}

fn with_tests(tests: &[&str]) -> Project {
    accepted(Project::with_faults("gtest", tests, ""))
}

fn lines(project: &Project, file: &str) -> Vec<String> {
    let text = project.read(file);
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(Into::into).collect()
}

/// As `sort name`.
fn differences(outcome: &Outcome) -> Vec<String> {
    let report = outcome.json();
    let line = |it: &serde_json::Value| format!("{} {}", it["sort"], it["name"]).replace('"', "");
    report["differences"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn one_command_leads_from_red_to_green() {
    let project = expecting(Project::with_faults("gtest", &["skip", "a", "segv", "fail"], ""));
    let red = project.run("run").exits(1).prints("If these results are right: wavegate accept\n");
    assert!(red.stdout.starts_with("Newly failing\n"), "{}", red.stdout);
    project.run("accept").exits(0).prints("accepted 3 changes; commit ci/cpu_linux.txt");
    assert_eq!(
        lines(&project, FILE),
        [
            "faults faults Faults.fail failed gtest.cpp: answer == 42",
            "faults faults Faults.segv crashed SIGSEGV",
            "faults faults Faults.skip skipped"
        ]
    );
    project.run("accept").exits(0).prints("nothing to accept");
    let green = project.run("run").exits(0).prints("passed: 1 passed, 3 as expected");
    assert!(!green.stdout.contains("Faults."), "{}", green.stdout);
    let row = project.run("report --format json").test("Faults.fail");
    assert_eq!(json!([row["excused"], row["gating"]]), json!(["expected", false]));
}

#[test]
fn every_sort_of_difference_is_red_and_leads_every_format() {
    let project = expecting(Project::with_faults("gtest", &["a", "fail", "four", "skip", "b"], ""));
    let file = "faults faults Faults.four crashed\nfaults faults Faults.a skipped\nfaults faults Faults.c skipped";
    let outcome = project.write(FILE, file).run("run --format json").exits(1);
    assert_eq!(
        differences(&outcome),
        [
            "newly-failing Faults.fail",
            "failing-in-another-way Faults.four",
            "newly-skipped Faults.skip",
            "fixed Faults.a",
            "gone Faults.c"
        ]
    );
    let markdown =
        project.run("report --format markdown").exits(1).prints("wavegate accept").stdout;
    assert!(markdown.find("Gone").unwrap() < markdown.find("#### 1 test").unwrap(), "{markdown}");
    project.run("report --format html").prints(r#""title":"Fixed""#);
    project.run("accept").exits(0);
    project.run("run").exits(0);

    for line in
        ["faults faults Faults.a skipped", "faults other Faults.a skipped", "old faults a skipped"]
    {
        let file = project.read(FILE);
        project.write(FILE, format!("{file}{line}")).run("run").exits(1);
        project.run("report --format junit").exits(1).prints(r#"errors="1""#);
        project.run("accept").exits(0);
        assert_eq!(project.read(FILE), file);
    }
}

#[test]
fn the_lines_of_tests_that_were_not_selected_stay() {
    let project = with_tests(&["a", "fail_1", "fail_2", "fail_3"]);
    let before = project.read(FILE);
    project.fixture("gtest", "bin/faults", &["a", "fail_1", "fail_2"]);
    project.run("run --filter '*.a' --filter '*_1'").exits(0);
    project.run("accept").exits(0);
    assert_eq!(project.read(FILE), before);
    project.run("run --filter '*.a' --filter '*_3'").exits(1).prints("1 gone");
}

#[test]
fn the_plan_carries_them_and_accept_takes_every_runners_artifacts() {
    let project = Project::with_faults("gtest", &["a", "b", "c", "fail", "skip"], "");
    let runners = "one: { platform: cpu_linux, shards: 2 }, two: { platform: cpu_linux }";
    project.write("wavegate.yml", project.read("wavegate.yml").replace("cpu_linux:", runners));
    let project = expecting(project);
    let run_all = |exits: &[i32]| {
        project.run("plan --out got/plan/plan.json").exits(0);
        project.shell("mv ci hidden || true");
        for (runner, shard) in [("one", "1/2"), ("one", "2/2"), ("two", "1/1")] {
            let out = format!("got/{runner}{}", &shard[..1]);
            let args = format!("--runner {runner} --shard {shard} --out {out}");
            let code = project.run(&format!("run --plan got/plan/plan.json {args}")).code;
            assert!(exits.contains(&code.unwrap()));
        }
    };
    run_all(&[0, 1]);
    project.run("report got").exits(1).prints("wavegate accept got\n");
    project.run("accept got").exits(0).prints("commit ci/one.txt, ci/two.txt");
    run_all(&[0]);
    project.run("report got").exits(0).prints("4 as expected");
}

#[test]
fn incomplete_results_are_refused() {
    let project =
        expecting(Project::with_faults("gtest", &["a", "b", "c", "fail_1", "fail_2"], ""));
    project.run("run --shards 2").exits(1);
    project.shell("rm -r wavegate-results/*1of2").exits(0);
    project.run("accept").exits(3).warns("the results are incomplete");
    // As on a machine that has lost its driver.
    project.fixture("gtest", "bin/faults", &["skip_1", "skip_2"]).run("run").exits(1);
    project.run("accept").exits(3).warns("nothing passed");
    assert!(!project.path("ci").exists());
}

#[test]
fn a_flake_an_unrun_test_and_a_bad_exit_are_never_accepted() {
    let needs = "needs: [{ tests: '*.later', after: '*.fail' }]";
    let project =
        expecting(Project::with_faults("gtest", &["a", "once", "atexit", "fail", "later"], needs));
    project.run("run --isolate --retries 1").exits(1);
    let outcome = project.run("accept").exits(0).prints("Faults.once on cpu_linux, which is flaky");
    outcome.prints("failed outside any test").prints("1 test that did not run");
    assert_eq!(lines(&project, FILE), ["faults faults Faults.fail failed gtest.cpp: answer == 42"]);
}

#[test]
fn a_failure_with_a_bad_tear_down_after_it_is_not_accepted() {
    let mut project = expecting(Project::with_faults("gtest", &["fail"], ""));
    project.env("FAULT_ENVIRONMENT", "bad-tear-down").run("run").exits(1);
    project.run("accept").prints("failed outside any test");
    assert!(!project.path(FILE).exists());
}

#[test]
fn a_line_that_is_newer_than_the_run_stays() {
    let project = with_tests(&["a", "fail"]);
    project.write(FILE, project.read(FILE) + "faults faults Faults.new failed # pulled since\n");
    project.run("accept").exits(0);
    assert!(project.read(FILE).contains("pulled since"));
}

#[test]
fn an_expected_failure_hides_no_bad_exit_and_a_suite_needs_a_pass() {
    let mut project = with_tests(&["a", "fail"]);
    project.fixture("gtest", "bin/faults", &["a", "quitatexit", "fail"]).run("run").exits(1);
    project.fixture("gtest", "bin/faults", &["fail"]).run("run").exits(3).prints("1 excused");
    project.fixture("gtest", "bin/faults", &["a", "fail"]);
    project.env("FAULT_ENVIRONMENT", "bad-tear-down").run("run").exits(1).prints("in another way");
}

#[test]
fn many_expected_failures_share_a_process_with_each_other_only() {
    let names = Vec::from_iter((0..60).map(|n| format!("{}_{n}", ["fail", "pass"][n % 2])));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    for fixture in ["gtest", "catch2"] {
        let project = accepted(Project::with_faults(fixture, &names, "")).traced();
        project.run("run").exits(0);
        assert_eq!(project.trace().len(), 60);
        let journal = project.read("wavegate-results/cpu_linux-1of1/events.jsonl");
        assert!(journal.matches(r#"{"ended""#).count() <= 4, "{journal}");
    }
}

#[test]
fn a_line_holds_on_its_own_architecture_and_in_its_own_tier() {
    let suite = "s: { kind: gtest, binaries: t, overrides: { tier_big: { env: { SIZE: big } }, tier_slow: { timeout: 1h } } }";
    let project = Project::with_gpus(&["gfx942"], HEALTH, suite);
    project.fixture("gtest", "t", &["a", "fail"]);
    let project = accepted(project);
    project.run("run --tier slow").exits(0);
    project.run("run --tier big").exits(1).prints("1 newly failing");
    project.run("accept").exits(0);
    project.write("agents", project.read("agents").replace("gfx942", "gfx90a"));
    project.run("run").exits(1).prints("failed: 1 newly failing\n");
    project.run("accept").exits(0);
    let identities = lines(&project, "ci/amd_linux.txt")
        .join("\n")
        .replace(" failed gtest.cpp: answer == 42", "");
    assert_eq!(
        identities,
        "s t Faults.fail arch=gfx90a\ns t Faults.fail arch=gfx942\ns t Faults.fail arch=gfx942 tier=big"
    );
}

#[test]
fn a_case_is_known_by_its_entry_whichever_entries_are_selected() {
    let project = Project::with_suites("s: { kind: ctest, binaries: ., cases: true }");
    let tree = "add_test(one ./t)\nadd_test(two ./t --gtest_filter=Faults.*)";
    project.fixture("gtest", "t", &["a", "fail"]).write("CTestTestfile.cmake", tree);
    let project = accepted(project);
    assert_eq!(lines(&project, FILE).len(), 2);
    project.run("run --filter two").exits(0);
}

#[test]
fn a_commands_cases_have_lines_and_the_command_has_none() {
    let project = Project::with_suites(
        "s: { kind: command, tests: { all: [./t, '--gtest_output=xml:${WAVEGATE_JUNIT}'] } }",
    );
    project.fixture("gtest", "t", &["fail", "skip", "a"]);
    let mut project = accepted(project);
    assert_eq!(
        lines(&project, FILE),
        ["s all Faults.fail failed gtest.cpp: answer == 42", "s all Faults.skip skipped"]
    );
    let gone = project.fixture("gtest", "t", &["fail", "a"]).run("run --format json").exits(1);
    assert_eq!(differences(&gone), ["gone Faults.skip"]);
    project.run("accept").exits(0);
    project.env("FAULT_START_UP", "doom").run("run").exits(1);
    project.run("accept").exits(0).prints("Not accepted");
    project.run("run").exits(1);
}

#[test]
fn a_quarantined_test_may_do_anything_and_known_failures_excuse_nothing() {
    let settings = "known-failures: warn, quarantine: [{ tests: '*_q', reason: r }]";
    let project =
        expecting(Project::with_faults("gtest", &["a", "skip_q", "fail_q", "fail"], settings));
    project.run("run").exits(1);
    project.run("history record --history h.db").exits(0);
    let outcome = project.run("run --history h.db --format json").exits(1);
    assert_eq!(differences(&outcome), ["newly-failing Faults.fail"]);
}
