//! The manifests that only turn tests off: ocltst's exclusions and `DisabledTests`.

use super::{configured, listed};
use crate::support::{Outcome, Project, corpus};

#[test]
fn an_exclusion_file_turns_off_tests_and_ranges_of_subtests() {
    let project = Project::example();
    project.write(
        "manifests/oclperf.exclude",
        "OCLPerfLatency\nOCLPerfDispatchSpeed # noisy\nOCLPerfCopySpeed[1-]\nOCLPerfFillSpeed[-1]\n",
    );
    let expected = ["OCLPerfCopySpeed[0]", "OCLPerfFillSpeed[2]"];
    assert_eq!(listed(&project, "--runner cpu_linux --suite ocl-perf"), expected);
}

fn legacy(names: &[&str]) -> Project {
    let runners = "amd_linux: , nvidia_linux: ";
    let project = configured(runners, "kind: catch2, binaries: t, manifests: 'old lists'");
    project.fixture("catch2", "t", names);
    project
}

/// Runs the command that the error suggests, as it is printed.
fn preprocess(project: &Project) {
    let Outcome { stderr, .. } = project.run("plan").exits(2).warns("needs the C preprocessor");
    project.shell(stderr.split('`').nth(1).unwrap()).exits(0);
}

#[test]
fn a_disabled_tests_list_holds_on_the_platform_in_its_name() {
    let project = legacy(&["A", "B - int", "B - char", "B - long", "C_1", "D"]);
    project.write(
        "old lists/config_nvidia_linux.json",
        r#"{ "DisabledTests": ["=== Why ===", "A", "BUG-1 - hangs", "B - char", "B – long", "C_*"] }"#,
    );
    assert_eq!(listed(&project, "--runner nvidia_linux"), ["B - int", "D"]);
    assert_eq!(listed(&project, "--runner amd_linux").len(), 6);
    project.run("explain 'B - char'").exits(0).prints("BUG-1 - hangs");
}

#[test]
fn the_suggested_preprocessor_command_makes_a_list_readable() {
    let project = legacy(&["Common", "Mi300", "Navi"]);
    project.write(
        "old lists/config_amd_linux",
        r#"#define ALL
{ "Info": [__DATE__, GITHASH],
  "DisabledTests": [
  #if defined ALL
    "Common",
  #endif
  #if defined gfx942
    "Mi300",
  #endif
  #if defined gfx1100
    "Navi",
  #endif
    "The end"
] }
"#,
    );
    preprocess(&project);
    assert_eq!(listed(&project, "--runner amd_linux"), ["Navi"]);
}

#[test]
#[ignore = "needs WAVEGATE_CORPUS"]
fn corpus_disabled_tests_lists_load_once_preprocessed() {
    let [amd, nvidia] =
        ["Unit_hipMemPoolTrimTo_Multithreaded", "Unit_ChannelDescriptor_Positive_Basic_1D - long"];
    let project = legacy(&[amd, nvidia, "Unit_Other"]);
    project
        .shell(&format!(
            "cp -r --no-preserve=mode '{}' 'old lists'",
            corpus("manifests/hip-legacy")
        ))
        .exits(0);
    preprocess(&project);
    preprocess(&project);
    assert_eq!(listed(&project, "--runner amd_linux"), [nvidia, "Unit_Other"]);
    assert_eq!(listed(&project, "--runner nvidia_linux"), ["Unit_Other", amd]);
}
