use std::time::Duration;

use arcstr::ArcStr;

use crate::framework::OwnLimit;
use crate::model::{Status, Time};
use crate::run::work::workload::Workload;
use crate::schedule::{Batch, TestId};

/// The part of its time limit that a test is given to show that it hangs alone too.
const PART_TO_CONFIRM_A_HANG: u32 = 10;
/// Besides, it has this much of the time that it and its start-up usually take.
const MARGIN_OVER_USUAL: f64 = 1.5;

/// For each test of a process.
#[derive(Clone)]
pub struct TimeLimit {
    pub now: Duration,
    /// The limit that it has already run into in a shared process.
    pub earlier: Option<Duration>,
    /// Where the test's own runner sets it, unless it is the suite's.
    pub origin: Option<ArcStr>,
}

impl From<OwnLimit> for TimeLimit {
    fn from(OwnLimit { time, origin }: OwnLimit) -> Self {
        Self { now: time, earlier: None, origin: Some(origin) }
    }
}

impl TimeLimit {
    pub fn of(batch: &Batch, workload: &Workload) -> Self {
        let test = batch.tests[0];
        let demands = workload.demands(test);
        let settings = &workload.suite(test).resolved.settings;
        let is_capped = |own: &OwnLimit| {
            demands.timeout_is_of_the_whole && settings.timeout.is_some_and(|set| set.0 < own.time)
        };
        let limit = match demands.timeout.clone() {
            Some(own) if !is_capped(&own) => Self::from(own),
            _ => Self { now: settings.timeout(), earlier: None, origin: None },
        };
        if !batch.confirms_a_hang {
            return limit;
        }
        let full = limit.now;
        // The past of a test that usually hangs says nothing of how long a pass takes.
        let past =
            workload.past(test).filter(|past| past.latest().is_some_and(Status::ended_in_a_pass));
        let usual = past.and_then(|past| Time::of_seconds(past.duration_s?)).unwrap_or_default();
        let short =
            full / PART_TO_CONFIRM_A_HANG + (batch.startup + usual).mul_f64(MARGIN_OVER_USUAL);
        let whole_milliseconds = Duration::from_millis(short.as_millis() as u64);
        Self { now: whole_milliseconds.min(full), earlier: Some(full), ..limit }
    }

    /// Which it is, and where it is set. `test` is any of the process's.
    pub fn describe(&self, test: TestId, workload: &Workload) -> String {
        let limit = Time(self.earlier.unwrap_or(self.now));
        let settings = &workload.suite(test).resolved.settings;
        match (&self.origin, &settings.timeout_at) {
            (Some(origin), _) => format!("{limit}, {origin}"),
            (None, Some(place)) => format!("{limit}, the `timeout` at {place}"),
            (None, None) if settings.timeout.is_some() => {
                format!("{limit}, the suite's `timeout` or --timeout")
            }
            (None, None) => format!("{limit}, the default; the suite has no `timeout`"),
        }
    }
}
