//! `share`: several tests on one GPU.

use std::collections::HashMap;

use crate::support::Project;

/// Notes what it takes of its GPU in `load`, and gives that back once `$2` tests have begun.
const HOLD: &str = r#"echo "${HIP_VISIBLE_DEVICES-0} $1" >> load
mkdir -p begun; touch begun/$$
until set -- $1 $2 begun/*; test $(($# - 2)) -ge $2; do sleep 0.01; done
echo "${HIP_VISIBLE_DEVICES-0} -$1" >> load"#;

/// Each `(name, share, together)` is that many commands, which end only once all have begun.
fn holding(gpus: usize, runner: &str, tests: &[(&str, u32, usize)], needs: &str) -> Project {
    let mut commands = Vec::new();
    for &(name, share, together) in tests {
        let command = |number| format!("{name}{number}: [./hold, {share}, {together}]");
        commands.extend((0..together).map(command));
    }
    let commands = commands.join(", ");
    let suite = format!("s: {{ kind: command, timeout: 20s, tests: {{ {commands} }}, {needs} }}");
    let project = Project::with_gpus(&vec!["gfx942"; gpus], runner, &suite);
    project.script("hold", HOLD);
    project
}

/// The most that any GPU had at a time, in percent.
fn peak(project: &Project) -> i32 {
    let (lines, mut loads) = (project.read("load"), HashMap::<&str, i32>::new());
    let mut peak = 0;
    for (gpu, change) in lines.lines().filter_map(|line| line.split_once(' ')) {
        let load = loads.entry(gpu).or_default();
        *load += change.parse::<i32>().unwrap();
        peak = peak.max(*load);
    }
    peak
}

#[test]
fn workers_follow_the_shares() {
    let project = holding(2, "", &[("small", 15, 12)], "needs: [{ share: 15% }]");
    project.run("run").exits(0);
    assert_eq!(peak(&project), 90);
    project.run("explain small0").exits(0).prints("takes 15% of a GPU");
}

#[test]
fn the_last_item_wins_and_no_gpu_is_given_more_than_the_whole() {
    let tests = [("small", 25, 4), ("large", 100, 1), ("larger", 100, 1)];
    let needs = "needs: [{ share: 25% }, { tests: large*, share: 100% }]";
    for (runner, flags) in [("", ""), ("jobs-per-gpu: 8", ""), ("", "--jobs 16")] {
        let project = holding(1, runner, &tests, needs);
        project.run(&format!("run {flags}")).exits(0);
        assert_eq!(peak(&project), 100, "{runner}{flags}");
    }
}

#[test]
fn jobs_caps_the_workers() {
    let tests = ["a", "b", "c", "d", "e", "f"].map(|name| (name, 10, 2));
    let project = holding(1, "", &tests, "needs: [{ share: 10% }]");
    project.run("run --jobs 2").exits(0);
    assert_eq!(peak(&project), 20);
}

/// `shy` first runs beside `neighbour`, as `first` says, and afterwards as `again` does.
fn beside_a_neighbour(first: &str, again: &str) -> Project {
    let suite = "s: { kind: command, timeout: 20s, skip-code: 77, needs: [{ share: 50% }],
                      tests: { neighbour: [./hold, 50, 2], shy: [./shy] } }";
    let project = Project::with_gpus(&["gfx942"], "", suite);
    let shy = format!("if mkdir seen; then ./hold 50 2; {first}; else ./hold 100 1; {again}; fi");
    project.script("hold", HOLD).script("shy", &shy);
    project
}

#[test]
fn a_test_that_skips_or_fails_beside_a_neighbour_runs_again_with_the_gpu_to_itself() {
    for (first, again, status, exit) in [
        ("exit 77", "exit 1", "failed", 1),
        ("exit 77", "exit 0", "passed", 0),
        ("exit 77", "exit 77", "skipped", 0),
        ("exit 1", "exit 1", "failed", 1),
        ("exit 1", "exit 0", "flaky", 1),
        ("echo out of memory; exit 1", "exit 0", "flaky", 0),
    ] {
        let project = beside_a_neighbour(first, again);
        let row = project.run("run --format json").exits(exit).test("shy");
        assert_eq!(row["status"], status, "{first}, then {again}");
        assert_eq!(row["attempts"].as_array().unwrap().len(), 2);
        assert_eq!(peak(&project), 100);
    }
}

#[test]
fn estimates_allow_for_shares() {
    let estimate = |needs: &str| {
        let tests = "a: [sleep, 0.2], b: [sleep, 0.2], c: [sleep, 0.2], d: [sleep, 0.2]";
        let suite = format!("s: {{ kind: command, tests: {{ {tests} }}, {needs} }}");
        let project = Project::with_gpus(&["gfx942"], "", &suite);
        project.run("run").exits(0);
        project.run("history record --history history.db").exits(0);
        let slowest = project.run("history show --history history.db --format json").json();
        let plan = project.run("plan --history history.db --format json").exits(0).json();
        let longest = slowest["slowest"][0]["duration_s"].as_f64().unwrap();
        plan["shards"][0]["estimate_s"].as_f64().unwrap() / longest
    };
    assert!(estimate("") > 1.01);
    assert!(estimate("needs: [{ share: 25% }]") < 1.01);
}

#[test]
fn a_share_that_cannot_be_meant_is_refused() {
    for (item, complaint) in [
        ("share: 0%", "`0%` is not a share of a GPU"),
        ("share: 150%", "`150%` is not a share of a GPU"),
        ("share: 0.5", "`0.5` is not a share of a GPU, such as 15%"),
        ("share: 50%, gpus: 2", "`share` is for tests of one GPU"),
    ] {
        let suite = format!("s: {{ kind: command, tests: {{ a: [a] }}, needs: [{{ {item} }}] }}");
        Project::with_suites(&suite).run("plan").exits(2).warns(complaint).warns("wavegate.yml:2");
    }
}
