//! Google Benchmark, and the metrics that any command prints.

use serde_json::Value;

use crate::support::Project;

const END: &str = "/iterations:2/manual_time";

fn benchmarks(settings: &str) -> Project {
    let project =
        Project::with_suites(&format!("s: {{ kind: benchmark, binaries: bin, {settings} }}"));
    project.fixture("benchmark", "bin/bench", &[]);
    project
}

/// As `name value unit`.
fn metrics(test: &Value) -> Vec<String> {
    let line = |it: &Value| {
        format!("{} {:.4} {}", it["name"], it["value"].as_f64().unwrap(), it["unit"])
            .replace('"', "")
    };
    test["measured"]["metrics"].as_array().into_iter().flatten().map(line).collect()
}

#[test]
#[ignore = "needs `make suites`"]
fn an_error_fails_though_the_program_exits_0() {
    let project = benchmarks("");
    let own = project.shell("bin/bench --benchmark_filter=-crashes").exits(0).stdout;
    let report = project.run("run --format json").exits(1).json();
    let tests = report["tests"].as_array().unwrap();
    // The crash is silent, and the library's preamble is not its last words.
    assert!(tests.iter().all(|test| test["failure"]["clue"].is_null()), "{report:#}");
    assert_eq!(
        tests.len(),
        project.shell("bin/bench --benchmark_list_tests").stdout.lines().count()
    );
    for test in tests {
        let name = test["name"].as_str().unwrap();
        let lines = Vec::from_iter(own.lines().filter(|line| line.starts_with(name)));
        let has_an_error = lines.iter().any(|line| line.contains("ERROR OCCURRED"));
        let expected = match (lines.is_empty(), has_an_error) {
            (true, _) => "crashed",
            (false, true) => "failed",
            (false, false) => "passed",
        };
        assert_eq!(test["status"], expected, "{name}");
    }
}

#[test]
#[ignore = "needs `make suites`"]
fn repetitions_and_units_give_one_time_and_rates_are_metrics() {
    let project = benchmarks("args: ['--benchmark_filter=-err|crash', --benchmark_format=csv]");
    let outcome = project.run("run --format json").exits(0);
    for test in outcome.json()["tests"].as_array().unwrap() {
        assert_eq!(metrics(test)[0], "result 100000.0000 ns", "{test}");
    }
    assert_eq!(
        metrics(&outcome.test(&format!("with_rates{END}")))[1..],
        ["bytes_per_second 10000000.0000 B/s", "flops done 20000000.0000 1/s", "latency 0.0001 s"]
    );
}

#[test]
#[ignore = "needs `make suites`"]
fn what_else_a_program_prints_is_no_benchmark_and_init_finds_it() {
    let project = Project::with_suites("s: { kind: benchmark, binaries: start }");
    project.fixture("benchmark", "build/bench", &[]);
    project.script(
        "start",
        r#"echo "[device] free: $$"; printf 'ready '; exec build/bench --benchmark_filter=^timed "$@""#,
    );
    project.run("run").exits(0).prints("1 passed");
    project.shell("rm wavegate.yml");
    project.run("init").exits(0);
    assert!(project.read("wavegate.yml").contains("kind: benchmark"));
}

fn printing(output: &str, expressions: &str) -> Project {
    let project = Project::with_suites(&format!(
        "s: {{ kind: command, tests: {{ t: [cat, out] }}, slowdown: fail, output: {{ metrics: {expressions} }} }}"
    ));
    project.write("out", output);
    project
}

const ON_A_LINE: &str = r"'(?<name>\w+): (?<value>\S+) (?<unit>\S+)'";

#[test]
fn a_command_prints_its_metrics() {
    let table = r"['(?<unit>MBytes/sec)', '^(?<name>Copy|Dot) +(?<value>\S+)']";
    for (output, expressions, expected) in [
        ("a: 2 ms\r\n\x1b[1mb: 3e1 GB/s\x1b[0m", ON_A_LINE, &["a 2.0000 ms", "b 30.0000 GB/s"][..]),
        ("a: 1 s\na: 9 s\na: 2 s\n", ON_A_LINE, &["a 2.0000 s"]),
        (
            "Function MBytes/sec\nCopy 5\nDot 6\n",
            table,
            &["Copy 5.0000 MBytes/sec", "Dot 6.0000 MBytes/sec"],
        ),
    ] {
        let outcome = printing(output, expressions).run("run --format json").exits(0);
        assert_eq!(metrics(&outcome.test("t")), expected);
    }
}

#[test]
fn a_mistake_in_a_metric_is_named() {
    printing("a: 2 knots", ON_A_LINE)
        .run("run")
        .exits(1)
        .prints("unknown unit `knots`")
        .prints("GB/s");
    printing("a: 1,024 ms", ON_A_LINE).run("run").exits(1).prints("`1,024`, which is no number");
    printing("", r"'(?<value>\d+)'").run("run").exits(2).warns("group named `unit`");
}

#[test]
fn a_baseline_holds_until_a_recorded_run_confirms_a_change() {
    let project = printing("", ON_A_LINE);
    let run = |times: &[u32]| {
        let lines =
            times.iter().enumerate().map(|(number, time)| format!("k{number}: {time} us\n"));
        project.write("out", String::from_iter(lines)).run("run --history h.db")
    };
    let record = || project.run("history record --history h.db").exits(0);
    for _ in 0..20 {
        run(&[100; 8]).exits(0);
        record();
    }
    let in_milliseconds = |time| String::from_iter((0..8).map(|it| format!("k{it}: {time} ms\n")));
    project.write("out", in_milliseconds(0.1)).run("run --history h.db").exits(0);
    record();
    project.write("out", in_milliseconds(100.0)).run("run --history h.db").exits(3);
    run(&[100; 7]).exits(1).prints("k7");
    run(&[10_000; 8]).exits(3).prints("either the machine or the code");
    run(&[1000, 1000, 1000, 1000, 1000, 100, 100, 100]).exits(1);
    for _ in 0..25 {
        run(&[108, 100, 100, 100, 100, 100, 100, 100]).exits(0);
        record();
    }
    let slower = [116, 100, 100, 100, 100, 100, 100, 100];
    run(&slower).exits(1).prints("16% slower");
    record();
    run(&slower).exits(0);
}
