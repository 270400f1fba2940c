//! Reads Catch2's console report of one test. Its closing totals are the word that the test ended.

use super::GOOD_EXIT;
use super::channel::Channel;
use super::marker::{self, Marker};
use crate::framework::lines::Lines;
use crate::framework::parser::{TEXT_LIMIT, append};
use crate::framework::{Ended, Event, Parser};
use crate::model::{Detail, Location, Outcome};
use crate::process::{Exit, Tail};

/// The end of the line that comes before the totals.
const DIVIDER: &str = "====================";

pub fn parser(name: &str, channel: Channel) -> Box<dyn Parser> {
    Box::new(Console {
        name: name.to_owned(),
        lines: Lines::default(),
        channel,
        report: Report::default(),
        marker: Marker::default(),
        output: Tail::new(TEXT_LIMIT),
    })
}

struct Console {
    name: String,
    channel: Channel,
    lines: Lines,
    report: Report,
    marker: Marker,
    output: Tail,
}

#[derive(Default)]
struct Report {
    detail: Detail,
    in_assertion: bool,
    /// Those that no totals have followed yet. Each rank prints one.
    dividers: usize,
    fatal: bool,
    totals: Option<Outcome>,
}

impl Parser for Console {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.marker.feed(chunk);
        self.output.push(chunk);
        if self.channel == Channel::Output {
            self.report(chunk, events);
        }
    }

    fn report(&mut self, chunk: &[u8], _: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.report.line(line));
    }

    fn finish(&mut self, _: Option<&Exit>, events: &mut Vec<Event>) {
        let Report { mut detail, fatal, totals, .. } = std::mem::take(&mut self.report);
        if totals == Some(Outcome::NotRun) {
            return events.push(Event::Closed(GOOD_EXIT));
        }
        events.push(Event::Started(self.name.clone()));
        let Some(mut outcome) = totals else { return events.push(Event::Unfinished(detail)) };
        match outcome {
            Outcome::Failed if fatal => outcome = Outcome::Crashed,
            Outcome::Passed if std::mem::take(&mut self.marker).was_seen() => {
                outcome = Outcome::Skipped;
                detail = Detail::saying(marker::reason(&self.output.text().unwrap_or_default()));
            }
            Outcome::Passed => detail = Detail::default(),
            _ => {}
        }
        events.push(Event::Ended(Ended { outcome, seconds: None, detail }));
        events.push(Event::Closed(GOOD_EXIT));
    }
}

impl Report {
    fn line(&mut self, line: &str) {
        let line = anstream::adapter::strip_str(line).to_string();
        let is_a_divider = line.ends_with(DIVIDER);
        self.dividers += usize::from(is_a_divider);
        let heading = line.strip_suffix(": FAILED:").or_else(|| line.strip_suffix(": SKIPPED:"));
        if self.dividers > 0
            && let Some(of_a_rank) = totals(&line)
        {
            self.dividers -= 1;
            self.totals = Some(self.totals.map_or(of_a_rank, |so_far| so_far.worse(of_a_rank)));
        } else if let Some(location) = heading.and_then(Location::parse) {
            self.detail.location.get_or_insert(location);
            self.in_assertion = true;
        } else if line.is_empty() || is_a_divider {
            self.in_assertion = false;
        } else if line == "due to a fatal error condition:" {
            self.fatal = true;
        } else if self.in_assertion && line != "explicitly with message:" {
            let first = self.detail.message.is_none();
            append(&mut self.detail.message, if first { line.trim_start() } else { &line });
        }
    }
}

pub fn totals(line: &str) -> Option<Outcome> {
    if line.starts_with("All tests passed") {
        return Some(Outcome::Passed);
    }
    if line.starts_with("No tests ran") {
        return Some(Outcome::NotRun);
    }
    // As in `test cases: 1 | 0 passed | 1 failed`. `failed as expected` is a success.
    let columns = line.strip_prefix("test cases:")?;
    let some = |label| {
        let mut counts = columns.split('|').filter_map(|column| column.trim().split_once(' '));
        counts.any(|(count, what)| what == label && count != "0")
    };
    Some(if some("failed") {
        Outcome::Failed
    } else if some("skipped") {
        Outcome::Skipped
    } else {
        Outcome::Passed
    })
}
