//! `explain`: where a test runs, or the line that stops it.

use serde_json::json;

use crate::support::Project;

#[test]
fn a_disabled_test_is_traced_to_its_line_and_the_comment_above() {
    let outcome = Project::example().run("explain Unit_Buffer_ZeroSizeIsRefused").exits(0);
    outcome
        .prints("(suite kernels, manifests/kernels/unit/memory.yaml:8)")
        .prints("nvidia_linux: runs in shard 1/1")
        .prints("amd_windows: does not run: disabled (manifests/kernels/unit/memory.yaml:11): An example of the flat form");
}

#[test]
fn every_answer_agrees_with_the_plan() {
    let project = Project::example();
    let plan = project.run("plan --suite kernels --tier standard --format json").exits(0).json();
    let answers =
        project.run("explain '*' --suite kernels --tier standard --format json").exits(0).json();
    let answer = |runner: &serde_json::Value, name: &serde_json::Value| {
        let mut all = answers["tests"].as_array().unwrap().iter();
        all.find(|answer| answer["runner"] == *runner && answer["name"] == *name).unwrap()
    };
    assert_ne!(plan["shards"][0]["tests"][0], json!(null));
    assert_ne!(plan["excluded"][0], json!(null));
    let mut checked = 0;
    for shard in plan["shards"].as_array().unwrap() {
        for test in shard["tests"].as_array().unwrap() {
            assert_eq!(answer(&shard["runner"], &test["name"])["shard"], shard["shard"]);
            checked += 1;
        }
    }
    for excluded in plan["excluded"].as_array().unwrap() {
        let answer = answer(&excluded["runner"], &excluded["name"]);
        assert_eq!(answer["runs"], false);
        for key in ["rule", "file", "line", "reason"] {
            assert_eq!(answer[key], excluded[key], "{answer}");
        }
        checked += 1;
    }
    assert_eq!(checked, answers["tests"].as_array().unwrap().len());
}

#[test]
fn a_rule_that_waits_for_the_card_names_only_the_cards_in_question() {
    let project = Project::example();
    let outcome = project.run("explain Unit_Relax_Converges").exits(0);
    outcome.prints("amd_windows: runs in shard 1/1; but on windows_gfx1100 it is disabled");
}

#[test]
fn subtests_and_categories_are_explained_without_a_manifest_entry() {
    let project = Project::example();
    let explain = |args| project.run(&format!("explain {args} --runner amd_windows")).exits(0);
    explain("OCLPerfCopySpeed").prints("but OCLPerfCopySpeed[2-] is excluded");
    explain("OCLPerfCopySpeed[3]")
        .prints("excluded (manifests/oclperf.exclude:4): the large sizes");
    assert!(explain("OCLPerfCopySpeed[1]").stdout.ends_with("runs in shard 1/1\n"));
    explain("Full/Sizes.Sum/0 --tier standard")
        .prints("does not run: excluded (manifests/reduce/test_categories.yaml:12)")
        .warns("this holds if a binary lists it");
}

#[test]
fn a_near_miss_suggests_the_name() {
    let project = Project::example();
    project.run("explain Unit_Bufer_Copy").exits(2).warns("did you mean `Unit_Buffer_Copy`?");
    project.run("explain 'Nothing*'").exits(2).warns("no manifest or history knows");
}

#[test]
fn an_entry_shows_the_history_of_its_instances() {
    let project = Project::with_faults("catch2", &["pass - int", "fail"], "manifests: all.yaml");
    project.write("all.yaml", "all:\n  pass:\n  fail:\n");
    for _ in 0..2 {
        project.run("run").exits(1);
        project.run("history record --history h.db").exits(0);
    }
    project.run("explain fail --history h.db").exits(0).prints("lately failed ×2; takes");
    let instance =
        project.run("explain pass --history h.db --format json").exits(0).test("pass - int");
    assert_eq!(instance["history"], json!(["passed", "passed"]));
}
