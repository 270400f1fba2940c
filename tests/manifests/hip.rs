//! hip-tests' group files: levels, tiers, tags and targets.

use serde_json::json;

use super::{configured, listed, runner};
use crate::support::{Project, corpus};

const DEFINITIONS: &str = "\
---
definitions:
  level_0: &level_0 { level: [0] }
  level_3: &level_3 { level: [3] }
  level_default: &level_default { level: [1, 2] }
";

const MEMORY: &str = "\
---
memory:
  Alias: *level_0
  Aliases:
    level: [*level_0, *level_3]
  Bare:
  Merged:
    <<: *level_default
    tags: [smoke, multigpu]
  Own:
    <<: *level_0
    level: 4
    tags: [smoke]
";

fn tree(settings: &str) -> Project {
    let project = configured("cpu_linux: ", &format!("kind: catch2, manifests: m, {settings}"));
    project.write("m/definitions.yaml", DEFINITIONS).write("m/unit/memory.yaml", MEMORY);
    project.write("m/stress.yml", "stress:\n  Long: *level_3\n");
    project.write(
        "m/test_categories.yaml",
        "test_categories:\n  quick: { test_levels: [0] }\n  most: { test_levels: [0, 1, 2] }\n",
    );
    project
}

#[test]
fn selectors_choose_by_level_tier_group_tag_and_name() {
    let project = tree("tiers: { smoke: { tags: [smoke], levels: 0-2 } }");
    for (args, expected) in [
        ("", "Alias Aliases Bare Long Merged Own"),
        ("--level 0", "Alias Aliases"),
        ("--level 1", "Bare Merged"),
        ("--level 3-4", "Aliases Long Own"),
        ("--level 0,4", "Alias Aliases Own"),
        ("--tier quick", "Alias Aliases"),
        ("--tier most", "Alias Aliases Bare Merged"),
        ("--tier smoke", "Merged"),
        ("--group stress", "Long"),
        ("--tag smoke", "Merged Own"),
        ("--tag smoke --exclude-tag multigpu", "Own"),
        ("--filter 'Alias*' --filter L?ng", "Alias Aliases Long"),
    ] {
        assert_eq!(listed(&project, args).join(" "), expected, "{args}");
    }
}

#[test]
fn without_definitions_the_plain_anchors_exist_and_the_default_level_is_two() {
    let project = configured("cpu_linux: ", "kind: catch2, manifests: g.yaml");
    project.write("g.yaml", "g:\n  Bare:\n  Four: *level_4\n  Zero: { <<: *level_0 }\n");
    for (level, expected) in [(0, "Zero"), (2, "Bare"), (4, "Four")] {
        assert_eq!(listed(&project, &format!("--level {level}")), [expected]);
    }
}

#[test]
fn a_suite_without_the_tier_borrows_its_levels_or_runs_whole_or_is_named() {
    let project = tree("");
    let others = "  low: { kind: command, levels: 0, tests: { Low: x } }
  high: { kind: command, levels: 4, tests: { High: x } }
  any: { kind: command, tests: { Any: x } }
  own: { kind: command, tests: { Own: x }, tiers: { other: { tests: Own } } }
";
    project.write("wavegate.yml", project.read("wavegate.yml") + others);
    assert_eq!(listed(&project, "--tier quick"), ["Any", "Low", "Alias", "Aliases"]);
    assert_eq!(listed(&project, "--level 4 --suite low,high,any"), ["Any", "High"]);
    project
        .run("plan --tier quick")
        .exits(0)
        .warns("suite own has no tier `quick`, so none of it runs");
}

#[test]
fn targets_match_a_runners_platform_vendor_os_architecture_and_flavor() {
    let targets = "amd amd_linux amd_wsl asan gfx11X gfx90a linux linux_gfx90a nvidia windows \
                   windows_gfx1100";
    let entry = |target| format!("  {target}: {{ disabled: [{target}] }}\n");
    let entries: String = targets.split(' ').map(entry).collect();
    for (runner, expected) in [
        (runner("amd_linux", "-"), "amd amd_linux linux"),
        (runner("amd_linux", "'gfx90a:xnack+'"), "amd amd_linux gfx90a linux linux_gfx90a"),
        (runner("amd_wsl", "gfx1100"), "amd amd_linux amd_wsl gfx11X linux"),
        (runner("amd_windows", "gfx1100"), "amd gfx11X windows windows_gfx1100"),
        (runner("amd_windows", "gfx110X"), "amd gfx11X windows"),
        ("nvidia_linux: { flavors: asan }".into(), "asan linux nvidia"),
    ] {
        let project = configured(&runner, "kind: catch2, manifests: g.yaml");
        project.write("g.yaml", format!("g:\n{entries}"));
        let selected = listed(&project, "");
        let off: Vec<_> =
            targets.split(' ').filter(|target| !selected.contains(&(*target).into())).collect();
        assert_eq!(off.join(" "), expected, "{runner}");
    }
}

#[test]
fn the_plan_gives_each_exclusion_its_rule_line_and_reason() {
    let project = configured("amd_linux: ", "kind: catch2, manifests: g.yaml");
    project.write(
        "g.yaml",
        "g:
  Flat:
    # Hangs.
    disabled: [amd_linux]
  Mapped:
    unsupported: { targets: [amd_linux], reason: No images }
  Both:
    disabled: { targets: [nvidia_linux], reason: Elsewhere }
    unsupported: [amd_linux]
    reason: Beside the list
  Late: *level_3
  Runs:
",
    );
    let plan = project.run("plan --level 2 --format json").exits(0).json();
    let rows = plan["excluded"].as_array().unwrap().iter();
    let rows =
        rows.map(|row| json!([row["name"], row["rule"], row["file"], row["line"], row["reason"]]));
    let expected = json!([
        ["Flat", "disabled", "g.yaml", 4, "Hangs."],
        ["Mapped", "unsupported", "g.yaml", 6, "No images"],
        ["Both", "unsupported", "g.yaml", 9, "Beside the list"],
        ["Late", "level", "g.yaml", 11, null],
    ]);
    assert_eq!(serde_json::Value::from_iter(rows), expected);
    assert_eq!(plan["shards"][0]["tests"][0]["name"], "Runs");
}

#[test]
fn what_upstream_passes_over_in_silence_draws_a_warning_with_its_line() {
    let project = configured("amd_linux: ", "kind: catch2, manifests: g.yaml");
    project.write(
        "g.yaml",
        "g:
  Twice:
    disabled: [amd_linux]
  Dotted:
    disabled: [amd_windows. amd_linux]
  Misspelt:
    disabeld: [amd_linux]
    Nested: *level_1
  Twice: *level_1
",
    );
    let outcome = project.run("list").exits(0);
    assert_eq!(outcome.stdout, "Dotted\nMisspelt\nTwice\n");
    insta::assert_snapshot!(outcome.stderr);
}

#[test]
fn a_tier_sets_the_workload_unless_the_config_does() {
    for (env, args, expected) in [
        ("", "--tier quick", "level_0"),
        ("", "--tier most", "level_2"),
        ("", "--level 0", "unset"),
        ("HIP_TEST_LEVEL: mine", "--tier quick", "mine"),
    ] {
        let project = tree(&format!("binaries: bin/wrapper, max-absent: 100%, env: {{ {env} }}"));
        project.fixture("catch2", "bin/real", &["Alias"]);
        project.script("bin/wrapper", "echo ${HIP_TEST_LEVEL:-unset} > seen; exec ./real \"$@\"");
        project.run(&format!("run {args}")).exits(0);
        assert_eq!(project.read("bin/seen").trim(), expected, "{env} {args}");
    }
}

#[test]
fn instances_follow_their_entry_and_unlisted_tests_follow_the_policy() {
    for (unlisted, code, extra) in
        [("run", 0, "passed"), ("ignore", 0, "excluded"), ("fail", 1, "failed")]
    {
        let settings = format!(
            "manifests: g.yaml, unlisted: {unlisted}, disabled: [{{ tests: 'Key - char' }}]"
        );
        let tests = ["Key - int", "Key - char", "Off - int", "Extra", "hidden\t[.]"];
        let project = Project::with_faults("catch2", &tests, &settings);
        project.write("g.yaml", "g:\n  Key:\n  Off: { disabled: linux }\n");
        let report = project.run("run --format json").exits(code);
        for (name, status) in [
            ("Key - int", "passed"),
            ("Key - char", "excluded"),
            ("Extra", extra),
            ("hidden", "excluded"),
        ] {
            assert_eq!(report.test(name)["status"], status, "{name}");
        }
        let mut off = report.statuses();
        off.retain(|line| line.starts_with("Off"));
        assert_eq!(off, ["Off: excluded"]);
    }
}

#[test]
#[ignore = "needs WAVEGATE_CORPUS"]
fn corpus_selections_are_the_expected_ones() {
    let table = std::fs::read_to_string(corpus("manifests/EXPECTED-selection.tsv")).unwrap();
    let rows: Vec<Vec<&str>> =
        table.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let [folder, platform, arch, levels, entries, selected] = row[..] else {
            panic!("{row:?}")
        };
        let suite =
            format!("kind: catch2, manifests: '{}'", corpus(&format!("manifests/{folder}")));
        let level = if levels == "all" { String::new() } else { format!("--level {levels}") };
        let project = configured(&runner(platform, arch), &suite);
        let plan =
            project.run(&format!("plan --format json --allow-empty {level}")).exits(0).json();
        let count = |list: &serde_json::Value| list.as_array().map_or(0, Vec::len);
        let planned = count(&plan["shards"][0]["tests"]);
        let known = planned + count(&plan["excluded"]);
        assert_eq!([known.to_string(), planned.to_string()], [entries, selected], "{row:?}");
    }
}

#[test]
fn any_manifest_may_be_written_in_braces() {
    let project = configured("cpu_linux:", "kind: catch2, manifests: m");
    project
        .write("m/definitions.yaml", "{ definitions: { level_1: &level_1 { level: 1 } } }")
        .write("m/test_categories.yaml", r#"{"test_categories": {"quick": {"test_levels": [1]}}}"#)
        .write(
            "m/a.yaml",
            "# generated\n{\n\"a\": {\n\"one\": *level_1,\n\"two\": { level: 2 }\n}\n}\n",
        )
        .write("m/b.yaml", "--- { b: { three: *level_1 } }");
    assert_eq!(listed(&project, "--tier quick"), ["one", "three"]);
    assert_eq!(project.run("explain two --format json").exits(0).json()["tests"][0]["line"], 5);
}
