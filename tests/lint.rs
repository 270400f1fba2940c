//! `lint`: each mistake that makes a manifest misfire silently.

use crate::support::{Outcome, Project, corpus};

/// Each finding as `code file:line`, sorted.
fn findings(outcome: &Outcome) -> Vec<String> {
    let line = |finding: &serde_json::Value| {
        let code = finding["code"].as_str().unwrap();
        match finding["file"].as_str() {
            Some(file) => {
                format!("{code} {}:{}", file.rsplit('/').next().unwrap(), finding["line"])
            }
            None => code.to_owned(),
        }
    };
    let mut all: Vec<_> = outcome.json()["findings"].as_array().unwrap().iter().map(line).collect();
    all.sort();
    all
}

fn with_group(text: &str) -> Project {
    let project = Project::new();
    let definitions =
        "definitions:\n  level_2: &level_2 { level: 2 }\nfeatures:\n  images: Textures\n";
    project.write("m/definitions.yaml", definitions).write("m/g.yaml", text);
    project
}

fn lint(project: &Project, args: &str) -> Outcome {
    project.run(&format!("lint --manifests m {args}"))
}

#[test]
fn a_sound_manifest_has_no_findings() {
    let project = with_group("g:\n  A:\n    requires: [images]\n    disabled: [amd_wsl] # hangs\n");
    assert_eq!(lint(&project, "").exits(0).stdout, "0 errors, 0 warnings\n");
}

#[test]
fn each_error_has_its_line_and_its_likely_fix() {
    for (text, finding, advice) in [
        (
            "g:\n  A:\n    disabled: [amd_windows. amd_linux] # hangs",
            "unknown-target g.yaml:3",
            "did you mean `amd_windows, amd_linux`?",
        ),
        ("g:\n  A:\n    disabled: [amd_linx] # hangs", "unknown-target g.yaml:3", "`amd_linux`?"),
        ("g:\n  A:\n    disbaled: [amd_linux]", "misspelt-field g.yaml:3", "`disabled`?"),
        (
            "g:\n  A:\n    disabled: [amd_linux]\n  A: *level_2",
            "duplicate-key g.yaml:4",
            "line 4 replaces line 2 and erases its `disabled` list",
        ),
        ("other:\n  A: *level_2", "group-name g.yaml:1", "rename it `g`"),
        ("g:\n  A:\n    requires: [image]", "undeclared-feature g.yaml:3", "`images`?"),
    ] {
        let outcome = lint(&with_group(text), "--format json").exits(1).prints(advice);
        assert_eq!(findings(&outcome), [finding]);
    }
}

#[test]
fn each_warning_has_its_line_and_does_not_fail() {
    for (targets, code) in [
        ("nvidia", "upstream-target"),
        ("linux", "upstream-target"),
        ("amd_linux, amd_windows, nvidia_linux", "off-everywhere"),
    ] {
        let project = with_group(&format!("g:\n  A:\n    disabled: [{targets}] # hangs\n  B:"));
        assert_eq!(
            findings(&lint(&project, "--format json").exits(0)),
            [format!("{code} g.yaml:3")]
        );
    }
    let project = with_group("g:\n  A: *level_2");
    let tiers = "test_categories:\n  quick: { test_levels: [0] }\n  full: { test_levels: [2] }";
    project.write("m/test_categories.yaml", tiers);
    let outcome = lint(&project, "--format json").exits(0);
    assert_eq!(findings(&outcome), ["empty-tier test_categories.yaml:2"]);
}

#[test]
fn exclusion_files_are_held_to_what_ocltst_reads() {
    let project = Project::new();
    project.write("m/oclperf.exclude", "OCLGood[1-2]\nOCLList[1,3]\nOCLRemark # slow\n");
    project.write("m/oclruntime.exclude", "OCLGood\r\n");
    assert_eq!(
        findings(&lint(&project, "--format json").exits(1)),
        [
            "inert-line oclperf.exclude:3",
            "inert-line oclruntime.exclude:1",
            "malformed-exclusion oclperf.exclude:2"
        ]
    );
}

#[test]
fn entries_without_a_reason_are_counted_and_listed_on_request() {
    let off = "    disabled: [amd_linux]\n";
    let project = with_group(&format!("g:\n  A:\n{off}  B:\n{off}  # Hangs.\n  C:\n{off}"));
    lint(&project, "")
        .exits(0)
        .prints("warning: 2 entries disabled without a reason")
        .prints("\n0 errors, 1 warning\n");
    let listed = lint(&project, "--reasons --format json").exits(0);
    assert_eq!(findings(&listed), ["no-reason g.yaml:3", "no-reason g.yaml:5"]);
}

#[test]
fn findings_are_text_at_a_terminal_and_annotations_in_actions() {
    let mut project = with_group("g:\n  A:\n    levle: 2");
    lint(&project, "")
        .exits(1)
        .prints("error: m/g.yaml:3: unknown field")
        .prints("[misspelt-field]");
    project.env("GITHUB_ACTIONS", true);
    lint(&project, "").exits(1).prints("::error file=m/g.yaml,line=3::unknown field `levle`");
}

#[test]
fn binaries_at_hand_show_stale_entries_and_unlisted_tests() {
    let settings = "manifests: g.yaml, disabled: [{ tests: ['typo*'], reason: hangs }]";
    let project = Project::with_faults("catch2", &["pass_listed - int", "pass_new"], settings);
    project.write("g.yaml", "g:\n  pass_listed:\n  pass_gone:\n");
    let outcome = project.run("lint --format json").exits(0).prints("`pass_new` of faults");
    assert_eq!(findings(&outcome), ["no-match g.yaml:3", "no-match wavegate.yml:2", "unlisted"]);

    std::fs::remove_file(project.path("bin/faults")).unwrap();
    let outcome = project
        .run("lint --format json")
        .exits(0)
        .warns("suite faults is not checked against its binaries");
    assert_eq!(findings(&outcome), [""; 0]);
}

#[test]
fn binaries_at_hand_show_stale_patterns_and_subtest_ranges() {
    let project = Project::example();
    let categories = "test_categories:\n  all:\n    test_patterns: ['*', 'Gone.*']\n";
    project.write("manifests/reduce/test_categories.yaml", categories);
    project.write("manifests/oclperf.exclude", "OCLPerfCopySpeed[1]\nOCLPerfCopySpeed[99]\n");
    let mut found = findings(&project.run("lint --format json").exits(0));
    found.retain(|finding| finding.starts_with("no-match"));
    assert_eq!(found, ["no-match oclperf.exclude:2", "no-match test_categories.yaml:3"]);
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_duplicate_keys_that_erase_disabled_lists_and_no_other_error() {
    let manifests = corpus("manifests/hip");
    let outcome = Project::new().run(&format!("lint --manifests {manifests}")).exits(1);
    let errors: Vec<_> = outcome.stdout.lines().filter(|line| line.starts_with("error")).collect();
    assert_eq!(errors.len(), 3, "{errors:#?}");
    assert!(errors.iter().all(|error| error.ends_with("[duplicate-key]")), "{errors:#?}");
    for file in ["gl_interop.yaml", "memory.yaml"] {
        let erases =
            |error: &&str| error.contains(file) && error.contains("erases its `disabled` list");
        assert!(errors.iter().any(erases), "{errors:#?}");
    }
}

#[test]
fn a_test_that_only_a_lower_tier_runs_is_found_in_categories() {
    let project = Project::with_faults("gtest", &["A.x", "B.x", "C.x"], "manifests: c.yaml");
    let categories = |full: &str| {
        format!(
            "test_categories:\n  full: {{ test_patterns: [{full}] }}\n  \
             quick: {{ test_patterns: [A.*] }}\n  odd: {{ test_patterns: [C.*] }}\n"
        )
    };
    let outcome = project.write("c.yaml", categories("B.*")).run("lint --format json").exits(0);
    assert_eq!(findings(&outcome), ["lower-tier-only c.yaml:2"]);
    outcome
        .prints("tier `full` lacks 1 test of suite faults that the lower tier `quick` runs: A.x");
    let outcome = project.write("c.yaml", categories("A.*, B.*")).run("lint --format json");
    assert_eq!(findings(&outcome), [""; 0]);
}

#[test]
fn a_test_that_only_a_lower_tier_runs_is_found_in_levels_and_labels() {
    let tiers = "tiers: { smoke: { levels: 0 }, nightly: { levels: 2 } }";
    let project = Project::with_suites(&format!(
        "s: {{ kind: catch2, manifests: g.yaml, binaries: unbuilt, {tiers} }}"
    ));
    project.write("g.yaml", "g:\n  A: { level: 0 }\n  B: { level: [0, 2] }\n");
    project.run("lint").exits(0).prints("`smoke` runs: A; ");

    let tiers = "tiers: { quick: { tags: quick }, standard: { tags: standard } }";
    let project = Project::with_suites(&format!("s: {{ kind: ctest, binaries: build, {tiers} }}"));
    project.write(
        "build/CTestTestfile.cmake",
        "add_test(a true)\nset_tests_properties(a PROPERTIES LABELS quick)\n\
         add_test(b true)\nset_tests_properties(b PROPERTIES LABELS \"quick;standard\")\n",
    );
    project.run("lint").exits(0).prints("`quick` runs: a; ");
}
