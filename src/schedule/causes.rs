//! What is worth looking into about the tests' results: flakes, crashes and bad exits.

use std::collections::BTreeMap;

use super::Schedule;
use super::facts::Facts;
use super::task::{Excusal, Flake, TestId};
use crate::journal::Ending;
use crate::journal::attempts::pardon;
use crate::model::{Cause, Outcome, Pardon, Status};

/// How one pool's processes ended, where some did so badly.
#[derive(Default)]
pub struct BadExits {
    /// The tests that passed in each shared process that ended badly.
    pub shared: Vec<Vec<TestId>>,
    /// The tests whose own process did.
    pub alone: Vec<TestId>,
    pub some_ended_well: bool,
}

impl Schedule<'_> {
    /// The flakes whose cause has not been found.
    pub fn flakes(&self) -> Vec<Flake> {
        let flaky = (0..self.states.len()).filter(|&test| self.status(test) == Some(Status::Flaky));
        flaky.filter_map(|test| self.flake(test)).collect()
    }

    pub(super) fn flake(&self, test: TestId) -> Option<Flake> {
        let process = self.facts.unexplained_failure(test)?;
        let batch = self.failed_batches.get(&process).cloned();
        let batch = batch.unwrap_or_else(|| self.company_by_the_journal(test, process));
        // An experiment stops at its first failure, so those that the process went on from are left out.
        let has_failed_in_it = |other: TestId| {
            let mut counted = self.facts.counted(other).into_iter();
            counted.any(|past| past.process == process && past.tried.outcome.is_failure())
        };
        let others = batch.iter().copied().filter(|&other| !has_failed_in_it(other));
        let (before, after) = others.partition(|&other| other < test);
        Some(Flake { test, process, before, after })
    }

    /// The journal has only the tests that a process reached. One that was stopped may have been
    /// given any later test of the same needs.
    fn company_by_the_journal(&self, test: TestId, process: u32) -> Vec<TestId> {
        let mut company = self.facts.batches[&process].tests.clone();
        if self.facts.processes.ending(process) != Some(Ending::Well) {
            let own = self.facts.tests[test].test;
            let is_alike = |&other: &TestId| {
                let other = self.facts.tests[other].test;
                (other.pool, other.demand, other.isolation) == (own.pool, own.demand, own.isolation)
            };
            let reached = company.iter().copied().max().unwrap_or(test);
            company.extend((reached + 1..self.facts.tests.len()).filter(is_alike));
        }
        company
    }

    /// The replay that could yet pardon a flake, and the tests to run in it.
    pub fn next_replay(&self, flake: &Flake) -> Option<(Pardon, Vec<TestId>)> {
        let facts = &self.facts.tests[flake.test];
        let tried = Vec::from_iter(self.facts.counted(flake.test).iter().map(|past| past.tried));
        let is_explained = self.facts.processes.blame(facts.test.key).is_some();
        if !facts.test.needs_a_pardon || is_explained || pardon(&tried).is_some() {
            return None;
        }
        let made = self.facts.processes.replays(facts.test.key, flake.process).count();
        let mut tests = [&flake.before[..], &[flake.test]].concat();
        if self.pools[facts.test.pool].is_shared_by_us {
            return (made == 0 && tests.len() > 1).then_some((Pardon::Sharing, tests));
        }
        // The later tests lost their company when the process was stopped, so they take part too.
        let may_take_part = |&&test: &&TestId| {
            !self.status(test).is_some_and(Status::is_failure) && !self.has_been_followed(test)
        };
        tests.extend(flake.after.iter().filter(may_take_part));
        (made < self.review_of(flake.test).retries()).then_some((Pardon::Retry, tests))
    }

    /// Not if its crash is no news, or has harmed a device.
    pub fn is_worth_crashing_again(&self, test: TestId) -> bool {
        let facts = &self.facts.tests[test];
        let mut counted = self.facts.counted(test).into_iter();
        let last_failure = counted.rfind(|attempt| attempt.tried.outcome.is_failure());
        let is_no_news = matches!(facts.test.excusal, Some(Excusal::Quarantined))
            || last_failure.is_some_and(|failure| failure.is_as_expected);
        last_failure.is_some_and(|failure| failure.tried.outcome == Outcome::Crashed)
            && !is_no_news
            && !facts.has_hung_a_device
            && !self.health.suspects(facts.test.key)
    }

    pub fn mark_as_examined(&mut self, test: TestId) {
        self.hints[test].is_examined = true;
        self.review_waiting([test]);
    }
}

impl Facts<'_> {
    /// The shared process in which a test failed, unless the cause of that has been found.
    pub fn unexplained_failure(&self, test: TestId) -> Option<u32> {
        if self.processes.blame(self.key(test)).is_some() {
            return None;
        }
        let mut counted = self.counted(test).into_iter();
        Some(counted.find(|past| past.tried.outcome.is_failure() && !past.alone)?.process)
    }

    pub fn bad_exits(&self) -> Vec<BadExits> {
        let mut pools = BTreeMap::<usize, BadExits>::new();
        for (&number, process) in BTreeMap::from_iter(&self.batches) {
            let Some(&first) = process.tests.first() else { continue };
            if self.processes.had_a_sick_device(number) {
                continue;
            }
            let exits = pools.entry(self.tests[first].test.pool).or_default();
            let counted = self.counted(first);
            let alone = counted.iter().find(|attempt| attempt.process == number && attempt.alone);
            match (alone.map(|attempt| attempt.tried), self.processes.ending(number)) {
                (Some(tried), _) if tried.cause == Some(Cause::Exit) => exits.alone.push(first),
                (Some(tried), _) => exits.some_ended_well |= tried.outcome.went_well(),
                (None, Some(Ending::Well)) => exits.some_ended_well = true,
                (None, Some(Ending::Badly)) => exits.shared.push(self.passes_in(number)),
                (None, _) => {}
            }
        }
        pools
            .into_values()
            .filter(|exits| !exits.shared.is_empty() || !exits.alone.is_empty())
            .collect()
    }
}
