//! Discovery, pinning and health, with scripts standing in for the vendors' tools.

mod health;
mod pinning;

use std::collections::BTreeSet;

use crate::support::Project;

/// With one suite, of the Catch2 fixture with these tests.
fn machine(gpus: &[&str], runner: &str, suite: &str, tests: &[&str]) -> Project {
    let suite = format!("faults: {{ kind: catch2, binaries: bin/faults, {suite} }}");
    let project = Project::with_gpus(gpus, runner, &suite);
    project.fixture("catch2", "bin/faults", tests);
    project
}

/// The values of `HIP_VISIBLE_DEVICES` under which tests with this prefix ran.
fn pins(project: &Project, prefix: &str) -> Vec<String> {
    let own = project.trace().into_iter().filter(|traced| traced.name.starts_with(prefix));
    BTreeSet::from_iter(own.map(|traced| traced.devices)).into_iter().collect()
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
fn an_architecture_with_a_suffix_is_that_architecture() {
    machine(&["gfx1250-strict"], "arch: gfx125X", "", &FOUR).run("run").exits(0);
}

fn nvidia(smi: &str, settings: &str) -> Project {
    let project = machine(&[], "", "", &[]);
    let suite = format!("s: {{ kind: command, tests: {{ a: [sh, -c, ':'] }}, {settings} }}");
    project.write("wavegate.yml", format!("runners: {{ nvidia_linux: }}\nsuites: {{ {suite} }}"));
    project.script("tools/nvidia-smi", smi);
    project
}

#[test]
fn inherited_numbers_of_unlike_nvidia_cards_need_a_known_order() {
    let mut project = nvidia(
        "echo 'index, uuid, name, compute_cap, mig.mode.current'
         echo '0, GPU-aaaa, Small, 7.5, [N/A]'; echo '1, GPU-bbbb, Large, 9.0, [N/A]'",
        "",
    );
    project.env("CUDA_VISIBLE_DEVICES", 1).run("run").exits(3).prints("CUDA_DEVICE_ORDER");
    project.env("CUDA_DEVICE_ORDER", "PCI_BUS_ID").run("run").exits(0).prints("1 × Large");
}
