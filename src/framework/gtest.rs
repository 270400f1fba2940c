//! GoogleTest. Its report file is written only at the end, so results are read from its output.

use serde::Deserialize;

use super::lines::Lines;
use super::{
    Ended, Event, Framework, Inquiry, Invocation, Mode, Parser, Reply, Scratch, TEXT_LIMIT, append,
    prefixed,
};
use crate::model::{Detail, Listed, Location, Outcome};
use crate::process::{Command, Exit, Tail};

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
                let input = Some((file, flag(&filter(listing, wanted))));
                Invocation { command, input, report: None }
            }
        };
        (invocation, Box::<Output>::default())
    }

    fn by_hand(&self, names: &[&str]) -> Command {
        let patterns: Vec<_> = names.iter().map(|name| pattern(name)).collect();
        self.base.clone().arg(flag(&patterns.join(":")))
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

#[derive(Default)]
struct Output {
    lines: Lines,
    run: Run,
}

#[derive(Default)]
struct Run {
    test: Option<Test>,
    closed: bool,
    failed: bool,
}

struct Test {
    name: String,
    /// A test can print anything, so a verdict stands only once the framework has moved on.
    verdict: Option<(Outcome, Option<f64>)>,
    detail: Detail,
    in_message: bool,
    output: Tail,
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.run.line(line, events));
    }

    fn finish(&mut self, exit: &Exit, events: &mut Vec<Event>) -> bool {
        self.lines.finish(|line| self.run.line(line, events));
        self.run.end_test(events);
        self.run.closed && matches!(exit, Exit::Code(code) if *code == 0 || self.run.failed)
    }
}

impl Run {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        let (before, banner, rest) = split_banner(line);
        match (&mut self.test, banner) {
            (Some(test), "RUN" | "-" | "=") if test.verdict.is_none() => test.text(line),
            (_, "RUN" | "-" | "=") => {
                self.end_test(events);
                self.closed |= banner == "=" && rest.contains(" ran.");
                if banner == "RUN" {
                    events.push(Event::Started(rest.to_owned()));
                    self.test = Some(Test::new(rest));
                }
            }
            (Some(test), _) => match test.verdict_in(banner, rest) {
                Some(verdict) => {
                    test.output.push(before.as_bytes());
                    test.verdict = Some(verdict);
                }
                None => test.text(line),
            },
            (None, _) => {}
        }
    }

    fn end_test(&mut self, events: &mut Vec<Event>) {
        let Some(Test { verdict, mut detail, output, .. }) = self.test.take() else { return };
        detail.message = detail.message.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let with_output = |detail| Detail { output: output.text(), ..detail };
        self.failed |= matches!(verdict, Some((Outcome::Failed, _)));
        events.push(match verdict {
            None => Event::Unfinished(with_output(detail)),
            Some((outcome, seconds)) => Event::Ended(Ended {
                detail: match outcome {
                    Outcome::Passed => Detail::default(),
                    Outcome::Skipped => detail,
                    _ => with_output(detail),
                },
                outcome,
                seconds,
            }),
        });
    }
}

/// Finds the last `[  BANNER  ]`, which follows a test's output if that lacks its newline.
fn split_banner(line: &str) -> (&str, &'static str, &str) {
    const BANNERS: [(&str, &str); 6] = [
        ("[ RUN      ] ", "RUN"),
        ("[       OK ] ", "OK"),
        ("[  FAILED  ] ", "FAILED"),
        ("[  SKIPPED ] ", "SKIPPED"),
        ("[----------] ", "-"),
        ("[==========] ", "="),
    ];
    let banner_at = |(at, _)| {
        let (before, text) = line.split_at(at);
        BANNERS.iter().find_map(|(banner, word)| Some((before, *word, text.strip_prefix(banner)?)))
    };
    line.rmatch_indices('[').find_map(banner_at).unwrap_or((line, "", ""))
}

impl Test {
    fn new(name: &str) -> Self {
        let (detail, output) = (Detail::default(), Tail::new(TEXT_LIMIT));
        Self { name: name.to_owned(), verdict: None, detail, in_message: false, output }
    }

    fn verdict_in(&self, banner: &str, rest: &str) -> Option<(Outcome, Option<f64>)> {
        let outcome = match banner {
            "OK" => Outcome::Passed,
            "FAILED" => Outcome::Failed,
            "SKIPPED" => Outcome::Skipped,
            _ => return None,
        };
        let after = rest.strip_prefix(&self.name)?;
        let milliseconds = || after.strip_suffix(" ms)")?.rsplit_once('(')?.1.parse::<f64>().ok();
        (after.is_empty() || after.starts_with([' ', ',']))
            .then(|| (outcome, milliseconds().map(|milliseconds| milliseconds / 1000.0)))
    }

    fn text(&mut self, line: &str) {
        self.output.push(line.as_bytes());
        self.output.push(b"\n");
        let heading = [": Failure", ": Skipped", ": error: "]
            .iter()
            .find_map(|kind| line.split_once(kind))
            .map(|(place, rest)| (Location::parse(place), place, rest))
            .filter(|(location, place, _)| location.is_some() || *place == "unknown file");
        match heading {
            Some((location, _, rest)) => {
                self.detail.location = self.detail.location.take().or(location);
                self.in_message = true;
                append(&mut self.detail.message, rest);
            }
            None if self.in_message => append(&mut self.detail.message, line),
            None => {}
        }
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
