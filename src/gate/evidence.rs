//! What is left of a journal once all that is in doubt has been struck out.

use std::collections::HashSet;

use std::ops::Range;

use indexmap::IndexMap;

use crate::journal::attempts::Tried;
use crate::journal::{Attempt, BadExit, Journal, Unreported};
use crate::model::TestKey;

#[derive(Default)]
pub struct Evidence<'a> {
    /// Sorted by test, since a map of a million lists would take ten times the memory.
    pub(super) attempts: Vec<&'a Attempt>,
    bad_exits: Vec<&'a BadExit>,
    /// By suite and name, the binaries that end badly whatever they run.
    always_bad: HashSet<(&'a str, &'a str)>,
    pub(super) deaths: Vec<&'a Unreported>,
    /// A process that ended badly on a healthy device, and of which no `BadExit` tells.
    pub(super) bad_end_without_cause: Option<u32>,
}

impl<'a> Evidence<'a> {
    pub fn of(Journal { facts, processes, .. }: &'a Journal) -> Self {
        let counts = |attempt: &&Attempt| {
            processes.count(attempt.key(), attempt.process, Tried::of(attempt)).is_some()
        };
        let mut attempts = Vec::with_capacity(facts.attempts.len());
        attempts.extend(facts.attempts.iter().filter(counts));
        attempts.sort_by_key(|attempt| attempt.key());
        let was_healthy = |process| !processes.had_a_sick_device(process);
        let bad_exits =
            Vec::from_iter(facts.bad_exits.iter().filter(|exit| was_healthy(exit.process)));
        let of_binaries = bad_exits.iter().filter(|exit| exit.always);
        let has_no_cause = |&process: &u32| bad_exits.iter().all(|exit| exit.process != process);
        Self {
            attempts,
            always_bad: of_binaries.map(|exit| (&*exit.suite, &*exit.binary)).collect(),
            deaths: facts.unreported.iter().filter(|death| was_healthy(death.process)).collect(),
            bad_end_without_cause: processes.ended_badly().filter(has_no_cause).min(),
            bad_exits,
        }
    }

    /// Each test's attempts, in order.
    pub fn by_test(&self) -> impl Iterator<Item = &[&'a Attempt]> {
        self.attempts.chunk_by(|a, b| a.key() == b.key())
    }

    /// Where a test's attempts are among them all.
    pub(super) fn range_of(&self, key: TestKey<&str>) -> Range<usize> {
        let first = self.attempts.partition_point(|other| other.key() < key);
        let own = self.attempts[first..].iter().take_while(|attempt| attempt.key() == key);
        first..first + own.count()
    }

    pub(super) fn always_ends_badly(&self, suite: &str, binary: &str) -> bool {
        self.always_bad.contains(&(suite, binary))
    }

    /// Each once. What is said of a whole binary stands for what is said of its processes.
    pub fn bad_exits(&self) -> impl Iterator<Item = &'a BadExit> + use<'a> {
        // A failure is told at once, and again with its output when the process has ended.
        let mut latest = IndexMap::new();
        for &exit in &self.bad_exits {
            if exit.always || !self.always_ends_badly(&exit.suite, &exit.binary) {
                latest.insert((&exit.suite, &exit.detail.message), exit);
            }
        }
        latest.into_values()
    }
}
