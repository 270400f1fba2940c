//! Mistakes that a newcomer makes, each of which draws a hint.

use crate::support::{Outcome, Project};

fn with_tree(labels: &str) -> Project {
    let project = Project::with_suites("s: { kind: ctest, binaries: build }");
    let tests = format!(
        "add_test(a true)\nadd_test(b true)\nset_tests_properties(b PROPERTIES LABELS {labels})"
    );
    project.write("build/CTestTestfile.cmake", tests);
    project
}

#[test]
fn a_filter_is_not_a_list() {
    const HINT: &str = "give each pattern its own --filter";
    let project = Project::new();
    project.write("g.yaml", "g:\n  Unit_Copy_Basic:\n  B:\n  'Pair, of two':\n");
    project.run("plan --manifests g.yaml --filter Unit_Copy_Basic,B").exits(2).warns(HINT);
    project
        .run("plan --manifests g.yaml --filter 'Pair, of tow'")
        .exits(2)
        .warns("`Pair, of two`?");

    let project = with_tree("gpu");
    project.run("list --filter a,b").exits(2).warns(HINT);
    project.run("run --filter a,b").exits(3).prints(HINT);
}

#[test]
fn an_excluded_tag_that_no_test_has_is_told_of_and_does_not_gate() {
    const HINT: &str = "no test has the tag `slwo`; did you mean `slow`?";
    let project = with_tree("slow");
    project.run("list --exclude-tag slwo").exits(0).warns(HINT);
    project.run("run --exclude-tag slwo").exits(0).prints(HINT);
    project.run("report").exits(0).prints(HINT);
    assert_eq!(project.run("list --exclude-tag slow").exits(0).stderr, "");
}

#[test]
fn a_plan_tells_of_an_excluded_tag_that_no_manifest_has() {
    let project = Project::with_suites(
        "s: { kind: catch2, manifests: g.yaml, binaries: bin }, t: { kind: ctest, binaries: build }",
    );
    project.write("g.yaml", "g:\n  A: { tags: [slow] }\n  B:\n");
    let plan = |tag| project.run(&format!("plan --exclude-tag {tag}")).exits(0);
    plan("slwo").warns("no manifest has the excluded tag `slwo`").warns("did you mean `slow`?");
    assert_eq!(plan("slow").stderr, "");
}

#[test]
fn an_unknown_target_draws_the_forms_of_an_architecture() {
    const FORMS: &str = "gfx942, gfx110X";
    let project = Project::new();
    project.write("g.yaml", "g:\n  A: { disabled: [mi300] }\n");
    project.run("lint --manifests g.yaml").exits(1).prints(FORMS);
    for (setting, code) in [("platforms: mi300", 2), ("overrides: { mi300: { timeout: 1m } }", 0)] {
        let project =
            Project::with_suites(&format!("s: {{ kind: gtest, binaries: b, {setting} }}"));
        project.run("plan").exits(code).warns(FORMS);
    }
}

#[test]
fn a_hidden_catch2_test_says_how_to_run_it() {
    const HINT: &str = "list it in one of the suite's `manifests`";
    let tests = ["pass", "soak\t[.]"];
    let project = Project::with_faults("catch2", &tests, "");
    project.run("explain soak").exits(0).prints(HINT);
    project.run("run --filter soak").exits(3).prints(HINT);

    let project = Project::with_faults("catch2", &tests, "manifests: g.yaml");
    project.write("g.yaml", "g:\n  pass:\n").run("explain soak").exits(0).prints(HINT);
    project.write("g.yaml", "g:\n  soak:\n");
    let statuses = project.run("run --format json").exits(0).statuses();
    assert_eq!(statuses, ["pass: passed", "soak: passed"]);
}

/// Runs a script beside `$folder`, whose name is not UTF-8 and which has a config of these suites.
fn beside_a_latin_1_folder(suites: &str, script: &str) -> Outcome {
    let project = Project::new();
    project.fixture("catch2", "a/bin/api", &["pass"]).write("a/g.yaml", "g:\n  pass:\n");
    project.write("a/build/CTestTestfile.cmake", "add_test(a true)").write("a/test_a.py", "");
    project.write("a/wavegate.yml", format!("runners: {{ cpu_linux: }}\nsuites: {{ {suites} }}"));
    let wavegate = env!("CARGO_BIN_EXE_wavegate");
    project.shell(&format!(
        r#"folder=$(printf 'caf\351'); mv a "$folder"; wavegate() {{ {wavegate:?} "$@"; }}; {script}"#
    ))
}

#[test]
fn a_stored_plan_runs_in_a_folder_whose_name_is_not_utf_8() {
    let suites = "s: { kind: catch2, manifests: g.yaml, binaries: bin }";
    for plan in [
        r#"wavegate plan --config "$folder/wavegate.yml""#,
        r#"cd "$folder"; wavegate plan"#,
        r#"mkdir other; cd other; wavegate plan --config "$OLDPWD/$folder/wavegate.yml""#,
    ] {
        let script = format!("{plan} --out p.json; wavegate run --plan p.json; wavegate report");
        beside_a_latin_1_folder(suites, &script).exits(0).prints("passed: 1 passed");
    }
}

#[test]
fn what_cannot_spell_such_a_folder_says_so() {
    for (suite, code) in [
        ("kind: catch2, binaries: '${CONFIG_DIR}/bin'", 2),
        ("kind: catch2, binaries: 'bin/a*'", 3),
        ("kind: ctest, binaries: build", 3),
        ("kind: pytest, binaries: test_a.py", 3),
    ] {
        let script = r#"wavegate run --config "$folder/wavegate.yml""#;
        let outcome = beside_a_latin_1_folder(&format!("s: {{ {suite} }}"), script);
        outcome.exits(code).warns("which is not UTF-8");
    }
}
