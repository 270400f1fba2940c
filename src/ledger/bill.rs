//! Where the time went for which a shard held its GPUs.

use std::iter::Sum;
use std::ops::Range;

use serde::Serialize;

use super::shard::ShardEvidence;
use crate::journal::Attempt;

/// In seconds of one whole GPU.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Bill {
    /// Each test's last attempt.
    pub tests_s: f64,
    /// Shared processes on their way to a first test.
    pub startup_s: f64,
    /// Before the first process: probes, `setup` and listing.
    pub setup_s: f64,
    /// All other attempts.
    pub again_s: f64,
    /// The rest, with later probes and the search for causes.
    pub idle_s: f64,
}

impl Bill {
    pub(super) fn of(shard: &ShardEvidence) -> Self {
        let Some(journal) = shard.journal else { return Self::default() };
        let attempts = &journal.facts.attempts;
        let gpus = journal.session.devices.len() as f64;
        let gpus_of = |attempt: &Attempt| attempt.devices.len() as f64 * attempt.share.fraction();
        let cost = |attempt: &Attempt| attempt.duration_s * gpus_of(attempt);

        let mut bill = Self::default();
        for last in shard.evidence.by_test().filter_map(<[_]>::last) {
            bill.tests_s += cost(last);
        }
        bill.again_s = (attempts.iter().map(cost).sum::<f64>() - bill.tests_s).max(0.0);
        for attempt in attempts {
            bill.startup_s += (attempt.at_s - attempt.earliest_s()) * gpus_of(attempt);
        }
        let sessions = &journal.facts.sessions;
        bill.setup_s = sessions.iter().map(|own| setup_s(own, attempts)).sum::<f64>() * gpus;
        let held_s = sessions.iter().map(|own| own.end - own.start).sum::<f64>() * gpus;
        bill.idle_s = (held_s - bill.total_s()).max(0.0);
        bill
    }

    pub fn total_s(self) -> f64 {
        self.tests_s + self.startup_s + self.setup_s + self.again_s + self.idle_s
    }
}

/// How long a session took to start its first test's process.
pub(super) fn setup_s(session: &Range<f64>, attempts: &[Attempt]) -> f64 {
    let starts = attempts.iter().map(Attempt::earliest_s);
    starts.filter(|at_s| session.contains(at_s)).fold(session.end, f64::min) - session.start
}

impl Sum for Bill {
    fn sum<Bills: Iterator<Item = Self>>(bills: Bills) -> Self {
        bills.fold(Self::default(), |a, b| Self {
            tests_s: a.tests_s + b.tests_s,
            startup_s: a.startup_s + b.startup_s,
            setup_s: a.setup_s + b.setup_s,
            again_s: a.again_s + b.again_s,
            idle_s: a.idle_s + b.idle_s,
        })
    }
}
