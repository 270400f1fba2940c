//! Backtraces, and whose words a crash or a flake is shown with.

use super::with_only;
use crate::support::Project;

/// Two tests crash in one function of a library, and the third in another.
fn library_and_its_tests() -> Project {
    let project = Project::with_suites(
        "s: { kind: command, tests: { a: [./t, fill], b: [./start, fill], c: [./t, check] } }",
    );
    project.write(
        "lib.cpp",
        "#include <cassert>
         void fill(int* to) { *to = 1; }
         void check(int* to) { assert(to); }",
    );
    project.write(
        "t.cpp",
        r##"#include <cstdio>
           void fill(int*); void check(int*);
           int main(int, char** args) {
             std::fputs("#0  forged () at forged.cpp:1\n", stderr);
             (*args[1] == 'f' ? fill : check)(nullptr);
           }"##,
    );
    project.script("start", "exec ./t \"$@\"");
    project.shell("c++ -g -shared -fPIC lib.cpp -o libk.so; c++ -g t.cpp ./libk.so -o t").exits(0);
    project
}

#[test]
#[ignore = "needs gdb"]
fn crashes_have_backtraces_and_are_grouped_by_their_place() {
    let project = library_and_its_tests();
    let report = project.run("run --format json").exits(1);
    assert_eq!(report.statuses(), ["a: crashed", "b: crashed", "c: crashed"]);
    let stacks = report.test("b")["failure"]["stacks"].to_string();
    assert!(stacks.contains("main (") && !stacks.contains("forged"), "{stacks}");
    assert_eq!(report.test("a")["attempts"].as_array().unwrap().len(), 1);
    project
        .run("report")
        .prints("2 tests crashed in fill (lib.cpp:2)")
        .prints("1 test crashed in check (lib.cpp:3)")
        .prints("Assertion `to' failed");
    project.run("report --format markdown").prints("#### 2 tests crashed in `fill (lib.cpp:2)`");

    project.run("run --repeat 50 --max-failures 1").exits(1).prints("crashed in fill (lib.cpp:2)");
    let hurried = project.run("run --blame-time 0s --format json").exits(1);
    assert!(hurried.test("a")["failure"]["stacks"].is_null());
}

#[test]
#[ignore = "needs gdb"]
fn a_crash_is_placed_under_each_framework_and_after_the_test_that_causes_it() {
    for (fixture, prefix) in [("gtest", "Faults."), ("catch2", "")] {
        let project = Project::with_faults(fixture, &["poison", "mine", "segv"], "");
        let report = project.run("run --format json").exits(1);
        for (name, status) in [("segv", "crashed"), ("mine", "flaky")] {
            let row = report.test(&format!("{prefix}{name}"));
            assert_eq!(row["status"], status);
            let place = row["failure"]["crashed_in"].as_str().unwrap_or_default();
            assert!(place.starts_with("faults::segfault"), "{row:#}");
        }
    }
}

#[test]
#[ignore = "needs gdb"]
fn a_crash_is_placed_at_the_fault_that_was_not_survived() {
    let modes = ["plain", "raises", "alike", "signalled", "once", "many"];
    let tests = modes.map(|mode| format!("{mode}: [./t, {mode}]")).join(", ");
    let mut project =
        Project::with_suites(&format!("s: {{ kind: command, tests: {{ {tests} }} }}"));
    project.write(
        "t.c",
        r#"#include <fcntl.h>
           #include <signal.h>
           #include <sys/mman.h>
           char *page, how;
           void handle(int number, siginfo_t* fault, void* context) {
             if (fault->si_addr == page) { mprotect(page, 1, PROT_WRITE); return; }
             signal(SIGSEGV, SIG_DFL);
             if (how == 'r') raise(SIGSEGV);
           }
           void touch(char* to) { *to = 1; }
           void fatal(int unused) { *(volatile int*)0 = 1; }
           int main(int count, char** args) {
             how = *args[1];
             page = mmap(0, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
             struct sigaction own = { .sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_NODEFER };
             sigaction(SIGSEGV, &own, 0);
             for (int left = how == 'm' ? 9000 : 1; left--; mprotect(page, 1, 0)) touch(page);
             if (how == 'a') touch(0);
             if (how == 's') { signal(SIGUSR1, fatal); raise(SIGUSR1); }
             if (how == 'o' && open("seen", O_CREAT | O_EXCL, 0600) < 0) return 1;
             fatal(0);
           }"#,
    );
    project.shell("cc -g t.c -o t").exits(0);
    let report = project.env("SHELL", "/bin/false").run("run --format json").exits(1);
    for name in ["plain", "raises", "signalled"] {
        assert_eq!(report.test(name)["failure"]["crashed_in"], "fatal (t.c:11)", "{name}");
    }
    let stacks = |name| report.test(name)["failure"]["stacks"].to_string();
    assert!(stacks("alike").contains("t.c:18"), "{}", stacks("alike"));
    assert!(stacks("once").contains("it did not crash in that way"), "{}", stacks("once"));
    assert!(stacks("many").contains("it survives that signal too often"), "{}", stacks("many"));
}

#[test]
#[ignore = "needs gdb"]
fn the_run_under_the_debugger_changes_no_status_and_no_signature() {
    let project = Project::with_suites("s: { kind: command, tests: { a: [./once] } }");
    project.script("once", "[ -e seen ] || { touch seen; kill -SEGV $$; }");
    let row = project.run("run --format json").exits(1).test("a");
    assert_eq!(row["status"], "crashed");
    assert_eq!(row["failure"]["stacks"], "it did not crash in that way under gdb");

    let project = library_and_its_tests();
    project.run("run --blame-time 0s --out before").exits(1);
    project.run("run --out after").exits(1);
    let changes = project.run("compare before after --format json").exits(0).json();
    assert_eq!(changes["changes"].as_array().unwrap().len(), 0);
}

#[test]
fn a_debugger_that_hangs_costs_no_more_than_the_blame_time() {
    let project = Project::with_faults("gtest", &["segv"], "");
    project.script("tools/gdb", "exec sleep 600");
    let run = with_only(project, "sleep").run("run --blame-time 200ms").exits(1);
    run.prints("the time for backtraces ran out with 1 to go").prints("failed: 1 crashed");
}

#[test]
fn a_silent_abort_is_not_headed_with_what_came_before_its_test() {
    let tree = "add_test(whole ../bin/faults)";
    for suite in ["kind: gtest, binaries: bin/faults", "kind: ctest, binaries: build"] {
        let mut project = Project::with_suites(&format!("s: {{ {suite} }}"));
        project.fixture("gtest", "bin/faults", &["chatty", "killer"]);
        project.write("build/CTestTestfile.cmake", tree);
        project.env("FAULT_START_UP", "chatter");
        project.run("run --blame-time 0s").exits(1).prints("1 test crashed with SIGABRT\n");
    }
}

#[test]
fn a_flake_is_shown_with_its_own_output() {
    let sh = "wrapper: [sh, -c, '\"$@\"', sh]";
    for (fixture, prefix, settings) in
        [("catch2", "", sh), ("catch2", "", ""), ("gtest", "Faults.", "")]
    {
        for (flake, says) in [("victim", ""), ("victim_aloud", "victim_aloud is poisoned")] {
            let project = Project::with_faults(fixture, &["streams", "poison", flake], settings);
            let row = project.run("run --format json").exits(1).test(&format!("{prefix}{flake}"));
            assert_eq!(row["status"], "flaky");
            let output = row["failure"]["output"].as_str().unwrap_or_default();
            assert!(output.contains(says), "{row:#}");
            assert!(!output.contains("Skipped test") && !output.contains('<'), "{row:#}");
        }
    }
}

#[test]
#[ignore = "needs gdb"]
fn a_debugger_as_a_wrapper_is_refused_unless_it_passes_failures_on() {
    let project = Project::with_suites(
        "s: { kind: command, tests: { crashes: [sh, -c, 'kill -SEGV $$'], fails: ['false'], passes: ['true'] } }",
    );
    project.script("quiet", "exec \"${GDB:-gdb}\" -nx -batch-silent -ex run --args \"$@\"");
    for wrapper in ["gdb", "'timeout 60 gdb -batch -ex run -ex bt --args'", "./quiet"] {
        let refused = project.run(&format!("run --wrapper {wrapper}")).exits(3);
        refused.prints("`wavegate debug NAME").prints("0 passed");
    }
    let honest = "'gdb -nx -batch -return-child-result -ex run --args'";
    project.script("plain", "# To debug, put gdb here.\nexec \"$@\"");
    for (wrapper, crash) in [(honest, "crashes: failed"), ("./plain", "crashes: crashed")] {
        let report = project.run(&format!("run --wrapper {wrapper} --format json")).exits(1);
        assert_eq!(report.statuses(), [crash, "fails: failed", "passes: passed"]);
    }
}
