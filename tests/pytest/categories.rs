//! TheRock's pytest categories as tiers.

use super::DEBIAN;
use crate::support::Project;

const CATEGORIES: &str = "
test_categories:
  quick:
    test_paths: [Tests/unit/, Tests/gone]
    pytest_markers: [gpu, 'host and not slow']
    exclude_markers: [flaky]
    labels: [pre-commit]
  standard:
    runs:
      - { name: unit, test_paths: [Tests/unit], pytest_markers: [gpu] }
      - name: gemm
        test_paths: [Tests/gemm]
        pytest_markers: ['{AMDGPU_TARGETS}']
        parallel_workers: 16
        pytest_args: ['--client={ROCM_PATH}/client-{AMDGPU_TARGETS}']
execution_settings:
  environment: { TOOLS: '{ROCM_PATH}/bin' }
";

fn component(arch: &str) -> Project {
    let suite = format!(
        "s: {{ kind: pytest, python: {DEBIAN}, binaries: lite, manifests: lite/test_categories.yaml }}"
    );
    let project = Project::with_gpus(&[arch], "", &suite);
    let test = |name: &str, markers: &[&str]| {
        let marks: String =
            markers.iter().map(|mark| format!("@getattr(pytest.mark, {mark:?})\n")).collect();
        format!("{marks}def test_{name}(): assert os.environ['TOOLS'].endswith('/rocm/bin')\n")
    };
    let unit = [
        test("gpu", &["gpu"]),
        test("host", &["host"]),
        test("slow", &["host", "slow"]),
        test("flaky", &["gpu", "flaky"]),
        test("not_mi300", &["gpu", "skip-gfx942"]),
    ];
    let gemm = "import pytest\n@pytest.mark.gfx942\ndef test_gemm(request):
        assert request.config.getoption('client').endswith('/rocm/client-gfx942')";
    project
        .write("lite/test_categories.yaml", CATEGORIES)
        .write("lite/Tests/unit/test_unit.py", format!("import os, pytest\n{}", unit.concat()))
        .write("lite/Tests/gemm/test_gemm.py", gemm)
        .write(
            "lite/Tests/gemm/conftest.py",
            "def pytest_addoption(parser): parser.addoption('--client')",
        )
        .write("lite/Tests/other/test_broken.py", "import missing");
    project
}

fn passes(project: &Project, tier: &str) -> Vec<String> {
    let statuses = project.run(&format!("run --tier {tier} --format json")).exits(0).statuses();
    let function =
        |line: &String| Some(line.strip_suffix(": passed")?.split_once("::test_")?.1.to_owned());
    statuses.iter().filter_map(function).collect()
}

#[test]
fn a_tier_runs_its_paths_and_markers_with_its_arguments() {
    let project = component("gfx942");
    assert_eq!(passes(&project, "quick"), ["gpu", "host"]);
    project.run("report").prints("the test path Tests/gone is missing");
    assert_eq!(passes(&project, "standard"), ["gemm", "flaky", "gpu"]);
    assert_eq!(passes(&component("gfx950"), "pre-commit"), ["gpu", "host", "not_mi300"]);
    assert_eq!(passes(&component("gfx950"), "standard"), ["flaky", "gpu", "not_mi300"]);
}

#[test]
fn a_broken_file_counts_only_inside_the_tiers_paths() {
    let project = component("gfx942");
    project.write("lite/Tests/unit/test_new.py", "import missing");
    project.run("run --tier quick").exits(1).prints("Tests/unit/test_new.py");
}

#[test]
fn mistakes_are_named() {
    let project = component("gfx942");
    let edited =
        |from, to| project.write("lite/test_categories.yaml", CATEGORIES.replace(from, to));
    edited("host and not slow", "host and")
        .run("plan")
        .exits(2)
        .warns("`host and` is not a marker");
    edited("exclude_markers", "exclude_marker").run("plan").warns("did you mean `exclude_markers`");
    edited("gpu, 'host and not slow'", "gup").run("run --tier quick").exits(3);
    project.write(
        "wavegate.yml",
        "suites: { s: { kind: gtest, manifests: lite/test_categories.yaml } }",
    );
    project.run("plan").exits(2).warns("use `kind: pytest`");
}

#[test]
fn one_of_their_keys_among_another_kinds_is_only_unknown() {
    let suite = "s: { kind: catch2, manifests: [test_categories.yaml, unit.yaml], binaries: bin }";
    for selection in ["test_levels: [0]", "test_tags: ['[a]']", "test_patterns: ['T*']"] {
        for key in ["runs", "test_paths"] {
            let categories = format!("test_categories: {{ quick: {{ {selection}, {key}: [a] }} }}");
            let project = Project::with_suites(suite);
            project.write("test_categories.yaml", categories);
            project.write("unit.yaml", "unit: { T: { level: 0 } }");
            project.run("plan --tier quick").exits(0).prints("1 job");
            project.run("lint").prints(&format!("`{key}`"));
        }
    }
}

#[test]
fn init_pairs_them_with_the_tests() {
    let project = component("gfx942");
    std::fs::remove_file(project.path("wavegate.yml")).unwrap();
    project.run("init").exits(0);
    assert!(
        project
            .read("wavegate.yml")
            .contains("kind: pytest\n    manifests: lite/test_categories.yaml\n")
    );
}
