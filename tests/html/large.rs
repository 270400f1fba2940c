//! The page at the size of a real project's run.

use serde_json::json;

use super::browser::Browser;
use super::{FOCUSED, NAMES, open};
use crate::support::{Project, large_run};

pub const IS_IN_VIEW: &str = "box.top > -1 && box.bottom <= innerHeight";
/// Neither it nor anything around it hides a part of it, and the page does not scroll sideways.
const IS_WHOLE: &str = "box.width > 0 && box.right <= innerWidth && (function whole(part) {
    return part === document.body || (part.scrollWidth <= part.clientWidth + 1
        && part.scrollHeight <= part.clientHeight + 1 && whole(part.parentElement));
})(it)";

/// One test, since the run takes longer to make than any of these checks.
#[test]
#[ignore = "needs Chromium and Firefox"]
fn a_contributor_finds_their_way_in_a_large_run() {
    let project = large_run();
    for mut browser in open(&project, "--history h.db", 1) {
        let address = browser.address();
        for check in [
            the_first_screen_has_the_answer,
            the_address_keeps_the_view,
            a_search_finds_what_rows_show,
            chips_count_the_filtered_rows,
            a_filter_tells_of_the_matches_that_it_hides,
            the_keyboard_copies_and_closes,
            the_focus_is_kept_and_escape_leaves_the_history_alone,
            the_grid_and_timeline_are_whole,
            a_phone_shows_names_runners_and_marks,
        ] {
            browser.load(&address);
            check(&mut browser);
        }
        browser.has_no_complaints();
    }
}

fn the_first_screen_has_the_answer(browser: &mut Browser) {
    assert_eq!(
        browser.texts("h1"),
        ["wavegate failed: 32 new failures, 1 already failing on main, 12 flaky"]
    );
    assert_eq!(
        browser.texts("#causes strong")[1],
        "5 tests crashed: GPU memory access fault (2 runners)"
    );
    assert_eq!(browser.texts("#causes .lead")[1], "gpufault_1 new and 4 more");
    assert!(browser.each("h1, #shortcuts button, #causes button", IS_IN_VIEW));
    assert!(browser.each("section:not([hidden])", "box.width === byId('banner').offsetWidth"));
    assert!(browser.texts("#cost")[0].contains(" · longest: mi"));
    for (control, shown) in [
        ("#shortcuts [value=new]", "1–32 of 32"),
        ("#shortcuts [value=flaky]", "1–12 of 12"),
        ("#causes button:nth-child(2)", "1–10 of 10"),
    ] {
        browser.click(control);
        assert_eq!(browser.texts("#shown"), [shown]);
        assert!(browser.each("#tests details:first-child", IS_IN_VIEW));
    }
    browser.click("#shortcuts [value=base]");
    assert_eq!(browser.texts("#tests .mark"), ["fails on main"]);
    assert!(browser.each("#tests .strip i", "it.className === 'failed' && box.width > 0"));
}

fn the_address_keeps_the_view(browser: &mut Browser) {
    browser.choose("runner", "mi300");
    browser.search("gpufault");
    browser.press("Enter j Enter");
    browser.wait_for("location.hash.includes('open')");
    let view = "[byId('runner').value, byId('search').value, byId('shown').textContent,
        document.querySelector('details[open] .name')?.textContent]";
    let before = browser.eval(view);
    assert_eq!(json!([before[2], before[3].is_string()]), json!(["1–5 of 5", true]));

    browser.choose("runner", "mi200");
    browser.eval("history.back()");
    browser.wait_for("byId('runner').value === 'mi300'");
    assert_eq!(browser.eval(view), before);

    let address = browser.eval("location.href");
    browser.load(address.as_str().unwrap());
    assert_eq!(browser.eval(view), before);
    assert!(browser.each("details[open] summary", IS_IN_VIEW));
}

fn a_search_finds_what_rows_show(browser: &mut Browser) {
    for (text, shown) in [
        ("GPU memory access fault", "1–10 of 10"),
        ("node-2 mi200", "1–5 of 5"),
        ("spare", "1–50 of 2,470"),
        ("segv_1 .yaml: shard /hip new", "1–2 of 2"),
        ("Unit_hipMemcpy2DAsync_*", "1–50 of 213"),
        ("hipMemcpy2DAsync_*", "1–50 of 213"),
        ("fail_?", "1–27 of 27"),
    ] {
        browser.search(text);
        assert_eq!(browser.texts("#shown"), [shown], "{text}");
    }
    let exact = "Unit_hipMemcpy2DAsync_Host2PinnedMemory";
    browser.search(exact);
    assert_eq!(browser.texts(NAMES)[..3], [exact; 3]);
}

fn chips_count_the_filtered_rows(browser: &mut Browser) {
    browser.choose("runner", "mi200");
    browser.search("fail_");
    assert_eq!(browser.texts("#statuses button:not([hidden])"), ["10 failed", "1 excluded"]);
}

fn a_filter_tells_of_the_matches_that_it_hides(browser: &mut Browser) {
    browser.click("#shortcuts [value=new]");
    browser.search("skip_100");
    assert_eq!(browser.texts("#hidden"), ["The filters hide 3 matches. Drop the filters"]);
    browser.click("#hidden button");
    assert_eq!(browser.texts(NAMES), ["skip_100"; 3]);
    assert!(browser.each("#hidden", "it.hidden"));
}

fn the_focus_is_kept_and_escape_leaves_the_history_alone(browser: &mut Browser) {
    let is_seen = format!("{IS_IN_VIEW} && parseInt(getComputedStyle(it).outlineWidth) >= 2");
    browser.press("Tab Enter");
    browser.eval("document.querySelector('#narrowed button').focus()");
    browser.press("Enter");
    assert!(browser.each("summary:focus-visible", &is_seen));
    browser.eval("history.back()");
    browser.wait_for("location.hash.includes('only')");
    assert!(browser.each("summary:focus-visible", &is_seen));

    browser.press("/ f");
    let entries = browser.eval("history.length");
    browser.press("Escape Escape Enter Enter Escape Escape");
    assert_eq!(browser.eval("history.length"), entries);
}

fn the_keyboard_copies_and_closes(browser: &mut Browser) {
    let mut stops = 0;
    while browser.eval("document.activeElement.id") != "search" {
        browser.press("Tab");
        stops += 1;
        assert!(stops <= 4);
    }
    browser.search("segv_1");
    browser.press("Enter Enter");
    while browser.eval("document.activeElement.className") != "copy" {
        browser.press("Tab");
        stops += 1;
        assert!(stops <= 8);
    }
    browser.press("Enter");
    browser.wait_for("document.activeElement.textContent === 'Copied'");
    assert_eq!(
        browser.eval("navigator.clipboard.readText()"),
        browser.texts("details[open] .command")[0]
    );

    browser.press("Escape");
    assert!(browser.texts("details[open]").is_empty());
    assert_eq!(browser.texts(FOCUSED), ["segv_1"]);
    assert_eq!(browser.eval("byId('search').value"), "segv_1");
}

fn the_grid_and_timeline_are_whole(browser: &mut Browser) {
    assert_eq!(browser.texts("#grid thead th"), ["mi200", "mi300", "sparenot required"]);
    assert_eq!(browser.texts("#timeline h3")[2], "spare · not required");
    assert_eq!(browser.texts("#timeline .shard").len(), 7);
    assert_eq!(browser.texts("#timeline .shard > .figure").len(), 5);
    assert!(browser.each(
        ".shard:has(.longest)",
        "byId('cost').textContent.includes(it.lastChild.textContent)"
    ));
    assert_eq!(browser.texts("#timeline .lane .clip")[..2], ["GPU 0", "GPU 1"]);
    assert!(browser.each("#grid button, #timeline .shard, #legend", IS_WHOLE));
}

fn a_phone_shows_names_runners_and_marks(browser: &mut Browser) {
    browser.resize(390, 844);
    assert!(browser.each("#tests .name, #tests .where, #tests .mark:not(:empty)", IS_WHOLE));
    browser.search("Unit_hipMemcpy2DAsync_*");
    assert!(browser.each("#tests .name, #grid button, #timeline .shard", IS_WHOLE));
    assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn eight_runners_of_fifty_jobs_stay_readable() {
    let project = Project::new();
    let runners =
        (1..=8).map(|number| format!("  linux_gfx{number}150X: {{ platform: cpu_linux }}\n"));
    let suites = (1..=50).map(|number| {
        format!("  component{number}: {{ tests: {{ t: [test, {number}, '!=', 7] }} }}\n")
    });
    let [runners, suites] = [String::from_iter(runners), String::from_iter(suites)];
    project.write(
        "wavegate.yml",
        format!("defaults: {{ kind: command, job: {{}} }}\nrunners:\n{runners}suites:\n{suites}"),
    );
    project.run("plan --out plan.json").exits(0);
    project.run("run --plan plan.json --runner linux_gfx8150X").exits(1);

    let comment = project.run("report --format markdown").exits(1).stdout;
    assert!(comment.lines().count() < 70, "{comment}");
    for mut browser in open(&project, "", 1) {
        assert!(browser.each("#causes button", IS_IN_VIEW));
        assert_eq!(browser.texts("#grid button").len(), 400);
        assert_eq!(browser.texts("#timeline .shard").len(), 400);
        assert!(browser.each("#grid th, #grid button, #timeline .shard", IS_WHOLE));
        assert_eq!(browser.eval("byId('timeline').offsetHeight < 3000"), true);
    }
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn a_long_output_opens_at_its_end() {
    let project =
        Project::with_suites("s: { kind: command, tests: { a: [sh, -c, 'seq 500; exit 1'] } }");
    project.run("run").exits(1);
    for mut browser in open(&project, "", 1) {
        browser.press("j Enter");
        browser.wait_for("document.querySelector('.output').scrollTop > 0");
        assert!(browser.each(".output", "it.scrollTop + it.clientHeight >= it.scrollHeight - 1"));
    }
}
