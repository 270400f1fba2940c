//! Follows Catch2's XML report.

use super::ALL_SKIPPED;
use super::marker::{self, Marker};
use super::tags::{Element, Tags, Token};
use crate::framework::{Ended, Event, Parser, append, explains};
use crate::model::{Detail, Location, Outcome};
use crate::process::Exit;

pub fn parser() -> Box<dyn Parser> {
    Box::<Xml>::default()
}

#[derive(Default)]
struct Xml {
    tags: Tags,
    run: Run,
    /// `printf` bypasses the reporter, and is flushed who knows when.
    raw_marker: Marker,
}

#[derive(Default)]
struct Run {
    case: Option<Case>,
    closed: bool,
    failed: bool,
    /// Whether some test did other than skip.
    ran: bool,
}

#[derive(Default)]
struct Case {
    result: Option<(bool, Option<f64>)>,
    skipped: bool,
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
        self.tags.feed(chunk, |token| self.run.token(token, events));
    }

    fn finish(&mut self, exit: &Exit, events: &mut Vec<Event>) -> bool {
        events.extend(self.run.case.take().map(|case| Event::Unfinished(case.detail)));
        if std::mem::take(&mut self.raw_marker).finish() {
            events.push(Event::StraySkip);
        }
        let all_skipped = *exit == Exit::Code(ALL_SKIPPED) && !self.run.ran;
        self.run.closed && (all_skipped || explains(exit, self.run.failed))
    }
}

impl Run {
    fn token(&mut self, token: Token, events: &mut Vec<Event>) {
        match token {
            Token::Open("TestCase", element) => {
                self.case = Some(Case::default());
                let name = element.get("name").unwrap_or_default();
                events.push(Event::Started(name.trim().to_owned()));
            }
            Token::Close("TestCase", _) => {
                let Some(ended) = self.case.take().map(Case::end) else { return };
                self.failed |= ended.outcome.is_failure();
                self.ran |= ended.outcome != Outcome::Skipped;
                events.push(Event::Ended(ended));
            }
            Token::Close("Catch" | "Catch2TestRun", _) => self.closed = true,
            token => self.case.iter_mut().for_each(|case| case.token(&token)),
        }
    }
}

impl Case {
    fn token(&mut self, token: &Token) {
        let message = &mut self.detail.message;
        match *token {
            Token::SkipMarker => self.skipped = true,
            Token::Open("Expression", ref it) if it.get("success").as_deref() == Some("false") => {
                self.failing = it.get("type");
                self.locate(it);
            }
            Token::Open(name @ ("Exception" | "Failure" | "FatalErrorCondition"), ref it) => {
                self.fatal |= name == "FatalErrorCondition";
                self.locate(it);
            }
            Token::Open("OverallResult", ref it) => {
                self.skipped |= it.get("skips").is_some_and(|count| count != "0");
                let seconds = it.get("durationInSeconds").and_then(|it| it.parse().ok());
                self.result = Some((it.get("success").as_deref() == Some("true"), seconds));
            }
            Token::Close("Expression", _) => self.failing = None,
            Token::Close("Original", text) => {
                self.failing.iter().for_each(|kind| append(message, &format!("{kind}( {text} )")));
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

    fn locate(&mut self, element: &Element) {
        let location =
            || Some(Location::new(element.get("filename")?, element.get("line")?.parse().ok()?));
        self.detail.location = self.detail.location.take().or_else(location);
    }

    fn end(self) -> Ended {
        let Self { mut detail, .. } = self;
        let (success, seconds) = self.result.unwrap_or_default();
        let outcome = if self.fatal {
            Outcome::Crashed
        } else if !success {
            Outcome::Failed
        } else if self.skipped {
            let output = detail.output.take().unwrap_or_default();
            detail.message.get_or_insert_with(|| marker::reason(&output));
            Outcome::Skipped
        } else {
            detail = Detail::default();
            Outcome::Passed
        };
        Ended { outcome, seconds, detail }
    }
}
