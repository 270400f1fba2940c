//! `examples/therock`: its plan beside TheRock's own, and its suites against stand-ins.

mod shapes;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use crate::support::{Project, corpus};

const CONFIG: &str = include_str!("../examples/therock/wavegate.yml");

type Record = HashMap<String, String>;

fn table(name: &str) -> Vec<Record> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(corpus(name)).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

fn rows(config: &str, tier: &str) -> Vec<Value> {
    let outcome = Project::new()
        .write("wavegate.yml", config)
        .run(&format!("plan --tier {tier} --format matrix"));
    assert_eq!(outcome.stderr, "");
    outcome.json()["include"].as_array().unwrap().clone()
}

fn machine(row: &Value) -> &'static str {
    match row["runs-on"].as_str().unwrap() {
        "aws-linux-scale-rocm-prod" => "cpu",
        "linux-gfx942-gpu-rocm-mathlib" => "pinned",
        label if label.contains("-8gpu-") => "multi-gpu",
        _ => "gpu",
    }
}

#[test]
#[ignore = "needs the corpus: WAVEGATE_CORPUS"]
fn its_jobs_are_those_of_the_corpus() {
    let mut expected = BTreeMap::new();
    for job in table("therock/EXPECTED-jobs.tsv") {
        let family = job["family"].split('-').next().unwrap();
        let (tier, name) = (&job["tier"], job["component"].trim_end_matches(" (PAL)"));
        let key = format!("{tier} {}_{family} {name} {}", job["platform"], job["machine"]);
        expected.insert(key, job["shards"].parse::<usize>().unwrap());
    }
    let mut planned = BTreeMap::new();
    for tier in ["quick", "standard"] {
        for row in rows(CONFIG, tier) {
            let [runner, name] = ["runner", "job"].map(|key| row[key].as_str().unwrap());
            *planned.entry(format!("{tier} {runner} {name} {}", machine(&row))).or_default() += 1;
        }
    }
    assert_eq!(expected.len(), 502);
    assert_eq!(planned, expected);
}

#[test]
#[ignore = "needs the corpus: WAVEGATE_CORPUS"]
fn its_limits_containers_and_artifacts_are_those_of_the_corpus() {
    let components = table("therock/components.tsv");
    for row in rows(CONFIG, "standard") {
        let facts = components.iter().find(|facts| row["job"] == facts["component"]).unwrap();
        let fact = |key: &str| Some(facts[key].as_str()).filter(|value| *value != "-");
        assert_eq!(row["timeout-minutes"].to_string(), facts["timeout_minutes"], "{row}");
        assert_eq!(row["fetch"].as_str(), fact("artifact_args"), "{row}");
        assert_eq!(row["requirements"].as_str(), fact("requirements"), "{row}");
        assert_eq!(row["first"], row["job"] == "sanity");
        if row["platform"] == "amd_windows" {
            assert_eq!(row.get("container"), None);
            continue;
        }
        let image = fact("container_image").unwrap_or("rocm/no_rocm_image_ubuntu24_04");
        assert_eq!(row["container"]["image"], format!("ghcr.io/{image}"));
        let options = row["container"]["options"].as_str().unwrap();
        let is_for_cpus = facts["cpu_only"] == "yes";
        let last_common =
            if is_for_cpus { "seccomp=unconfined" } else { "-e ROCR_VISIBLE_DEVICES" };
        let (_, own) = options.split_once(last_common).unwrap();
        assert_eq!(own.trim(), fact("container_options").unwrap_or_default(), "{row}");
    }
}

#[test]
fn it_is_short_and_another_family_is_one_more_runner() {
    assert!(CONFIG.lines().count() < 700);
    let runner =
        "  linux_gfx120X: { platform: amd_linux, arch: gfx120X-all, container: *gpu-container }\n";
    let rows =
        rows(&CONFIG.replace("  windows_gfx110X:", &format!("{runner}  windows_gfx110X:")), "full");
    let jobs_of = |runner: &str| {
        let own = rows.iter().filter(|row| row["runner"] == runner);
        BTreeSet::from_iter(own.map(|row| row["job"].as_str().unwrap()))
    };
    assert_eq!(jobs_of("linux_gfx94X").len(), 51);
    let lacking = Vec::from_iter(&jobs_of("linux_gfx94X") - &jobs_of("linux_gfx120X"));
    assert_eq!(
        lacking,
        ["hipsparselt", "rccl", "rocgdb-corefile", "rocprofiler-compute", "rocshmem"]
    );
}
