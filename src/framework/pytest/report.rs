//! Reads what the plugin reports, of a collection and of a run.

use super::messages::{Message, Node, TestResult};
use crate::framework::lines::Lines;
use crate::framework::running::Running;
use crate::framework::{Ended, Event, GoodExit, Parser, Reply};
use crate::model::Detail;
use crate::process::Exit;

/// pytest's exit statuses.
const SOME_FAILED: i32 = 1;
const NO_TESTS: i32 = 5;

pub fn collection(reply: &Reply) -> Result<Vec<Node>, String> {
    let (mut nodes, mut last_file) = (Vec::new(), None);
    for line in reply.report.lines() {
        match serde_json::from_str(line) {
            Ok(Message::Collecting(file)) => last_file = Some(file),
            Ok(Message::Found(node)) => nodes.push(node),
            Ok(Message::Closed(0 | SOME_FAILED | NO_TESTS)) => return Ok(nodes),
            Ok(Message::Closed(_)) => last_file = None,
            _ => break,
        }
    }
    let place = last_file.map(|file| format!(", in or after {file},")).unwrap_or_default();
    Err(format!("pytest{place} {}", reply.answer.complaint()))
}

pub struct Report {
    lines: Lines,
    run: Run,
}

struct Run {
    wanted: Vec<String>,
    running: Running,
    closed: bool,
}

impl Report {
    pub fn new<'a>(wanted: impl Iterator<Item = &'a str>) -> Self {
        let wanted = wanted.map(str::to_owned).collect();
        Self {
            lines: Lines::default(),
            run: Run { wanted, running: Running::default(), closed: false },
        }
    }
}

impl Run {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        match serde_json::from_str(line) {
            Ok(Message::Started(test)) => {
                if let Some(name) = self.wanted.get(test) {
                    self.running.start(name, events);
                }
            }
            Ok(Message::Captured(text)) => events.push(Event::Captured(text)),
            Ok(Message::Ended(result)) => {
                let TestResult { test, outcome, seconds, detail } = *result;
                if let Some(name) = self.wanted.get(test) {
                    self.running.end(
                        name,
                        Ended { outcome, seconds: Some(seconds), detail },
                        events,
                    );
                }
            }
            Ok(Message::Closed(_)) => self.closed = true,
            Ok(Message::Collecting(_) | Message::Found(_)) | Err(_) => {}
        }
    }
}

impl Parser for Report {
    fn output(&mut self, _: &[u8], _: &mut Vec<Event>) {}

    fn report(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.run.line(line, events));
    }

    fn finish(&mut self, _: Option<&Exit>, events: &mut Vec<Event>) {
        self.run.running.finish(|_| Detail::default(), events);
        if self.run.closed {
            events.push(Event::Closed(GoodExit::ZeroOrAllSkipped(NO_TESTS)));
        }
    }
}
