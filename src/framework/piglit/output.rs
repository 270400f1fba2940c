//! One piglit test's result: the worst of its subtests, its result line and its exit status.
//!
//! piglit itself goes by the subtests alone where there are any, and has `warn`, which a test also
//! says when it could not start.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::framework::lines::Lines;
use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Check, Detail, Outcome, counted, some_of};
use crate::process::Exit;

const PREFIX: &str = "PIGLIT: ";
/// What a subtest is from being announced until it has a result.
const NOT_RUN: &str = "notrun";
/// In lower case. They decide nothing.
const EXPLAINING: [&str; 4] = ["failed", "error", "could not", "skipping"];
const HEADING: &str = "## Test: ";
const MOST_NAMED: usize = 20;

pub struct Output {
    name: String,
    lines: Lines,
    results: Results,
}

/// In piglit's own words, such as `dmesg-warn`. Of a word that is given twice, the worse is kept.
#[derive(Default)]
struct Results {
    subtests: IndexMap<String, String>,
    result: Option<String>,
    /// The first line that has one of the `EXPLAINING` words.
    explanation: Option<String>,
    has_a_garbled_line: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    #[serde(rename = "enumerate subtests")]
    announced: Vec<String>,
    subtest: IndexMap<String, String>,
    result: Option<String>,
}

impl Output {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), lines: Lines::default(), results: Results::default() }
    }
}

fn outcome_of(word: &str) -> Outcome {
    match word {
        "pass" => Outcome::Passed,
        "skip" => Outcome::Skipped,
        "crash" => Outcome::Crashed,
        "timeout" => Outcome::TimedOut,
        _ => Outcome::Failed,
    }
}

fn replaces(word: &str, before: Option<&String>) -> bool {
    let Some(before) = before.filter(|before| *before != NOT_RUN) else { return true };
    outcome_of(before).worse(outcome_of(word)) != outcome_of(before)
}

fn explains(line: &str) -> bool {
    let lower = line.to_lowercase();
    !line.starts_with(HEADING) && EXPLAINING.iter().any(|word| lower.contains(word))
}

fn is_bad(word: &str) -> bool {
    outcome_of(word).is_failure()
}

impl Results {
    fn line(&mut self, line: &str) {
        let Some((_, json)) = line.split_once(PREFIX) else {
            if self.explanation.is_none() && explains(line) {
                self.explanation = Some(line.trim_matches(['#', ' ']).to_owned());
            }
            return;
        };
        let Ok(message) = serde_json::from_str::<Message>(json) else {
            // A subtest's name is not escaped, so its whole line stands for it.
            if let Some(word) = word_of_a_good_subtest(json) {
                self.subtests.insert(json.to_owned(), word.to_owned());
            } else if json.starts_with('{') {
                self.has_a_garbled_line = true;
            }
            return;
        };
        for name in message.announced {
            self.subtests.entry(name).or_insert(NOT_RUN.to_owned());
        }
        for (name, word) in message.subtest {
            if replaces(&word, self.subtests.get(&name)) {
                self.subtests.insert(name, word);
            }
        }
        if let Some(word) = message.result.filter(|word| replaces(word, self.result.as_ref())) {
            self.result = Some(word);
        }
    }

    /// Names those that went wrong. A test that skips need not run what it has announced.
    fn bad_subtests(&self) -> Option<Detail> {
        let has_skipped = self.result.as_deref() == Some("skip");
        let mut bad = Vec::new();
        for (name, word) in &self.subtests {
            if word == "fail" {
                bad.push(name.clone());
            } else if is_bad(word) && !(has_skipped && word == NOT_RUN) {
                bad.push(format!("{name} ({word})"));
            }
        }
        if bad.is_empty() {
            return None;
        }
        let count = bad.len();
        let all = counted(self.subtests.len(), "subtest");
        let mut detail =
            Detail::saying(format!("{count} of {all} did not pass: {}", some_of(&bad, MOST_NAMED)));
        // How far it got before a crash or a hang may be chance.
        bad.retain(|name| self.result.is_some() || !name.ends_with(&format!("({NOT_RUN})")));
        detail.failed_checks.extend(bad.iter().map(|name| Check::new(None, name, "")));
        Some(detail)
    }

    fn ended(&self, result: &str, exit: &Exit) -> Ended {
        if let Some(detail) = self.bad_subtests() {
            return Ended { detail, ..Ended::plain(Outcome::Failed) };
        }
        if is_bad(result) {
            let why = self.explanation.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
            return Ended::saying(outcome_of(result), format!("its result is `{result}`{why}"));
        }
        if *exit != Exit::SUCCESS {
            return Ended::saying(Outcome::Failed, format!("it said `{result}`, and {exit}"));
        }
        if self.has_a_garbled_line {
            return Ended::saying(Outcome::Failed, "one of its result lines cannot be read");
        }
        let has_passed = if self.subtests.is_empty() {
            result == "pass"
        } else {
            self.subtests.values().any(|word| word == "pass")
        };
        if has_passed {
            return Ended::plain(Outcome::Passed);
        }
        Ended::saying(Outcome::Skipped, self.explanation.as_deref().unwrap_or("it gave no reason"))
    }
}

fn word_of_a_good_subtest(json: &str) -> Option<&str> {
    let word = json.strip_prefix(r#"{"subtest""#)?.rsplit('"').nth(1)?;
    if is_bad(word) { None } else { Some(word) }
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], _: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.results.line(line));
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        self.lines.finish(|line| self.results.line(line));
        events.push(Event::Started(self.name.clone()));
        if let (Some(result), Some(exit @ Exit::Code(_))) = (&self.results.result, exit) {
            events.push(Event::Ended(self.results.ended(result, exit)));
            events.push(Event::Closed(GoodExit::AnyStatus));
        } else {
            events.push(Event::Unfinished(self.results.bad_subtests().unwrap_or_default()));
        }
    }

    fn without_own_words<'l>(&self, line: &'l str) -> Option<&'l str> {
        if line.starts_with(HEADING) { None } else { line.split(PREFIX).next() }
    }
}
