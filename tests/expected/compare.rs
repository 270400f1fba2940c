use serde_json::{Value, json};

use crate::support::Project;

#[test]
fn two_runs_are_compared_and_anything_worse_exits_1() {
    let project = Project::with_suites(
        "s: { kind: command, skip-code: 77, tests: { a: [sh, a], b: ['true'] } }",
    );
    for (folder, script) in
        [("pass", ""), ("skip", "exit 77"), ("one", "exit 1"), ("two", "exit 2")]
    {
        project.write("a", script).run(&format!("run --out {folder}"));
    }
    project.write("wavegate.yml", project.read("wavegate.yml").replace("a: [sh, a],", ""));
    project.run("run --out none").exits(0);
    for (from, to, exit, words) in [
        ("pass", "pass", 0, "no change"),
        ("one", "one", 0, "no change"),
        ("pass", "one", 1, "1 newly failing"),
        ("one", "two", 1, "1 failing in another way"),
        ("pass", "skip", 1, "1 newly skipped"),
        ("pass", "none", 1, "1 gone"),
        ("one", "pass", 0, "1 fixed"),
        ("none", "pass", 0, "1 added"),
        ("none", "one", 1, "1 newly failing"),
    ] {
        project.run(&format!("compare {from} {to}")).exits(exit).prints(words);
    }
    let change: Value = project.run("compare pass one --format json").json()["changes"][0].clone();
    let fields = ["runner", "suite", "name", "from", "to"].map(|key| change[key].clone());
    assert_eq!(json!(fields), json!(["cpu_linux", "s", "a", "passed", "failed"]));
    project.run("compare pass missing").exits(2).warns("no results in missing");
}

#[test]
fn two_runners_of_one_run_are_compared() {
    let project = Project::new();
    project.write(
        "wavegate.yml",
        "runners: { old: { platform: cpu_linux, env: { S: 0 } }, new: { platform: cpu_linux, env: { S: 1 } } }
suites: { s: { kind: command, tests: { a: [sh, -c, 'exit $S'], b: ['true'] } } }",
    );
    project.run("plan --out all/plan.json").exits(0);
    for runner in ["old", "new"] {
        project.run(&format!("run --plan all/plan.json --runner {runner} --out all"));
    }
    project
        .run("compare old new --results all")
        .exits(1)
        .prints("a on new · failed: exited with status 1");
    project.run("compare new old --results all").exits(0).prints("1 fixed");
    project.run("compare old nwe --results all").exits(2).warns("did you mean `new`?");
}
