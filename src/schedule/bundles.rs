//! Tests that mean something only in one process, as when one uses what another has made.
//!
//! A bundle's tests start in their order, in one process at a time. A process that runs only some of
//! them again also runs those that have gone well, as its escort.

use super::Schedule;
use super::lane::Lane;
use super::owed::Owed;
use super::task::TestId;

impl Schedule<'_> {
    /// Queues only the first of a bundle's tests that are owed an attempt, with those that can join it.
    pub(super) fn review_bundle(&mut self, bundle: usize) {
        let members = self.bundles[bundle].tests.clone();
        let mut may_start = members.iter().all(|&test| self.states[test].is_some());
        let mut first_lane: Option<Lane> = None;
        for test in members {
            if self.states[test].is_none() {
                continue;
            }
            let mut owed = self.review_of(test).owed();
            if let Owed::Attempt(lane) = owed {
                may_start &= first_lane.is_none_or(|first| first == lane && lane.joins_bundles);
                first_lane = Some(lane);
                if !may_start {
                    owed = Owed::Waiting;
                }
            }
            self.set_state(test, Some(owed));
        }
    }

    /// `tests` are ascending, and so is the result.
    pub(super) fn escort_of(&self, tests: &[TestId]) -> Vec<TestId> {
        let mut bundles =
            Vec::from_iter(tests.iter().filter_map(|&test| self.facts.tests[test].test.bundle));
        bundles.sort_unstable();
        bundles.dedup();

        let went_well = |test: TestId| {
            self.facts.counted(test).last().is_some_and(|last| last.tried.outcome.went_well())
        };
        let mut escort = Vec::new();
        for bundle in bundles {
            let bundle = &self.bundles[bundle];
            // Only a green run has to show that nothing was left untested.
            if bundle.is_for_completeness && self.failures > 0 {
                continue;
            }
            let others = bundle.tests.iter().filter(|test| tests.binary_search(test).is_err());
            escort.extend(others.filter(|&&test| went_well(test)));
        }
        escort.sort_unstable();
        escort
    }
}
