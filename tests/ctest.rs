//! `kind: ctest` on real CMake build trees, beside CTest itself.

mod cases;
mod environment;
mod fixtures;
mod hidden_state;
mod labels;
mod liberties;
mod random;
mod resources;
mod strict;

use regex::{Captures, Regex};

use crate::manifests::listed;
use crate::support::{Outcome, Project, tools};

/// For a tree that is written by hand. `sh_test(NAME SCRIPT PROPERTY VALUE…)` adds a test.
const SH_TEST: &str = r#"
function(sh_test name script)
  add_test("${name}" sh -c "${script}")
  if(ARGN)
    set_tests_properties("${name}" PROPERTIES ${ARGN})
  endif()
endfunction()
"#;

/// A tree in `build` with these lines, as the suite `s` with these settings.
fn written(tests: &str, settings: &str) -> Project {
    let project = Project::with_suites(&suite(settings));
    write_tree(&project, tests);
    project
}

fn suite(settings: &str) -> String {
    format!("s: {{ kind: ctest, binaries: build, {settings} }}")
}

fn write_tree(project: &Project, tests: &str) {
    project.write("build/CTestTestfile.cmake", format!("{SH_TEST}{tests}\n"));
}

/// One with GPUs, whose `PATH` is made to have `ctest`.
fn on_gpus(gpus: &[&str], runner: &str, tests: &str, settings: &str) -> Project {
    let project = Project::with_gpus(gpus, runner, &suite(settings));
    std::os::unix::fs::symlink(which::which("ctest").unwrap(), project.path("tools/ctest"))
        .unwrap();
    write_tree(&project, tests);
    project
}

const NEWEST_CMAKE: &str = "cmake";
const CMAKE_3_31: &str = "cmake-3.31.6";

fn use_the_newest_cmake(project: &mut Project) {
    use_cmake(project, NEWEST_CMAKE);
}

fn use_cmake(project: &mut Project, package: &str) {
    let folder = tools().join("conda").join(package).join("bin");
    assert!(folder.exists(), "run scripts/install.sh cmake");
    project.look_first_in(&folder);
}

/// Runs CTest in `build`, and gives its results as `Outcome::statuses_without_variants` does ours.
fn ctest(project: &Project, flags: &str) -> Vec<String> {
    statuses_in(&printed_by_ctest(project, flags))
}

fn printed_by_ctest(project: &Project, flags: &str) -> String {
    // It would go by what it remembers of the last run.
    let outcome = project.shell(&format!("cd build; rm -rf Testing; ctest {flags}"));
    outcome.stdout + &outcome.stderr
}

fn statuses_in(printed: &str) -> Vec<String> {
    let result = Regex::new(r"(?m)^ *\d+/\d+ Test +#\d+: (.+?) \.+[ *]+(.+)$").unwrap();
    let line = |found: Captures| {
        let words = [
            ("Passed", "passed"),
            ("Skipped", "skipped"),
            ("Timeout", "timed-out"),
            ("Not Run (Disabled)", "excluded"),
            ("Not Run", "not-run"),
            ("Exception", "crashed"),
            ("Failed", "failed"),
        ];
        let (_, status) = words.iter().find(|(word, _)| found[2].starts_with(word)).expect(printed);
        format!("{}: {status}", &found[1])
    };
    let mut lines: Vec<String> = result.captures_iter(printed).map(line).collect();
    lines.sort();
    lines
}

/// A configured build tree. `sh_test(NAME SCRIPT PROPERTY VALUE…)` adds a test.
fn tree(tests: &str, settings: &str) -> Project {
    let project = Project::with_suites(&suite(settings));
    project.write(
        "CMakeLists.txt",
        format!(
            r#"cmake_minimum_required(VERSION 3.16)
project(sample NONE)
enable_testing()
function(sh_test name script)
  add_test(NAME "${{name}}" COMMAND sh -c "${{script}}")
  if(ARGN)
    set_tests_properties("${{name}}" PROPERTIES ${{ARGN}})
  endif()
endfunction()
{tests}
"#
        ),
    );
    project.write("sub/CMakeLists.txt", "sh_test(below \"test -f ../CMakeCache.txt\")\n");
    project.shell("cmake -S . -B build").exits(0);
    project
}

#[test]
fn statuses_agree_with_ctests() {
    let project = tree(
        r#"
add_subdirectory(sub)
sh_test("passes, with [odd] name" "true")
sh_test(fails "exit 3")
sh_test(crashes "kill -SEGV $$")
sh_test(hangs "exec sleep 60" TIMEOUT 0.5)
sh_test(off "false" DISABLED ON)
sh_test(not_off "true" DISABLED OFF)
sh_test(environment "test \"$A\" = 'b=c d'" ENVIRONMENT "A=b=c d")
sh_test(modified "test $A,$B,$C,$HOME = x:a:y,b,cd,")
set_property(TEST modified PROPERTY ENVIRONMENT A=a B=b)
set_property(TEST modified PROPERTY ENVIRONMENT_MODIFICATION A=path_list_prepend:x
  A=path_list_append:y B=set:other B=reset: C=cmake_list_append:c C=string_append:d HOME=unset:)
sh_test(directory  "test -f wavegate.yml" WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
sh_test(fails_as_it_should "false" WILL_FAIL ON)
sh_test(passes_as_it_should_not "true" WILL_FAIL ON)
sh_test(crash_is_no_failure "kill -SEGV $$" WILL_FAIL ON)
sh_test(says_so "echo all good && false" PASS_REGULAR_EXPRESSION "all +good")
sh_test(does_not_say_so "echo 1" PASS_REGULAR_EXPRESSION [[^a{1}|x\\d]])
sh_test(says_error "echo ERROR >&2" FAIL_REGULAR_EXPRESSION "ERR(OR)?")
sh_test(says_both "echo ok bad" PASS_REGULAR_EXPRESSION ok FAIL_REGULAR_EXPRESSION bad)
sh_test(says_error_as_it_should "echo bad" FAIL_REGULAR_EXPRESSION bad WILL_FAIL ON)
sh_test(skips_by_code "exit 77" SKIP_RETURN_CODE 77)
sh_test(skips_by_word "echo no device && false" SKIP_REGULAR_EXPRESSION "no device")
add_test(NAME unbuilt COMMAND no-such-program)
"#,
        "",
    );
    let expected = ctest(&project, "");
    assert_eq!(expected.len(), 21);
    assert_eq!(project.run("run --format json").exits(1).statuses(), expected);
}

#[test]
fn an_install_tree_runs_wherever_it_is_unpacked() {
    let project = Project::with_suites("s: { kind: ctest, binaries: 'sdk é/tests' }");
    project.write("sdk é/tests/CTestTestfile.cmake", "add_test(moved ../bin/check)\n");
    project.script("sdk é/bin/check", "test -f CTestTestfile.cmake");
    assert_eq!(project.run("run --format json").exits(0).statuses(), ["moved: passed"]);
}

#[test]
fn labels_are_tags() {
    let project =
        tree("sh_test(a true LABELS gpu)\nsh_test(b true LABELS cpu)\nsh_test(c true)", "");
    assert_eq!(listed(&project, "--tag gpu"), ["a"]);
    assert_eq!(listed(&project, "--exclude-tag gpu"), ["b", "c"]);
}

#[test]
fn a_serial_test_has_the_machine_and_a_lock_holds_back_only_its_own_tests() {
    let project = tree(
        r#"
file(WRITE ${CMAKE_BINARY_DIR}/locked.sh "set -e\nmkdir held\nuntil test -e seen\ndo sleep 0.01\ndone\nsleep 0.1\nrmdir held")
file(WRITE ${CMAKE_BINARY_DIR}/beside.sh "until test -e held\ndo sleep 0.01\ndone\ntouch seen")
sh_test(a "test -e seen && mkdir held && sleep 0.2 && rmdir held" RUN_SERIAL ON)
sh_test(b "sh locked.sh" RESOURCE_LOCK gpu)
sh_test(c "sh locked.sh" RESOURCE_LOCK gpu)
sh_test(d "sh beside.sh" RESOURCE_LOCK other)
"#,
        "timeout: 20s",
    );
    let report = project.run("run --jobs 4 --format json").exits(0);
    assert_eq!(report.statuses(), ["a: passed", "b: passed", "c: passed", "d: passed"]);
}

#[test]
fn what_cannot_be_honoured_is_not_run_and_the_rest_of_the_tree_runs() {
    let project = written(
        r#"
sh_test(chicken true DEPENDS egg)
sh_test(egg true DEPENDS chicken)
sh_test(odd_change true ENVIRONMENT_MODIFICATION A=shuffle:b)
sh_test(lacks_a_file true REQUIRED_FILES model.onnx WILL_FAIL ON)
add_test(other_configuration NOT_AVAILABLE)
sh_test(plain true)
"#,
        "",
    );
    let report = project.run("run --format json").exits(3);
    assert_eq!(report.test("plain")["status"], "passed");
    for (name, reason) in [
        ("chicken", "make a cycle of"),
        ("egg", "make a cycle of"),
        ("odd_change", "`A=shuffle:b` is invalid"),
        ("lacks_a_file", "model.onnx is missing"),
        ("other_configuration", "[-C, Release]"),
    ] {
        assert_not_run(&report, name, reason);
    }
}

#[track_caller]
fn assert_not_run(report: &Outcome, name: &str, reason: &str) {
    let row = report.test(name);
    assert_eq!(row["status"], "not-run", "{row:#}");
    assert!(row["reason"].as_str().is_some_and(|own| own.contains(reason)), "{row:#}");
}

#[test]
fn a_binary_that_was_not_built_is_not_run_whatever_labels_are_asked_for() {
    let tests = "sh_test(a true LABELS quick)\nadd_test(unit_NOT_BUILT unit_NOT_BUILT)";
    for (settings, flags) in [
        ("", ""),
        ("", "--tag quick"),
        ("args: [-L, quick]", ""),
        ("tiers: { quick: { tags: [quick] } }", "--tier quick"),
        ("cases: true", "--tag quick"),
    ] {
        let report = written(tests, settings).run(&format!("run --format json {flags}")).exits(3);
        assert_not_run(&report, "unit_NOT_BUILT", "was not built");
        assert_eq!(report.test("a")["status"], "passed");
    }
    written(tests, "disabled: [{ tests: unit_NOT_BUILT, reason: optional }]").run("run").exits(0);
}

#[test]
fn namesakes_all_run() {
    let project = written("sh_test(twin true)\nsh_test(twin false)\nsh_test(twin true)", "");
    let report = project.run("run --format json").exits(1);
    assert_eq!(report.statuses_without_variants(), ctest(&project, ""));
}

#[test]
fn arguments_reach_a_test_as_they_are_written() {
    let project = written(r#"add_test(a ../show "" "x;y" [[q"\ $ ${z}]] "two\nlines")"#, "");
    project.script("show", r#"printf '<%s>' "$@" > ../shown"#).run("run").exits(0);
    assert_eq!(project.read("shown"), "<><x;y><q\"\\ $ ${z}><two\nlines>");
}

#[test]
fn a_configuration_is_chosen_as_ctest_chooses_it() {
    let tests = r#"
if(CTEST_CONFIGURATION_TYPE STREQUAL Debug)
  add_test(a unit)
else()
  add_test(a NOT_AVAILABLE)
endif()"#;
    let project = written(tests, "args: [-C, Debug]");
    project.script("build/Debug/unit", "true").script("build/Release/unit", "false");
    assert_eq!(project.run("run --format json").exits(0).statuses(), ctest(&project, "-C Debug"));
}

#[test]
fn a_tree_that_cmake_cannot_read_is_named_with_the_cause() {
    written("include(gone.cmake)", "").run("run").exits(3).prints("gone.cmake");
}

#[test]
#[ignore = "needs CMake from conda-forge: scripts/install.sh cmake"]
fn a_test_that_times_out_is_warned_by_its_signal() {
    let tests = "sh_test(a \"trap 'touch warned' USR1\\nsleep 60 & wait\" TIMEOUT 1 TIMEOUT_SIGNAL_NAME SIGUSR1)";
    for cmake in [NEWEST_CMAKE, CMAKE_3_31] {
        let mut project = written(tests, "");
        use_cmake(&mut project, cmake);
        assert_eq!(project.run("run --format json").exits(1).statuses(), ["a: timed-out"]);
        assert!(project.path("build/warned").exists(), "{cmake}");
    }
}

#[test]
fn a_folder_that_is_no_build_tree_is_not_green() {
    let project = Project::with_suites("s: { kind: ctest, binaries: src }");
    project.write("src/main.c", "").run("run").exits(3).prints("src lists no test");
}
