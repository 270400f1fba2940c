//! GoogleTest binaries whose `main` or surroundings change what runs and what is printed.

use crate::support::Project;

fn with_main(main: &str, tests: &[&str]) -> Project {
    let mut project = Project::with_faults("gtest", tests, "timeout: 2s").traced();
    project.env("FAULT_MAIN", main);
    project
}

#[test]
fn every_printer_gives_the_same_statuses() {
    let tests = ["a", "fail", "b", "skip", "segv", "c", "exit", "stress"];
    for main in ["rocblas", "terse", "silent"] {
        let outcome = with_main(main, &tests).run("run --format json").exits(1);
        let expected = [
            "a: passed",
            "b: passed",
            "c: passed",
            "exit: crashed",
            "fail: failed",
            "segv: crashed",
            "skip: skipped",
            "stress: passed",
        ];
        let mut statuses = outcome.statuses();
        // Unannounced, a test that ends its process with status 0 looks like one that never began.
        if main != "rocblas" {
            assert_eq!(statuses[3], "exit: not-run", "{main}");
            statuses[3] = expected[3].to_owned();
        }
        assert_eq!(statuses, expected, "{main}");
        assert!(outcome.test("Faults.fail")["reason"].as_str().unwrap().contains("Which is: 41"));
        assert_eq!(outcome.test("Faults.skip")["reason"], "no such device", "{main}");
    }
}

#[test]
fn a_crash_that_only_comes_in_company_is_a_flake_with_every_printer() {
    for main in ["rocblas", "silent"] {
        for (policy, code) in [("warn", 0), ("fail", 1)] {
            let mut project =
                Project::with_faults("gtest", &["poison", "mine"], &format!("flaky: {policy}"));
            let said = if main == "silent" {
                "faults is flaky: it crashed with SIGSEGV"
            } else {
                "Faults.mine on cpu_linux · after Faults.poison"
            };
            project.env("FAULT_MAIN", main).run("run").exits(code).prints(said);
        }
    }
}

#[test]
fn a_hang_is_traced_to_its_test_with_no_printer() {
    let outcome = with_main("silent", &["a", "hang", "b"]).run("run --format json").exits(1);
    assert_eq!(outcome.statuses(), ["a: passed", "b: passed", "hang: timed-out"]);
}

#[test]
fn with_every_printer_the_selected_tests_share_a_process_and_no_other_runs() {
    for main in ["rocblas", "terse", "silent"] {
        let project = with_main(main, &["quick_a", "nightly", "quick_stress", "quick_b"]);
        project.run("run --filter *quick*").exits(0).prints("passed: 3 passed");
        assert_eq!(project.processes(), [0, 0, 0], "{main}");
    }
}

#[test]
fn a_selection_too_long_for_a_command_line_still_runs_in_few_processes() {
    // Neither the wanted names nor the others fit in one argument.
    let name = |number| format!("{}_{number:0100}", if number % 2 == 0 { "even" } else { "odd" });
    let names: Vec<String> = (0..3000).map(name).collect();
    for (main, most_processes) in [("unset", 1), ("rocblas", 3)] {
        let project =
            Project::with_faults("gtest", &Vec::from_iter(names.iter().map(String::as_str)), "");
        let mut project = project.traced();
        project
            .env("FAULT_MAIN", main)
            .run("run --filter *.even_*")
            .exits(0)
            .prints("passed: 1,500 passed");
        let processes = project.processes();
        assert_eq!(processes.len(), 1500);
        assert!(processes.iter().all(|&process| process < most_processes), "{main}");
    }
}

#[test]
fn a_large_batch_does_without_a_report_only_if_the_printer_has_told_all() {
    let names: Vec<String> =
        (0..10_200).map(|number| format!("S{}.t{number}", number / 100)).collect();
    for (main, reports) in [("unset", 1), ("terse", 2), ("silent", 2)] {
        let mut project = Project::with_suites("faults: { kind: gtest, binaries: wrapped }");
        project.fixture("gtest", "faults", &Vec::from_iter(names.iter().map(String::as_str)));
        project.script("wrapped", "echo \"$*\" >> calls; exec ./faults \"$@\"");
        project.env("FAULT_MAIN", main).run("run").exits(0).prints("passed: 10,200 passed");
        let calls = project.read("calls");
        // The listing, a trial, and the rest.
        assert_eq!((calls.lines().count(), calls.matches("=xml:").count()), (3, reports), "{main}");
    }
}

#[test]
fn inherited_gtest_settings_drop_no_test() {
    let mut project = Project::with_faults("gtest", &["a", "b", "c"], "");
    project
        .env("GTEST_TOTAL_SHARDS", 2)
        .env("GTEST_SHARD_INDEX", 0)
        .env("GTEST_BRIEF", 1)
        .env("GTEST_FILTER", "x");
    assert_eq!(
        project.run("run --format json").exits(0).statuses(),
        ["a: passed", "b: passed", "c: passed"]
    );
}

#[test]
fn a_gtest_filter_among_the_arguments_holds_when_tests_run() {
    let project =
        Project::with_faults("gtest", &["a", "segv", "b"], "args: ['--gtest_filter=-*segv']");
    assert_eq!(project.run("run --format json").exits(0).statuses(), ["a: passed", "b: passed"]);
}
