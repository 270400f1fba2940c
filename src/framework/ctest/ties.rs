//! `DEPENDS` and fixtures, from names to the ties of an order.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::declared;
use super::listing::JsonEntry;
use crate::model::{Declared, Listed, Side, StepKind, Tie, some_of};

const MOST_IN_A_CYCLE: usize = 20;
/// A fixture of every test that nothing sets up. The hooks that come last are its clean-ups.
pub const UNTIL_THE_END: &str = "CTEST_CUSTOM_POST_TEST";

/// What ties one entry to others.
#[derive(Default)]
struct Links {
    /// The numbers of the entries that must end first, apart from those that a fixture ties to it.
    depends: Vec<usize>,
    has_dependants: bool,
    /// These three name fixtures.
    requires: Vec<String>,
    sets_up: Vec<String>,
    cleans_up: Vec<String>,
    obstacle: Option<String>,
}

impl Links {
    /// A step of `DEPENDS` has the number of the entry that it waits for.
    fn declare(self, number: usize) -> Declared {
        let mut ties = Vec::new();
        if self.has_dependants {
            ties.push(Tie::new(StepKind::Depends, number, Side::Before));
        }
        ties.extend(
            self.depends.iter().map(|earlier| Tie::new(StepKind::Depends, earlier, Side::Then)),
        );
        for (fixtures, side) in [
            (self.sets_up, Side::Before),
            (self.requires, Side::Then),
            (self.cleans_up, Side::CleanUp),
        ] {
            ties.extend(fixtures.iter().map(|fixture| Tie::new(StepKind::Fixture, fixture, side)));
        }
        Declared { ties, obstacle: self.obstacle, ..Declared::default() }
    }
}

/// Whether another entry may have changed its files by the time that it is due.
pub fn comes_after_another(test: &Listed) -> bool {
    declared(test).ties.iter().any(|tie| tie.side == Side::Then && tie.key != UNTIL_THE_END)
}

/// For each entry, the positions of those that it waits for. CTest has added those of its fixtures.
fn waits(entries: &[JsonEntry]) -> Vec<BTreeSet<usize>> {
    let mut by_name = HashMap::<&str, Vec<usize>>::new();
    for (position, entry) in entries.iter().enumerate() {
        by_name.entry(&entry.name).or_default().push(position);
    }
    let of_entry = |entry: &JsonEntry| {
        let names = entry.words("DEPENDS");
        names.iter().filter_map(|name| by_name.get(&**name)).flatten().copied().collect()
    };
    entries.iter().map(of_entry).collect()
}

/// As CTest runs them one at a time: the costliest first, and each straight after what it waits for.
pub fn in_serial_order(entries: Vec<JsonEntry>) -> Vec<JsonEntry> {
    let waits = waits(&entries);
    let cost = |position: usize| entries[position].value("COST").as_f64().unwrap_or_default();
    let mut costliest_first = Vec::from_iter(0..entries.len());
    costliest_first.sort_by(|&a, &b| cost(b).total_cmp(&cost(a)));

    let mut is_seen = vec![false; entries.len()];
    let mut order = Vec::new();
    for first in costliest_first {
        if is_seen[first] {
            continue;
        }
        is_seen[first] = true;
        // Each entry on it, with those that it waits for and that are still to be looked at.
        let mut path = vec![(first, waits[first].iter())];
        while let Some((entry, earlier)) = path.last_mut() {
            if let Some(&unseen) = earlier.find(|&&earlier| !is_seen[earlier]) {
                is_seen[unseen] = true;
                path.push((unseen, waits[unseen].iter()));
            } else {
                order.push(*entry);
                path.pop();
            }
        }
    }
    let mut entries: Vec<Option<JsonEntry>> = entries.into_iter().map(Some).collect();
    order.into_iter().filter_map(|position| entries[position].take()).collect()
}

/// For each entry, all that ties it to others.
pub fn of_each(entries: &[JsonEntry]) -> Vec<Declared> {
    let with_fixtures = |entry: &JsonEntry| Links {
        requires: entry.words("FIXTURES_REQUIRED"),
        sets_up: entry.words("FIXTURES_SETUP"),
        cleans_up: entry.words("FIXTURES_CLEANUP"),
        ..Links::default()
    };
    let mut all: Vec<Links> = entries.iter().map(with_fixtures).collect();
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = entries.iter().map(|_| graph.add_node(())).collect();
    for (later, waits) in waits(entries).into_iter().enumerate() {
        // A fixture's ties were written by name, and so reach the namesakes of its tests too.
        let by_a_fixture =
            waits.iter().filter(|&&earlier| is_after_by_a_fixture(&all[later], &all[earlier]));
        let by_a_fixture: BTreeSet<&str> =
            by_a_fixture.map(|&earlier| &*entries[earlier].name).collect();
        for earlier in waits {
            if !by_a_fixture.contains(&*entries[earlier].name) {
                all[later].depends.push(earlier);
                all[earlier].has_dependants = true;
            } else if !is_after_by_a_fixture(&all[later], &all[earlier]) {
                continue;
            }
            graph.add_edge(nodes[earlier], nodes[later], ());
        }
    }
    for mut cycle in kosaraju_scc(&graph) {
        if cycle.len() > 1 || graph.contains_edge(cycle[0], cycle[0]) {
            cycle.sort();
            break_cycle(&cycle, entries, &mut all);
        }
    }
    all.into_iter().enumerate().map(|(number, links)| links.declare(number)).collect()
}

fn is_after_by_a_fixture(later: &Links, earlier: &Links) -> bool {
    let share_one =
        |ours: &[String], theirs: &[String]| ours.iter().any(|fixture| theirs.contains(fixture));
    share_one(&later.requires, &earlier.sets_up)
        || share_one(&later.cleans_up, &earlier.requires)
        || share_one(&later.cleans_up, &earlier.sets_up)
}

/// Its entries wait for nothing, and cannot start. What they set up is then missing.
fn break_cycle(cycle: &[NodeIndex], entries: &[JsonEntry], all: &mut [Links]) {
    let names = Vec::from_iter(cycle.iter().map(|node| &entries[node.index()].name));
    let obstacle =
        format!("DEPENDS and fixtures make a cycle of {}", some_of(&names, MOST_IN_A_CYCLE));
    for node in cycle {
        let links = &mut all[node.index()];
        links.obstacle = Some(obstacle.clone());
        links.depends.clear();
        links.requires.clear();
        links.cleans_up.clear();
    }
}
