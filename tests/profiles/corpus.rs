//! Real profiler files and rule files, against figures that other tools gave for them.

use std::fs;

use crate::support::{Project, corpus};

fn expected(table: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(corpus(&format!("profiles/EXPECTED-{table}.tsv"))).unwrap();
    let rows = text.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect());
    let rows: Vec<_> = rows.collect();
    assert!(!rows.is_empty());
    rows
}

#[test]
#[ignore = "needs the corpus"]
fn every_profile_has_the_expected_totals() {
    let (project, folder) = (Project::new(), corpus("profiles"));
    for row in expected("kernels") {
        let command = format!("profile summary --format json '{folder}/{}'", row[0]);
        let summary = project.run(&command).exits(0).json();
        let names = summary["kernels"].as_array().unwrap().len().into();
        let copies = &summary["copies"];
        let found = [
            &summary["dispatches"],
            &summary["total_ns"],
            &names,
            &copies["count"],
            &copies["total_ns"],
        ];
        let wanted: Vec<_> = row[1..].iter().map(|cell| cell.replace('-', "0")).collect();
        assert_eq!(wanted, found.map(ToString::to_string), "{}", row[0]);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_rule_file_has_the_validators_verdict() {
    let (project, folder) = (Project::new(), corpus("profiles"));
    for row in expected("rules") {
        let [rules, database, verdict, failed, ..] = &row[..] else { panic!("{row:?}") };
        let command =
            format!("profile check --format json '{folder}/{database}' --rules '{folder}/{rules}'");
        let report = project.run(&command).exits((verdict == "fail").into()).json();
        assert_eq!(report["failed_checks"].to_string(), *failed, "{rules} on {database}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_sysinfo_file_gives_its_machine() {
    let command = format!("profile summary --format json '{}'", corpus("profiles/sysinfo"));
    let summary = Project::new().run(&command).exits(0).json();
    let machines = summary["machines"].as_array().unwrap();
    let units: Vec<_> = machines.iter().map(|machine| &machine["compute_units"]).collect();
    assert_eq!(units, ["120", "120", "228", "304", "128", "256"]);
}

#[test]
#[ignore = "needs the corpus"]
fn real_databases_are_whole_after_scrubbing() {
    let mut project = Project::new();
    let files = ["rocpd/rocprofsys-transpose-mi308x.db", "nsys/two-gpu-training-after.sqlite"];
    let files = files.map(|file| format!("'{}'", corpus(&format!("profiles/{file}")))).join(" ");
    super::samples::configure(&project, "profile: { tool: self }");
    project.script("app", &format!("install -m 644 {files} \"$WAVEGATE_PROFILE_DIR\""));
    // Parts of a kernel's name in each file.
    project.env("AMD_TOKEN", "fillBufferAligned").env("NVIDIA_TOKEN", "flash_fwd_kernel");
    project.run("run").exits(0);

    let summary = project.run("profile summary --format json wavegate-results").exits(0);
    assert_eq!(summary.json()["dispatches"], 1004 + 3587);
    project.shell("grep -r -e fillBufferAligned -e flash_fwd_kernel wavegate-results").exits(1);
}
