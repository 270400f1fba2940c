//! `debug`, and `run --bisect`.

use std::io::Write;
use std::process::Stdio;

use nix::sys::signal::Signal;

use crate::support::{Outcome, Project, wait_until};

const TREE: &str = r#"
add_test(start sh -c "echo start >> ../order")
add_test(other sh -c "echo other >> ../order")
add_test(a* sh -c "echo a >> ../order; read line; echo $line $WHO $FROM_SETUP $1 in `basename $PWD`; sleep 0.3; exit 7" sh)
add_test(ab sh -c "echo ab >> ../order")
add_test(stop sh -c "echo stop >> ../order")
set_tests_properties(start PROPERTIES FIXTURES_SETUP f)
set_tests_properties(a* PROPERTIES FIXTURES_REQUIRED f ENVIRONMENT WHO=me TIMEOUT 0.1)
set_tests_properties(stop PROPERTIES FIXTURES_CLEANUP f)
"#;

fn with_input(project: &Project, args: &str, input: &str) -> Outcome {
    let mut command = project.wavegate(args);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_test_gets_all_that_it_needs_and_our_streams_and_nothing_is_recorded() {
    let project = Project::with_suites(
        "s: { kind: ctest, binaries: build, setup: [[sh, -c, 'echo FROM_SETUP=set > $WAVEGATE_ENV']] }",
    );
    project.write("build/CTestTestfile.cmake", TREE);
    with_input(&project, "debug a* -- more", "typed\n")
        .exits(1)
        .prints("typed me set more in build\n")
        .warns("the process exited with status 7");
    assert_eq!(project.read("order"), "start\na\nstop\n");
    assert!(!project.path("wavegate-results").exists());

    project.run("debug ab --wrapper ''").exits(0);
    project.script("wrap", "echo wrapped $1; \"$@\"");
    let wrapped = project.run("debug a* --wrapper ./wrap").exits(1);
    assert_eq!(wrapped.stdout.matches("wrapped").count(), 1, "{wrapped:?}");

    project.write("build/CTestTestfile.cmake", TREE.replace("echo start", "echo no db; exit 1;"));
    project.run("debug a*").exits(3).warns("no db").warns("a* did not start");
}

#[test]
fn a_test_is_given_one_gpu_or_those_that_it_needs() {
    let suite = "s: { kind: gtest, binaries: bin/t, needs: [{ tests: '*both', gpus: 2 }] }";
    let project = Project::with_gpus(&["gfx942"; 3], "", suite);
    project.fixture("gtest", "bin/t", &["skip", "pass_both"]);
    project.run("debug Faults.skip").exits(0).prints("[  SKIPPED ] Faults.skip");
    project.run("debug Faults.pass_both").exits(0);
    project.run("debug Faults.skip --all-gpus").exits(0);
    assert_eq!(project.devices_of("skip"), ["0", "unset"]);
    assert_eq!(project.devices_of("pass_both"), ["0,1"]);
}

#[test]
fn a_test_comes_with_those_that_it_must_follow_and_with_no_other_suites_set_up() {
    let project = Project::with_suites(
        "slow: { kind: gtest, binaries: none, setup: [[touch, built]] },
         s: { kind: pytest, binaries: test_a.py, python: /usr/bin/python3 }",
    );
    let source = "import pytest
@pytest.mark.incremental
class TestC:
    def test_1(self): TestC.made = True
    def test_2(self): assert TestC.made
    def test_3(self): pass";
    project.write("test_a.py", source);
    project.run("debug test_a.py::TestC::test_2").exits(0).prints("2 passed");
    project.run("debug test_a.py::TestC").exits(0).prints("3 passed");
    assert!(!project.path("built").exists());
}

#[test]
fn a_name_that_is_of_no_test_or_of_several_is_refused() {
    let suite = "s: { kind: catch2, binaries: bin, disabled: [{ tests: fail }] }";
    let project = Project::with_suites(suite).traced();
    project.fixture("catch2", "bin/one", &["pass", "fail"]).fixture("catch2", "bin/two", &["pass"]);
    project
        .run("debug pas")
        .exits(2)
        .warns("no test that runs here is named pas")
        .warns("did you mean pass");
    project.run("debug pass").exits(2).warns("--suite s --binary one, --suite s --binary two");
    project.run("debug pass --binary two").exits(0).warns("bin/two pass");
    project.run("debug fail").exits(2).warns("pass --disabled");
    project.run("debug fail --disabled").exits(1).prints("FAILED");
    assert_eq!(project.trace().len(), 2);
}

#[test]
fn the_advice_for_a_hidden_test_does_not_go_in_a_circle() {
    let project = Project::with_faults("gtest", &["a", "DISABLED_b"], "");
    project.run("debug Faults.DISABLED_b").exits(2).warns("its binary hides or disables it");
    project.run("debug Faults.DISABLED_b --disabled").exits(2).warns("finds only a test that");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_is_given_the_test_and_the_keyboard() {
    let project = Project::with_faults("gtest", &["pass", "segv"], "");
    with_input(&project, "debug Faults.segv --wrapper 'gdb -nx'", "run\nbacktrace\n")
        .prints("received signal SIGSEGV")
        .prints("faults::segfault");
}

#[test]
fn only_another_signal_than_ctrl_c_ends_the_test_and_the_clean_up_still_runs() {
    let tree = TREE.replace("read line", "touch ../began; until [ -e ../go ]; do sleep 0.01; done");
    for (signal, ending) in [(Signal::SIGINT, "exited with status 7"), (Signal::SIGTERM, "SIGKILL")]
    {
        let project = Project::with_suites("s: { kind: ctest, binaries: build }");
        project.write("build/CTestTestfile.cmake", &tree);
        let running = project.start("debug a*");
        wait_until("the test has begun", || project.path("began").exists());
        if signal == Signal::SIGINT {
            project.write("go", "");
        }
        running.signal(signal).exits(1).warns(ending);
        assert_eq!(project.read("order"), "start\na\nstop\n");
    }
}

#[test]
fn git_bisect_skips_a_commit_that_does_not_build_and_finds_the_one_that_fails() {
    let project = Project::with_suites("s: { kind: command, tests: { t: [./built] } }");
    project.write(".gitignore", "built\nwavegate-results\n");
    let sources = ["exit 0", "exit 0 #", "broken", "exit 0 ##", "exit 1", "exit 1 #"];
    let commits = sources.map(|source| project.script("source", source).commit());
    let step = format!(
        "rm -f built; grep -q broken source || cp source built; {} run --bisect",
        env!("CARGO_BIN_EXE_wavegate")
    );
    project.git(&format!("bisect start {} {}", commits[5], commits[0]));
    project.git(&format!("bisect run sh -c '{step}'"));
    assert!(project.git("bisect log").contains(&format!("skip {}", commits[2])));
    assert_eq!(project.git("rev-parse bisect/bad"), commits[4]);

    project.run("run --bisect --suite unborn").exits(125);
    project.run("run --bisect --no-such-flag").exits(125).warns("--no-such-flag");
    project.run("run --bisect --help").exits(0);
}
