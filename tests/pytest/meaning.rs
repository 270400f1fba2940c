//! A suite means under wavegate what it means to pytest alone.

use super::{DEBIAN, statuses, with_tests};
use crate::support::{Project, python_tool};

fn with_plugins(source: &str, settings: &str) -> Project {
    with_tests(&python_tool("python"), source, settings)
}

#[test]
fn a_test_that_runs_by_itself_is_still_captured() {
    let source = "def test_a():\n    import sys\n    sys.stdin.read()";
    let project = with_tests(DEBIAN, source, "");
    project.shell(&format!("{DEBIAN} -m pytest")).exits(1);
    project.run("run --isolate").exits(1);
}

#[test]
fn ids_that_mean_other_objects_in_each_process_leave_none_untested() {
    let source = "
class Shape:
    def __init__(self, size): self.size = size
sizes = list(range(6))
__import__('random').SystemRandom().shuffle(sizes)
@pytest.mark.parametrize('shape', map(Shape, sizes))
def test_a(shape): open(f'seen-{shape.size}', 'w')
@pytest.mark.parametrize('pair', [(size, size) for size in sizes])
def test_b(pair): open(f'pair-{pair[0]}', 'w')
";
    let project = with_tests(DEBIAN, source, "");
    project.run("run --isolate --jobs 2").exits(0);
    project.shell("test $(ls seen-* pair-* | wc -l) = 12").exits(0);
}

#[test]
fn workers_keep_their_own_base_temp() {
    let source = "
import time
@pytest.mark.parametrize('wait', [1, 0.1, 0.11, 0.12])
def test_a(tmp_path, wait):
    (tmp_path / 'own').touch()
    time.sleep(wait)
    assert (tmp_path / 'own').exists()
";
    with_tests(DEBIAN, source, "args: [--basetemp, scratch]")
        .run("run --isolate --jobs 2")
        .exits(0);
}

#[test]
fn a_conftest_may_end_the_process_with_the_right_status() {
    let conftest = "import os\ndef pytest_sessionfinish(exitstatus): os._exit(exitstatus)";
    let project = with_tests(DEBIAN, "def test_a(): pass\ndef test_b(): pass", "");
    project.write("tests/conftest.py", conftest).run("run").exits(0);
    project.write("tests/test_b.py", "def test_c(): assert False").run("run").exits(1);
}

#[test]
fn passes_are_not_resumed_once_anything_that_they_import_or_read_has_changed() {
    for (file, text) in [
        ("tests/shapes.py", "sides = 4"),
        ("tests/conftest.py", "import pytest"),
        ("pytest.ini", "[pytest]"),
    ] {
        let project = with_tests(DEBIAN, "import shapes\ndef test_a(): assert shapes.sides", "");
        project.write("tests/shapes.py", "sides = 3").run("run").exits(0);
        project.run("run --resume").exits(0);
        project.write(file, text).run("run --resume").exits(3).prints("has changed");
    }
}

#[test]
fn a_node_id_in_the_arguments_is_a_choice_of_test() {
    let source = "def test_a(): pass\ndef test_b(): assert False";
    let project = Project::with_suites(&format!(
        "s: {{ kind: pytest, python: {DEBIAN}, binaries: tests, args: ['other/test_a.py::test_a'] }}"
    ));
    project.write("tests/test_c.py", "def test_c(): pass").write("other/test_a.py", source);
    project.run("run").exits(0).prints("passed: 2 passed");
}

#[test]
#[ignore = "needs `make suites`"]
fn tests_that_depend_on_one_another_stay_in_one_process() {
    let source = "
@pytest.mark.dependency()
def test_a(): pass
@pytest.mark.dependency(depends=['test_a'])
def test_b(): assert False
";
    for flags in ["--jobs 2", "--isolate"] {
        let report = with_plugins(source, "").run(&format!("run --format json {flags}")).exits(1);
        assert_eq!(statuses(&report), "a: passed, b: failed");
    }
    let project = with_plugins(source, "");
    project.run("run").exits(1);
    assert_eq!(statuses(&project.run("run --failed --format json")), "a: passed, b: failed");
}

#[test]
#[ignore = "needs `make suites`"]
fn xdists_groups_and_scopes_are_kept() {
    let tests = "
made = []
class TestSteps:
    def test_a(self): made.append(1)
    def test_b(self): assert made
";
    let grouped = format!("pytestmark = pytest.mark.xdist_group('one'){tests}");
    for (source, dist) in [(tests, "loadscope"), (&grouped, "loadgroup")] {
        let project = with_plugins(source, &format!("args: [-n, 2, --dist, {dist}]"));
        project.run("run --isolate --jobs 2").exits(0).prints("passed: 2 passed\n");
    }
}

#[test]
#[ignore = "needs `make suites`"]
fn a_coverage_threshold_is_judged_on_the_whole_suite() {
    let source = "import shapes\ndef test_a(): shapes.a()\ndef test_b(): shapes.b()";
    let project = with_plugins(source, "args: [--cov, shapes, --cov-fail-under, 100]");
    let covered = "def a():\n    return 1\ndef b():\n    return 2\n";
    project.write("tests/shapes.py", covered).run("run --isolate --jobs 2").exits(0);
    project.write("tests/shapes.py", format!("{covered}def c():\n    return 3\n"));
    assert_ne!(project.run("run --isolate --jobs 2").code, Some(0));
}
