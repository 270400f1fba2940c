//! GoogleTest's own samples and tests, each beside what its binary says of it when it runs alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use quick_xml::Reader;
use quick_xml::events::Event;

use crate::support::{Project, built};

/// Where wavegate means to differ from a binary's own report.
struct Difference {
    binaries: &'static [&'static str],
    theirs: &'static [&'static str],
    ours: &'static [&'static str],
    reason: &'static str,
}

const DIFFERENCES: [Difference; 5] = [
    Difference {
        binaries: &["gtest_skip_in_environment_setup_test"],
        theirs: &["passed"],
        ours: &["skipped"],
        reason: "the environment skipped, so the test never started, though the report passes it",
    },
    Difference {
        binaries: &["googletest-global-environment-unittest_"],
        theirs: &["skipped"],
        ours: &["failed"],
        reason: "the environment's set-up failed, which the report calls a skip",
    },
    Difference {
        binaries: &["googletest-setuptestsuite-test_", "gtest_xml_output_unittest_"],
        theirs: &["skipped", "passed"],
        ours: &["failed"],
        reason: "the suite's set-up or tear-down failed, which the report lays on no test",
    },
    Difference {
        binaries: &["gtest_environment_test"],
        theirs: &["not-run"],
        ours: &["passed"],
        reason: "it runs its test four times, and only the last round, of no tests, is in the report",
    },
    Difference {
        binaries: &["gtest-unittest-api_test"],
        theirs: &["crashed", "failed"],
        ours: &["passed", "failed"],
        reason: "its tests and its tear-down check that all the tests ran. Together they pass; \
                 alone, the binary aborts whichever test it runs, and is blamed in their place",
    },
];

impl Difference {
    fn explains(&self, binary: &str, theirs: &str, ours: &str) -> bool {
        self.binaries.contains(&binary)
            && self.theirs.contains(&theirs)
            && self.ours.contains(&ours)
    }
}

/// The status of each test in one of GoogleTest's XML files. Its JSON can be malformed.
fn statuses_in(xml: &str) -> BTreeMap<String, &'static str> {
    let (mut reader, mut statuses, mut test) =
        (Reader::from_str(xml), BTreeMap::new(), String::new());
    let mut suite = String::new();
    loop {
        let element = match reader.read_event().unwrap() {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return statuses,
            _ => continue,
        };
        let attribute =
            |name| element.try_get_attribute(name).unwrap().map(|found| found.value.to_string());
        let status = match element.name().into_inner() {
            "testsuite" => {
                suite = attribute("name").unwrap();
                continue;
            }
            "testcase" => {
                test = format!("{suite}.{}", attribute("name").unwrap());
                match attribute("result").as_deref() {
                    Some("suppressed") => "excluded",
                    Some("skipped") => "skipped",
                    _ => "passed",
                }
            }
            "failure" => "failed",
            _ => continue,
        };
        statuses.insert(test.clone(), status);
    }
}

/// What the binary reports with this argument, if it gets that far.
fn ask(project: &Project, binary: &Path, argument: &str) -> Option<BTreeMap<String, &'static str>> {
    _ = std::fs::remove_file(project.path("own.xml"));
    project.command(binary).args([argument, "--gtest_output=xml:own.xml"]).output().unwrap();
    project.path("own.xml").exists().then(|| statuses_in(&project.read("own.xml")))
}

fn own_status(project: &Project, binary: &Path, name: &str) -> &'static str {
    match ask(project, binary, &format!("--gtest_filter={name}")) {
        Some(statuses) => statuses.get(name).unwrap_or(&"not-run"),
        None => "crashed",
    }
}

#[test]
#[ignore = "needs `make googletest`"]
fn every_status_agrees_with_the_binarys_own_report() {
    let (mut compared, mut unexplained, mut reasons_used) = (0, Vec::new(), BTreeSet::new());
    for entry in std::fs::read_dir(built("googletest/bin")).unwrap() {
        let path = entry.unwrap().path();
        let binary = path.file_name().unwrap().to_str().unwrap();
        let project = Project::with_suites(&format!(
            "own: {{ kind: gtest, binaries: {path:?}, working-directory: . }}"
        ));
        let names = ask(&project, &path, "--gtest_list_tests").expect(binary).into_keys();
        let statuses: Vec<_> =
            names.map(|name| (own_status(&project, &path, &name), name)).collect();
        for flags in ["", "--isolate"] {
            let outcome = project.run(&format!("run --format json {flags}"));
            assert_eq!(outcome.statuses().len(), statuses.len(), "{binary}: {outcome:#?}");
            for (theirs, name) in &statuses {
                let row = outcome.test(name);
                let ours = row["status"].as_str().unwrap();
                compared += 1;
                if ours == *theirs {
                    continue;
                }
                match DIFFERENCES.iter().find(|known| known.explains(binary, theirs, ours)) {
                    Some(difference) => _ = reasons_used.insert(difference.reason),
                    None => unexplained
                        .push(format!("{binary} {flags}: {name} is {ours}, not {theirs}")),
                }
            }
            let some_went_wrong =
                statuses.iter().any(|(theirs, _)| ["failed", "crashed"].contains(theirs));
            if some_went_wrong && flags == "--isolate" {
                outcome.exits(1);
            }
        }
    }
    assert!(unexplained.is_empty(), "{}", unexplained.join("\n"));
    assert_eq!(reasons_used, DIFFERENCES.iter().map(|difference| difference.reason).collect());
    assert!(compared > 300, "only {compared} statuses were compared");
}
