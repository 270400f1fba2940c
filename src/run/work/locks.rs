//! From the names of locks to the numbered sets that the schedule goes by.

use indexmap::IndexSet;

use crate::schedule::Test;

/// A lock is one whichever suites name it.
pub struct Locks {
    names: IndexSet<String>,
    sets: IndexSet<Vec<usize>>,
}

impl Locks {
    pub fn new() -> Self {
        Self { names: IndexSet::new(), sets: IndexSet::from([Vec::new()]) }
    }

    /// Returns the number of their set.
    pub fn add<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> usize {
        let mut locks: Vec<usize> =
            names.map(|name| self.names.insert_full(name.to_owned()).0).collect();
        locks.sort_unstable();
        locks.dedup();
        self.sets.insert_full(locks).0
    }

    pub fn all(&self) -> Vec<Vec<usize>> {
        self.sets.iter().cloned().collect()
    }

    /// The sets without the locks that only one test takes; `tests` are given their new numbers. Such
    /// a lock holds nothing back, and the schedule looks at every set each time that it starts a process.
    pub fn contested(&self, tests: &mut [Test]) -> Vec<Vec<usize>> {
        let mut takers = vec![0; self.names.len()];
        for &lock in tests.iter().flat_map(|test| &self.sets[test.demand.lock_set]) {
            takers[lock] += 1;
        }
        let mut contested = IndexSet::new();
        let mut new_numbers = Vec::new();
        for set in &self.sets {
            let locks: Vec<usize> = set.iter().copied().filter(|&lock| takers[lock] > 1).collect();
            new_numbers.push(contested.insert_full(locks).0);
        }
        for test in tests {
            test.demand.lock_set = new_numbers[test.demand.lock_set];
        }
        contested.into_iter().collect()
    }
}
