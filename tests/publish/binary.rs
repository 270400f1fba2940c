//! How the action finds its binary: `scripts/find-binary.sh` and its twin for Windows.

use sha2::{Digest, Sha256};

use super::workflow::{HEAD, OTHER_COMMIT, Workflow, assert_has};
use crate::support::{Outcome, Project, repository};

const BINARY: &str = "#!/bin/sh\necho the released wavegate\n";
const CURRENT: &str = "echo wavegate 1.2.3";
const SH: &str = "sh action/scripts/find-binary.sh";

/// A machine with a small copy of the action, and neither wavegate nor Rust.
fn machine() -> Workflow {
    let mut project = Project::new();
    for file in ["Cargo.lock", "src/main.rs", "workflows/nightly.yml"] {
        project.write(&format!("action/{file}"), "");
    }
    project.write("action/Cargo.toml", "version = \"1.2.3\"\n").write("temp/path", "");
    let tools = "sh bash cat chmod cp curl cut dirname find getconf grep head mkdir mktemp mv rm rmdir sed \
                 sha256sum sort tr";
    let scripts = repository().join("scripts");
    let copy = format!("cp -r '{}' action; mkdir bin", scripts.display());
    project.shell(&format!("{copy}; for it in {tools}; do ln -s $(which $it) bin; done")).exits(0);
    let root = project.root().display().to_string();
    project
        .env("PATH", format!("{root}/bin"))
        .env("RUNNER_TEMP", format!("{root}/temp"))
        .env("GITHUB_PATH", format!("{root}/temp/path"))
        .env("RUNNER_OS", "Linux")
        .env("RUNNER_ARCH", "X64")
        .env("WAVEGATE_INPUT_RELEASE", "acme/wavegate@v1.2.3");
    Workflow::of(project)
}

fn release(machine: &Workflow, asset: &str, served: &str) {
    let sums = format!("{}  {asset}\n", hex::encode(Sha256::digest(BINARY)));
    for (name, content) in [(asset, served), ("SHA256SUMS", &sums), ("COMMIT", HEAD)] {
        let path = format!("/acme/wavegate/releases/download/v1.2.3/{name}");
        machine.github.state().release_assets.insert(path, content.into());
    }
}

fn find(machine: &Workflow) -> Outcome {
    machine.project.shell(&format!("{SH} find"))
}

#[test]
fn a_release_is_used_only_if_its_checksum_holds() {
    let machine = machine();
    release(&machine, "wavegate-linux-x64", "#!/bin/sh\n: > tampered\n");
    find(&machine).exits(1).prints("It was not run");
    assert!(!machine.project.path("tampered").exists());
    assert_eq!(machine.project.read("temp/path"), "");

    release(&machine, "wavegate-linux-x64", BINARY);
    find(&machine).exits(0);
    machine.project.shell("$(cat temp/path)/wavegate").exits(0).prints("the released wavegate");
    assert_has(&machine.output("bin-dir"), "/bin");
}

#[test]
fn a_container_keeps_the_path_that_its_job_has_set() {
    let mut machine = machine();
    release(&machine, "wavegate-linux-x64", BINARY);
    machine.project.env("WAVEGATE_CONTAINER", "4f1c").env("WAVEGATE_JOB_PATH", "/opt/venv/bin");
    find(&machine).exits(0);
    assert!(machine.project.read("temp/path").starts_with("/opt/venv/bin:/"));
}

#[test]
fn a_pinned_commit_takes_only_the_release_built_from_it() {
    let mut machine = machine();
    release(&machine, "wavegate-linux-x64", BINARY);
    for (commit, expected) in
        [(HEAD, "the released wavegate"), (OTHER_COMMIT, "a build from source")]
    {
        let workflow = format!("acme/wavegate/.github/workflows/wavegate.yml@{commit}");
        machine.project.env("WAVEGATE_INPUT_RELEASE", workflow);
        find(&machine).exits(0).prints(expected);
    }
}

#[test]
fn a_given_binary_comes_first_and_then_one_on_path() {
    let mut machine = machine();
    machine.project.script("bin/wavegate", CURRENT);
    find(&machine).exits(0).prints("from PATH");
    machine.project.env("WAVEGATE_INPUT_BINARY", "given");
    find(&machine).exits(1).prints("which is not a file");
    machine.project.write("given", "#!/bin/sh\necho the given wavegate\n");
    find(&machine).exits(0).prints("the given wavegate");
    assert!(machine.github.requests().is_empty());
}

#[track_caller]
fn assert_another_version_on_path_is_passed_over(machine: &Workflow, script: &str) {
    let find = || machine.project.shell(&format!("{script} find")).exits(0);
    for old in [
        "echo 'error: unexpected argument' >&2; exit 2",
        "echo wavegate 0.1.0",
        "echo wavegate 1.2.30",
    ] {
        machine.project.script("bin/wavegate", old);
        find()
            .prints("::notice title=wavegate::The wavegate on PATH is not of this action's version")
            .prints("from source");
    }
    machine.project.script("bin/wavegate", CURRENT);
    find().prints("from PATH");
    std::fs::remove_file(machine.project.path("bin/wavegate")).unwrap();
}

#[test]
fn another_version_on_path_is_passed_over() {
    assert_another_version_on_path_is_passed_over(&machine(), SH);
}

/// As an artifact delivers it: without its executable bit, where the system has one.
#[track_caller]
fn assert_a_handed_build_is_used_and_removed(machine: &mut Workflow, script: &str, program: &str) {
    let folder = machine.project.path("temp/own").display().to_string();
    machine.project.env("WAVEGATE_JOB_FOLDER", folder);
    let handed = format!("temp/own/handed/artifact/{program}");
    if program.ends_with(".exe") {
        machine.project.script(&handed, CURRENT);
    } else {
        machine.project.write(&handed, format!("#!/bin/sh\n{CURRENT}"));
    }
    machine.project.shell(&format!("{script} build")).exits(0).prints("this run handed over");
    machine.project.shell(&format!("{script} clean")).exits(0);
    assert!(!machine.project.path("temp/own").exists());
}

#[test]
fn a_build_that_was_handed_over_needs_no_rust() {
    assert_a_handed_build_is_used_and_removed(&mut machine(), SH, "wavegate");
}

#[test]
fn it_builds_inside_a_callers_cargo_workspace() {
    let project = Project::new();
    project.write("Cargo.toml", "[workspace]\n").write(".wavegate-action/src/main.rs", "");
    project.write(".wavegate-action/Cargo.toml", include_str!("../../Cargo.toml"));
    let root = "locate-project --workspace --manifest-path .wavegate-action/Cargo.toml";
    let found = project.shell(&format!("{:?} {root}", env!("CARGO"))).exits(0);
    found.prints("/.wavegate-action/Cargo.toml");
}

#[test]
fn a_cached_build_needs_no_rust() {
    let mut machine = machine();
    machine.project.shell(&format!("{SH} build")).exits(1).prints("no cargo to build it");
    machine.project.env("WAVEGATE_BUILD_CACHED", true).write(".wavegate-build/wavegate", BINARY);
    machine.project.shell(&format!("{SH} build")).exits(0).prints("Using the cached build");
}

#[track_caller]
fn assert_key_covers_the_source(machine: &Workflow, script: &str) {
    let key = || {
        machine.project.shell(&format!("{script} find")).exits(0);
        machine.output("build-key")
    };
    let mut last = key();
    assert_has(&last, "wavegate-build@");
    assert_eq!(key(), last);
    for file in ["src/main.rs", "workflows/nightly.yml"] {
        machine.project.write(&format!("action/{file}"), "changed");
        let changed = key();
        assert_ne!(changed, last, "{file}");
        last = changed;
    }
}

#[test]
fn the_build_key_covers_all_that_is_compiled_in() {
    assert_key_covers_the_source(&machine(), SH);
}

#[test]
#[ignore = "needs PowerShell: scripts/install.sh actions"]
fn the_windows_script_does_likewise() {
    let mut machine = machine();
    machine.project.env("RUNNER_OS", "Windows");
    let pwsh = crate::support::tools().join("bin/pwsh");
    let script = format!("'{}' -NoProfile -File action/scripts/find-binary.ps1", pwsh.display());
    machine.project.env("POWERSHELL_TELEMETRY_OPTOUT", 1).env("POWERSHELL_UPDATECHECK", "Off");
    assert_key_covers_the_source(&machine, &script);
    assert_another_version_on_path_is_passed_over(&machine, &script);
    assert_a_handed_build_is_used_and_removed(&mut machine, &script, "wavegate.exe");
    release(&machine, "wavegate-windows-x64.exe", "tampered");
    machine.project.shell(&format!("{script} find")).exits(1).prints("It was not run");
}
