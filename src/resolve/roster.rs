//! The plan's answer for a name that a binary lists: its entry, its shard, and whether it runs.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use arcstr::ArcStr;

use super::fixtures::{SelectionLevel, TreeTies};
use crate::model::{Cards, Gpus, Listed, Listing, Needs, Order, Policy, Runner, TurnedOff};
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
    /// For each of the order's groups.
    group_shards: Vec<u32>,
    /// The tests that some selected test comes after.
    prerequisites: HashSet<ArcStr>,
    pub tree_ties: TreeTies,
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
            order: Order::new(&suite.rules.needs, tests.clone().map(|test| test.name.clone())),
            group_shards: Vec::new(),
            prerequisites: HashSet::new(),
            tree_ties: TreeTies::new(tests.clone()),
            followed_shards: HashMap::new(),
        };
        if !roster.order.steps().is_empty() {
            let groups = roster.order.groups().iter();
            roster.group_shards = groups.map(|group| roster.shard_of_group(group)).collect();
            roster.prerequisites = roster.find_prerequisites(listings);
        }
        for listing in listings {
            roster.followed_shards.extend(roster.shards_of_bundles(listing));
        }
        if roster.suite.kind.has_trees() {
            roster.followed_shards = roster.shards_by_depends(tests.clone());
            for (case, shard) in roster.shards_of_renamed_cases(tests) {
                roster.followed_shards.entry(case).or_insert(shard);
            }
            roster.settle_tree_ties(listings);
        }
        roster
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

    fn shards_by_depends<'t>(
        &self,
        tests: impl Iterator<Item = &'t Listed>,
    ) -> HashMap<ArcStr, u32> {
        let (leaders, mut shards) = (self.tree_ties.leaders(), HashMap::new());
        for test in tests {
            if let Some(leader) =
                self.tree_ties.position(test).and_then(|position| leaders[position])
            {
                shards.entry(test.name.clone()).or_insert(self.shard(leader));
            }
        }
        shards
    }

    /// A case goes with the entry that has it under another name.
    fn shards_of_renamed_cases<'t>(
        &self,
        tests: impl Iterator<Item = &'t Listed>,
    ) -> Vec<(ArcStr, u32)> {
        let of_entry = |test: &Listed| {
            Some((test.properties()?.inside.case()?.clone(), self.shard(&test.name)))
        };
        tests.filter_map(of_entry).collect()
    }

    /// The cards are left out of it, so that every shard finds the same.
    fn settle_tree_ties(&mut self, listings: &[Arc<Listing>]) {
        let (selector, ties) = (self.selector(Cards::UNKNOWN), &self.tree_ties);
        let (mut levels, mut may_run) = (vec![SelectionLevel::Off; ties.len()], Vec::new());
        for listing in listings {
            for test in &listing.tests {
                let Some(position) = ties.position(test) else { continue };
                let level = self.level_of(selector.for_listing(listing), test);
                levels[position] = levels[position].max(level);
                if level != SelectionLevel::Off {
                    may_run.push((position, test, level));
                }
            }
        }
        self.tree_ties.select(&levels);
        let mut homes = vec![BTreeSet::new(); levels.len()];
        for (position, test, _) in
            may_run.into_iter().filter(|(at, _, level)| *level == levels[*at])
        {
            homes[position].insert(self.shard(&test.name));
        }
        self.tree_ties.place(&homes);
    }

    fn level_of(&self, selector: Selector<'_>, test: &Listed) -> SelectionLevel {
        let runs = |is_prerequisite| {
            matches!(self.decide(&Selector { is_prerequisite, ..selector }, test), Decision::Run(_))
        };
        if runs(false) {
            SelectionLevel::Selected
        } else if runs(true) {
            SelectionLevel::IfRequired
        } else {
            SelectionLevel::Off
        }
    }

    /// That of an entry among them, where the plan has put the other entries too.
    fn shard_of_group(&self, group: &[ArcStr]) -> u32 {
        let with_an_entry = group.iter().find(|name| self.entry(name).is_some());
        self.shard_if_untied(with_an_entry.unwrap_or(&group[0]))
    }

    /// The cards are left out of it, so that every shard finds the same.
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
        match self.order.group_of(name) {
            Some(group) => self.group_shards[group],
            None => self
                .followed_shards
                .get(name)
                .copied()
                .unwrap_or_else(|| self.shard_if_untied(name)),
        }
    }

    /// Those that answer for a listed test: one, unless tests in others need it too.
    pub fn shards(&self, test: &Listed) -> BTreeSet<u32> {
        self.tree_ties.shards(test, self.shard(&test.name))
    }

    fn shard_if_untied(&self, name: &str) -> u32 {
        match self.entries.of(name) {
            Some(PlannedEntry::Selected { shard, .. }) => shard,
            _ => self.suite.shard_by_name(name, self.shards),
        }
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
        let of_tree = test.properties().and_then(|properties| properties.gpus);
        needs
            .gpus
            .or(of_tree)
            .or_else(|| needs.gpus_for(words))
            .or(test.multi_gpu.then_some(Gpus::All))
    }

    pub(super) fn is_prerequisite(&self, test: &Listed) -> bool {
        self.prerequisites.contains(&test.name) || self.tree_ties.is_required(test)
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
