//! A good run ends, and ends green, whatever happens around it.

use nix::sys::signal::Signal;

use crate::support::{Project, wait_until};

const WAVEGATE: &str = env!("CARGO_BIN_EXE_wavegate");

fn script(body: &str, settings: &str) -> Project {
    let project =
        Project::with_suites(&format!("s: {{ kind: command, tests: {{ t: [./t] }}, {settings} }}"));
    project.script("t", body);
    project
}

#[test]
fn a_server_that_a_set_up_starts_may_go_on_printing() {
    let project = script(
        "touch asked; until test -e answered; do sleep 0.02; done",
        "setup: [./up], timeout: 20s",
    );
    let server = "until test -e asked; do sleep 0.02; done; echo one; echo two; touch answered";
    project.script("up", &format!("({server}) &")).run("run").exits(0);
}

#[test]
fn a_test_that_ended_in_time_passes_though_wavegate_was_held_up() {
    let project = script("touch began; until test -e go; do sleep 0.02; done", "timeout: 2s");
    let held_up = format!(
        "{WAVEGATE} run & until test -e began; do sleep 0.02; done
         kill -STOP $!; touch go; sleep 2.5; kill -CONT $!; wait $!"
    );
    project.shell(&held_up).exits(0);
}

#[test]
fn a_test_may_touch_the_terminal() {
    let project = script("stty sane < /dev/tty", "timeout: 20s");
    project.shell(&format!("script -qec '{WAVEGATE} run' /dev/null")).exits(0);
}

#[test]
fn nohup_protects_a_run() {
    let project = script("touch began; until test -e go; do sleep 0.02; done", "");
    let hung_up = format!(
        "nohup {WAVEGATE} run & until test -e began; do sleep 0.02; done
         kill -HUP $!; sleep 0.2; touch go; wait $!"
    );
    project.shell(&hung_up).exits(0);
}

#[test]
fn any_fatal_signal_that_can_be_caught_ends_the_tests_too() {
    for signal in [Signal::SIGHUP, Signal::SIGQUIT, Signal::SIGUSR1, Signal::SIGXCPU] {
        let project = script("echo $$ > new; mv new pid; exec sleep 300", "");
        let run = project.start("run");
        wait_until("the test starts", || project.path("pid").exists());
        run.signal(signal).exits(3);
        project.shell("! kill -0 $(cat pid)").exits(0);
    }
}

#[test]
fn a_pipe_in_place_of_a_report_is_not_waited_for() {
    let project =
        Project::with_suites("s: { kind: command, tests: { t: [mkfifo, '${WAVEGATE_JUNIT}'] } }");
    let outcome = project.shell(&format!("timeout -s KILL 60 {WAVEGATE} run"));
    assert!(matches!(outcome.code, Some(1 | 3)), "{outcome:#?}");
}
