//! Every selected test lands in exactly one shard.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{configured, listed};
use crate::support::Project;

proptest! {
    #![proptest_config(Config {
        cases: 10,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn shards_partition_listed_unlisted_and_discovered_tests(
        // Whether the manifest lists it, whether it disables it, and whether it has instances.
        keys in prop::collection::btree_map("T[a-z]{4}", any::<[bool; 3]>(), 0..12),
        discovered in prop::collection::btree_set("G[a-z]{3}\\.t[a-z]{3}", 1..12),
        count in 1..6u32,
    ) {
        let mut manifest = "g:\n  Always:\n".to_owned();
        let (mut built, mut expected) = (vec!["Always".to_owned()], vec!["Always".to_owned()]);
        for (key, [is_listed, is_off, is_template]) in keys {
            let suffixes = if is_template { &[" - int", " - char"][..] } else { &[""] };
            let names = suffixes.iter().map(|suffix| format!("{key}{suffix}"));
            built.extend(names.clone());
            expected.extend(names.filter(|_| !(is_listed && is_off)));
            if is_listed {
                manifest += &format!("  {key}: {{ disabled: [{}] }}\n", if is_off { "linux" } else { "" });
            }
        }
        expected.extend(discovered.iter().cloned());
        expected.sort();

        let project = Project::with_suites(
            "c: { kind: catch2, binaries: c, manifests: g.yaml }, d: { kind: gtest, binaries: d }",
        );
        project.write("g.yaml", manifest);
        project.fixture("catch2", "c", &Vec::from_iter(built.iter().map(String::as_str)));
        project.fixture("gtest", "d", &Vec::from_iter(discovered.iter().map(String::as_str)));
        let mut ran = Vec::new();
        for index in 1..=count {
            let report = project.run(&format!("run --shard {index}/{count} --format json")).exits(0);
            ran.extend(report.statuses().iter().filter_map(|status| status.strip_suffix(": passed")).map(str::to_owned));
        }
        ran.sort();
        prop_assert_eq!(ran, expected);
    }
}

#[test]
fn list_shows_a_shard_with_subtests_kept_together() {
    let project = Project::example();
    let shards =
        [1, 2, 3].map(|index| listed(&project, &format!("--runner cpu_linux --shard {index}/3")));
    let holding =
        shards.iter().filter(|all| all.iter().any(|name| name.starts_with("OCLPerfFillSpeed")));
    assert_eq!(holding.count(), 1);
    let (mut together, mut whole) = (shards.concat(), listed(&project, "--runner cpu_linux"));
    together.sort();
    whole.sort();
    assert_eq!(together, whole);
}

#[test]
fn a_shard_with_nothing_to_run_gets_no_job() {
    let project = configured("cpu_linux: { shards: 5 }", "kind: command, tests: { a: x, b: x }");
    project.run("plan").exits(0).prints(": 2 jobs\n");
}

#[test]
fn more_jobs_on_one_runner_than_github_allows_are_refused() {
    let project = configured("amd_linux: , nvidia_linux: ", "kind: gtest, binaries: t");
    project.run("plan --shards 256").exits(0).prints(": 512 jobs\n");
    let suites = "a: { kind: gtest, binaries: t, job: { shards: 200 } }, \
                  b: { kind: gtest, binaries: t, job: { shards: 57 } }";
    let refused = Project::with_suites(suites).run("plan").exits(2);
    refused.warns("runner cpu_linux has 257 jobs, and GitHub allows 256");
}

#[test]
fn a_plans_id_follows_its_content() {
    let project = Project::example();
    let id =
        |args| project.run(&format!("plan --format json {args}")).exits(0).json()["id"].clone();
    assert_eq!(id(""), id("--out plan.json"));
    assert_ne!(id(""), id("--level 0"));
    assert!(project.read("plan.json").contains(id("").as_str().unwrap()));
}
