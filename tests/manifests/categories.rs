//! GoogleTest's `test_categories.yaml`, applied to what a real binary lists.

use super::{configured, listed, runner};
use crate::support::{Project, corpus};

const CATEGORIES: &str = r#"
slow: &slow ["Big.*"]
test_categories:
  quick:
    test_patterns: ["Small.*"]
    exclude:
    exclude_windows: ["*.Posix"]
    exclude_linux: ["*.Win32"]
    labels: [quick, nightly]
  long:
    test_patterns: ["Big.*:Mid.*"]
    exclude: ["*.Broken"]
    labels: [nightly]
  dropped:
    test_patterns: []
exclude_gpu:
  exclude_gpu_gfx11X:
    test_patterns: [*slow, "Small.Wave64"]
    labels: [ex_gpu_gfx11X, long]
  exclude_gpu_gfx1151_windows:
    test_patterns: ["Small.Wave64"]
    labels: [ex_gpu_gfx1151, quick]
"#;

/// Those of `names` that run.
fn selected(file: &str, names: &str, [platform, arch, args]: [&str; 3]) -> String {
    let suite = format!("kind: gtest, binaries: t, manifests: '{file}'");
    let project = configured(&runner(platform, arch), &suite);
    project.write("test_categories.yaml", CATEGORIES);
    project.fixture("gtest", "t", &Vec::from_iter(names.split(' ')));
    listed(&project, args).join(" ")
}

#[test]
fn tiers_select_by_label_less_what_the_os_and_gpu_exclude() {
    let names = "Big.A Mid.A Mid.Broken Other.A Small.Posix Small.Wave64 Small.Win32";
    for (machine, expected) in [
        (["amd_linux", "gfx942", "--tier quick"], "Small.Posix Small.Wave64"),
        (["amd_windows", "gfx942", "--tier quick"], "Small.Wave64 Small.Win32"),
        (["amd_linux", "gfx942", "--tier nightly"], "Big.A Mid.A Small.Posix Small.Wave64"),
        (["amd_linux", "gfx1100", "--tier nightly"], "Mid.A Small.Posix Small.Wave64"),
        // This GPU's block omits `quick`, which must not leave it with nothing.
        (["amd_linux", "gfx1151", "--tier quick"], "Small.Posix Small.Wave64"),
        (["amd_windows", "gfx1151", "--tier nightly"], "Mid.A Small.Win32"),
        (["amd_linux", "gfx942", ""], "Big.A Mid.A Other.A Small.Posix Small.Wave64"),
    ] {
        assert_eq!(selected("test_categories.yaml", names, machine), expected, "{machine:?}");
    }
}

#[test]
fn a_categorys_arguments_and_the_files_environment_reach_the_binary() {
    let project = Project::with_suites("s: { kind: gtest, binaries: wrapper, manifests: c.yaml }");
    project.fixture("gtest", "real", &["A.one", "B.one"]);
    project.script("wrapper", r#"echo "$GFX $PAD $*" >> seen; exec ./real "$@""#);
    project.write(
        "c.yaml",
        r#"
test_categories:
  a: { test_patterns: ["A.*"], extra_args: "--size '1 2'", labels: [a] }
  b: { test_patterns: ["B.*"], extra_args: [--tolerance, 1.0], labels: [b] }
execution_settings:
  environment: { GFX: 11.0, PAD: 007 }
"#,
    );
    for (tier, own, other) in
        [("a", "--size 1 2", "--tolerance"), ("b", "--tolerance 1.0", "--size")]
    {
        project.write("seen", "").run(&format!("run --tier {tier}")).exits(0);
        let seen = project.read("seen");
        assert!(seen.lines().all(|line| line.starts_with("11.0 007 ")), "{seen}");
        assert!(seen.contains(own) && !seen.contains(other), "{seen}");
    }
}

#[test]
#[ignore = "needs WAVEGATE_CORPUS"]
fn corpus_category_files_select_by_tier_os_and_gpu() {
    let check = |library: &str, names: &[&str], cases: &[([&str; 3], &[usize])]| {
        let file = corpus(&format!("manifests/gtest-categories/{library}.yaml"));
        for &(machine, expected) in cases {
            let mut expected: Vec<_> = expected.iter().map(|&index| names[index]).collect();
            expected.sort_unstable();
            let found = selected(&file, &names.join(" "), machine);
            assert_eq!(found, expected.join(" "), "{library} {machine:?}");
        }
    };
    check(
        "rocprim",
        &[
            "RocprimBasicTests.GetVersion",
            "RocprimDeviceReduceByKey.Small",
            "RocprimDeviceReduceByKey.LargeIndicesReduceByKeyDeterministic",
            "RocprimDeviceSortTests.Keys",
        ],
        &[
            (["amd_linux", "gfx1100", "--tier quick"], &[0, 1]),
            (["amd_windows", "gfx1100", "--tier quick"], &[0]),
            (["amd_linux", "gfx1100", "--tier full"], &[0, 1, 2, 3]),
            (["amd_windows", "gfx1151", "--tier comprehensive"], &[0, 1, 2]),
            // Neither GPU block names this category.
            (["amd_windows", "gfx1100", "--tier ffm-quick"], &[0]),
        ],
    );
    check(
        "hipsparselt",
        &["a.smoke", "a.smoke_spmm", "a.smoke_known_bug", "a.quick", "a.nightly"],
        &[
            (["amd_linux", "-", "--tier quick"], &[0]),
            (["amd_linux", "-", "--tier standard"], &[0, 3]),
            (["amd_linux", "-", "--tier spmm_quick"], &[1]),
            (["amd_linux", "-", ""], &[0, 1, 3, 4]),
        ],
    );
    check(
        "miopen",
        &[
            "Smoke/GPU_BNCKFWDTrainLarge2D_FP16.a",
            "Smoke/GPU_BNOCLFWDTrainLarge2D_BFP16.a",
            "Unit/CPU_DBSync.a",
            "Full/GPU_SerialRun3D.a",
            "Smoke/CPU_Handle_NONE.a",
        ],
        &[
            (["amd_linux", "gfx942", "--tier smoke"], &[0]),
            (["amd_linux", "gfx942", "--tier full"], &[0, 1, 2, 3, 4]),
            (["amd_linux", "gfx950", "--tier full"], &[0, 1, 3, 4]),
            (["amd_linux", "gfx1201", "--tier weekly"], &[0, 1, 2, 4]),
            (["amd_windows", "gfx110X", "--tier full"], &[0, 1, 2]),
        ],
    );
}

#[test]
fn a_misspelt_field_draws_a_warning() {
    let project = configured("cpu_linux: ", "kind: gtest, manifests: c.yaml");
    project.write(
        "c.yaml",
        CATEGORIES.replace("exclude:", "exlude:").replace("patterns: [*", "pattern: [*"),
    );
    project
        .run("plan")
        .exits(0)
        .warns("c.yaml:12: unknown field `exlude` is ignored; did you mean `exclude`?")
        .warns("c.yaml:18: unknown field `test_pattern` is ignored");
}

fn with_categories(file: &str, arch: &str, names: &[&str]) -> Project {
    let project =
        configured(&runner("amd_linux", arch), "kind: gtest, binaries: t, manifests: c.yaml");
    project.write("c.yaml", file).fixture("gtest", "t", names);
    project
}

#[test]
fn categories_that_differ_only_in_their_variables_each_run() {
    let project = Project::with_suites("s: { kind: gtest, binaries: wrapper, manifests: c.yaml }");
    project.fixture("gtest", "real", &["A.one"]).script(
        "wrapper",
        r#"case "$*" in *list_tests*) ;; *) echo $ALGO >> seen;; esac; exec ./real "$@""#,
    );
    project.write(
        "c.yaml",
        "test_categories:
  ring: { test_patterns: ['A.*'], env_variables: [ALGO=Ring], labels: [full] }
  tree: { test_patterns: ['A.*'], env_variables: { ALGO: Tree }, labels: [full] }",
    );
    project.run("run --tier full").exits(0).prints("passed: 2 passed");
    assert_eq!(project.read("seen"), "Ring\nTree\n");
}

#[test]
fn what_follows_a_minus_in_a_pattern_is_excluded() {
    let file = "test_categories: { quick: { test_patterns: ['A.*-*Slow*', 'B.*'] } }";
    let project = with_categories(file, "gfx942", &["A.one", "A.Slow", "B.one", "C.one"]);
    assert_eq!(listed(&project, "--tier quick"), ["A.one", "B.one"]);
    project.run("lint").prints("negative-pattern");
}

#[test]
fn blocks_that_cover_one_gpu_pool_their_patterns_and_categories() {
    let file = "
test_categories:
  quick: { test_patterns: ['*'], notes: anything }
  full: { test_patterns: ['*'] }
exclude_gpu:
  exclude_gpu_gfx11X: { test_patterns: [A.one], labels: [ex_gpu_gfx11X, quick] }
  exclude_gpu_gfx1151: { test_patterns: [A.two], labels: [ex_gpu_gfx1151, full] }";
    let names = ["A.one", "A.two", "A.three"];
    assert_eq!(listed(&with_categories(file, "gfx1151", &names), "--tier quick"), ["A.three"]);
    let project = with_categories(file, "gfx1100", &names);
    assert_eq!(listed(&project, "--tier quick"), ["A.three", "A.two"]);
    assert!(!project.run("lint").stdout.contains("notes"));
}
