//! An error that a real sanitizer, valgrind or Oclgrind printed fails its test, whatever the status.

use crate::support::{Project, built};

const OVERFLOW: &str = "int main(int count, char** words) { return 2147483647 + count == 0; }";
const OVERRUN: &str = "#include <stdio.h>
#include <stdlib.h>
int main(int count, char** words) {
  puts(\"all is well\");
  fflush(stdout);
  char* block = malloc(4);
  block[3 + count] = 1;
  free(block);
}";

fn compile(project: &Project, source: &str, flags: &str) {
    project.write("app.c", source).shell(&format!("cc -g {flags} app.c -o app")).exits(0);
}

fn entry(properties: &str) -> Project {
    let project = Project::with_suites("s: { kind: ctest, binaries: . }");
    let tree = format!("add_test(t ./app)\nset_tests_properties(t PROPERTIES {properties})");
    project.write("CTestTestfile.cmake", tree);
    project
}

#[test]
fn ubsan_fails_a_test_that_exits_0() {
    let project = Project::with_suites("s: { kind: command, tests: { t: [./app] } }");
    compile(&project, OVERFLOW, "-fsanitize=undefined");
    project.shell("./app").exits(0).warns("runtime error");
    project.run("run").exits(1).prints("signed integer overflow");
}

#[test]
fn a_test_may_print_an_interpreters_runtime_error() {
    let suite = "s: { kind: command, tests: { t: [echo, 'a.lua:3: runtime error: nil'] } }";
    Project::with_suites(suite).run("run").exits(0);
}

#[test]
fn a_sanitizers_error_counts_unless_the_entry_expects_it() {
    for (properties, code) in [
        ("PASS_REGULAR_EXPRESSION \"all is well\"", 1),
        ("PASS_REGULAR_EXPRESSION heap-buffer-overflow", 0),
        ("WILL_FAIL ON", 0),
    ] {
        let project = entry(properties);
        compile(&project, OVERRUN, "-fsanitize=address");
        project.run("run").exits(code);
    }
}

#[test]
#[ignore = "needs `make suites`"]
fn valgrind_follows_a_launcher_script_to_the_test() {
    for wrapper in ["valgrind", "[valgrind, -q]"] {
        let project = Project::with_suites(&format!(
            "s: {{ kind: command, wrapper: {wrapper}, tests: {{ bad: [./launch], good: [./launch, a, b] }} }}"
        ));
        compile(&project, &OVERRUN.replace("3 + count", "5 - count"), "");
        project.script("launch", r#"./app "$@"; true"#);
        let report = project.run("run --format json").exits(1);
        assert_eq!(report.statuses(), ["bad: failed", "good: passed"]);
    }
}

#[test]
#[ignore = "needs `make suites`"]
fn oclgrind_fails_a_kernel_that_writes_out_of_bounds() {
    let program = built("fixtures/kernel");
    let test = |offset| {
        format!(
            "[{program:?}, 'kernel void k(global int* a) {{ a[get_global_id(0) + {offset}] = 1; }}']"
        )
    };
    let project = Project::with_suites(&format!(
        "s: {{ kind: command, wrapper: oclgrind, tests: {{ bad: {}, good: {} }} }}",
        test(1),
        test(0)
    ));
    let report = project.run("run --format json").exits(1);
    assert_eq!(report.statuses(), ["bad: failed", "good: passed"]);
    project.run("report").prints("Invalid write");
}

#[test]
fn compute_sanitizer_that_could_not_check_fails_the_test() {
    let project = Project::with_suites(
        "s: { kind: command, wrapper: ./compute-sanitizer, tests: { t: 'true' } }",
    );
    project.script(
        "compute-sanitizer",
        "echo \"========= Error: process didn't terminate successfully\"",
    );
    project.run("run").exits(1).prints("didn't terminate");
}
