//! Which of ROCm's four scripts a category file is written for. Read as another's, it would select
//! the wrong tests without a word.

use super::document::Document;
use super::pytest;
use crate::error::Result;
use crate::input::yaml::{Field, Node, Value};
use crate::model::CategoryKeys;

const CTEST_KEYS: [&str; 5] =
    ["test_labels", "exclude_tests", "regex_includes", "regex_excludes", "therock_ci_exclude"];

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Also hip-tests' tiers.
    GoogleTest,
    Catch2,
    Pytest,
    /// It only puts labels on a tree's entries, when the tree is configured.
    Ctest,
}

impl Dialect {
    /// The one that a file is chiefly in.
    pub fn of(document: &Document) -> Self {
        if line_of_ctest(document).is_some() {
            Self::Ctest
        } else if line_of_pytest(document).is_some() && !selects_for_programs(document) {
            Self::Pytest
        } else if line_of_tags(document).is_some() && !has_patterns(document) {
            Self::Catch2
        } else {
            Self::GoogleTest
        }
    }

    /// The one to read a file in, for a suite whose tests can be selected by these keys.
    pub(super) fn for_suite(document: &Document, keys: CategoryKeys) -> Result<Self> {
        if let Some(line) = line_of_ctest(document) {
            let message =
                "these categories label the entries of a CTest tree, so the tree has them already";
            let help =
                "use `kind: ctest` with no `manifests`, and `tiers: { quick: { tags: [quick] } }`";
            return Err(document.error(line, message).help(help));
        }
        match line_of_pytest(document) {
            Some(_) if keys == CategoryKeys::Markers => return Ok(Self::Pytest),
            Some(line) if !selects_for_programs(document) => {
                let message =
                    "these categories select pytest's tests, and the suite is of another kind";
                return Err(document.error(line, message).help("use `kind: pytest`"));
            }
            _ => {}
        }
        match line_of_tags(document) {
            Some(_) if keys == CategoryKeys::Tags => Ok(Self::Catch2),
            Some(line) if !has_patterns(document) => {
                let message =
                    "these categories select by Catch2's tags, and the suite is of another kind";
                Err(document
                    .error(line, message)
                    .help("use `kind: catch2`, or `kind: ctest` with no `manifests`"))
            }
            _ => Ok(Self::GoogleTest),
        }
    }
}

fn categories<'d>(document: &'d Document) -> &'d [Field] {
    match document.root.get("test_categories").map(|node| &node.value) {
        Some(Value::Map(categories)) => categories,
        _ => &[],
    }
}

/// The lists under a key that have something in them, from every category.
fn lists<'d>(document: &'d Document, key: &'d str) -> impl Iterator<Item = &'d Node> {
    let lists = categories(document).iter().filter_map(|category| category.value.get(key));
    lists.filter(|list| document.words(list, key).is_ok_and(|words| !words.is_empty()))
}

fn has_patterns(document: &Document) -> bool {
    lists(document, "test_patterns").chain(lists(document, "test_yaml")).next().is_some()
}

/// A key of pytest's is then only a stray.
fn selects_for_programs(document: &Document) -> bool {
    let has_levels = |category: &Field| category.value.get("test_levels").is_some();
    has_patterns(document)
        || line_of_tags(document).is_some()
        || categories(document).iter().any(has_levels)
}

fn line_of_tags(document: &Document) -> Option<u32> {
    Some(lists(document, "test_tags").next()?.line)
}

fn line_of_pytest(document: &Document) -> Option<u32> {
    let mut fields = categories(document)
        .iter()
        .flat_map(|category| pytest::KEYS.iter().filter_map(|key| category.value.get(key)));
    Some(fields.next()?.line)
}

fn line_of_ctest(document: &Document) -> Option<u32> {
    // No GoogleTest name begins or ends so. One such pattern among good ones is only a mistake.
    let is_a_regex = |pattern: &str| {
        pattern.starts_with('^') || pattern.starts_with(".*") || pattern.ends_with('$')
    };
    let is_no_glob = |pattern: &str| is_a_regex(pattern) || !pattern.contains(['.', '*', '?']);
    let has_regexes = |list: &&Node| {
        let patterns = document.words(list, "test_patterns").unwrap_or_default();
        patterns.iter().any(|each| is_a_regex(each.value))
            && patterns.iter().all(|each| is_no_glob(each.value))
    };
    let by_key = CTEST_KEYS.into_iter().flat_map(|key| lists(document, key)).next();
    let by_pattern = lists(document, "test_patterns").find(has_regexes);
    Some(by_key.or(document.root.get("general_exclude")).or(by_pattern)?.line)
}
