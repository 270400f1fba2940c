//! lit, beside its own report.

use serde_json::Value;

use crate::support::{Project, python_tool};

const CONFIG: &str = r#"
import lit.formats, os
config.name = "suite"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest(execute_external=False)
config.test_exec_root = os.path.join(os.path.dirname(__file__), "..", "out")
config.available_features.add(lit_config.params.get("feature", "none"))
config.substitutions.append(("%root", os.path.join(os.path.dirname(__file__), "..")))
lit_config.parallelism_groups["device"] = 1
with open(os.path.join(os.path.dirname(__file__), "..", "loads"), "a") as loads:
    print(file=loads)
"#;

fn with(settings: &str, tests: &[(&str, &str)]) -> Project {
    let lit = python_tool("lit");
    let project =
        Project::with_suites(&format!("s: {{ kind: lit, binaries: t, lit: {lit}, {settings} }}"));
    project.write("t/lit.cfg.py", CONFIG);
    for (name, text) in tests {
        project.write(&format!("t/{name}.test"), format!("{text}\n"));
    }
    project
}

#[test]
#[ignore = "needs `make suites`"]
fn each_test_has_the_status_that_lit_gives_it() {
    let mut project = with(
        "args: [-Dfeature=fp64]",
        &[
            ("passes", "RUN: true"),
            ("in a/folder", "REQUIRES: fp64\nRUN: true"),
            (
                "fails",
                "RUN: echo fine\nRUN: sh -c 'echo \"error: wrong sum\" >&2; \\\nRUN: exit 3'",
            ),
            ("unsupported", "REQUIRES: fp128\nRUN: false"),
            ("xfail", "XFAIL: *\nRUN: false"),
            ("xpass", "XFAIL: *\nRUN: true"),
            ("unresolved", "no command"),
            ("retried", "ALLOW_RETRIES: 1\nRUN: sh -c 'rm %t || ! touch %t'"),
        ],
    );
    project.shell(&format!("{} -Dfeature=fp64 t -o own.json", python_tool("lit"))).exits(1);
    let outcome = project.env("LIT_FILTER", "passes").run("run --format json").exits(1);
    let own: Value = serde_json::from_str(&project.read("own.json")).unwrap();
    assert_eq!(own["tests"].as_array().unwrap().len(), outcome.statuses().len());
    for test in own["tests"].as_array().unwrap() {
        let expected = match test["code"].as_str().unwrap() {
            "PASS" | "XFAIL" => "passed",
            "FAIL" | "XPASS" => "failed",
            "UNSUPPORTED" => "skipped",
            "UNRESOLVED" => "not-run",
            "FLAKYPASS" => "flaky",
            other => panic!("{other}"),
        };
        assert_eq!(outcome.test(test["name"].as_str().unwrap())["status"], expected, "{test}");
    }
    let failure = &outcome.test("suite :: fails.test")["failure"];
    assert_eq!(
        failure["message"],
        "sh -c 'echo \"error: wrong sum\" >&2; exit 3'\nerror: wrong sum"
    );
    assert_eq!(failure["location"]["line"], 2);
    project.env("LIT_FILTER", ".").shell(failure["reproduce"].as_str().unwrap()).exits(1);
}

#[test]
#[ignore = "needs `make suites`"]
fn a_googletest_shard_goes_by_its_cases_and_namesakes_by_their_files() {
    let project = with("", &[]);
    let format = "lit.formats.GoogleTest('.', 'Tests')";
    project.write(
        "t/lit.cfg.py",
        CONFIG.replace("lit.formats.ShTest(execute_external=False)", format),
    );
    project.fixture("gtest", "t/SomeTests", &["skip"]).run("run").exits(3).prints("1 skipped");

    let project = with("", &[("a", "RUN: true")]);
    project.write("u/lit.cfg.py", CONFIG).write("u/a.test", "RUN: false\n");
    project.write(
        "wavegate.yml",
        project.read("wavegate.yml").replace("binaries: t", "binaries: [t, u]"),
    );
    project.run("run").exits(1).prints("1 passed");
}

#[test]
#[ignore = "needs `make suites`"]
fn the_config_is_not_loaded_for_each_test_and_a_hang_is_one_tests() {
    let names = Vec::from_iter((0..40).map(|number| format!("t{number}")));
    let mut tests = Vec::from_iter(names.iter().map(|name| (&**name, "RUN: true")));
    tests.push(("t20_hangs", "RUN: sleep 600"));
    let project = with("timeout: 2s", &tests);
    project.run("run").exits(1).prints("40 passed").prints("1 timed out");
    assert!(project.read("loads").len() < 10);
}

#[test]
#[ignore = "needs `make suites`"]
fn a_test_gets_the_suites_variables_and_a_group_takes_turns() {
    let alone = "RUN: mkdir %root/busy && sleep 0.1 && rmdir %root/busy";
    let project = with(
        "env: { SIZE: '4' }, isolate: true",
        &[("env", "RUN: sh -c '[ $SIZE = 4 ]'"), ("g/a", alone), ("g/b", alone), ("g/c", alone)],
    );
    project.write("t/g/lit.local.cfg", "config.parallelism_group = 'device'");
    project.run("run --jobs 4").exits(0).prints("4 passed");
}

#[test]
#[ignore = "needs `make suites`"]
fn a_test_is_pinned_whatever_lit_hides() {
    let show = "RUN: sh -c 'echo $GPU_DEVICE_ORDINAL$HIP_VISIBLE_DEVICES >> %root/seen'";
    let mut project = with("", &[("a", show)]);
    project.write("wavegate.yml", project.read("wavegate.yml").replace("cpu_linux", "amd_linux"));
    let pinned = "config.environment['HIP_VISIBLE_DEVICES'] = 'all'";
    project.write("t/lit.local.cfg", pinned).script(
        "tools/rocminfo",
        "for n in 1 2; do printf '*******\\nAgent %s\\n*******\\n  Name: gfx942\\n  Uuid: GPU-%s\\n  Device Type: GPU\\n' $n $n; done",
    );
    let tools = project.path("tools");
    project.look_first_in(&tools).run("run").exits(0);
    assert!(project.read("seen").trim().parse::<u32>().is_ok(), "{}", project.read("seen"));
}

#[test]
#[ignore = "needs `make suites`"]
fn a_config_that_reports_an_error_is_not_green_and_init_finds_the_site_config() {
    let project = with("", &[("a", "RUN: true")]);
    project.write("t/lit.local.cfg", "lit_config.error('no compiler')");
    project.run("run").exits(3).prints("no compiler");

    project.write("t/lit.site.cfg.py.in", "").write("build/t/lit.site.cfg.py", "");
    project.shell("rm wavegate.yml");
    project.run("init").exits(0);
    assert!(project.read("wavegate.yml").contains("kind: lit\n    binaries: build/t\n"));
}
