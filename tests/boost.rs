//! Boost.Test, beside its own report.

use std::collections::BTreeMap;

use regex::Regex;

use crate::support::{Outcome, Project};

fn with(settings: &str) -> Project {
    let project = Project::with_suites(&format!("s: {{ kind: boost, binaries: bin, {settings} }}"));
    project.fixture("boost", "bin/shapes", &[]);
    project
}

fn statuses(outcome: &Outcome) -> BTreeMap<String, String> {
    let text = |test: &serde_json::Value, key: &str| test[key].as_str().unwrap().to_owned();
    let report = outcome.json();
    let tests = report["tests"].as_array().unwrap().iter();
    tests.map(|test| (text(test, "name"), text(test, "status"))).collect()
}

#[test]
#[ignore = "needs `make suites`"]
fn each_case_has_the_status_that_boost_gives_it() {
    let project = with("args: ['--run_test=!fatal', --log_level=all, -r, detailed]");
    let outcome = project.run("run --format json").exits(1);
    let mut ours = statuses(&outcome);
    let own = project.shell("bin/shapes '--run_test=!fatal' -r detailed --color_output=no").stderr;
    let line = Regex::new(r#"Test case "(.*)" (has passed|has failed|was aborted)"#).unwrap();
    for found in line.captures_iter(&own) {
        let expected = if &found[2] == "has passed" { "passed" } else { "failed" };
        assert_eq!(ours.remove(&found[1]).as_deref(), Some(expected), "{}", &found[1]);
    }
    // Boost calls them all skipped.
    let rest = Vec::from_iter(ours.iter().map(|(name, status)| format!("{name} {status}")));
    assert_eq!(
        rest,
        [
            "bad/after_failure not-run",
            "bad/two_after_failure not-run",
            "good/after_unmet skipped",
            "good/unmet skipped",
            "good/unmet_later skipped",
            "unmet_suite/inside skipped"
        ]
    );

    let failure = &outcome.test("bad/fails")["failure"];
    assert!(failure["location"]["file"].as_str().unwrap().ends_with("boost.cpp"));
    assert_eq!(
        failure["checks"],
        "boost.cpp: check answer == 42 size N; boost.cpp: check answer == 43"
    );
    project.shell(failure["reproduce"].as_str().unwrap()).exits(200).prints("41 != 42");
}

#[test]
#[ignore = "needs `make suites`"]
fn a_filter_chooses_the_cases_that_boost_would_run() {
    let entered = Regex::new(r#"Test case "(.*)" (has|was aborted)"#).unwrap();
    for filter in [
        "good",
        "*/pass*,*ills",
        "@data",
        "+good:!bad:!fatal",
        "+good/turned_off:!fatal",
        "good:!good/fills",
    ] {
        let project = with(&format!("args: ['--run={filter}']"));
        let own = project.shell(&format!("bin/shapes '--run={filter}' -r detailed")).stderr;
        let mut own = Vec::from_iter(entered.captures_iter(&own).map(|it| it[1].to_owned()));
        own.sort();
        let mut ours = statuses(&project.run("run --format json"));
        ours.retain(|_, status| status == "passed" || status == "failed");
        assert_eq!(Vec::from_iter(ours.into_keys()), own, "{filter}");
    }
}

#[test]
#[ignore = "needs `make suites`"]
fn a_dependency_that_was_not_selected_hides_no_failure_and_makes_no_loop() {
    with("").run("run --filter good/passes --filter bad/two_after_failure").exits(3);
    let project = Project::with_suites("s: { kind: ctest, binaries: tree, cases: true }");
    let entries = "add_test(a ./shapes -t good/passes)\nadd_test(b ./shapes -t good/unmet_later)";
    project.fixture("boost", "tree/shapes", &[]).write("tree/CTestTestfile.cmake", entries);
    project.run("run --deadline 1m").exits(0).prints("1 passed, 1 skipped");
}

#[test]
#[ignore = "needs `make suites`"]
fn a_case_that_ends_its_process_takes_no_other_along() {
    let mut project = with("timeout: 1s, args: ['--run_test=fatal:with_fixture']");
    let outcome = project.env("BOOST_FAULT", "hang").run("run --format json").exits(1);
    assert_eq!(
        Vec::from_iter(statuses(&outcome).into_values()),
        ["crashed", "crashed", "crashed", "timed-out", "passed", "passed"]
    );
    assert!(outcome.test("fatal/crashes").to_string().contains("SIGSEGV"));
}

#[test]
#[ignore = "needs `make suites`"]
fn a_fixture_that_fails_is_red_though_boost_may_exit_0() {
    let mut project = with("args: [-t, with_fixture]");
    project.run("run").exits(0);
    for (fault, words) in [
        ("global-set-up", "no driver"),
        ("global-tear-down", "leaked a context"),
        ("suite-set-up", "no handle"),
        ("suite-tear-down", "leaked a queue"),
    ] {
        project.env("BOOST_FAULT", fault).run("run").exits(1).prints(words);
    }
}

#[test]
#[ignore = "needs `make suites`"]
fn labels_select_and_a_dependency_runs_wherever_it_is_needed() {
    let mut project = with("");
    project.env("BOOST_TEST_RUN_FILTERS", "bad").env("BOOST_TEST_LOG_FORMAT", "XML");
    project.run("run --tag data").exits(0).prints("2 passed");
    let outcome = project.run("run --tag quick --isolate --shards 2 --format json").exits(0);
    assert_eq!(outcome.test("good/reads")["status"], "passed");
    assert_eq!(outcome.test("good/turned_off")["status"], "excluded");
}

#[test]
#[ignore = "needs `make suites`"]
fn ctest_entries_are_opened_and_init_finds_the_binary() {
    let project = Project::with_suites("s: { kind: ctest, binaries: tree, cases: true }");
    project.fixture("boost", "tree/shapes", &[]).write(
        "tree/CTestTestfile.cmake",
        "add_test(one ./shapes --run_test=good/passes --log_level=all)
         add_test(two ./shapes -t bad/fails)
         add_test(suite ./shapes --run_test=good/inner/sized)
         add_test(several ./shapes --run_test=with_fixture)",
    );
    let ours = statuses(&project.run("run --format json").exits(1));
    assert_eq!(
        Vec::from_iter(ours.iter().map(|(name, status)| format!("{name} {status}"))),
        [
            "one passed",
            "suite passed",
            "two failed",
            "with_fixture/first passed",
            "with_fixture/second passed"
        ]
    );

    let bare = Project::new();
    bare.fixture("boost", "build/shapes", &[]).run("init").exits(0);
    assert!(bare.read("wavegate.yml").contains("kind: boost"));
}

#[test]
#[ignore = "needs `make suites`"]
fn an_entry_fails_if_boost_refuses_the_flags_that_would_be_dropped() {
    for (flags, is_accepted) in [
        ("-l all --log_sink=log -p", true),
        ("--logger=JUNIT,,log:HRF,all --report_level=no", true),
        ("--log_level=loud", false),
        ("--log_level all", false),
        ("-l all -l all", false),
        ("--log=all", false),
        ("--logger=hrf", false),
        ("--color_output=maybe", false),
    ] {
        let project = Project::with_suites("s: { kind: ctest, binaries: tree, cases: true }");
        let entry = format!("add_test(e ./shapes --run_test=with_fixture {flags})");
        project.fixture("boost", "tree/shapes", &[]).write("tree/CTestTestfile.cmake", entry);
        let ours = project.run("run --format json").statuses();
        if is_accepted {
            assert_eq!(ours, ["with_fixture/first: passed", "with_fixture/second: passed"]);
        } else {
            assert_eq!(ours, ["e: failed"], "{flags}");
        }
        assert!(!project.path("tree/log").exists(), "{flags}");
        assert_eq!(project.shell("cd tree; ctest").code == Some(0), is_accepted, "{flags}");
    }
}

#[test]
#[ignore = "needs `make suites`"]
fn an_entry_fails_if_boost_refuses_the_variables_that_would_be_unset() {
    for (variable, is_accepted) in [
        ("BOOST_TEST_LOG_SINK=log", true),
        ("BOOST_TEST_LOGGER=JUNIT,all,log", true),
        ("BOOST_TEST_LOG_FORMAT=plain", false),
        ("BOOST_TEST_LOGGER=hrf", false),
    ] {
        let project = Project::with_suites("s: { kind: ctest, binaries: tree, cases: true }");
        let entry = format!(
            "add_test(e ./shapes --run_test=with_fixture)
             set_tests_properties(e PROPERTIES ENVIRONMENT {variable})"
        );
        project.fixture("boost", "tree/shapes", &[]).write("tree/CTestTestfile.cmake", entry);
        project.run("run").prints(if is_accepted {
            "passed: 2 passed"
        } else {
            "failed: 1 failed"
        });
        assert!(!project.path("tree/log").exists(), "{variable}");
        assert_eq!(project.shell("cd tree; ctest").code == Some(0), is_accepted, "{variable}");
    }
}

#[test]
#[ignore = "needs `make suites`"]
fn the_cases_of_a_suite_with_a_timeout_stay_in_one_process() {
    let mut project = with("args: ['--run_test=timed']");
    project.env("BOOST_FAULT", "slow");
    assert_ne!(project.shell("bin/shapes --run_test=timed").code, Some(0));
    for flags in ["", "--isolate", "--shards 3 --jobs 3"] {
        project.run(&format!("run {flags}")).exits(1);
    }
}
