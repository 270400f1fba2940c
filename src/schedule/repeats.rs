//! `--repeat`: copies of one test that run at the same time, and the failures among its runs.

use super::Schedule;
use super::lane::{Lane, Round};
use super::owed::Owed;
use super::task::TestId;

impl Schedule<'_> {
    /// Whether a test that is about to start has been started before.
    pub(super) fn is_a_repeat(&self, test: TestId) -> bool {
        self.limits.repeats.is_some()
            && (self.facts.tests[test].was_attempted() || self.running_copies.contains_key(&test))
    }

    /// Counts a test that has just been taken from the queue, if another copy may start beside it.
    pub(super) fn start_a_copy(&mut self, test: TestId) {
        // Other tests rely on what these leave.
        let serves_others = self.dependencies.is_awaited(test)
            || self.dependencies.is_a_cleanup(test)
            || self.facts.tests[test].test.bundle.is_some();
        // Its first run shows whether it needs more GPUs.
        let may_skip_for_lack_of_gpus =
            !self.facts.tests[test].was_attempted() && self.could_have_more_gpus(test, 1);
        if self.limits.overlaps_repeats && !serves_others && !may_skip_for_lack_of_gpus {
            *self.running_copies.entry(test).or_default() += 1;
            self.set_state(test, self.state_of(test));
        }
    }

    pub(super) fn end_a_copy(&mut self, test: TestId) {
        match self.running_copies.get_mut(&test) {
            Some(copies @ 2..) => *copies -= 1,
            _ => _ = self.running_copies.remove(&test),
        }
    }

    /// For a test that is not running, or else has copies that are.
    pub(super) fn state_of(&self, test: TestId) -> Option<Owed> {
        let review = self.review_of(test);
        match (self.running_copies.get(&test), review.owed()) {
            (None, owed) => Some(owed),
            (Some(&running), Owed::Attempt(lane)) if running < review.repeats_left() => {
                Some(Owed::Attempt(Lane { round: Round::Copy, ..lane }))
            }
            (Some(_), _) => None,
        }
    }

    /// No pass makes up for one, so each counts at once.
    pub(super) fn failed_repeats(&self) -> usize {
        let attempts = self.ever_failed.iter().flat_map(|&test| self.facts.counted(test));
        attempts.filter(|attempt| attempt.tried.outcome.is_failure()).count()
    }
}
