//! The test makes up its own times, so that these do not depend on the machine.

use serde_json::Value;

use super::samples::{configure, sysinfo};
use crate::support::{Outcome, Project, built};

/// Each run takes the next line of `times`, or else the last: nanoseconds for kernels `k1`, `k2`
/// and so on, or `error`.
const APP: &str = r#"
echo >>runs
times=$(head -n "$(wc -l <runs)" times | tail -n 1)
[ "$times" != error ] || exit 1
cp sysinfo.csv "$WAVEGATE_PROFILE_DIR"
exec >"$WAVEGATE_PROFILE_DIR/kernel_trace.csv"
echo Kernel_Name,Start_Timestamp,End_Timestamp
for time in $times; do echo "k$((kernel += 1)),0,$time"; done"#;

fn run(project: &Project, times: &[&str]) -> Outcome {
    project.write("times", times.join("\n") + "\n").write("runs", "");
    project.run("run --history history.db --format json")
}

fn record(project: &Project) {
    project.run("history record wavegate-results --history history.db").exits(0);
}

fn with_baseline(settings: &str, baseline: &[&str]) -> Project {
    let project = Project::new();
    configure(&project, &format!("profile: {{ tool: self }}, {settings}"));
    project.script("app", APP).write("sysinfo.csv", sysinfo(256, "7.0.0"));
    for times in baseline {
        run(&project, &[times]).exits(0);
        record(&project);
    }
    project
}

/// Each as `metric change`.
fn slowdowns(outcome: &Outcome) -> Vec<String> {
    let line = |slowdown: &Value| {
        let metric = slowdown["metric"].as_str().unwrap();
        format!("{metric} {:.2}", slowdown["change"].as_f64().unwrap())
    };
    outcome.json()["slowdowns"].as_array().unwrap().iter().map(line).collect()
}

fn runs(project: &Project) -> usize {
    project.read("runs").len()
}

#[test]
fn a_kernel_twice_as_slow_is_measured_again_and_reported() {
    let project = with_baseline("", &["1000 1000"; 2]);
    assert_eq!(slowdowns(&run(&project, &["1000 2000"]).exits(0)), ["k2 1.00"]);
    assert_eq!(runs(&project), 6);
    for (format, subject) in
        [("text", "launch (k2) on cpu_linux: "), ("markdown", "`launch` (`k2`) on `cpu_linux`: ")]
    {
        let report = project.run(&format!("report --format {format}")).exits(0).prints("Slowdowns");
        let figures = "2.00 µs ± 0.0% against 1.00 µs ± 0.0%";
        report.prints(&format!("{subject}100% slower: {figures} over 2 runs"));
    }
}

#[test]
fn a_slowdown_must_repeat() {
    let project = with_baseline("", &["1000"]);
    assert!(slowdowns(&run(&project, &["3000", "3000", "1000"]).exits(0)).is_empty());
    assert_eq!(runs(&project), 5, "three fast runs settle it");
    assert_eq!(slowdowns(&run(&project, &["1500", "1000", "1000", "1500"]).exits(0)), ["k1 0.50"]);
}

#[test]
fn a_slowdown_must_pass_the_threshold_and_the_noise() {
    let project = with_baseline("", &["1000 800", "1000 1000", "1000 1200"]);
    assert!(slowdowns(&run(&project, &["1090 500"]).exits(0)).is_empty());
    assert_eq!(runs(&project), 1);
    assert_eq!(slowdowns(&run(&project, &["1300 1300"]).exits(0)), ["k1 0.30"]);

    configure(&project, "profile: { tool: self }, slowdown-threshold: 50%");
    assert!(slowdowns(&run(&project, &["1300 1300"]).exits(0)).is_empty());
}

#[test]
fn the_policy_fail_waits_for_twenty_runs() {
    let project = with_baseline("slowdown: fail", &["1000"; 19]);
    run(&project, &["2000"])
        .exits(0)
        .prints("only warns until the baseline has 20 runs, and it has 19");

    run(&project, &["1000"]).exits(0);
    record(&project);
    run(&project, &["2000"]).exits(1).prints("launch is 100% slower on cpu_linux");

    configure(&project, "profile: { tool: self }");
    assert_eq!(slowdowns(&run(&project, &["2000"]).exits(0)), ["k1 1.00"]);
}

#[test]
fn other_hardware_is_not_compared_and_gets_its_own_baseline() {
    let project = with_baseline("", &["1000"]);
    project.write("sysinfo.csv", sysinfo(128, "7.0.0"));
    let outcome = run(&project, &["2000"]).exits(0).prints("timings were not compared");
    assert!(slowdowns(&outcome.prints("compute units 256 against 128")).is_empty());
    record(&project);
    assert_eq!(slowdowns(&run(&project, &["3000"]).exits(0)), ["k1 0.50"]);

    project.write("sysinfo.csv", sysinfo(256, "7.1.0"));
    assert_eq!(
        slowdowns(&run(&project, &["3000"]).exits(0).prints("ROCm 7.0.0 against 7.1.0")),
        ["k1 2.00"]
    );
}

#[test]
fn drift_is_the_machines_and_hides_no_slowdown() {
    let project = with_baseline("", &[&"1000 ".repeat(10)]);
    let outcome = run(&project, &[&"1300 ".repeat(10)])
        .exits(0)
        .prints("the machine was 30% slower than usual");
    assert!(slowdowns(&outcome).is_empty());
    assert_eq!(
        slowdowns(&run(&project, &[&format!("2600 {}", "1300 ".repeat(9))]).exits(0)),
        ["k1 1.00"]
    );
}

#[test]
fn a_benchmark_that_errors_when_measured_again_fails() {
    let project = with_baseline("", &["1000"]);
    assert_eq!(run(&project, &["2000", "error"]).exits(1).statuses(), ["launch: failed"]);
}

#[test]
fn a_suspect_that_cannot_be_measured_again_is_not_passed_over() {
    let project = with_baseline("", &["1000 1000"]);
    run(&project, &["1000 2000", "1000"])
        .exits(0)
        .prints("launch (k2) looked slow, and could not be measured again");
}

#[test]
fn ocltst_metrics_know_which_way_is_better() {
    let project =
        Project::with_suites("perf: { kind: ocltst, binaries: ocltst, module: oclfaults }");
    std::os::unix::fs::symlink(built("fixtures/liboclfaults.so"), project.path("liboclfaults.so"))
        .unwrap();
    let measure = |unit: &str, value: &str| {
        let rewrite = format!("sed 's|GB/s|{unit}|; s| 1.000| {value}|'");
        project.script(
            "ocltst",
            &format!("'{}' \"$@\" | {rewrite}", built("fixtures/ocltst").display()),
        );
        slowdowns(&project.run("run --filter Pass[0] --history history.db --format json").exits(0))
    };
    for (unit, better, worse) in [("GB/s", "16", "4"), ("us/disp", "4", "16")] {
        assert!(measure(unit, "8").is_empty());
        record(&project);
        assert!(measure(unit, better).is_empty(), "{unit}");
        assert_eq!(measure(unit, worse), ["result 1.00"], "{unit}");
        project
            .run("report")
            .exits(0)
            .prints(&format!("slower: {worse}.000 {unit} ± 0.0% against 8.000 {unit}"));
    }
}

#[test]
fn a_kernel_that_history_has_and_the_run_lacks_is_named_and_weighs_as_a_slowdown() {
    let project = with_baseline("slowdown: fail", &["1000 1000"; 2]);
    let outcome = run(&project, &["1000"]).exits(0).prints("only warns until the baseline has");
    assert_eq!(outcome.json()["unmeasured"][0]["metric"], "k2");
    project
        .run("report")
        .prints("Measured on the base branch, and not here\n  - launch (k2) on cpu_linux");

    let project = with_baseline("slowdown: fail", &["1000 1000"; 20]);
    run(&project, &["1000"]).exits(1).prints("launch gave no measurement of k2 on cpu_linux");
    // Once the base branch has lost it too, it is no longer expected.
    record(&project);
    run(&project, &["1000"]).exits(0);
}
