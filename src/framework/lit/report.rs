//! What the hook reports, a line at a time.

use std::path::PathBuf;

use serde::Deserialize;

use crate::framework::lines::Lines;
use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Detail, Outcome};
use crate::process::Exit;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Message {
    Found { name: String, path: PathBuf, source: PathBuf, lock: Option<String> },
    Started(String),
    Ended { outcome: Outcome, seconds: f64, output: String, detail: Box<Detail> },
    Closed(serde::de::IgnoredAny),
}

#[derive(Default)]
pub struct Report {
    lines: Lines,
}

impl Parser for Report {
    fn output(&mut self, _: &[u8], _: &mut Vec<Event>) {}

    fn report(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| match serde_json::from_str(line) {
            Ok(Message::Started(name)) => events.push(Event::Started(name)),
            Ok(Message::Ended { outcome, seconds, output, mut detail }) => {
                detail.output = outcome.is_failure().then(|| output.clone());
                events.push(Event::Captured(output));
                events.push(Event::Ended(Ended {
                    outcome,
                    seconds: Some(seconds),
                    detail: *detail,
                }));
            }
            Ok(Message::Closed(_)) => events.push(Event::Closed(GoodExit::Zero)),
            Ok(Message::Found { .. }) | Err(_) => {}
        });
    }

    fn finish(&mut self, _: Option<&Exit>, _: &mut Vec<Event>) {}
}
