//! What the journal's events have said so far about speed.

use std::collections::{BTreeMap, HashSet};

use crate::journal::Event;
use crate::journal::attempts::Tried;
use crate::model::{Device, Hardware, Metric, Outcome};
use crate::schedule::{Schedule, TestId};

#[derive(Default)]
pub struct Timings {
    /// From the first pass of each test that measured anything.
    pub measured: BTreeMap<TestId, Measured>,
    /// Those found slow or missing already, before the run was resumed.
    reported: HashSet<MetricKey>,
}

#[derive(Clone)]
pub struct Measured {
    pub metrics: Vec<Metric>,
    pub hardware: Hardware,
}

#[derive(PartialEq, Eq, Hash)]
struct MetricKey {
    suite: String,
    test: String,
    metric: String,
}

impl MetricKey {
    fn new(suite: &str, test: &str, metric: &str) -> Self {
        Self { suite: suite.to_owned(), test: test.to_owned(), metric: metric.to_owned() }
    }
}

impl Timings {
    pub fn learn(&mut self, event: &Event, schedule: &Schedule, devices: &[Device]) {
        match event {
            Event::Attempt(attempt) if Tried::of(attempt).outcome == Outcome::Passed => {
                if let Some(detail) =
                    attempt.detail.as_ref().filter(|detail| !detail.metrics.is_empty())
                    && let Some(test) = schedule.id(attempt.key())
                {
                    let profiled =
                        attempt.profile.as_ref().map_or(&[][..], |profile| &profile.machines);
                    let hardware = Hardware::of(profiled, devices);
                    self.measured
                        .entry(test)
                        .or_insert(Measured { metrics: detail.metrics.clone(), hardware });
                }
            }
            Event::Slowdown(slow) => {
                self.reported.insert(MetricKey::new(&slow.suite, &slow.name, &slow.metric));
            }
            Event::Unmeasured(gone) => {
                self.reported.insert(MetricKey::new(&gone.suite, &gone.name, &gone.metric));
            }
            _ => {}
        }
    }

    pub fn is_reported(&self, suite: &str, test: &str, metric: &str) -> bool {
        self.reported.contains(&MetricKey::new(suite, test, metric))
    }
}
