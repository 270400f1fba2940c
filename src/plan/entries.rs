//! What a plan made of one suite's manifest entries, by name.

use indexmap::IndexMap;

use super::stored::{Excluded, JobPlan, Plan, PlannedTest};
use crate::model::{Listed, entry_names};
use crate::select::Subject;

pub struct Entries<'a>(IndexMap<&'a str, PlannedEntry<'a>>);

#[derive(Clone, Copy)]
pub enum PlannedEntry<'a> {
    Selected { entry: &'a PlannedTest, shard: u32 },
    Excluded(&'a Excluded),
}

impl<'a> Entries<'a> {
    pub fn new(plan: &'a Plan, job: &'a JobPlan, suite: &str) -> Self {
        let mut entries = IndexMap::new();
        for planned in plan.shards_of_job(job) {
            let shard = planned.id.shard.index;
            for entry in planned.tests.iter().filter(|entry| entry.suite == suite) {
                entries.insert(&*entry.name, PlannedEntry::Selected { entry, shard });
            }
        }
        for excluded in &plan.excluded {
            if excluded.runner == job.runner.name && excluded.suite == suite {
                entries.insert(&excluded.name, PlannedEntry::Excluded(excluded));
            }
        }
        Self(entries)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, PlannedEntry<'a>)> {
        self.0.iter().map(|(&name, &entry)| (name, entry))
    }

    /// The entry that a test belongs to.
    pub fn of(&self, test: &str) -> Option<PlannedEntry<'a>> {
        if self.0.is_empty() {
            return None;
        }
        entry_names(test).find_map(|name| self.0.get(name).copied())
    }

    /// The entry that a test belongs to, if that was selected.
    pub fn selected(&self, test: &str) -> Option<&'a PlannedTest> {
        match self.of(test)? {
            PlannedEntry::Selected { entry, .. } => Some(entry),
            PlannedEntry::Excluded(_) => None,
        }
    }

    pub fn subject<'s>(&self, test: &'s Listed) -> Subject<'s, 'a> {
        match self.selected(&test.name) {
            Some(entry) => Subject::TestOfEntry(test, &entry.off),
            None => Subject::Test(test),
        }
    }
}
