//! The shards in which tests run for others' sake.
//!
//! A test brings along the set-ups and clean-ups of the fixtures that it requires, so these run in
//! every shard that has such a test, and in no other. They in turn bring what they depend on.

use std::collections::{BTreeSet, HashSet};

use crate::model::{Order, Side, StepKind};

pub struct Placement<'a> {
    order: &'a Order,
    /// For each test of the order that runs, the shard that it would have by its name.
    homes: &'a [Option<u32>],
    shards: Vec<BTreeSet<u32>>,
    /// Each step whose tests have been brought to a shard.
    brought: HashSet<(usize, u32)>,
}

impl<'a> Placement<'a> {
    /// For each test of the order, the shards in which another needs it.
    pub fn of(order: &'a Order, homes: &'a [Option<u32>]) -> Vec<BTreeSet<u32>> {
        let shards = vec![BTreeSet::new(); order.len()];
        let mut placement = Self { order, homes, shards, brought: HashSet::new() };
        let running = homes.iter().enumerate().filter_map(|(test, &home)| Some((test, home?)));
        let (of_fixtures, others): (Vec<_>, Vec<_>) =
            running.partition(|&(test, _)| order.fixtures_served_by(test).next().is_some());
        for (test, home) in others {
            placement.bring_what_it_needs(test, home);
        }
        // The last come first, since they are the ones that require the others.
        for (test, home) in of_fixtures.into_iter().rev() {
            if placement.shards[test].is_empty() {
                placement.shards[test].insert(home);
                placement.bring_what_it_needs(test, home);
            }
        }
        placement.shards
    }

    fn bring_what_it_needs(&mut self, first: usize, shard: u32) {
        let order = self.order;
        let mut unvisited = vec![first];
        while let Some(test) = unvisited.pop() {
            let is_a_cleanup = order.steps_of(test, Side::CleanUp).next().is_some();
            for (position, step) in
                order.steps_of(test, Side::Then).chain(order.fixtures_served_by(test))
            {
                let is_needed = match step.kind {
                    StepKind::Fixture | StepKind::After => true,
                    // A clean-up waits for what is there anyway, and has no use for more.
                    StepKind::Depends => !is_a_cleanup,
                };
                if !is_needed || !self.brought.insert((position, shard)) {
                    continue;
                }
                for &other in step.before.iter().chain(&step.cleanups) {
                    if self.homes[other].is_some() && self.shards[other].insert(shard) {
                        unvisited.push(other);
                    }
                }
            }
        }
    }
}
