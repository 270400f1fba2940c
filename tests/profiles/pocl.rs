//! The example's sample, with real kernels on the CPU.

use super::samples::kept;
use crate::support::Project;

const RUN: &str = "run --runner cpu_linux --suite samples --shards 1";

fn edit(project: &Project, from: &str, to: &str) {
    let config = project.read("wavegate.yml");
    assert!(config.contains(from), "no `{from}` in the example");
    project.write("wavegate.yml", config.replace(from, to));
}

#[test]
fn a_dropped_launch_breaks_the_examples_rules() {
    let project = Project::example();
    project.run(RUN).exits(0);
    let trace = std::fs::read_to_string(&kept(&project, "kernel_trace.csv")[0]).unwrap();
    project.write("short.csv", trace.trim_end().rsplit_once('\n').unwrap().0);
    project
        .run("profile check short.csv --rules manifests/transpose-rules.json")
        .exits(1)
        .prints("actual:   19\n");

    edit(&project, r#""256", "10""#, r#""256", "9""#);
    project
        .run(RUN)
        .exits(1)
        .prints("transpose was not launched twenty times")
        .prints("actual:   18\n");
}

/// A thousand times the work, because a busy machine can stall the baseline's kernel for long.
#[test]
fn a_kernel_that_is_really_slower_is_reported() {
    let project = Project::example();
    edit(&project, "rules: manifests/transpose-rules.json", "");
    edit(&project, r#""256", "10""#, r#""64", "50""#);
    for _ in 0..3 {
        project.run(RUN).exits(0);
        project.run("history record wavegate-results --history history.db").exits(0);
    }
    edit(&project, r#""64", "50""#, r#""2048", "1""#);
    project
        .run(&format!("{RUN} --history history.db"))
        .exits(0)
        .prints("Slowdowns\n  - transpose (transpose) on cpu_linux: ");
}
