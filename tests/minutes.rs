//! Nothing runs twice, and no GPU waits, without need.

use serde_json::json;

use crate::support::{HEALTH, Project, python_tool};

/// `count` tests, of which one in every so many is of the kind `word`.
fn one_in(every: usize, word: &str, count: usize) -> Vec<String> {
    let name = |number: usize| {
        format!("{}_{number:03}", if number.is_multiple_of(every) { word } else { "pass" })
    };
    (1..=count).map(name).collect()
}

fn with_tests(fixture: &str, tests: &[String], settings: &str) -> Project {
    let tests = Vec::from_iter(tests.iter().map(String::as_str));
    Project::with_faults(fixture, &tests, settings).traced()
}

/// A pytest suite of `count` modules, all with this text.
fn with_modules(count: usize, module: &str) -> Project {
    let python = python_tool("python");
    let project =
        Project::with_suites(&format!("s: {{ kind: pytest, binaries: tests, python: {python} }}"));
    for number in 0..count {
        project.write(&format!("tests/test_{number}.py"), module);
    }
    project
}

#[test]
fn wrong_answers_stop_no_process_and_only_the_first_few_are_confirmed() {
    for (fixture, last) in [("gtest", "Faults.fail_200"), ("catch2", "fail_200")] {
        let project = with_tests(fixture, &one_in(10, "fail", 200), "");
        let report = project.run("run --format json").exits(1);
        assert_eq!(report.json()["counts"]["failed"], 20);
        assert_eq!(project.trace().len(), 205, "{fixture}");
        let last = report.test(last);
        assert_eq!(last["attempts"], json!(["failed"]));
        assert!(last["failure"]["reproduce"].as_str().unwrap().contains("fail_200"));
        assert!(last["failure"]["log"].is_string());
    }
}

#[test]
fn failures_that_were_not_confirmed_cast_no_blame_on_their_gpu() {
    let suites =
        "bad: { kind: gtest, binaries: bin/bad }, good: { kind: gtest, binaries: bin/good }";
    let project = Project::with_gpus(&["gfx942"; 2], "", suites);
    let tests = one_in(2, "fail", 40);
    project.fixture("gtest", "bin/bad", &Vec::from_iter(tests.iter().map(String::as_str)));
    project.fixture("gtest", "bin/good", &["a"]).run("run").exits(1);
    project.run("history record --history h.db").exits(0);
    let report = project.run("run --history h.db").exits(1);
    assert!(!report.stdout.contains("may be faulty"), "{}", report.stdout);
}

#[test]
fn every_failure_is_confirmed_once_one_has_been_a_flake() {
    let tests = [vec!["once".to_owned()], one_in(2, "fail", 20)].concat();
    let report = with_tests("gtest", &tests, "").run("run --format json --blame-time 0s").exits(1);
    assert_eq!(report.test("Faults.fail_020")["attempts"], json!(["failed", "failed"]));
}

#[test]
fn a_second_failure_in_a_row_stops_its_process_and_is_not_lost() {
    let project =
        Project::with_faults("gtest", &["poison", "once", "victim", "a"], "flaky: warn").traced();
    let report = project.run("run --format json --blame-time 0s").exits(0);
    assert_eq!(report.test("Faults.victim")["status"], "flaky");
    assert_ne!(project.processes().last(), Some(&0));
}

#[test]
fn a_generous_deadline_parts_no_tests() {
    let tests = [vec!["poison".to_owned()], one_in(999, "fail", 400), vec!["victim".to_owned()]];
    with_tests("gtest", &tests.concat(), "").run("run --deadline 50m --blame-time 0s").exits(1);
}

#[test]
fn a_late_flake_runs_nothing_else_again() {
    let project = with_tests("gtest", &one_in(100, "once", 100), "flaky: warn");
    project.run("run --blame-time 0s").exits(0);
    assert_eq!(project.trace().len(), 101);
}

#[test]
fn a_slice_keeps_its_work() {
    let tests = Vec::from_iter((0..40).map(|number| format!("sleep_100_{number}")));
    let project = with_tests("gtest", &tests, "");
    project.run("run --deadline 2s").exits(3);
    project.write("trace", "").run("run --resume").exits(0);
    assert!(project.trace().len() < tests.len());
}

#[test]
fn healthy_gpus_do_not_wait_for_a_sick_one() {
    let runner = HEALTH.replace("50ms", "1h");
    let mut project =
        Project::with_gpus(&["gfx942"; 2], &runner, "s: { kind: gtest, binaries: bin/unit }");
    project.fixture("gtest", "bin/unit", &["a"]).write("bin/wedged-0", "");
    project.env("HIP_VISIBLE_DEVICES", "0,1");
    project.run("run --deadline 1m").exits(0).prints("GPU 0, Card (gfx942), was retired");
    assert_eq!(project.devices_of("a"), ["1"]);
}

#[test]
fn a_gpu_that_recovers_meanwhile_joins_the_others() {
    let suite = "s: { kind: command, tests: { heal: [rm, bin/wedged-0], both: [test, a] },
                      needs: [{ tests: both, gpus: 2 }] }";
    let project = Project::with_gpus(&["gfx942"; 2], &HEALTH.replace("50ms", "1m"), suite);
    project.write("bin/wedged-0", "").run("run").exits(0).prints("was sick and recovered");
}

#[test]
fn what_failed_beside_a_test_that_hung_the_gpu_runs_again() {
    let suite = "s: { kind: command, needs: [{ share: 50% }],
                      tests: { killer: [./killer], victim: [./victim] } }";
    let health = "health: [./health], recovery-time: 1m";
    let project = Project::with_gpus(&["gfx942"], health, suite);
    let wait_for = |file| format!("until test -e {file}; do sleep 0.01; done");
    project.script("killer", &format!("{}; touch sick; kill -ABRT $$", wait_for("begun")));
    let fails_once = format!("touch begun; {}; touch failed; exit 1", wait_for("probed"));
    project.script("victim", &format!("test -e failed && exit 0; {fails_once}"));
    project.script(
        "health",
        "test -e sick || exit 0; test -e failed && rm sick; touch probed; exit 1",
    );
    let report = project.run("run --format json").exits(1);
    assert_eq!(report.test("victim")["status"], "passed");
}

#[test]
fn the_bill_counts_all_that_a_shard_did() {
    let suite = "s: { kind: command, tests: { a: [sleep, 0.2] } }";
    let project = Project::with_gpus(&["gfx942"; 2], "health: [sleep, 0.3]", suite);
    let report = project.run("run --format json").exits(0).json();
    assert!(report["wall_time_s"].as_f64().unwrap() >= 0.8);
    let part = |name: &str| report["shards"][0]["bill"][name].as_f64().unwrap();
    assert!(part("tests_s") >= 0.2 && part("setup_s") >= 0.6 && part("idle_s") >= 0.8, "{report}");
    assert!(part("again_s") < 1e-6);
}

#[test]
fn a_plan_totals_its_gpu_time() {
    let suite = "s: { kind: command, tests: { a: [sleep, 0.1] }, job: {} },
                 t: { kind: command, tests: { b: [sleep, 0.1] }, setup: [[sleep, '0.4']] }";
    let project = Project::with_gpus(&["gfx942"; 2], "gpus: 2", suite);
    assert!(!project.run("plan").exits(0).stdout.contains("GPU time"));
    project.run("run").exits(0);
    project.run("history record --history h.db").exits(0);
    let plan = project.run("plan --history h.db --out plan.json").exits(0);
    plan.prints("amd_linux, job s: ").prints("all 2 jobs: ").prints("% is set-up");
    let plan: serde_json::Value = serde_json::from_str(&project.read("plan.json")).unwrap();
    assert!(plan["shards"][0]["setup_s"].as_f64().unwrap() >= 0.4, "{plan}");
}

#[test]
fn a_flake_does_not_explain_an_exit_status_that_its_framework_never_gives() {
    let tests = ["quitatexit", "once", "pass"];
    for fixture in ["gtest", "catch2"] {
        let project = Project::with_faults(fixture, &tests, "flaky: warn");
        project.run("run").exits(1).prints("status 23");
    }
}

#[test]
#[ignore = "slow"]
fn a_machine_that_is_too_slow_for_its_job_stops_early() {
    let tests = Vec::from_iter((0..80).map(|number| format!("t{number}: [./t]"))).join(", ");
    let project = Project::with_suites(&format!(
        "s: {{ kind: command, tests: {{ {tests} }}, job: {{ timeout: 40s }} }}"
    ));
    project.script("t", "sleep 0.1").run("run --jobs 8").exits(0);
    project.run("history record --history h.db").exits(0);
    let outcome = project.script("t", "sleep 0.6").run("run --history h.db --format json").exits(3);
    assert!(outcome.problems().contains("times as long as usual"), "{outcome:#?}");
    assert_eq!(outcome.json()["counts"]["passed"], 8);
}

#[test]
fn a_machines_problem_names_its_host() {
    let mut project =
        Project::with_gpus(&[], "gpus: 1", "s: { kind: command, tests: { a: [sh] } }");
    project.env("RUNNER_NAME", "rack-7").run("run").exits(3).prints("shard 1/1 on rack-7: ");
}

#[test]
fn workers_do_not_repeat_a_test_suites_set_up() {
    // The fixture's one suite has a set-up, and its tests are too short to be worth dividing.
    let project = with_tests("gtest", &one_in(99, "fail", 16), "");
    project.run("run").exits(0);
    project.run("history record --history h.db").exits(0);
    project.write("trace", "").run("run --jobs 4 --history h.db").exits(0);
    assert_eq!(project.processes(), [0; 16]);
}

#[test]
#[ignore = "needs `make suites`"]
fn workers_do_not_repeat_a_modules_set_up() {
    let module = "import pytest
@pytest.fixture(scope='module')
def data():
    open('set-ups', 'a').write('x')
@pytest.mark.parametrize('n', range(10))
def test_it(data, n): pass";
    let project = with_modules(8, module);
    project.run("run --jobs 2").exits(0);
    assert_eq!(project.read("set-ups").len(), 8);
}

#[test]
#[ignore = "needs `make suites`"]
fn with_history_each_worker_gets_its_part_of_the_modules() {
    let module = "import os, pytest, time
@pytest.fixture(scope='module')
def data():
    print(os.getpid(), file=open('set-ups', 'a'))
    time.sleep(0.5)
@pytest.mark.parametrize('n', range(5))
def test_it(data, n): pass";
    let project = with_modules(6, module);
    project.run("run --jobs 2").exits(0);
    project.run("history record --history h.db").exits(0);
    project.write("set-ups", "").run("run --jobs 2 --history h.db").exits(0);
    let set_ups = project.read("set-ups");
    assert!(set_ups.lines().any(|process| Some(process) != set_ups.lines().next()));
}

/// A tree with an entry for each Catch2 case, as `catch_discover_tests` writes them.
fn with_catch2_entries(fixture: &str, cases: &[&str], settings: &str) -> Project {
    let suites = format!("s: {{ kind: ctest, binaries: build, cases: true, {settings} }}");
    let project = Project::with_suites(&suites).traced();
    let entries = cases.iter().map(|case| format!("add_test({case} ./unit {case})\n"));
    project.write("build/CTestTestfile.cmake", String::from_iter(entries));
    project.fixture(fixture, "build/unit", cases);
    project
}

fn cases_run_alone_while_their_time_goes_on_assertions(fixture: &str) {
    let cases = ["busy_1", "busy_2", "a", "b", "busy_3"];
    let project = with_catch2_entries(fixture, &cases, "");
    project.run("run").exits(0);
    assert_eq!(project.processes(), [0, 1, 2, 3, 3]);
}

#[test]
fn catch2_cases_run_alone_while_their_time_goes_on_assertions() {
    cases_run_alone_while_their_time_goes_on_assertions("catch2");
}

#[test]
#[ignore = "needs Catch2 3 from conda-forge"]
fn catch2_3_cases_run_alone_while_their_time_goes_on_assertions() {
    cases_run_alone_while_their_time_goes_on_assertions("catch2-3");
}

#[test]
fn cases_share_where_a_start_up_costs_more_than_their_assertions() {
    let mut project = with_catch2_entries("catch2", &["checks_1", "checks_2", "checks_3"], "");
    project.env("FAULT_START_UP", "slow").run("run").exits(0);
    assert_eq!(project.processes(), [0, 1, 1]);
}

#[test]
fn a_suite_that_asks_for_company_has_no_case_parted_for_speed() {
    for settings in ["flaky: fail", "isolate: false"] {
        let project = with_catch2_entries("catch2", &["busy_1", "busy_2", "a"], settings);
        project.run("run").exits(0);
        assert_eq!(project.processes(), [0, 0, 0], "{settings}");
    }
}

#[test]
fn such_a_suite_shares_again_after_a_failure() {
    let cases = ["fail", "busy_1", "busy_2", "busy_3", "busy_4", "busy_5"];
    let project = with_catch2_entries("catch2", &cases, "flaky: fail");
    project.run("run").exits(1);
    let process = |name: &str| project.trace().iter().find(|it| it.name == name).unwrap().process;
    assert_eq!(process("busy_4"), process("busy_5"));
}

#[test]
fn no_start_up_of_a_gpu_runtime_is_spent_on_counting_assertions() {
    let project = with_catch2_entries("catch2", &["busy_1", "busy_2", "a"], "");
    project.shell("{ cat build/unit; echo libamdhip64.so; } > new; chmod +x new").exits(0);
    project.shell("mv new build/unit").exits(0);
    project.run("run").exits(0);
    assert_eq!(project.processes(), [0, 0, 0]);
}

#[test]
fn cases_that_their_own_runner_keeps_together_are_not_parted_for_their_assertions() {
    let project = Project::with_faults("catch2", &["busy_1", "busy_2", "a"], "").traced();
    project.run("run").exits(0);
    assert_eq!(project.processes(), [0, 0, 0]);
}

#[test]
fn a_long_catch2_case_is_spared_the_xml_reporter_unless_that_could_clear_a_failure() {
    let cases = ["a", "b", "c", "long"];
    let together = Project::with_faults("catch2", &cases, "").traced();
    for (project, is_alone) in [
        (with_catch2_entries("catch2", &cases, ""), true),
        (with_catch2_entries("catch2", &cases, "flaky: fail"), false),
        (with_catch2_entries("catch2", &cases, "isolate: false"), false),
        (together, false),
    ] {
        project.run("run").exits(0);
        project.run("history record --history h.db").exits(0);
        let history = rusqlite::Connection::open(project.path("h.db")).unwrap();
        let lengthen = "UPDATE tests SET duration_s = 10 WHERE name = 'long'";
        assert_eq!(history.execute(lengthen, []), Ok(1));
        project.write("trace", "");
        project.run("run --history h.db").exits(0);
        let processes = project.processes();
        assert_eq!(processes[1], processes[2]);
        assert_eq!(processes[2] != processes[3], is_alone);
    }
}
