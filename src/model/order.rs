//! Which of a suite's tests come after which: one graph for `after`, and for the ties that tests'
//! own runners declare.
//!
//! A step joins two sets of tests, so that a thousand tests after a thousand others make two
//! thousand edges and not a million. Tests and steps are known by their positions here.

use std::borrow::Borrow;
use std::collections::HashSet;

use arcstr::ArcStr;
use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use petgraph::unionfind::UnionFind;
use serde::{Deserialize, Serialize};

use super::{EntryId, Glob, Listed, Location, NeedList, Tie, some_of};

const MOST_IN_A_CYCLE: usize = 20;

#[derive(Default)]
pub struct Order {
    steps: Vec<Step>,
    /// Only those that are in some step.
    tests: IndexMap<(ArcStr, Option<EntryId>), Tied>,
}

struct Tied {
    /// That of the entry which it was found in, or else its own.
    entry_name: ArcStr,
    steps: Vec<(usize, Side)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    /// The earlier tests must pass. They are selected with the later ones, and share their shard.
    After,
    /// The earlier tests must end, if they run at all. They share the later ones' shard.
    Depends,
    /// The earlier tests must pass or skip. They and the clean-ups run in every shard that has a
    /// later one.
    Fixture,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Before,
    Then,
    /// After both the others, however they end.
    CleanUp,
}

pub struct Step {
    pub kind: StepKind,
    pub before: Vec<usize>,
    pub then: Vec<usize>,
    pub cleanups: Vec<usize>,
    /// Of its item of `needs`.
    pub location: Option<Location>,
    /// Why it can never be taken.
    pub flaw: Option<Flaw>,
}

pub enum Flaw {
    Unmatched(Glob),
    /// The tests that wait for each other.
    Cycle(Vec<ArcStr>),
}

/// What a selection makes of a test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    Never,
    IfRequired,
    Always,
}

impl Order {
    /// `tests` are all the suite's, selected or not.
    pub fn new(needs: &NeedList, tests: impl IntoIterator<Item = impl Borrow<Listed>>) -> Self {
        let mut order = Self::default();
        let mut unmatched = Vec::new();
        for need in needs.items() {
            let location = Some(need.location.clone());
            order.steps.push(Step { location, ..Step::new(StepKind::After) });
            unmatched.push(Vec::from_iter(&need.after));
        }
        let has_order = needs.has_order();
        let mut declared_steps = IndexMap::new();
        for test in tests {
            let test = test.borrow();
            let has_places = has_order && !test.is_a_helper();
            let places = if has_places { needs.places_of(&test.name) } else { Vec::new() };
            for place in places {
                order.join(test, place.item, place.side);
                if place.side == Side::Before {
                    unmatched[place.item].retain(|&glob| *glob != place.glob);
                }
            }
            let Some(declared) = test.declared() else { continue };
            let list = declared.entry.as_ref().map(|entry| &entry.list);
            for Tie { kind, key, side } in &declared.ties {
                let step = declared_steps.entry((list.cloned(), *kind, key.clone()));
                let step = *step.or_insert_with(|| {
                    order.steps.push(Step::new(*kind));
                    order.steps.len() - 1
                });
                order.join(test, step, *side);
            }
        }
        for (step, globs) in order.steps.iter_mut().zip(unmatched) {
            if !step.then.is_empty() {
                step.flaw = globs.first().map(|&glob| Flaw::Unmatched(glob.clone()));
            }
        }
        if has_order {
            order.find_cycles();
        }
        order
    }

    /// For tests of which only the names are known.
    pub fn of_names<'n>(needs: &NeedList, names: impl IntoIterator<Item = &'n str>) -> Self {
        if !needs.has_order() {
            return Self::default();
        }
        Self::new(needs, names.into_iter().map(Listed::named))
    }

    fn join(&mut self, test: &Listed, step: usize, side: Side) {
        let tied = self.tests.entry(key_of(test));
        let position = tied.index();
        let entry_name = test.parent_or_self().name.clone();
        let tied = tied.or_insert(Tied { entry_name, steps: Vec::new() });
        if tied.steps.contains(&(step, side)) {
            return;
        }
        tied.steps.push((step, side));
        let step = &mut self.steps[step];
        match side {
            Side::Before => step.before.push(position),
            Side::Then => step.then.push(position),
            Side::CleanUp => step.cleanups.push(position),
        }
    }

    /// An adapter has broken the cycles of its own ties, so any that is left has an `after` in it.
    fn find_cycles(&mut self) {
        let first_step = self.len() as u32;
        let mut graph = DiGraph::<(), ()>::new();
        let mut connect = |earlier: &[usize], node: u32, later: &[usize]| {
            graph.extend_with_edges(earlier.iter().map(|&test| (test as u32, node)));
            graph.extend_with_edges(later.iter().map(|&test| (node, test as u32)));
        };
        // Each step is two nodes: one in front of `then`, and one in front of its clean-ups.
        for (node, step) in (first_step..).step_by(2).zip(&self.steps) {
            connect(&step.before, node, &step.then);
            let users = step.before.iter().chain(&step.then).copied();
            let users = Vec::from_iter(users.filter(|test| !step.cleanups.contains(test)));
            connect(&users, node + 1, &step.cleanups);
        }
        for cycle in kosaraju_scc(&graph).into_iter().filter(|nodes| nodes.len() > 1) {
            let (tests, steps): (Vec<usize>, Vec<usize>) =
                cycle.iter().map(|node| node.index()).partition(|&node| node < self.len());
            let mut names = Vec::from_iter(tests.iter().map(|&test| self.name(test).clone()));
            names.sort();
            for node in steps {
                let step = &mut self.steps[(node - self.tests.len()) / 2];
                if step.kind == StepKind::After {
                    step.flaw = Some(Flaw::Cycle(names.clone()));
                }
            }
        }
    }

    /// How many tests are in some step.
    pub fn len(&self) -> usize {
        self.tests.len()
    }

    /// `None` for a test that is in no step.
    pub fn position(&self, test: &Listed) -> Option<usize> {
        if self.tests.is_empty() { None } else { self.tests.get_index_of(&key_of(test)) }
    }

    pub fn name(&self, test: usize) -> &ArcStr {
        &self.tests.get_index(test).expect("it is in some step").0.0
    }

    /// What a step of this kind knows a test by. A runner ties its entries, and not their cases.
    pub fn name_in(&self, kind: StepKind, test: usize) -> &ArcStr {
        if kind == StepKind::After { self.name(test) } else { &self.tests[test].entry_name }
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The steps that have a test on this side, with their positions.
    pub fn steps_of(&self, test: usize, side: Side) -> impl Iterator<Item = (usize, &Step)> {
        let own = self.tests[test].steps.iter().filter(move |(_, own)| *own == side);
        own.map(|&(step, _)| (step, &self.steps[step]))
    }

    /// The steps that hold a test back.
    pub fn steps_before(&self, test: &Listed) -> impl Iterator<Item = &Step> {
        let steps = self.position(test).into_iter().flat_map(|at| self.steps_of(at, Side::Then));
        steps.map(|(_, step)| step)
    }

    /// The steps that wait for a test, and hold some other back.
    pub fn steps_after(&self, test: &Listed) -> impl Iterator<Item = &Step> {
        let steps = self.position(test).into_iter().flat_map(|at| self.steps_of(at, Side::Before));
        steps.map(|(_, step)| step).filter(|step| step.then.len() + step.cleanups.len() > 0)
    }

    /// The fixtures that a test sets up or cleans up.
    pub fn fixtures_served_by(&self, test: usize) -> impl Iterator<Item = (usize, &Step)> {
        let steps = self.steps_of(test, Side::Before).chain(self.steps_of(test, Side::CleanUp));
        steps.filter(|(_, step)| step.kind == StepKind::Fixture)
    }

    /// The sets of tests that steps of this kind tie to each other, directly or not. Each is
    /// ascending. A test that serves a fixture goes wherever that is needed, so it joins none by
    /// `Depends`.
    pub fn groups(&self, kind: StepKind) -> Vec<Vec<usize>> {
        let joins = |&test: &usize| {
            kind != StepKind::Depends || self.fixtures_served_by(test).next().is_none()
        };
        let mut joined = UnionFind::new(self.len());
        let mut is_grouped = vec![false; self.len()];
        for step in self.steps.iter().filter(|step| step.kind == kind) {
            let before = Vec::from_iter(step.before.iter().copied().filter(joins));
            let then = Vec::from_iter(step.then.iter().copied().filter(joins));
            if then.is_empty() || before.is_empty() && step.flaw.is_none() {
                continue;
            }
            for &test in before.iter().chain(&then) {
                joined.union(then[0], test);
                is_grouped[test] = true;
            }
        }
        let mut groups = IndexMap::<usize, Vec<usize>>::new();
        for test in (0..self.len()).filter(|&test| is_grouped[test]) {
            groups.entry(joined.find_mut(test)).or_default().push(test);
        }
        groups.into_values().collect()
    }

    /// For each test, whether one that runs has it as a prerequisite, a set-up or a clean-up,
    /// directly or not. `wanted` has what the selection makes of each.
    pub fn required(&self, wanted: &[Wanted]) -> Vec<bool> {
        let mut is_required = vec![false; self.len()];
        let mut taken_steps = HashSet::new();
        let mut unvisited =
            Vec::from_iter((0..self.len()).filter(|&test| wanted[test] == Wanted::Always));
        while let Some(test) = unvisited.pop() {
            for (position, step) in self.steps_of(test, Side::Then) {
                let selects = match step.kind {
                    StepKind::After => true,
                    StepKind::Depends => false,
                    StepKind::Fixture => wanted[test] != Wanted::Never,
                };
                if !selects || !taken_steps.insert(position) {
                    continue;
                }
                for &other in step.before.iter().chain(&step.cleanups) {
                    is_required[other] = true;
                    if step.kind == StepKind::After || wanted[other] != Wanted::Never {
                        unvisited.push(other);
                    }
                }
            }
        }
        is_required
    }
}

fn key_of(test: &Listed) -> (ArcStr, Option<EntryId>) {
    (test.name.clone(), test.declared().and_then(|declared| declared.entry.clone()))
}

impl Step {
    fn new(kind: StepKind) -> Self {
        let (before, then, cleanups) = Default::default();
        Self { kind, before, then, cleanups, location: None, flaw: None }
    }

    pub fn is_on_a_cycle(&self) -> bool {
        matches!(self.flaw, Some(Flaw::Cycle(_)))
    }

    /// What is wrong with it, if anything.
    pub fn complaint(&self) -> Option<String> {
        Some(match self.flaw.as_ref()? {
            Flaw::Unmatched(glob) => format!("`after` names `{glob}`, which matches no test"),
            Flaw::Cycle(tests) => {
                format!("`after` makes a cycle of {}", some_of(tests, MOST_IN_A_CYCLE))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Need;

    /// Each item is `tests < after`, with spaces between globs.
    fn order(items: &[&str], names: &str) -> Order {
        let globs = |list: &str| list.split_whitespace().map(Glob::new).collect();
        let need = |item: &&str| {
            let (tests, after) = item.split_once('<').unwrap();
            let location = Location::new("wavegate.yml", 1);
            Need {
                tests: globs(tests),
                gpus: None,
                share: None,
                locks: Vec::new(),
                after: globs(after),
                card: None,
                location,
            }
        };
        Order::of_names(&Vec::from_iter(items.iter().map(need)).into(), names.split(' '))
    }

    fn prerequisites(order: &Order, test: &str) -> Vec<ArcStr> {
        let wanted = |at| if order.name(at) == test { Wanted::Always } else { Wanted::IfRequired };
        let is_required = order.required(&Vec::from_iter((0..order.len()).map(wanted)));
        sorted_names(order, (0..order.len()).filter(|&at| is_required[at]))
    }

    fn sorted_names(order: &Order, tests: impl IntoIterator<Item = usize>) -> Vec<ArcStr> {
        let mut names = Vec::from_iter(tests.into_iter().map(|test| order.name(test).clone()));
        names.sort();
        names
    }

    #[test]
    fn tests_are_grouped_through_any_number_of_steps() {
        let order = order(&["c < b", "b < a", "y z < x", "none < free"], "z y x free c b a");
        let groups = order.groups(StepKind::After).into_iter();
        let groups = Vec::from_iter(groups.map(|group| sorted_names(&order, group)));
        assert_eq!(groups, [["x", "y", "z"], ["a", "b", "c"]]);
        assert_eq!(prerequisites(&order, "c"), ["a", "b"]);
    }

    #[test]
    fn a_test_in_both_lists_comes_first_unless_tests_is_the_narrower() {
        for (item, first, second) in [
            ("* < *Setup", "Cache.Setup", "Cache.Read"),
            ("Cache.* < *Setup", "Cache.Setup", "Cache.Read"),
            ("Cache.Read < *", "Cache.Setup", "Cache.Read"),
            ("Cache.Set* < Cache.*", "Cache.Read", "Cache.Setup"),
        ] {
            let order = order(&[item], "Cache.Read Cache.Setup");
            assert!(order.steps()[0].flaw.is_none(), "{item}");
            assert_eq!(prerequisites(&order, second), [first], "{item}");
        }
    }

    #[test]
    fn a_cycle_names_its_own_tests_and_not_those_around_it() {
        let complaints = |items| {
            Vec::from_iter(order(items, "a b c d e").steps().iter().filter_map(Step::complaint))
        };
        assert_eq!(
            complaints(&["b < a d", "c < b", "d e < c"]),
            ["`after` makes a cycle of b, c, d"; 3]
        );
        assert_eq!(complaints(&["a < a"]), ["`after` makes a cycle of a"]);
        assert_eq!(complaints(&["a < b typo"]), ["`after` names `typo`, which matches no test"]);
    }
}
