//! `needs`: GPUs, locks and order.

mod gpus;
mod order;
mod shares;

use crate::support::Project;

/// Leaves the file `$1.here`, and passes only once `$2` has left its own, so both must run at once.
const MEET: &str = "touch $1.here; until test -e $2.here; do sleep 0.01; done";
/// Fails if another process holds any of the things that it is given.
const HOLD: &str = "mkdir $@ && sleep 0.1 && rmdir $@";

fn with_scripts(project: Project) -> Project {
    project.script("meet", MEET).script("hold", HOLD);
    project
}

#[test]
fn a_lock_keeps_its_tests_apart_across_suites_and_holds_nothing_else_back() {
    let project = with_scripts(Project::with_suites(
        "one: { kind: command, timeout: 20s,
                tests: { a1: [./hold, a], a2: [./hold, a], ab: [./hold, a, b], x: [./meet, x, y], y: [./meet, y, x] },
                needs: [{ tests: a*, locks: a }, { tests: ab, locks: b }, { tests: x, locks: x }, { tests: y, locks: y }] },
         two: { kind: command, tests: { b1: [./hold, b], b2: [./hold, b] }, needs: [{ locks: b }] }",
    ));
    project.run("run --jobs 7").exits(0).prints("passed: 7 passed");
}

#[test]
fn tests_of_one_lock_share_a_process() {
    let needs = "needs: [{ tests: '*.a_*', locks: a }, { tests: '*.b_*', locks: b }]";
    let project =
        Project::with_faults("gtest", &["a_1", "b_1", "a_2", "b_2", "a_3"], needs).traced();
    project.run("run --jobs 4").exits(0);
    assert_eq!(project.processes().into_iter().max(), Some(1));
}

#[test]
fn mistakes_in_needs_are_refused_with_their_line() {
    for (need, message) in [
        ("{ gpus: many }", "`many` is neither a number of GPUs nor `all`"),
        ("{ gpus: -1 }", "`-1` is neither"),
        ("{ tests: a }", "needs nothing"),
        ("{ tests: [], gpus: 2 }", "has no tests"),
        ("{ tests: aa, gpus: 2 }", "in `needs`, `aa` matches no test"),
        ("{ lock: a }", "did you mean `locks`"),
        ("{ tests: a, after: typo }", "`after` names `typo`, which matches no test"),
    ] {
        let project = Project::with_suites(&format!(
            "s: {{ kind: command, tests: {{ a: [true] }}, needs: [{need}] }}"
        ));
        project.run("plan").exits(2).warns(message).warns("wavegate.yml:2");
    }
}

#[test]
fn lint_finds_a_need_that_matches_no_test() {
    let need = "needs: [{ tests: tpyo*, gpus: 2 }]";
    Project::with_faults("catch2", &["a"], need)
        .run("lint")
        .exits(0)
        .prints("in `needs`, `tpyo*` matches no test");
}
