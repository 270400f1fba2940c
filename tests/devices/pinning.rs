//! Which GPUs each test sees.

use super::{FOUR, machine, pins};
use crate::support::Project;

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
    // Pinned, with every GPU, and in a fresh process, since it followed a test that ran.
    assert_eq!(outcome.test("skip")["attempts"].as_array().unwrap().len(), 3);
}

#[test]
fn serial_tests_have_the_machine_to_themselves() {
    let run = |serial, script| {
        let tests = ["a", "b", "c"].map(|name| format!("{name}: [./test, {name}]")).join(", ");
        let project = Project::with_suites(&format!(
            "plain: {{ kind: command, serial: {serial}, timeout: 1m, tests: {{ {tests} }} }}"
        ));
        project.script("test", script).run("run --jobs 3").exits(0);
    };
    run(true, "mkdir lock && sleep 0.3 && rmdir lock");
    run(false, "touch $1; until test -e a -a -e b -a -e c; do sleep 0.01; done");
}

#[test]
fn a_test_marked_in_any_way_as_needing_several_gpus_cannot_pass_by_idling_on_one() {
    let marked =
        ["idle_MultiGPU", "idle_multi_gpu_gemm", "idle_tagged\t[multigpu]", "idle_unmarked"];
    let mut project = machine(&["gfx942"; 2], "", "", &marked);
    assert_eq!(
        project.env("HIP_VISIBLE_DEVICES", "0,1").run("run --format json").exits(1).statuses(),
        [
            "idle_MultiGPU: failed",
            "idle_multi_gpu_gemm: failed",
            "idle_tagged: failed",
            "idle_unmarked: passed"
        ]
    );

    let suite = "faults: { kind: gtest, binaries: faults, manifests: categories.yaml }";
    let mut project = Project::with_gpus(&["gfx942"; 2], "", suite);
    let categories =
        "test_categories: { peers: { test_patterns: ['*'], labels: [full, multi_gpu] } }";
    project.fixture("gtest", "faults", &["idle"]).write("categories.yaml", categories);
    project.env("HIP_VISIBLE_DEVICES", "0,1").run("run --tier full").exits(1).prints("GPUs 0,1");
}

#[test]
fn a_suites_own_choice_of_gpus_holds_within_the_jobs_allocation() {
    for (own, inherited, expected) in
        [("2", "0,1,2,3", "2"), ("3,1", "0,1,2,3", "3,1"), ("3", "2,3", "3"), ("0", "2,3", "2")]
    {
        let suite = format!("env: {{ HIP_VISIBLE_DEVICES: '{own}' }}");
        let mut project = machine(&["gfx942"; 4], "", &suite, &FOUR);
        project.env("HIP_VISIBLE_DEVICES", inherited).run("run").exits(0);
        assert_eq!(pins(&project, "pass"), [expected], "{own} within {inherited}");
    }
    let mut project = machine(&["gfx942"; 4], "", "env: { HIP_VISIBLE_DEVICES: '2' }", &FOUR);
    project.env("HIP_VISIBLE_DEVICES", "0,1").run("run").exits(3).prints("suite faults: ");
    assert!(!project.path("trace").exists());
}

#[test]
fn an_ordinal_that_rocr_has_outdated_is_dropped() {
    let suite = "plain: { kind: command, tests: { one: [sh, -c, 'echo \"[$GPU_DEVICE_ORDINAL]\" > seen'] } }";
    let mut project = Project::with_gpus(&["gfx942"], "", suite);
    project.env("ROCR_VISIBLE_DEVICES", 5).env("GPU_DEVICE_ORDINAL", 5).run("run").exits(0);
    assert_eq!(project.read("seen"), "[]\n");
}

#[test]
fn gpus_keep_the_numbers_of_their_adapters_where_an_unusable_one_comes_first() {
    let project = machine(&[], "", "", &FOUR);
    std::fs::remove_file(project.path("rocm/bin/rocminfo")).unwrap();
    project.script(
        "rocm/bin/hipInfo",
        r#"card() { printf 'device# %s\nName: Card\ngcnArchName: gfx1100\n' $1; }
           case ${HIP_VISIBLE_DEVICES:-all} in all) card 0; card 1;; 1|2) card 0;; esac"#,
    );
    project.run("run").exits(0).prints("2 × Card (gfx1100)");
    assert_eq!(pins(&project, "pass"), ["1", "2"]);
}
