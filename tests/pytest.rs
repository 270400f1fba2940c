//! `kind: pytest`, with Debian's pytest; and with the newest, beside pytest itself on pyopencl's tests.

mod categories;
mod causes;
mod meaning;
mod seeds;

use serde_json::json;

use crate::support::{Outcome, Project, python_tool, tools};

const DEBIAN: &str = "/usr/bin/python3";

/// One suite of the folder `tests`, which has this `test_a.py`.
fn with_tests(python: &str, source: &str, settings: &str) -> Project {
    let project = Project::with_suites(&format!(
        "s: {{ kind: pytest, binaries: tests, python: {python}, {settings} }}"
    ));
    project.write("tests/test_a.py", format!("import os, pytest\n{source}"));
    project
}

/// Without `tests/test_a.py::test_`.
fn statuses(outcome: &Outcome) -> String {
    outcome.statuses().join(", ").replace("tests/test_a.py::test_", "")
}

const FAULTS: &str = r#"
@pytest.fixture
def no_handle(): raise OSError("no handle")
@pytest.fixture
def leaky():
    yield
    assert False, "leaked"
def test_a(): print("1 failed")
def test_b_fails(): assert 41 == 42
def test_c_set_up(no_handle): pass
def test_d_tear_down(leaky): pass
def test_e_skips(): pytest.skip("no device")
@pytest.mark.xfail(reason="driver bug")
def test_f_known(): assert False
@pytest.mark.xfail
def test_g_mended(): pass
@pytest.mark.xfail(strict=True)
def test_h_strict(): pass
def test_i_exits(): os._exit(0)
def test_j_leaves(): pytest.exit("bye", returncode=0)
def test_k_aborts():
    os.write(2, b"Memory access fault by GPU node-1\n")
    os.abort()
@pytest.mark.parametrize("text", ["a b", "]::[", "é'\"\n"])
def test_l(text): pass
"#;

fn check_every_status(python: &str) {
    let project = with_tests(python, FAULTS, "");
    project.write("tests/test_broken.py", "import missing_module");
    project.write("tests/test_optional.py", "import pytest\npytest.importorskip('missing_module')");
    let outcome = project.run("run --format json").exits(1);
    let expected = r#"a: passed, b_fails: failed, c_set_up: failed, d_tear_down: failed, e_skips: skipped, f_known: skipped, g_mended: passed, h_strict: failed, i_exits: crashed, j_leaves: crashed, k_aborts: crashed, l[\xe9'"\n]: passed, l[]::[]: passed, l[a b]: passed, tests/test_broken.py: failed, tests/test_optional.py: skipped"#;
    assert_eq!(statuses(&outcome), expected);
    let row = |name| outcome.test(&format!("tests/test_a.py::test_{name}"));
    for (name, reason) in [
        ("b_fails", "assert 41 == 42"),
        ("c_set_up", "in its set-up: OSError: no handle"),
        ("d_tear_down", "in its tear-down: AssertionError: leaked assert False"),
        ("e_skips", "no device"),
        ("f_known", "expected to fail: driver bug"),
    ] {
        assert_eq!(row(name)["reason"], reason);
    }
    assert_eq!(row("k_aborts")["cause"], "memory-access-fault");
    assert!(row("k_aborts")["failure"]["output"].as_str().unwrap().contains("in test_k_aborts"));
    let failure = &row("b_fails")["failure"];
    assert_eq!(failure["location"], json!({ "file": "tests/test_a.py", "line": 10 }));
    project.shell(failure["reproduce"].as_str().unwrap()).exits(1).prints("= 1 failed in");
    let broken = outcome.test("tests/test_broken.py");
    assert!(broken["reason"].as_str().unwrap().ends_with("No module named 'missing_module'"));
}

#[test]
fn each_ending_has_the_status_that_a_pytest_user_expects() {
    check_every_status(DEBIAN);
}

#[test]
#[ignore = "needs `make suites`"]
fn so_it_has_with_the_newest_pytest() {
    check_every_status(&python_tool("python"));
}

const COUNTED: &str = "
@pytest.mark.parametrize('n', range(20))
def test_ok(n): print(os.getpid(), file=open('processes', 'a'))
@pytest.mark.gpu
def test_okay(): pass
class TestGroup:
    def test_inside(self): pass
";

#[test]
fn tests_share_a_process_whatever_is_inherited() {
    let mut project = with_tests(DEBIAN, COUNTED, "");
    project.env("PYTEST_ADDOPTS", "--collect-only").run("run").exits(0).prints("22 passed");
    let processes = project.read("processes");
    assert_eq!(processes, format!("{}\n", processes.lines().next().unwrap()).repeat(20));
    assert!(!project.path(".pytest_cache").exists());
}

#[test]
fn a_function_class_file_folder_or_marker_selects() {
    let project = with_tests(DEBIAN, COUNTED, "disabled: [{ tests: [tests/test_a.py::test_ok] }]");
    project.write("tests/test_b.py", "def test_b(): pass");
    for (flags, expected) in [
        (
            "",
            "tests/test_a.py::TestGroup::test_inside tests/test_a.py::test_okay tests/test_b.py::test_b",
        ),
        ("--tag gpu --filter tests", "tests/test_a.py::test_okay"),
        ("--filter tests/test_a.py::TestGroup", "tests/test_a.py::TestGroup::test_inside"),
        ("--filter tests/test_b.py", "tests/test_b.py::test_b"),
    ] {
        let listed = project.run(&format!("list {flags}")).exits(0).stdout;
        assert_eq!(Vec::from_iter(listed.lines()).join(" "), expected);
    }
    project.run("explain 'tests/test_a.py::test_ok[3]'").exits(0).prints("disabled");
    project.run("run --tag gup").exits(3);
}

#[test]
fn a_file_that_cannot_be_collected_is_in_every_selection_until_it_is_disabled() {
    let project = with_tests(DEBIAN, COUNTED, "");
    project.write("tests/test_broken.py", "def (").write("pytest.ini", "[pytest]\naddopts = -x");
    project.write("tests/test_later.py", "def test_later(): pass");
    project.run("list").exits(0).prints("test_later");
    for flags in ["--tag gpu", "--filter '*okay'"] {
        project.run(&format!("run {flags}")).exits(1).prints("SyntaxError");
    }
    let config = project
        .read("wavegate.yml")
        .replace("kind:", "disabled: [{ tests: ['*broken.py'] }], kind:");
    project.write("wavegate.yml", config).run("run").exits(0);
}

#[test]
fn a_collection_error_fails_no_other_tests_process() {
    let bad_class = "def test_a(): pass\nclass TestB:\n  @pytest.mark.parametrize('x', [1])\n  def test_b(self): pass";
    let project = with_tests(DEBIAN, bad_class, "disabled: [{ tests: ['*TestB', '*broken.py'] }]");
    project.write("tests/test_broken.py", "import missing_module");
    let config = project.read("wavegate.yml").replace("binaries: tests", "binaries: tests/*.py");
    project.write("wavegate.yml", config).run("run").exits(0).prints("1 passed");
}

#[test]
fn a_collection_that_is_cut_short_is_not_green() {
    for (source, message) in [
        ("import os; os._exit(0)", "in or after tests/test_b.py"),
        ("import os; os.abort()", "crashed with SIGABRT"),
    ] {
        let project = with_tests(DEBIAN, COUNTED, "");
        project.write("tests/test_b.py", source).run("run").exits(3).prints(message);
    }
    let leaving =
        "import pytest\ndef pytest_collection_modifyitems(): pytest.exit('no GPU', returncode=0)";
    with_tests(DEBIAN, COUNTED, "").write("tests/conftest.py", leaving).run("run").exits(3);
    with_tests("no-python", COUNTED, "").run("doctor").exits(3).prints("no-python is missing");
}

#[test]
fn no_retry_erases_a_shared_fixtures_failed_tear_down() {
    let source = "
LIVE = []
@pytest.fixture(scope='session', autouse=True)
def leak_check():
    yield
    assert len(LIVE) < 2
def test_a(): LIVE.append(1)
def test_b(): LIVE.append(1)
def test_c(): pass";
    let outcome = with_tests(DEBIAN, source, "").run("run --retries 1 --format json").exits(1);
    assert_eq!(statuses(&outcome), "a: passed, b: passed, c: failed");
}

#[test]
fn a_run_that_calls_no_test_is_not_green() {
    for flag in ["--collect-only", "--setup-only"] {
        let project = with_tests(
            DEBIAN,
            "def test_a(): pass\ndef test_b(): pass",
            &format!("args: [{flag}]"),
        );
        assert_eq!(statuses(&project.run("run --format json").exits(3)), "a: not-run, b: not-run");
    }
}

const BY_DEVICE: &str = "
DEVICES = os.environ.get('HIP_VISIBLE_DEVICES', '0,1').split(',')
@pytest.mark.parametrize('size', [1, 64])
@pytest.mark.parametrize('device', ['card' + each for each in DEVICES])
def test_a(device, size): pass
@pytest.mark.parametrize('device', ['card' + each for each in DEVICES])
def test_b(device): pass
";

#[test]
fn ids_may_differ_between_shards_and_from_history() {
    let mut project = with_tests(DEBIAN, BY_DEVICE, "");
    project.run("plan --shards 2 --out plan.json").exits(0);
    for (shard, machine) in [(1, "A"), (2, "B")] {
        project.env("HIP_VISIBLE_DEVICES", machine);
        project.run(&format!("run --plan plan.json --shard {shard}/2")).exits(0);
    }
    project.run("report").exits(0).prints("3 passed");
    project.run("history record --history h.db").exits(0);
    project.env("HIP_VISIBLE_DEVICES", "C");
    assert_eq!(
        project.run("run --history h.db --format json").exits(0).json()["vanished"],
        json!([])
    );
}

#[test]
fn ids_may_differ_between_gpus_and_no_instance_is_left_out() {
    let suite = format!("s: {{ kind: pytest, binaries: tests, python: {DEBIAN}, isolate: true }}");
    let project = Project::with_gpus(&["gfx942"; 2], "", &suite);
    let peers = "@pytest.mark.multi_gpu\n@pytest.mark.parametrize('device', DEVICES)\n\
                 def test_peers(device): assert device == '0'";
    project.write("tests/test_a.py", format!("import os, pytest\n{BY_DEVICE}\n{peers}"));
    let outcome = project.run("run --format json").exits(1);
    assert_eq!(
        statuses(&outcome),
        "a[card0-1]: passed, a[card0-64]: passed, b[card0]: passed, peers[0]: failed"
    );
    outcome.prints("it ran as tests/test_a.py::test_peers[1]");
}

#[test]
fn printed_skips_and_ranks_are_laid_at_the_right_test() {
    let source = "def test_a(): pass\ndef test_b(): print('Skipped test due to memory')\n\
                  def test_c(): assert 'SECOND' not in os.environ\ndef test_d(): pass";
    let project = with_tests(DEBIAN, source, "output: { skip: due to }, wrapper: ./ranks");
    project.script("ranks", r#"SECOND=1 "$@" & "$@"; wait $!"#);
    assert_eq!(
        statuses(&project.run("run --format json").exits(1)),
        "a: passed, b: skipped, c: failed, d: passed"
    );
}

#[test]
fn init_finds_tests_and_passes_over_launchers() {
    let project = Project::new();
    project
        .write("python/tests/test_a.py", "def test_a(): pass")
        .write("ci/test_hip.py", "print('launch')");
    project.write("venv/lib/site-packages/test_b.py", "def test_b(): pass");
    project.run("init").exits(0).warns("found 1 suite: pytest");
    assert!(project.read("wavegate.yml").contains("kind: pytest\n    binaries: python/tests\n"));
}

#[test]
#[ignore = "needs `make suites`"]
fn xdist_reruns_and_subtests_hide_nothing() {
    let source = "
def test_a(subtests):
    with subtests.test(): assert False
def test_b(subtests):
    with subtests.test(): pytest.skip()
@pytest.mark.flaky(reruns=1)
def test_c(tries=[]):
    tries.append(1)
    assert len(tries) == 2
@pytest.mark.flaky(reruns=1)
def test_d(): assert False
";
    let project = with_tests(&python_tool("python"), source, "args: [-n, 2]");
    assert_eq!(
        statuses(&project.run("run --format json").exits(1)),
        "a: failed, b: skipped, c: flaky, d: failed"
    );
}

fn pyopencl() -> (Project, String) {
    let (python, files) = (python_tool("python"), "test/test_wrapper.py test/test_enqueue_copy.py");
    let binaries = files.replace(' ', ", ");
    let project = Project::with_suites(&format!(
        "s: {{ kind: pytest, binaries: [{binaries}], python: {python} }}"
    ));
    project.shell(&format!("cp -r {:?} .", tools().join("python-suites/pyopencl/test"))).exits(0);
    (project, format!("{python} -m pytest -v {files}"))
}

#[test]
#[ignore = "needs `make suites`"]
fn part_of_pyopencls_tests_agrees_with_pytest() {
    let (project, pytest) = pyopencl();
    let words = [
        (" PASSED", "passed"),
        (" XPASS", "passed"),
        (" SKIPPED", "skipped"),
        (" XFAIL", "skipped"),
        (" FAILED", "failed"),
    ];
    let status = |line: &str| {
        words
            .iter()
            .find_map(|(word, status)| Some(format!("{}: {status}", line.split_once(word)?.0)))
    };
    let own = project.shell(&pytest).stdout;
    let mut expected =
        Vec::from_iter(own.lines().filter(|line| line.starts_with("test/")).filter_map(status));
    expected.sort();
    assert!(expected.len() > 40, "{own}");
    assert_eq!(project.run("run --format json").statuses(), expected);
}

#[test]
#[ignore = "needs `make suites`"]
fn without_a_device_pyopencl_is_not_green() {
    let (mut project, _) = pyopencl();
    // Its wheel has an OpenCL loader of its own, which also looks in the system's folder.
    project.env("POCL_DEVICES", "none");
    let no_device = project.run("run --filter '*enqueue_copy*'");
    assert!(matches!(no_device.code, Some(1 | 3)), "{no_device:?}");
    project.without_an_opencl_driver().run("run").exits(1).prints("could not be collected");
}

#[test]
fn a_shared_fixtures_tear_down_is_no_flake_though_the_last_test_fails_too() {
    let project =
        Project::with_suites("s: { kind: pytest, binaries: test_a.py, python: /usr/bin/python3 }");
    project.write(
        "test_a.py",
        "import pytest
held = []
@pytest.fixture(scope='session', autouse=True)
def device(): yield; assert len(held) < 2, 'leaked'
def test_a(): held.append(1)
def test_b(): held.append(1); assert len(held) == 1",
    );
    project.run("run").exits(1).prints("leaked");
}
