//! From the steps of a suite's order to the dependencies between the tests that a shard runs.

use std::collections::HashSet;

use crate::model::{Listed, Order, Step, StepKind};
use crate::schedule::{Dependency, DependencyKind, TestId};

/// `short_of_gpus` has the tests of the order that the shard would run, but for the machine.
pub fn dependencies<'t>(
    order: &Order,
    tests: impl Iterator<Item = (TestId, &'t Listed)>,
    short_of_gpus: &HashSet<usize>,
) -> Vec<Dependency> {
    let mut running = vec![Vec::new(); order.len()];
    for (id, test) in tests {
        if let Some(position) = order.position(test) {
            running[position].push(id);
        }
    }
    let ids = |tests: &[usize]| Vec::from_iter(tests.iter().flat_map(|&at| &running[at]).copied());
    // Of several tests of one name, any will do.
    let is_whole = |step: &Step| {
        let present = step.before.iter().filter(|&&test| !running[test].is_empty());
        let present: HashSet<_> = present.map(|&test| order.name(test)).collect();
        step.before.iter().all(|&test| present.contains(order.name(test)))
    };

    let mut all = Vec::new();
    for step in order.steps() {
        let (before, then) = (ids(&step.before), ids(&step.then));
        match step.kind {
            StepKind::After if step.flaw.is_some() || !is_whole(step) => {
                all.push(never(DependencyKind::After, then));
            }
            StepKind::After => all.push(between(DependencyKind::After, before, then)),
            StepKind::Depends => all.push(between(DependencyKind::Depends, before, then)),
            StepKind::Fixture => {
                let used = [&before[..], &then].concat();
                all.push(between(DependencyKind::CleanUp, used, ids(&step.cleanups)));
                // Nothing waits for a set-up that is turned off. One that lacks its GPUs is still needed.
                if step.before.iter().any(|setup| short_of_gpus.contains(setup)) {
                    all.push(never(DependencyKind::SetUp, then.clone()));
                }
                all.push(between(DependencyKind::SetUp, before, then));
            }
        }
    }
    all.retain(|dependency| !dependency.then.is_empty());
    all
}

fn between(kind: DependencyKind, mut before: Vec<TestId>, then: Vec<TestId>) -> Dependency {
    let later: HashSet<&TestId> = then.iter().collect();
    before.retain(|test| !later.contains(test));
    Dependency { kind, before: Some(before), then }
}

fn never(kind: DependencyKind, then: Vec<TestId>) -> Dependency {
    Dependency { kind, before: None, then }
}
