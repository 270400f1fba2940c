//! A suite's `setup`.

use nix::sys::signal::Signal;

use super::configured;
use crate::support::{Project, wait_until};

#[test]
fn it_runs_once_in_each_shard_from_the_configs_folder_before_the_listing() {
    let project = Project::new();
    project.write(
        "ci/wavegate.yml",
        "runners: { cpu_linux: { shards: 2 } }
suites:
  s:
    kind: gtest
    env: { OWN: own }
    setup: [[sh, -c, 'echo $OWN >>count'], [cp, -r, ../staged/., '$bin; *']]
    binaries: '$bin; ?/unit'",
    );
    project.fixture("gtest", "staged/unit", &["pass_1", "pass_2", "pass_3"]);
    project.run("doctor --config ci/wavegate.yml").exits(0).prints("only a run can check the rest");
    project.run("list --config ci/wavegate.yml").warns("only `run` runs its `setup`");
    assert!(!project.path("ci/count").exists());
    project
        .run("run --config ci/wavegate.yml")
        .exits(0)
        .warns("setting up s: cp -r")
        .prints("3 passed");
    assert_eq!(project.read("ci/count"), "own\nown\n");
}

#[test]
fn the_variables_that_it_leaves_are_the_suites_alone_and_are_not_expanded() {
    let project = configured(
        r#"runners: { cpu_linux: }
defaults: { kind: command }
suites:
  s:
    env: { A: first }
    setup:
      - [./leave]
      - [sh, -c, 'echo "B=$A" >>"$WAVEGATE_ENV"']
    tests: { t: [sh, -c, 'printf "%s|" "$A" "$B" "$0" >seen', "${B}"] }
  other:
    tests: { u: [sh, -c, 'test -z "$B"'] }"#,
    );
    project.script("leave", r#"printf '\357\273\277A=x=${HOME} y\r\n\r\n' >>"$WAVEGATE_ENV""#);
    project.run("run").exits(0);
    assert_eq!(project.read("seen"), "x=${HOME} y|".repeat(3));
}

#[test]
fn a_failure_leaves_its_own_suite_not_run_and_shows_the_output() {
    for (setup, message) in [
        ("[[sh, -c, 'echo no compiler; exit 3'], [touch, went-on]]", "│ no compiler"),
        ("[make all]", "its program is missing; write its words as a list"),
        ("[[sh, -c, 'echo export A=1 >>$WAVEGATE_ENV']]", "line 1 of $WAVEGATE_ENV"),
        ("[[sleep, '300']], setup-timeout: 100ms", "ran past the `setup-timeout`"),
        ("[[touch, '${UNSET}']]", "${UNSET} is not set"),
        ("['true'], args: ['${NOT_LEFT}']", "${NOT_LEFT} is not set"),
    ] {
        let project = Project::with_suites(&format!(
            "known: {{ kind: command, tests: {{ t: 'true' }}, setup: {setup} }}, \
             unknown: {{ kind: gtest, binaries: unit, setup: {setup} }}, \
             other: {{ kind: command, tests: {{ u: 'true' }} }}"
        ));
        project.fixture("gtest", "unit", &["pass"]);
        project.run("run").exits(3).prints(message);
        let report = project.run("report --format json");
        assert_eq!(report.statuses(), ["*: not-run", "t: not-run", "u: passed"]);
        assert_eq!(report.test("t")["reason"], "its suite's `setup` failed");
        assert!(!project.path("went-on").exists());
    }
    let flat = "s: { kind: ctest, binaries: out, setup: [cmake, --build, out] }";
    Project::with_suites(flat).run("plan").exits(2).warns("`setup` is a list of commands");
}

#[test]
fn a_secret_that_it_leaves_is_never_stored() {
    let project = Project::with_suites(
        "s: { kind: command, setup: [./log-in], tests: { t: [sh, -c, 'echo $API_TOKEN; false'] } }",
    );
    project.script("log-in", r#"echo API_TOKEN=hunter22 | tee -a "$WAVEGATE_ENV""#);
    project.run("run").exits(1).prints("***");
    project.shell("! grep -r hunter22 wavegate-results").exits(0);
}

#[test]
fn a_stop_ends_it_and_a_resume_runs_it_again() {
    let project = Project::with_suites(
        "s: { kind: command, tests: { t: [test, '${LEFT}'] }, setup: [./prepare] }",
    );
    project.script(
        "prepare",
        r#"[ -e began ] || { touch began; sleep 300; }; echo LEFT=1 >>"$WAVEGATE_ENV""#,
    );
    let running = project.start("run");
    wait_until("the set-up runs", || project.path("began").exists());
    running.signal(Signal::SIGINT).exits(3).prints("cancelled by SIGINT");
    project.run("run --resume").exits(0);

    project.script("prepare", "false");
    project.run("run --resume").exits(3).prints("its `setup` failed");
}

#[test]
fn a_server_that_it_starts_lasts_until_the_shard_ends() {
    let project = Project::with_suites(
        "s: { kind: command, setup: [[sh, -c, 'sleep 300 >/dev/null 2>&1 & echo $! >pid']], \
         tests: { t: [sh, -c, 'kill -0 $(cat pid)'] } }",
    );
    project.run("run").exits(0);
    project.shell("! kill -0 $(cat pid)").exits(0);
}

#[test]
fn it_can_choose_the_suites_gpus() {
    let suite = "s: { kind: catch2, binaries: bin/faults, \
                 setup: [[sh, -c, 'echo HIP_VISIBLE_DEVICES=1,2 >>$WAVEGATE_ENV']] }";
    let project = Project::with_gpus(&["gfx942"; 3], "", suite);
    project.fixture("catch2", "bin/faults", &["pass"]).run("run").exits(0);
    assert_eq!(project.devices_of("pass"), ["1,2"]);
}
