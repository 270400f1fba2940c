//! The plan's answer for a name that a binary lists: its entry, its shard, and whether it runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use arcstr::ArcStr;

use super::placement::Placement;
use crate::model::{
    Cards, Declared, Gpus, Listed, Listing, Needs, Order, Policy, Runner, StepKind, TurnedOff,
    Wanted,
};
use crate::plan::{Entries, JobPlan, Plan, PlannedEntry, PlannedTest, SuitePlan};
use crate::select::{Decision, Pick, Selector};

pub struct Roster<'a> {
    pub runner: &'a Runner,
    pub suite: &'a SuitePlan,
    policy: Policy,
    /// Shards with nothing planned get no job, and those are always the last ones.
    shards: u32,
    pub entries: Entries<'a>,
    pub order: Order,
    /// For each test of the order, whether some selected test requires it.
    is_required: Vec<bool>,
    /// For each test of the order, the shards in which another needs it.
    needed_in: Vec<BTreeSet<u32>>,
    /// By name, for the tests that go where another does.
    followed_shards: HashMap<ArcStr, u32>,
}

impl<'a> Roster<'a> {
    /// `listings` are those of all the suite's binaries, since `after` can tie any of their tests.
    pub fn new(
        plan: &'a Plan,
        job: &'a JobPlan,
        suite: &'a SuitePlan,
        listings: &[Arc<Listing>],
    ) -> Self {
        let tests = listings.iter().flat_map(|listing| &listing.tests);
        let mut roster = Self {
            runner: &job.runner,
            suite,
            policy: plan.policy(),
            shards: plan.shards_of_job(job).last().map_or(1, |last| last.id.shard.index),
            entries: Entries::new(plan, job, &suite.name),
            order: Order::new(&suite.rules.needs, tests.clone()),
            is_required: Vec::new(),
            needed_in: Vec::new(),
            followed_shards: HashMap::new(),
        };
        roster.follow(roster.shards_of_groups(StepKind::After));
        roster.follow(roster.shards_of_groups(StepKind::Depends));
        for listing in listings {
            roster.follow(roster.shards_of_bundles(listing));
        }
        roster.follow(roster.shards_of_renamed_cases(tests));
        if roster.order.len() > 0 {
            roster.settle_the_order(listings);
        }
        roster
    }

    /// The first reason for a test to go where another does is the one that holds.
    fn follow(&mut self, shards: Vec<(ArcStr, u32)>) {
        for (name, shard) in shards {
            self.followed_shards.entry(name).or_insert(shard);
        }
    }

    fn shards_of_groups(&self, kind: StepKind) -> Vec<(ArcStr, u32)> {
        let mut shards = Vec::new();
        for group in self.order.groups(kind) {
            let names = group.iter().map(|&test| self.order.name(test));
            let mut leader = self.order.name_in(kind, group[0]);
            if kind == StepKind::After {
                // The plan has put the entries among them into one shard.
                let first = names.clone().min_by_key(|name| (self.entry(name).is_none(), *name));
                leader = first.unwrap_or(leader);
            }
            let shard = self.shard(leader);
            shards.extend(names.map(|name| (name.clone(), shard)));
        }
        shards
    }

    /// A bundle goes where the first of its names would.
    fn shards_of_bundles(&self, listing: &Listing) -> Vec<(ArcStr, u32)> {
        let mut bundles = HashMap::<usize, BTreeSet<&ArcStr>>::new();
        for test in &listing.tests {
            if let Some(bundle) = &test.bundle {
                bundles.entry(bundle.number).or_default().insert(&test.name);
            }
        }
        let mut shards = Vec::new();
        for names in bundles.into_values() {
            let shard = names.first().map_or(1, |first| self.shard(first));
            shards.extend(names.into_iter().map(|name| (name.clone(), shard)));
        }
        shards
    }

    /// A case goes with the entry that has it under another name.
    fn shards_of_renamed_cases<'t>(
        &self,
        tests: impl Iterator<Item = &'t Listed>,
    ) -> Vec<(ArcStr, u32)> {
        let of_entry =
            |test: &Listed| Some((test.declared()?.case.clone()?, self.shard(&test.name)));
        tests.filter_map(of_entry).collect()
    }

    /// The cards are left out of it, so that every shard finds the same.
    fn settle_the_order(&mut self, listings: &[Arc<Listing>]) {
        let mut wanted = vec![Wanted::Never; self.order.len()];
        for listing in listings {
            let selector = self.selector(Cards::UNKNOWN).for_listing(listing);
            for test in &listing.tests {
                if let Some(position) = self.order.position(test) {
                    wanted[position] = wanted[position].max(self.wanted(selector, test));
                }
            }
        }
        self.is_required = self.order.required(&wanted);
        let home = |test: usize| match wanted[test] {
            Wanted::Never => None,
            Wanted::IfRequired if !self.is_required[test] => None,
            Wanted::IfRequired | Wanted::Always => Some(self.shard(self.order.name(test))),
        };
        self.needed_in = Placement::of(&self.order, &Vec::from_iter((0..wanted.len()).map(home)));
    }

    fn wanted(&self, selector: Selector<'_>, test: &Listed) -> Wanted {
        let runs = |is_prerequisite| {
            matches!(self.decide(&Selector { is_prerequisite, ..selector }, test), Decision::Run(_))
        };
        if runs(false) {
            Wanted::Always
        } else if runs(true) {
            Wanted::IfRequired
        } else {
            Wanted::Never
        }
    }

    /// The entry that a test belongs to, if that was selected.
    pub fn entry(&self, name: &str) -> Option<&'a PlannedTest> {
        self.entries.selected(name)
    }

    pub fn turned_off(&self, cards: &'a Cards, shard: u32) -> TurnedOff {
        let selector = self.selector(cards);
        let mut off = TurnedOff { suite: self.suite.name.clone(), entries: BTreeMap::new() };
        for (name, entry) in self.entries.iter() {
            if matches!(entry, PlannedEntry::Selected { shard: own, .. } if own == shard)
                && let Decision::Exclude(reason) = self.decide(&selector, &Listed::named(name))
                && reason.rule.turns_off()
            {
                off.entries.insert(name.to_owned(), reason);
            }
        }
        off
    }

    /// The index of the one shard that answers for a name, whether or not it runs.
    pub fn shard(&self, name: &str) -> u32 {
        if let Some(&shard) = self.followed_shards.get(name) {
            return shard;
        }
        match self.entries.of(name) {
            Some(PlannedEntry::Selected { shard, .. }) => shard,
            _ => self.suite.shard_by_name(name, self.shards),
        }
    }

    /// Those that answer for a listed test: one, unless tests in others need it too.
    pub fn shards(&self, test: &Listed) -> BTreeSet<u32> {
        let position = self.order.position(test);
        let mut shards = position.map(|at| self.needed_in[at].clone()).unwrap_or_default();
        if shards.is_empty() || !serves_a_fixture(test) {
            shards.insert(self.shard(&test.name));
        }
        shards
    }

    /// For a machine with these cards.
    pub fn selector(&self, cards: &'a Cards) -> Selector<'a> {
        self.suite.selector(self.runner, cards, self.policy)
    }

    /// How many GPUs a test that runs must have. `None` if nothing says.
    pub fn gpus(&self, test: &Listed, needs: &Needs, pick: &Pick) -> Option<Gpus> {
        let of_manifest = self.entry(&test.name).into_iter().flat_map(|entry| &entry.tags);
        let tags = test.parent_or_self().tags.iter().chain(of_manifest);
        let words = tags.map(String::as_str).chain(pick.labels()).chain(test.names());
        let declared = test.declared().and_then(|declared| declared.gpus);
        needs
            .gpus
            .or(declared)
            .or_else(|| needs.gpus_for(words))
            .or(test.multi_gpu.then_some(Gpus::All))
    }

    pub(super) fn is_prerequisite(&self, test: &Listed) -> bool {
        self.order.position(test).is_some_and(|at| self.is_required.get(at) == Some(&true))
    }

    /// Whether a test that runs requires a fixture that this one serves.
    pub(super) fn serves_others(&self, test: &Listed) -> bool {
        serves_a_fixture(test) && self.is_prerequisite(test)
    }

    pub fn decide<'s>(&self, selector: &Selector<'s>, test: &Listed) -> Decision<'s>
    where
        'a: 's,
    {
        match self.entries.of(&test.name) {
            Some(PlannedEntry::Excluded(excluded)) => Decision::Exclude(excluded.reason.clone()),
            _ => {
                let is_prerequisite = selector.is_prerequisite || self.is_prerequisite(test);
                Selector { is_prerequisite, ..*selector }.decide(self.entries.subject(test))
            }
        }
    }
}

fn serves_a_fixture(test: &Listed) -> bool {
    test.declared().is_some_and(Declared::serves_a_fixture)
}
