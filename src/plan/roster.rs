//! The plan's answer for a name that a binary lists: its entry, its shard, and whether it runs.
//!
//! The run and the ledger both ask here, so they cannot disagree about what should have run.

use std::collections::HashMap;

use super::balance;
use super::stored::{Excluded, Plan, PlannedTest, SuitePlan};
use crate::model::{Arch, Listed, Policy, Runner, entry_names, family};
use crate::select::{Decision, Selector, Subject};

pub struct Roster<'a> {
    pub runner: &'a Runner,
    pub suite: &'a SuitePlan,
    policy: Policy,
    /// Shards with nothing planned get no job, and those are always the last ones.
    shards: u32,
    entries: HashMap<&'a str, Standing<'a>>,
}

/// What the plan made of an entry.
#[derive(Clone, Copy)]
pub enum Standing<'a> {
    Selected { entry: &'a PlannedTest, shard: u32 },
    Excluded(&'a Excluded),
}

impl<'a> Roster<'a> {
    pub fn new(plan: &'a Plan, runner: &'a Runner, suite: &'a SuitePlan) -> Self {
        let (mut shards, mut entries) = (1, HashMap::new());
        for planned in plan.shards_of(&runner.name) {
            let shard = planned.job.shard.index;
            shards = shard;
            for entry in planned.tests.iter().filter(|entry| entry.suite == suite.name) {
                entries.insert(&*entry.name, Standing::Selected { entry, shard });
            }
        }
        for excluded in &plan.excluded {
            if excluded.runner == runner.name && excluded.suite == suite.name {
                entries.insert(&excluded.name, Standing::Excluded(excluded));
            }
        }
        Self { runner, suite, policy: plan.policy(), shards, entries }
    }

    /// Of the entry that a test belongs to.
    pub fn standing(&self, name: &str) -> Option<Standing<'a>> {
        entry_names(name).find_map(|name| self.entries.get(name).copied())
    }

    /// The entry that a test belongs to, if that was selected.
    pub fn entry(&self, name: &str) -> Option<&'a PlannedTest> {
        match self.standing(name)? {
            Standing::Selected { entry, .. } => Some(entry),
            Standing::Excluded(_) => None,
        }
    }

    /// The index of the one shard that answers for a name, whether or not it runs.
    pub fn shard(&self, name: &str) -> u32 {
        if let Some(Standing::Selected { shard, .. }) = self.standing(name) {
            return shard;
        }
        if self.shards == 1 {
            return 1;
        }
        // Plans of format 1 place each instance of a template by its own name.
        let placed = [name, family(name)].into_iter().find_map(|name| self.suite.placed.get(name));
        placed.copied().unwrap_or_else(|| balance::hash(family(name), self.shards) + 1)
    }

    /// For a machine with these cards.
    pub fn selector(&self, cards: &'a [Arch]) -> Selector<'a> {
        self.suite.selector(self.runner, cards, self.policy)
    }

    pub fn subject<'s>(&self, test: &'s Listed) -> Subject<'s, 'a> {
        match self.entry(&test.name) {
            Some(entry) => Subject::TestOfEntry(test, &entry.off),
            None => Subject::Test(test),
        }
    }

    pub fn decide(&self, selector: &Selector<'a>, test: &Listed) -> Decision<'a> {
        match self.standing(&test.name) {
            Some(Standing::Excluded(excluded)) => Decision::Exclude(excluded.reason.clone()),
            _ => selector.decide(self.subject(test)),
        }
    }
}
