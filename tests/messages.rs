//! Every message that the manual explains is one that wavegate prints.

use std::fs;

use regex::Regex;

use crate::support::{HEALTH, Outcome, Project, repository};

fn with_config(runners: &str, suite: &str) -> Project {
    let project = Project::new();
    project
        .write("wavegate.yml", format!("runners: {{ {runners} }}\nsuites: {{ s: {{ {suite} }} }}"));
    project
}

fn mistakes_in_a_config() -> Vec<Outcome> {
    let twins = "a: { platform: cpu_linux }, b: { platform: cpu_linux }";
    let suite = "kind: gtest, binaries: bin";
    vec![
        Project::new().run("init"),
        Project::new().run("run"),
        with_config("mi300: ", suite).run("run"),
        with_config(twins, suite).run("run"),
        with_config("cpu_linux: ", suite).run("run --tier quick"),
        with_config("cpu_linux: ", "kind: gtest, binaries: '${ROOT}'").run("run"),
        Project::with_faults("gtest", &["pass"], "timout: 1s").run("run"),
        Project::with_faults("gtest", &["pass"], "platforms: mi300").run("run"),
    ]
}

fn mistakes_in_a_build() -> Vec<Outcome> {
    let tree = Project::with_suites(
        "a: { kind: ctest, binaries: a }, b: { kind: ctest, binaries: b },
         c: { kind: gtest, binaries: b }, d: { kind: gtest, binaries: b/script }",
    );
    tree.write("a/CTestTestfile.cmake", "add_test(t_NOT_BUILT t_NOT_BUILT)").write("b/script", "");
    let damaged = Project::with_suites("s: { kind: gtest, binaries: hollow }");
    damaged.shell("install /dev/null hollow").exits(0);
    let shards = Project::with_faults("gtest", &["a", "b"], "");
    vec![
        tree.run("run"),
        Project::with_suites("s: { kind: gtest, binaries: unbuilt }").run("run"),
        damaged.run("run"),
        Project::with_faults("gtest", &["pass"], "profile: { tool: self }").run("run"),
        Project::with_faults("gtest", &["skip"], "").run("run --history none.db"),
        Project::with_faults("gtest", &["pass"], "").run("run --filter typo"),
        Project::with_faults("catch2", &["pass"], "manifests: g.yaml")
            .write("g.yaml", "g:\n  pass:\n  gone:\n")
            .run("run"),
        shards.run("run --shard 1/2"),
        shards.run("report"),
        shards.fixture("gtest", "bin/faults", &["a", "b", "c"]).run("run --shard 2/2"),
        shards.run("report"),
    ]
}

fn troubles_in_a_run() -> Vec<Outcome> {
    let suites = "s: { kind: gtest, binaries: bin/faults }";
    let with_gpu = |runner| {
        let project = Project::with_gpus(&["gfx942"], runner, suites);
        project.fixture("gtest", "bin/faults", &["pass"]).write("bin/wedged-0", "").run("run")
    };
    vec![
        with_gpu("gpus: 2"),
        with_gpu(HEALTH),
        Project::with_gpus(&["gfx942"], "", "s: { kind: opencl-cts, binaries: test_a }")
            .fixture("cts", "test_a", &["a"])
            .run("run"),
        Project::with_faults("gtest", &["hang"], "").run("run --deadline 1s"),
        Project::with_faults("gtest", &["poison", "victim"], "").run("run"),
    ]
}

#[test]
fn each_is_printed() {
    let outcomes = [mistakes_in_a_config(), mistakes_in_a_build(), troubles_in_a_run()];
    let outcomes = outcomes.into_iter().flatten();
    let printed: String = outcomes.flat_map(|outcome| [outcome.stderr, outcome.stdout]).collect();

    let page = fs::read_to_string(repository().join("docs/results.md")).unwrap();
    let (_, page) = page.split_once("\n## Messages\n").unwrap();
    let first_cells = page.lines().filter_map(|row| row.strip_prefix("| `")?.split_once("` |"));
    let messages = Vec::from_iter(first_cells.map(|(message, _)| message));
    assert!(messages.len() > 20);
    for message in messages {
        let pattern = Regex::new(&regex::escape(message).replace('…', ".+")).unwrap();
        assert!(pattern.is_match(&printed), "no `{message}` in:\n{printed}");
    }
}
