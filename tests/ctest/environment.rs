//! What a tree's files do besides adding tests.

use super::{assert_not_run, ctest, use_the_newest_cmake, written};
use crate::support::Project;

#[test]
fn variables_that_the_trees_files_set_reach_every_test() {
    let tests = r#"
set(ENV{DRIVER} "$ENV{DRIVER}, then tree")
set(ENV{LINES} "a\nb;c")
unset(ENV{GONE})
message("chatter, with { and }")
sh_test(a "printf '%s|%s|%s' \"$DRIVER\" \"$LINES\" \"$GONE$WAVEGATE_FILE\" > seen")"#;
    let project = written(tests, "env: { DRIVER: suite, GONE: here }");
    project.write("build/CTestCustom.cmake", r#"set(ENV{DRIVER} "$ENV{DRIVER}, then custom")"#);
    project.run("run").exits(0);
    assert_eq!(project.read("build/seen"), "suite, then custom, then tree|a\nb;c|");
}

fn with_commands(before: &str, after: &str) -> Project {
    let tests = r#"sh_test(a "echo a >> log")
                   sh_test(b "echo b >> log")
                   sh_test(ignored false)"#;
    let project = written(tests, "");
    let custom = format!(
        r#"set(CTEST_CUSTOM_TESTS_IGNORE ignored)
           set(CTEST_CUSTOM_PRE_TEST "../note 'pre 1' {before}" "../note pre\\ 2 0")
           set(CTEST_CUSTOM_POST_TEST "../note post {after}")"#
    );
    project.write("build/CTestCustom.cmake", custom).script("note", "echo $1 >> log; exit $2");
    project
}

fn commands_run_once_around_the_tests(project: &Project) {
    assert_eq!(project.run("list").exits(0).stdout, "a\nb\n");
    assert!(!project.path("build/log").exists());
    let report = project.run("run --format json").exits(0);
    assert_eq!(project.read("build/log"), "pre 1\npre 2\na\nb\npost\n");
    assert_eq!(report.statuses(), ctest(project, ""));
    assert_eq!(project.read("build/log"), "pre 1\npre 2\na\nb\npost\n".repeat(2));
}

#[test]
fn custom_commands_run_around_the_tests_and_not_when_listing() {
    commands_run_once_around_the_tests(&with_commands("0", "0"));
}

#[test]
#[ignore = "needs CMake from conda-forge: scripts/install.sh cmake"]
fn custom_commands_run_alike_with_the_newest_cmake() {
    let mut project = with_commands("0", "0");
    use_the_newest_cmake(&mut project);
    commands_run_once_around_the_tests(&project);
}

#[test]
fn a_custom_command_that_fails_fails_the_run() {
    let project = with_commands("1", "0");
    let report = project.run("run --format json").exits(1);
    assert_not_run(&report, "a", "CTEST_CUSTOM_PRE_TEST");
    assert_eq!(project.read("build/log"), "pre 1\n");

    let report = with_commands("0", "1").run("run --format json").exits(1);
    assert_eq!(report.statuses(), ["CTEST_CUSTOM_POST_TEST: failed", "a: passed", "b: passed"]);
}

#[test]
fn a_tree_that_a_custom_command_changes_is_not_green() {
    for (before, after) in [
        ("add_test(e true)", "add_test(e false)"),
        ("add_test(e true)", "add_test(e true)\nadd_test(e true)"),
        ("add_test(e true)", "add_test(e true)\nset(ENV{DRIVER} other)"),
        ("sh_test(e false DISABLED ON)", "sh_test(e false)"),
    ] {
        let project = written("sh_test(a true)\ninclude(own.cmake)", "");
        project
            .write("build/CTestCustom.cmake", r#"set(CTEST_CUSTOM_PRE_TEST "cp new own.cmake")"#);
        project.write("build/own.cmake", before).write("build/new", after);
        project.run("run").exits(3).prints("has changed since build was listed");
    }
}

#[test]
fn tests_that_a_custom_command_adds_are_not_lost() {
    let project = written("sh_test(a true)\ninclude(generated.cmake OPTIONAL)", "");
    project.write("build/CTestCustom.cmake", "set(CTEST_CUSTOM_PRE_TEST ../generate)");
    project.script("generate", "echo 'add_test(new false)' > generated.cmake");
    project.run("run").exits(3).prints("new is new or has changed");
    assert_eq!(project.run("run --format json").exits(1).statuses(), ["a: passed", "new: failed"]);
}

#[test]
fn a_tree_that_ctests_own_flag_names_is_read_whole() {
    let project = written("", "args: [--test-dir, below]");
    let tests = "set(ENV{A} b)\nadd_test(a printenv A)";
    project.write("build/below/CTestTestfile.cmake", tests).run("run").exits(0);
}

#[test]
fn flags_that_do_nothing_for_a_listing_are_noted() {
    let report = written("sh_test(a true)", "args: [-j4, --timeout, '5']").run("run").exits(0);
    report.prints("-j in `args` does nothing").prints("use the suite's `timeout`");
}
