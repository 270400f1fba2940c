//! No test binary is passed over in silence.

use crate::support::{Project, built};

fn folder() -> Project {
    let project = Project::with_suites("s: { kind: gtest, binaries: bin }");
    project.fixture("gtest", "bin/good", &["a"]);
    project
}

#[test]
fn a_binary_that_was_cut_short_is_a_problem() {
    let project = folder();
    let whole = built("fixtures/gtest");
    project.shell(&format!("head -c 3000 {whole:?} > bin/cut; chmod +x bin/cut")).exits(0);
    project.run("run").exits(3).prints("cut");
}

#[test]
fn a_program_whose_framework_is_in_a_library_runs() {
    let project = folder();
    let source = "#include <gtest/gtest.h>
        TEST(Inside, Fails) { FAIL(); }
        int everything(int argc, char** argv) {
          testing::InitGoogleTest(&argc, argv);
          return RUN_ALL_TESTS();
        }";
    project.write("library.cpp", source).write(
        "main.cpp",
        "int everything(int, char**); int main(int n, char** all) { return everything(n, all); }",
    );
    let build = "c++ -shared -fPIC library.cpp -lgtest -o libtests.so
                 c++ main.cpp -L. -ltests -Wl,-rpath,$PWD -o bin/thin";
    project.shell(build).exits(0);
    assert_eq!(
        project.run("run --format json").exits(1).statuses(),
        ["Inside.Fails: failed", "a: passed"]
    );
    // Without the library, nothing tells that it is not a test binary.
    project.shell("rm libtests.so").exits(0);
    project.run("run").exits(3).prints("libtests.so");
}

#[test]
fn a_binary_that_is_named_or_matched_and_lists_nothing_is_a_problem() {
    for binaries in ["[bin/good, bin/hollow]", "'bin/*o*o*'"] {
        let project = Project::with_suites(&format!("s: {{ kind: gtest, binaries: {binaries} }}"));
        project.fixture("gtest", "good", &["a"]).fixture("gtest", "hollow", &[]);
        project.shell("mkdir bin; mv good* bin; mv hollow* bin").exits(0);
        project.run("run").exits(3).prints("hollow");
    }
}

#[test]
fn a_linked_folder_is_searched() {
    let project = folder();
    project.fixture("gtest", "elsewhere/other", &["fail"]);
    project.shell("ln -s ../elsewhere bin/linked; ln -s .. elsewhere/up").exits(0);
    assert_eq!(project.run("run --format json").exits(1).statuses(), ["a: passed", "fail: failed"]);
}

#[test]
fn a_binary_that_an_installs_include_files_do_not_name_runs_too() {
    let project = Project::with_suites("s: { kind: catch2, binaries: bin }");
    project.fixture("catch2", "bin/named", &["a"]).fixture("catch2", "bin/other", &["fail"]);
    project.write("bin/named-b12d07c_include.cmake", "").run("run").exits(1);
}
