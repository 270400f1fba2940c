//! `kind: piglit`: Debian's piglit beside its own runner, and scripts for what that never prints.

use crate::support::Project;

const ROOT: &str = "/usr/lib/x86_64-linux-gnu/piglit";
/// Quick ones, with every status that PoCL gives. `benches/suites.py` has a larger sample.
const SAMPLE: [&str; 5] =
    ["api@clget*", "api@clcreate*", "custom@*", "program@build@fail@*", "program@execute@amdgcn*"];

/// A root whose `cl` profile has a test for each script, in which `say` prints a line of results.
fn with_scripts(scripts: &[(&str, &str)]) -> Project {
    let project = Project::with_suites("s: { kind: piglit, binaries: piglit }");
    let mut tests = String::new();
    for (name, script) in scripts {
        project.script(
            &format!("piglit/bin/{name}"),
            &format!("say() {{ echo \"PIGLIT: {{$1}}\"; }}\n{script}"),
        );
        tests += &format!(
            r#"<Test type="cl" name="{name}"><option name="command" value="['{name}']" /></Test>"#
        );
    }
    project.write("piglit/tests/cl.xml", format!("<PiglitTestList>{tests}</PiglitTestList>"));
    project
}

#[test]
fn a_result_is_the_worst_of_subtests_result_line_and_exit() {
    let project = with_scripts(&[
        (
            "a",
            r#"printf partial; say '"subtest": {"x" : "pass"}'; say '"subtest": {"y" : "skip"}'; say '"result": "pass" '"#,
        ),
        ("b", r#"say '"subtest": {"x" : "pass"}'; say '"result": "fail"'"#),
        (
            "c",
            r#"say '"subtest": {"x" : "fail"}'; say '"subtest": {"x" : "pass"}'; say '"subtest": {"y" : "warn"}'; say '"result": "pass"'"#,
        ),
        ("d", r#"say '"subtest": {"x" : "pass"}'; say '"result": "pass"'; exit 1"#),
        ("e", r#"echo Could not find platform; echo '# Result:'; say '"result": "warn"'"#),
        ("f", r#"say '"enumerate subtests": ["x", "y"]'; say '"subtest": {"x" : "pass"}'"#),
        ("g", r#"say '"enumerate subtests": ["x"]'; echo no images; say '"result": "skip"'"#),
        ("h", r#"say '"subtest": {"x" : "skip"}'; say '"result": "pass"'"#),
        ("i", r#"say '"result": "pass"'; kill -SEGV $$"#),
        ("j", r#"say '"subtest": {"a "b"" : "fail"}'; say '"result": "pass"'"#),
        ("k", r#"say '"subtest": {"a "b"" : "pass"}'; say '"result": "pass"'"#),
        ("l", r#"say '"subtest": {"a "b"" : "skip"}'; say '"result": "pass"'"#),
    ]);
    let outcome = project.run("run --format json").exits(1);
    let expected = "a: passed, b: failed, c: failed, d: failed, e: failed, f: crashed, \
                    g: skipped, h: skipped, i: crashed, j: failed, k: passed, l: skipped";
    assert_eq!(outcome.statuses().join(", "), expected);
    assert_eq!(outcome.test("c")["reason"], "2 of 2 subtests did not pass: x, y (warn)");
    assert_eq!(outcome.test("e")["reason"], "its result is `warn`: Could not find platform");
    assert!(outcome.test("f")["reason"].as_str().unwrap().ends_with("y (notrun)"));
}

#[test]
fn a_profile_that_cannot_be_run_whole_is_refused() {
    let gl = r#"<PiglitTestList><Test type="gl" name="spec@a"/></PiglitTestList>"#;
    for (profile, message) in [
        (gl, "only OpenCL tests can be run"),
        (r#"<PiglitTestList count="2"></PiglitTestList>"#, "it counts 2 tests, and has 0"),
        (&gl[..50], "cl.xml cannot be read"),
    ] {
        with_scripts(&[]).write("piglit/tests/cl.xml", profile).run("run").exits(3).prints(message);
    }
}

#[test]
fn init_finds_a_root() {
    let project = with_scripts(&[("a", r#"say '"result": "pass"'"#)]);
    project.shell("rm wavegate.yml; gzip piglit/tests/cl.xml").exits(0);
    project.run("run --binaries piglit --runner amd_linux --gpus 0").exits(0);
    project.run("init").exits(0).warns("found 1 suite: piglit");
    project.run("run").exits(0).prints("1 passed");
}

fn sample() -> Project {
    let tier = format!("tiers: {{ sample: {{ tests: {SAMPLE:?} }} }}");
    Project::with_suites(&format!("s: {{ kind: piglit, binaries: {ROOT}, {tier} }}"))
}

#[test]
#[ignore = "needs `make suites`"]
fn a_sample_agrees_with_piglit_run() {
    let project = sample();
    let filters = SAMPLE.map(|glob| format!("-t '^{}'", glob.trim_end_matches('*'))).join(" ");
    let read = "import bz2; print(bz2.open('own/results.json.bz2', 'rt').read())";
    let own = project
        .shell(&format!("piglit run -1 {filters} cl own >&2; /usr/bin/python3 -c \"{read}\""));
    let mut expected = Vec::new();
    for (name, test) in own.exits(0).json()["tests"].as_object().unwrap() {
        let has_a_result_line = test["returncode"] == 0 || test["returncode"] == 1;
        let status = match test["result"].as_str().unwrap() {
            "pass" => "passed",
            "skip" => "skipped",
            // The one difference: piglit says `fail` where the driver calls exit.
            "fail" if has_a_result_line => "failed",
            "fail" | "crash" => "crashed",
            other => panic!("{name}: {other}"),
        };
        expected.push(format!("{name}: {status}"));
    }
    expected.sort();
    let mut statuses = project.run("run --tier sample --format json").statuses();
    statuses.retain(|line| !line.ends_with(": excluded"));
    assert_eq!(statuses, expected);
    for status in ["passed", "skipped"] {
        assert!(statuses.iter().any(|line| line.ends_with(status)), "none {status}");
    }
}

#[test]
#[ignore = "needs `make suites`"]
fn accept_turns_it_green_and_each_sort_of_difference_red_again() {
    const FILE: &str = "expected/cpu_linux.txt";
    const RUN: &str = "run --tier sample --jobs 2";
    let project = sample();
    project.write("wavegate.yml", project.read("wavegate.yml") + "expected: expected");
    project.run(RUN).exits(1);
    project.run("accept").exits(0);
    project.run(RUN).exits(0).prints("as expected");

    let accepted = project.read(FILE);
    let mut lines = Vec::from_iter(accepted.lines().map(str::to_owned));
    let mut take = |status: &str| {
        let position = lines.iter().position(|line| line.contains(status));
        lines.remove(position.expect(status))
    };
    let [_newly_failing, _newly_skipped, other] =
        [" failed ", " skipped", " failed "].map(&mut take);
    lines.push(other + " and more");
    lines.push("s piglit api@clgetplatformids failed".to_owned());
    lines.push("s piglit api@clgetnothing failed".to_owned());
    project.write(FILE, lines.join("\n")).run(RUN).exits(1).prints(
        "failed: 1 newly failing, 1 failing in another way, 1 newly skipped, 1 fixed, 1 gone",
    );
    project.run("accept").exits(0);
    assert_eq!(project.read(FILE), accepted);
}

#[test]
#[ignore = "needs `make suites`"]
fn without_a_driver_it_is_not_green() {
    let mut project = sample();
    project.without_an_opencl_driver().run("run --tier sample").exits(1);
    project.run("run --filter 'custom@*'").exits(3).prints("nothing passed: 4 skipped");
}
