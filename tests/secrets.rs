//! A secret reaches no log, journal or report, by whatever way it comes and however it is handled.

use crate::support::Project;

const SECRET: &str = "q7Zk'41xW\"pL0vN9rTb3mHy8cE5dGf2sJu6aXo";

/// Runs the project, and looks for any ten characters of the secret in all that comes of it.
#[track_caller]
fn assert_hidden(project: &Project, secret: &str) {
    let run = project.run("run --verbose");
    assert!(matches!(run.code, Some(1 | 3)), "{run:#?}");
    let mut seen = run.stdout + &run.stderr;
    for format in ["json", "markdown", "junit", "html"] {
        seen += &project.run(&format!("report --format {format}")).stdout;
    }
    seen += &project.shell("find wavegate-results -type f | xargs cat").exits(0).stdout;
    assert!(seen.contains("***"), "{seen}");
    for start in 0..=secret.len() - 10 {
        let part = &secret[start..start + 10];
        assert!(!seen.contains(part), "`{part}` is in:\n{seen}");
    }
}

fn failing_script(script: &str, settings: &str) -> Project {
    let mut project =
        Project::with_suites(&format!("s: {{ kind: command, tests: {{ t: [./t] }}, {settings} }}"));
    project.script("t", &format!("{script}; exit 1"));
    project.env("API_TOKEN", SECRET);
    project
}

#[test]
fn it_is_hidden_when_a_test_cuts_wraps_or_colours_it() {
    for script in [
        r#"echo "$API_TOKEN" | cut -c 3-25"#,
        r#"echo "$API_TOKEN" | fold -w 7"#,
        r#"echo "$API_TOKEN" | sed 's/....../&\x1b[31m/g'"#,
    ] {
        assert_hidden(&failing_script(script, ""), SECRET);
    }
}

#[test]
fn it_is_hidden_in_the_reproduce_command() {
    assert_hidden(&failing_script("true", "args: ['${API_TOKEN}']"), SECRET);
}

#[test]
fn it_is_hidden_in_a_tests_name() {
    let mut project = Project::with_faults("catch2", &[&format!("fail {SECRET}")], "");
    assert_hidden(project.env("API_TOKEN", SECRET), SECRET);
}

#[test]
fn it_may_come_from_a_ctest_property_a_set_up_or_any_url_in_a_variable() {
    let secret = "Zk41xWpL0vN9rTb3";
    let project = Project::with_suites("s: { kind: ctest, binaries: . }");
    project.script("t", "echo $DB_PASSWORD; exit 1").write(
        "CTestTestfile.cmake",
        format!(
            "add_test(t ./t)\nset_tests_properties(t PROPERTIES ENVIRONMENT DB_PASSWORD={secret})"
        ),
    );
    assert_hidden(&project, secret);

    let project = failing_script("echo $DB_PASSWORD", "setup: [./log-in]");
    project
        .script("log-in", &format!(r#"echo "export DB_PASSWORD={secret}" | tee "$WAVEGATE_ENV""#));
    assert_hidden(&project, secret);

    let mut project = failing_script("echo $MIRRORS", "");
    project.env("MIRRORS", format!("https://a.example/x https://me:{secret}@b.example/y"));
    assert_hidden(&project, secret);
}

#[test]
fn a_password_that_is_a_word_does_not_change_which_test_the_config_names() {
    let settings = "disabled: [{ tests: '*.fail_postgres' }]";
    let mut project = Project::with_faults("gtest", &["a", "fail_postgres"], settings);
    project.env("DB_PASSWORD", "postgres").run("run").exits(0).prints("1 excluded");
}

#[test]
fn list_and_explain_print_no_name_as_a_workflow_command() {
    let project = Project::with_faults("catch2", &["::error::x", "a ##[error]y"], "");
    for command in ["list", "explain '*'"] {
        let printed = project.run(command).exits(0).stdout;
        assert!(printed.contains("error"), "{printed}");
        let is_a_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
        assert!(!printed.lines().any(is_a_command), "{printed}");
    }
}
