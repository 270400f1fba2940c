use std::time::Duration;

use crate::model::{Status, Time};
use crate::run::work::workload::Workload;
use crate::schedule::{Batch, TestId};

/// The part of its time limit that a test is given to show that it hangs alone too.
const PART_TO_CONFIRM_A_HANG: u32 = 10;
/// Besides, it has this much of the time that it and its start-up usually take.
const MARGIN_OVER_USUAL: f64 = 1.5;

/// For each test of a process.
#[derive(Clone, Copy)]
pub struct TimeLimit {
    pub now: Duration,
    /// The limit that it has already run into in a shared process.
    pub earlier: Option<Duration>,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub enum Source {
    Suite,
    Entry,
    /// The entry gives itself a new one once its output matches.
    EntryAfterAMatch,
}

impl TimeLimit {
    pub fn of(batch: &Batch, workload: &Workload) -> Self {
        let test = batch.tests[0];
        let demands = workload.demands(test);
        let settings = &workload.suite(test).resolved.settings;
        let mut own = demands.timeout;
        if demands.timeout_is_of_the_whole && settings.timeout.is_some_and(|set| Some(set.0) < own)
        {
            own = None;
        }
        let full = own.unwrap_or(settings.timeout());
        let source = if own.is_some() { Source::Entry } else { Source::Suite };
        if !batch.confirms_a_hang {
            return Self { now: full, earlier: None, source };
        }
        // The past of a test that usually hangs says nothing of how long a pass takes.
        let past =
            workload.past(test).filter(|past| past.latest().is_some_and(Status::ended_in_a_pass));
        let usual = past.and_then(|past| Time::of_seconds(past.duration_s?)).unwrap_or_default();
        let short =
            full / PART_TO_CONFIRM_A_HANG + (batch.startup + usual).mul_f64(MARGIN_OVER_USUAL);
        let whole_milliseconds = Duration::from_millis(short.as_millis() as u64);
        Self { now: whole_milliseconds.min(full), earlier: Some(full), source }
    }

    /// Which it is, and where it is set. `test` is any of the process's.
    pub fn describe(self, test: TestId, workload: &Workload) -> String {
        let (limit, suite) =
            (Time(self.earlier.unwrap_or(self.now)), &workload.suite(test).resolved);
        let tree = workload.listed(test).properties().map_or("", |properties| &properties.tree);
        match (self.source, &suite.settings.timeout_at) {
            (Source::Entry, _) => {
                format!("{limit}, its `TIMEOUT` property in the CTest tree {tree}")
            }
            (Source::EntryAfterAMatch, _) => {
                format!("{limit}, its `TIMEOUT_AFTER_MATCH` property in the CTest tree {tree}")
            }
            (Source::Suite, Some(place)) => format!("{limit}, the `timeout` at {place}"),
            (Source::Suite, None) if suite.settings.timeout.is_some() => {
                format!("{limit}, the suite's `timeout`")
            }
            (Source::Suite, None) => format!("{limit}, the default; the suite has no `timeout`"),
        }
    }
}
