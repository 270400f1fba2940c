//! The commands that `CTestCustom.cmake` runs before and after the tests, as fixtures of every test.

use std::sync::LazyLock;

use regex::Regex;

use super::declared_mut;
use super::entry::Entry;
use super::ties::UNTIL_THE_END;
use super::tree::Tree;
use crate::framework::Demands;
use crate::model::{Contents, Declared, EntryId, Listed, Side, StepKind, Tie};
use crate::process::Command;

const PRE_TEST: &str = "CTEST_CUSTOM_PRE_TEST";
const POST_TEST: &str = "CTEST_CUSTOM_POST_TEST";
const SECOND_LISTING: &str = "check of the tree after CTEST_CUSTOM_PRE_TEST";

/// Each requires the fixture of the one before, so they run in order and stop at a failure.
/// `base` is `ctest` without arguments.
pub fn add(tree: &mut Tree, base: &Command, pre_test: &[String], post_test: &[String]) {
    let tests = tree.listed.len();
    let of_line = |line: &String| Entry { command: command(base, line), ..Entry::default() };
    let mut latest = None;
    for entry in pre_test.iter().map(of_line) {
        latest = Some(push(tree, PRE_TEST, entry, latest));
    }
    if !pre_test.is_empty() {
        latest = Some(push(tree, SECOND_LISTING, second_listing(base), latest));
    }
    let mut of_every_test = Vec::from_iter(latest.clone());
    for entry in post_test.iter().map(of_line) {
        latest = Some(push(tree, POST_TEST, entry, latest));
    }
    if !post_test.is_empty() {
        of_every_test.push(UNTIL_THE_END.to_owned());
    }
    for test in &mut tree.listed[..tests] {
        let required = of_every_test.iter().map(|key| Tie::new(StepKind::Fixture, key, Side::Then));
        declared_mut(test).ties.extend(required);
    }
}

/// CTest reads the tree after the commands, which may have changed it. This one does nothing,
/// but cannot start if they have.
fn second_listing(ctest: &Command) -> Entry {
    let demands = Demands { lists_again: true, ..Demands::default() };
    Entry { command: ctest.clone().arg("--version"), demands, ..Entry::default() }
}

/// Returns the fixture that it sets up.
fn push(tree: &mut Tree, name: &str, entry: Entry, requires: Option<String>) -> String {
    let number = tree.entries.len();
    let fixture = format!("{name} {number}");
    let mut ties = vec![Tie::new(StepKind::Fixture, &fixture, Side::Before)];
    ties.extend(requires.map(|earlier| Tie::new(StepKind::Fixture, earlier, Side::Then)));
    if name == POST_TEST {
        ties.push(Tie::new(StepKind::Fixture, UNTIL_THE_END, Side::CleanUp));
    }
    let declared = Declared {
        entry: Some(EntryId { list: tree.name.clone(), number }),
        contents: Contents::Opaque { why: None },
        is_a_helper: true,
        ties,
        ..Declared::default()
    };
    tree.listed.push(Listed { declared: Some(declared.into()), ..Listed::named(name) });
    tree.entries.push(entry);
    fixture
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
