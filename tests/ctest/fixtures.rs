//! Fixtures across shards, stops and resumes. `random` compares their plain rules with CTest's.

use nix::sys::signal::Signal;

use super::{assert_not_run, written};
use crate::support::{Project, wait_until};

/// A set-up, six users and a clean-up, which append their names to `log`.
fn database(set_up: &str, user: &str) -> Project {
    let tests = format!(
        r#"
sh_test(start "echo start >> ../log && {set_up}" FIXTURES_SETUP db)
foreach(n RANGE 1 6)
  sh_test(query${{n}} "echo query >> ../log && {user}" FIXTURES_REQUIRED db)
endforeach()
sh_test(stop "echo stop >> ../log" FIXTURES_CLEANUP db)"#
    );
    written(&tests, "")
}

fn log(project: &Project) -> Vec<String> {
    let mut lines: Vec<String> = project.read("log").lines().map(str::to_owned).collect();
    lines.dedup();
    lines
}

#[test]
fn each_shard_repeats_a_fixture_and_the_report_counts_it_once() {
    let project = database("true", "true");
    for shard in ["1/2", "2/2"] {
        project.run(&format!("run --shard {shard}")).exits(0);
    }
    assert_eq!(log(&project), ["start", "query", "stop", "start", "query", "stop"]);
    project.run("report").exits(0).prints("passed: 8 passed");
}

#[test]
fn a_set_up_that_fails_in_one_shard_has_failed() {
    let project = database("mkdir first", "true");
    project.run("run --shard 1/2").exits(0);
    project.run("run --shard 2/2").exits(1);
    assert_eq!(project.run("report --format json").exits(1).test("start")["status"], "failed");
}

#[test]
fn a_test_whose_set_up_failed_says_so_and_is_cleaned_up_after() {
    let project = database("false", "true");
    assert_not_run(&project.run("run --format json").exits(1), "query1", "its set-up start failed");
    assert_eq!(log(&project), ["start", "stop"]);
}

#[test]
fn a_set_up_that_passes_when_it_is_retried_lets_its_tests_run() {
    let project = database("! mkdir first", "true");
    project.run("run --retries 1").prints("1 flaky");
    assert_eq!(log(&project), ["start", "query", "stop"]);
}

#[test]
fn fixtures_that_pass_do_not_make_up_for_tests_that_all_skip() {
    let tests = "sh_test(start true FIXTURES_SETUP db)
                 sh_test(query false FIXTURES_REQUIRED db SKIP_RETURN_CODE 1)";
    written(tests, "").run("run").exits(3).prints("nothing passed");
}

#[test]
fn a_clean_up_runs_after_a_stop_and_a_resumed_run_sets_up_again() {
    let project = database("true", "if mkdir first\nthen exec sleep 60\nfi");
    let running = project.start("run");
    wait_until("a query hangs", || project.path("build/first").exists());
    running.signal(Signal::SIGTERM);
    assert_eq!(log(&project), ["start", "query", "stop"]);
    project.run("run --resume").exits(0).prints("passed: 8 passed");
    assert_eq!(log(&project), ["start", "query", "stop", "start", "query", "stop"]);
}

#[test]
fn a_resumed_run_repeats_what_filled_the_fixture() {
    let tests = r#"sh_test(start "mkdir db" FIXTURES_SETUP db)
                   sh_test(insert "touch db/row" FIXTURES_REQUIRED db)
                   sh_test(query "if mkdir first\nthen exec sleep 60\nfi\ntest -e db/row"
                           FIXTURES_REQUIRED db DEPENDS between)
                   sh_test(between true DEPENDS insert)
                   sh_test(stop "rm -r db" FIXTURES_CLEANUP db)"#;
    resume_after_a_hang(&written(tests, ""), "passed: 5 passed");
}

#[test]
fn a_resumed_run_sets_up_again_for_a_clean_up_that_was_cut_short() {
    let tests = r#"sh_test(start "mkdir db" FIXTURES_SETUP db)
                   sh_test(query true FIXTURES_REQUIRED db)
                   sh_test(stop "rmdir db && if mkdir first\nthen exec sleep 60\nfi" FIXTURES_CLEANUP db)"#;
    resume_after_a_hang(&written(tests, ""), "passed: 3 passed");
}

fn resume_after_a_hang(project: &Project, verdict: &str) {
    let running = project.start("run");
    wait_until("a test hangs", || project.path("build/first").exists());
    running.signal(Signal::SIGTERM);
    project.run("run --resume").exits(0).prints(verdict);
}

#[test]
fn a_clean_up_runs_after_too_many_failures() {
    let project = database("true", "false");
    project.run("run --max-failures 1").exits(1);
    assert_eq!(project.read("log"), "start\nquery\nstop\n");
}

#[test]
fn a_clean_up_that_hangs_does_not_hold_up_a_stop() {
    let tests = r#"sh_test(query "touch began && exec sleep 600" FIXTURES_REQUIRED db)
                   sh_test(stop "exec sleep 600" FIXTURES_CLEANUP db)"#;
    let project = written(tests, "timeout: 1h");
    let running = project.start("run");
    wait_until("the query begins", || project.path("build/began").exists());
    running.signal(Signal::SIGTERM).prints("the clean-up stop ran early, and did not pass");
}

#[test]
fn a_server_that_a_set_up_starts_lasts_until_the_run_ends() {
    let is_alive = "kill -0 $(cat server)";
    let project = database("(sleep 600 >/dev/null 2>&1 & echo $! > server)", is_alive);
    project.run("run").exits(0);
    wait_until("it is gone", || project.shell(&format!("cd build; {is_alive}")).code != Some(0));
}

#[test]
fn a_program_that_a_set_up_builds_is_found() {
    let tests = r#"sh_test(compile "cp /bin/true unit" FIXTURES_SETUP built)
                   add_test(unit ./unit)
                   set_tests_properties(unit PROPERTIES FIXTURES_REQUIRED built REQUIRED_FILES unit)"#;
    written(tests, "cases: true").run("run").exits(0).prints("passed: 2 passed");
}

#[test]
fn list_and_explain_show_what_a_test_brings_along() {
    let project = database("true", "true");
    assert_eq!(project.run("list --filter query2").exits(0).stdout, "query2\nstart\nstop\n");
    project.run("explain query2").exits(0).prints("set up by start").prints("cleaned up by stop");
}

const FIXTURE_AND_ONE_MORE: &str = "
sh_test(start true FIXTURES_SETUP db)
foreach(n RANGE 1 6)
  sh_test(query${n} true FIXTURES_REQUIRED db)
endforeach()
sh_test(stop true FIXTURES_CLEANUP db)
sh_test(collect true)";

#[test]
fn a_test_that_comes_after_its_own_clean_up_is_a_cycle() {
    let project = written(FIXTURE_AND_ONE_MORE, "needs: [{ tests: query1, after: stop }]");
    assert_not_run(&project.run("run --format json").exits(3), "query1", "makes a cycle");
}

#[test]
fn what_a_clean_up_comes_after_runs_in_each_of_its_shards() {
    let project = written(FIXTURE_AND_ONE_MORE, "needs: [{ tests: stop, after: collect }]");
    for shard in ["1/2", "2/2"] {
        project.run(&format!("run --shard {shard}")).exits(0);
    }
}

#[test]
fn a_glob_of_after_does_not_match_a_hook() {
    let project = written("sh_test(a true)\nsh_test(b true)", "needs: [{ tests: '*', after: b }]");
    project.write("build/CTestCustom.cmake", "set(CTEST_CUSTOM_PRE_TEST true)");
    project.run("run").exits(0);
}
