//! ocltst exits 0 after failures and prints PASSED after skips, so all is read from the `-J` messages
//! and from the text between one subtest's start and finish.

use super::{message, name, refusal};
use crate::framework::lines::Lines;
use crate::framework::{Ended, Event, Parser, TEXT_LIMIT, append, explains};
use crate::model::{Detail, Location, Metric, Outcome};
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
    closed: bool,
    failed: bool,
}

struct Span {
    failed: bool,
    skip: Option<String>,
    detail: Detail,
    output: Tail,
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.run.line(line, events));
    }

    fn finish(&mut self, exit: &Exit, events: &mut Vec<Event>) -> bool {
        self.lines.finish(|line| self.run.line(line, events));
        if let Some(Span { detail, output, .. }) = self.run.span.take() {
            events.push(Event::Unfinished(Detail { output: output.text(), ..detail }));
        }
        // Newer builds exit with some other status after a failure.
        self.run.closed && explains(exit, self.run.failed)
    }
}

impl Run {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        let (text, kind, id) = message(line).unwrap_or((line, "", ""));
        match &mut self.span {
            Some(span) if kind.is_empty() || !text.is_empty() => span.text(text),
            None if !self.started => {
                let none_ran = text.strip_prefix("Total Run Tests:");
                let none_ran = none_ran.filter(|count| count.trim_start().starts_with("0 "));
                events.extend(
                    refusal(text).or(none_ran.and(Some("nothing ran"))).map(Event::Refused),
                );
            }
            _ => {}
        }
        match kind {
            "testStarted" => {
                let (detail, output) = (Detail::default(), Tail::new(TEXT_LIMIT));
                self.span = Some(Span { failed: false, skip: None, detail, output });
                self.started = true;
                events.push(Event::Started(name(id).unwrap_or_default()));
            }
            "testFailed" => self.span.iter_mut().for_each(|span| span.failed = true),
            "testFinished" => {
                let Some(span) = self.span.take() else { return };
                self.failed |= span.failed;
                events.push(Event::Ended(span.end()));
            }
            "testSuiteFinished" => self.closed = true,
            _ => {}
        }
    }
}

impl Span {
    fn text(&mut self, line: &str) {
        self.output.push(line.as_bytes());
        self.output.push(b"\n");
        // A line may begin with the subtest's own label, `Name[  3]`.
        let label = line.split_once(']').filter(|(label, _)| {
            label.split_once('[').is_some_and(|(test, index)| {
                !test.contains(' ') && index.trim().parse::<u32>().is_ok()
            })
        });
        let line = label.map_or(line, |(_, rest)| rest).trim();
        let verdict = |word| {
            let (description, rest) = line.split_once(word)?;
            Some((description, rest.split_once("],")?.1.trim_start()))
        };

        let mut prose = line;
        if let Some((description, value)) = verdict("PASSED: ") {
            prose = description.trim();
            self.detail.metrics.extend(metric(description, value));
        } else if let Some((_, rest)) = verdict("FAILED: ") {
            let message = rest.split_once(' ').map_or("FAILED", |(_, message)| message);
            append(&mut self.detail.message, message.split(" (chksum").next().unwrap_or(message));
        } else if let Some(location) = line.split_once(" - ").and_then(|it| Location::parse(it.0)) {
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
        let Self { detail, .. } = self;
        let (outcome, detail) = match self.skip {
            _ if self.failed => (
                Outcome::Failed,
                Detail { output: self.output.text(), metrics: Vec::new(), ..detail },
            ),
            Some(reason) => (Outcome::Skipped, Detail::saying(reason)),
            None => (Outcome::Passed, Detail { metrics: detail.metrics, ..Detail::default() }),
        };
        Ended { outcome, seconds: None, detail }
    }
}

/// The unit is one of the parenthesised words. Zero means unset, and `inf` an elapsed time of 0.
fn metric(description: &str, value: &str) -> Option<Metric> {
    let unit =
        description.split(['(', ')']).skip(1).map(str::trim).find(|it| Metric::is_unit(it))?;
    let value =
        value.split(' ').next()?.parse().ok().filter(|it: &f64| it.is_normal() && *it > 0.0)?;
    Some(Metric { name: "result".to_owned(), unit: unit.to_owned(), value })
}
