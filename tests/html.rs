//! `report --format html`, as a file and in a browser.

mod attempts;
mod browser;
mod chromium;
mod firefox;
mod large;
mod sections;

use self::browser::Browser;
use crate::support::{Project, wait_until};

const NAMES: &str = "#tests summary .name";
const FOCUSED: &str = "#tests summary:focus .name";
const HOSTILE: &str = "fail </script><!--<script><img src=x onerror=document.title=1> ##[group]";

fn ran(tests: &[&str]) -> Project {
    let project = Project::with_faults("catch2", tests, "");
    project.run("run").exits(1);
    project
}

fn open(project: &Project, args: &str, code: i32) -> impl Iterator<Item = Browser> + use<> {
    let page = project.run(&format!("report --format html {args}")).exits(code).stdout;
    Browser::each_with(project.write("report.html", page).path("report.html"))
}

#[test]
fn test_text_can_neither_end_the_data_nor_command_the_runner() {
    let page = ran(&[HOSTILE, "garbage"]).run("report --format html").exits(1).stdout;
    assert!(page.contains("onerror=document.title=1") && page.contains("::error::x"));
    assert_eq!(page.matches("</script").count(), 2);
    assert!(!page.contains("<img") && !page.contains("<!--") && !page.contains("##["));
    assert!(page.lines().all(|line| !line.trim_start().starts_with("::")));
}

#[test]
fn the_actions_publish_step_leaves_the_page_for_upload() {
    let mut project = Project::with_faults("catch2", &["fail_here"], "");
    let temporary = project.path("temp");
    project.env("RUNNER_TEMP", temporary.display()).env("WAVEGATE_INPUT_CHECK", false);
    project.write("run", "run").write("publish", "publish").run("action run").exits(1);
    project.run("action publish").exits(1);
    assert!(project.read("temp/wavegate/wavegate/report.html").contains("\"fail_here\""));
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn hostile_text_is_shown_as_text_and_the_policy_stops_other_scripts() {
    let project = ran(&[HOSTILE, "garbage", "pass"]);
    for mut browser in open(&project, "", 1) {
        assert!(browser.texts(NAMES).contains(&HOSTILE.to_owned()));
        assert!(
            browser
                .texts("#tests pre")
                .iter()
                .any(|text| text.starts_with("red ") && text.contains("<b>"))
        );
        assert_eq!(browser.eval("document.querySelectorAll('img, b').length"), 0);
        assert_eq!(browser.eval("document.title"), "wavegate: failed");
        browser.has_no_complaints();

        let inject = "(() => { const script = document.createElement('script');
        script.append('document.title = 1'); document.body.append(script); return document.title })()";
        assert_eq!(browser.eval(inject), "wavegate: failed");
        wait_until("the browser complains", || {
            browser.eval("0");
            !browser.0.complaints().is_empty()
        });
    }
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn a_failure_is_found_and_read_by_keyboard_alone() {
    let project = ran(&["pass_one", "pass_two", "skip_it", "fail_two"]);
    for mut browser in open(&project, "", 1) {
        assert_eq!(browser.texts(NAMES), ["fail_two", "pass_one", "pass_two", "skip_it"]);
        browser.press("/ T W O");
        assert_eq!(browser.texts(NAMES), ["fail_two", "pass_two"]);
        browser.press("Enter j");
        assert_eq!(browser.texts(FOCUSED), ["pass_two"]);
        browser.press("k Enter");
        let command = browser.texts("details[open] .command").concat();
        assert!(command.contains("faults fail_two"), "{command}");
        browser.press("/ j");
        assert_eq!(browser.texts("#shown"), ["No test matches"]);
        browser.press("Escape");
        assert_eq!(browser.texts("#shown"), ["1–4 of 4"]);
        browser.click("#statuses .skipped");
        assert_eq!(browser.texts(NAMES), ["skip_it"]);
    }
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn the_example_shows_its_lost_shard_grid_timeline_and_kernels_in_light_and_dark() {
    let project = Project::example();
    project.run("plan --runner cpu_linux --suite samples,kernels --out plan.json").exits(0);
    let plan: serde_json::Value = serde_json::from_str(&project.read("plan.json")).unwrap();
    let mut shards = plan["shards"].as_array().unwrap().iter();
    let profiled = shards.find(|shard| shard["tests"].to_string().contains("transpose")).unwrap();
    project.run(&format!("run --plan plan.json --shard {}", profiled["shard"])).exits(0);

    for mut browser in open(&project, "", 3) {
        assert_eq!(browser.texts("#verdict"), ["incomplete"]);
        assert!(browser.texts("#problems li")[0].contains("is missing"));
        assert!(browser.texts("#timeline .shard").concat().contains("no results"));
        assert_eq!(browser.eval("document.querySelector('.span').offsetWidth > 0"), true);
        assert!(browser.texts(".kernels tbody th").concat().contains("transpose"));
        assert_eq!(browser.eval("document.querySelector('.bar').offsetWidth > 10"), true);
        browser.click("#grid button[title^='samples on cpu_linux']");
        assert_eq!(browser.texts(NAMES), ["transpose"]);

        for (scheme, is_bright) in [("light", true), ("dark", false)] {
            browser.0.prefer(scheme);
            let red = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]";
            browser.wait_for(&format!("{red} > 128 === {is_bright}"));
        }
        browser.has_no_complaints();
    }
}

#[test]
#[ignore = "needs Chromium and Firefox"]
fn a_hundred_thousand_tests_make_a_small_file_and_a_small_document() {
    let project = Project::new();
    let runners = (0..10).map(|number| format!("  runner{number}: {{ platform: cpu_linux }}\n"));
    let suites = "suites: { big: { kind: catch2, manifests: big.yaml, binaries: bin } }";
    project.write("wavegate.yml", format!("runners:\n{}{suites}", String::from_iter(runners)));
    let entries = (0..10_000).map(|number| format!("  Unit_{number:04}:\n"));
    project.write("big.yaml", format!("big:\n{}", String::from_iter(entries)));
    project.run("plan --out plan.json").exits(0);

    for mut browser in open(&project, "--plan plan.json", 3) {
        assert!(project.read("report.html").len() < 8 << 20);
        assert_eq!(browser.texts("#shown"), ["1–50 of 100,000"]);
        assert_eq!(browser.eval("document.querySelectorAll('*').length < 2000"), true);
        browser.press("n n p");
        assert_eq!(browser.texts(FOCUSED), ["Unit_0050"]);
        browser.press("k");
        assert_eq!(browser.texts(FOCUSED), ["Unit_0049"]);
        browser.press("/ _ 9 9 9 9");
        assert_eq!(browser.texts(NAMES), ["Unit_9999"; 10]);
    }
}
