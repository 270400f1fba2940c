//! `kind: ctest` on real CMake build trees, beside CTest itself.

use crate::manifests::listed;
use crate::support::Project;

/// A configured build tree. `sh_test(NAME SCRIPT PROPERTY VALUE…)` adds a test.
fn tree(tests: &str, settings: &str) -> Project {
    let project =
        Project::with_suites(&format!("s: {{ kind: ctest, binaries: build, {settings} }}"));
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
    let theirs = project.shell("cd build && ctest").exits(8).stdout;
    let result = regex::Regex::new(r"(?m)Test +#\d+: (.+?) \.+[ *]+(.+?) +[\d.]+ sec$").unwrap();
    let status = |line: regex::Captures| {
        let status = match &line[2] {
            "Passed" => "passed",
            "Skipped" => "skipped",
            "Timeout" => "timed-out",
            "Not Run (Disabled)" => "excluded",
            "Not Run" => "not-run",
            word if word.starts_with("Exception") => "crashed",
            _ => "failed",
        };
        format!("{}: {status}", &line[1])
    };
    // CTest breaks the line after it has said which pattern matched.
    let theirs = theirs.replace("\n]", "]");
    let mut expected: Vec<_> = result.captures_iter(&theirs).map(status).collect();
    expected.sort();
    assert_eq!(expected.len(), 21, "{theirs}");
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
fn properties_that_cannot_be_honoured_are_refused_by_name() {
    let tests = r#"
sh_test(db_start true FIXTURES_SETUP db)
sh_test(db_query true FIXTURES_REQUIRED db DEPENDS plain)
sh_test(plain true)
"#;
    tree(tests, "")
        .run("run")
        .exits(3)
        .prints("`db_start` has FIXTURES_SETUP")
        .prints("`db_query` has DEPENDS and FIXTURES_REQUIRED")
        .prints("args: [-E, <regex>]");
    let report = tree(tests, "args: [-E, ^db_]").run("run --format json").exits(0);
    assert_eq!(report.statuses(), ["plain: passed"]);
}

#[test]
fn a_folder_that_is_no_build_tree_is_not_green() {
    let project = Project::with_suites("s: { kind: ctest, binaries: src }");
    project.write("src/main.c", "").run("run").exits(3).prints("src lists no test");
}
