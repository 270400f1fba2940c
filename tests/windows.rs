//! The Windows build, under Wine, against Windows builds of the fault fixtures. Wine is not
//! Windows. `make windows` builds all three.

use std::fs::{self, File};
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Outcome, Project, built, tools};

/// A project whose runner is a Windows machine, with `bin/faults.exe` holding these tests.
fn project(fixture: &str, tests: &[&str], suite: &str) -> Project {
    let mut project = Project::new();
    let config = format!("runners:\n  cpu_windows:\nsuites:\n  faults: {{ {suite} }}\n");
    project.write("wavegate.yml", config.replace('\n', "\r\n"));
    project.write("bin/faults.cases", tests.join("\r\n"));
    std::os::unix::fs::symlink(
        built(&format!("windows/{fixture}.exe")),
        project.path("bin/faults.exe"),
    )
    .unwrap();
    project.env("WINEPREFIX", tools().join("wine-prefix").display());
    project.env("WINEDEBUG", "-all,err+all").env("WINEDLLOVERRIDES", "winedbg.exe=d");
    project
}

fn with_faults(fixture: &str, tests: &[&str], settings: &str) -> Project {
    project(fixture, tests, &format!("kind: {fixture}, binaries: bin/faults, {settings}"))
}

/// Prints into files, because Wine's own daemons would hold a pipe open.
fn wavegate(project: &Project, args: &str) -> Command {
    let mut command = project.command(tools().join("bin/wine"));
    command.arg(built("windows/wavegate.exe")).args(shlex::split(args).unwrap());
    let [stdout, stderr] =
        ["stdout", "stderr"].map(|name| File::create(project.path(name)).unwrap());
    command.stdout(stdout).stderr(stderr);
    command
}

fn outcome(project: &Project, status: std::process::ExitStatus) -> Outcome {
    Outcome { code: status.code(), stdout: project.read("stdout"), stderr: project.read("stderr") }
}

fn run(project: &Project, args: &str) -> Outcome {
    outcome(project, wavegate(project, args).status().unwrap())
}

fn eventually(project: &Project, what: &str, holds: impl Fn() -> bool) {
    for _ in 0..1200 {
        if holds() {
            return;
        }
        sleep(Duration::from_millis(50));
    }
    panic!("never: {what}\n{}\n{}", project.read("stdout"), project.read("stderr"));
}

/// Whether any process of the project's fixture is alive.
fn fixture_runs(project: &Project) -> bool {
    fs::read_dir("/proc").unwrap().flatten().any(|process| {
        let name = fs::read_to_string(process.path().join("comm")).unwrap_or_default();
        let dir = fs::read_link(process.path().join("cwd")).unwrap_or_default();
        name.trim() == "faults.exe" && dir.starts_with(project.root())
    })
}

#[test]
#[ignore = "needs Wine"]
fn a_plan_made_on_linux_runs_on_windows_and_is_reported_on_linux() {
    for fixture in ["catch2", "gtest"] {
        let tests = ["a", "fail", "marker", "segv", "skip", "exit", "z"];
        let project = with_faults(fixture, &tests, "");
        project.run("plan --out plan.json").exits(0);
        let there = run(&project, "run --plan plan.json --format json").exits(1);
        let here = project.run("report --plan plan.json --format json").exits(1);
        let marker = if fixture == "catch2" { "marker: skipped" } else { "marker: passed" };
        let expected = [
            "a: passed",
            "exit: crashed",
            "fail: failed",
            marker,
            "segv: crashed",
            "skip: skipped",
            "z: passed",
        ];
        assert_eq!(there.statuses(), expected, "{fixture}");
        assert_eq!(here.statuses(), expected, "{fixture}");
        assert!(!here.stdout.contains("\\r\\n"), "{}", here.stdout);
        let report = project.run("report").exits(1).prints("STATUS_ACCESS_VIOLATION (0xC0000005)");
        report.prints(r"cd 'bin'; & '.\faults.exe'");
    }
}

#[test]
#[ignore = "needs Wine"]
fn exe_is_optional_and_no_part_of_a_binarys_name() {
    for binaries in ["bin/faults", "bin/faults.exe", r"bin\faults", "bin", "bin/f*s"] {
        let project = project("gtest", &["a"], &format!("kind: gtest, binaries: '{binaries}'"));
        let test = run(&project, "run --format json").exits(0).test("Faults.a");
        assert_eq!(test["binary"], "faults", "{binaries}");
    }
    let project = project("gtest", &["a"], "kind: command, tests: { plain: [bin/faults] }");
    run(&project, "run").exits(0);
}

#[test]
#[ignore = "needs Wine"]
fn junit_a_wrapper_and_piglits_programs_have_windows_paths() {
    let junit =
        "kind: command, tests: { all: [bin/faults, '--gtest_output=xml:${WAVEGATE_JUNIT}'] }";
    let commands = project("gtest", &["a", "fail"], junit);
    let outcome = run(&commands, r"run --format json --wrapper 'C:\windows\system32\cmd.exe /c'");
    assert_eq!(outcome.exits(1).statuses(), ["a: passed", "fail: failed"]);

    let piglit = project("gtest", &["a"], "kind: piglit, binaries: .");
    let test = r#"<Test type="cl" name="t"><option name="command" value="['faults']"/></Test>"#;
    piglit.write("tests/cl.xml", format!("<PiglitTestList>{test}</PiglitTestList>"));
    // It has started, and is no piglit test.
    assert_eq!(run(&piglit, "run --format json").exits(1).statuses(), ["t: crashed"]);
}

#[test]
#[ignore = "needs Wine"]
fn a_manifest_with_crlf_is_read_on_windows() {
    let project = with_faults("catch2", &["a", "fail"], "manifests: manifests");
    let manifest =
        "unit:\r\n  a:\r\n    level: 0\r\n  fail:\r\n    level: 0\r\n    disabled: [windows]\r\n";
    project.write("manifests/unit/unit.yaml", manifest);
    assert_eq!(
        run(&project, "run --format json").exits(0).statuses(),
        ["a: passed", "fail: excluded"]
    );
    run(&project, "explain fail").exits(0).prints("disabled (manifests/unit/unit.yaml:6)");
}

#[test]
#[ignore = "needs Wine"]
fn a_time_out_kills_a_grandchild() {
    let suite = r"kind: command, timeout: 8s, tests: { parent: [cmd, /c, 'bin\faults.exe'] }";
    let project = project("gtest", &["hang"], suite);
    let mut process = wavegate(&project, "run --format json").spawn().unwrap();
    eventually(&project, "the grandchild starts", || fixture_runs(&project));
    assert_eq!(
        outcome(&project, process.wait().unwrap()).exits(1).statuses(),
        ["parent: timed-out"]
    );
    eventually(&project, "the grandchild is gone", || !fixture_runs(&project));
}

#[test]
#[ignore = "needs Wine"]
fn a_child_that_outlives_its_test_neither_blocks_the_run_nor_survives_it() {
    let suite = "kind: command, env: { FAULT_TRACE: bin/trace }, tests: { parent: [./parent.cmd] }";
    let project = project("gtest", &["hang"], suite);
    let script = "@start /b bin\\faults.exe\n:wait\n@if not exist bin\\trace goto wait\n";
    project.write("parent.cmd", script.replace('\n', "\r\n"));
    let mut process = wavegate(&project, "run").spawn().unwrap();
    eventually(&project, "the child hangs", || has_hung(&project));
    eventually(&project, "the child is gone", || !fixture_runs(&project));
    outcome(&project, process.wait().unwrap()).exits(0);
}

#[test]
#[ignore = "needs Wine"]
fn an_ntstatus_is_a_crash_and_any_other_status_a_failure() {
    let exit = |(name, status): (&str, u32)| {
        format!("{name}: [cmd, /c, exit, '{}']", status.cast_signed())
    };
    let tests = [("dll", 0xC000_0135), ("rare", 0xC000_0420), ("plain", 300), ("minus", u32::MAX)];
    let suite = format!("kind: command, tests: {{ {} }}", tests.map(exit).join(", "));
    let outcome = run(&project("gtest", &[], &suite), "run --format json").exits(1);
    assert_eq!(
        outcome.statuses(),
        ["dll: crashed", "minus: failed", "plain: failed", "rare: crashed"]
    );
    assert_eq!(outcome.test("dll")["reason"], "crashed with STATUS_DLL_NOT_FOUND (0xC0000135)");
    assert_eq!(outcome.test("dll")["cause"], "missing-library");
    assert_eq!(outcome.test("rare")["reason"], "crashed with NTSTATUS 0xC0000420");
}

#[test]
#[ignore = "needs Wine"]
fn killing_wavegate_kills_its_tests() {
    let project = with_faults("gtest", &["a", "hang"], "env: { FAULT_TRACE: trace }");
    let mut process = wavegate(&project, "run").spawn().unwrap();
    eventually(&project, "the test hangs", || has_hung(&project));
    assert!(fixture_runs(&project));
    process.kill().unwrap();
    process.wait().unwrap();
    eventually(&project, "the test is gone", || !fixture_runs(&project));
    project.run("report").exits(3).prints("shard 1/1 is unfinished: its job was killed");
}

fn has_hung(project: &Project) -> bool {
    fs::read_to_string(project.path("bin/trace")).is_ok_and(|trace| trace.contains("hang"))
}

/// Wine turns SIGINT into Ctrl-C. It has no signal for Ctrl-Break.
#[test]
#[ignore = "needs Wine"]
fn ctrl_c_leaves_a_whole_journal() {
    let project = with_faults("gtest", &["a", "hang", "z"], "env: { FAULT_TRACE: trace }");
    let mut process = wavegate(&project, "run --format json").spawn().unwrap();
    eventually(&project, "the test hangs", || has_hung(&project));
    project.shell(&format!("kill -INT {}", process.id())).exits(0);
    let outcome = outcome(&project, process.wait().unwrap()).exits(3).prints("cancelled by Ctrl-C");
    assert_eq!(outcome.statuses(), ["a: passed", "hang: not-run", "z: not-run"]);
    eventually(&project, "the test is gone", || !fixture_runs(&project));
}

/// Neither the tests that are wanted nor the others fit in a command line's 32,767 characters.
#[test]
#[ignore = "needs Wine"]
fn thousands_of_long_names_share_one_process() {
    let name =
        |number: usize| format!("long_{}_{number}_{}", "x".repeat(60), ["even", "odd"][number % 2]);
    let names: Vec<String> = (0..2000).map(name).collect();
    for fixture in ["catch2", "gtest"] {
        let project = with_faults(fixture, &Vec::from_iter(names.iter().map(String::as_str)), "");
        let statuses = run(&project, "run --filter *odd --format json").exits(0).statuses();
        assert_eq!(statuses.iter().filter(|status| status.ends_with("odd: passed")).count(), 1000);
        let journal = project.read("wavegate-results/cpu_windows-1of1/events.jsonl");
        assert_eq!(journal.matches("\"process\":1,\"worker\"").count(), 1000, "{fixture}");
    }
}

#[test]
#[ignore = "needs Wine"]
fn an_ocltst_module_is_a_dll_beside_the_program() {
    for module in ["oclperf", "liboclperf.so"] {
        let suite = format!("kind: ocltst, binaries: bin/ocltst.cmd, module: {module}");
        let project = project("gtest", &[], &suite);
        let script = "@echo off\necho %* >arguments\n\
            echo Module: oclperf (1 tests)\necho Copy\n\
            echo ##jenkins[testIgnored name='oclperf.Copy.0']\n\
            echo ##jenkins[testStarted name='oclperf.Copy.0']\n\
            echo Copy[  0] (GB/s) PASSED: GPU[0] T[0] [  0], 12.5\n\
            echo ##jenkins[testFinished name='oclperf.Copy.0']\n\
            echo ##jenkins[testSuiteFinished name='oclperf']\n";
        project.write("bin/ocltst.cmd", script.replace('\n', "\r\n")).write("bin/oclperf.dll", "");
        assert_eq!(run(&project, "run --format json").exits(0).statuses(), ["Copy[0]: passed"]);
        assert!(project.read("bin/arguments").contains(r"\bin\oclperf.dll"), "{module}");
    }
}

#[test]
#[ignore = "needs Wine"]
fn a_profile_is_checked_and_kept() {
    let suite = "kind: command, tests: { launch: [./app.cmd] }, profile: { tool: self }";
    let project = project("gtest", &[], suite);
    project.write("app.cmd", "@copy trace.csv %WAVEGATE_PROFILE_DIR%\r\n");
    project.write("trace.csv", "Kernel_Name,Start_Timestamp,End_Timestamp\r\nfill,1,51\r\n");
    run(&project, "run").exits(0);
    project
        .run("profile summary wavegate-results")
        .exits(0)
        .prints("\n1 dispatch of 1 kernel in 50 ns");
}
