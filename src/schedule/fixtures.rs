//! Keeping a fixture whole when its run does not go straight through.

use std::collections::BTreeSet;

use super::Schedule;
use super::owed::Owed;
use super::task::{Batch, TestId};
use crate::model::Mode;

impl Schedule<'_> {
    /// A resumed run cannot count on what the last one set up.
    pub(super) fn renew_all_fixtures(&mut self) {
        self.renew_fixtures_of(self.unfinished().collect());
    }

    /// For tests that must run again although their clean-ups have run, as when a device turns out
    /// to have been sick.
    pub(super) fn renew_cleaned_fixtures(&mut self) {
        let is_cleaned = |&test: &TestId| {
            self.dependencies.cleanups_of(test).any(|cleanup| self.was_started(cleanup))
        };
        self.renew_fixtures_of(self.unfinished().filter(is_cleaned).collect());
    }

    /// What an earlier test has left in a fixture goes with it, so that test runs again too.
    fn renew_fixtures_of(&mut self, mut unvisited: Vec<TestId>) {
        let dependencies = &self.dependencies;
        let mut renewed = BTreeSet::new();
        while let Some(test) = unvisited.pop() {
            let of_fixtures = dependencies
                .setups_of(test)
                .chain(dependencies.cleanups_of(test))
                .chain(dependencies.setups_undone_by(test));
            let mut others = Vec::from_iter(of_fixtures);
            // A clean-up waits for earlier tests, but has no use for what they leave.
            if !dependencies.is_a_cleanup(test) {
                // A second attempt may be on another machine, which has nothing that they left.
                let starts_afresh = self.facts.second_attempts_since(self.facts.last_process) > 0
                    || dependencies.uses_a_fixture(test)
                    || renewed.contains(&test);
                let is_undone =
                    |&earlier: &TestId| starts_afresh || dependencies.uses_a_fixture(earlier);
                others.extend(dependencies.earlier_than(test).filter(is_undone));
            }
            unvisited.extend(others.into_iter().filter(|&other| renewed.insert(other)));
        }
        for &test in &renewed {
            self.facts.tests[test].undone_up_to = self.facts.last_process;
        }
        self.review_waiting(renewed);
    }

    fn unfinished(&self) -> impl Iterator<Item = TestId> {
        (0..self.states.len())
            .filter(|&test| !matches!(self.states[test], Some(Owed::Nothing(_) | Owed::Blocked)))
    }

    fn was_started(&self, test: TestId) -> bool {
        self.states[test].is_none() || self.facts.tests[test].was_attempted()
    }

    /// In their order, the clean-ups that have not had their turn, of fixtures that have been in use.
    pub fn overdue_cleanups(&self) -> BTreeSet<TestId> {
        let used = (0..self.states.len()).filter(|&test| self.was_started(test));
        let unfinished: BTreeSet<TestId> = self.unfinished().collect();
        used.flat_map(|test| self.dependencies.cleanups_of(test))
            .filter(|cleanup| unfinished.contains(cleanup))
            .collect()
    }

    /// For an overdue clean-up, once the machine is idle. It is tried even if no device works.
    /// `None` if a fixture that it requires is not set up.
    pub fn last_chance(&mut self, cleanup: TestId) -> Option<Batch> {
        if !self.dependencies.is_set_up(cleanup) {
            return None;
        }
        let lane = self.review_of(cleanup).usual_lane();
        let placement = self.allocator.place_alone(lane, &self.pools[lane.pool], &self.health);
        Some(self.unqueued_batch(vec![cleanup], Mode::Alone, &placement.unwrap_or_default()))
    }
}
