//! GPUs that are sick, fall sick, or recover.

use super::{FOUR, machine, pins};
use crate::support::{HEALTH, Project};

#[test]
fn a_sick_device_is_retired_and_its_tests_move() {
    let project = machine(&["gfx942"; 2], HEALTH, "", &["wedge", "pass_1", "pass_2", "segv"]);
    let outcome =
        project.run("run --format json").exits(1).prints("GPU 0, Card (gfx942), was retired");
    assert_eq!(
        outcome.statuses(),
        ["pass_1: passed", "pass_2: passed", "segv: crashed", "wedge: passed"]
    );
    assert_eq!(pins(&project, "wedge"), ["0", "1"]);
}

#[test]
fn with_no_device_left_the_machine_is_blamed() {
    let mut project = machine(&["gfx942"], HEALTH, "", &["pass_1", "wedge", "pass_2"]);
    let outcome = project
        .env("HIP_VISIBLE_DEVICES", 0)
        .run("run --format json")
        .exits(3)
        .prints("machine is at fault");
    assert_eq!(outcome.statuses(), ["pass_1: passed", "pass_2: not-run", "wedge: not-run"]);
}

#[test]
fn by_default_a_device_is_sick_when_its_vendor_stops_listing_it() {
    let project = machine(&["gfx942"], "recovery-time: 50ms", "", &["segv", "pass"]);
    project.script("rocm/bin/rocminfo", "test -e trace || cat agents");
    project.run("run").exits(3).prints("no longer lists it");
}

#[test]
fn plain_failures_on_a_device_then_found_sick_do_not_count() {
    let project = machine(&["gfx942"; 2], "", "", &[]);
    let tests: Vec<_> = (0..8)
        .map(|number| format!("t{number}: [sh, -c, 'test $HIP_VISIBLE_DEVICES = 1']"))
        .collect();
    let runner =
        "amd_linux: { health: [sh, -c, 'test $HIP_VISIBLE_DEVICES = 1'], recovery-time: 50ms }";
    let suite = format!("plain: {{ kind: command, tests: {{ {} }} }}", tests.join(", "));
    project.write("wavegate.yml", format!("runners: {{ {runner} }}\nsuites: {{ {suite} }}"));
    project
        .run("run --jobs 1")
        .exits(0)
        .prints("passed: 8 passed\n")
        .prints("GPU 0, Card (gfx942), was retired");
}

#[test]
fn a_skip_with_fewer_gpus_left_than_the_runner_declares_is_not_green() {
    let project =
        machine(&["gfx942"; 2], &format!("gpus: 2, {HEALTH}"), "", &["wedge", "pass", "twogpus"]);
    project.run("run").exits(3).prints("only 1 of the runner's 2 GPUs");
}

#[test]
fn nothing_runs_on_a_device_that_is_sick_from_the_start() {
    let project = machine(&["gfx942"; 2], HEALTH, "", &FOUR);
    project
        .write("bin/wedged-0", "")
        .run("run")
        .exits(0)
        .prints("GPU 0, Card (gfx942), was retired");
    assert_eq!(pins(&project, "pass"), ["1"]);
    project.write("bin/wedged-1", "").write("trace", "");
    project.run("run").exits(3).prints("no working device is left").prints("4 did not run");
    assert_eq!(project.trace().len(), 0);
}

#[test]
fn skips_and_failures_before_a_failed_last_probe_do_not_count() {
    for symptom in ["skip", "fail"] {
        let mut project = machine(&["gfx942"], HEALTH, "isolate: true", &FOUR);
        project.env("FAULT_WEDGE_AT", 4).env("FAULT_SYMPTOM", symptom);
        let outcome = project.run("run --format json").exits(3);
        assert_eq!(outcome.statuses()[2..], ["pass_3: passed", "pass_4: not-run"]);
    }
}

#[test]
fn skips_on_a_device_that_fell_sick_run_again_on_another() {
    let mut project = machine(&["gfx942"; 2], HEALTH, "", &FOUR);
    project.env("FAULT_WEDGE_AT", 1).env("FAULT_SYMPTOM", "skip");
    project.run("run").exits(0).prints("passed: 4 passed\n");
}

#[test]
fn passes_whose_process_a_sick_device_ended_do_not_hide_a_bad_exit() {
    let project = machine(&["gfx942"; 2], HEALTH, "", &["atexit", "pass", "wedge"]);
    let outcome = project.run("run --jobs 1 --format json").exits(1);
    assert_eq!(outcome.statuses(), ["atexit: crashed", "pass: passed", "wedge: passed"]);
}

#[test]
fn a_test_that_hangs_a_gpu_which_then_recovers_is_at_fault_and_is_not_retried() {
    // Each of the first two probes after the hang fails.
    let probe = "! rm bin/wedged-0 2>/dev/null && ! rm resetting 2>/dev/null";
    let runner = format!("health: [sh, -c, 'test -e bin/wedged-0 && touch resetting; {probe}']");
    let project = machine(&["gfx942"], &runner, "isolate: true", &["killer", "pass"]);
    let outcome =
        project.run("run --retries 3 --format json").exits(1).prints("was sick and recovered");
    assert_eq!(outcome.statuses(), ["killer: crashed", "pass: passed"]);
    assert_eq!(project.devices_of("killer").len(), 1);
}

#[test]
fn a_test_that_downs_two_gpus_is_at_fault_and_downs_no_more() {
    let project = machine(&["gfx942"; 4], HEALTH, "", &["pass_1", "killer", "pass_2", "pass_3"]);
    let outcome = project.run("run --retries 3 --format json").exits(1);
    assert_eq!(
        outcome.statuses(),
        ["killer: crashed", "pass_1: passed", "pass_2: passed", "pass_3: passed"]
    );
    assert_eq!(project.devices_of("killer").len(), 2);
    outcome.prints("that test has brought down two GPUs");
}

#[test]
fn a_retired_device_is_told_with_the_test_and_log_before_it() {
    let suite = "plain: { kind: command, tests: { guilty: [./wedge] } }";
    let project = Project::with_gpus(&["gfx942"], HEALTH, suite);
    project.script("wedge", "echo last words; mkdir bin; touch bin/wedged-0; exit 1");
    let log = "wavegate-results/amd_linux-1of1/logs/1.log";
    project.run("run").exits(3).prints(&format!("after guilty ({log})"));
    assert_eq!(project.read(log), "last words\n");
}

#[test]
fn a_failure_names_its_gpu_in_every_format_and_is_retried_on_another() {
    let project = machine(&["gfx942"; 2], "", "", &["fail"]);
    project.run("run --retries 1").exits(1).prints("fail on amd_linux (GPU 1)");
    assert_eq!(project.devices_of("fail"), ["0", "1"]);
    for (format, words) in [
        ("markdown", "- `fail` on `amd_linux` (GPU 1)"),
        ("json", r#""devices":["1"]"#),
        ("junit", "on amd_linux (GPU 1)"),
        ("html", r#""remarks":["GPU 1"]"#),
    ] {
        project.run(&format!("report --format {format}")).exits(1).prints(words);
    }
}

#[test]
fn failures_that_keep_to_one_gpu_are_pointed_out() {
    let tests: Vec<String> = (0..12).map(|number| format!("ononefail_{number}")).collect();
    let project = machine(
        &["gfx942"; 2],
        "",
        "isolate: true",
        &Vec::from_iter(tests.iter().map(String::as_str)),
    );
    project.run("run").exits(1).prints("did so on GPU 1, while others passed their tests");
}

#[test]
fn a_crash_beside_another_process_is_confirmed_with_the_gpu_to_itself() {
    let suite = "plain: { kind: command, tests: { guilty: [./guilty], neighbour: [./neighbour] } }";
    let project = Project::with_gpus(&["gfx942"], "jobs-per-gpu: 2", suite);
    project.script("guilty", "until test -e seen; do sleep 0.01; done; touch hung; kill -ABRT $$");
    project.script(
        "neighbour",
        "test -e seen && exit; touch seen; until test -e hung; do sleep 0.01; done; kill -ABRT $$",
    );
    let outcome = project.run("run --format json").exits(1);
    assert_eq!(outcome.statuses(), ["guilty: crashed", "neighbour: flaky"]);
}

/// A device that is sick for one probe after each time that it is wedged.
const RECOVERING: &str = "health: [sh, -c, '! rm bin/wedged-$WAVEGATE_DEVICE 2>/dev/null']";

#[test]
fn a_bad_exit_that_hangs_a_gpu_stands_when_that_recovers() {
    let project = machine(&["gfx942"], RECOVERING, "", &["a", "wedgeatexit", "b"]);
    let outcome = project.run("run --format json").exits(1);
    assert_eq!(outcome.statuses(), ["a: passed", "b: passed", "wedgeatexit: crashed"]);
    outcome.prints("shard 1/1, GPU 0: faults crashed with SIGABRT after b ended");
}

#[test]
fn a_bad_exit_that_downs_two_gpus_downs_no_more() {
    let project = machine(&["gfx942"; 4], HEALTH, "", &["a", "wedgeatexit", "b"]);
    let outcome = project.run("run --jobs 1 --format json").exits(1);
    assert_eq!(outcome.statuses(), ["a: passed", "b: passed", "wedgeatexit: crashed"]);
    assert_eq!(project.devices_of("wedgeatexit").len(), 2);
}

#[test]
fn failures_that_each_hang_a_recovering_gpu_run_once_each() {
    let tests: Vec<_> = (0..6).map(|number| format!("t{number}: [./hang]")).collect();
    let suite = format!("plain: {{ kind: command, tests: {{ {} }} }}", tests.join(", "));
    let project = Project::with_gpus(&["gfx942"], RECOVERING, &suite);
    project.script("hang", "echo >> runs; touch bin/wedged-0; exit 1").write("bin/empty", "");
    project.run("run").exits(1).prints("failed: 6 failed");
    assert_eq!(project.read("runs").len(), 6);
}

#[test]
fn a_test_that_hangs_a_gpu_in_a_shared_process_is_not_sent_on_to_another() {
    let project = machine(&["gfx942"; 2], RECOVERING, "", &["a", "killer", "b"]);
    let outcome = project.run("run --jobs 1 --format json").exits(1);
    assert_eq!(outcome.statuses(), ["a: passed", "b: passed", "killer: crashed"]);
    assert_eq!(project.devices_of("killer").len(), 1);
}

#[test]
fn a_wrong_answer_on_a_gpu_that_an_earlier_test_left_sick_does_not_count() {
    let mut project =
        machine(&["gfx942"], RECOVERING, "isolate: true", &["quietwedge", "innocent"]);
    let outcome = project.env("FAULT_SYMPTOM", "fail").run("run --format json").exits(0);
    assert_eq!(outcome.statuses(), ["innocent: passed", "quietwedge: passed"]);
}

#[test]
fn a_test_that_no_printer_names_downs_no_more_than_two_gpus() {
    let mut tests = vec!["killer".to_owned()];
    tests.extend((0..100).map(|number| format!("pass_{number}")));
    let mut project =
        Project::with_gpus(&["gfx942"; 4], HEALTH, "faults: { kind: gtest, binaries: bin/faults }");
    project.fixture("gtest", "bin/faults", &Vec::from_iter(tests.iter().map(String::as_str)));
    project.env("FAULT_MAIN", "silent").run("run").exits(1).prints("failed: 1 crashed\n");
    assert_eq!(project.devices_of("killer").len(), 2);
}

#[test]
fn a_skip_is_not_green_if_the_gpus_that_it_might_need_were_lost_under_way() {
    let mut project = machine(&["gfx942"; 2], HEALTH, "isolate: true", &["wedge", "peerfail"]);
    project
        .env("HIP_VISIBLE_DEVICES", "0,1")
        .run("run --jobs 1")
        .exits(3)
        .prints("peerfail skipped with one GPU");
    // Sick from the start, it is a machine with one GPU, which is all that the runner asks for.
    project.run("run").exits(0).prints("1 skipped");
}
