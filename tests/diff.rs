//! `diff`: what a change does to coverage, from folders and from git.

use crate::support::{Outcome, Project};

const CONFIG: &str = "runners: { amd_linux: { arch: gfx94X }, amd_windows: }
suites: { hip: { kind: catch2, manifests: m, binaries: bin } }";
const BEFORE: &str = "g:\n  A:\n  B:\n";
const AFTER: &str = "g:\n  A: { disabled: [amd_windows] }\n  B:\n";
const TURNED_OFF: [&str; 1] = ["amd_windows disabled A"];

/// Each change as `runner change name`, with any detail in brackets.
fn changes(outcome: Outcome) -> Vec<String> {
    let line = |change: &serde_json::Value| {
        let words = ["runner", "change", "name"].map(|key| change[key].as_str().unwrap()).join(" ");
        match change["detail"].as_str() {
            Some(detail) => format!("{words} ({detail})"),
            None => words,
        }
    };
    outcome.exits(0).json()["changes"].as_array().unwrap().iter().map(line).collect()
}

/// Two versions of a tree, with each file given as (name, base, head).
fn versions(files: &[(&str, &str, &str)]) -> Project {
    let project = Project::new();
    for (name, base, head) in files {
        project.write(&format!("base/{name}"), base).write(name, head);
    }
    project
}

fn on_amd_linux(files: &[(&str, &str, &str)]) -> Vec<String> {
    let all = changes(versions(files).run("diff --manifests m --base base --format json"));
    all.iter().filter_map(|change| change.strip_prefix("amd_linux ")).map(str::to_owned).collect()
}

fn with_git() -> Project {
    let mut project = Project::new();
    let config = "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n\
                  [protocol \"file\"]\nallow = always\n";
    let path = project.write("gitconfig", config).path("gitconfig");
    project.env("GIT_CONFIG_GLOBAL", path.display());
    project
}

fn commit(project: &Project, repository: &str) -> String {
    let script = "git init -q; git add -A; git commit -qm change; git rev-parse HEAD";
    project.shell(&format!("cd {repository}; {script}")).exits(0).stdout.trim().to_owned()
}

fn diff_in(project: &Project, folder: &str, base: &str) -> Outcome {
    let mut command = project.wavegate(&format!("diff --base {base} --format json"));
    command.current_dir(project.path(folder)).output().unwrap().into()
}

#[test]
fn each_kind_of_change_is_told_for_the_runners_that_it_touches() {
    let base = "g:\n  Gone:\n  Off:\n  On: { disabled: [amd_linux] }\n  Moved:\n  Card:\n";
    let head = "g:\n  New:\n  Off: { disabled: { targets: [amd_windows], reason: hangs } }\n  On:
  Moved: { level: 3 }\n  Card: { disabled: [linux_gfx942] }\n";
    let project = versions(&[("wavegate.yml", CONFIG, CONFIG), ("m/g.yaml", base, head)]);
    assert_eq!(
        changes(project.run("diff --base base --format json")),
        [
            "amd_linux disabled Card (on linux_gfx942)",
            "amd_linux removed Gone",
            "amd_linux level Moved (level 2 → 3)",
            "amd_linux enabled On",
            "amd_linux added New",
            "amd_windows disabled Off (hangs)",
            "amd_windows removed Gone",
            "amd_windows level Moved (level 2 → 3)",
            "amd_windows added New",
        ]
    );
    let text = project.run("diff --base base").exits(0);
    text.prints("turns off 1 test on amd_windows\n  - Off (hip, m/g.yaml:3): hangs");
}

#[test]
fn rewording_is_no_change() {
    let base = "g:\n  A: { level: 2, disabled: [amd_linux, amd_windows] }\n  B: *level_1\n";
    let head = "g:\n  B: { level: [1] }\n  A: { unsupported: { targets: [amd] } }\n";
    let project = versions(&[("wavegate.yml", CONFIG, CONFIG), ("m/g.yaml", base, head)]);
    project
        .run("diff --base base")
        .exits(0)
        .prints("coverage and the gate are the same on every runner");
}

#[test]
fn a_tier_that_narrows_moves_tests_whose_own_lines_did_not_change() {
    let tiers = |levels| format!("test_categories:\n  quick: {{ test_levels: {levels} }}\n");
    let (group, definitions) = ("g:\n  A: { level: 0 }\n  B: { level: 1 }\n", "definitions:\n");
    let found = on_amd_linux(&[
        ("m/definitions.yaml", definitions, definitions),
        ("m/test_categories.yaml", &tiers("[0, 1]"), &tiers("[0]")),
        ("m/g.yaml", group, group),
    ]);
    assert_eq!(found, ["level B (leaves quick)"]);
}

#[test]
fn exclusion_files_are_compared_by_subtest() {
    let (base, head) = ("OCLA[1-3]\nOCLB\nOCLC[1-2]\n", "OCLC[2]\nOCLC[1]\nOCLA[1-5]\nOCLB[-1]\n");
    let found = on_amd_linux(&[("m/oclperf.exclude", base, head)]);
    assert_eq!(found, ["disabled OCLA[4-5]", "enabled OCLB[2-]"]);
}

#[test]
fn categories_are_compared_by_what_their_patterns_include() {
    let base = "test_categories:\n  quick: { test_patterns: [A.*, B.*] }
  full: { test_patterns: ['*'], exclude: [Slow.*] }";
    let head = "test_categories:\n  quick: { test_patterns: [A.*, A.One] }
  full: { test_patterns: ['*'], exclude: [Slow.*, Slow.One, Bad.*] }";
    let found = on_amd_linux(&[("m/test_categories.yaml", base, head)]);
    assert_eq!(found, ["disabled Bad.* (in full)", "level B.* (leaves quick)"]);
}

#[test]
fn a_shallow_clone_fetches_its_base_and_keeps_its_files() {
    let project = with_git();
    project.write("origin/ci/wavegate.yml", CONFIG.replace("manifests: m", "manifests: ../m"));
    project.write("origin/m/g.yaml", BEFORE);
    let base = commit(&project, "origin");
    project.shell("git -C origin branch stable").exits(0);
    commit(project.write("origin/m/g.yaml", AFTER), "origin");
    for name in [&base, "origin/stable", "HEAD~1"] {
        project.shell("rm -rf clone; git clone -q --depth 1 file://$PWD/origin clone").exits(0);
        assert_eq!(changes(diff_in(&project, "clone/ci", name)), TURNED_OFF, "{name}");
        assert_eq!(project.shell("git -C clone status --porcelain").exits(0).stdout, "");
    }
    diff_in(&project, "clone/ci", "nowhere")
        .exits(2)
        .warns("no revision that git can find or fetch");
}

#[test]
fn a_base_from_before_wavegate_makes_everything_new() {
    let project = with_git();
    commit(project.write("repo/README", ""), "repo");
    project.write("repo/wavegate.yml", CONFIG).write("repo/m/g.yaml", "g:\n  A:\n");
    assert_eq!(
        changes(diff_in(&project, "repo", "HEAD")),
        ["amd_linux added A", "amd_windows added A"]
    );
}

#[test]
fn a_linked_manifest_is_read_as_the_base_had_it() {
    let project = with_git();
    project.write("repo/wavegate.yml", CONFIG).write("repo/real/g.yaml", BEFORE);
    project.shell("mkdir repo/m; ln -s ../real/g.yaml repo/m").exits(0);
    commit(&project, "repo");
    assert_eq!(
        changes(diff_in(project.write("repo/real/g.yaml", AFTER), "repo", "HEAD")),
        TURNED_OFF
    );
}

#[test]
fn a_submodule_bump_is_followed_or_said_to_be_out_of_reach() {
    let project = with_git();
    commit(project.write("tests/g.yaml", BEFORE), "tests");
    project.write("origin/wavegate.yml", CONFIG);
    project
        .shell("url=file://$PWD/tests; cd origin; git init -q; git submodule -q add $url m")
        .exits(0);
    let base = commit(&project, "origin");
    commit(project.write("tests/g.yaml", AFTER), "tests");
    project.shell("git -C origin/m pull -q").exits(0);
    commit(&project, "origin");

    let clone = "rm -rf clone
        git clone -q --depth 1 --recurse-submodules --shallow-submodules file://$PWD/origin clone";
    project.shell(clone).exits(0);
    assert_eq!(changes(diff_in(&project, "clone", &base)), TURNED_OFF);
    project.shell(&format!("{clone}; rm -rf tests")).exits(0);
    diff_in(&project, "clone", &base).exits(2).warns("cannot follow submodule m");
}

#[test]
fn the_comment_says_what_a_pull_request_turns_off() {
    let mut project = versions(&[("wavegate.yml", CONFIG, CONFIG), ("m/g.yaml", BEFORE, AFTER)]);
    let temporary = project.path("temp");
    project.env("RUNNER_TEMP", temporary.display()).env("WAVEGATE_INPUT_BASE", "base");
    project.write("step", "review").run("action step").exits(0);
    project.run("publish temp --dry-run").exits(3).prints("turns off 1 test on amd_windows: `A`");
}

#[test]
fn a_pattern_that_the_config_turns_off_has_its_reason() {
    let config = |disabled: &str| {
        format!(
            "runners: {{ amd_linux: }}\nsuites: {{ s: {{ kind: gtest, binaries: b, {disabled} }} }}"
        )
    };
    let head = config(
        "disabled: [{ tests: ['A.*'], reason: hangs }, { tests: [B.x], targets: gfx942, reason: slow }]",
    );
    let project = versions(&[("wavegate.yml", &config(""), &head)]);
    assert_eq!(
        changes(project.run("diff --base base --format json")),
        ["amd_linux disabled A.* (hangs)", "amd_linux disabled B.x (on gfx942: slow)"]
    );
}

#[test]
fn each_key_that_may_weaken_the_gate_is_a_change_and_its_undoing_is_not() {
    let config = |keys: &str| {
        format!(
            "runners: {{ cpu_linux: }}\nsuites: {{ s: {{ kind: command, tests: {{ t: t }}, {keys} }} }}"
        )
    };
    let between = |base: &str, head: &str| {
        let project = versions(&[("wavegate.yml", &config(base), &config(head))]);
        changes(project.run("diff --base base --format json"))
    };
    for (strict, lenient, change) in [
        ("", "flaky: warn", "weakened flaky"),
        ("", "known-failures: warn", "weakened known-failures"),
        ("", "max-absent: 10%", "weakened max-absent"),
        ("", "job: { required: false }", "weakened required"),
        ("slowdown: fail", "", "weakened slowdown"),
        ("timeout: 1m", "timeout: 2m", "weakened timeout"),
        ("paths: [a, b]", "paths: [a]", "weakened paths"),
        (
            "",
            "overrides: { gfx942: { flaky: warn }, cpu_linux: { flaky: warn } }",
            "weakened flaky",
        ),
        ("", "quarantine: [{ tests: '*', reason: r }]", "excused "),
    ] {
        let found = between(strict, lenient);
        assert!(matches!(&found[..], [only] if only.contains(change)), "{lenient}: {found:?}");
        let undone = between(lenient, strict);
        assert!(!undone.iter().any(|it| it.contains(change) && !it.contains("unexcused")));
    }
    assert!(between("", "args: [--quick]")[0].contains("weakened args"));
}
