use std::collections::BTreeSet;

use super::with_scripts;
use crate::support::{HEALTH, Project};

/// With these ids, so that a process which has them all is traced with them too.
fn machine(gpus: usize, runner: &str, settings: &str, tests: &[&str]) -> Project {
    let suite = format!("faults: {{ kind: catch2, binaries: bin/faults, {settings} }}");
    let mut project = Project::with_gpus(&vec!["gfx942"; gpus], runner, &suite);
    project.env("HIP_VISIBLE_DEVICES", ["0", "1", "2", "3"][..gpus].join(","));
    project.fixture("catch2", "bin/faults", tests);
    project
}

fn count_of_devices(project: &Project, test: &str) -> Vec<usize> {
    project.devices_of(test).iter().map(|list| list.split(',').count()).collect()
}

#[test]
fn two_tests_of_two_gpus_run_side_by_side_on_four() {
    let suite = "s: { kind: command, timeout: 20s, tests: { a: [./meet, a, b], b: [./meet, b, a] }, needs: [{ gpus: 2 }] }";
    let report = with_scripts(Project::with_gpus(&["gfx942"; 4], "", suite))
        .run("run --format json")
        .exits(0);
    let devices = |name| {
        serde_json::from_value::<BTreeSet<String>>(report.test(name)["devices"].clone()).unwrap()
    };
    assert_eq!([devices("a").len(), devices("b").len()], [2, 2]);
    assert!(devices("a").is_disjoint(&devices("b")));
}

#[test]
fn a_test_of_no_gpus_runs_beside_one_that_has_them_all() {
    let suite =
        "s: { kind: command, timeout: 20s, tests: { host: [./meet, a, b], gpu: [./meet, b, a] },
                      needs: [{ gpus: all }, { tests: host, gpus: 0 }] }";
    let report =
        with_scripts(Project::with_gpus(&["gfx942"], "", suite)).run("run --format json").exits(0);
    assert!(report.test("host")["devices"].is_null());
    assert_eq!(report.test("gpu")["devices"][0], "0");
}

#[test]
fn what_needs_says_overrules_a_name_and_a_skip() {
    let needs = "needs: [{ tests: [a_multigpu, skip_one], gpus: 1 }, { tests: skip_two, gpus: 2 }]";
    let project =
        machine(3, "", needs, &["a_multigpu", "b_multigpu", "skip_one", "skip_two", "skip_any"]);
    project.run("run").exits(0);
    for (test, counts) in [
        ("a_multigpu", &[1][..]),
        ("b_multigpu", &[3]),
        ("skip_one", &[1]),
        ("skip_two", &[2]),
        ("skip_any", &[1, 3]),
    ] {
        assert_eq!(count_of_devices(&project, test), counts, "{test}");
    }
}

#[test]
fn tests_that_need_every_gpu_share_a_process() {
    let project =
        machine(4, "", "needs: [{ tests: a, gpus: all }]", &["a", "b_multigpu", "c_multigpu"]);
    project.run("run").exits(0);
    assert_eq!(project.processes(), [0, 0, 0]);
}

#[test]
fn on_too_small_a_machine_a_test_is_excluded_and_the_verdict_says_so() {
    let project = machine(2, "", "needs: [{ tests: big*, gpus: 4 }]", &["small", "big_a", "big_b"]);
    project
        .run("run")
        .exits(0)
        .prints("passed: 1 passed, 2 excluded (2 left out for lack of GPUs)");
    let row = project.run("report --format json").exits(0).test("big_a");
    assert_eq!([&row["status"], &row["rule"]], ["excluded", "gpus"]);
    assert_eq!(row["reason"], "too few GPUs (wavegate.yml:2): it needs 4, and the machine has 2");
    project
        .run("run --filter big_a")
        .exits(3)
        .prints("every selected test needs more GPUs than its machine has");
}

#[test]
fn a_machine_that_is_not_the_runner_excludes_nothing() {
    let project = machine(1, "gpus: 2", "", &["a"]);
    project.write(
        "wavegate.yml",
        "runners: { amd_linux: { gpus: 2 } }\nsuites: { s: { kind: command, tests: { a: [true] }, needs: [{ gpus: 2 }] } }",
    );
    assert_eq!(project.run("run --format json").exits(3).statuses(), ["a: not-run"]);
}

#[test]
fn a_test_whose_gpus_are_lost_is_not_run() {
    let project = machine(2, HEALTH, "needs: [{ tests: big, gpus: 2 }]", &["small", "big"]);
    let outcome = project.write("bin/wedged-1", "").run("run --format json").exits(3);
    assert_eq!(outcome.statuses(), ["big: not-run", "small: passed"]);
    assert!(outcome.problems().contains("1 test could not run without a GPU that was retired"));
}

#[test]
fn a_suite_that_pins_itself_to_too_few_gpus_does_not_run() {
    for gpus in ["2", "all"] {
        let project = machine(
            2,
            "",
            &format!("env: {{ HIP_VISIBLE_DEVICES: 1 }}, needs: [{{ gpus: {gpus} }}]"),
            &["a"],
        );
        project
            .run("run")
            .exits(3)
            .prints("wavegate.yml:2 needs 2 GPUs, and the suite's `env` gives it 1");
    }
}

#[test]
fn an_override_for_a_card_adds_its_needs_on_that_card() {
    for (card, count) in [("gfx942", 2), ("gfx90a", 1)] {
        let project = machine(
            3,
            "",
            &format!("overrides: {{ {card}: {{ needs: [{{ gpus: 2 }}] }} }}"),
            &["a"],
        );
        project.run("run").exits(0);
        assert_eq!(count_of_devices(&project, "a"), [count]);
    }
}

#[test]
fn a_resume_with_fewer_gpus_excludes_nothing() {
    for (test, wedged, status, code) in [
        ("fail_big", "wedged-9", "failed", 1),
        ("big", "wedged-1", "not-run", 3),
        ("multigpu", "wedged-1", "not-run", 3),
    ] {
        let mut project =
            machine(2, HEALTH, "needs: [{ tests: '*big', gpus: 2 }]", &["small", test]);
        project.write(&format!("bin/{wedged}"), "").run("run").exits(code);
        let resumed =
            project.env("HIP_VISIBLE_DEVICES", 0).run("run --resume --format json").exits(code);
        assert_eq!(resumed.test(test)["status"], status);
    }
}
