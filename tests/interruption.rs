//! However a run is cut short, nothing is lost and no process is left.

use std::path::Path;

use nix::sys::ptrace;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Outcome, Project, wait_until};

const JOURNAL: &str = "wavegate-results/cpu_linux-1of1/events.jsonl";

/// Three commands. Until the file `go` exists, the second hangs with two children, one of which
/// leaves its process group. Each writes its process id to `pids`.
fn hanging(settings: &str) -> Project {
    let tests = "first: [sh, -c, 'echo >> first-ran'], second: [./hang], third: [/bin/true]";
    let project = Project::with_suites(&format!(
        "plain: {{ kind: command, tests: {{ {tests} }}, {settings} }}"
    ));
    project.script(
        "hang",
        "test -e go && exit
         trap '' INT TERM
         sleep 300 & child=$!
         setsid sleep 300 &
         echo $$ $child $! > pids.new; mv pids.new pids; wait",
    );
    project
}

fn survivors(project: &Project) -> Vec<Pid> {
    let pids = project.read("pids");
    assert_ne!(pids.trim(), "", "no process was recorded");
    let alive = pids.split_whitespace().filter(|pid| Path::new("/proc").join(pid).exists());
    alive.map(|pid| Pid::from_raw(pid.parse().unwrap())).collect()
}

#[test]
fn a_signal_ends_every_process_and_leaves_a_whole_journal() {
    for name in [Signal::SIGINT, Signal::SIGTERM] {
        let project = hanging("");
        let run = project.start("run --format json");
        wait_until("the test hangs", || project.path("pids").exists());
        let outcome = run.signal(name).exits(3).prints(&format!("cancelled by {name}"));
        assert_eq!(outcome.statuses(), ["first: passed", "second: not-run", "third: not-run"]);
        let cut_off = format!("it was still running when the run was cancelled by {name}");
        assert_eq!(outcome.test("second")["reason"], cut_off);
        assert_eq!(outcome.test("third")["reason"], format!("cancelled by {name}"));
        assert!(outcome.problems().contains("which cut off second\n"), "{outcome:#?}");
        assert_eq!(survivors(&project), []);
        assert!(project.read(JOURNAL).lines().last().unwrap().starts_with("{\"finished\""));
    }
}

#[test]
fn a_deadline_does_the_same() {
    let project = hanging("");
    let outcome = project.run("run --deadline 3s --format json").exits(3).prints("deadline of 3s");
    assert_eq!(outcome.statuses(), ["first: passed", "second: not-run", "third: not-run"]);
    assert_eq!(survivors(&project), []);
}

#[test]
fn a_time_out_kills_the_whole_tree() {
    let project = hanging("timeout: 2s");
    let outcome = project.run("run --format json").exits(1);
    assert_eq!(outcome.statuses(), ["first: passed", "second: timed-out", "third: passed"]);
    assert_eq!(survivors(&project), []);
}

#[test]
fn children_that_outlive_a_test_and_hold_its_pipe_neither_block_the_run_nor_survive_it() {
    let project = Project::with_suites(
        "plain: { kind: command, tests: { quiet: [./leave, sleep, '300'], loud: [./leave, yes] } }",
    );
    project.script("leave", "\"$@\" & echo $! >> pids; setsid \"$@\" & echo $! >> pids; sleep 0.1");
    project.run("run --jobs 2").exits(0).prints("passed: 2 passed");
    assert_eq!(survivors(&project), []);
}

#[test]
fn a_process_that_cannot_be_killed_is_abandoned_and_its_device_retired() {
    let project = hanging("timeout: 3s");
    let config = project.read("wavegate.yml");
    project.write("wavegate.yml", config.replace("cpu_linux:", "cpu_linux: { recovery-time: 1s }"));
    let run = project.start("run --format json");
    wait_until("the test hangs", || project.path("pids").exists());
    // A tracer can hold a process on its way out, much as a GPU driver does.
    ptrace::seize(survivors(&project)[0], ptrace::Options::PTRACE_O_TRACEEXIT).unwrap();
    let outcome = run.finish().exits(3);
    assert_eq!(outcome.statuses(), ["first: passed", "second: not-run", "third: not-run"]);
    outcome.prints("could not be killed").prints("machine is at fault");
}

#[test]
fn after_a_kill_the_report_is_incomplete_and_resuming_runs_what_remains() {
    let project = hanging("");
    let run = project.start("run");
    wait_until("the test hangs", || project.path("pids").exists());
    run.signal(Signal::SIGKILL);
    for pid in survivors(&project) {
        _ = kill(pid, Signal::SIGKILL);
    }
    project.write(JOURNAL, project.read(JOURNAL) + "{\"attempt\":{\"sui");
    let outcome = project
        .run("report --format json")
        .exits(3)
        .prints("shard 1/1 is unfinished: its job was killed");
    assert_eq!(outcome.statuses(), ["first: passed", "second: not-run", "third: not-run"]);

    project.run("run --resume --filter third").exits(2).warns("holds another plan's results");
    project.write("go", "").run("run --resume").exits(0).prints("passed: 3 passed");
    assert_eq!(project.read("first-ran"), "\n");
}

#[test]
fn passes_in_a_shared_process_are_on_disk_before_it_ends() {
    for fixture in ["catch2", "gtest"] {
        let project = Project::with_faults(fixture, &["pass", "hang"], "");
        let run = project.start("run --format json");
        wait_until("the pass is journalled", || {
            project.path(JOURNAL).exists() && project.read(JOURNAL).contains("\"passed\"")
        });
        assert_eq!(
            run.signal(Signal::SIGTERM).exits(3).statuses(),
            ["hang: not-run", "pass: passed"]
        );
    }
}

#[test]
fn a_full_disk_is_incomplete_and_keeps_what_was_written() {
    let names: Vec<String> = (0..300).map(|number| format!("t{number}")).collect();
    let project = Project::with_faults(
        "gtest",
        &Vec::from_iter(names.iter().map(String::as_str)),
        "isolate: true",
    );
    // Past this size, which the listing fits in and the journal does not, every write fails.
    let limited =
        format!("trap '' XFSZ; exec prlimit --fsize=50000 {} run", env!("CARGO_BIN_EXE_wavegate"));
    project.shell(&limited).exits(3).warns(&format!("cannot write {JOURNAL}"));
    let counts = &project.run("report --format json").exits(3).json()["counts"];
    assert!(
        counts["passed"].as_u64() > Some(0) && counts["not-run"].as_u64() > Some(0),
        "{counts}"
    );
    project.run("run --resume").exits(0).prints("passed: 300 passed");
}

#[test]
fn max_failures_stops_early() {
    let project = Project::with_faults("gtest", &["fail_1", "fail_2", "fail_3", "pass"], "");
    let outcome = project
        .run("run --max-failures 2 --format json")
        .exits(1)
        .prints("stopped after 2 failures");
    assert_eq!(
        outcome.statuses(),
        ["fail_1: failed", "fail_2: failed", "fail_3: not-run", "pass: not-run"]
    );
}

#[test]
fn results_of_another_build_are_not_resumed() {
    let mut project = Project::with_faults("gtest", &["pass", "other"], "").traced();
    stop_at(&mut project, 2, Signal::SIGINT);
    project.fixture("gtest", "bin/faults", &["pass"]);
    for _ in 0..2 {
        project.run("run --resume").exits(3).prints("faults has changed since the results");
    }
}

#[test]
fn a_child_that_was_inherited_is_no_stray() {
    let project = Project::with_suites("plain: { kind: command, tests: { one: [/bin/true] } }");
    let script = format!("exec {} run > >(cat)", env!("CARGO_BIN_EXE_wavegate"));
    let output = project.command("bash").args(["-c", &script]).output().unwrap();
    Outcome::from(output).exits(0).prints("passed: 1 passed");
}

/// Runs until the `turn`th start of a test, and stops there.
fn stop_at(project: &mut Project, turn: usize, signal: Signal) {
    let run = project.env("FAULT_PAUSE_AT", turn).start("run --jobs 1");
    wait_until("the run pauses", || project.path("bin/paused").exists());
    run.signal(signal);
    std::fs::remove_file(project.path("bin/paused")).unwrap();
}

#[test]
fn passes_whose_process_never_ended_run_again_when_resumed() {
    for (fixture, signal) in [("catch2", Signal::SIGINT), ("gtest", Signal::SIGKILL)] {
        let mut project = Project::with_faults(fixture, &["atexit", "a", "b", "c"], "").traced();
        stop_at(&mut project, 3, signal);
        let outcome = project.run("run --resume --format json").exits(1);
        assert_eq!(outcome.statuses(), ["a: passed", "atexit: crashed", "b: passed", "c: passed"]);
    }
}

#[test]
fn a_skip_still_gets_every_gpu_when_resumed() {
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        let suite = "faults: { kind: gtest, binaries: bin/faults, isolate: true }";
        let mut project = Project::with_gpus(&["gfx942"; 2], "", suite);
        project.env("HIP_VISIBLE_DEVICES", "0,1").fixture(
            "gtest",
            "bin/faults",
            &["peerfail", "a", "b"],
        );
        stop_at(&mut project, 3, signal);
        let outcome = project.run("run --resume --format json").exits(1);
        assert_eq!(outcome.statuses(), ["a: passed", "b: passed", "peerfail: failed"]);
    }
}

#[test]
fn a_second_run_in_the_same_folder_is_refused_and_harms_nothing() {
    let mut project = Project::with_faults("gtest", &["fail", "pass"], "isolate: true").traced();
    let first = project.env("FAULT_PAUSE_AT", 2).start("run --format json");
    wait_until("the run pauses", || project.path("bin/paused").exists());
    for second in ["run", "run --resume"] {
        project.run(second).exits(2).warns("another run is using wavegate-results/cpu_linux-1of1");
    }
    project.run("run --out elsewhere").exits(1);
    assert_eq!(first.signal(Signal::SIGINT).exits(1).statuses(), ["fail: failed", "pass: not-run"]);
}

#[test]
fn running_out_of_file_descriptors_is_the_machines_fault() {
    let tests: Vec<_> = (0..40).map(|number| format!("t{number}: [sleep, '0.5']")).collect();
    let project = Project::with_suites(&format!(
        "plain: {{ kind: command, tests: {{ {} }} }}",
        tests.join(", ")
    ));
    let limited = format!(
        "prlimit --nofile=40:40 {} run --jobs 40 --format json",
        env!("CARGO_BIN_EXE_wavegate")
    );
    let outcome = project.shell(&limited).exits(3).prints("it is at fault, not the tests");
    assert_eq!(outcome.json()["problems"][0]["kind"], "machine");
    assert_eq!(outcome.json()["counts"]["failed"], 0);
    project.run("report").exits(3).prints("Too many open files").prints("Running again can help");
    project.run("run --resume --jobs 40").exits(0).prints("passed: 40 passed");
}

#[test]
fn running_out_of_temporary_space_is_the_machines_fault() {
    for fixture in ["catch2", "gtest"] {
        let project = Project::with_faults(fixture, &["a", "b"], "");
        // A disk cannot be filled here, so once it has listed, this makes the run's next file one.
        project.script(
            "bin/wrapped",
            r#"case "$*" in *list*|*identify*) exec ./faults "$@";; esac
               ln -s /dev/full "$(echo "$TMPDIR"/wavegate-*)/1.spare"; exit 1"#,
        );
        project.write(
            "wavegate.yml",
            project.read("wavegate.yml").replace("bin/faults", "bin/wrapped"),
        );
        let run = format!(
            "mkdir tmp; TMPDIR=$PWD/tmp {} run --format json",
            env!("CARGO_BIN_EXE_wavegate")
        );
        let outcome = project.shell(&run).exits(3).prints("No space left on device");
        assert_eq!(outcome.statuses(), ["a: not-run", "b: not-run"]);
        assert_eq!(outcome.json()["problems"][0]["kind"], "machine");
    }
}

#[test]
fn a_resumed_test_has_the_company_that_it_would_have_had() {
    let mut project =
        Project::with_faults("gtest", &["poison", "a", "victim"], "flaky: fail").traced();
    stop_at(&mut project, 2, Signal::SIGTERM);
    project.run("run --resume").exits(1).prints("Faults.victim on cpu_linux · after Faults.poison");
}

#[test]
fn a_run_that_is_stopped_at_the_same_point_each_time_still_comes_to_an_end() {
    let mut project = Project::with_faults("gtest", &["a", "b", "c", "d", "e", "f"], "").traced();
    project.env("FAULT_PAUSE_AT", 5);
    for _ in 0..8 {
        let mut run = project.write("trace", "").start("run --resume");
        wait_until("the run pauses or ends", || {
            project.path("bin/paused").exists() || run.has_ended()
        });
        if run.has_ended() {
            run.finish().exits(0).prints("passed: 6 passed");
            return;
        }
        run.signal(Signal::SIGTERM);
        project.shell("rm bin/paused bin/FAULT_PAUSE_AT.done").exits(0);
    }
    panic!("no resume got any further");
}

#[test]
fn a_failed_tear_down_is_on_disk_before_its_process_ends() {
    let mut project = Project::with_faults("gtest", &["BadTearDown.a", "Later.b"], "").traced();
    let run = project.env("FAULT_PAUSE_AT", 2).start("run");
    wait_until("the failure is journalled", || {
        project.path("bin/paused").exists() && project.read(JOURNAL).contains("bad-exit")
    });
    run.signal(Signal::SIGKILL);
    std::fs::remove_file(project.path("bin/paused")).unwrap();
    project.run("report").exits(1).prints("leaked a handle");
}
