//! GoogleTest: listing its tests and selecting them.

mod output;

use serde::Deserialize;

use self::output::Output;
use super::{Framework, Inquiry, Invocation, Mode, Parser, Reply, Scratch, prefixed};
use crate::model::Listed;
use crate::process::Command;

/// Inherited settings that would drop, repeat, reorder or hide tests.
const MEDDLING: [&str; 12] = [
    "GTEST_TOTAL_SHARDS",
    "GTEST_SHARD_INDEX",
    "GTEST_FILTER",
    "GTEST_BRIEF",
    "GTEST_FAIL_FAST",
    "GTEST_REPEAT",
    "GTEST_SHUFFLE",
    "GTEST_COLOR",
    "GTEST_PRINT_TIME",
    "GTEST_FLAGFILE",
    "TESTBRIDGE_TEST_ONLY",
    "TESTBRIDGE_TEST_RUNNER_FAIL_FAST",
];

pub struct Gtest {
    base: Command,
}

impl Gtest {
    pub fn new(base: Command) -> Self {
        Self { base }
    }

    fn command(&self) -> Command {
        MEDDLING.iter().fold(self.base.clone(), |command, name| command.unset(name))
    }
}

impl Framework for Gtest {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        #[derive(Deserialize)]
        struct Level {
            name: String,
            #[serde(default, alias = "testsuites", alias = "testsuite")]
            children: Vec<Level>,
        }

        let [reply] = replies else {
            let report = scratch.file("json");
            let flags = ["--gtest_list_tests".into(), prefixed("--gtest_output=json:", &report)];
            let command = self.command().args(flags);
            return Ok(Inquiry::Ask(Invocation { command, input: None, report: Some(report) }));
        };
        let all: Level = serde_json::from_str(&reply.report).map_err(|_| {
            format!("it did not answer as GoogleTest does, and {}", reply.answer.complaint())
        })?;
        let tests = all.children.iter().flat_map(|suite| {
            suite.children.iter().map(|test| {
                let name = mend(format!("{}.{}", suite.name, test.name));
                let hidden = name.split(['.', '/']).any(|part| part.starts_with("DISABLED_"));
                Listed { name, hidden, tags: Vec::new() }
            })
        });
        Ok(Inquiry::Done(tests.collect()))
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        _: Mode,
        scratch: &Scratch,
    ) -> (Invocation, Box<dyn Parser>) {
        let command = self.command().args(["--gtest_also_run_disabled_tests", "--gtest_color=no"]);
        let invocation = match wanted {
            &[only] => command.arg(flag(&pattern(&listing[only].name))).into(),
            _ => {
                let file = scratch.file("flags");
                let command = command.arg(prefixed("--gtest_flagfile=", &file));
                // A filter among the suite's arguments hid tests that a wildcard would let in.
                let narrowed =
                    self.base.args.iter().any(|it| it.to_string_lossy().starts_with(&flag("")));
                let names = wanted.iter().map(|&index| &*listing[index].name);
                let filter = if narrowed { exactly(names) } else { filter(listing, wanted) };
                let input = Some((file, flag(&filter)));
                Invocation { command, input, report: None }
            }
        };
        (invocation, Box::<Output>::default())
    }

    fn by_hand(&self, names: &[&str]) -> Command {
        self.base.clone().arg(flag(&exactly(names.iter().copied())))
    }
}

/// The JSON listing escapes each byte of a non-ASCII letter as if it were a character.
fn mend(name: String) -> String {
    let bytes: Option<Vec<u8>> = name.chars().map(|c| u8::try_from(c).ok()).collect();
    bytes.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or(name)
}

fn flag(filter: &str) -> String {
    format!("--gtest_filter={filter}")
}

/// A filter has no escapes, so its separators are matched by a wildcard.
fn pattern(name: &str) -> String {
    name.replace(['-', ':', '*'], "?")
}

fn exactly<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(pattern).collect::<Vec<_>>().join(":")
}

/// The shorter of the positive and the negative list, with whole suites as one pattern.
fn filter(listing: &[Listed], wanted: &[usize]) -> String {
    fn suite(test: &Listed) -> &str {
        test.name.split('.').next().unwrap_or_default()
    }
    let (mut positive, mut negative) = (Vec::new(), Vec::new());
    let mut is_wanted = (0..).map(|index| wanted.binary_search(&index).is_ok());
    for tests in listing.chunk_by(|a, b| suite(a) == suite(b)) {
        let (yes, no): (Vec<_>, Vec<_>) =
            tests.iter().partition(|_| is_wanted.next() == Some(true));
        for (these, those, list) in [(&yes, &no, &mut positive), (&no, &yes, &mut negative)] {
            match those.is_empty() {
                true => list.push(pattern(suite(&tests[0])) + ".*"),
                false => list.extend(these.iter().map(|test| pattern(&test.name))),
            }
        }
    }
    // A wildcard in the negative list could take a wanted test with it.
    match negative.len() < positive.len() && !negative.iter().any(|it| it.contains('?')) {
        true if negative.is_empty() => "*".to_owned(),
        true => format!("*-{}", negative.join(":")),
        false => positive.join(":"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_use_the_shorter_list() {
        let listing = ["A.a", "A.b", "A.c", "B.a", "C.x-y"].map(Listed::named);
        assert_eq!(filter(&listing, &[0, 1, 2, 3, 4]), "*");
        assert_eq!(filter(&listing, &[0, 1, 3, 4]), "*-A.c");
        assert_eq!(filter(&listing, &[0, 1, 2]), "A.*");
    }
}
