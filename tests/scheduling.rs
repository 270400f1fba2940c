//! What runs when, and for how long. Speed itself is for the benchmarks.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Project;

const RECORD: &str = "history record --history h.db";

fn set_durations(project: &Project, seconds: &str) {
    let database = rusqlite::Connection::open(project.path("h.db")).unwrap();
    database.execute(&format!("UPDATE tests SET duration_s = {seconds}"), []).unwrap();
}

#[test]
fn with_history_the_longest_test_starts_first_and_has_its_worker_to_itself() {
    let project = Project::with_faults("catch2", &["a", "b", "c", "d", "e", "z"], "");
    project.run("run").exits(0);
    project.run(RECORD).exits(0);
    set_durations(&project, "iif(name = 'z', 5, 0.5)");
    project.run("run --jobs 2 --history h.db").exits(0);

    let journal = project.read("wavegate-results/cpu_linux-1of1/events.jsonl");
    let events = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let attempts = events.filter_map(|event| event.get("attempt").cloned());
    let mut processes: Vec<String> = attempts
        .map(|each| format!("{}{}", each["name"].as_str().unwrap(), each["process"]))
        .collect();
    processes.sort();
    assert_eq!(processes, ["a2", "b2", "c2", "d2", "e2", "z1"]);
}

#[test]
fn without_history_neighbours_go_to_different_workers() {
    let names: Vec<String> = (0..200).map(|number| format!("t{number:03}")).collect();
    let project =
        Project::with_faults("gtest", &Vec::from_iter(names.iter().map(String::as_str)), "")
            .traced();
    project.run("run --jobs 4").exits(0);
    let mut trace = project.trace();
    trace.sort_by(|a, b| a.name.cmp(&b.name));
    for neighbours in trace.windows(8) {
        assert!(
            BTreeSet::from_iter(neighbours.iter().map(|traced| traced.process)).len() >= 3,
            "{neighbours:?}"
        );
    }
}

#[test]
fn estimates_and_automatic_shards_count_workers_and_what_takes_them_all() {
    let names: Vec<String> = (0..48).map(|number| format!("t{number}")).collect();
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let estimates = |runner: &str, settings: &str| {
        let suite = format!("faults: {{ kind: catch2, binaries: bin/faults, {settings} }}");
        let project = Project::with_gpus(
            &["gfx942"; 4],
            &format!("shards: auto, shard-time: 11m, {runner}"),
            &suite,
        );
        project.fixture("catch2", "bin/faults", &names).run("run").exits(0);
        project.run(RECORD).exits(0);
        set_durations(&project, "100");
        let plan = project.run("plan --history h.db --format json").exits(0).json();
        let minutes = |shard: &Value| (shard["estimate_s"].as_f64().unwrap() / 60.0).round() as u32;
        Vec::from_iter(plan["shards"].as_array().unwrap().iter().map(minutes))
    };
    assert_eq!(estimates("gpus: 1", ""), [10; 8]);
    assert_eq!(estimates("gpus: 4", ""), [10; 2]);
    assert_eq!(estimates("gpus: 4, jobs-per-gpu: 2", ""), [10]);
    assert_eq!(estimates("gpus: 4", "needs: [{ gpus: 2 }]"), [10; 4]);
    assert_eq!(estimates("gpus: 4", "serial: true"), [10; 8]);
}

#[test]
fn binaries_are_listed_side_by_side_across_suites() {
    let project = Project::with_suites(
        "a: { kind: gtest, binaries: [a, b], list-timeout: 20s }, c: { kind: gtest, binaries: c, list-timeout: 20s }",
    );
    project.fixture("gtest", "faults", &["pass"]);
    for name in ["a", "b", "c"] {
        let all_are_here = "test -e a.here -a -e b.here -a -e c.here";
        project.script(
            name,
            &format!(
                "touch {name}.here; until {all_are_here}; do sleep 0.01; done; exec ./faults \"$@\""
            ),
        );
    }
    project.run("run --jobs 3").exits(0).prints("passed: 3 passed");
}

#[test]
fn a_hang_is_confirmed_under_a_shorter_limit_and_retried_under_the_whole() {
    let project = Project::with_faults("gtest", &["a", "hang"], "timeout: 2s");
    let row = project.run("run --format json").exits(1).test("Faults.hang");
    let reason = row["reason"].as_str().unwrap();
    let limit = reason.strip_prefix("timed out after 2s, and again alone after ").unwrap();
    let is_under_a_second = limit.strip_suffix("ms").is_some_and(|ms| ms.parse::<u32>().is_ok());
    assert!(is_under_a_second && row["duration_s"].as_f64().unwrap() >= 2.0, "{row}");

    let row = project.run("run --retries 1 --format json").exits(1).test("Faults.hang");
    assert_eq!(row["reason"], "timed out after 2s");
}

#[test]
fn a_test_that_hangs_only_in_company_has_its_usual_time_to_pass_alone() {
    let project = Project::with_faults("gtest", &["poison", "stall"], "timeout: 3s, flaky: warn");
    project.run("run --isolate").exits(0);
    project.run(RECORD).exits(0);
    set_durations(&project, "60");
    let row = project
        .run("run --history h.db --blame-time 0s --format json")
        .exits(0)
        .test("Faults.stall");
    assert_eq!(row["status"], "flaky");
}
