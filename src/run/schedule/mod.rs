//! What runs next, and what a finished process means for its tests. Pure.
//!
//! Every test is at all times queued, running or settled, and a finished job returns each of its
//! tests to the queue or settles it. That is why none can be lost.

mod job;
mod pace;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use self::job::{Access, Health, Job, Mystery, Record, Test, TestId};
use self::pace::Pace;
use super::watch::{End, Observed, Report};
use crate::framework::Mode;
use crate::model::{Cause, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Lane {
    access: Access,
    shared: bool,
    pool: usize,
}

#[derive(Debug)]
struct State {
    test: Test,
    retries: u32,
    repeats: u32,
    settled: Option<Outcome>,
}

#[derive(Clone, Debug, Default)]
struct DeviceState {
    retired: bool,
    /// Failures, as (process, test), since it last passed a test or a probe.
    suspects: Vec<(u32, TestId)>,
    failures_in_a_row: usize,
}

#[derive(Debug)]
pub struct Schedule {
    states: Vec<State>,
    lanes: BTreeMap<Lane, BTreeSet<TestId>>,
    paces: HashMap<usize, Pace>,
    /// Failures in a shared process that await their attempt alone, with the tests before them.
    unconfirmed: HashMap<TestId, Vec<TestId>>,
    /// For each worker, the access of the job that it is running.
    workers: Vec<Option<Access>>,
    devices: Vec<DeviceState>,
    pub mysteries: Vec<Mystery>,
    pub failures: usize,
}

impl Schedule {
    /// A test that fails alone gets `retries` more attempts; one that passes runs `repeats` times.
    pub fn new(tests: &[Test], gpus: usize, workers: usize, retries: u32, repeats: u32) -> Self {
        let state = |&test: &Test| {
            let test = match test.access {
                // With one worker and one device, every test already has the machine to itself.
                _ if workers == 1 && gpus <= 1 => Test { access: Access::Pinned, ..test },
                Access::AllDevices => Test { alone: true, ..test },
                _ => test,
            };
            State { test, retries, repeats, settled: None }
        };
        let mut schedule = Self {
            states: tests.iter().map(state).collect(),
            lanes: BTreeMap::new(),
            paces: HashMap::new(),
            unconfirmed: HashMap::new(),
            workers: vec![None; workers],
            devices: vec![DeviceState::default(); gpus.max(1)],
            mysteries: Vec::new(),
            failures: 0,
        };
        (0..tests.len()).for_each(|test| schedule.queue(test));
        schedule
    }

    pub fn is_done(&self) -> bool {
        self.lanes.is_empty() && self.is_idle()
    }

    pub fn is_idle(&self) -> bool {
        self.workers.iter().all(Option::is_none)
    }

    pub fn has_devices(&self) -> bool {
        self.healthy().next().is_some()
    }

    pub fn has_skips(&self) -> bool {
        self.states.iter().any(|state| state.settled == Some(Outcome::Skipped))
    }

    pub fn healthy(&self) -> impl Iterator<Item = usize> {
        (0..self.devices.len()).filter(|&device| !self.devices[device].retired)
    }

    /// A worker keeps to its own device. Fewer workers than devices leave spares to move to.
    fn device_of(&self, worker: usize) -> Option<usize> {
        match self.workers.len() < self.devices.len() {
            true => self.healthy().nth(worker),
            false => Some(worker % self.devices.len()).filter(|&it| !self.devices[it].retired),
        }
    }

    /// The next job, if one can start now.
    pub fn next(&mut self) -> Option<Job> {
        let lane = *self.lanes.keys().next()?;
        let exclusive = |access: &Access| *access != Access::Pinned;
        if self.workers.iter().flatten().any(|it| exclusive(it) || exclusive(&lane.access)) {
            return None;
        }
        let idle = (0..self.workers.len()).filter(|&worker| self.workers[worker].is_none());
        let (worker, device) = idle.filter_map(|it| Some((it, self.device_of(it)?))).next()?;
        let size = if lane.shared { self.batch(lane) } else { 1 };
        let queue = self.lanes.get_mut(&lane)?;
        let tests: Vec<TestId> = std::iter::from_fn(|| queue.pop_first()).take(size).collect();
        if queue.is_empty() {
            self.lanes.remove(&lane);
        }
        self.workers[worker] = Some(lane.access);
        let mode = if tests.len() == 1 { Mode::Alone } else { Mode::Shared };
        let in_a_row = self.devices[device].failures_in_a_row + 1;
        let wary = in_a_row >= 4 && in_a_row.is_power_of_two();
        Some(Job { tests, mode, worker, devices: self.devices_for(lane.access, device), wary })
    }

    /// A job outside the queue, for looking into a result once the machine is idle.
    pub fn probe(&self, tests: Vec<TestId>, mode: Mode) -> Job {
        let access = tests.iter().map(|&test| self.states[test].test.access).max();
        let device = self.healthy().next().unwrap_or_default();
        let devices = self.devices_for(access.unwrap_or(Access::Pinned), device);
        Job { tests, mode, worker: 0, devices, wary: false }
    }

    fn devices_for(&self, access: Access, own: usize) -> Vec<usize> {
        if access == Access::AllDevices { self.healthy().collect() } else { vec![own] }
    }

    /// With several workers, batches shrink as the queue does, so that they finish together.
    fn batch(&self, lane: Lane) -> usize {
        let workers = if lane.access == Access::Pinned { self.workers.len() } else { 1 };
        let queued: usize = self.lanes.values().map(BTreeSet::len).sum();
        let share = match workers {
            1 => queued,
            _ => queued.div_ceil(2 * workers).max(self.states.len() / (8 * workers)),
        };
        self.paces.get(&lane.pool).map_or(usize::MAX, Pace::batch).min(share)
    }

    fn queue(&mut self, test: TestId) {
        let state = &mut self.states[test];
        self.failures -= usize::from(state.settled.take().is_some_and(Outcome::is_failure));
        let Test { access, alone, pool, .. } = state.test;
        self.lanes.entry(Lane { access, shared: !alone, pool }).or_default().insert(test);
    }

    fn queue_alone(&mut self, test: TestId) {
        self.isolate([test]);
        self.queue(test);
    }

    fn pace(&mut self, test: TestId) -> &mut Pace {
        self.paces.entry(self.states[test].test.pool).or_default()
    }

    /// Settles or requeues every test of a job, and says what to record.
    pub fn finish(&mut self, job: &Job, mut report: Report, health: Health) -> Vec<Record> {
        self.workers[job.worker] = None;
        let probed = matches!(health, Health::Probed(_));
        let mut records = self.weigh_health(job, &mut report, health);
        let Report { process, ended, skips, end, stray_skip, .. } = report;

        let skipped: BTreeSet<TestId> = skips.iter().map(|skip| skip.test).collect();
        let passes: Vec<TestId> =
            ended.iter().copied().filter(|it| !skipped.contains(it)).collect();
        let mut unsettled: BTreeSet<TestId> = job.tests.iter().copied().collect();
        self.pace(job.tests[0]).passed(ended.len());
        if stray_skip {
            // Only a process each can show which of them it was.
            self.isolate(passes.iter().copied());
        } else if matches!(end, End::Cancelled) && ended.len() == job.tests.len() {
            // It was cut short on its way out, so whether it would have ended well is still open.
            let open = |&test| Observed::new(test, Outcome::NotRun, process, false);
            records.extend(passes.iter().map(|test| Record::Attempt(open(test).into())));
        } else {
            for &test in &passes {
                unsettled.remove(&test);
                self.states[test].settled = Some(Outcome::Passed);
            }
        }

        match end {
            End::Cancelled => {}
            End::Result(result) => {
                unsettled.remove(&result.test);
                self.suspect(job, &result, probed);
                match job.mode {
                    Mode::Alone => self.judge(&result),
                    Mode::Shared => {
                        self.pace(result.test).failed();
                        self.unconfirmed.insert(result.test, ended);
                        self.queue_alone(result.test);
                    }
                }
                records.push(Record::Attempt(result));
            }
            // It started nothing, so the first test runs alone to show why.
            End::Clean | End::Broke(_) if ended.is_empty() => {
                self.pace(job.tests[0]).failed();
                self.isolate([job.tests[0]]);
            }
            End::Clean => {
                for skip in skips {
                    unsettled.remove(&skip.test);
                    self.judge_skip(skip.test);
                    records.push(Record::Attempt(skip.into()));
                }
                // It passed over these, and would again.
                self.isolate(unsettled.iter().copied());
            }
            End::Broke(detail) => {
                self.isolate(skipped);
                records.extend(ended.last().map(|&last| Record::BadExit(last, detail)));
                self.mysteries.push(Mystery::Exit(passes));
            }
        }
        for test in unsettled {
            self.queue(test);
        }
        records
    }

    /// Retires the devices found sick, and strikes from `report` whatever went wrong on one.
    fn weigh_health(&mut self, job: &Job, report: &mut Report, health: Health) -> Vec<Record> {
        let passed_alone = matches!(&report.end, End::Result(it) if it.outcome == Outcome::Passed);
        if passed_alone || report.ended.len() > report.skips.len() {
            for &device in &job.devices {
                let state = &mut self.devices[device];
                *state = DeviceState { retired: state.retired, ..DeviceState::default() };
            }
        }
        let mut records = Vec::new();
        if let Health::Probed(sick) = health {
            records.extend(sick.into_iter().filter_map(|(device, why)| self.retire(device, why)));
        }
        if !passed_alone && job.devices.iter().any(|&device| self.devices[device].retired) {
            report.end = End::Cancelled;
        }
        records
    }

    fn isolate(&mut self, tests: impl IntoIterator<Item = TestId>) {
        for test in tests {
            self.states[test].test.alone = true;
        }
    }

    /// Decides on the result of a test that ran alone.
    fn judge(&mut self, result: &Observed) {
        let (test, outcome) = (result.test, result.outcome);
        match (self.unconfirmed.remove(&test), outcome) {
            (Some(before), Outcome::Passed) => self.mysteries.push(Mystery::Flake { test, before }),
            // A retry may yet pass.
            (Some(before), _) => _ = self.unconfirmed.insert(test, before),
            (None, Outcome::Passed | Outcome::Skipped) => self.pace(test).passed(1),
            (None, _) => self.pace(test).failed(),
        }
        let state = &mut self.states[test];
        if outcome == Outcome::Skipped {
            self.judge_skip(test);
        } else if outcome == Outcome::Passed && state.repeats > 1 {
            state.repeats -= 1;
            self.queue_alone(test);
        } else if outcome.is_failure()
            && state.retries > 0
            && result.detail.cause != Some(Cause::Exit)
        {
            state.retries -= 1;
            self.queue_alone(test);
        } else {
            state.settled = Some(outcome);
            self.failures += usize::from(outcome.is_failure());
        }
    }

    /// Not every test that needs several GPUs is tagged so, so a skip is tried once with all.
    fn judge_skip(&mut self, test: TestId) {
        if self.states[test].test.access != Access::AllDevices && self.healthy().count() > 1 {
            self.states[test].test.access = Access::AllDevices;
            self.queue(test);
        } else {
            self.states[test].settled = Some(Outcome::Skipped);
        }
    }

    /// Remembers a failure, in case its device is found sick later.
    fn suspect(&mut self, job: &Job, result: &Observed, cleared: bool) {
        for &device in job.devices.iter().filter(|_| result.outcome.is_failure()) {
            let device = &mut self.devices[device];
            device.failures_in_a_row += 1;
            match cleared {
                true => device.suspects.clear(),
                false => device.suspects.push((result.process, result.test)),
            }
        }
    }

    fn retire(&mut self, device: usize, reason: String) -> Option<Record> {
        let retired = DeviceState { retired: true, ..DeviceState::default() };
        let before = std::mem::replace(&mut self.devices[device], retired);
        for &(_, test) in &before.suspects {
            self.unconfirmed.remove(&test);
            if self.states[test].settled.is_some_and(Outcome::is_failure) {
                self.queue_alone(test);
            }
        }
        let void = before.suspects.into_iter().map(|(process, _)| process).collect();
        (!before.retired).then_some(Record::Retired { device, reason, void })
    }
}
