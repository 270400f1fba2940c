//! What a test that runs must have first.

use std::collections::BTreeSet;

use arcstr::ArcStr;
use serde::Serialize;

use crate::model::{Cards, Gpus, Listed, Share};
use crate::resolve::{Roster, TreeTies};
use crate::select::Pick;

#[derive(Default, Serialize)]
pub struct NeedsOfTest {
    /// Such as `2` or `all`, if anything says.
    pub gpus: Option<Gpus>,
    /// Of a GPU, if `needs` or a tree's spec says.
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
        let (needs, order) = (roster.selector(Cards::UNKNOWN).needs(test), &roster.order);
        let gpus = roster.gpus(test, &needs, pick);
        let stated = if matches!(gpus, None | Some(Gpus::Count(1))) { needs.share } else { None };
        let mut own = Self {
            gpus,
            share: stated.max(test.properties().and_then(|properties| properties.share)),
            locks: needs.locks.into_iter().map(str::to_owned).collect(),
            ..Self::default()
        };
        for step in order.steps_before(&test.name) {
            own.after.extend(order.steps()[step].before.iter().cloned());
        }
        for step in order.steps_after(&test.name) {
            own.before.extend(order.steps()[step].then.iter().cloned());
        }
        own.add_those_of_a_tree(test, &roster.tree_ties);
        own
    }

    fn add_those_of_a_tree(&mut self, test: &Listed, ties: &TreeTies) {
        self.locks
            .extend(test.properties().into_iter().flat_map(|properties| properties.locks.clone()));
        let Some(position) = ties.position(test) else { return };
        let names = |entries: &[usize]| {
            Vec::from_iter(entries.iter().map(|&entry| ties.name(entry).clone()))
        };
        self.after.extend(names(ties.depends(position)));
        for fixture in ties.required_by(position) {
            self.setups.extend(names(&fixture.setups));
            self.cleanups.extend(names(&fixture.cleanups));
        }
    }
}

/// What may yet change a test's needs, or leave them unmet. Only a binary can show that a glob
/// matches nothing, so that is said only of a test that `is_listed`.
pub fn caveats(test: &str, is_listed: bool, roster: &Roster) -> Vec<String> {
    let mut caveats = Vec::new();
    for (card, need) in roster.suite.rules.needs.by_card(test) {
        caveats.push(format!("on {card} it has the needs of {}", need.location));
    }
    if is_listed {
        let steps = roster.order.steps_before(test).into_iter();
        caveats.extend(steps.filter_map(|step| roster.order.steps()[step].complaint()));
    }
    caveats
}
