//! A selection never quietly runs less than it says, and `list` agrees with `run`.

use crate::support::Project;

/// The suite `faults`, of the GoogleTest fixture with these categories, beside one that passes.
fn with_categories(tests: &[&str], categories: &str, settings: &str) -> Project {
    let project = Project::with_suites(&format!(
        "faults: {{ kind: gtest, binaries: faults, manifests: categories.yaml, {settings} }},
         plain: {{ kind: command, tests: {{ one: [/bin/true] }} }}"
    ));
    project.fixture("gtest", "faults", tests).write("categories.yaml", categories);
    project
}

/// Both refuse, in the same words.
#[track_caller]
fn assert_refused(project: &Project, flags: &str, words: &str) {
    project.run(&format!("run {flags}")).exits(3).prints(words);
    project.run(&format!("list {flags}")).exits(2).warns(words);
    project.run(&format!("run {flags} --allow-empty")).exits(0);
    project.run(&format!("list {flags} --allow-empty")).exits(0);
}

const EMPTY_TIER: &str =
    "suite faults on cpu_linux: the tier's levels, tags or patterns match no test";

#[test]
fn a_suite_that_defines_the_tier_and_gets_nothing_from_it_is_not_green() {
    for quick in [
        "test_patterns: ['Renamed.*']",
        "test_patterns: []",
        "description: no patterns",
        "test_patterns: ['*.dummy'], exclude: ['*.dummy']",
        "test_patterns: ['*'], exclude: ['*']",
    ] {
        let categories = format!("test_categories: {{ quick: {{ {quick} }} }}");
        assert_refused(
            &with_categories(&["a", "dummy"], &categories, ""),
            "--tier quick",
            EMPTY_TIER,
        );
    }
    let project = with_categories(
        &["a"],
        "a_group: { Faults.a: { level: 2 } }",
        "tiers: { quick: { levels: 0 } }",
    );
    project.write("a_group.yaml", project.read("categories.yaml"));
    project.write(
        "wavegate.yml",
        project.read("wavegate.yml").replace("categories.yaml", "a_group.yaml"),
    );
    assert_refused(&project, "--tier quick", EMPTY_TIER);
}

#[test]
fn a_tier_may_be_emptied_on_purpose() {
    let quick = "test_categories: { quick: { test_patterns: ['*.a'] } }";
    let on_linux = "test_categories: { quick: { test_patterns: ['*.a'], exclude_linux: ['*.a'] } }";
    for (categories, settings) in [
        (on_linux, ""),
        (quick, "disabled: [{ tests: ['*.a'], reason: broken }]"),
        (quick, "platforms: [windows]"),
    ] {
        let project = with_categories(&["a", "b"], categories, settings);
        project.run("run --tier quick").exits(0).prints("passed: 1 passed");
        assert_eq!(project.run("list --tier quick").exits(0).stdout, "one\n");
    }
}

#[test]
fn a_mistyped_filter_among_good_ones_is_not_green_and_is_no_infrastructure_trouble() {
    let project =
        with_categories(&["a", "b"], "test_categories: { all: { test_patterns: ['*'] } }", "");
    let flags = "--filter Faults.a --filter Faults.c";
    assert_refused(&project, flags, "the filter `Faults.c` matched no test");
    project.run(&format!("run {flags}")).exits(3).prints("incomplete: 1 problem");
    let markdown = project.run("report --format markdown").prints("### Tests that did not run");
    assert!(!markdown.stdout.contains("Infrastructure"));
}

#[test]
fn a_misspelt_tag_among_good_ones_is_not_green() {
    let project = Project::with_suites("tree: { kind: ctest, binaries: build }");
    project.write(
        "build/CTestTestfile.cmake",
        "add_test(a /bin/true)\nset_tests_properties(a PROPERTIES LABELS quick)\n",
    );
    project.run("run --tag quick").exits(0);
    assert_refused(&project, "--tag quick,standrad", "the tag `standrad` matched no test");

    let project = Project::with_faults("catch2", &["a"], "manifests: group.yaml");
    project.write("group.yaml", "group: { a: { tags: [quick] } }");
    project.run("run --tag quick,quikc").exits(2).warns("did you mean `quick`?");
}

#[test]
fn an_audit_that_selects_nothing_is_not_green() {
    let project = Project::with_faults(
        "gtest",
        &["a", "b"],
        "disabled: [{ tests: ['*.b'], reason: broken }]",
    );
    project.run("run --audit=1").exits(0).prints("Faults.b passed 1 time");
    assert_refused(&project, "--audit=1 --filter Faults.a", "the selection matched no test");
}

#[test]
fn a_plan_of_optional_runners_that_ran_nothing_is_not_green() {
    let project = Project::new();
    project.write(
        "wavegate.yml",
        "runners: { cpu_linux: { required: false } }
suites: { plain: { kind: command, tests: { one: [/bin/true] } } }",
    );
    project.run("plan --out wavegate-results/plan.json").exits(0);
    project.run("report").exits(3).prints("no test ran on any runner");
    project.run("run --plan wavegate-results/plan.json").exits(0);
    project.run("report").exits(0);
}

#[test]
fn trouble_on_an_optional_runner_does_not_excuse_a_filter_that_matches_nothing() {
    let project = Project::new();
    project.fixture("gtest", "faults", &["a"]).write(
        "wavegate.yml",
        "runners: { cpu_linux:, spare: { platform: cpu_linux, required: false } }
suites: { faults: { kind: gtest, binaries: faults } }",
    );
    project.run("plan --filter Faults.typo --out plan.json").exits(0);
    project.run("run --plan plan.json --runner cpu_linux --shard 1/1").exits(0);
    project.run("report").exits(3).prints("the filter `Faults.typo`");
}

#[test]
fn a_categorys_arguments_change_what_is_listed() {
    for key in ["extra_args: [--yaml, smoke.cases]", "test_yaml: smoke.cases"] {
        let categories = format!("test_categories: {{ quick: {{ test_patterns: ['*'], {key} }} }}");
        let project = with_categories(&["usual_1", "usual_2"], &categories, "");
        project.write("smoke.cases", "smoke\n");
        let outcome = project.run("run --tier quick --format json").exits(0);
        assert_eq!(outcome.statuses(), ["one: passed", "smoke: passed"]);
        assert_eq!(project.run("list --tier quick").exits(0).stdout, "Faults.smoke\none\n");
    }
}

#[test]
fn a_test_runs_once_for_each_set_of_arguments_that_selects_it() {
    let categories = "test_categories:
  standard: { test_patterns: ['*'], labels: [full] }
  same: { test_patterns: ['*.a'], labels: [full] }
  strict: { test_patterns: ['*.b'], extra_args: [--fail, b], labels: [full] }";
    let project = with_categories(&["a", "b"], categories, "");
    for shards in [1, 3] {
        let outcome =
            project.run(&format!("run --tier full --shards {shards} --format json")).exits(1);
        let expected = ["a: passed", "b (standard): passed", "b (strict): failed", "one: passed"];
        assert_eq!(outcome.statuses(), expected);
    }
    project
        .run("report")
        .prints("Faults.b (strict) of faults on cpu_linux")
        .prints("./faults --fail b");
    let listed = project.run("list --tier full").exits(0).stdout;
    assert_eq!(listed, "Faults.a\nFaults.b (standard)\nFaults.b (strict)\none\n");
}

#[test]
fn one_plan_sees_one_sample_on_every_shard_or_says_which_argument_to_add() {
    let names: Vec<String> = (0..60).map(|number| format!("t{number}")).collect();
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let project = Project::with_faults("gtest", &names, "args: [--test_prob, '0.5']");
    project.run("run --shards 3").exits(0).prints("passed: 30 passed");

    let project = Project::with_faults("gtest", &names, "args: [--sample, half]");
    for shards in [1, 3] {
        project.run(&format!("run --shards {shards}")).exits(3).prints("`args: [--seed, 1]`");
    }
    let project = Project::with_faults("gtest", &names, "args: [--sample, half, --seed, 1]");
    project.run("run --shards 3").exits(0).prints("passed: 30 passed");
}

#[test]
fn a_test_that_only_a_category_with_other_arguments_matches_is_not_lost() {
    let categories = "test_categories:
  smoke: { test_patterns: ['*'], test_yaml: smoke.cases, labels: [full] }
  standard: { test_patterns: ['*.usual'], labels: [full] }";
    let project = with_categories(&["usual", "fail"], categories, "");
    project.write("smoke.cases", "smoke\n");
    for (flags, code, status, explanation) in [
        ("", 1, "failed", "runs in shard"),
        ("--tier full", 0, "excluded", "does not run: not in the tier"),
    ] {
        let outcome = project.run(&format!("run --format json {flags}")).exits(code);
        assert_eq!(
            outcome.statuses(),
            [&format!("fail: {status}"), "one: passed", "smoke: passed", "usual: passed"]
        );
        project.run(&format!("explain Faults.fail {flags}")).exits(0).prints(explanation);
    }
}

#[test]
fn categories_of_one_name_in_two_files_give_two_variants() {
    let project = Project::with_faults("gtest", &["a"], "manifests: [one.yaml, two.yaml]");
    for (file, test) in [("one.yaml", "a"), ("two.yaml", "other")] {
        let quick = format!("test_patterns: ['*'], extra_args: [--fail, {test}]");
        project.write(file, format!("test_categories: {{ quick: {{ {quick} }} }}"));
    }
    let outcome = project.run("run --tier quick --format json").exits(1);
    assert_eq!(outcome.statuses(), ["a (quick'): passed", "a (quick): failed"]);
}

#[test]
fn a_key_of_upstreams_that_is_not_read_is_no_misspelling() {
    let lint = |key| {
        let categories =
            format!("test_categories: {{ quick: {{ test_patterns: ['*'], {key}: x }} }}");
        with_categories(&["a"], &categories, "").run("lint")
    };
    lint("test_data").exits(0).prints("unknown field `test_data` is ignored [");
    lint("test_yml").exits(1).prints("did you mean `test_yaml`?");
}
