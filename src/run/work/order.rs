//! From what the roster says of order, by name and by entry, to the dependencies between a shard's tests.

use std::collections::{HashMap, HashSet};

use crate::model::{Listed, Order};
use crate::resolve::{Roster, TreeTies};
use crate::schedule::{Dependency, DependencyKind, TestId};

/// `tests` are those that this shard runs of the roster's suite. `short_of_gpus` has the tied entries
/// that it would run, but for the machine.
pub fn dependencies<'t>(
    roster: &Roster,
    tests: impl Iterator<Item = (TestId, &'t Listed)> + Clone,
    short_of_gpus: &HashSet<usize>,
) -> Vec<Dependency> {
    let mut dependencies = of_needs(&roster.order, tests.clone());
    dependencies.extend(of_trees(&roster.tree_ties, tests, short_of_gpus));
    dependencies.retain(|dependency| !dependency.then.is_empty());
    dependencies
}

fn of_needs<'t>(
    order: &Order,
    tests: impl Iterator<Item = (TestId, &'t Listed)>,
) -> Vec<Dependency> {
    let mut by_name = HashMap::<&str, Vec<TestId>>::new();
    for (id, test) in tests.filter(|(_, test)| order.group_of(&test.name).is_some()) {
        by_name.entry(&test.name).or_default().push(id);
    }
    let mut dependencies = Vec::new();
    for step in order.steps() {
        let then =
            step.then.iter().filter_map(|name| by_name.get(&**name)).flatten().copied().collect();
        let before: Option<Vec<&[TestId]>> =
            step.before.iter().map(|name| Some(&by_name.get(&**name)?[..])).collect();
        let before = before.filter(|_| step.flaw.is_none()).map(|ids| ids.concat());
        dependencies.push(Dependency { kind: DependencyKind::After, before, then });
    }
    dependencies
}

/// Nothing waits for an entry that is turned off. A set-up that lacks its GPUs is still needed.
fn of_trees<'t>(
    ties: &TreeTies,
    tests: impl Iterator<Item = (TestId, &'t Listed)>,
    short_of_gpus: &HashSet<usize>,
) -> Vec<Dependency> {
    let mut by_entry = vec![Vec::new(); ties.len()];
    for (id, test) in tests {
        if let Some(position) = ties.position(test) {
            by_entry[position].push(id);
        }
    }
    let ids = |entries: &[usize]| {
        Vec::from_iter(entries.iter().flat_map(|&entry| &by_entry[entry]).copied())
    };
    let dependency = |kind, mut before: Vec<TestId>, then: Vec<TestId>| {
        let later: HashSet<&TestId> = then.iter().collect();
        before.retain(|test| !later.contains(test));
        Dependency { kind, before: Some(before), then }
    };
    let mut dependencies = Vec::new();
    for fixture in ties.fixtures() {
        let (setups, users) = (ids(&fixture.setups), ids(&fixture.users));
        dependencies.push(dependency(
            DependencyKind::CleanUp,
            [&setups[..], &users].concat(),
            ids(&fixture.cleanups),
        ));
        if fixture.setups.iter().any(|setup| short_of_gpus.contains(setup)) {
            dependencies.push(Dependency {
                kind: DependencyKind::SetUp,
                before: None,
                then: users.clone(),
            });
        }
        dependencies.push(dependency(DependencyKind::SetUp, setups, users));
    }
    for entry in (0..ties.len()).filter(|&entry| !ties.depends(entry).is_empty()) {
        dependencies.push(dependency(
            DependencyKind::Depends,
            ids(ties.depends(entry)),
            ids(&[entry]),
        ));
    }
    dependencies
}
