//! What a test that runs must have first.

use std::collections::BTreeSet;

use arcstr::ArcStr;
use serde::Serialize;

use crate::model::{Cards, Gpus, Listed, Order, Share, Step, StepKind};
use crate::resolve::Roster;
use crate::select::Pick;

#[derive(Default, Serialize)]
pub struct NeedsOfTest {
    /// Such as `2` or `all`, if anything says.
    pub gpus: Option<Gpus>,
    /// Of a GPU, if `needs` or a resource spec says.
    pub share: Option<Share>,
    pub locks: BTreeSet<String>,
    /// The tests that it comes directly after, and before, in the same shard.
    pub after: BTreeSet<ArcStr>,
    pub before: BTreeSet<ArcStr>,
    /// Those of the fixtures that it requires, which each of their shards runs.
    pub setups: BTreeSet<ArcStr>,
    pub cleanups: BTreeSet<ArcStr>,
}

impl NeedsOfTest {
    pub fn new(test: &Listed, pick: &Pick, roster: &Roster) -> Self {
        let needs = roster.selector(Cards::UNKNOWN).needs(test);
        let gpus = roster.gpus(test, &needs, pick);
        let stated = if matches!(gpus, None | Some(Gpus::Count(1))) { needs.share } else { None };
        let mut own = Self {
            gpus,
            share: stated.max(test.declared().and_then(|declared| declared.share)),
            locks: needs.locks.into_iter().map(str::to_owned).collect(),
            ..Self::default()
        };
        own.locks.extend(test.declared().into_iter().flat_map(|declared| declared.locks.clone()));
        own.add_its_steps(test, &roster.order);
        own
    }

    fn add_its_steps(&mut self, test: &Listed, order: &Order) {
        let names = |step: &Step, tests: &[usize]| {
            Vec::from_iter(tests.iter().map(|&test| order.name_in(step.kind, test).clone()))
        };
        for step in order.steps_before(test) {
            if step.kind == StepKind::Fixture {
                self.setups.extend(names(step, &step.before));
                self.cleanups.extend(names(step, &step.cleanups));
            } else {
                self.after.extend(names(step, &step.before));
            }
        }
        for step in order.steps_after(test).filter(|step| step.kind != StepKind::Fixture) {
            self.before.extend(names(step, &step.then));
        }
    }
}

/// What may yet change a test's needs, or leave them unmet. Only a binary can show that a glob
/// matches nothing, so that is said only of a test that `is_listed`.
pub fn caveats(test: &Listed, is_listed: bool, roster: &Roster) -> Vec<String> {
    let mut caveats = Vec::new();
    for (card, need) in roster.suite.rules.needs.by_card(&test.name) {
        caveats.push(format!("on {card} it has the needs of {}", need.location));
    }
    if is_listed {
        caveats.extend(roster.order.steps_before(test).filter_map(Step::complaint));
    }
    caveats
}
