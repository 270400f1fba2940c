//! The files as people edit them, and the commands that read them.

use super::{FILE, with_tests};
use crate::support::Project;

#[test]
fn a_file_as_people_save_it_gives_the_clean_ones_result() {
    let project = with_tests(&["a", "fail", "skip"]);
    let clean = project.read(FILE);
    let utf16 = [0xFEFF].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
    let reversed = String::from_iter(clean.lines().rev().map(|line| format!("  {line}\t\n\n")));
    for saved in [
        format!("\u{FEFF}{}", clean.replace('\n', "\r\n")).into_bytes(),
        utf16.collect(),
        reversed.into_bytes(),
        clean.replace(' ', " \t").repeat(2).into_bytes(),
        (clean.trim_end().to_owned() + " # bug 7").into_bytes(),
    ] {
        project.write(FILE, saved).run("run").exits(0);
    }
    project.fixture("gtest", "bin/faults", &["a", "skip"]).run("run").exits(1);
    project.run("accept").exits(0);
    assert!(project.read(FILE).ends_with("\n\nfaults faults Faults.skip skipped # bug 7\n"));
}

#[test]
fn a_file_with_merge_markers_is_refused_and_left_as_it_is() {
    let project = with_tests(&["a", "fail"]);
    let merged = project.read(FILE) + "<<<<<<< HEAD\n=======\n>>>>>>> other\n";
    project.write(FILE, &merged);
    for command in ["run", "plan", "accept", "lint"] {
        project.run(command).exits(2).warns("ci/cpu_linux.txt:5").warns("unfinished merge");
    }
    assert_eq!(project.read(FILE), merged);
}

#[test]
fn accept_needs_the_key() {
    let project = Project::with_faults("gtest", &["a", "fail"], "");
    project.run("run").exits(1);
    project.run("accept").exits(2).warns("add `expected: ci/expected`");
    super::expecting(project).run("accept").exits(0).prints("accepted 1 change");
}

#[test]
fn lint_explain_and_diff_know_them() {
    let project = with_tests(&["a", "fail"]);
    project.commit();
    project
        .run("explain Faults.fail")
        .prints("is expected as failed: gtest.cpp: answer == 42 (ci/cpu_linux.txt:4)");

    project
        .write(FILE, "faults faults Faults.b skipped\nold faults a skipped")
        .write("ci/gpu.txt", "");
    let lint = project.run("lint").prints("no binary here has a test `Faults.b`");
    lint.prints("there is no suite `old`").prints("there is no runner `gpu`");
    let diff = project.run("diff --base HEAD").exits(0).prints("excuses 2 tests on cpu_linux");
    diff.prints("Faults.b (faults, ci/cpu_linux.txt:1)").prints("no longer excuses 1 test");
}
