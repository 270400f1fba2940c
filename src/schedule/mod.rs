//! What runs next. Pure.
//!
//! What a test is owed follows from the journal's events, so `--resume` feeds the old events to a new
//! schedule. Each `Started` among them undoes what a reset machine may have lost: fixtures, and the
//! chance to probe. Only hints about batch sizes come another way, and are forgotten.
//! Each test is at all times running, or else in the state that `owed` works out for it. That is why
//! none can be lost.

mod allocator;
mod batches;
mod bundles;
mod causes;
mod dependencies;
mod facts;
mod fixtures;
mod forecast;
mod health;
mod lane;
mod owed;
mod pace;
mod queue;
mod repeats;
mod sizing;
mod slowness;
mod stock;
mod task;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use self::allocator::Allocator;
pub use self::causes::BadExits;
use self::dependencies::{Dependencies, Fate};
use self::facts::Facts;
use self::forecast::Forecast;
pub use self::health::Health;
use self::lane::Lane;
use self::owed::{Hint, Owed, Review};
use self::pace::Pace;
use self::queue::Queue;
use self::slowness::Slowness;
use self::stock::Stock;
pub use self::task::{
    Agenda, AtAFailure, Batch, Bundle, Demand, Dependency, DependencyKind, Devices, Excusal, Flake,
    Isolation, Limits, Pool, Probe, Request, Spec, Task, Test, TestId, Unclear,
};
use crate::journal::attempts::Tried;
use crate::journal::{Attempt, Ending, Event};
use crate::model::{Mode, Outcome, Status, TestKey};

/// Into how many batches the tests of an unclear one are divided.
const SPLIT: usize = 8;
/// Once so many failures are settled and none was a flake, the rest are taken as they are.
const ENOUGH_FAILURES: usize = 5;

pub struct Schedule<'a> {
    facts: Facts<'a>,
    health: Health,
    pools: Vec<Pool>,
    bundles: Vec<Bundle>,
    paces: Vec<Pace>,
    limits: Limits,
    /// By test. `None` while it is running.
    states: Vec<Option<Owed>>,
    /// By test.
    hints: Vec<Hint>,
    queue: Queue,
    dependencies: Dependencies,
    allocator: Allocator,
    forecast: Forecast,
    slowness: Slowness,
    /// The tests that are owed a proof or a second look.
    unproven: BTreeSet<TestId>,
    unexamined: BTreeSet<TestId>,
    /// Those that are sure to gate.
    failures: usize,
    flakes: usize,
    has_enough_failures: bool,
    /// By process, the tests that it may have run though no attempt says so.
    set_aside: HashMap<u32, Vec<TestId>>,
    /// By process, the tests of each shared batch in which one failed.
    failed_batches: HashMap<u32, Vec<TestId>>,
    /// By test. Only where repeats overlap.
    running_copies: HashMap<TestId, usize>,
    ever_failed: BTreeSet<TestId>,
}

impl<'a> Schedule<'a> {
    /// `health` has yet to learn anything, as the schedule has.
    pub fn new(agenda: Agenda<'a>, health: Health, limits: Limits) -> Self {
        let Agenda { mut tests, order, pools, bundles, lock_sets, requests, specs, dependencies } =
            agenda;
        let is_one_at_a_time = limits.workers + limits.spare_workers == 1;
        // Every test then has the machine to itself, and may share a process with any other. But one
        // that needs more GPUs, which an earlier session had, cannot run.
        if is_one_at_a_time && health.count() == 1 {
            for test in &mut tests {
                let Demand { devices, request, .. } = test.demand;
                if !matches!(devices, Devices::Count(2..) | Devices::BySpec) {
                    test.demand = Demand { request, ..Demand::default() };
                }
            }
        }
        Self {
            facts: Facts::new(&tests),
            forecast: Forecast::new(&tests, &pools, limits.deadline),
            slowness: Slowness::default(),
            paces: pools.iter().map(|pool| Pace::new(pool.first_batch)).collect(),
            pools,
            bundles,
            limits,
            states: vec![Some(Owed::Waiting); tests.len()],
            hints: vec![Hint::default(); tests.len()],
            queue: Queue::new(&tests, &order, !is_one_at_a_time),
            dependencies: Dependencies::new(dependencies),
            allocator: Allocator::new(
                limits,
                health.count(),
                lock_sets,
                Stock::new(requests, specs),
            ),
            health,
            unproven: BTreeSet::new(),
            unexamined: BTreeSet::new(),
            failures: 0,
            flakes: 0,
            has_enough_failures: false,
            set_aside: HashMap::new(),
            failed_batches: HashMap::new(),
            running_copies: HashMap::new(),
            ever_failed: BTreeSet::new(),
        }
    }

    /// The first event is `Started`, which queues the tests.
    pub fn learn(&mut self, event: &Event) {
        match event {
            // It may be on another machine.
            Event::Started(_) => self.slowness = Slowness::default(),
            Event::Attempt(attempt) => {
                self.keep_pace(attempt);
                if Tried::of(attempt).outcome.is_failure() {
                    self.ever_failed.extend(self.facts.id(attempt.key()));
                }
            }
            Event::Ended(end) if end.ending == Ending::Early => self.slow_down(end.process),
            _ => {}
        }
        self.health.learn(event);
        if let Event::Retired(_) = event {
            self.suspect_whole_batches();
        }
        let affected = self.facts.learn(event);
        self.review_waiting(affected);
        match event {
            Event::Started(_) if self.facts.last_process > 0 => self.renew_all_fixtures(),
            Event::Recovered(_) | Event::Retired(_) => self.renew_cleaned_fixtures(),
            _ => {}
        }
    }

    /// For a spec that a test has just written.
    pub fn replace_spec(&mut self, position: usize, spec: Spec) {
        self.allocator.replace_spec(position, spec);
    }

    /// The next thing to do, if anything can start now. The time is from the journal's start.
    pub fn next(&mut self, now: Duration) -> Option<Task> {
        self.forecast.now_s = now.as_secs_f64();
        if self.must_settle_before_going_on()
            && let Some(task) = self.settle()
        {
            return Some(task);
        }
        if let Some(task) = self.next_now() {
            return Some(task);
        }
        if !self.waits_at_most_for_unused_devices() {
            return None;
        }
        // Only the last probes can show whether the failures stand, and so whether proof is needed.
        self.last_probe().or_else(|| if self.is_idle() { self.settle() } else { None })
    }

    /// Whether nothing runs but the probes of devices that have yet to be found healthy at all.
    pub fn waits_at_most_for_unused_devices(&self) -> bool {
        self.allocator.is_idle() && !self.health.is_probing_a_device_in_use()
    }

    /// Where tests keep their order, those that run again do so before a later one can change
    /// their files.
    fn must_settle_before_going_on(&self) -> bool {
        let has_loose_ends = !self.unexamined.is_empty() || !self.unproven.is_empty();
        self.queue.keeps_order()
            && has_loose_ends
            && self.is_idle()
            && self.health.working().all(|device| self.health.is_ready(device))
            && !self.queue.lanes().next().is_some_and(|lane| lane.is_in_question)
            && !self.is_red()
    }

    /// On an idle machine. Replays come first, since they need what the proofs would let be cleaned up.
    fn settle(&mut self) -> Option<Task> {
        if let Some(&test) = self.unexamined.first() {
            match self.flake(test) {
                Some(flake) => return Some(Task::Examine(flake)),
                None => self.mark_as_examined(test),
            }
            return self.settle();
        }
        self.queue_proofs();
        self.next_now()
    }

    /// Takes back the tests of a batch, once all its events have been learnt.
    pub fn finish(&mut self, batch: &Batch, unclear: &Unclear) {
        self.allocator.finish(batch.worker);
        self.forecast.finish(batch.process);
        let died_on = if unclear.died { batch.devices.first().copied() } else { None };
        for &test in &unclear.for_smaller_batches {
            self.hints[test].most = Some(unclear.for_smaller_batches.len().div_ceil(SPLIT));
            self.hints[test].died_on = died_on;
        }
        for &test in &unclear.for_a_process_each {
            self.hints[test].most = Some(1);
        }
        let set_aside = [&unclear.for_smaller_batches[..], &unclear.for_a_process_each].concat();
        if !set_aside.is_empty() {
            self.set_aside.insert(batch.process, set_aside);
        }
        let has_failed = |&test: &TestId| {
            self.facts.counted(test).last().is_some_and(|last| last.tried.outcome.is_failure())
        };
        let last_reported = self.facts.batches.get(&batch.process).and_then(|own| own.tests.last());
        if batch.mode == Mode::Shared && last_reported.is_some_and(has_failed) {
            self.failed_batches.insert(batch.process, batch.tests.clone());
        }
        for &test in &batch.tests {
            self.end_a_copy(test);
            self.set_state(test, Some(Owed::Waiting));
        }
        self.review_waiting(batch.tests.iter().copied());
        if !self.has_enough_failures
            && self.failures >= ENOUGH_FAILURES
            && self.flakes + self.unexamined.len() == 0
        {
            self.has_enough_failures = true;
            self.review_waiting(0..self.states.len());
        }
    }

    /// For a batch whose one test was cheaper alone, as the next of its pool may be too.
    pub fn put_off_sharing(&mut self, batch: &Batch) {
        self.paces[self.facts.tests[batch.tests[0]].test.pool].put_off_sharing();
    }

    /// Whether a test that comes after it has run, and perhaps taken away what it needs.
    pub fn has_been_followed(&self, test: TestId) -> bool {
        self.dependencies.later_than(test).any(|later| !self.facts.counted(later).is_empty())
    }

    pub fn health(&self) -> &Health {
        &self.health
    }

    pub fn id(&self, key: TestKey<&str>) -> Option<TestId> {
        self.facts.id(key)
    }

    pub fn is_idle(&self) -> bool {
        self.allocator.is_idle() && !self.health.is_probing()
    }

    /// How many tests are still owed something. One that waits for others is not, until they pass.
    pub fn unsettled(&self) -> usize {
        let waiting = |state: &&Option<Owed>| {
            matches!(state, None | Some(Owed::Attempt(_) | Owed::Examination | Owed::Withheld))
        };
        self.states.iter().filter(waiting).count() + self.proofs_needed().len()
    }

    pub fn could_have_more_gpus(&self, test: TestId, had: usize) -> bool {
        self.health.has_more_gpus_for(&self.facts.tests[test].test, had)
    }

    /// Whether every test has a result that counts.
    pub fn is_done(&self) -> bool {
        self.unsettled() == 0 && !self.health.has_unvouched_results()
    }

    /// `None` unless it is owed nothing more.
    pub fn status(&self, test: TestId) -> Option<Status> {
        match self.states[test] {
            Some(Owed::Nothing(status)) => Some(status),
            _ => None,
        }
    }

    /// A test that skipped and cannot be tried with several GPUs, because all but one were lost under way.
    pub fn skip_that_lost_its_chance(&self) -> Option<TestId> {
        if self.health.working().count() != 1 || !self.health.has_lost_a_device_in_use() {
            return None;
        }
        let had_one_device = |&test: &TestId| {
            self.facts
                .counted(test)
                .iter()
                .all(|past| self.facts.batches[&past.process].devices.len() == 1)
        };
        (0..self.states.len())
            .filter(|&test| self.status(test) == Some(Status::Skipped))
            .filter(|&test| self.facts.tests[test].test.may_need_more)
            .find(had_one_device)
    }

    /// The tests that are kept from running for the devices' sake.
    pub fn withheld(&self) -> impl Iterator<Item = TestId> {
        (0..self.states.len()).filter(|&test| self.states[test] == Some(Owed::Withheld))
    }

    /// How many tests, or runs under `--repeat`, have failed for good. None has while a probe may yet strike its failure out.
    pub fn failures(&self) -> usize {
        let is_in_question = self.health.working().any(|device| !self.health.is_ready(device));
        match self.limits.repeats {
            _ if is_in_question => 0,
            Some(_) => self.failed_repeats(),
            None => self.failures,
        }
    }

    /// How many times slower than usual this machine is, if only that keeps it from running the
    /// tests that are left in `time_left`.
    pub fn hopeless_slowness(&mut self, time_left: Duration) -> Option<f64> {
        let factor = self.slowness.new_factor()?;
        let left = self.facts.tests.iter().filter(|facts| !facts.was_attempted());
        let usual: Duration = left.filter_map(|facts| facts.test.usual).sum();
        let at_best = usual.div_f64((self.limits.workers + self.limits.spare_workers) as f64);
        let is_hopeless = at_best.as_secs_f64() * factor > time_left.as_secs_f64();
        (is_hopeless && at_best < time_left).then_some(factor)
    }

    pub fn bad_exits(&self) -> Vec<BadExits> {
        self.facts.bad_exits()
    }

    /// Whether another process has used a GPU of the one that this worker is running.
    pub fn is_crowded(&self, worker: usize) -> bool {
        self.health.has_gpus() && self.allocator.is_crowded(worker)
    }

    pub fn processes_on(&self, device: usize) -> Vec<u32> {
        self.allocator.processes_on(device)
    }

    fn next_now(&mut self) -> Option<Task> {
        // Choosing a batch can call for a probe instead.
        self.next_probe().or_else(|| self.next_batch()).or_else(|| self.next_probe())
    }

    fn last_probe(&mut self) -> Option<Task> {
        for device in 0..self.health.count() {
            self.health.probe_if_used(device);
        }
        self.next_probe()
    }

    fn queue_proofs(&mut self) {
        for (test, lane) in self.proofs_needed() {
            self.set_state(test, Some(Owed::Attempt(lane)));
        }
        // The rest need none, and must not hold up their clean-ups.
        for test in self.unproven.clone() {
            let later = self.dependencies.set_fate(test, Fate::Passed);
            self.review_waiting(later);
        }
    }

    fn next_probe(&mut self) -> Option<Task> {
        self.health.next_probe(|process| self.allocator.is_running(process)).map(Task::Probe)
    }

    fn is_red(&self) -> bool {
        self.failures > 0 || self.facts.processes.ended_badly().next().is_some()
    }

    fn proofs_needed(&self) -> Vec<(TestId, Lane)> {
        let is_red = self.is_red();
        let needed = |&test: &TestId| match self.states[test] {
            Some(Owed::Rerun(lane)) => Some((test, lane)),
            Some(Owed::RerunIfGreen(lane)) if !is_red => Some((test, lane)),
            _ => None,
        };
        self.unproven.iter().filter_map(needed).collect()
    }

    fn review_of(&self, test: TestId) -> Review<'_> {
        Review {
            test,
            counted: self.facts.counted(test),
            facts: &self.facts,
            health: &self.health,
            dependencies: &self.dependencies,
            pool: &self.pools[self.facts.tests[test].test.pool],
            limits: self.limits,
            hint: self.hints[test],
            has_enough_failures: self.has_enough_failures,
        }
    }

    /// Of these tests, those that are not running.
    fn review_waiting(&mut self, tests: impl IntoIterator<Item = TestId>) {
        let mut bundles = BTreeSet::new();
        for test in tests {
            if self.states[test].is_none() {
                continue;
            }
            match self.facts.tests[test].test.bundle {
                Some(bundle) => _ = bundles.insert(bundle),
                None => self.set_state(test, self.state_of(test)),
            }
        }
        for bundle in bundles {
            self.review_bundle(bundle);
        }
    }

    /// A change can run down a chain of any length, so this is a loop.
    fn set_state(&mut self, test: TestId, state: Option<Owed>) {
        let mut affected = self.set_one_state(test, state);
        while let Some(later) = affected.pop() {
            if self.states[later].is_some() {
                affected.extend(self.set_one_state(later, self.state_of(later)));
            }
        }
    }

    /// The one place that keeps the queue, the dependencies and the counts in step with the states.
    /// Returns the tests whose dependencies have moved.
    fn set_one_state(&mut self, test: TestId, state: Option<Owed>) -> Vec<TestId> {
        let old = std::mem::replace(&mut self.states[test], state);
        let may_be_excused = self.facts.tests[test].test.excusal.is_some();
        let failures_in = |status: Status| usize::from(status.is_failure() && !may_be_excused);
        match old {
            Some(Owed::Attempt(lane)) => self.queue.remove(lane, test),
            Some(Owed::RerunIfGreen(_) | Owed::Rerun(_)) => _ = self.unproven.remove(&test),
            Some(Owed::Examination) => _ = self.unexamined.remove(&test),
            Some(Owed::Nothing(Status::Flaky)) => self.flakes -= 1,
            Some(Owed::Nothing(status)) => self.failures -= failures_in(status),
            Some(Owed::Waiting | Owed::Blocked | Owed::Withheld) | None => {}
        }
        match state {
            Some(Owed::Attempt(lane)) => self.queue.insert(lane, test),
            Some(Owed::RerunIfGreen(_) | Owed::Rerun(_)) => _ = self.unproven.insert(test),
            Some(Owed::Examination) => _ = self.unexamined.insert(test),
            Some(Owed::Nothing(Status::Flaky)) => self.flakes += 1,
            Some(Owed::Nothing(status)) => self.failures += failures_in(status),
            Some(Owed::Waiting | Owed::Blocked | Owed::Withheld) | None => {}
        }
        self.dependencies.set_fate(test, state.map_or(Fate::Pending, Owed::fate))
    }

    /// If a process died outside any known test, any of its tests may have brought the device down.
    fn suspect_whole_batches(&mut self) {
        let mut suspects = Vec::<TestId>::new();
        for number in self.health.last_struck_out() {
            if self.facts.processes.ending(*number) == Some(Ending::Badly) {
                suspects.extend(&self.facts.batches[number].tests);
            }
            let set_aside = self.set_aside.get(number).into_iter().flatten();
            suspects.extend(set_aside.filter(|&&test| self.hints[test].died_on.is_some()));
        }
        for test in suspects {
            self.health.suspect(self.facts.tests[test].test.key);
        }
    }

    fn keep_pace(&mut self, attempt: &Attempt) {
        let Some(test) = self.facts.id(attempt.key()) else { return };
        self.forecast.learn(attempt, &self.facts.tests[test].test);
        // Starting a runtime, and a neighbour on the GPU, slow any machine.
        if attempt.outcome == Outcome::Passed && !attempt.crowded && attempt.startup_s.is_none() {
            self.slowness.learn(attempt.duration_s, self.facts.tests[test].test.usual);
        }
        let has_failed =
            self.facts.counted(test).iter().any(|past| past.tried.outcome.is_failure());
        // A confirmation or retry says nothing new about how dense failures are.
        // Nor does a test that runs apart from the rest.
        if has_failed || self.facts.tests[test].test.excusal.is_some() {
            return;
        }
        let pace = &mut self.paces[self.facts.tests[test].test.pool];
        if !Tried::of(attempt).outcome.is_failure() {
            pace.passed();
        } else if attempt.alone {
            pace.failed();
        }
    }

    /// For a shared process that was ended at a failure.
    fn slow_down(&mut self, process: u32) {
        if let Some(&test) = self.facts.batches.get(&process).and_then(|own| own.tests.first()) {
            self.paces[self.facts.tests[test].test.pool].failed();
        }
    }
}
