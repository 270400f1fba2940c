//! `cases: true`.

use super::{assert_not_run, ctest, on_gpus, use_the_newest_cmake, written};
use crate::support::{Project, built, tools};

/// A tree whose entries run the fixture `./unit`.
fn of_fixture(fixture: &str, cases: &[&str], tests: &str, settings: &str) -> Project {
    let project = written(tests, &format!("cases: true, {settings}")).traced();
    project.fixture(fixture, "build/unit", cases);
    project
}

/// A real build, in which `discovery` finds the tests of the target `unit`, a copy of a fixture.
fn discovered(project: Project, fixture: &str, cases: &[&str], discovery: &str) -> Project {
    let fixture = built(&format!("fixtures/{fixture}"));
    let lists = format!(
        r#"cmake_minimum_required(VERSION 3.20)
project(sample C)
enable_testing()
add_executable(unit main.c)
add_custom_command(TARGET unit POST_BUILD COMMAND cp {fixture:?} unit)
{discovery}
"#
    );
    project.write("CMakeLists.txt", lists).write("main.c", "int main(void) { return 0; }");
    project.write("build/unit.cases", cases.join("\n"));
    project.shell("cmake -S . -B build; cmake --build build").exits(0);
    project.traced()
}

/// The first three cases do not fail. Catch2's first runs alone, to count its assertions.
fn assert_shared_with_ctests_results(project: &Project, count: usize) {
    let report = project.run("run --format json");
    let processes = project.processes();
    assert_eq!(processes[1], processes[2]);
    let expected = ctest(project, "");
    assert_eq!(expected.len(), count);
    assert_eq!(report.statuses(), expected);
}

fn check_gtest_discovery(project: Project) {
    let cases = ["a", "b", "skip", "DISABLED_c", "In/P.Val/0", "In/P.Val/1", "Ty/0.Go", "fail"];
    let discovery = "include(GoogleTest)
                     gtest_discover_tests(unit TEST_PREFIX unit: XML_OUTPUT_DIR reports)";
    let project = discovered(project, "gtest", &cases, discovery);
    assert_shared_with_ctests_results(&project, cases.len());
}

#[test]
fn entries_of_gtest_discover_tests_share_a_process_and_keep_their_names() {
    check_gtest_discovery(written("", "cases: true"));
}

#[test]
#[ignore = "needs CMake from conda-forge: scripts/install.sh cmake"]
fn so_do_those_of_the_newest_cmake() {
    let mut project = written("", "cases: true");
    use_the_newest_cmake(&mut project);
    check_gtest_discovery(project);
}

const CATCH2_CASES: [&str; 5] = ["a", "with, comma", "with [brackets]", "hidden\t[.]", "fail"];

#[test]
fn entries_of_catch_discover_tests_share_a_process_and_keep_their_names() {
    let discovery = "find_package(Catch2 REQUIRED)\ninclude(Catch)
                     catch_discover_tests(unit TEST_SUFFIX .gpu)";
    let project = discovered(written("", "cases: true"), "catch2", &CATCH2_CASES, discovery);
    assert_shared_with_ctests_results(&project, 4);
}

#[test]
#[ignore = "needs Catch2 3 from conda-forge"]
fn so_do_those_of_catch2_3() {
    let module = tools().join("conda/catch2-3/lib/cmake/Catch2/Catch.cmake");
    let discovery = format!(
        "include({module:?})\ncatch_discover_tests(unit REPORTER junit OUTPUT_DIR reports DL_PATHS /opt)"
    );
    let cases = [&CATCH2_CASES[..], &["skip"]].concat();
    let project = discovered(written("", "cases: true"), "catch2-3", &cases, &discovery);
    assert_shared_with_ctests_results(&project, 5);
}

#[test]
fn a_case_is_taken_from_the_command_and_not_from_the_name() {
    let tests = "add_test(Faults.a ./unit --gtest_filter=Faults.fail)
                 add_test(Faults.fail ./unit --gtest_filter=Faults.a)";
    let project = of_fixture("gtest", &["a", "fail"], tests, "");
    assert_eq!(project.run("run --format json").statuses(), ["a: failed", "fail: passed"]);
    project.run("explain Faults.a").prints("is the case Faults.fail");
}

#[test]
fn only_neighbours_with_the_same_settings_share_a_process() {
    let tests = "foreach(case a b c d)\nadd_test(${case} ./unit ${case})\nendforeach()
                 set_tests_properties(b PROPERTIES ENVIRONMENT MODE=debug)";
    let project = of_fixture("catch2", &["a", "b", "c", "d"], tests, "");
    project.run("run").exits(0);
    assert_eq!(project.processes(), [0, 1, 2, 2]);
}

#[test]
fn an_entry_of_many_cases_becomes_those_that_its_own_arguments_choose() {
    let tests = "add_test(quick ./unit --yaml smoke.yaml --gtest_filter=*-*.left_out)";
    let project = of_fixture("gtest", &["other"], tests, "");
    project.write("build/smoke.cases", "a\nsegv\nskip\nleft_out\nb\n");
    let report = project.run("run --format json").exits(1);
    assert_eq!(report.statuses(), ["a: passed", "b: passed", "segv: crashed", "skip: skipped"]);
    project.run("explain Faults.a").exits(0).prints("is a case of quick");

    let tests = "add_test(quick ./unit \"[gpu] ~[slow]\")";
    let project = of_fixture("catch2", &["a\t[gpu]", "b\t[gpu][slow]", "c", "d\t[gpu]"], tests, "");
    assert_eq!(project.run("run --format json").exits(0).statuses(), ["a: passed", "d: passed"]);
}

#[test]
fn an_entrys_timeout_is_the_limit_of_each_of_its_cases() {
    let tests = "add_test(all ./unit)\nset_tests_properties(all PROPERTIES TIMEOUT 1)";
    let project = of_fixture("gtest", &["a", "hang"], tests, "");
    let report = project.run("run --format json").exits(1);
    assert_eq!(report.statuses(), ["a: passed", "hang: timed-out"]);
    let limit = "1s, its `TIMEOUT` property in the CTest tree build";
    assert_eq!(report.test("Faults.hang")["failure"]["limit"], limit);
}

#[test]
fn cases_are_sharded_and_disabled_one_by_one() {
    let cases = ["nap_1", "nap_2", "nap_3", "nap_4", "nap_5", "nap_6", "fail"];
    let tests = "add_test(all ./unit)";
    let settings = "disabled: [{ tests: '*.fail', reason: known }]";
    let project = of_fixture("gtest", &cases, tests, settings);
    project.run("run --shard 1/2").exits(0);
    let in_the_first = project.trace().len();
    project.run("run --shard 2/2").exits(0);
    assert!((1..6).contains(&in_the_first) && project.trace().len() == 6);
    project.run("report").exits(0).prints("passed: 6 passed").prints("1 excluded");
    assert_eq!(project.run("report --format json").json()["notes"], serde_json::json!([]));
}

#[test]
fn a_case_that_two_entries_have_runs_for_each() {
    let tests = "add_test(quick ./unit --gtest_filter=*.a:*.b)
                 add_test(standard ./unit --gtest_filter=*.b:*.c)
                 add_test(harsh ./unit --gtest_filter=*.a:*.d --fail a)";
    let project = of_fixture("gtest", &["a", "b", "c", "d"], tests, "");
    assert_eq!(
        project.run("run --format json").exits(1).statuses(),
        [
            "a (harsh): failed",
            "a (quick): passed",
            "b (quick): passed",
            "b (standard): passed",
            "c: passed",
            "d: passed"
        ]
    );
    assert_eq!(project.devices_of("b").len(), 2);
    project.run("explain Faults.b").prints("is a case of quick");
}

#[test]
fn an_entry_that_cannot_be_opened_safely_stays_whole_and_explain_says_why() {
    for (command, properties, why) in [
        ("sh -c ./unit", "", "a script"),
        ("./unit --fail a", "WILL_FAIL ON", "WILL_FAIL"),
        ("./unit", "PASS_REGULAR_EXPRESSION PASSED", "PASS_REGULAR_EXPRESSION"),
        ("./unit", "FAIL_REGULAR_EXPRESSION leak", "FAIL_REGULAR_EXPRESSION"),
        ("./unit --gtest_shuffle", "", "shuffles"),
        ("./unit", "ENVIRONMENT GTEST_SHUFFLE=1", "shuffles"),
        ("./unit --gtest_repeat=2", "", "repeats"),
    ] {
        let tests = format!(
            "add_test(e {command})\nset_tests_properties(e PROPERTIES COST 0 {properties})"
        );
        let project = of_fixture("gtest", &["a", "b"], &tests, "");
        assert_eq!(project.run("run --format json").exits(0).statuses(), ["e: passed"]);
        project.run("explain e").exits(0).prints("stays whole").prints(why);
    }
}

#[test]
fn an_entry_that_ctest_fails_for_a_setting_of_its_own_fails() {
    for (fixture, cases, args, properties) in [
        ("catch2", ["poison", "leaning"], "--order lex", ""),
        ("catch2", ["a", "b"], "-v high", ""),
        ("gtest", ["a", "b"], "", "ENVIRONMENT GTEST_SHARD_INDEX=1"),
        (
            "gtest",
            ["a", "BadSetUp.DISABLED_b"],
            "",
            "ENVIRONMENT GTEST_ALSO_RUN_DISABLED_TESTS=false",
        ),
    ] {
        let tests = format!(
            "add_test(e ./unit {args})\nset_tests_properties(e PROPERTIES COST 0 {properties})"
        );
        let project = of_fixture(fixture, &cases, &tests, "");
        assert_eq!(ctest(&project, ""), ["e: failed"], "{args}{properties}");
        project.run("run").exits(1);
    }
}

/// `accepted` differ in their files alone.
fn dropped_flags_are_judged_by_the_binary(fixture: &str, accepted: [&str; 2], refused: &[&str]) {
    let [to_one_file, to_another] = accepted;
    let mut tests = format!(
        "add_test(z ./unit z {to_one_file})
         add_test(a ./unit a {to_one_file})
         add_test(b ./unit b {to_another})"
    );
    for (number, flags) in refused.iter().enumerate() {
        tests += &format!("\nadd_test(one_{number} ./unit c {flags})");
        tests += &format!("\nadd_test(several_{number} ./unit c,d {flags})");
    }
    let project = of_fixture(fixture, &["z", "a", "b", "c", "d"], &tests, "");
    let ours = project.run("run --format json").exits(1).statuses();
    assert_eq!(project.processes(), [0, 1, 1]);
    assert!(!project.path("build/a.xml").exists());
    assert_eq!(ours, ctest(&project, ""));
    project.run("explain one_0").exits(0).prints("with its entry's own flags");
}

#[test]
fn an_entry_fails_if_catch2_refuses_the_flags_that_would_be_dropped() {
    let accepted = ["-r junit --out a.xml", "-r junit --out b.xml"];
    let refused = ["-r none", "--durations maybe", "--order=any", "-o"];
    dropped_flags_are_judged_by_the_binary("catch2", accepted, &refused);
}

#[test]
#[ignore = "needs Catch2 3 from conda-forge"]
fn an_entry_fails_if_catch2_3_refuses_the_flags_that_would_be_dropped() {
    let accepted = ["-r console -r junit::out=a.xml", "-r console -r junit::out=b.xml"];
    dropped_flags_are_judged_by_the_binary("catch2-3", accepted, &["--use-colour no", "-v loud"]);
}

#[test]
fn cases_have_their_entrys_fixtures_labels_and_gpus() {
    let tests = r#"
sh_test(fetch "touch model" FIXTURES_SETUP model)
add_test(pair ./unit --gtest_filter=*.twogpus*)
add_test(other ./unit --gtest_filter=*.fail*)
set_tests_properties(pair PROPERTIES LABELS quick RESOURCE_GROUPS 2,gpus:1
  FIXTURES_REQUIRED model REQUIRED_FILES model)"#;
    let project = on_gpus(&["gfx942"; 3], "", tests, "cases: true");
    project.fixture("gtest", "build/unit", &["twogpus_1", "twogpus_2", "fail_1", "fail_2"]);
    let report = project.run("run --tag quick --format json").exits(0);
    assert_eq!(
        report.statuses(),
        ["fetch: passed", "other: excluded", "twogpus_1: passed", "twogpus_2: passed"]
    );
    assert!(project.trace().iter().all(|start| start.devices.split(',').count() == 2));
}

#[test]
fn case_args_reach_the_binaries_and_nothing_else() {
    let tests = "add_test(opened ./unit --gtest_filter=*.a:*.b)
                 add_test(whole ./unit --gtest_repeat=2)
                 add_test(plain test 1 = 1)";
    let project = of_fixture("gtest", &["a", "b"], tests, "case-args: [--fail, a]");
    assert_eq!(
        project.run("run --format json").statuses(),
        ["a: failed", "b: passed", "plain: passed", "whole: failed"]
    );
}

#[test]
fn an_entry_whose_binary_cannot_list_stays_whole_and_is_not_green() {
    let tests =
        "add_test(e ./unit)\nset_tests_properties(e PROPERTIES ENVIRONMENT FAULT_START_UP=crash)";
    let project = of_fixture("gtest", &["a", "b"], tests, "");
    assert_eq!(project.run("run --format json").exits(1).statuses(), ["e: crashed"]);
}

#[test]
fn an_entry_of_unknown_cases_is_not_lost_to_a_glob_for_them() {
    let tier = "tiers: { quick: { tests: ['Faults.*', other] } }";
    let unlistable = "add_test(e ./unit)\nsh_test(other true)
                      set_tests_properties(e PROPERTIES ENVIRONMENT FAULT_START_UP=crash)";
    for flags in ["--tier quick", "--filter Faults.a --filter other"] {
        let project = of_fixture("gtest", &["a", "b"], unlistable, tier);
        let report = project.run(&format!("run --format json {flags}")).exits(1);
        assert_eq!(report.statuses(), ["e: crashed", "other: passed"]);
    }
    let project = of_fixture("gtest", &[], "add_test(e ./gone)\nsh_test(other true)", tier);
    assert_not_run(&project.run("run --format json --tier quick").exits(3), "e", "is missing");
    project.run("run --filter other").exits(0);
}

#[test]
fn cases_that_an_earlier_entry_adds_are_not_lost() {
    for (earlier, later) in
        [("FIXTURES_SETUP data", "FIXTURES_REQUIRED data"), ("COST 0", "DEPENDS generate")]
    {
        let tests = format!(
            r#"sh_test(generate "echo fail >> unit.cases" {earlier})
               add_test(e ./unit)
               set_tests_properties(e PROPERTIES {later})"#
        );
        let report = of_fixture("gtest", &["a", "b"], &tests, "").run("run --format json").exits(3);
        assert_not_run(
            &report,
            "Faults.a",
            "Faults.fail is new or has changed since unit was listed; add its entry to the suite's `keep-whole`",
        );

        let project = of_fixture("gtest", &["a", "b"], &tests, "keep-whole: e");
        assert_eq!(project.run("run --format json").statuses(), ["e: failed", "generate: passed"]);
        project.run("explain e").prints("`keep-whole` names it");
    }
}

#[test]
fn lint_finds_a_glob_in_keep_whole_that_matches_no_test() {
    let project = of_fixture("gtest", &["a", "b"], "add_test(e ./unit)", "keep-whole: [e, tpyo*]");
    project
        .run("lint")
        .exits(0)
        .prints("in `keep-whole`, `tpyo*` matches no test")
        .prints("1 warning");
}

#[test]
fn a_case_runs_for_its_own_entry_and_for_the_whole_one_in_any_shards() {
    let tests = "add_test(all ./unit)
                 foreach(case a b c d)
                   add_test(unit:${case} ./unit --gtest_filter=Faults.${case})
                 endforeach()";
    let project = of_fixture("gtest", &["a", "b", "c", "d", "e"], tests, "");
    for shard in ["1/3", "2/3", "3/3"] {
        project.run(&format!("run --shard {shard}")).exits(0);
    }
    assert_eq!(project.trace().len(), 9);
    project.run("report").exits(0).prints("passed: 9 passed");
}

#[test]
fn entries_that_need_other_things_do_not_run_a_case_alike() {
    for (properties, settings) in [
        ("RUN_SERIAL ON", ""),
        ("PROCESSORS 2", ""),
        ("COST 0", "serial: two"),
        ("COST 0", "isolate: two"),
        ("COST 0", "needs: [{ tests: two, locks: port }]"),
    ] {
        let tests = format!(
            "add_test(one ./unit)\nadd_test(two ./unit)
             set_tests_properties(two PROPERTIES {properties})"
        );
        let project = of_fixture("gtest", &["a", "b"], &tests, settings);
        project.run("run").exits(0).prints("passed: 4 passed");
    }
}

#[test]
fn a_binary_is_not_listed_for_each_of_many_entries_with_settings_of_their_own() {
    let tests = "foreach(n RANGE 1 40)
                   add_test(own${n} ./unit a)
                   set_tests_properties(own${n} PROPERTIES ENVIRONMENT N=${n})
                 endforeach()
                 add_test(b ./unit b)\nadd_test(c ./unit c)\nadd_test(d ./unit d)";
    let project = of_fixture("catch2", &["a", "b", "c", "d"], tests, "");
    project.run("run").exits(0).prints("passed: 43 passed");
    let process = |name: &str| project.trace().iter().find(|it| it.name == name).unwrap().process;
    assert_eq!(process("c"), process("d"));
    project.run("explain own40").prints("stays whole").prints("the same settings");
}

#[test]
fn a_catch2_entry_whose_options_would_lose_their_meaning_stays_whole() {
    for (args, why) in [("-w NoTests a,b", "matches nothing"), ("-sr compact", "together")] {
        let project = of_fixture("catch2", &["a", "b"], &format!("add_test(e ./unit {args})"), "");
        project.run("explain e").exits(0).prints("stays whole").prints(why);
    }
}

#[test]
fn a_binary_that_was_kept_from_starting_is_not_flaky_when_it_is_resumed() {
    let tests = "add_test(e ./unit)\nset_tests_properties(e PROPERTIES REQUIRED_FILES model)";
    let project = of_fixture("gtest", &["a", "b", "c"], tests, "flaky: fail");
    project.run("run").exits(3);
    project.write("build/model", "").run("run --resume").exits(0);
}

#[test]
fn entries_of_one_binary_ask_it_each_question_once() {
    let entries = ["a", "b", "c"].map(|case| format!("add_test({case} ./unit {case}*)"));
    let project = of_fixture("catch2", &["a", "b", "c"], &entries.join("\n"), "");
    let outcome = project.run("list --verbose").exits(0);
    assert_eq!(outcome.stderr.matches("--libidentify").count(), 1, "{}", outcome.stderr);
}
