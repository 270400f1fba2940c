//! Which tests must still wait for others, and which have waited in vain.

use std::collections::HashMap;

use super::task::{Dependency, DependencyKind, TestId};

#[derive(Default)]
pub struct Dependencies {
    dependencies: Vec<Counted>,
    /// By test, the positions of the dependencies that wait for it.
    waiting_for: HashMap<TestId, Vec<usize>>,
    /// By test, the positions of the dependencies that hold it back.
    in_front_of: HashMap<TestId, Vec<usize>>,
    /// Of the tests that are waited for. One that is missing is pending.
    fates: HashMap<TestId, Fate>,
}

struct Counted {
    kind: DependencyKind,
    before: Vec<TestId>,
    then: Vec<TestId>,
    pending: usize,
    /// How many have ended in a way that keeps it shut.
    refusals: usize,
}

/// What has become of a test, as far as dependencies care.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Pending,
    Passed,
    Skipped,
    Worse,
}

/// From the best for a test to what holds it up most. Like CTest, we give a test up only once all
/// that it waits for has ended, so that whatever waits for it in turn comes after those too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Passage {
    Open,
    Shut,
    Undecided,
}

impl Counted {
    fn passage(&self) -> Passage {
        if self.pending > 0 {
            Passage::Undecided
        } else if self.refusals > 0 {
            Passage::Shut
        } else {
            Passage::Open
        }
    }

    fn count_of(&mut self, fate: Fate) -> Option<&mut usize> {
        match (fate, self.kind) {
            (Fate::Pending, _) => Some(&mut self.pending),
            (Fate::Skipped, DependencyKind::After)
            | (Fate::Worse, DependencyKind::After | DependencyKind::SetUp) => {
                Some(&mut self.refusals)
            }
            _ => None,
        }
    }
}

impl Dependencies {
    pub fn new(all: Vec<Dependency>) -> Self {
        let mut dependencies = Self::default();
        for (position, Dependency { kind, before, then }) in all.into_iter().enumerate() {
            let refusals = usize::from(before.is_none());
            let before = before.unwrap_or_default();
            for &test in &before {
                dependencies.waiting_for.entry(test).or_default().push(position);
            }
            for &test in &then {
                dependencies.in_front_of.entry(test).or_default().push(position);
            }
            dependencies.dependencies.push(Counted {
                kind,
                pending: before.len(),
                before,
                then,
                refusals,
            });
        }
        dependencies
    }

    fn behind(&self, test: TestId) -> impl Iterator<Item = &Counted> {
        self.waiting_for
            .get(&test)
            .into_iter()
            .flatten()
            .map(|&dependency| &self.dependencies[dependency])
    }

    fn in_front(&self, test: TestId) -> impl Iterator<Item = &Counted> {
        self.in_front_of
            .get(&test)
            .into_iter()
            .flatten()
            .map(|&dependency| &self.dependencies[dependency])
    }

    /// Whether more than a clean-up waits for it.
    pub fn is_awaited(&self, test: TestId) -> bool {
        self.behind(test).any(|dependency| dependency.kind != DependencyKind::CleanUp)
    }

    /// Those that come directly after it.
    pub fn later_than(&self, test: TestId) -> impl Iterator<Item = TestId> {
        self.behind(test).flat_map(|dependency| dependency.then.iter().copied())
    }

    pub fn setups_of(&self, test: TestId) -> impl Iterator<Item = TestId> {
        let dependencies =
            self.in_front(test).filter(|dependency| dependency.kind == DependencyKind::SetUp);
        dependencies.flat_map(|dependency| dependency.before.iter().copied())
    }

    pub fn cleanups_of(&self, test: TestId) -> impl Iterator<Item = TestId> {
        let dependencies =
            self.behind(test).filter(|dependency| dependency.kind == DependencyKind::CleanUp);
        dependencies.flat_map(|dependency| dependency.then.iter().copied())
    }

    pub fn setups_undone_by(&self, cleanup: TestId) -> impl Iterator<Item = TestId> {
        let dependencies =
            self.in_front(cleanup).filter(|dependency| dependency.kind == DependencyKind::CleanUp);
        let is_a_setup = |&test: &TestId| {
            self.behind(test).any(|dependency| dependency.kind == DependencyKind::SetUp)
        };
        dependencies.flat_map(|dependency| dependency.before.iter().copied()).filter(is_a_setup)
    }

    pub fn is_a_cleanup(&self, test: TestId) -> bool {
        self.in_front(test).any(|dependency| dependency.kind == DependencyKind::CleanUp)
    }

    pub fn uses_a_fixture(&self, test: TestId) -> bool {
        self.setups_of(test).chain(self.cleanups_of(test)).next().is_some()
    }

    /// Those that it comes directly after, other than by a fixture.
    pub fn earlier_than(&self, test: TestId) -> impl Iterator<Item = TestId> {
        let dependencies = self.in_front(test).filter(|dependency| {
            matches!(dependency.kind, DependencyKind::After | DependencyKind::Depends)
        });
        dependencies.flat_map(|dependency| dependency.before.iter().copied())
    }

    pub fn is_set_up(&self, test: TestId) -> bool {
        self.in_front(test)
            .filter(|dependency| dependency.kind == DependencyKind::SetUp)
            .all(|dependency| dependency.passage() == Passage::Open)
    }

    pub fn passage_for(&self, test: TestId) -> Passage {
        self.in_front(test).map(Counted::passage).max().unwrap_or(Passage::Open)
    }

    /// Returns the tests whose dependencies that moves.
    pub fn set_fate(&mut self, test: TestId, fate: Fate) -> Vec<TestId> {
        let Some(positions) = self.waiting_for.get(&test) else { return Vec::new() };
        let old = self.fates.insert(test, fate).unwrap_or(Fate::Pending);
        let mut affected = Vec::new();
        for &position in positions {
            let dependency = &mut self.dependencies[position];
            let old_passage = dependency.passage();
            if let Some(count) = dependency.count_of(old) {
                *count -= 1;
            }
            if let Some(count) = dependency.count_of(fate) {
                *count += 1;
            }
            if dependency.passage() != old_passage {
                affected.extend_from_slice(&dependency.then);
            }
        }
        affected
    }
}
