//! The real Nsight Systems. Without a GPU it finds no kernels.

use crate::support::{Project, tools};

fn under_nsys(tests: &str, settings: &str) -> Project {
    let mut project = Project::with_suites(&format!(
        "s: {{ kind: command, tests: {{ {tests} }}, profile: {{ tool: nsys }}, {settings} }}"
    ));
    project.look_first_in(&tools().join("conda/nsys"));
    project
}

#[test]
#[ignore = "needs nsys: scripts/install.sh nsys"]
fn the_environment_is_not_kept_and_a_daemon_is_not_waited_for() {
    let mut project =
        under_nsys("t: [sh, -c, 'setsid sleep 600 >/dev/null 2>&1 &']", "timeout: 1m");
    let outcome = project.env("DEPLOY_HOOK", "plain-looking-value").run("run --format json");
    assert_eq!(outcome.test("t")["status"], "passed");
    project.shell("ls wavegate-results/*/profiles/*/*.sqlite").exits(0);
    project.shell("grep -r plain-looking-value wavegate-results").exits(1);
}

#[test]
#[ignore = "needs nsys: scripts/install.sh nsys"]
fn a_hung_test_is_killed_at_its_limit_and_the_stacks_are_its_own() {
    let outcome = under_nsys("t: [sleep, '600']", "timeout: 5s").run("run --format json").exits(1);
    assert!(outcome.test("t")["failure"]["clue"].as_str().unwrap().contains("nanosleep"));
    assert!(!outcome.stdout.contains("left behind"), "{}", outcome.stdout);
}
