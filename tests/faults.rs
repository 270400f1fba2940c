//! Every way a test can misbehave, with binaries built from the real frameworks.

mod gtest_mains;
mod outside_tests;
mod sharing;

use crate::support::{Outcome, Project, built};

/// Runs `tests` between two passing neighbours, which must be unharmed.
fn among_neighbours(fixture: &str, tests: &[&str], settings: &str, code: i32) -> Outcome {
    let tests = [&["pass_before"], tests, &["pass_after"]].concat();
    let outcome =
        Project::with_faults(fixture, &tests, settings).run("run --format json").exits(code);
    for neighbour in ["pass_before: passed", "pass_after: passed"] {
        assert!(outcome.statuses().iter().any(|line| line == neighbour), "{outcome:#?}");
    }
    outcome
}

/// The name under which the fixture's framework lists a test.
fn full_name(fixture: &str, name: &str) -> String {
    if fixture == "gtest" { format!("Faults.{name}") } else { name.to_owned() }
}

fn row(outcome: &Outcome, fixture: &str, name: &str) -> serde_json::Value {
    outcome.test(&full_name(fixture, name))
}

/// How the fixture's framework words the wrong answer of a test that fails.
fn wrong_answer(fixture: &str) -> &'static str {
    if fixture == "gtest" { "Which is: 41" } else { "41 == 42" }
}

fn each_fault_gets_its_status(fixture: &str) {
    let fourth_failure = if fixture == "gtest" { "actual: 3 vs 0" } else { "3 < 0" };
    for (name, status, reason) in [
        ("fail", "failed", wrong_answer(fixture)),
        ("four", "failed", fourth_failure),
        ("segv", "crashed", "SIGSEGV"),
        ("exit", "crashed", "exited with status 0 before the test ended"),
        ("atexit", "crashed", "SIGABRT after the test passed"),
        ("gpufault", "crashed", "SIGABRT"),
    ] {
        let row = row(&among_neighbours(fixture, &[name], "", 1), fixture, name);
        assert_eq!(row["status"], status, "{row:#}");
        assert!(row["reason"].as_str().unwrap().contains(reason), "{row:#}");
        assert_eq!(row["cause"] == "memory-access-fault", name == "gpufault", "{row:#}");
    }
}

fn hangs_time_out(fixture: &str) {
    for name in ["hang", "hangatexit"] {
        let outcome = among_neighbours(fixture, &[name], "timeout: 2s", 1);
        assert_eq!(row(&outcome, fixture, name)["status"], "timed-out");
    }
}

fn output_decides_nothing(fixture: &str) {
    let outcome = among_neighbours(fixture, &["chatty", "skip"], "", 0);
    assert_eq!(row(&outcome, fixture, "chatty")["status"], "passed");
    assert_eq!(row(&outcome, fixture, "skip")["reason"], "no such device");
    let alone = among_neighbours(fixture, &["chatty", "skip"], "isolate: true", 0);
    assert_eq!(alone.statuses(), outcome.statuses());
}

fn a_failure_shows_how_to_reproduce_it(fixture: &str) {
    let project =
        Project::with_faults(fixture, &["pass", "garbage"], "reproduce: ['# first build it']");
    let report = project
        .run("run")
        .exits(1)
        .prints(&format!("at │ tests/fixtures/{}.cpp:", fixture.trim_end_matches("-3")))
        .prints(wrong_answer(fixture))
        .prints("output │ red ")
        .prints("reproduce │ # first build it\n");
    assert!(!report.stdout.contains("##[") && !report.stdout.contains('\x1b'));
    let failure =
        &row(&project.run("report --format json").exits(1), fixture, "garbage")["failure"];
    let by_hand = project.shell(failure["reproduce"].as_str().unwrap());
    assert_ne!(by_hand.prints(wrong_answer(fixture)).code, Some(0));

    let junit = project.run("report --format junit").exits(1).stdout;
    let parsed = quick_junit::Report::deserialize_from_str(&junit).unwrap();
    assert_eq!((parsed.tests, parsed.failures), (2, 1));
    assert!(
        !junit.contains(|c: char| c.is_control() && !c.is_whitespace()) && !junit.contains("##[")
    );
}

fn tests_share_a_process_until_one_fails(fixture: &str) {
    let tests = ["pass_1", "pass_2", "pass_3", "segv", "pass_4", "pass_5"];
    let project = Project::with_faults(fixture, &tests, "").traced();
    project.run("run --blame-time 0s").exits(1);
    if fixture == "gtest" {
        assert_eq!(project.processes(), [0, 0, 0, 0, 1, 2, 2]);
    } else {
        // The crash may have taken a skip marker with it, so the passes before it run again.
        assert_eq!(project.processes(), [0, 0, 0, 0, 1, 2, 2, 3, 3, 3]);
    }
}

fn an_order_dependent_test_names_the_one_that_breaks_it(fixture: &str) {
    let tests = ["pass_1", "poison", "pass_2", "pass_3", "victim"];
    let project = Project::with_faults(fixture, &tests, "");
    let victim = row(&project.run("run --format json").exits(1), fixture, "victim");
    assert_eq!([&victim["status"], &victim["cause"]], ["flaky", "order"]);
    assert_eq!(victim["after"], full_name(fixture, "poison"));
    let by_hand = project.shell(victim["failure"]["reproduce"].as_str().unwrap());
    assert_ne!(by_hand.prints(wrong_answer(fixture)).code, Some(0));

    let victim = row(&project.run("run --format json --blame-time 0s").exits(1), fixture, "victim");
    assert_eq!(victim["cause"], "unknown");
    // The binary fails by itself too, and does so again in the company that a retry gives it.
    project.run("run --retries 2").exits(1);
    Project::with_faults(fixture, &tests, "flaky: warn").run("run").exits(0);
    Project::with_faults(fixture, &tests, "flaky: fail")
        .run("run")
        .exits(1)
        .prints("`flaky: fail` is set");
}

fn retries_save_a_flake_and_never_a_bad_exit(fixture: &str) {
    let project = Project::with_faults(fixture, &["once"], "");
    let flake = row(&project.run("run --retries 2 --format json").exits(0), fixture, "once");
    assert_eq!(flake["attempts"], serde_json::json!(["failed", "passed"]));
    project.fixture(fixture, "bin/faults", &["atexit"]);
    let crash = row(&project.run("run --retries 2 --format json").exits(1), fixture, "atexit");
    assert_eq!(crash["attempts"], serde_json::json!(["crashed"]));
}

fn a_flake_hides_no_bad_exit_of_its_process(fixture: &str) {
    let project =
        Project::with_faults(fixture, &["atexit", "poison", "victim", "pass"], "flaky: warn");
    let outcome = project.run("run --format json").exits(1);
    assert_eq!(row(&outcome, fixture, "atexit")["status"], "crashed");
}

fn a_run_stopped_while_a_process_hangs_at_exit_is_not_green(fixture: &str) {
    let project = Project::with_faults(fixture, &["hangatexit", "pass"], "");
    for command in ["run", "run --resume"] {
        let run = project.start(command);
        crate::support::wait_until("the process hangs", || project.path("bin/exiting").exists());
        run.signal(nix::sys::signal::Signal::SIGINT).exits(3).prints("cancelled by SIGINT");
        std::fs::remove_file(project.path("bin/exiting")).unwrap();
    }
}

fn listing_survives_chatter_and_has_a_limit(fixture: &str) {
    let mut project = Project::with_faults(fixture, &["pass_1", "pass_2"], "");
    let outcome = project.env("FAULT_START_UP", "chatter").run("run --format json").exits(0);
    assert_eq!(outcome.statuses(), ["pass_1: passed", "pass_2: passed"]);
    project
        .env("FAULT_START_UP", "crash")
        .run("run")
        .exits(3)
        .prints("faults cannot list its tests")
        .prints("crashed with SIGABRT");
    let mut project = Project::with_faults(fixture, &["pass"], "list-timeout: 300ms");
    project.env("FAULT_START_UP", "hang").run("run").exits(3).prints("no answer in 300ms");
}

fn any_name_survives_selection(fixture: &str) {
    let awkward = [
        ",", "[", "]", "\"", "\\", "~", "#", "-", ":", " ", "*", "?", "'", "<", "&", "é", "a", "A",
        "exclude:",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut names = indexmap::IndexSet::new();
    for number in 0..80 {
        let mut piece = || awkward[random.usize(..awkward.len())];
        let tail = format!("{}{}{number}{}", piece(), piece(), piece());
        // Three in four pass, and their names can begin with anything.
        names.insert(if number % 4 == 3 { format!("fail_{tail}") } else { tail }.trim().to_owned());
    }
    names.extend(["Twin", "twin", "fail_X - T<a, b>"].map(String::from));
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let status = |name: &&str| {
        format!("{name}: {}", if name.starts_with("fail_") { "failed" } else { "passed" })
    };
    let mut expected: Vec<_> = names.iter().map(status).collect();
    expected.sort();
    let project = Project::with_faults(fixture, &names, "");
    for flags in ["", "--isolate", "--shards 3"] {
        assert_eq!(
            project.run(&format!("run --format json {flags}")).exits(1).statuses(),
            expected,
            "{flags}"
        );
    }
}

fn only_the_exact_marker_skips(fixture: &str) {
    for settings in ["", "isolate: true"] {
        let outcome =
            among_neighbours(fixture, &["marker", "rawmarker", "markerfail"], settings, 1);
        let expected = ["marker: skipped", "markerfail: failed"];
        assert_eq!(outcome.statuses()[..2], expected);
        assert_eq!(outcome.test("marker")["reason"], "needs two GPUs");
        assert_eq!(outcome.test("rawmarker")["status"], "skipped");
    }
    assert_eq!(
        among_neighbours(fixture, &["rawmarker"], "", 0).test("rawmarker")["status"],
        "skipped"
    );
}

fn the_manifest_decides_over_compiled_tags(fixture: &str) {
    let project = Project::with_faults(
        fixture,
        &["pass", "hidden\t[.]", "tagged\t[disabled]"],
        "manifests: group.yaml",
    );
    let statuses = |manifest| {
        project.write("group.yaml", manifest).run("run --format json").exits(0).statuses()
    };
    assert_eq!(
        statuses("group: { pass: }"),
        ["hidden: excluded", "pass: passed", "tagged: excluded"]
    );
    assert_eq!(
        statuses("group: { hidden:, tagged: }"),
        ["hidden: passed", "pass: passed", "tagged: passed"]
    );
}

/// A module of tests for one fixture.
macro_rules! for_fixture {
    ($module:ident, $fixture:literal, $attribute:meta, [$($own:ident),*]) => {
        for_fixture!(@ $module, $fixture, $attribute, [
            each_fault_gets_its_status,
            hangs_time_out,
            output_decides_nothing,
            a_failure_shows_how_to_reproduce_it,
            tests_share_a_process_until_one_fails,
            an_order_dependent_test_names_the_one_that_breaks_it,
            retries_save_a_flake_and_never_a_bad_exit,
            a_flake_hides_no_bad_exit_of_its_process,
            a_run_stopped_while_a_process_hangs_at_exit_is_not_green,
            listing_survives_chatter_and_has_a_limit,
            any_name_survives_selection
            $(, $own)*
        ]);
    };
    (@ $module:ident, $fixture:literal, $attribute:meta, [$($test:ident),*]) => {
        mod $module {
            $(#[test] #[$attribute] fn $test() { super::$test($fixture) })*
        }
    };
}

for_fixture!(gtest, "gtest", cfg(test), []);
for_fixture!(
    catch2,
    "catch2",
    cfg(test),
    [only_the_exact_marker_skips, the_manifest_decides_over_compiled_tags]
);
for_fixture!(
    catch2_3,
    "catch2-3",
    ignore = "needs Catch2 3 from conda-forge",
    [only_the_exact_marker_skips, the_manifest_decides_over_compiled_tags]
);

fn ocltst(module: &str) -> Project {
    let program = built("fixtures/ocltst");
    let suite = format!(
        "kind: ocltst, binaries: {program:?}, module: {module}, timeout: 2s, manifests: list.exclude"
    );
    let project = Project::with_suites(&format!("faults: {{ {suite} }}"));
    project.write("list.exclude", "\u{FEFF}Pass[1]  # slow\r\n");
    project
}

#[test]
fn ocltst_subtests_get_their_statuses_though_it_exits_zero() {
    let outcome = ocltst("oclfaults").run("run --format json").exits(1);
    let (first, second): (Vec<_>, Vec<_>) =
        outcome.statuses().into_iter().partition(|line| line.contains("[0]"));
    assert_eq!(first.iter().filter(|line| line.ends_with("passed")).count(), 7);
    let expected = [
        "Exit[1]: crashed",
        "Fail[1]: failed",
        "Hang[1]: timed-out",
        "Invalid[1]: failed",
        "Pass[1]: excluded",
        "Segv[1]: crashed",
        "Skip[1]: skipped",
    ];
    assert_eq!(second, expected);
}

#[test]
fn an_ocltst_module_that_does_not_load_is_not_green() {
    ocltst("nosuch").run("run").exits(3).prints("module not loaded");
}

#[test]
fn commands_are_judged_by_exit_status_and_see_no_shell() {
    let project = Project::with_suites(
        "plain: { kind: command, skip-code: 77, tests: {
            pass: [test, '$HOME;', =, '$HOME;'], fail: [sh, -c, 'echo why; exit 4'],
            skip: [sh, -c, 'exit 77'], crash: [sh, -c, 'kill -SEGV $$'], missing: [./nowhere] } }",
    );
    let outcome = project.run("run --format json").exits(1);
    assert_eq!(
        outcome.statuses(),
        ["crash: crashed", "fail: failed", "missing: not-run", "pass: passed", "skip: skipped"]
    );
    assert_eq!(outcome.test("fail")["failure"]["output"], "why");
}

#[test]
fn a_log_keeps_the_head_and_tail_of_a_flood() {
    let flood = "echo first; head -c 30000000 /dev/zero | tr -c x x; echo last; exit 1";
    let project = Project::with_suites(&format!(
        "plain: {{ kind: command, tests: {{ flood: [sh, -c, '{flood}'] }} }}"
    ));
    let failure = &project.run("run --format json").exits(1).test("flood")["failure"];
    let log = project.read(failure["log"].as_str().unwrap());
    assert!(log.starts_with("first\n") && log.ends_with("last\n") && log.contains("left out"));
    assert!(log.len() < (2 << 20) + 100_000 && failure["output"].as_str().unwrap().len() < 5000);
}
