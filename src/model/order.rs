//! Which of a suite's tests come after which, by name.
//!
//! An item of `needs` is one step between two sets of tests, so that a thousand tests after a
//! thousand others make two thousand edges and not a million.

use std::collections::{BTreeMap, HashMap, HashSet};

use arcstr::ArcStr;
use indexmap::{IndexMap, IndexSet};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use petgraph::visit::{Dfs, EdgeRef, Reversed};
use petgraph::{Direction, algo};

use super::needs::{NeedList, Side};
use super::{Glob, Location, some_of};

const MOST_IN_A_CYCLE: usize = 20;

#[derive(Default)]
pub struct Order {
    steps: Vec<Step>,
    tests: HashMap<ArcStr, Tied>,
    /// Tests that are tied to each other, directly or not. Each group is sorted.
    groups: Vec<Vec<ArcStr>>,
    /// From each test to the steps that wait for it, and from each step to the tests that it holds
    /// back. A step has no name, and the index of its node is its position.
    graph: DiGraph<Option<ArcStr>, ()>,
}

struct Tied {
    node: NodeIndex,
    group: usize,
}

pub struct Step {
    pub before: IndexSet<ArcStr>,
    pub then: IndexSet<ArcStr>,
    /// Why it can never be taken.
    pub flaw: Option<Flaw>,
    pub location: Location,
}

pub enum Flaw {
    Unmatched(Glob),
    /// The tests that wait for each other.
    Cycle(Vec<ArcStr>),
}

impl Order {
    /// `names` are those of all the suite's tests, selected or not.
    pub fn new(needs: &NeedList, names: impl IntoIterator<Item = ArcStr>) -> Self {
        if !needs.has_order() {
            return Self::default();
        }
        let mut order = Self { steps: steps(needs, names), ..Self::default() };
        order.connect();
        order.form_groups();
        order.find_cycles();
        order
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The steps that lie on one.
    pub fn cycles(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| matches!(step.flaw, Some(Flaw::Cycle(_))))
    }

    pub fn groups(&self) -> &[Vec<ArcStr>] {
        &self.groups
    }

    /// Its position among `groups`, if it is tied.
    pub fn group_of(&self, test: &str) -> Option<usize> {
        Some(self.tests.get(test)?.group)
    }

    /// The positions of the steps that hold a test back.
    pub fn steps_before(&self, test: &str) -> Vec<usize> {
        self.steps_beside(test, Direction::Incoming)
    }

    /// The positions of the steps that wait for a test.
    pub fn steps_after(&self, test: &str) -> Vec<usize> {
        self.steps_beside(test, Direction::Outgoing)
    }

    /// Every test that one of `tests` comes after, directly or not.
    pub fn prerequisites<'t>(&self, tests: impl Iterator<Item = &'t str>) -> HashSet<ArcStr> {
        let backwards = Reversed(&self.graph);
        let mut search = Dfs::empty(backwards);
        search.stack.extend(tests.flat_map(|test| self.steps_before(test)).map(NodeIndex::new));
        let found = std::iter::from_fn(|| search.next(backwards));
        found.filter_map(|node| self.graph[node].clone()).collect()
    }

    fn steps_beside(&self, test: &str, direction: Direction) -> Vec<usize> {
        let Some(tied) = self.tests.get(test) else { return Vec::new() };
        let steps = self.graph.neighbors_directed(tied.node, direction);
        let mut steps: Vec<usize> = steps.map(NodeIndex::index).collect();
        steps.sort_unstable();
        steps
    }

    fn connect(&mut self) {
        let Self { steps, tests, graph, .. } = self;
        let step_nodes: Vec<NodeIndex> = steps.iter().map(|_| graph.add_node(None)).collect();
        for (step, step_node) in steps.iter().zip(step_nodes) {
            for test in step.before.iter().chain(&step.then) {
                let new = || Tied { node: graph.add_node(Some(test.clone())), group: 0 };
                tests.entry(test.clone()).or_insert_with(new);
            }
            graph.extend_with_edges(step.before.iter().map(|test| (tests[test].node, step_node)));
            graph.extend_with_edges(step.then.iter().map(|test| (step_node, tests[test].node)));
        }
    }

    fn form_groups(&mut self) {
        let mut joined = UnionFind::new(self.graph.node_count());
        for edge in self.graph.edge_references() {
            joined.union(edge.source(), edge.target());
        }
        let mut groups = IndexMap::<NodeIndex, Vec<ArcStr>>::new();
        for (test, tied) in BTreeMap::from_iter(&mut self.tests) {
            let group = groups.entry(joined.find_mut(tied.node));
            tied.group = group.index();
            group.or_default().push(test.clone());
        }
        self.groups = groups.into_values().collect();
    }

    fn find_cycles(&mut self) {
        for nodes in algo::kosaraju_scc(&self.graph).into_iter().filter(|nodes| nodes.len() > 1) {
            let mut tests: Vec<ArcStr> =
                nodes.iter().filter_map(|&node| self.graph[node].clone()).collect();
            tests.sort();
            for node in nodes.into_iter().filter(|&node| self.graph[node].is_none()) {
                self.steps[node.index()].flaw = Some(Flaw::Cycle(tests.clone()));
            }
        }
    }
}

/// One for each item that holds some test back.
fn steps(needs: &NeedList, names: impl IntoIterator<Item = ArcStr>) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut unmatched = Vec::new();
    for need in needs.items() {
        let (before, then) = Default::default();
        steps.push(Step { before, then, flaw: None, location: need.location.clone() });
        unmatched.push(Vec::from_iter(&need.after));
    }
    for name in names {
        for place in needs.places_of(&name) {
            let step = &mut steps[place.item];
            if place.side == Side::Tests {
                step.then.insert(name.clone());
            } else {
                step.before.insert(name.clone());
                unmatched[place.item].retain(|&glob| *glob != place.glob);
            }
        }
    }
    for (step, globs) in steps.iter_mut().zip(unmatched) {
        step.flaw = globs.first().map(|&glob| Flaw::Unmatched(glob.clone()));
    }
    steps.retain(|step| !step.then.is_empty());
    steps
}

impl Step {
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
        Order::new(
            &Vec::from_iter(items.iter().map(need)).into(),
            names.split(' ').map(ArcStr::from),
        )
    }

    fn prerequisites(order: &Order, test: &str) -> Vec<ArcStr> {
        let mut tests = Vec::from_iter(order.prerequisites([test].into_iter()));
        tests.sort();
        tests
    }

    #[test]
    fn tests_are_grouped_through_any_number_of_steps() {
        let order = order(&["c < b", "b < a", "y z < x", "none < free"], "z y x free c b a");
        assert_eq!(order.groups(), [["a", "b", "c"], ["x", "y", "z"]]);
        assert_eq!(prerequisites(&order, "c"), ["a", "b"]);
        assert_eq!(order.group_of("free"), None);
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
