//! The page's sections for what history and audits add.

use super::open;
use crate::support::Project;

const KERNEL: &str = "transpose_tiles_through_local_memory_with_padding";

#[test]
#[ignore = "needs Chromium and Firefox"]
fn a_slowdown_has_its_spread_and_its_line_and_a_phone_shows_the_kernels_name() {
    let project = Project::with_suites(
        "s: { kind: command, tests: { launch: [./app] }, profile: { tool: self } }",
    );
    let trace = format!("Kernel_Name,Start_Timestamp,End_Timestamp\n{KERNEL},0,$(cat time)");
    project.script("app", &format!("echo \"{trace}\" >$WAVEGATE_PROFILE_DIR/kernel_trace.csv"));
    for time in ["980", "1000", "1020"] {
        project.write("time", time).run("run").exits(0);
        project.run("history record --history h.db").exits(0);
    }
    project.write("time", "2000").run("run --history h.db").exits(0);

    for mut browser in open(&project, "--history h.db", 0) {
        assert_eq!(browser.texts("#lists section:not([hidden]) h2"), ["Slowdowns"]);
        assert!(browser.texts("#lists li")[0].ends_with("against 1.00 µs ± 3.0% over 3 runs"));
        assert_eq!(browser.texts(".trend.failed .name"), [format!("{KERNEL} in launch")]);
        assert!(
            browser.each(
                ".trend polyline",
                "it.points.length === 4 && it.points[3].y < it.points[2].y"
            )
        );
        assert!(browser.each(".trend line", "it.y1.baseVal.value === it.nextSibling.points[1].y"));
        assert_eq!(browser.texts("#tests .strip .passed").len(), 3);

        browser.resize(390, 844);
        assert!(
            browser
                .each(".kernels tbody th", "it.scrollWidth <= it.clientWidth && box.width > 300")
        );
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);
        browser.has_no_complaints();
    }
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn an_audit_lists_the_disabled_tests_that_pass() {
    let project = Project::with_faults("catch2", &["mended", "fail"], "disabled: [{ tests: '*' }]");
    project.run("run --audit=2").exits(0);
    for mut browser in open(&project, "", 0) {
        assert_eq!(
            browser.texts("#lists section:not([hidden]) h2"),
            ["Disabled tests that now always pass"]
        );
        assert_eq!(
            browser.texts("#lists li"),
            ["mended passed 2 times on cpu_linux; change wavegate.yml:2"]
        );
        assert!(browser.texts("#causes button").is_empty());
    }
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn vanished_tests_are_listed_and_a_long_list_unfolds() {
    let names = Vec::from_iter((1..=8).map(|number| format!("test_{number}")));
    let project =
        Project::with_faults("catch2", &Vec::from_iter(names.iter().map(String::as_str)), "");
    project.run("run").exits(0);
    project.run("history record --history h.db").exits(0);
    project.fixture("catch2", "bin/faults", &["test_1"]).run("run").exits(0);

    for mut browser in open(&project, "--history h.db", 0) {
        assert_eq!(
            browser.texts("#lists section:not([hidden]) h2"),
            ["Ran on the base branch, and not here"]
        );
        assert_eq!(browser.texts("#lists li")[0], "test_2 is absent on cpu_linux");
        browser.click("#lists .more");
        assert_eq!(browser.texts("#lists li").len(), 7);
    }
}
