//! Running jobs, and the one gate over them all.

use std::fs;

use nix::sys::signal::Signal;

use super::configured;
use crate::support::{Project, wait_until};

/// `sanity` passes unless there is a file `broken`. Each command notes that it ran.
fn project(sanity_job: &str) -> Project {
    let noting = |name| format!("[sh, -c, 'echo {name} >>order']");
    let project = configured(&format!(
        "runners: {{ cpu_linux: }}
defaults: {{ kind: command }}
suites:
  plain: {{ tests: {{ p: {} }} }}
  blas: {{ tests: {{ gemm: {}, axpy: {} }}, job: {{ shards: 2 }} }}
  fft: {{ kind: gtest, binaries: bin/fft, job: {{}} }}
  sanity:
    tests: {{ boots: [sh, -c, 'echo sanity >>order; test ! -e broken'] }}
    job: {{ first: true, {sanity_job} }}",
        noting("plain"),
        noting("blas"),
        noting("blas"),
    ));
    project.fixture("gtest", "bin/fft", &["pass"]);
    project
}

#[test]
fn a_run_takes_every_job_and_first_ones_first() {
    let project = project("");
    let report = project.run("run --format json").exits(0);
    assert_eq!(project.read("order"), "sanity\nplain\nblas\nblas\n");
    assert_eq!(report.test("gemm")["job"], "blas");
    assert_eq!(report.test("p").get("job"), None);
    assert!(project.path("wavegate-results/cpu_linux-blas-2of2/events.jsonl").exists());
}

#[test]
fn jobs_that_are_run_apart_add_up_and_a_lost_one_is_named() {
    let project = project("");
    for part in ["--job sanity", "--shard 1/1", "--job blas --shard 1/2", "--job fft"] {
        project.run(&format!("run {part}")).exits(0);
    }
    let problems = project.run("report --format json").exits(3).problems();
    assert_eq!(problems, "cpu_linux job blas shard 2/2 is missing: it left no results\n");
    project.run("run --job blas --shard 2/2").exits(0);
    project.run("report").exits(0).prints("passed: 5 passed");
    assert_eq!(project.run("list --job blas").exits(0).stdout, "axpy\ngemm\n");
    project.run("explain gemm").exits(0).prints("runs in job blas, shard");
}

#[test]
fn a_failed_first_job_is_reported_once_as_the_reason_for_the_rest() {
    for (sanity_job, code) in [("", 1), ("required: false", 3)] {
        let project = project(sanity_job);
        project.run("run").exits(0);
        project.write("broken", "").write("order", "");
        for command in ["run", "report"] {
            let report = project.run(&format!("{command} --format json")).exits(code);
            let expected =
                ["*: not-run", "axpy: not-run", "boots: failed", "gemm: not-run", "p: not-run"];
            assert_eq!(report.statuses(), expected);
            assert_eq!(report.test("gemm")["reason"], "the first job sanity did not pass");
            let problem =
                "cpu_linux: 3 jobs did not start, because the first job sanity did not pass\n";
            assert_eq!(report.problems(), problem);
        }
        assert_eq!(project.read("order"), "sanity\n");
    }
}

#[test]
fn a_first_job_in_which_everything_skips_has_not_passed() {
    let project = Project::with_suites(
        "sanity: { kind: command, tests: { t: [sh, -c, exit 77] }, skip-code: 77, job: { first: true } }, \
         rest: { kind: command, tests: { later: [touch, ran] } }",
    );
    project.run("run").exits(3).prints("did not start");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_run_that_is_killed_in_its_first_job_resumes_with_the_rest() {
    let project = Project::with_suites(
        "sanity: { kind: command, job: { first: true }, \
         tests: { t: [sh, -c, 'test -e began || { touch began; sleep 300; }'] } }, \
         rest: { kind: command, tests: { later: 'true' } }",
    );
    let running = project.start("run");
    wait_until("the first job runs", || project.path("began").exists());
    running.signal(Signal::SIGTERM).exits(3);
    project.run("report").exits(3);
    assert_eq!(
        project.run("run --resume --format json").exits(0).statuses(),
        ["later: passed", "t: passed"]
    );
}

#[test]
fn a_job_that_is_not_required_gates_only_its_own_run() {
    let project = Project::with_suites(
        "extra: { kind: command, tests: { bad: 'false' }, job: { required: false } }, \
         main: { kind: command, tests: { good: 'true' } }",
    );
    project.run("run").exits(0);
    project.run("run --job extra").exits(1);
    project.run("report").exits(0).prints("not required");
    fs::remove_dir_all(project.path("wavegate-results/cpu_linux-extra-1of1")).unwrap();
    project.run("report").exits(0).prints("job extra shard 1/1 is missing");
}

#[test]
fn a_part_that_is_not_there_is_refused() {
    let project = project("");
    project.run("run --job bals").exits(2).warns("did you mean `blas`");
    project.run("run --job fft --filter typo").exits(3).prints("matched no test");
    project.run("run --job blas --filter boots").exits(2).warns("job blas has nothing to run");
    project.run("run --suite blas --shard 1/2").exits(2).warns("has only named jobs");
    project.run("plan --out plan.json").exits(0);
    let refused = project.run("run --plan plan.json --job blas --shard 1/3").exits(2);
    refused.warns("no shard 1/3 of job blas");
}

#[test]
fn a_jobs_time_limit_leaves_a_whole_report_and_stops_no_other_job() {
    let project = Project::with_suites(
        "slow: { kind: command, tests: { hangs: [sleep, '300'] }, job: { timeout: 2s } }, \
         next: { kind: command, tests: { fine: 'true' }, job: {} }",
    );
    let report = project.run("run --format json").exits(3);
    assert_eq!(report.statuses(), ["fine: passed", "hangs: not-run"]);
    report.prints("out of time within the job's `timeout` of 2s");
}

#[test]
fn a_job_has_its_own_need_of_gpus() {
    let suites = "many: { kind: command, tests: { ring: 'test' }, args: [x], job: { gpus: 2 } }, \
                  none: { kind: command, tests: { parse: [test, x], off: [test, x] }, job: { gpus: 0 }, \
                          disabled: [{ tests: 'off', targets: gfx942 }] }";
    let runner = "arch: gfx942, health: [test, -e, healthy]";
    let project = Project::with_gpus(&["gfx942"], runner, suites);
    project.write("healthy", "");
    project.run("run --job many").exits(3).prints("expects 2 gfx942 GPUs");
    project.run("run --job many --gpus 1").exits(0);

    for other_machine in [&[][..], &["gfx1036"]] {
        let report =
            Project::with_gpus(other_machine, runner, suites).run("run --job none --format json");
        assert_eq!(report.exits(0).statuses(), ["off: excluded", "parse: passed"]);
    }
}

#[test]
fn a_glob_narrows_down_the_runners_that_this_machine_may_be() {
    let project = configured(
        "runners: { cpu_linux: , cpu_windows: , other: { platform: cpu_linux } }\n\
         suites: { s: { kind: command, tests: { t: 'true' } } }",
    );
    project.run("run").exits(2).warns("several runners fit");
    assert_eq!(
        project.run("run --runner 'cpu_*' --format json").exits(0).test("t")["runner"],
        "cpu_linux"
    );
}

#[test]
fn an_earlier_runs_passes_do_not_stand_for_jobs_that_a_run_never_reached() {
    let mut project = configured(
        "runners: { cpu_linux: }
defaults: { kind: command, job: {} }
suites:
  a: { tests: { a: ['true'] } }
  b: { tests: { b: ['true'] }, env: { X: '${NEEDED}' } }
  z: { tests: { z: [test, '!', -e, broken] } }",
    );
    project.shell(&format!("NEEDED=1 {} run", env!("CARGO_BIN_EXE_wavegate"))).exits(0);
    project.write("broken", "").run("run").exits(2);
    project.run("report").exits(3);
    project.env("NEEDED", 1).run("run --resume").exits(1);
}
