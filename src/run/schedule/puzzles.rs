//! What is worth looking into once every test has its result.

use std::collections::BTreeMap;

use super::Schedule;
use super::task::TestId;
use crate::journal::Ending;
use crate::model::{Cause, Outcome, Status};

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

impl Schedule<'_> {
    pub fn flakes(&self) -> Vec<Flake> {
        let mut flakes = Vec::new();
        for (test, known) in self.facts.tests.iter().enumerate() {
            if self.status(test) != Some(Status::Flaky) || known.is_explained {
                continue;
            }
            let counted = self.facts.counted(test);
            let shared = counted.iter().find(|past| past.tried.outcome.is_failure() && !past.alone);
            if let Some(failure) = shared {
                let mut before = self.facts.passes_in(failure.process);
                before.retain(|&other| other < test);
                flakes.push(Flake { test, before });
            }
        }
        flakes
    }

    pub fn bad_exits(&self) -> Vec<BadExits> {
        let mut pools = BTreeMap::<usize, BadExits>::new();
        for (&number, process) in BTreeMap::from_iter(&self.facts.processes) {
            let Some(&first) = process.tests.first() else { continue };
            if process.doubts.device_was_sick {
                continue;
            }
            let exits = pools.entry(self.facts.tests[first].test.pool).or_default();
            let counted = self.facts.counted(first);
            let alone = counted.iter().find(|attempt| attempt.process == number && attempt.alone);
            match (alone.map(|attempt| attempt.tried), process.ending) {
                (Some(tried), _) if tried.cause == Some(Cause::Exit) => exits.alone.push(first),
                (Some(tried), _) => {
                    exits.some_ended_well |=
                        matches!(tried.outcome, Outcome::Passed | Outcome::Skipped);
                }
                (None, Some(Ending::Well)) => exits.some_ended_well = true,
                (None, Some(Ending::Badly)) => exits.shared.push(self.facts.passes_in(number)),
                (None, _) => {}
            }
        }
        pools
            .into_values()
            .filter(|exits| !exits.shared.is_empty() || !exits.alone.is_empty())
            .collect()
    }
}
