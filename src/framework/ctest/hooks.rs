//! The commands that `CTestCustom.cmake` runs before and after the tests, as fixtures of every test.

use std::sync::LazyLock;

use regex::Regex;

use super::entry::Entry;
use super::tree::Tree;
use crate::model::{Listed, Properties, Role};
use crate::process::Command;

const PRE_TEST: &str = "CTEST_CUSTOM_PRE_TEST";
const POST_TEST: &str = "CTEST_CUSTOM_POST_TEST";

/// Each requires the fixture of the one before, so they run in order and stop at a failure.
pub fn add(tree: &mut Tree, base: &Command, pre_test: &[String], post_test: &[String]) {
    let last_pre_test = pre_test.len().checked_sub(1).map(|last| fixture(PRE_TEST, last));
    let of_every_test =
        last_pre_test.iter().cloned().chain((!post_test.is_empty()).then(|| POST_TEST.to_owned()));
    let of_every_test: Vec<String> = of_every_test.collect();
    for properties in tree.listed.iter_mut().filter_map(|test| test.properties.as_mut()) {
        properties.requires.extend(of_every_test.iter().cloned());
    }

    for (index, line) in pre_test.iter().enumerate() {
        let requires = Vec::from_iter(index.checked_sub(1).map(|before| fixture(PRE_TEST, before)));
        let properties = Properties {
            requires,
            sets_up: vec![fixture(PRE_TEST, index)],
            ..Properties::default()
        };
        push(tree, PRE_TEST, command(base, line), properties);
    }
    for (index, line) in post_test.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| fixture(POST_TEST, before));
        let properties = Properties {
            requires: Vec::from_iter(before.or(last_pre_test.clone())),
            sets_up: vec![fixture(POST_TEST, index)],
            cleans_up: vec![POST_TEST.to_owned()],
            ..Properties::default()
        };
        push(tree, POST_TEST, command(base, line), properties);
    }
}

fn fixture(list: &str, index: usize) -> String {
    format!("{list} {index}")
}

fn push(tree: &mut Tree, name: &str, command: Command, properties: Properties) {
    let properties = Properties {
        tree: tree.name.clone(),
        number: tree.entries.len(),
        role: Role::Hook,
        ..properties
    };
    tree.listed.push(Listed { properties: Some(properties.into()), ..Listed::named(name) });
    tree.entries.push(Entry { command, ..Entry::default() });
}

/// No shell is involved. Quotes count only at the start of a word, and a backslash makes the next
/// character plain, unless the line begins with a Windows path.
fn command(base: &Command, line: &str) -> Command {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""([^"]*)"?|'([^']*)'?|((?:\\.|\S)+)"#).expect("a valid pattern")
    });
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\(.)").expect("a valid pattern"));

    let start = line.trim_start_matches(['"', '\'']);
    let is_for_windows = start.starts_with(r"\\") || start.get(1..3) == Some(r":\");
    let mut words = WORD.captures_iter(line).map(|word| match word.get(1).or(word.get(2)) {
        Some(quoted) => quoted.as_str().to_owned(),
        None if is_for_windows => word[3].to_owned(),
        None => ESCAPE.replace_all(&word[3], "$1").into_owned(),
    });
    Command { program: words.next().unwrap_or_default().into(), ..base.clone() }.args(words)
}
