//! Whether a binary's test suites have set-ups, which its listing does not say.

use std::fs::File;
use std::path::Path;

use aho_corasick::AhoCorasick;

/// How the symbols of `SetUpTestSuite` and of its older name end.
const SET_UPS: [&str; 2] = ["14SetUpTestSuiteEv", "13SetUpTestCaseEv"];
/// GoogleTest's own, which do nothing. Where both match, the longer text is the one found.
const EMPTY_SET_UPS: [&str; 2] =
    ["7testing4Test14SetUpTestSuiteEv", "7testing4Test13SetUpTestCaseEv"];

/// A suite may inherit one, so the symbols cannot tell which suites do. A stripped binary shows none.
pub fn are_in(program: &Path) -> bool {
    let search = AhoCorasick::new([SET_UPS, EMPTY_SET_UPS].concat()).expect("the texts are short");
    let Ok(file) = File::open(program) else { return false };
    let mut found = search.stream_find_iter(file).map_while(Result::ok);
    found.any(|symbol| symbol.pattern().as_usize() < SET_UPS.len())
}
