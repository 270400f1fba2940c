//! ocltst exits 0 after failures and prints PASSED after skips, so all is read from the `-J` messages
//! and from the text between one subtest's start and finish.

use super::words::{Message, refusal};
use crate::framework::lines::Lines;
use crate::framework::parser::{TEXT_LIMIT, append};
use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Check, Detail, Location, Metric, Outcome};
use crate::process::{Exit, Tail};

const SKIP_PHRASES: [&str; 9] = [
    "skipping",
    "Skipping",
    "Skipped",
    "SKIPPED",
    "is required for this test",
    "Silent Failure",
    "Two GPUs are required",
    "Unsupported device",
    "not supported",
];

#[derive(Default)]
pub struct Output {
    lines: Lines,
    run: Run,
}

#[derive(Default)]
struct Run {
    span: Option<Span>,
    started: bool,
    may_have_ranks: bool,
}

/// One subtest, between its start and its finish.
struct Span {
    name: String,
    failed: bool,
    skip: Option<String>,
    detail: Detail,
    output: Tail,
}

impl Output {
    pub fn new(may_have_ranks: bool) -> Self {
        Self { lines: Lines::default(), run: Run { may_have_ranks, ..Run::default() } }
    }
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.run.line(line, events));
    }

    fn finish(&mut self, _: Option<&Exit>, events: &mut Vec<Event>) {
        self.lines.finish(|line| self.run.line(line, events));
        if let Some(Span { detail, output, .. }) = self.run.span.take() {
            events.push(Event::Unfinished(Detail { output: output.text(), ..detail }));
        }
    }

    fn is_in_step_with_output(&self) -> bool {
        true
    }

    fn without_own_words<'l>(&self, line: &'l str) -> Option<&'l str> {
        Some(Message::parse(line).map_or(without_label(line), |message| message.before))
    }
}

impl Run {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        let Some(message) = Message::parse(line) else { return self.text(line, events) };
        if !message.before.is_empty() {
            self.text(message.before, events);
        }
        match message.kind {
            "testStarted" => {
                let name = message.subtest().unwrap_or_default();
                if let Some(other_rank) =
                    self.span.take_if(|span| self.may_have_ranks && span.failed)
                {
                    events.push(Event::Ended(other_rank.end()));
                }
                self.span = Some(Span {
                    name: name.clone(),
                    failed: false,
                    skip: None,
                    detail: Detail::default(),
                    output: Tail::new(TEXT_LIMIT),
                });
                self.started = true;
                events.push(Event::Started(name));
            }
            "testFailed" => {
                let name = message.subtest().unwrap_or_default();
                match &mut self.span {
                    Some(span) if span.name == name || !self.may_have_ranks => span.failed = true,
                    // Another rank has moved on, and ocltst's exit status will not tell.
                    _ => events.push(Event::Reported(
                        name,
                        Ended::saying(Outcome::Failed, "a rank failed"),
                    )),
                }
            }
            "testFinished" => {
                if let Some(span) = self.span.take() {
                    events.push(Event::Ended(span.end()));
                }
            }
            "testSuiteFinished" => events.push(Event::Closed(GoodExit::Zero)),
            _ => {}
        }
    }

    fn text(&mut self, text: &str, events: &mut Vec<Event>) {
        if let Some(span) = &mut self.span {
            return span.text(text);
        }
        if self.started {
            return;
        }
        let total = text.strip_prefix("Total Run Tests:").map(str::trim_start);
        if let Some(reason) = refusal(text) {
            events.push(Event::Refused(reason));
        } else if total.is_some_and(|total| total.starts_with("0 ")) {
            events.push(Event::Refused("nothing ran"));
        }
    }
}

impl Span {
    fn text(&mut self, line: &str) {
        self.output.push_line(line);
        let line = without_label(line).trim();
        let mut prose = line;
        if let Some((description, value)) = split_at_verdict(line, "PASSED: ") {
            prose = description.trim();
            self.detail.metrics.extend(metric(description, value));
        } else if let Some((_, rest)) = split_at_verdict(line, "FAILED: ") {
            let message = rest.split_once(' ').map_or("FAILED", |(_, message)| message);
            let message = message.split(" (chksum").next().unwrap_or(message);
            append(&mut self.detail.message, message);
            self.detail.failed_checks.add(Check::new(None, "", message));
        } else if let Some((place, _)) = line.split_once(" - ")
            && let Some(location) = Location::parse(place)
        {
            self.detail.location.get_or_insert(location);
        }
        // Eleven perf tests print this and still say PASSED.
        if prose.contains("Data validation failed") {
            self.failed = true;
            append(&mut self.detail.message, prose);
        } else if SKIP_PHRASES.iter().any(|phrase| prose.contains(phrase)) {
            self.skip.get_or_insert_with(|| prose.to_owned());
        }
    }

    fn end(self) -> Ended {
        let (outcome, detail) = if self.failed {
            let output = self.output.text();
            (Outcome::Failed, Detail { output, metrics: Vec::new(), ..self.detail })
        } else if let Some(reason) = self.skip {
            (Outcome::Skipped, Detail::saying(reason))
        } else {
            (Outcome::Passed, Detail { metrics: self.detail.metrics, ..Detail::default() })
        };
        Ended { outcome, seconds: None, detail }
    }
}

/// A line may begin with the subtest's own label, `Name[  3]`.
fn without_label(line: &str) -> &str {
    if let Some((label, rest)) = line.split_once(']')
        && let Some((test, index)) = label.split_once('[')
        && !test.contains(' ')
        && index.trim().parse::<u32>().is_ok()
    {
        return rest;
    }
    line
}

/// What stands before and after `PASSED: GPU[0] T[0] [  0],`.
fn split_at_verdict<'a>(line: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let (description, rest) = line.split_once(word)?;
    let (_, value) = rest.split_once("],")?;
    Some((description, value.trim_start()))
}

/// The unit is one of the parenthesised words.
fn metric(description: &str, value: &str) -> Option<Metric> {
    let mut words = description.split(['(', ')']).skip(1).map(str::trim);
    let unit = words.find(|word| Metric::is_unit(word))?.to_owned();
    let value: f64 = value.split(' ').next()?.parse().ok()?;
    Metric::is_usable(value).then(|| Metric { name: Metric::PRINTED.to_owned(), unit, value })
}
