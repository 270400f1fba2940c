//! A simulated machine, which checks each batch that it is given against all that is running.

use std::time::Duration;

use crate::journal::{Attempt, Ending, Event, Header, Probed, ProcessEnd};
use crate::model::Mode;
use crate::model::{Cause, Detail, Device, Outcome, Shard, ShardId, Status, TestKey};
use crate::schedule::owed::Owed;
use crate::schedule::{
    Agenda, AtAFailure, Batch, Demand, Dependency, DependencyKind, Devices, Health, Isolation,
    Limits, Pool, Probe, Schedule, Task, Test, TestId, Unclear,
};

/// Each subset of three locks, so that a set's position has a bit for each lock in it.
pub const LOCK_SETS: usize = 8;
pub const STARTUP_S: f64 = 0.3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    Skips,
    /// It skips on one GPU, and fails on several.
    NeedsPeers,
    /// It skips beside another process on its GPU, and fails without one.
    NeedsRoom,
    Fails,
    Crashes,
    FailsInCompany,
    BreaksAtExit,
    NeverStarts,
    WedgesDeviceZero,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Spec {
    pub fault: Fault,
    pub demand: Demand,
    pub after: Option<TestId>,
    pub alone: bool,
    pub seconds: f64,
}

pub struct World {
    specs: Vec<Spec>,
    names: Vec<String>,
    devices: Vec<Device>,
    pub limits: Limits,
    pub has_history: bool,
    pub is_shared_by_us: bool,
}

/// One run of a shard, or its resumption.
pub struct Session<'a> {
    world: &'a World,
    schedule: Schedule<'a>,
    pub journal: Vec<Event>,
    running: Vec<Task>,
    is_wedged: bool,
    /// In the order that they started.
    pub batches: Vec<Batch>,
}

impl World {
    pub fn new(specs: Vec<Spec>, gpus: usize, workers: usize) -> Self {
        let device = |id: usize| Device {
            id: id.to_string(),
            name: String::new(),
            arch: None,
            compute_units: None,
            is_a_slice: false,
        };
        Self {
            names: (0..specs.len()).map(|test| test.to_string()).collect(),
            specs,
            devices: (0..gpus).map(device).collect(),
            limits: Limits {
                overlaps_repeats: false,
                workers,
                spare_workers: 0,
                retries: 0,
                passes_needed: 1,
                repeats: None,
                counts_failures: false,
                deadline: None,
            },
            has_history: false,
            is_shared_by_us: false,
        }
    }

    fn key(&self, test: TestId) -> TestKey<&str> {
        TestKey { suite: "suite", binary: "binary", name: &self.names[test], variant: None }
    }

    fn agenda(&self) -> Agenda<'_> {
        let (mut tests, mut dependencies) = (Vec::new(), Vec::new());
        for (test, &Spec { demand, after, alone, seconds, .. }) in self.specs.iter().enumerate() {
            let usual = self.has_history.then(|| Duration::from_secs_f64(seconds));
            let may_need_more = demand.devices == Devices::ONE;
            tests.push(Test {
                key: self.key(test),
                pool: 0,
                demand,
                may_need_more,
                isolation: if alone { Isolation::Alone } else { Isolation::None },
                bundle: None,
                set_up: None,
                needs_a_pardon: false,
                excusal: None,
                usual,
            });
            dependencies.extend(after.map(|earlier| Dependency {
                kind: DependencyKind::After,
                before: Some(vec![earlier]),
                then: vec![test],
            }));
        }
        let startup = Duration::from_secs_f64(if self.has_history { STARTUP_S } else { 0.0 });
        let pool = Pool {
            room_for_names: usize::MAX,
            is_shared_by_us: self.is_shared_by_us,
            is_wrapped: false,
            confirms_every_failure: false,
            first_batch: usize::MAX,
            own_devices: None,
            startup,
        };
        let locks_of = |set: usize| (0..3).filter(|lock| set >> lock & 1 == 1).collect();
        Agenda {
            order: (0..tests.len()).collect(),
            bundles: Vec::new(),
            tests,
            pools: vec![pool],
            lock_sets: (0..LOCK_SETS).map(locks_of).collect(),
            requests: Vec::new(),
            specs: Vec::new(),
            dependencies,
        }
    }

    pub fn begin(&self, earlier: Vec<Event>) -> Session<'_> {
        let mut session = Session {
            world: self,
            schedule: Schedule::new(self.agenda(), Health::new(&self.devices, true), self.limits),
            journal: Vec::new(),
            running: Vec::new(),
            is_wedged: false,
            batches: Vec::new(),
        };
        let job =
            ShardId { runner: String::new(), name: None, shard: Shard { index: 1, count: 1 } };
        let header = Header {
            format: 2,
            plan: String::new(),
            id: job,
            attempt: 1,
            time: 0,
            flags: Vec::new(),
            is_a_second_attempt: false,
        };
        for event in earlier.into_iter().chain([Event::Started(header)]) {
            session.record(event);
        }
        session
    }

    /// Where no device falls sick.
    fn allowed_statuses(&self, test: TestId) -> &[Status] {
        let Spec { fault, demand, .. } = self.specs[test];
        let can_have_several = match demand.devices {
            Devices::None | Devices::BySpec => false,
            Devices::Count(_) | Devices::Working | Devices::All => self.devices.len() > 1,
        };
        match fault {
            Fault::None | Fault::WedgesDeviceZero => &[Status::Passed],
            Fault::NeedsPeers if can_have_several => &[Status::Failed],
            Fault::Skips | Fault::NeedsPeers => &[Status::Skipped],
            Fault::Fails | Fault::NeedsRoom => &[Status::Failed],
            Fault::Crashes => &[Status::Crashed],
            Fault::FailsInCompany => &[Status::Passed, Status::Flaky],
            // Finding it among others is not the schedule's job.
            Fault::BreaksAtExit => &[Status::Passed, Status::Crashed],
            Fault::NeverStarts => &[Status::NotRun],
        }
    }
}

impl Session<'_> {
    fn record(&mut self, event: Event) {
        self.schedule.learn(&event);
        self.journal.push(event);
    }

    /// Tasks end in an order that `seed` decides.
    pub fn run(&mut self, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..100_000 {
            self.start_all(0.0);
            if self.running.is_empty() {
                return;
            }
            self.end(random.usize(..self.running.len()));
        }
        panic!("the schedule never ends");
    }

    pub fn end_the_first_probes(&mut self) {
        self.start_all(0.0);
        while !self.running.is_empty() {
            self.end(0);
        }
    }

    /// Tasks end when their tests' seconds have passed. Returns when the last one does.
    pub fn run_by_the_clock(&mut self) -> f64 {
        self.end_the_first_probes();
        let (mut now, mut ends) = (0.0, Vec::<f64>::new());
        loop {
            self.start_all(now);
            for task in &self.running[ends.len()..] {
                ends.push(match task {
                    Task::Batch(batch) => {
                        now + STARTUP_S
                            + batch
                                .tests
                                .iter()
                                .map(|&test| self.world.specs[test].seconds)
                                .sum::<f64>()
                    }
                    Task::Probe(_) | Task::Examine(_) => now,
                });
            }
            let Some(first) = (0..ends.len()).min_by(|&a, &b| ends[a].total_cmp(&ends[b])) else {
                return now;
            };
            now = ends.remove(first);
            self.end(first);
        }
    }

    fn start_all(&mut self, now_s: f64) {
        while let Some(task) = self.schedule.next(Duration::from_secs_f64(now_s)) {
            if let Task::Examine(flake) = &task {
                assert!(self.running.is_empty());
                self.schedule.mark_as_examined(flake.test);
                continue;
            }
            if let Task::Batch(batch) = &task {
                self.check_needs_of(batch);
                self.check_room_for(batch);
                self.batches.push(batch.clone());
            }
            self.running.push(task);
        }
    }

    fn end(&mut self, position: usize) {
        match self.running.remove(position) {
            Task::Batch(batch) => self.execute(&batch),
            Task::Probe(probe) => self.probe(probe),
            Task::Examine(_) => unreachable!("it is done as it starts"),
        }
    }

    fn check_needs_of(&self, batch: &Batch) {
        assert!(batch.devices.iter().all(|&device| self.schedule.health().is_ready(device)));
        for &test in &batch.tests {
            let Spec { demand, after, .. } = self.world.specs[test];
            match demand.devices {
                Devices::None | Devices::BySpec => {}
                Devices::ONE | Devices::Working => assert!(!batch.devices.is_empty()),
                Devices::Count(count) => assert_eq!(batch.devices.len(), count),
                Devices::All => assert_eq!(batch.devices.len(), self.world.devices.len()),
            }
            if let Some(earlier) = after
                && self.schedule.facts.counted(test).is_empty()
            {
                assert!(self.schedule.status(earlier).is_some_and(Status::ended_in_a_pass));
            }
        }
    }

    fn check_room_for(&self, new: &Batch) {
        let demand = |batch: &Batch| self.world.specs[batch.tests[0]].demand;
        assert!(new.devices.is_empty() || new.share >= demand(new).share);
        let mut load = vec![new.share.fraction(); self.world.devices.len()];
        for other in &self.running {
            let Task::Batch(other) = other else { continue };
            assert!(
                new.worker != other.worker
                    && !new.tests.iter().any(|test| other.tests.contains(test))
            );
            assert!(!demand(new).serial && !demand(other).serial);
            assert_eq!(demand(new).lock_set & demand(other).lock_set, 0, "a lock is given twice");
            for &device in other.devices.iter().filter(|device| new.devices.contains(device)) {
                load[device] += other.share.fraction();
                assert!(load[device] <= 1.0, "a GPU is given more than the whole");
            }
        }
    }

    fn probe(&mut self, Probe { device, processes }: Probe) {
        if self.is_wedged && device == 0 {
            let running = self.schedule.processes_on(device);
            for event in self.schedule.health().retirement(device, String::new(), &running) {
                self.record(event);
            }
        } else {
            self.record(Event::Probed(Probed { device: Some(device.to_string()), processes }));
        }
    }

    fn execute(&mut self, batch: &Batch) {
        let alone = batch.mode == Mode::Alone;
        let (mut ending, mut unclear) = (Ending::Well, Unclear::default());
        for &test in &batch.tests {
            let (fault, outcome) = (self.world.specs[test].fault, self.outcome(test, batch));
            if outcome == Outcome::NotRun && !alone {
                unclear.for_smaller_batches.push(test);
                continue;
            }
            self.record(Event::Attempt(self.attempt(test, batch, outcome)));
            let goes_on = outcome == Outcome::Failed && batch.at_a_failure == AtAFailure::GoOn;
            if outcome.is_failure() && !goes_on {
                ending = Ending::Early;
                break;
            }
            if fault == Fault::BreaksAtExit {
                ending = Ending::Badly;
            }
        }
        if !alone {
            let devices = batch.devices.iter().map(usize::to_string).collect();
            self.record(Event::Ended(ProcessEnd { process: batch.process, devices, ending }));
        }
        self.schedule.finish(batch, &unclear);
    }

    fn outcome(&mut self, test: TestId, batch: &Batch) -> Outcome {
        let (fault, alone) = (self.world.specs[test].fault, batch.mode == Mode::Alone);
        if batch.devices.contains(&0) && (self.is_wedged || fault == Fault::WedgesDeviceZero) {
            self.is_wedged = true;
            return Outcome::Crashed;
        }
        match fault {
            Fault::NeedsPeers if batch.devices.len() > 1 => Outcome::Failed,
            Fault::Skips | Fault::NeedsPeers => Outcome::Skipped,
            Fault::NeedsRoom if self.schedule.is_crowded(batch.worker) => Outcome::Skipped,
            Fault::Fails | Fault::NeedsRoom => Outcome::Failed,
            Fault::Crashes => Outcome::Crashed,
            Fault::FailsInCompany if !alone => Outcome::Failed,
            Fault::BreaksAtExit if alone => Outcome::Crashed,
            Fault::NeverStarts => Outcome::NotRun,
            _ => Outcome::Passed,
        }
    }

    fn attempt(&self, test: TestId, batch: &Batch, outcome: Outcome) -> Attempt {
        let TestKey { suite, binary, name, .. } = self.world.key(test);
        let is_at_exit =
            self.world.specs[test].fault == Fault::BreaksAtExit && outcome.is_failure();
        Attempt {
            suite: suite.into(),
            binary: binary.into(),
            name: name.into(),
            variant: None,
            outcome,
            at_s: 0.0,
            duration_s: self.world.specs[test].seconds,
            startup_s: (test == batch.tests[0]).then_some(STARTUP_S as f32),
            process: batch.process,
            worker: batch.worker as u32,
            devices: batch.devices.iter().map(usize::to_string).collect::<Vec<_>>().into(),
            alone: batch.mode == Mode::Alone,
            crowded: self.schedule.is_crowded(batch.worker),
            share: batch.share,
            by_its_slots: false,
            retry: batch.is_a_retry,
            had_fewer_gpus: false,
            skipped_after_a_run: outcome == Outcome::Skipped && test != batch.tests[0],
            detail: is_at_exit
                .then(|| Detail { cause: Some(Cause::Exit), ..Detail::default() }.into()),
            profile: None,
        }
    }

    pub fn check_the_end(&self) {
        assert!(self.schedule.is_done());
        let mut has_a_bad_exit = false;
        for (test, spec) in self.world.specs.iter().enumerate() {
            if self.schedule.states[test] == Some(Owed::Blocked) {
                let earlier = self.schedule.status(spec.after.unwrap());
                assert!(!earlier.is_some_and(Status::ended_in_a_pass), "{test} is left waiting");
                continue;
            }
            has_a_bad_exit |= spec.fault == Fault::BreaksAtExit;
            let is_unproven = matches!(self.schedule.states[test], Some(Owed::RerunIfGreen(_)));
            let status = if is_unproven {
                assert!(self.schedule.is_red());
                self.schedule.facts.counted(test).last().unwrap().tried.outcome.into()
            } else {
                self.schedule.status(test).unwrap()
            };
            let is_unconfirmed = spec.fault == Fault::FailsInCompany
                && status == Status::Failed
                && !self.world.is_shared_by_us
                && self.schedule.has_enough_failures;
            let is_allowed = self.world.allowed_statuses(test).contains(&status);
            assert!(is_allowed || is_unconfirmed, "{test} is {status}");
        }
        assert!(!has_a_bad_exit || self.schedule.is_red());
    }
}
