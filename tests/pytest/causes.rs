//! From a Python test's failure to its cause.

use super::{DEBIAN, statuses, with_tests};

#[test]
fn a_hang_shows_its_python_frames_and_its_test_does_not_go_on() {
    let source = "import threading, time
def wait_for_the_kernel():
    threading.Event().wait()
def test_a(): pass
def test_b():
    threading.Thread(target=time.sleep, args=[600], daemon=True).start()
    wait_for_the_kernel()
def test_c():
    import ctypes
    ctypes.CDLL(None).pause()
";
    let project = with_tests(DEBIAN, source, "timeout: 3s");
    let report = project.run("run --format json").exits(1);
    assert_eq!(statuses(&report), "a: passed, b: timed-out, c: timed-out");
    let failure = &report.test("tests/test_a.py::test_b")["failure"];
    assert_eq!(failure["clue"], "hung in wait, called from wait_for_the_kernel (test_a.py:4)");
    let stacks = failure["stacks"].as_str().unwrap();
    assert!(stacks.contains("line 8 in test_b") && !stacks.contains("pluggy"), "{stacks}");
    project.run("report").prints("hung in test_c (test_a.py:11)");
}

#[test]
fn a_crash_is_placed_by_its_python_frames() {
    let source = "import ctypes
def peek(): ctypes.string_at(0)
def test_a(): peek()
def test_b(): peek()";
    let report = with_tests(DEBIAN, source, "").run("run").exits(1);
    report.prints("2 tests crashed in string_at, called from peek (test_a.py:3)");
}

#[test]
fn a_filter_with_an_old_address_is_not_given_another() {
    let source = "@pytest.mark.parametrize('x', ['<object at 0x7f01>'])\ndef test_a(x): pass";
    let filter = "run --filter 'tests/test_a.py::test_a[<object at 0x7f02>]'";
    with_tests(DEBIAN, source, "").run(filter).exits(3).prints("so name the function");
}

#[test]
fn an_id_that_changes_from_run_to_run_falls_back_to_its_function() {
    for id in ["repr(object())", "str(os.getpid())"] {
        let source = format!(
            "@pytest.mark.parametrize('x', [{id}, 'fixed'])
def test_a(x): assert x == 'fixed' or os.path.exists('mended')
@pytest.mark.parametrize('x', [1, 2])
def test_b(x): assert x == 1 or os.path.exists('mended')"
        );
        let project = with_tests(DEBIAN, &source, "working-directory: .");
        project.run("plan --out plan.json").exits(0);
        let report = project.run("run --plan plan.json --format json").exits(1).json();
        let rows = report["tests"].as_array().unwrap().iter();
        let commands = Vec::from_iter(rows.filter_map(|row| row["failure"]["reproduce"].as_str()));
        assert_eq!(commands.len(), 2);
        project.shell(commands[0]).exits(1).prints("1 failed, 1 passed");
        project.shell(commands[1]).exits(1).prints("1 failed in");
        project.run("debug tests/test_a.py::test_a").exits(1).prints("1 failed, 1 passed");

        project.write("mended", "");
        let again = project.run("run --failed wavegate-results --out again").exits(0);
        again.prints("passed: 3 passed");
        let second_attempt = project.run("run --plan plan.json --failed").exits(0);
        second_attempt.prints("some of its tests have other names each time");
    }
}

#[test]
fn a_bisection_skips_a_commit_where_only_another_file_cannot_be_imported() {
    let project = with_tests(DEBIAN, "def test_good(): pass\ndef test_bad(): assert False", "");
    project.write("tests/test_b.py", "import missing_module");
    project.run("run --filter *test_good").exits(1);
    project.run("run --bisect --filter *test_good").exits(125);
    project.run("run --bisect --filter *test_bad").exits(1);
    project.run("run --bisect --filter *test_unborn").exits(125);
}
