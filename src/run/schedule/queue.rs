//! The tests that wait for a process, in lanes of those that need the same.

use std::collections::{BTreeMap, BTreeSet};

use super::task::{Access, TestId};

/// Ordered as they are run, so that a failure is confirmed before the rest go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lane {
    pub access: Access,
    /// The most tests in one process.
    pub most: usize,
    pub pool: usize,
    /// The device of its last failure, which it keeps away from if there is another.
    pub failed_on: Option<usize>,
    /// Its devices must have been found healthy since anything last ran on them.
    pub after_a_probe: bool,
}

#[derive(Default)]
pub struct Queue {
    lanes: BTreeMap<Lane, BTreeSet<TestId>>,
    length: usize,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        self.lanes.keys().copied()
    }

    pub fn tests(&self, lane: Lane) -> impl Iterator<Item = TestId> {
        self.lanes[&lane].iter().copied()
    }

    pub fn insert(&mut self, lane: Lane, test: TestId) {
        self.lanes.entry(lane).or_default().insert(test);
        self.length += 1;
    }

    pub fn remove(&mut self, lane: Lane, test: TestId) {
        let tests = self.lanes.get_mut(&lane).expect("a queued test has its lane");
        tests.remove(&test);
        self.length -= 1;
        if tests.is_empty() {
            self.lanes.remove(&lane);
        }
    }
}
