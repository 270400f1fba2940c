//! The page when results are missing, excused or of another attempt.

use super::large::IS_IN_VIEW;
use super::{NAMES, open};
use crate::support::Project;

const OPEN: &str = "details[open] .name";

#[test]
#[ignore = "needs Chromium and Firefox"]
fn a_link_finds_its_test_in_an_open_tab_and_in_a_later_attempt() {
    let passes = Vec::from_iter((0..60).map(|number| format!("pass_{number}")));
    let mut tests = Vec::from_iter(passes.iter().map(String::as_str));
    tests.extend(["once", "segv", "fail"]);
    let project = Project::with_faults("catch2", &tests, "isolate: true");
    project.run("run --out later --blame-time 0s").exits(1);
    project.shell("mv later first").exits(0);
    project.run("run --out later --blame-time 0s").exits(1);
    let later = project.run("report later --format html").exits(1).stdout;
    project.write("later.html", later);

    for mut browser in open(&project, "first", 1) {
        let plain = browser.address();
        let mut link_to = |name: &str| {
            browser.load(&plain);
            browser.click(&format!("details[data-id$='/{name}'] summary"));
            browser.wait_for("location.hash.includes('open')");
            browser.address()
        };
        let (to_fail, to_once) = (link_to("fail"), link_to("once"));
        browser.click("#causes button:last-child");
        let (to_a_cause, of_that_cause) = (browser.address(), browser.texts(NAMES));

        browser.load(&plain);
        browser.eval("scrollTo(0, document.body.scrollHeight)");
        browser.0.navigate(&to_fail);
        browser.wait_for("document.querySelector('details[open]') !== null");
        assert_eq!(browser.texts(OPEN), ["fail"]);
        assert!(browser.each("details[open] summary", IS_IN_VIEW));

        // It has passed since, and so is on another page, or hidden by the link's filter.
        for (link, name) in [(&to_fail, "fail"), (&to_once, "once")] {
            for filter in ["", "&status=failed"] {
                browser.load(&(link.replace("report.html", "later.html") + filter));
                assert_eq!(browser.texts(OPEN), [name]);
            }
        }
        browser.load(&to_a_cause.replace("report.html", "later.html"));
        assert_eq!(browser.texts(NAMES), of_that_cause);
    }
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn lost_excused_and_optional_results_look_like_what_they_are() {
    let project = Project::new();
    let config = "runners:
  half: { platform: cpu_linux, shards: 2 }
  lost: { platform: cpu_linux }
  spare: { platform: cpu_linux, required: false }
suites:
  found: { kind: catch2, binaries: bin/t, quarantine: [{ tests: fail, reason: r }] }
  listed: { kind: command, tests: { a: ['false'], b: ['false'] }, timeout: 1m }";
    project.write("wavegate.yml", config).fixture("catch2", "bin/t", &["fail", "pass"]);
    project.run("plan --out plan.json").exits(0);
    project.run("run --plan plan.json --runner half --shard 1/2").exits(1);
    project.run("run --plan plan.json --runner spare");

    for mut browser in open(&project, "", 1) {
        let cells = browser.texts("#grid td > *");
        for cell in ["half1 of 2 failed, 1 not-run", "lost2 not-run", "lostnot-run"] {
            assert!(cells.contains(&cell.to_owned()), "{cell} in {cells:?}");
        }
        assert!(browser.texts("#grid .excused").contains(&"spare1 excused".to_owned()));
        assert!(browser.each("#grid .failed", "it.title.startsWith('listed')"));

        browser.search("pass");
        assert_eq!(browser.texts("details[data-id='lost/found/pass'] .status"), ["not-run"]);
        browser.search("fail");
        let marks = browser.texts("details[data-id='spare/found/fail'] .mark");
        assert_eq!(marks, ["quarantined, not required"]);
        browser.has_no_complaints();
    }
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn the_grid_shows_the_problems_of_a_suite_and_counts_no_excluded_test() {
    let project = Project::with_suites(
        "gone: { kind: gtest, binaries: nowhere },
         doomed: { kind: gtest, binaries: bin/t, env: { FAULT_START_UP: doom } },
         plain: { kind: command, tests: { a: ['false'], other: ['true'] } }",
    );
    project.fixture("gtest", "bin/t", &["a", "b"]).run("run --filter *a --filter *b").exits(1);
    for mut browser in open(&project, "", 1) {
        let rows = browser.texts("#grid tbody tr");
        for row in ["gone / problemscpu_linux1 problem", "plaincpu_linux1 of 1 failed"] {
            assert!(rows.contains(&row.to_owned()), "{row} in {rows:?}");
        }
        assert!(browser.texts("#grid tr:has(.failed) th").contains(&"doomed / problems".into()));
        browser.has_no_complaints();
    }
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn a_link_past_the_last_page_shows_that_page_and_can_be_turned_back() {
    let tests = Vec::from_iter((0..60).map(|number| format!("pass_{number}")));
    let tests = Vec::from_iter(tests.iter().map(String::as_str));
    let project = Project::with_faults("gtest", &tests, "");
    project.run("run").exits(0);
    for mut browser in open(&project, "", 0) {
        let link = format!("{}#page=9", browser.address().trim_end_matches('#'));
        browser.load(&link);
        assert_eq!(browser.texts("#shown"), ["51–60 of 60"]);
        browser.click("#previous");
        assert_eq!(browser.texts("#shown"), ["1–50 of 60"]);
    }
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn our_own_backticks_are_set_as_code_and_a_tests_are_kept() {
    let project = Project::with_faults("catch2", &["once", "fail `x`"], "flaky: fail");
    project.run("run").exits(1);
    for mut browser in open(&project, "", 1) {
        assert_eq!(browser.texts("#problems code"), ["flaky: fail", "quarantine"]);
        assert!(!browser.texts("#problems").concat().contains('`'));
        assert_eq!(browser.texts("#causes .name"), ["fail `x`"]);
    }
}
