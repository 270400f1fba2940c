//! The schedule against simulated processes, with any mix of faults.

use proptest::prelude::*;

use super::*;
use crate::journal::{Header, ProcessEnd};
use crate::model::{Cause, Detail, Device, JobId, Outcome, Shard};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    Skips,
    /// It skips on one GPU, and fails on several.
    NeedsPeers,
    Fails,
    Crashes,
    FailsInCompany,
    BreaksAtExit,
    NeverStarts,
    WedgesDeviceZero,
}

struct World {
    faults: Vec<Fault>,
    accesses: Vec<Access>,
    names: Vec<String>,
    devices: Vec<Device>,
    limits: Limits,
}

/// One run of a shard, or its resumption.
struct Session<'a> {
    world: &'a World,
    schedule: Schedule<'a>,
    journal: Vec<Event>,
    running: Vec<Task>,
    is_wedged: bool,
    processes: usize,
}

impl World {
    fn new(tests: &[(Fault, Access)], gpus: usize, workers: usize, retries: u32) -> Self {
        let device = |id: usize| Device {
            id: id.to_string(),
            name: String::new(),
            arch: None,
            compute_units: None,
        };
        let (faults, accesses) = tests.iter().copied().unzip();
        Self {
            faults,
            accesses,
            names: (0..tests.len()).map(|test| test.to_string()).collect(),
            devices: (0..gpus).map(device).collect(),
            limits: Limits { workers, retries, passes_needed: 1 },
        }
    }

    fn key(&self, test: TestId) -> TestKey<&str> {
        TestKey { suite: "suite", binary: "binary", name: &self.names[test], variant: None }
    }

    fn begin(&self, earlier: Vec<Event>) -> Session<'_> {
        let test = |(test, &access)| Test { key: self.key(test), pool: 0, access, alone: false };
        let tests: Vec<Test> = self.accesses.iter().enumerate().map(test).collect();
        let pool = Pool { room_for_names: usize::MAX, first_batch: usize::MAX, own_devices: None };
        let schedule =
            Schedule::new(&tests, vec![pool], Health::new(&self.devices, true), self.limits);
        let mut session = Session {
            world: self,
            schedule,
            journal: Vec::new(),
            running: Vec::new(),
            is_wedged: false,
            processes: 0,
        };
        let job = JobId { runner: String::new(), shard: Shard { index: 1, count: 1 } };
        let header = Header { format: 2, plan: String::new(), job, attempt: 1, time: 0 };
        for event in earlier.into_iter().chain([Event::Started(header)]) {
            session.record(event);
        }
        session
    }

    /// Where no device falls sick.
    fn allowed_statuses(&self, test: TestId) -> &[Status] {
        match self.faults[test] {
            Fault::None | Fault::WedgesDeviceZero => &[Status::Passed],
            Fault::NeedsPeers if self.devices.len() > 1 => &[Status::Failed],
            Fault::Skips | Fault::NeedsPeers => &[Status::Skipped],
            Fault::Fails => &[Status::Failed],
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
    fn run(&mut self, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..100_000 {
            while let Some(task) = self.schedule.next() {
                self.check_room_for(&task);
                self.running.push(task);
            }
            if self.running.is_empty() {
                return;
            }
            match self.running.swap_remove(random.usize(..self.running.len())) {
                Task::Batch(batch) => self.execute(&batch),
                Task::Probe(probe) => self.probe(probe),
            }
        }
        panic!("the schedule never ends");
    }

    fn check_room_for(&self, task: &Task) {
        let Task::Batch(new) = task else { return };
        let takes_the_machine =
            |batch: &Batch| self.world.accesses[batch.tests[0]].takes_the_machine();
        for other in &self.running {
            let Task::Batch(other) = other else { continue };
            assert!(!takes_the_machine(new) && !takes_the_machine(other));
            assert!(
                new.worker != other.worker
                    && !new.tests.iter().any(|test| other.tests.contains(test))
            );
        }
        assert!(new.devices.iter().all(|&device| self.schedule.health().is_ready(device)));
    }

    fn probe(&mut self, Probe { device, processes }: Probe) {
        if self.is_wedged && device == 0 {
            let running = self.schedule.processes_on(device);
            self.record(Event::Retired(self.schedule.health().retirement(
                device,
                String::new(),
                &running,
            )));
        } else {
            self.record(Event::Probed { device: Some(device.to_string()), processes });
        }
    }

    fn execute(&mut self, batch: &Batch) {
        self.processes += 1;
        let alone = batch.mode == Mode::Alone;
        let (mut ending, mut unclear) = (Ending::Well, Unclear::default());
        for &test in &batch.tests {
            let (fault, outcome) = (self.world.faults[test], self.outcome(test, batch));
            if outcome == Outcome::NotRun && !alone {
                unclear.for_smaller_batches.push(test);
                continue;
            }
            self.record(Event::Attempt(self.attempt(test, batch, outcome)));
            if outcome.is_failure() {
                ending = Ending::Early;
                break;
            }
            if fault == Fault::BreaksAtExit {
                ending = Ending::Badly;
            }
        }
        if !alone {
            let devices = batch.devices.iter().map(usize::to_string).collect();
            let (process, hid_a_skip, may_have_lost_a_skip) = (batch.process, false, false);
            self.record(Event::Ended(ProcessEnd {
                process,
                devices,
                ending,
                hid_a_skip,
                may_have_lost_a_skip,
            }));
        }
        self.schedule.finish(batch, &unclear);
    }

    fn outcome(&mut self, test: TestId, batch: &Batch) -> Outcome {
        let (fault, alone) = (self.world.faults[test], batch.mode == Mode::Alone);
        if batch.devices.contains(&0) && (self.is_wedged || fault == Fault::WedgesDeviceZero) {
            self.is_wedged = true;
            return Outcome::Crashed;
        }
        match fault {
            Fault::NeedsPeers if batch.devices.len() > 1 => Outcome::Failed,
            Fault::Skips | Fault::NeedsPeers => Outcome::Skipped,
            Fault::Fails => Outcome::Failed,
            Fault::Crashes => Outcome::Crashed,
            Fault::FailsInCompany if !alone => Outcome::Failed,
            Fault::BreaksAtExit if alone => Outcome::Crashed,
            Fault::NeverStarts => Outcome::NotRun,
            _ => Outcome::Passed,
        }
    }

    fn attempt(&self, test: TestId, batch: &Batch, outcome: Outcome) -> Attempt {
        let TestKey { suite, binary, name, .. } = self.world.key(test).owned();
        let is_at_exit = self.world.faults[test] == Fault::BreaksAtExit && outcome.is_failure();
        Attempt {
            suite,
            binary,
            name,
            variant: None,
            outcome,
            at_s: 0.0,
            duration_s: 0.0,
            startup_s: None,
            process: batch.process,
            worker: batch.worker as u32,
            devices: batch.devices.iter().map(usize::to_string).collect(),
            alone: batch.mode == Mode::Alone,
            crowded: self.schedule.is_crowded(batch),
            detail: is_at_exit
                .then(|| Detail { cause: Some(Cause::Exit), ..Detail::default() }.into()),
            profile: None,
        }
    }

    fn check_the_end(&self) {
        assert!(self.schedule.is_done());
        for test in 0..self.world.faults.len() {
            let is_unproven = matches!(self.schedule.states[test], Some(Owed::Proof(_)));
            let status = if is_unproven {
                assert!(self.schedule.is_red());
                self.schedule.facts.counted(test).last().unwrap().tried.outcome.into()
            } else {
                self.schedule.status(test).unwrap()
            };
            assert!(self.world.allowed_statuses(test).contains(&status), "{test} is {status}");
        }
        let hides_a_bad_exit =
            self.world.faults.contains(&Fault::BreaksAtExit) && !self.schedule.is_red();
        assert!(!hides_a_bad_exit);
    }
}

/// Mostly good tests, with these faults and needs among them.
fn tests(
    faults: &'static [Fault],
    accesses: &'static [Access],
) -> impl Strategy<Value = Vec<(Fault, Access)>> {
    let fault = prop_oneof![3 => Just(Fault::None), 1 => prop::sample::select(faults)];
    let access = prop_oneof![5 => Just(Access::OneDevice), 1 => prop::sample::select(accesses)];
    prop::collection::vec((fault, access), 1..40)
}

const OF_TESTS: &[Fault] = &[
    Fault::Skips,
    Fault::NeedsPeers,
    Fault::Fails,
    Fault::Crashes,
    Fault::FailsInCompany,
    Fault::BreaksAtExit,
    Fault::NeverStarts,
];

proptest! {
    #![proptest_config(crate::testing::seeded(500))]

    #[test]
    fn every_test_gets_its_status_wherever_the_journal_is_cut(
        tests in tests(OF_TESTS, &[Access::Serial, Access::AllDevices]),
        gpus in 1..4usize,
        workers in 1..6usize,
        retries in 0..3u32,
        seed: u64,
        cut: prop::sample::Index,
    ) {
        let world = World::new(&tests, gpus, workers, retries);
        let mut whole = world.begin(Vec::new());
        whole.run(seed);
        whole.check_the_end();

        whole.journal.truncate(cut.index(whole.journal.len() + 1));
        let mut resumed = world.begin(whole.journal);
        resumed.run(seed);
        resumed.check_the_end();
    }

    #[test]
    fn a_sick_device_costs_no_test_its_status_while_another_works(
        tests in tests(&[Fault::WedgesDeviceZero, Fault::Skips, Fault::Fails, Fault::BreaksAtExit], &[Access::Serial]),
        gpus in 2..4usize,
        workers in 1..6usize,
        seed: u64,
    ) {
        let world = World::new(&tests, gpus, workers, 0);
        let mut session = world.begin(Vec::new());
        session.run(seed);
        session.check_the_end();
    }
}

#[test]
fn processes_are_shared_as_far_as_failures_allow() {
    for (fails_every, processes) in [(1000, 1), (20, 20), (2, 200), (1, 201)] {
        let fault = |number| if number % fails_every == 0 { Fault::Fails } else { Fault::None };
        let tests: Vec<_> = (1..=200).map(|number| (fault(number), Access::OneDevice)).collect();
        let world = World::new(&tests, 1, 1, 0);
        let mut session = world.begin(Vec::new());
        session.run(0);
        session.check_the_end();
        assert_eq!(session.processes, processes, "with a failure every {fails_every}");
    }
}
