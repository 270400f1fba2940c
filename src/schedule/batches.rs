//! Making a batch: of the tests whose turn it is, or of those that are to be looked into.

use std::collections::BTreeSet;

use super::Schedule;
use super::allocator::Placement;
use super::lane::Lane;
use super::sizing::Sizing;
use super::task::{AtAFailure, Batch, Task, Test, TestId};
use crate::model::Mode;

impl Schedule<'_> {
    pub(super) fn next_batch(&mut self) -> Option<Task> {
        let (lane, placement) =
            self.allocator.choose(self.queue.lanes(), &self.pools, &self.health)?;
        let devices = placement.devices();
        if lane.after_a_probe && devices.iter().any(|&device| self.health.probe_if_used(device)) {
            return None;
        }
        let (tests, work) = self.sizing(lane, &placement).batch();
        let is_a_repeat = self.is_a_repeat(tests[0]);
        for &test in &tests {
            self.set_state(test, None);
            self.start_a_copy(test);
        }
        let process = self.new_process();
        self.forecast.start(process, lane, placement.size(), work);
        Some(Task::Batch(Batch {
            process,
            mode: if tests.len() == 1 { Mode::Alone } else { Mode::Shared },
            at_a_failure: self.at_a_failure(lane),
            time_left: self.forecast.time_for_a_trial(lane, work).filter(|_| tests.len() > 1),
            escort: self.escort_of(&tests),
            only_cases: self.only_cases(tests[0], lane),
            tests,
            devices,
            share: placement.share(),
            resources: self.allocator.resource_ids(lane.demand, &placement),
            worker: self.allocator.start(process, lane.demand, placement),
            confirms_a_hang: lane.confirms_a_hang,
            is_a_retry: lane.is_a_retry,
            seed_offset: if is_a_repeat { process } else { 0 },
            startup: self.forecast.startup(lane.pool),
        }))
    }

    /// A batch outside the queue, for looking into a result once the machine is idle. `None` if the
    /// devices for it are gone, or if it would be out of order.
    pub fn experiment(&mut self, tests: &[TestId], mode: Mode) -> Option<Batch> {
        if tests.iter().any(|&test| self.has_been_followed(test)) {
            return None;
        }
        let tests = Vec::from_iter(BTreeSet::from_iter(tests.iter().copied()));
        let lanes = tests.iter().map(|&test| self.review_of(test).usual_lane());
        let lane = Lane { failed_on: None, ..lanes.max_by_key(|lane| lane.demand.devices)? };
        let placement = self.allocator.place_alone(lane, &self.pools[lane.pool], &self.health)?;
        if !placement.devices().into_iter().all(|device| self.health.is_ready(device)) {
            return None;
        }
        Some(self.unqueued_batch(tests, mode, &placement))
    }

    pub(super) fn unqueued_batch(
        &mut self,
        tests: Vec<TestId>,
        mode: Mode,
        placement: &Placement,
    ) -> Batch {
        let Test { pool, demand, .. } = self.facts.tests[tests[0]].test;
        let startup = self.forecast.startup(pool);
        Batch {
            process: self.new_process(),
            escort: self.escort_of(&tests),
            only_cases: Vec::new(),
            tests,
            mode,
            at_a_failure: AtAFailure::Stop,
            worker: 0,
            devices: placement.devices(),
            share: placement.share(),
            resources: self.allocator.resource_ids(demand, placement),
            confirms_a_hang: false,
            is_a_retry: false,
            seed_offset: 0,
            time_left: None,
            startup,
        }
    }

    /// Going on saves a start-up, and shows how the process ends, which proves its passes. It is only
    /// for a failure that no second chance can undo, or where the run is red already.
    fn at_a_failure(&self, lane: Lane) -> AtAFailure {
        let pool = &self.pools[lane.pool];
        let may_be_undone = pool.is_shared_by_us || self.limits.retries > 0;
        if lane.may_be_excused && !pool.is_wrapped {
            AtAFailure::AlwaysGoOn
        } else if pool.is_wrapped
            || self.limits.counts_failures
            || may_be_undone && self.failures == 0
        {
            AtAFailure::Stop
        } else {
            AtAFailure::GoOn
        }
    }

    /// Of a test that runs again for its inner skips, those cases.
    fn only_cases(&self, test: TestId, lane: Lane) -> Vec<String> {
        let facts = &self.facts.tests[test];
        let is_for_the_skips = lane.demand != facts.test.demand
            && self.limits.repeats.is_none()
            && self.limits.passes_needed == 1
            && facts.undone_up_to == 0
            && self.facts.counted(test).last().is_some_and(|last| last.tried.has_skipped_cases);
        if is_for_the_skips { facts.inner_skips.clone() } else { Vec::new() }
    }

    fn sizing(&self, lane: Lane, placement: &Placement) -> Sizing<'_> {
        let pool = &self.pools[lane.pool];
        Sizing {
            lane,
            pool,
            bundles: &self.bundles,
            pace: self.paces[lane.pool],
            places: self.allocator.places(lane, placement, pool, &self.health),
            size: placement.size(),
            queue: &self.queue,
            forecast: &self.forecast,
            facts: &self.facts,
        }
    }

    fn new_process(&mut self) -> u32 {
        self.facts.last_process += 1;
        self.facts.last_process
    }
}
