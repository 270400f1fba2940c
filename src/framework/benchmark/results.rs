//! One benchmark's result. The program exits 0 after an error, so that is read from its JSON.
//!
//! The JSON may hold `NaN`, and lacks its end after a crash, so it is read by its lines. It does not
//! say which counters are rates; the console does.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::framework::lines::Lines;
use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Check, Detail, Metric, Outcome};
use crate::process::Exit;
use crate::profile::slowdown::median;

const BYTES: &str = "bytes_per_second";
const ITEMS: &str = "items_per_second";

/// One repetition, or one aggregate of them all.
type Record = HashMap<String, Value>;

pub struct Results {
    name: String,
    report_lines: Lines,
    records: Vec<Record>,
    console_lines: Lines,
    /// The console's first line of counters.
    row: Option<String>,
}

impl Results {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            report_lines: Lines::default(),
            records: Vec::new(),
            console_lines: Lines::default(),
            row: None,
        }
    }

    fn result(&self) -> Option<Ended> {
        let own = self.records.iter().filter(|record| text(record, "run_name") == Some(&self.name));
        let own = Vec::from_iter(own);
        let first = own.first()?;
        let mut errors = own.iter().filter(|record| is_set(record, "error_occurred"));
        if let Some(record) = errors.next() {
            return Some(failure(text(record, "error_message").unwrap_or("it reported an error")));
        }
        if let Some(record) = own.iter().find(|record| is_set(record, "skipped")) {
            return Some(Ended::saying(
                Outcome::Skipped,
                text(record, "skip_message").unwrap_or(""),
            ));
        }
        // Where only aggregates are reported, their count is the one sign of an error.
        if text(first, "aggregate_name").is_some()
            && number(first, "iterations") < number(first, "repetitions")
        {
            return Some(failure("some of its repetitions reported an error"));
        }
        let detail = Detail { metrics: self.metrics(&own), ..Detail::default() };
        Some(Ended { detail, ..Ended::plain(Outcome::Passed) })
    }

    fn metrics(&self, own: &[&Record]) -> Vec<Metric> {
        let is_typical =
            |record: &&&Record| matches!(text(record, "aggregate_name"), None | Some("median"));
        let metric = |name: &str, unit: &str, read: &dyn Fn(&Record) -> Option<f64>| {
            let values = own.iter().filter(is_typical).filter_map(|record| read(record));
            let values = Vec::from_iter(values.filter(|&value| Metric::is_usable(value)));
            (!values.is_empty()).then(|| Metric {
                name: name.to_owned(),
                unit: unit.to_owned(),
                value: median(values),
            })
        };
        let counters = BTreeSet::from_iter(own.iter().flat_map(|record| record.keys()));
        let rates = (counters.into_iter())
            .filter_map(|name| metric(name, self.unit_of(name)?, &|record| number(record, name)));
        metric(Metric::PRINTED, "ns", &nanoseconds).into_iter().chain(rates).collect()
    }

    /// `None` unless the counter is a rate, or the inverse of one.
    fn unit_of(&self, counter: &str) -> Option<&'static str> {
        match counter {
            BYTES => return Some("B/s"),
            ITEMS => return Some("1/s"),
            _ => {}
        }
        let (_, rest) = self.row.as_ref()?.split_once(&format!(" {counter}="))?;
        let value = rest.split(' ').next()?;
        if value.ends_with("/s") { Some("1/s") } else { value.ends_with('s').then_some("s") }
    }
}

impl Parser for Results {
    fn output(&mut self, chunk: &[u8], _: &mut Vec<Event>) {
        self.console_lines.feed(chunk, |line| {
            if self.row.is_none() && line.starts_with(&*self.name) && line.contains('=') {
                self.row = Some(line.to_owned());
            }
        });
    }

    fn report(&mut self, chunk: &[u8], _: &mut Vec<Event>) {
        self.report_lines.feed(chunk, |line| {
            let member = format!("{{{}}}", line.trim_end_matches(','));
            if line.trim() == "{" {
                self.records.push(Record::new());
            } else if let (Some(record), Ok(member)) =
                (self.records.last_mut(), serde_json::from_str::<Record>(&member))
            {
                record.extend(member);
            }
        });
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        match self.result() {
            Some(result) => events.push(Event::Reported(self.name.clone(), result)),
            None if exit == Some(&Exit::SUCCESS) => {}
            None => events.push(Event::Started(self.name.clone())),
        }
        events.push(Event::Closed(GoodExit::Zero));
    }

    fn without_own_words<'l>(&self, line: &'l str) -> Option<&'l str> {
        Some(line.strip_prefix(&*self.name).unwrap_or(line))
    }
}

fn failure(message: &str) -> Ended {
    let mut ended = Ended::saying(Outcome::Failed, message);
    ended.detail.failed_checks.add(Check::new(None, "", message));
    ended
}

/// In one unit, so that a benchmark keeps its baseline if it changes its own.
fn nanoseconds(record: &Record) -> Option<f64> {
    let factor = match text(record, "time_unit")? {
        "ns" => 1.0,
        "us" => 1e3,
        "ms" => 1e6,
        "s" => 1e9,
        _ => return None,
    };
    Some(number(record, "real_time")? * factor)
}

fn text<'r>(record: &'r Record, key: &str) -> Option<&'r str> {
    record.get(key)?.as_str()
}

fn number(record: &Record, key: &str) -> Option<f64> {
    record.get(key)?.as_f64()
}

fn is_set(record: &Record, key: &str) -> bool {
    record.get(key) == Some(&Value::Bool(true))
}
