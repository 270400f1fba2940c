//! What a run finds out about crashes, hangs, leftovers and libraries.

mod crashes;

use serde_json::{Value, json};

use crate::support::Project;

/// Its `PATH` has only these of the machine's programs.
fn with_only(mut project: Project, programs: &str) -> Project {
    project
        .shell(&format!(
            "mkdir -p tools; for name in {programs}; do ln -s \"$(command -v $name)\" tools; done"
        ))
        .exits(0);
    project.env("PATH", project.path("tools").display().to_string());
    project
}

fn hang(project: &Project, name: &str) -> Value {
    let row = project.run("run --format json").exits(1).test(name);
    assert_eq!(row["status"], "timed-out");
    row["failure"].clone()
}

#[test]
#[ignore = "needs gdb and eu-stack"]
fn a_hang_is_placed_by_either_debugger_also_behind_a_wrapper() {
    for debugger in ["gdb", "eu-stack"] {
        let settings = "timeout: 1s, isolate: true, wrapper: [sh, -c, '\"$@\"; exit $?', sh]";
        let project = with_only(
            Project::with_faults("gtest", &["hang"], settings),
            &format!("sh {debugger}"),
        );
        let failure = hang(&project, "Faults.hang");
        assert!(
            failure["clue"].as_str().unwrap().contains("called from faults::hang"),
            "{failure:#}"
        );
        assert_eq!(failure["stacks"].as_str().unwrap().matches("Process ").count(), 2);
        project.run("report --format markdown").prints("#### 1 test timed out: hung in `");
    }
}

#[test]
fn a_debugger_that_hangs_is_given_up_and_the_test_does_not_go_on_meanwhile() {
    let project = Project::with_faults("gtest", &["sleep_1500"], "timeout: 500ms");
    project
        .script("tools/rocgdb", "exec sleep 600")
        .script("tools/gdb", "echo 'ptrace: denied' >&2; exit 1");
    let failure = hang(&with_only(project, "sleep"), "Faults.sleep_1500");
    let expected = "rocgdb gave no stack: it gave no answer in 4s\ngdb gave no stack: it exited with status 1: ptrace: denied";
    assert_eq!(failure["stacks"], expected);
}

#[test]
fn a_hang_that_is_confirmed_keeps_the_stacks_of_the_first() {
    let project = Project::with_faults("gtest", &["hang", "pass"], "timeout: 500ms");
    let calls = project.path("calls");
    project.script("tools/gdb", &format!("echo >> {calls:?}; echo '#0  spin () at k.cpp:1'"));
    let project = with_only(project, "sh");
    assert_eq!(hang(&project, "Faults.hang")["clue"], "hung in spin (k.cpp:1)");
    assert_eq!(project.read("calls"), "\n");
}

#[test]
fn a_hang_says_which_limit_fired_and_where_that_is_set() {
    let project = Project::new();
    project.write(
        "wavegate.yml",
        "runners: { cpu_linux: }
suites:
  tree:
    kind: ctest
    binaries: build
    timeout: 1h
    overrides: { linux: { timeout: 200ms } }",
    );
    let tree = "add_test(a /bin/sleep 60)\nadd_test(b /bin/sleep 60)\nset_tests_properties(b PROPERTIES TIMEOUT 0.3)";
    project.write("build/CTestTestfile.cmake", tree);
    with_only(project, "ctest")
        .run("run")
        .exits(1)
        .prints("limit │ 200ms, the `timeout` at wavegate.yml:7")
        .prints("limit │ 300ms, its `TIMEOUT` property in the CTest tree build");
}

#[test]
fn the_flag_replaces_every_suites_timeout() {
    let settings = "timeout: 1h, overrides: { linux: { timeout: 2h } }";
    let project = with_only(Project::with_faults("gtest", &["hang"], settings), "sh");
    project.run("run --timeout 200ms").exits(1).prints("limit │ 200ms");
}

#[test]
fn a_slow_test_is_told_of_while_it_runs() {
    let project = with_only(Project::with_faults("gtest", &["pass", "hang"], "timeout: 2s"), "sh");
    let progress = project.run("run").exits(1).stderr;
    let (before_its_end, _) = progress.split_once("timed-out").unwrap();
    assert!(
        before_its_end.contains("Faults.hang is still running after 1s; its limit is 2s"),
        "{progress}"
    );
}

#[test]
fn children_that_a_test_leaves_behind_are_named_and_do_not_gate() {
    let project = Project::with_suites(
        "s: { kind: command, tests: { tidy: [sh, -c, 'sleep 0 & wait'], sloppy: [./start], daemon: [./start, setsid] } }",
    );
    project.script(
        "start",
        "$1 sleep 60 >/dev/null 2>&1 &\nuntil grep -q sleep /proc/$!/comm; do :; done",
    );
    let notes = project.run("run --format json").exits(0).json()["notes"].clone();
    let note = |test| format!("cpu_linux shard 1/1: {test} left behind 1 child, now killed: sleep");
    assert_eq!(notes, json!([note("sloppy"), note("daemon")]));
}

#[test]
fn the_runtime_that_a_suite_loads_is_named_with_its_path() {
    let project = Project::with_suites(
        "built: { kind: command, tests: { a: [./brief] }, env: { LD_LIBRARY_PATH: build } },
         installed: { kind: command, tests: { a: [sh, -c, './slow; true'] }, env: { LD_LIBRARY_PATH: system } },
         neither: { kind: command, tests: { a: ['true'] } }",
    );
    project.write("hip.cpp", "int hip() { return 0; }");
    project.write("brief.cpp", "int hip(); int main() { return hip(); }");
    project.write(
        "slow.cpp",
        r#"#include <dlfcn.h>
           #include <unistd.h>
           int main() { return !dlopen("libamdhip64.so.6", RTLD_NOW) || sleep(1); }"#,
    );
    let build = "mkdir build system
        c++ -shared -fPIC hip.cpp -Wl,-soname,libamdhip64.so.6 -o build/libamdhip64.so.6
        cp build/* system; c++ brief.cpp build/lib* -o brief; c++ slow.cpp -ldl -o slow";
    project.shell(build).exits(0);
    let runtimes = project.run("run --format json").exits(0).json()["runtimes"].clone();
    let library =
        |folder| project.path(&format!("{folder}/libamdhip64.so.6")).canonicalize().unwrap();
    let loaded = |suite, folder| json!({ "runner": "cpu_linux", "suite": suite, "library": library(folder) });
    assert_eq!(runtimes, json!([loaded("built", "build"), loaded("installed", "system")]));
    project
        .run("report")
        .prints(&format!("installed on cpu_linux loaded {}", library("system").display()));
}

#[test]
fn the_example_names_its_opencl_driver() {
    Project::example().run("run --runner cpu_linux --suite kernels").exits(0).prints("/libpocl.so");
}
