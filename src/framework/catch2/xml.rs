//! Follows Catch2's XML report.

use std::rc::Rc;

use super::channel::{Channel, ChannelChoice};
use super::marker::{self, MARKER, Marker};
use super::tags::{Element, Tags, Token};
use super::{GOOD_EXIT, failure_statuses};
use crate::framework::parser::append;
use crate::framework::{Ended, Event, Parser, Remedy, StraySkip};
use crate::model::{Check, Detail, Location, Outcome};
use crate::process::Exit;

/// `channel` is this process's, and `choice` that of the binary's later ones.
pub fn parser(channel: Channel, choice: Rc<ChannelChoice>) -> Box<dyn Parser> {
    Box::new(Xml {
        channel,
        choice,
        tags: Tags::new(channel),
        run: Run::default(),
        raw_marker: Marker::default(),
    })
}

struct Xml {
    channel: Channel,
    choice: Rc<ChannelChoice>,
    tags: Tags,
    run: Run,
    /// `printf` bypasses the reporter, and is flushed who knows when.
    raw_marker: Marker,
}

#[derive(Default)]
struct Run {
    case: Option<Case>,
    /// A marker or a case's end has come outside any case.
    has_strays: bool,
    has_begun: bool,
}

#[derive(Default)]
struct Case {
    success: bool,
    seconds: Option<f64>,
    has_skip: bool,
    /// What it printed before the marker.
    marker_reason: Option<String>,
    has_failed_assertion: bool,
    fatal: bool,
    /// Inside a failed expression: its macro.
    failing: Option<String>,
    sections: Vec<String>,
    /// The messages that come before the next failure.
    infos: String,
    /// The failure that is being read.
    check: Option<Check>,
    detail: Detail,
}

impl Parser for Xml {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        if self.channel == Channel::File || !self.choice.keeps_order() {
            self.raw_marker.feed(chunk);
        }
        if self.channel == Channel::Output {
            self.report(chunk, events);
        }
    }

    fn report(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.tags.feed(chunk, |token| {
            self.run.token(token, events);
            // Otherwise a silent test would be given the process's output, which is all this XML.
            if let (Some(case), Channel::Output) = (&mut self.run.case, self.channel) {
                case.detail.output.get_or_insert_default();
            }
        });
    }

    fn finish(&mut self, _: Option<&Exit>, events: &mut Vec<Event>) {
        let mut unfinished = self.run.case.take();
        if let (Some(case), Channel::Output) = (&mut unfinished, self.channel) {
            append(&mut case.detail.output, &self.tags.rest().unwrap_or_default());
        }
        let ends_in_a_marker = unfinished.is_none() && self.tags.ends_in_a_marker();
        events.extend(unfinished.map(|case| Event::Unfinished(case.detail)));
        if std::mem::take(&mut self.raw_marker).may_have_been_seen() {
            let remedy = match self.choice.after_a_stray_marker() {
                Channel::Output => Remedy::RunAgain,
                Channel::File => Remedy::SmallerBatches,
            };
            events.push(Event::StraySkip(StraySkip { remedy, reason: None }));
        } else if self.channel == Channel::Output && (self.run.has_strays || ends_in_a_marker) {
            let remedy = Remedy::SmallerBatches;
            events.push(Event::StraySkip(StraySkip { remedy, reason: None }));
        }
    }
}

impl Run {
    fn token(&mut self, token: Token, events: &mut Vec<Event>) {
        match (token, &mut self.case) {
            (Token::Open("Catch" | "Catch2TestRun", _), _) => {
                if std::mem::replace(&mut self.has_begun, true) {
                    events.push(Event::Interleaved);
                }
            }
            (Token::Close("StdOut" | "StdErr", text), Some(case)) => {
                append(&mut case.detail.output, text);
                events.push(Event::Captured(text.to_owned()));
            }
            (Token::Open("TestCase", element), _) => {
                self.case = Some(Case::default());
                let name = element.get("name").unwrap_or_default();
                events.push(Event::Started(name.trim().to_owned()));
            }
            (Token::Close("TestCase", _) | Token::SkipMarker(_), None) => self.has_strays = true,
            (Token::Close("TestCase", _), Some(_)) => {
                events.extend(self.case.take().map(|case| Event::Ended(case.end())));
            }
            (Token::Open("OverallResults", totals), None) => {
                let failures = totals.get("failures").and_then(|count| count.parse().ok());
                events.extend(failure_statuses(failures.unwrap_or_default()));
            }
            (Token::Close("Catch" | "Catch2TestRun", _), _) => {
                events.push(Event::Closed(GOOD_EXIT))
            }
            (token, Some(case)) => case.token(token),
            (_, None) => {}
        }
    }
}

impl Case {
    fn token(&mut self, token: Token) {
        let message = &mut self.detail.message;
        match token {
            Token::Open("Section", element) => {
                self.sections.push(element.get("name").unwrap_or_default());
            }
            Token::Printed(text) => append(&mut self.detail.output, text),
            Token::Close("Section", _) => _ = self.sections.pop(),
            Token::Close("Info", text) => self.infos += &format!("{text} "),
            Token::Close("Warning", _) => self.infos.clear(),
            Token::SkipMarker(text) => self.marker_reason = Some(marker::reason(text)),
            Token::Open("Expression", element)
                if element.get("success").as_deref() == Some("false") =>
            {
                self.failing = Some(element.get("type").unwrap_or_default());
                self.fail_at(&element);
            }
            Token::Open(name @ ("Exception" | "Failure" | "FatalErrorCondition"), element) => {
                self.fatal |= name == "FatalErrorCondition";
                self.fail_at(&element);
            }
            Token::Open("OverallResult", element) => {
                self.success = element.get("success").as_deref() == Some("true");
                self.has_skip = element.get("skips").is_some_and(|count| count != "0");
                self.seconds = element.get("durationInSeconds").and_then(|text| text.parse().ok());
            }
            Token::Close("Expression", _) => {
                self.failing = None;
                self.detail.failed_checks.extend(self.check.take());
            }
            Token::Close("Original", text) => {
                if let Some(assertion) = &self.failing {
                    append(message, &format!("{assertion}( {text} )"));
                    if let Some(check) = &mut self.check {
                        // It has no macro where the expression is not known.
                        let whole = format!("{assertion}( {text} )");
                        check.source += if assertion.is_empty() { text } else { &whole };
                    }
                }
            }
            Token::Close("Expanded", text) if self.failing.is_some() => {
                append(message, &format!("with expansion:\n  {text}"));
            }
            Token::Close("Exception" | "Failure" | "FatalErrorCondition" | "Skip", text) => {
                append(message, text);
                self.check.iter_mut().for_each(|check| check.remark += text);
                if self.failing.is_none() {
                    self.detail.failed_checks.extend(self.check.take());
                }
            }
            _ => {}
        }
    }

    fn fail_at(&mut self, element: &Element) {
        // These may fail without the test having done so.
        let is_tolerated = self.failing.as_deref().is_some_and(|assertion| {
            ["CHECK_NOFAIL", "CHECKED_IF", "CHECKED_ELSE"].contains(&assertion)
        });
        self.has_failed_assertion |= !is_tolerated;
        let line = element.get("line").and_then(|line| line.parse().ok());
        let place = element.get("filename").zip(line).map(|(file, line)| Location::new(file, line));
        let infos = std::mem::take(&mut self.infos);
        if !is_tolerated && self.check.is_none() {
            let sections = self.sections.join(" ") + " ";
            self.check = Some(Check::new(place.as_ref(), &sections, &infos));
        }
        self.detail.location = self.detail.location.take().or(place);
    }

    fn end(self) -> Ended {
        let mut detail = self.detail;
        // In Catch2's own totals, a failure that was expected outweighs a skip.
        let skipped = self.marker_reason.is_some() || self.has_skip && !self.has_failed_assertion;
        let outcome = if self.fatal {
            Outcome::Crashed
        } else if !self.success {
            Outcome::Failed
        } else if skipped {
            detail.output = None;
            detail.message.get_or_insert(self.marker_reason.unwrap_or(MARKER.to_owned()));
            Outcome::Skipped
        } else {
            detail = Detail::default();
            Outcome::Passed
        };
        Ended { outcome, seconds: self.seconds, detail }
    }
}
