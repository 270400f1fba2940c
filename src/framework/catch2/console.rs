//! Reads Catch2's console report of one test. Its closing totals are the word that the test ended.

use std::time::Duration;

use super::channel::Channel;
use super::heading::Heading;
use super::marker::{self, Marker};
use super::{GOOD_EXIT, failure_statuses};
use crate::framework::lines::Lines;
use crate::framework::parser::{TEXT_LIMIT, append};
use crate::framework::{Ended, Event, Parser};
use crate::model::{Check, Detail, Location, Outcome};
use crate::process::{Exit, Tail};

/// The end of the line that comes before the totals.
const DIVIDER: &str = "====================";

/// How the lines end that come before a failure's messages.
const LABELS: [&str; 4] = ["message:", "messages:", "condition:", "expected:"];

/// About what the XML reporter adds to each assertion that passes.
const XML_NANOS: u64 = 200;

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
    heading: Heading,
    /// The failure that is being read, and the part of it that comes next.
    check: Option<(Check, Part)>,
    assertions: u64,
    failed_assertions: i32,
    /// Those that no totals have followed yet. Each rank prints one.
    dividers: usize,
    fatal: bool,
    totals: Option<Outcome>,
}

#[derive(Clone, Copy)]
enum Part {
    Expression,
    Values,
    Messages,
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
        self.lines.feed(chunk, |line| self.report.line(line, &self.name));
    }

    fn finish(&mut self, _: Option<&Exit>, events: &mut Vec<Event>) {
        self.report.end_check();
        let Report { mut detail, fatal, totals, assertions, failed_assertions, .. } =
            std::mem::take(&mut self.report);
        let time_for_xml = Duration::from_nanos(assertions.saturating_mul(XML_NANOS));
        events.push(Event::CostOfSharing(time_for_xml));
        events.extend(failure_statuses(failed_assertions));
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
    /// It must come to the same as the XML of that failure does.
    fn follow_checks(&mut self, line: &str, test: &str) {
        self.heading.line(line);
        if let Some(place) = line.strip_suffix(": FAILED:").and_then(Location::parse) {
            self.end_check();
            let sections = self.heading.sections(test);
            self.check = Some((Check::new(Some(&place), sections, ""), Part::Expression));
        } else if let Some((check, part)) = &mut self.check {
            match (line.strip_prefix("  "), *part) {
                (Some(text), Part::Expression) => check.source += &format!("{text} "),
                (Some(text), Part::Messages) => check.remark += &format!("{text} "),
                (Some(_), Part::Values) => {}
                (None, _) if line == "with expansion:" => *part = Part::Values,
                (None, _) if LABELS.iter().any(|end| line.ends_with(end)) => *part = Part::Messages,
                (None, _) => self.end_check(),
            }
        }
    }

    fn end_check(&mut self) {
        self.detail.failed_checks.extend(self.check.take().map(|(check, _)| check));
    }

    fn line(&mut self, line: &str, test: &str) {
        let line = anstream::adapter::strip_str(line).to_string();
        self.follow_checks(&line, test);
        if let Some(columns) = line.strip_prefix("assertions:") {
            let failed = columns.split('|').find_map(|it| it.trim().strip_suffix(" failed"));
            self.failed_assertions = failed.and_then(|count| count.parse().ok()).unwrap_or(0);
        }
        if let Some(count) = count_of_assertions(&line) {
            self.assertions = count;
        }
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

fn count_of_assertions(line: &str) -> Option<u64> {
    let rest = line.strip_prefix("All tests passed (").or(line.strip_prefix("assertions:"))?;
    rest.split_whitespace().next()?.parse().ok()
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
