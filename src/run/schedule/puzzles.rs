//! What is worth looking into once every test has its result.

use std::collections::BTreeMap;

use super::facts::Facts;
use super::task::TestId;
use crate::journal::Ending;
use crate::model::Cause;

/// A test that failed after others in a shared process, and passed alone.
pub struct Flake {
    pub test: TestId,
    pub before: Vec<TestId>,
}

/// How one pool's processes ended, where some did so badly.
#[derive(Default)]
pub struct BadExits {
    /// The tests that passed in each shared process that ended badly.
    pub shared: Vec<Vec<TestId>>,
    /// The tests whose own process did.
    pub alone: Vec<TestId>,
    pub some_ended_well: bool,
}

impl Facts<'_> {
    /// The shared process in which a test failed, unless the cause of that has been found.
    pub fn unexplained_failure(&self, test: TestId) -> Option<u32> {
        if self.tests[test].is_explained {
            return None;
        }
        let mut counted = self.counted(test).into_iter();
        Some(counted.find(|past| past.tried.outcome.is_failure() && !past.alone)?.process)
    }

    pub fn bad_exits(&self) -> Vec<BadExits> {
        let mut pools = BTreeMap::<usize, BadExits>::new();
        for (&number, process) in BTreeMap::from_iter(&self.processes) {
            let Some(&first) = process.tests.first() else { continue };
            if process.doubts.device_was_sick {
                continue;
            }
            let exits = pools.entry(self.tests[first].test.pool).or_default();
            let counted = self.counted(first);
            let alone = counted.iter().find(|attempt| attempt.process == number && attempt.alone);
            match (alone.map(|attempt| attempt.tried), process.ending) {
                (Some(tried), _) if tried.cause == Some(Cause::Exit) => exits.alone.push(first),
                (Some(tried), _) => exits.some_ended_well |= tried.outcome.went_well(),
                (None, Some(Ending::Well)) => exits.some_ended_well = true,
                (None, Some(Ending::Badly)) => exits.shared.push(self.passes_in(number)),
                (None, _) => {}
            }
        }
        pools
            .into_values()
            .filter(|exits| !exits.shared.is_empty() || !exits.alone.is_empty())
            .collect()
    }
}
