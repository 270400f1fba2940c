//! What a person reads when a file or a flag is wrong.

use crate::support::Project;

const CONFIG: &str = "suites:\n  s:\n    kind: catch2\n    manifests: memory.yaml\n";

fn project() -> Project {
    let project = Project::new();
    project
        .write("wavegate.yml", CONFIG)
        .write("memory.yaml", "memory:\n  Unit_Copy: { tags: smoke }\n");
    project
}

/// The errors for each of these contents of `file`, every one of which must show its line.
fn refusals(file: &str, contents: &[&str]) -> String {
    let refusal = |content: &&str| {
        let project = project();
        project.write("wavegate.yml", CONFIG.replace("memory.yaml", file)).write(file, content);
        let outcome = project.run("plan").exits(2).warns(&format!("[{file}:"));
        assert_eq!(outcome.stdout, "");
        outcome.stderr
    };
    contents.iter().map(refusal).collect::<Vec<_>>().join("\n")
}

#[test]
fn in_a_manifest() {
    let hip = [
        "memory:\n  A:\n    <<: *level_9\n",
        "memory:\n  A:\n    level: high\n",
        "memory:\n  A:\n    level: 1\n   B:\n",
        "memory:\n\tA:\n",
        "memory:\n\u{a0} A:\n",
        "memory:\n  A:\n  disabled: { targets: [amd_linux] }\n",
        "memory:\n  - A\n",
        "A: *level_0\nB: *level_0\n",
        "test_categories:\n  quick:\n    test_patterns: [*Smoke]\n",
        "test_categories:\nexclude_gpu:\n  exclude_gpu_navi:\n    test_patterns: [A]\n",
    ];
    let said = [
        refusals("memory.yaml", &hip),
        refusals("oclperf.exclude", &["A\nB[1,3]\n"]),
        refusals("config_amd_linux.json", &["{ \"DisabledTests\": [\n\"A_(x|y)\"] }", "{}"]),
    ];
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn in_the_config() {
    let added = [
        "    timout: 1m\n",
        "    timeout: 600\n",
        "    binaries: \"C:\\rocm\"\n",
        "    binaries: \"C:\\sdk\"\n",
        "    binaries: [${SDK}/tests]\n",
        "    binaries: ${SDK\n",
        "    platforms: [amd_linus]\n",
        "    skip-code: 77\n",
        "    disabled: [Unit_Copy]\n",
        "    kind: gtest\n",
        "    overrides: { gfx942: { levels: 1 } }\n",
        "  t:\n",
        "  t: { kind: gtset }\n",
        "  t: { kind: gtest, manifests: nowhere }\n",
        "runners:\n  big:\n",
        "runners:\n  amd_linux: { gpus: two }\n",
        "runners:\n  amd_linux: { arch: mi300 }\n",
    ];
    let configs = added.map(|lines| format!("{CONFIG}{lines}"));
    insta::assert_snapshot!(refusals("wavegate.yml", &configs.each_ref().map(String::as_str)));
}

#[test]
fn on_the_command_line() {
    let project = project();
    let commands = [
        "plan --group memroy",
        "plan --tag smoek",
        "plan --tier quick",
        "plan --runner amd_linus",
        "plan --suite other",
        "plan --filter Unit_Cpoy",
        "plan --filter Copy",
        "plan --level 0",
        "plan --runs-on mi300",
        "plan --config other.yml",
        "list",
    ];
    let said = commands.map(|args| format!("$ {args}\n{}", project.run(args).exits(2).stderr));
    insta::assert_snapshot!(said.concat());
}

#[test]
fn a_filter_that_only_the_binaries_can_check() {
    let project = Project::with_faults("gtest", &["pass"], "");
    project
        .run("list --filter Nothing")
        .exits(2)
        .warns("the filter `Nothing` matched no test in any binary");
    assert_eq!(project.run("list --filter Nothing --allow-empty").exits(0).stdout, "");
    project.shell("rm bin/faults").exits(0);
    project.run("list").exits(0).warns("only its binaries know the tests of suite faults");
}
