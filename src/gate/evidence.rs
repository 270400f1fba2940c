//! What is left of a journal once all that is in doubt has been struck out.

use std::collections::{HashMap, HashSet};

use std::ops::Range;

use indexmap::IndexMap;

use super::attempts::{Doubts, Tried};
use crate::journal::{Attempt, BadExit, Blame, Ending, Journal, Replay, Sickness, Unreported};
use crate::model::TestKey;

#[derive(Default)]
pub struct Evidence<'a> {
    /// Sorted by test, since a map of a million lists would take ten times the memory.
    pub(super) attempts: Vec<&'a Attempt>,
    bad_exits: Vec<&'a BadExit>,
    /// By suite and name, the binaries that end badly whatever they run.
    always_bad: HashSet<(&'a str, &'a str)>,
    pub(super) deaths: Vec<&'a Unreported>,
    pub(super) replays: HashMap<TestKey<&'a str>, Vec<&'a Replay>>,
    pub(super) blames: HashMap<TestKey<&'a str>, &'a Blame>,
    /// The shared processes of which the journal tells no end but a good one.
    pub(super) ended_well: HashSet<u32>,
    /// A process that ended badly on a healthy device, and of which no `BadExit` tells.
    pub(super) bad_end_without_cause: Option<u32>,
    /// Each process, with each device that was healthy after it. `None` is a machine without GPUs.
    pub(super) probed: HashSet<(u32, Option<&'a str>)>,
}

impl<'a> Evidence<'a> {
    pub fn of(journal: &'a Journal) -> Self {
        let facts = &journal.facts;
        let mut doubts = HashMap::<u32, Doubts>::new();
        for sickness in facts.retirements.iter().chain(&facts.recoveries) {
            for &process in &sickness.void {
                doubts.entry(process).or_default().device_was_sick = true;
            }
        }
        for end in facts.ends.iter().filter(|end| end.hid_a_skip) {
            doubts.entry(end.process).or_default().hid_a_skip = true;
        }
        let doubts_of = |process| doubts.get(&process).copied().unwrap_or_default();
        let was_healthy = |process| !doubts_of(process).device_was_sick;

        let mut evidence = Self::default();
        let culprits: HashSet<_> = facts.retirements.iter().filter_map(Sickness::culprit).collect();
        evidence.attempts = Vec::from_iter(&facts.attempts);
        evidence.attempts.retain(|attempt| {
            !doubts_of(attempt.process)
                .strike(Tried::of(attempt), culprits.contains(&attempt.key()))
        });
        evidence.attempts.sort_by_key(|attempt| attempt.key());

        evidence.bad_exits.extend(facts.bad_exits.iter().filter(|exit| was_healthy(exit.process)));
        for exit in evidence.bad_exits.iter().filter(|exit| exit.always) {
            evidence.always_bad.insert((&exit.suite, &exit.binary));
        }
        evidence.deaths.extend(facts.unreported.iter().filter(|death| was_healthy(death.process)));
        for replay in facts.replays.iter().filter(|replay| was_healthy(replay.process)) {
            evidence.replays.entry(replay.test.borrowed()).or_default().push(replay);
        }
        evidence.blames.extend(facts.blames.iter().map(|blame| (blame.test.borrowed(), blame)));

        evidence.ended_well.extend(facts.ends.iter().map(|end| end.process));
        for end in facts.ends.iter().filter(|end| end.ending != Ending::Well) {
            evidence.ended_well.remove(&end.process);
            let has_a_cause = || facts.bad_exits.iter().any(|exit| exit.process == end.process);
            if end.ending == Ending::Badly && was_healthy(end.process) && !has_a_cause() {
                evidence.bad_end_without_cause = Some(end.process);
            }
        }
        for probe in &facts.probes {
            let device = probe.device.as_deref();
            evidence.probed.extend(probe.processes.iter().map(|&process| (process, device)));
        }
        evidence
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
