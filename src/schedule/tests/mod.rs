//! The schedule against simulated processes, with any mix of faults and needs.

mod speed;
mod world;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use self::world::{Fault, LOCK_SETS, Spec, World};
use super::{Batch, Demand, Devices};
use crate::model::Share;

const OF_TESTS: &[Fault] = &[
    Fault::Skips,
    Fault::NeedsPeers,
    Fault::NeedsRoom,
    Fault::Fails,
    Fault::Crashes,
    Fault::FailsInCompany,
    Fault::BreaksAtExit,
    Fault::NeverStarts,
];

/// Mostly good tests that need nothing, with these faults and these choices of devices among them.
fn specs(faults: &'static [Fault], devices: Vec<Devices>) -> impl Strategy<Value = Vec<Spec>> {
    let fault = prop_oneof![3 => Just(Fault::None), 1 => select(faults)];
    let special = (select(devices), 0..LOCK_SETS, prop::bool::weighted(0.1)).prop_map(
        |(devices, lock_set, serial)| Demand { devices, lock_set, serial, ..Demand::default() },
    );
    let part = select(vec![15, 50, 100])
        .prop_map(|percent| Demand { share: Share::of(percent, 100), ..Demand::default() });
    let demand = prop_oneof![2 => part, 1 => special];
    let after = prop::option::weighted(0.15, any::<Index>());
    prop::collection::vec((fault, demand, after, 0.0..2.0), 1..40).prop_map(|drawn| {
        let mut specs = Vec::new();
        for (fault, demand, after, seconds) in drawn {
            let after =
                after.filter(|_| !specs.is_empty()).map(|earlier| earlier.index(specs.len()));
            specs.push(Spec { fault, demand, after, alone: false, seconds });
        }
        specs
    })
}

fn machines_and_specs() -> impl Strategy<Value = (usize, Vec<Spec>)> {
    (1..5usize).prop_flat_map(|gpus| {
        let mut devices = vec![Devices::None, Devices::ONE, Devices::All];
        devices.extend((2..=gpus).map(Devices::Count));
        (Just(gpus), specs(OF_TESTS, devices))
    })
}

fn needing(devices: Devices, lock_set: usize) -> Spec {
    Spec { demand: Demand { devices, lock_set, ..Demand::default() }, ..Spec::default() }
}

proptest! {
    #![proptest_config(crate::testing::seeded(500))]

    #[test]
    fn every_test_gets_its_needs_and_its_status_wherever_the_journal_is_cut(
        (gpus, specs) in machines_and_specs(),
        workers in 1..7usize,
        spare_workers in 0..3usize,
        retries in 0..3u32,
        has_history: bool,
is_shared_by_us: bool,
        seed: u64,
        cut: Index,
    ) {
        let mut world = World::new(specs, gpus, workers);
        world.limits.spare_workers = spare_workers;
        world.limits.retries = retries;
        world.has_history = has_history;
world.is_shared_by_us = is_shared_by_us;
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
        specs in specs(
            &[Fault::WedgesDeviceZero, Fault::Skips, Fault::Fails, Fault::BreaksAtExit],
            vec![Devices::None, Devices::ONE],
        ),
        gpus in 2..4usize,
        workers in 1..6usize,
        seed: u64,
    ) {
        let world = World::new(specs, gpus, workers);
        let mut session = world.begin(Vec::new());
        session.run(seed);
        session.check_the_end();
    }

    /// Test 1 becomes ready in the middle of a stream of tests that each want a part of what it needs.
    #[test]
    fn a_test_with_large_needs_is_not_starved_by_small_ones(
        (devices, locks) in select(vec![(Devices::Count(2), 0), (Devices::Count(4), 0), (Devices::ONE, 0b111)]),
        seed: u64,
    ) {
        let first = Spec { alone: true, ..needing(Devices::ONE, locks & 1) };
        let mut specs = vec![first, Spec { after: Some(0), alone: true, ..needing(devices, locks) }];
        let small = |number: usize| Spec { alone: true, ..needing(Devices::ONE, locks & 1 << (number % 3)) };
        specs.extend((0..200).map(small));
        let world = World::new(specs, 4, 4);
        let mut session = world.begin(Vec::new());
        session.end_the_first_probes();
        session.run(seed);
        session.check_the_end();

        let ended = Vec::from_iter(session.journal.iter().filter_map(|event| match event {
            crate::journal::Event::Attempt(attempt) => Some(&*attempt.name),
            _ => None,
        }));
        let ready = ended.iter().position(|&name| name == "0").unwrap();
        let started = session.batches.iter().position(|batch| batch.tests == [1]).unwrap();
        // Besides those that had ended by then, only those that were running come before it.
        prop_assert!(started <= ready + 4, "ready after {ready} batches, and started after {started}");
    }
}

#[test]
fn processes_are_shared_as_far_as_failures_allow() {
    use Fault::{Crashes, Fails};
    for (kind, fails_every, processes) in [
        (Crashes, 1000, 1),
        (Crashes, 20, 20),
        (Crashes, 2, 200),
        (Crashes, 1, 201),
        // One for all, and one for each of the first five failures.
        (Fails, 20, 6),
        (Fails, 2, 6),
    ] {
        let fault = |number| if number % fails_every == 0 { kind } else { Fault::None };
        let specs = (1..=200).map(|number| Spec { fault: fault(number), ..Spec::default() });
        let world = World::new(specs.collect(), 1, 1);
        let mut session = world.begin(Vec::new());
        session.run(0);
        session.check_the_end();
        assert_eq!(session.batches.len(), processes, "with a failure every {fails_every}");
    }
}

#[test]
fn tests_with_equal_needs_share_as_few_processes_as_keep_the_gpus_busy() {
    let shape = |batch: &Batch| (batch.tests.len(), batch.devices.clone());
    for (spec, expected) in [
        (needing(Devices::Count(2), 0), vec![(20, vec![0, 1]), (20, vec![2, 3])]),
        (needing(Devices::Count(3), 0), vec![(40, vec![0, 1, 2])]),
        (needing(Devices::All, 0), vec![(40, vec![0, 1, 2, 3])]),
        (needing(Devices::ONE, 1), vec![(40, vec![0])]),
    ] {
        let world = World::new(vec![spec; 40], 4, 4);
        let mut session = world.begin(Vec::new());
        session.run_by_the_clock();
        assert_eq!(Vec::from_iter(session.batches.iter().map(shape)), expected);
    }
}
