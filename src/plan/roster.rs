//! The plan's answer for a name that a binary lists: its entry, its shard, and whether it runs.
//!
//! The run and the ledger both ask here, so they cannot disagree about what should have run.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arcstr::ArcStr;

use super::balance;
use super::stored::{Excluded, Plan, PlannedTest, SuitePlan};
use crate::model::{
    Cards, Gpus, Listed, Listing, Needs, Order, Policy, Runner, entry_names, family,
};
use crate::select::{Decision, Pick, Selector, Subject};

pub struct Roster<'a> {
    pub runner: &'a Runner,
    pub suite: &'a SuitePlan,
    policy: Policy,
    /// Shards with nothing planned get no job, and those are always the last ones.
    shards: u32,
    entries: HashMap<&'a str, Standing<'a>>,
    pub order: Order,
    /// For each of the order's groups.
    group_shards: Vec<u32>,
    /// The tests that some selected test comes after.
    prerequisites: HashSet<ArcStr>,
}

/// What the plan made of an entry.
#[derive(Clone, Copy)]
pub enum Standing<'a> {
    Selected { entry: &'a PlannedTest, shard: u32 },
    Excluded(&'a Excluded),
}

impl<'a> Roster<'a> {
    /// `listings` are those of all the suite's binaries, since `after` can tie any of their tests.
    pub fn new(
        plan: &'a Plan,
        runner: &'a Runner,
        suite: &'a SuitePlan,
        listings: &[Arc<Listing>],
    ) -> Self {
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
        let tests = listings.iter().flat_map(|listing| &listing.tests);
        let mut roster = Self {
            runner,
            suite,
            policy: plan.policy(),
            shards,
            entries,
            order: Order::new(&suite.rules.needs, tests.map(|test| test.name.clone())),
            group_shards: Vec::new(),
            prerequisites: HashSet::new(),
        };
        if !roster.order.steps().is_empty() {
            let groups = roster.order.groups().iter();
            roster.group_shards = groups.map(|group| roster.shard_of_group(group)).collect();
            roster.prerequisites = roster.find_prerequisites(listings);
        }
        roster
    }

    /// That of an entry among them, where the plan has put the other entries too.
    fn shard_of_group(&self, group: &[ArcStr]) -> u32 {
        let with_an_entry = group.iter().find(|name| self.entry(name).is_some());
        self.shard_if_untied(with_an_entry.unwrap_or(&group[0]))
    }

    /// Whatever the cards, so that every shard and the ledger find the same.
    fn find_prerequisites(&self, listings: &[Arc<Listing>]) -> HashSet<ArcStr> {
        let mut selected = Vec::new();
        for listing in listings {
            let selector = self.selector(Cards::UNKNOWN).for_listing(listing);
            for test in
                listing.tests.iter().filter(|test| self.order.group_of(&test.name).is_some())
            {
                if matches!(self.decide(&selector, test), Decision::Run(_)) {
                    selected.push(&*test.name);
                }
            }
        }
        self.order.prerequisites(selected.into_iter())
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
        match self.order.group_of(name) {
            Some(group) => self.group_shards[group],
            None => self.shard_if_untied(name),
        }
    }

    fn shard_if_untied(&self, name: &str) -> u32 {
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
    pub fn selector(&self, cards: &'a Cards) -> Selector<'a> {
        self.suite.selector(self.runner, cards, self.policy)
    }

    /// How many GPUs a test that runs must have. `None` if nothing says.
    pub fn gpus(&self, test: &Listed, needs: &Needs, pick: &Pick) -> Option<Gpus> {
        let tags = test
            .tags
            .iter()
            .chain(self.entry(&test.name).into_iter().flat_map(|entry| &entry.tags));
        let words = tags.map(String::as_str).chain(pick.labels()).chain([&*test.name]);
        needs.gpus_for(words).or(test.multi_gpu.then_some(Gpus::All))
    }

    pub fn subject<'s>(&self, test: &'s Listed) -> Subject<'s, 'a> {
        match self.entry(&test.name) {
            Some(entry) => Subject::TestOfEntry(test, &entry.off),
            None => Subject::Test(test),
        }
    }

    pub fn decide<'s>(&self, selector: &Selector<'s>, test: &Listed) -> Decision<'s>
    where
        'a: 's,
    {
        match self.standing(&test.name) {
            Some(Standing::Excluded(excluded)) => Decision::Exclude(excluded.reason.clone()),
            _ => {
                let is_prerequisite = self.prerequisites.contains(&test.name);
                Selector { is_prerequisite, ..*selector }.decide(self.subject(test))
            }
        }
    }
}
