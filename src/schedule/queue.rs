//! The tests that wait for a process, in lanes of those that need the same.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use super::forecast::Work;
use super::lane::{Lane, Turn};
use super::task::{Demand, Isolation, Test, TestId};

/// 2⁶⁴ divided by the golden ratio. Any range of its multiples is spread evenly over the tests,
/// and unlike a stride it falls in step with no pattern of parameters.
const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;

/// A test's place in the order of starting.
type Rank = usize;

pub struct Queue {
    /// By test.
    ranks: Vec<Rank>,
    by_rank: Vec<Queued>,
    lanes: BTreeMap<Lane, Waiting>,
    /// The lanes as they are served, each with the rank of its first test.
    order: BTreeSet<(Turn, Rank, Lane)>,
    /// That of all the lanes with each demand.
    work: HashMap<Demand, Work>,
    run_side_by_side: bool,
}

#[derive(Clone, Copy)]
pub struct Queued {
    pub test: TestId,
    pub usual: Option<Duration>,
}

#[derive(Default)]
struct Waiting {
    ranks: BTreeSet<Rank>,
    work: Work,
}

impl Queue {
    /// Empty. Tests that run one at a time keep their own runners' `order`.
    pub fn new(tests: &[Test], order: &[TestId], run_side_by_side: bool) -> Self {
        let queued = |&test: &TestId| Queued { test, usual: tests[test].usual };
        let mut by_rank: Vec<Queued> = order.iter().map(queued).collect();
        if run_side_by_side {
            // A test that history does not know may be the longest.
            let length_of = |test: &Test| test.usual.unwrap_or(Duration::MAX);
            let mut longest_by_set_up = HashMap::<TestId, Duration>::new();
            for test in tests {
                if let Some(set_up) = test.set_up {
                    let longest = longest_by_set_up.entry(set_up).or_default();
                    *longest = length_of(test).max(*longest);
                }
            }
            by_rank.sort_by_cached_key(|&Queued { test, .. }| {
                // Neighbours tend to be alike, so a batch must not be a run of them, unless they
                // share a set-up.
                let shares = tests[test].isolation == Isolation::None;
                let set_up = tests[test].set_up.filter(|_| shares);
                let length = set_up.map_or(length_of(&tests[test]), |it| longest_by_set_up[&it]);
                let scatter =
                    |test: TestId| if shares { SCATTER.wrapping_mul(test as u64) } else { 0 };
                let place = scatter(set_up.unwrap_or(test));
                let place_in_its_set_up = (Reverse(length_of(&tests[test])), scatter(test));
                // Small shares fill the gaps that large ones leave, and not the other way round.
                let share = tests[test].demand.share;
                (Reverse(length), Reverse(share), tests[test].pool, place, place_in_its_set_up)
            });
        }
        let mut ranks = vec![0; tests.len()];
        for (rank, queued) in by_rank.iter().enumerate() {
            ranks[queued.test] = rank;
        }
        Self {
            ranks,
            by_rank,
            lanes: BTreeMap::new(),
            order: BTreeSet::new(),
            work: HashMap::new(),
            run_side_by_side,
        }
    }

    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        self.order.iter().map(|&(_, _, lane)| lane)
    }

    /// Longest first, but for those that share a set-up.
    pub fn tests(&self, lane: Lane) -> impl Iterator<Item = Queued> {
        self.lanes[&lane].ranks.iter().map(|&rank| self.by_rank[rank])
    }

    /// Those from one of the lane's tests on.
    pub fn tests_from(&self, lane: Lane, first: TestId) -> impl Iterator<Item = Queued> {
        self.lanes[&lane].ranks.range(self.ranks[first]..).map(|&rank| self.by_rank[rank])
    }

    pub fn has(&self, lane: Lane, test: TestId) -> bool {
        self.lanes[&lane].ranks.contains(&self.ranks[test])
    }

    pub fn keeps_order(&self) -> bool {
        !self.run_side_by_side
    }

    /// The tests that start after one and before another.
    pub fn between(&self, earlier: TestId, later: TestId) -> impl Iterator<Item = TestId> {
        self.by_rank[self.ranks[earlier] + 1..self.ranks[later]].iter().map(|queued| queued.test)
    }

    pub fn work_of(&self, lane: Lane) -> Work {
        self.lanes[&lane].work
    }

    pub fn work_with(&self, demand: Demand) -> Work {
        self.work[&demand]
    }

    pub fn insert(&mut self, lane: Lane, test: TestId) {
        let rank = self.ranks[test];
        let waiting = self.lanes.entry(lane).or_default();
        let usual = self.by_rank[rank].usual;
        let old_first = waiting.ranks.first().copied();
        waiting.ranks.insert(rank);
        waiting.work.add(usual);
        self.work.entry(lane.demand).or_default().add(usual);
        if old_first.is_none_or(|first| rank < first) {
            self.move_in_order(lane, old_first, Some(rank));
        }
    }

    pub fn remove(&mut self, lane: Lane, test: TestId) {
        let rank = self.ranks[test];
        let waiting = self.lanes.get_mut(&lane).expect("a queued test has its lane");
        let usual = self.by_rank[rank].usual;
        waiting.ranks.remove(&rank);
        waiting.work.remove(usual);
        self.work.entry(lane.demand).or_default().remove(usual);
        let new_first = waiting.ranks.first().copied();
        if new_first.is_none() {
            self.lanes.remove(&lane);
        }
        if new_first.is_none_or(|first| rank < first) {
            self.move_in_order(lane, Some(rank), new_first);
        }
    }

    fn move_in_order(&mut self, lane: Lane, from: Option<Rank>, to: Option<Rank>) {
        let turn = if self.run_side_by_side {
            lane.turn()
        } else if lane.is_in_question {
            Turn::InQuestion
        } else {
            Turn::Usual
        };
        if let Some(rank) = from {
            self.order.remove(&(turn, rank, lane));
        }
        if let Some(rank) = to {
            self.order.insert((turn, rank, lane));
        }
    }
}
