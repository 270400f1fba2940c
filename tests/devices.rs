//! Discovery, pinning and health, with scripts standing in for the vendors' tools.

use std::collections::BTreeSet;

use crate::support::Project;

/// An `amd_linux` runner whose `rocminfo`, under `ROCM_PATH`, lists a CPU and these GPUs.
fn machine(gpus: &[&str], runner: &str, suite: &str, tests: &[&str]) -> Project {
    let mut project = Project::new();
    let suite = format!("faults: {{ kind: catch2, binaries: bin/faults, {suite} }}");
    project.write(
        "wavegate.yml",
        format!("runners: {{ amd_linux: {{ {runner} }} }}\nsuites: {{ {suite} }}"),
    );
    let agent = |number: usize, name: &str, kind| {
        format!(
            "*******\nAgent {number}\n*******\n  Name: {name}\n  Uuid: {kind}-{number:016x}\n  Marketing Name: Card\n  Device Type: {kind}\n"
        )
    };
    let gpus = gpus.iter().zip(2..).map(|(arch, number)| agent(number, arch, "GPU"));
    project.write("agents", agent(1, "Processor", "CPU") + &String::from_iter(gpus));
    project.script("rocm/bin/rocminfo", &format!("cat {:?}", project.path("agents")));
    project.fixture("catch2", "bin/faults", tests);
    // The machine's own PATH may have a real rocminfo.
    project.shell("mkdir tools; for tool in cat sh test sleep mkdir rmdir; do ln -s /bin/$tool tools; done").exits(0);
    for (name, path) in [("PATH", "tools"), ("ROCM_PATH", "rocm"), ("FAULT_TRACE", "trace")] {
        project.env(name, project.path(path).display().to_string());
    }
    project
}

/// The values of `HIP_VISIBLE_DEVICES` under which tests with this prefix ran.
fn pins(project: &Project, prefix: &str) -> Vec<String> {
    let trace = project.read("trace");
    let rows = trace.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let pins = rows.filter(|row| row[2].starts_with(prefix)).map(|row| row[1].to_owned());
    BTreeSet::from_iter(pins).into_iter().collect()
}

const FOUR: [&str; 4] = ["pass_1", "pass_2", "pass_3", "pass_4"];

#[test]
fn a_machine_that_is_not_the_runner_stops_before_any_test() {
    for (gpus, runner, expected) in [
        (
            &["gfx90a"][..],
            "arch: gfx942",
            "expects 1 gfx942 GPU, and this machine has 1 × Card (gfx90a)",
        ),
        (&["gfx942"], "gpus: 2", "expects 2 GPUs, and this machine has 1 × Card"),
        (&[], "", "has no GPU; to run without one, pass --gpus 0"),
        (&["gfx942"], "platform: amd_windows", "is a windows machine"),
    ] {
        let project = machine(gpus, runner, "", &FOUR);
        project.run("run").exits(3).prints(expected);
        assert!(!project.path("trace").exists());
        project.run("doctor").exits(3).prints(expected);
    }
    machine(&[], "", "", &FOUR).run("run --gpus 0").exits(0);
}

#[test]
fn each_gpu_gets_a_worker_inside_the_inherited_allocation() {
    let mut project = machine(&["gfx942"; 4], "", "", &FOUR);
    project
        .env("HIP_VISIBLE_DEVICES", "3,1")
        .run("run")
        .exits(0)
        .warns(", 2 workers,")
        .prints("amd_linux: 2 × Card (gfx942)");
    assert_eq!(pins(&project, "pass"), ["1", "3"]);
    machine(&["gfx942"; 2], "jobs-per-gpu: 2", "", &FOUR).run("run").exits(0).warns(", 4 workers,");
    machine(&["gfx942"; 2], "", "", &FOUR).run("run --jobs 1").exits(0).warns(", 1 worker,");
}

#[test]
fn a_gpu_of_another_architecture_is_left_alone() {
    let project = machine(&["gfx1036", "gfx1100"], "arch: gfx110X", "", &FOUR);
    project.run("run").exits(0);
    assert_eq!(pins(&project, "pass"), ["1"]);
}

#[test]
fn architecture_targets_and_overrides_apply_to_the_card_that_is_found() {
    let suite = "manifests: group.yaml, overrides: { gfx1101: { unlisted: ignore } }";
    for (card, status) in [("gfx1100", "passed"), ("gfx1101", "excluded")] {
        let project = machine(&[card], "arch: gfx110X", suite, &["listed", "pass", "stranger"]);
        project.write("group.yaml", "group: { pass:, listed: { disabled: [linux_gfx1101] } }");
        let expected =
            [format!("listed: {status}"), "pass: passed".into(), format!("stranger: {status}")];
        assert_eq!(project.run("run --format json").exits(0).statuses(), expected);
    }
}

#[test]
fn multigpu_tests_and_pinned_skips_get_every_device() {
    let mut project = machine(
        &["gfx942"; 3],
        "",
        "manifests: group.yaml",
        &["pass", "tagged", "twogpus", "skip"],
    );
    project.write("group.yaml", "group: { pass:, tagged: { tags: [multigpu] } }");
    let outcome = project.env("HIP_VISIBLE_DEVICES", "1,2").run("run --format json").exits(0);
    assert_eq!(
        outcome.statuses(),
        ["pass: passed", "skip: skipped", "tagged: passed", "twogpus: passed"]
    );
    assert_eq!(pins(&project, "tagged"), ["1,2"]);
    assert_eq!(outcome.test("skip")["attempts"].as_array().unwrap().len(), 2);
}

#[test]
fn serial_tests_have_the_machine_to_themselves() {
    let test = "[sh, -c, 'mkdir lock && sleep 0.3 && rmdir lock']";
    for (serial, code) in [("true", 0), ("false", 1)] {
        let suite = format!(
            "plain: {{ kind: command, serial: {serial}, tests: {{ a: {test}, b: {test}, c: {test} }} }}"
        );
        Project::with_suites(&suite).run("run --jobs 3").exits(code);
    }
}

const HEALTH: &str = "health: [sh, -c, 'test ! -e bin/wedged-$WAVEGATE_DEVICE']";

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
    let project = machine(&["gfx942"], "", "", &["segv", "pass"]);
    project.script("rocm/bin/rocminfo", "test -e trace || cat agents");
    project.run("run").exits(3).prints("no longer lists it");
}

#[test]
fn plain_failures_on_a_device_then_found_sick_do_not_count() {
    let project = machine(&["gfx942"; 2], "", "", &[]);
    let tests: Vec<_> = (0..8)
        .map(|number| format!("t{number}: [sh, -c, 'test $HIP_VISIBLE_DEVICES = 1']"))
        .collect();
    let runner = "amd_linux: { health: [sh, -c, 'test $HIP_VISIBLE_DEVICES = 1'] }";
    let suite = format!("plain: {{ kind: command, tests: {{ {} }} }}", tests.join(", "));
    project.write("wavegate.yml", format!("runners: {{ {runner} }}\nsuites: {{ {suite} }}"));
    project
        .run("run --jobs 1")
        .exits(0)
        .prints("passed: 8 passed, 0 skipped, 0 absent, 0 flaky")
        .prints("GPU 0, Card (gfx942), was retired");
}

#[test]
fn nvidia_devices_are_pinned_by_uuid_and_the_fitting_runner_is_chosen() {
    let project = machine(&[], "", "", &[]);
    let test = "[sh, -c, 'echo $CUDA_VISIBLE_DEVICES >> seen']";
    project.write(
        "wavegate.yml",
        format!("suites: {{ plain: {{ kind: command, tests: {{ a: {test}, b: {test} }} }} }}"),
    );
    project.run("run").exits(3).warns("no runner fits this machine");
    project.script(
        "tools/nvidia-smi",
        "echo 'index, uuid, name, compute_cap, mig.mode.current'
         echo '0, GPU-aaaa, NVIDIA Card, 9.0, [N/A]'; echo '1, GPU-bbbb, NVIDIA Card, 9.0, [N/A]'",
    );
    project.run("run").exits(0).prints("nvidia_linux: 2 × NVIDIA Card (sm_90)");
    assert_eq!(BTreeSet::from_iter(project.read("seen").lines()), ["GPU-aaaa", "GPU-bbbb"].into());
}

#[test]
fn doctor_names_binaries_libraries_and_profilers() {
    let project = machine(&["gfx942"], "", "", &FOUR);
    project
        .run("doctor")
        .exits(0)
        .prints("amd_linux: ready")
        .prints("GPU 0: healthy")
        .prints("faults has 4 tests");

    let project = machine(&["gfx942"], "", "profile: { tool: rocprofv3 }", &FOUR);
    std::fs::remove_file(project.path("bin/faults")).unwrap();
    let built = project
        .command("/bin/sh")
        .env("PATH", "/usr/bin:/bin")
        .arg("-ec")
        .arg(
            "echo 'int gone() { return 0; }' | cc -shared -x c - -o libgone.so
         echo 'int gone(); int main() { return gone(); }' | cc -x c - -L. -lgone -o bin/faults",
        )
        .status();
    assert!(built.unwrap().success());
    project
        .run("doctor")
        .exits(3)
        .prints("libgone.so: cannot open shared object file")
        .prints("the profiler rocprofv3 is not on PATH");
}

#[test]
fn a_skip_with_fewer_gpus_left_than_the_runner_declares_is_not_green() {
    let project =
        machine(&["gfx942"; 2], &format!("gpus: 2, {HEALTH}"), "", &["wedge", "pass", "twogpus"]);
    project.run("run").exits(3).prints("only 1 of the runner's 2 GPUs");
}
