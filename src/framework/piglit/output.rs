//! One piglit test's result: the worst of its subtests, its result line and its exit status.
//!
//! piglit itself goes by the subtests alone where there are any, and has `warn`, which a test also
//! says when it could not start.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::framework::lines::Lines;
use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Detail, Outcome, counted, some_of};
use crate::process::Exit;

const PREFIX: &str = "PIGLIT: ";
/// What a subtest is from being announced until it has a result.
const NOT_RUN: &str = "notrun";
const MOST_NAMED: usize = 20;

pub struct Output {
    name: String,
    lines: Lines,
    said: Said,
}

/// In piglit's own words, such as `dmesg-warn`. Of a word that is given twice, the worse is kept.
#[derive(Default)]
struct Said {
    subtests: IndexMap<String, String>,
    result: Option<String>,
    /// A test says why it skips or warns just before its result.
    last_text: Option<String>,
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
        Self { name: name.to_owned(), lines: Lines::default(), said: Said::default() }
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

fn is_bad(word: &str) -> bool {
    outcome_of(word).is_failure()
}

impl Said {
    fn line(&mut self, line: &str) {
        let Some((_, json)) = line.split_once(PREFIX) else {
            if !line.trim().is_empty() && self.result.is_none() {
                self.last_text = Some(line.trim().to_owned());
            }
            return;
        };
        let Ok(message) = serde_json::from_str::<Message>(json) else {
            // A subtest's name is not escaped.
            self.has_a_garbled_line |= json.starts_with('{') && !is_a_good_subtest(json);
            return;
        };
        for name in message.announced {
            self.subtests.entry(name).or_insert(NOT_RUN.to_owned());
        }
        for (name, word) in message.subtest {
            if self.subtests.get(&name).is_none_or(|before| before == NOT_RUN || !is_bad(before)) {
                self.subtests.insert(name, word);
            }
        }
        if message.result.is_some() && self.result.as_deref().is_none_or(|before| !is_bad(before)) {
            self.result = message.result;
        }
    }

    /// Names those that went wrong. A test that skips need not run what it has announced.
    fn bad_subtests(&self) -> Option<String> {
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
        let (count, all) = (bad.len(), counted(self.subtests.len(), "subtest"));
        Some(format!("{count} of {all} did not pass: {}", some_of(&bad, MOST_NAMED)))
    }

    fn ended(&self, result: &str, exit: &Exit) -> Ended {
        let words = || self.subtests.values().map(String::as_str);
        if let Some(message) = self.bad_subtests() {
            return Ended::saying(Outcome::Failed, message);
        }
        if is_bad(result) {
            let why = self.last_text.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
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
            words().any(|word| word == "pass")
        };
        if has_passed {
            return Ended::plain(Outcome::Passed);
        }
        let reason = self.last_text.as_deref().filter(|_| self.subtests.is_empty());
        Ended::saying(Outcome::Skipped, reason.unwrap_or("none of its subtests ran"))
    }
}

fn is_a_good_subtest(json: &str) -> bool {
    let word = json.rsplit('"').nth(1);
    json.starts_with(r#"{"subtest""#) && word.is_some_and(|word| !is_bad(word))
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], _: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.said.line(line));
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        self.lines.finish(|line| self.said.line(line));
        events.push(Event::Started(self.name.clone()));
        if let (Some(result), Some(exit @ Exit::Code(_))) = (&self.said.result, exit) {
            events.push(Event::Ended(self.said.ended(result, exit)));
            events.push(Event::Closed(GoodExit::AnyStatus));
        } else {
            let message = self.said.bad_subtests();
            events.push(Event::Unfinished(Detail { message, ..Detail::default() }));
        }
    }

    fn without_own_words<'l>(&self, line: &'l str) -> Option<&'l str> {
        line.split(PREFIX).next().filter(|_| !line.starts_with("## Test: "))
    }
}
