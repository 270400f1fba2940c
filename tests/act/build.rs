//! Building once, and testing elsewhere. act gives each job a workspace at another path.

use super::one_test;
use super::repository::{Repository, isolated};
use crate::support::Project;

/// Its tests need the builder's paths in every way: in CTest's files, as a run path, compiled in,
/// and as a link's target.
const TREE: &str = r#"cmake_minimum_required(VERSION 3.16)
project(moved CXX)
enable_testing()
add_library(answer SHARED answer.cpp)
add_executable(unit unit.cpp)
target_link_libraries(unit answer gtest gtest_main)
target_compile_definitions(unit PRIVATE DATA="${CMAKE_SOURCE_DIR}/data.txt")
include(GoogleTest)
gtest_discover_tests(unit)
file(CREATE_LINK ${CMAKE_SOURCE_DIR}/data.txt ${CMAKE_BINARY_DIR}/linked SYMBOLIC)
add_test(NAME linked COMMAND grep 42 linked)
"#;

const UNIT: &str = "#include <fstream>
#include <gtest/gtest.h>
int answer();
TEST(Unit, Library) { EXPECT_EQ(answer(), 42); }
TEST(Unit, Data) { EXPECT_TRUE(std::ifstream(DATA).good()); }
";

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn two_shards_share_one_build_whose_workspace_is_gone() {
    isolated(|| {
        let project = Project::with_suites("s: { kind: ctest, binaries: build, cases: true }");
        project.write("CMakeLists.txt", TREE).write("unit.cpp", UNIT).write("data.txt", "42");
        project.write("answer.cpp", "int answer() { return 42; }");
        let outside = Project::new();
        let builds = outside.path("builds");
        // The repository's `cmake` on `PATH` is a stand-in.
        let build = format!(
            "/usr/bin/cmake -B build && /usr/bin/cmake --build build && pwd >> {}",
            builds.display()
        );
        let setup = format!("test ! -e $(cat {})/build", builds.display());
        let inputs = format!("review: false, shards: '2', build: '{build}', setup: '{setup}'");
        let repository = Repository::new(project, &[("gpu", &inputs)]);
        repository.act(&[]).exits(0);
        repository.assert_posted("wavegate", "success", "passed: 3 passed");
        assert_eq!(outside.read("builds").lines().count(), 1);
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_failed_build_takes_no_test_machine() {
    isolated(|| {
        let inputs = "review: false, build: 'mkdir build && touch build/built; false | cat'";
        let repository = Repository::new(one_test(), &[("gpu", inputs)]);
        repository.act(&[]).exits(1);
        assert_eq!(
            repository.artifacts(),
            ["wavegate@digest@1", "wavegate@plan@1", "wavegate@report@1"]
        );
        repository.assert_posted("wavegate", "failure", "is missing");
    });
}
