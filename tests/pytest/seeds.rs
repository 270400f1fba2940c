//! Tests whose data is drawn at random, or depends on the order of a set.

use std::collections::HashSet;

use super::{DEBIAN, with_tests};
use crate::support::{Project, python_tool, tools};

/// Its one test fails, and notes the value of a Python expression.
fn drawing(python: &str, expression: &str) -> Project {
    let source = format!(
        "import random
def test_a():
    print({expression}, file=open('drawn', 'a'))
    assert False"
    );
    with_tests(python, &source, "")
}

fn assert_only_a_repeat_draws_other_data(project: &Project) {
    let name = "tests/test_a.py::test_a";
    let reproduce = |flags: &str| {
        let report = project.run(&format!("run {flags} --format json")).exits(1);
        project.shell(report.test(name)["failure"]["reproduce"].as_str().unwrap()).exits(1);
    };
    let take_the_draws = || {
        let drawn = project.read("drawn");
        project.write("drawn", "");
        HashSet::<String>::from_iter(drawn.lines().map(str::to_owned))
    };
    reproduce("");
    project.run("run --failed").exits(1);
    project.run("run --failed").exits(1);
    project.run(&format!("debug {name}")).exits(1);
    let first = take_the_draws();
    assert_eq!(first.len(), 1, "{first:?}");

    reproduce("--failed --repeat 4 --jobs 2");
    let repeated = take_the_draws();
    assert!(repeated.len() == 4 && repeated.is_superset(&first), "{repeated:?}");
}

#[test]
fn a_failure_meets_its_hash_seed_again() {
    assert_only_a_repeat_draws_other_data(&drawing(DEBIAN, "hash('text')"));
}

#[test]
#[ignore = "needs `make suites`"]
fn a_failure_meets_the_seed_of_pytest_randomly_again() {
    let mut project = drawing(&python_tool("python"), "random.random()");
    project.env("PYTHONPATH", tools().join("pytest-randomly").display());
    assert_only_a_repeat_draws_other_data(&project);
}

#[test]
fn a_repeat_follows_a_parameter_that_comes_from_a_set() {
    let source = "@pytest.mark.parametrize('pair', [(word, 1) for word in {'a', 'b', 'c', 'd'}])
def test_a(pair): assert pair[0] != 'c'";
    let project = with_tests(DEBIAN, source, "");
    let report = project.run("run --repeat 3 --format json").exits(1).json();
    let tests = report["tests"].as_array().unwrap();
    assert!(tests.iter().all(|test| test["attempts"].as_array().unwrap().len() == 3), "{report:#}");
    assert_eq!(tests.iter().filter(|test| test["status"] == "passed").count(), 3, "{report:#}");
}

#[test]
fn a_failure_that_a_repeat_has_found_keeps_its_seed() {
    let source = "def test_a():
    with open('first', 'a+') as first:
        if first.tell() == 0: first.write(str(hash('text')))
        first.seek(0)
        assert first.read() == str(hash('text'))";
    let project = with_tests(DEBIAN, source, "");
    project.run("run --repeat 5 --max-failures 1").exits(1).prints("failed 1 of 2 runs");
    project.run("debug tests/test_a.py::test_a").exits(1);
    project.run("run --failed").exits(1);
    project.run("run --failed").exits(1);
}

#[test]
fn an_inherited_seed_is_kept_and_is_in_the_reproduce_command() {
    let mut project = drawing(DEBIAN, "os.environ['PYTHONHASHSEED']");
    project.env("PYTHONHASHSEED", 77).run("run --repeat 2").exits(1).prints("PYTHONHASHSEED=77 ");
    assert_eq!(project.read("drawn"), "77\n77\n");
}
