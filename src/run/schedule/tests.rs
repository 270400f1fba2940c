//! The schedule against simulated processes, with any mix of faults.

use proptest::prelude::*;

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    Skips,
    SkipsUnheard,
    Fails,
    Crashes,
    FailsInCompany,
    BreaksAtExit,
    NeverStarts,
    WedgesDeviceZero,
}

#[derive(Default)]
struct World {
    wedged: bool,
    processes: u32,
    /// For each test, its recorded attempts as (process, outcome).
    attempts: HashMap<TestId, Vec<(u32, Outcome)>>,
}

impl World {
    fn execute(&mut self, job: &Job, faults: &[Fault]) -> (Report, Health) {
        self.processes += 1;
        let (alone, process) = (job.mode == Mode::Alone, self.processes);
        let observed = |test, outcome| Observed::new(test, outcome, process, alone);
        let (ended, skips) = (Vec::new(), Vec::new());
        let mut report =
            Report { process, ended, skips, end: End::Clean, stray_skip: false, stuck: false };
        let mut crashed = false;
        for &test in &job.tests {
            self.wedged |= faults[test] == Fault::WedgesDeviceZero && job.devices.contains(&0);
            let outcome = match faults[test] {
                _ if self.wedged && job.devices.contains(&0) => Outcome::Crashed,
                Fault::Skips => Outcome::Skipped,
                Fault::SkipsUnheard if alone => Outcome::Skipped,
                Fault::Fails => Outcome::Failed,
                Fault::Crashes => Outcome::Crashed,
                Fault::FailsInCompany if !alone => Outcome::Failed,
                Fault::BreaksAtExit if alone => Outcome::Crashed,
                Fault::NeverStarts if alone => Outcome::NotRun,
                Fault::NeverStarts => continue,
                _ => Outcome::Passed,
            };
            if alone || outcome.is_failure() {
                crashed = outcome == Outcome::Crashed;
                report.end = End::Result(observed(test, outcome).into());
                break;
            }
            report.ended.push(test);
            report.stray_skip |= faults[test] == Fault::SkipsUnheard;
            if faults[test] == Fault::BreaksAtExit {
                report.end = End::Broke(Box::default());
            }
            match outcome {
                Outcome::Skipped => report.skips.push(observed(test, outcome)),
                _ => self.attempts.entry(test).or_default().push((process, outcome)),
            }
        }
        let sick = (self.wedged && job.devices.contains(&0)).then(|| (0, "wedged".to_owned()));
        (report, if crashed { Health::Probed(Vec::from_iter(sick)) } else { Health::Unprobed })
    }

    /// Jobs finish in a random order.
    fn run(&mut self, schedule: &mut Schedule, faults: &[Fault], seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut running = Vec::new();
        loop {
            running.extend(std::iter::from_fn(|| schedule.next()));
            if running.is_empty() {
                return;
            }
            assert!(running.len() == 1 || running.iter().all(|job: &Job| job.devices.len() == 1));
            let job = running.swap_remove(random.usize(..running.len()));
            let (report, health) = self.execute(&job, faults);
            assert!(self.processes as usize <= 20 * faults.len(), "the schedule does not end");
            for record in schedule.finish(&job, report, health) {
                match record {
                    Record::Attempt(it) => {
                        self.attempts.entry(it.test).or_default().push((it.process, it.outcome));
                    }
                    Record::Retired { void, .. } => self.attempts.values_mut().for_each(|all| {
                        all.retain(|(process, it)| !it.is_failure() || !void.contains(process));
                    }),
                    Record::BadExit(..) => {}
                }
            }
        }
    }
}

fn plain(count: usize) -> Vec<Test> {
    (0..count)
        .map(|position| Test { pool: 0, position, access: Access::Pinned, alone: false })
        .collect()
}

fn processes(faults: &[Fault]) -> u32 {
    let mut world = World::default();
    world.run(&mut Schedule::new(&plain(faults.len()), 0, 1, 0, 1), faults, 0);
    world.processes
}

#[test]
fn processes_stay_few_when_failures_are_rare_and_one_each_when_they_are_dense() {
    let every = |n: usize| {
        Vec::from_iter((1..=200).map(|i| if i % n == 0 { Fault::Fails } else { Fault::None }))
    };
    assert_eq!(processes(&[Fault::None; 200]), 1);
    assert_eq!(processes(&every(20)), 20);
    assert_eq!(processes(&every(2)), 200);
    assert_eq!(processes(&every(1)), 201);
}

proptest! {
    #![proptest_config(crate::testing::seeded(500))]

    #[test]
    fn every_test_ends_with_the_one_outcome_that_its_fault_calls_for(
        cases in prop::collection::vec((
            prop_oneof![3 => Just(Fault::None), 2 => prop::sample::select(vec![
                Fault::Skips, Fault::SkipsUnheard, Fault::Fails, Fault::Crashes, Fault::FailsInCompany,
                Fault::BreaksAtExit, Fault::NeverStarts, Fault::WedgesDeviceZero,
            ])],
            0..3_usize,
            prop_oneof![8 => Just(Access::Pinned), 1 => Just(Access::Serial), 1 => Just(Access::AllDevices)],
        ), 1..60),
        gpus in 0..4_usize,
        workers in 1..5_usize,
        retries in 0..3_u32,
        seed in any::<u64>(),
    ) {
        let faults: Vec<Fault> = cases.iter().map(|case| case.0).collect();
        let tests: Vec<Test> = (cases.iter().enumerate())
            .map(|(position, &(_, pool, access))| Test { pool, position, access, alone: false })
            .collect();
        let mut schedule = Schedule::new(&tests, gpus, workers, retries, 1);
        let mut world = World::default();
        world.run(&mut schedule, &faults, seed);

        prop_assert!(schedule.is_done() || !schedule.has_devices());
        for (test, fault) in faults.iter().enumerate() {
            let queued = schedule.lanes.values().filter(|lane| lane.contains(&test)).count();
            let settled = schedule.states[test].settled;
            prop_assert_eq!(queued + usize::from(settled.is_some()), 1);
            let Some(settled) = settled else { continue };
            prop_assert_eq!(world.attempts[&test].last().unwrap().1, settled);
            let expected: &[Outcome] = match fault {
                Fault::None | Fault::FailsInCompany | Fault::WedgesDeviceZero => &[Outcome::Passed],
                Fault::Skips | Fault::SkipsUnheard => &[Outcome::Skipped],
                Fault::Fails => &[Outcome::Failed],
                Fault::Crashes => &[Outcome::Crashed],
                // In company it passes, and the process's bad exit is recorded instead.
                Fault::BreaksAtExit => &[Outcome::Crashed, Outcome::Passed],
                Fault::NeverStarts => &[Outcome::NotRun],
            };
            prop_assert!(expected.contains(&settled), "{fault:?} ended {settled:?}");
        }
    }
}
