//! `--verbose`: what was started, read and passed over.

use crate::support::{Project, built};

#[test]
fn it_tells_why_each_file_in_a_folder_is_passed_over() {
    let project = Project::with_suites("s: { kind: gtest, binaries: bin }");
    project.fixture("gtest", "bin/unit", &["pass"]).fixture("catch2", "bin/api", &["A"]);
    project.script("bin/launch", "exit 0");
    let helper = built("examples/catch_tests/deviceCount");
    project.shell(&format!("cp {helper:?} bin/helper; ln -s unit bin/libunit.so.1")).exits(0);
    project.shell("mkdir bin/CMakeFiles").exits(0);

    let outcome = project.run("list --verbose").exits(0);
    assert_eq!(outcome.stdout, "Faults.pass\n");
    outcome
        .warns("verbose: reading wavegate.yml")
        .warns("passing over bin/api: it is of the kind catch2, not gtest")
        .warns("passing over bin/helper: it holds no test framework's signature")
        .warns("passing over bin/launch: it is a script")
        .warns("passing over bin/libunit.so.1: it is named as a library")
        .warns("passing over bin/unit.cases: it is not a program")
        .warns("passing over bin/CMakeFiles: it holds CMake's own files")
        .warns("/bin/unit --gtest_");
    assert_eq!(project.run("list").exits(0).stderr, "");
}

#[test]
fn it_tells_of_manifests_and_of_what_init_passes_over() {
    let project = Project::new();
    project.write("m/a.yaml", "a:\n  A: *level_0\n").write("m/b.yaml.txt", "");
    project.write("m/.old/c.yaml", "").write("mkdocs.yml", "site_name: x\n");
    project.fixture("gtest", "_deps/unit", &["pass"]);
    project
        .run("plan --manifests m --verbose")
        .exits(0)
        .warns("reading m/a.yaml")
        .warns("passing over m/b.yaml.txt: it is not named as a manifest is")
        .warns("passing over m/.old: it is hidden");
    project
        .run("init --verbose")
        .exits(0)
        .warns("passing over _deps: such a folder holds other projects' code")
        .warns("passing over mkdocs.yml: it has none of a manifest's keys")
        .warns("starting git rev-parse");
}

#[test]
fn secrets_are_masked_and_no_line_is_a_workflow_command() {
    let mut project = Project::with_suites(
        r#"s: { kind: command, env: { DB_PASSWORD: "it's $ecret", PLAIN: visible },
                tests: { t: ["true", "--key=${MY_TOKEN}", "${DB_PASSWORD}", "a\n::error::b"] } }"#,
    );
    project.env("MY_TOKEN", r#"hunter\"22"#);
    let outcome = project.run("run --verbose").exits(0);
    let outcome = outcome.warns("--key=***").warns("PLAIN=visible").warns("DB_PASSWORD='***'");
    for leak in ["hunter", "ecret", "\n::error"] {
        assert!(!outcome.stderr.contains(leak), "{leak} is in {}", outcome.stderr);
    }
}

#[test]
fn the_action_takes_it_among_its_args() {
    let mut project = Project::example();
    project.write("step", "plan");
    project.env("RUNNER_TEMP", project.path("temp").display());
    project.env("WAVEGATE_INPUT_ARGS", "--verbose");
    project.run("action step").exits(0).warns("verbose: reading manifests/kernels/unit/math.yaml");
}
