//! Follows Catch2's XML report.

use super::exit::GOOD_EXIT;
use super::marker::{self, Marker};
use super::tags::{Element, Tags, Token};
use crate::framework::parser::append;
use crate::framework::{Ended, Event, Parser};
use crate::model::{Detail, Location, Outcome};
use crate::process::Exit;

pub fn parser() -> Box<dyn Parser> {
    Box::<Xml>::default()
}

#[derive(Default)]
struct Xml {
    tags: Tags,
    case: Option<Case>,
    /// `printf` bypasses the reporter, and is flushed who knows when.
    raw_marker: Marker,
}

#[derive(Default)]
struct Case {
    success: bool,
    seconds: Option<f64>,
    has_skip: bool,
    has_marker: bool,
    has_failed_assertion: bool,
    fatal: bool,
    /// Inside a failed expression: its macro.
    failing: Option<String>,
    detail: Detail,
}

impl Parser for Xml {
    fn output(&mut self, chunk: &[u8], _: &mut Vec<Event>) {
        self.raw_marker.feed(chunk);
    }

    fn report(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        let case = &mut self.case;
        self.tags.feed(chunk, |token| match token {
            Token::Open("TestCase", element) => {
                *case = Some(Case::default());
                let name = element.get("name").unwrap_or_default();
                events.push(Event::Started(name.trim().to_owned()));
            }
            Token::Close("TestCase", _) => {
                events.extend(case.take().map(|case| Event::Ended(case.end())));
            }
            Token::Close("Catch" | "Catch2TestRun", _) => events.push(Event::Closed(GOOD_EXIT)),
            token => {
                if let Some(case) = case {
                    case.token(token);
                }
            }
        });
    }

    fn finish(&mut self, _: Option<&Exit>, events: &mut Vec<Event>) {
        events.extend(self.case.take().map(|case| Event::Unfinished(case.detail)));
        if std::mem::take(&mut self.raw_marker).may_have_been_seen() {
            events.push(Event::StraySkip);
        }
    }
}

impl Case {
    fn token(&mut self, token: Token) {
        let message = &mut self.detail.message;
        match token {
            Token::SkipMarker => self.has_marker = true,
            Token::Open("Expression", element)
                if element.get("success").as_deref() == Some("false") =>
            {
                self.failing = element.get("type");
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
            Token::Close("Expression", _) => self.failing = None,
            Token::Close("Original", text) => {
                if let Some(assertion) = &self.failing {
                    append(message, &format!("{assertion}( {text} )"));
                }
            }
            Token::Close("Expanded", text) if self.failing.is_some() => {
                append(message, &format!("with expansion:\n  {text}"));
            }
            Token::Close("Exception" | "Failure" | "FatalErrorCondition" | "Skip", text) => {
                append(message, text);
            }
            Token::Close("StdOut" | "StdErr", text) => append(&mut self.detail.output, text),
            _ => {}
        }
    }

    fn fail_at(&mut self, element: &Element) {
        // These may fail without the test having done so.
        let is_tolerated = self.failing.as_deref().is_some_and(|assertion| {
            ["CHECK_NOFAIL", "CHECKED_IF", "CHECKED_ELSE"].contains(&assertion)
        });
        self.has_failed_assertion |= !is_tolerated;
        if self.detail.location.is_none()
            && let Some(file) = element.get("filename")
            && let Some(Ok(line)) = element.get("line").map(|line| line.parse())
        {
            self.detail.location = Some(Location::new(file, line));
        }
    }

    fn end(self) -> Ended {
        let mut detail = self.detail;
        // In Catch2's own totals, a failure that was expected outweighs a skip.
        let skipped = self.has_marker || self.has_skip && !self.has_failed_assertion;
        let outcome = if self.fatal {
            Outcome::Crashed
        } else if !self.success {
            Outcome::Failed
        } else if skipped {
            let output = detail.output.take().unwrap_or_default();
            detail.message.get_or_insert_with(|| marker::reason(&output));
            Outcome::Skipped
        } else {
            detail = Detail::default();
            Outcome::Passed
        };
        Ended { outcome, seconds: self.seconds, detail }
    }
}
