//! A suite's `wrapper`: real valgrind and MPI, and a script in place of compute-sanitizer.

use std::collections::BTreeSet;

use crate::support::{Outcome, Project, built};

const MPIRUN: [&str; 5] = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "2"];

/// Starts ranks as mpirun does, where that is not installed.
const TWO_RANKS: &str = r#""$@" & first=$!
OMPI_COMM_WORLD_RANK=1 "$@"; status=$?
wait $first && exit $status"#;

fn reproduce(outcome: &Outcome, test: &str) -> String {
    outcome.test(test)["failure"]["reproduce"].as_str().unwrap().to_owned()
}

#[test]
fn a_wrapper_starts_each_test_process_and_is_in_the_reproduce_command() {
    let project = Project::with_faults("gtest", &["a", "fail"], "wrapper: [./wrap, two words]");
    project.script("wrap", r#"echo "$1" >> ../wrapped; shift; exec "$@""#);
    let outcome = project.run("run --format json").exits(1);
    assert_eq!(outcome.statuses(), ["a: passed", "fail: failed"]);
    assert_eq!(project.read("wrapped"), "two words\n".repeat(3));
    project.shell(&reproduce(&outcome, "Faults.fail")).exits(1).prints("[  FAILED  ] Faults.fail");
    assert_eq!(project.read("wrapped").lines().count(), 4);
}

#[test]
fn the_flag_replaces_a_suites_wrapper_and_can_only_add_one_to_a_plan() {
    let project = Project::with_suites(
        "s: { kind: command, wrapper: [env, WHO=suite], tests: { t: [sh, -c, 'echo $WHO >> who'] } }",
    );
    project.run("plan --out plan.json").exits(0);
    project.run("run --plan plan.json --wrapper ''").exits(2).warns("a wrapper of its own");
    project.run("plan --out plan.json --wrapper ''").exits(0);
    for flags in [
        "",
        "--wrapper 'env \"WHO=a flag\"'",
        "--wrapper ''",
        "--plan plan.json --wrapper 'env WHO=stored'",
    ] {
        project.run(&format!("run {flags}")).exits(0);
    }
    assert_eq!(project.read("who"), "suite\na flag\n\nstored\n");
    project.run("report --plan plan.json").exits(0);
    project.run("run --plan plan.json --resume").exits(2).warns("under another wrapper");
}

#[test]
fn nothing_runs_without_its_wrapper() {
    let project = Project::with_faults("gtest", &["a"], "wrapper: no-valgrind -q").traced();
    project
        .run("run")
        .exits(3)
        .prints("the wrapper `no-valgrind -q` is missing")
        .prints("as a list");
    project.run("doctor").exits(3).prints("the wrapper `no-valgrind -q` is missing");
    assert!(!project.path("trace").exists());
}

#[test]
fn a_sanitizer_that_exits_0_still_fails_the_test_that_it_reports_on() {
    let mut project =
        Project::with_faults("gtest", &["a", "racy", "fail", "b"], "wrapper: ./compute-sanitizer");
    project.env("FAULT_TRACE", "seen").script(
        "compute-sanitizer",
        r#"test "$1 $2 $3 $4" = "--target-processes all --error-exitcode 86" || exit 99
shift 4; : > seen; "$@"; status=$?
echo "========= ERROR SUMMARY: $(grep -c racy seen) errors"; exit $status"#,
    );
    let outcome = project.run("run --format json").exits(1);
    assert_eq!(outcome.statuses(), ["a: passed", "b: passed", "fail: failed", "racy: failed"]);
    let reason = "the test passed, but compute-sanitizer reported 1 error";
    assert_eq!(outcome.test("Faults.racy")["reason"], reason);
}

#[test]
fn ranks_give_one_result_which_is_the_worst() {
    let tests = ["lag", "rankfail", "a", "rankskip", "lag_2", "rankcrash", "b", "skip", "c"];
    for fixture in ["gtest", "catch2"] {
        let project = Project::with_faults(fixture, &tests, "wrapper: ./ranks");
        project.script("ranks", TWO_RANKS);
        let expected = "a: passed, b: passed, c: passed, lag: passed, lag_2: passed, \
                        rankcrash: crashed, rankfail: failed, rankskip: skipped, skip: skipped";
        assert_eq!(
            project.run("run --format json").exits(1).statuses().join(", "),
            expected,
            "{fixture}"
        );
    }
}

#[test]
fn a_wrapper_changes_no_status() {
    let tests = ["a", "boast", "chatty", "marker", "rawmarker", "segv", "skip", "fork", "z"];
    for flags in ["", "--isolate"] {
        let project = Project::with_faults("catch2", &tests, "");
        project.script("wrap", r#""$@"; exit $?"#);
        let statuses =
            |wrapper| project.run(&format!("run --format json {flags} {wrapper}")).statuses();
        assert_eq!(statuses("--wrapper ./wrap"), statuses(""));
    }
    let project = Project::with_suites("s: { kind: ctest, binaries: ., wrapper: ./wrap }");
    project.script("wrap", r#""$@"; exit $?"#).fixture("gtest", "faults", &["segv"]);
    project.write(
        "CTestTestfile.cmake",
        "add_test(t ./faults)\nset_tests_properties(t PROPERTIES WILL_FAIL ON)",
    );
    assert_eq!(project.run("run --format json").statuses(), ["t: crashed"]);
}

#[test]
fn ranks_of_googletest_share_their_processes() {
    let project = Project::with_faults("gtest", &["lag", "a", "b"], "wrapper: ./ranks").traced();
    project.script("ranks", TWO_RANKS);
    let outcome = project.run("run --format json").exits(0);
    assert_eq!(outcome.test("Faults.a")["attempts"], serde_json::json!(["passed"]));
    assert_eq!(BTreeSet::from_iter(project.processes()).len(), 2);
}

#[test]
#[ignore = "needs `make suites`"]
fn valgrind_errors_are_traced_to_the_tests_that_valgrind_finds_them_in() {
    let tests = ["a", "overrun", "fail", "b"];
    for (fixture, wrapper) in
        [("gtest", "valgrind"), ("catch2", "[valgrind, -q, --error-exitcode=3]")]
    {
        let project = Project::with_faults(fixture, &tests, &format!("wrapper: {wrapper}"));
        let prefix = if fixture == "gtest" { "Faults." } else { "" };
        let by_itself = |test: &&str| {
            let choice = if fixture == "gtest" {
                format!("--gtest_filter=*.{test}")
            } else {
                test.to_string()
            };
            let alone =
                project.shell(&format!("valgrind -q --error-exitcode=9 bin/faults {choice}"));
            format!("{test}: {}", if alone.code == Some(0) { "passed" } else { "failed" })
        };
        let expected = BTreeSet::from_iter(tests.iter().map(by_itself));
        let outcome = project.run("run --format json").exits(1);
        assert_eq!(outcome.statuses(), Vec::from_iter(expected));
        let name = format!("{prefix}overrun");
        let reason = "the test passed, but valgrind reported 1 error: Invalid write of size 1 at ";
        assert!(outcome.test(&name)["reason"].as_str().unwrap().starts_with(reason), "{outcome:?}");
        assert_ne!(project.shell(&reproduce(&outcome, &name)).warns("Invalid write").code, Some(0));
    }
}

#[test]
#[ignore = "needs `make suites`"]
fn valgrind_is_heard_where_an_exit_status_is_not() {
    let project = Project::with_suites("s: { kind: ctest, binaries: ., wrapper: [valgrind, -q] }");
    project.fixture("gtest", "faults", &["overrun"]).write(
        "CTestTestfile.cmake",
        "add_test(t ./faults)\nset_tests_properties(t PROPERTIES PASS_REGULAR_EXPRESSION PASSED)",
    );
    project.run("run").exits(1).prints("valgrind reported 1 error");
    project
        .run("run --wrapper 'valgrind --log-file=log'")
        .exits(1)
        .prints("valgrind reported errors");
}

#[test]
#[ignore = "needs `make suites`"]
fn two_ranks_of_mpi_agree_with_mpirun() {
    let program = built("fixtures/mpi");
    let project = Project::with_suites(&format!(
        "s: {{ kind: gtest, binaries: {program:?}, wrapper: {MPIRUN:?} }}"
    ));
    let outcome = project.run("run --format json").exits(1);
    let expected = [
        "Ranks.FirstFails: failed",
        "Ranks.SecondCrashes: crashed",
        "Ranks.SecondFails: failed",
        "Ranks.Skips: skipped",
        "Ranks.Sum: passed",
        "Ranks.SumAgain: passed",
    ];
    assert_eq!(outcome.statuses(), expected);
    for (name, status) in expected.map(|line| line.split_once(": ").unwrap()) {
        let alone =
            project.shell(&format!("{} {program:?} --gtest_filter={name}", MPIRUN.join(" ")));
        assert_eq!(alone.code == Some(0), ["passed", "skipped"].contains(&status), "{name}");
    }
    assert!(reproduce(&outcome, "Ranks.SecondFails").contains("-n 2 "));
}

#[test]
#[ignore = "needs `make suites`, and Catch2 3"]
fn a_rank_that_skips_does_not_hide_one_that_fails_later() {
    let wrapper = format!("wrapper: {MPIRUN:?}");
    let project = Project::with_faults("catch2-3", &["a", "dissent", "skip"], &wrapper);
    let report = project.run("run --format json").exits(1);
    assert_eq!(report.statuses(), ["a: passed", "dissent: failed", "skip: skipped"]);

    let tests =
        "a: 'true', t: [sh, -c, 'test $OMPI_COMM_WORLD_RANK = 0 && exit 77; sleep 3; false']";
    let suite = format!("s: {{ kind: command, skip-code: 77, {wrapper}, tests: {{ {tests} }} }}");
    Project::with_suites(&suite).run("run").exits(3);
}

#[test]
#[ignore = "needs `make suites`"]
fn a_rank_that_hangs_times_its_test_out_and_is_killed() {
    let settings = format!("wrapper: {MPIRUN:?}, timeout: 4s");
    let project = Project::with_faults("gtest", &["a", "rankhang", "b"], &settings);
    let outcome = project.run("run --format json").exits(1);
    assert_eq!(outcome.statuses(), ["a: passed", "b: passed", "rankhang: timed-out"]);
    let search =
        format!("grep -ls '{}/bin/[f]aults' /proc/[0-9]*/cmdline", project.root().display());
    assert_eq!(project.shell(&search).stdout, "");
}

#[test]
fn a_hung_test_that_its_wrapper_has_detached_is_killed_with_it() {
    let project = Project::with_suites(
        "s: { kind: command, tests: { t: [sleep, '600'] }, timeout: 1s, wrapper: [./detach] }",
    );
    project.script("detach", r#"(setsid "$@" &); exec tail -f /dev/null"#);
    let outcome = project.run("run").exits(1).prints("1 timed out");
    assert!(!outcome.stdout.contains("left behind"), "{}", outcome.stdout);
}
