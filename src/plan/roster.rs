//! The plan's answer for a name that a binary lists.
//!
//! The run and the ledger both ask here, so they cannot disagree about what should have run.

use std::collections::HashMap;

use super::selection::{TierMeaning, Traits};
use super::{Excluded, Plan, PlannedTest, SuitePlan, balance};
use crate::model::{
    Arch, Listed, Location, Off, Reason, Rule, Runner, Unlisted, entry_names, subtest,
};

pub struct Roster<'a> {
    runner: &'a Runner,
    suite: &'a SuitePlan,
    audit: bool,
    /// Shards with nothing planned get no job, and those are always the last ones.
    shards: u32,
    entries: HashMap<&'a str, Standing<'a>>,
}

/// What the plan made of an entry. A selected one comes with its shard.
#[derive(Clone, Copy)]
pub enum Standing<'a> {
    Selected(&'a PlannedTest, u32),
    Excluded(&'a Excluded),
}

#[derive(Debug)]
pub enum Decision<'a> {
    Run(Pick<'a>),
    Exclude(Reason),
    /// It is in no manifest, and the suite says `unlisted: fail`.
    Refuse,
}

#[derive(Debug, Default)]
pub struct Pick<'a> {
    pub entry: Option<&'a PlannedTest>,
    pub unlisted: bool,
    /// Its category's extra arguments.
    pub args: &'a [String],
    /// In an audit, the rule that normally turns it off.
    pub audited: Option<&'a Reason>,
}

impl<'a> Roster<'a> {
    pub fn new(plan: &'a Plan, runner: &'a Runner, suite: &'a SuitePlan) -> Self {
        let mut roster = Self::without_entries(runner, suite, plan.audit);
        for shard in plan.shards_of(&runner.name) {
            roster.shards = shard.shard.index;
            for test in shard.tests.iter().filter(|test| test.suite == suite.name) {
                roster.entries.insert(&test.name, Standing::Selected(test, shard.shard.index));
            }
        }
        for it in plan.excluded.iter().filter(|it| it.runner == runner.name) {
            if it.suite == suite.name {
                roster.entries.insert(&it.name, Standing::Excluded(it));
            }
        }
        roster
    }

    pub(super) fn without_entries(
        runner: &'a Runner,
        suite: &'a SuitePlan,
        audit: Option<u32>,
    ) -> Self {
        Self { runner, suite, audit: audit.is_some(), shards: 1, entries: HashMap::new() }
    }

    /// The index of the one shard that answers for a name, whether or not it runs.
    pub fn shard(&self, name: &str) -> u32 {
        if let Some(Standing::Selected(_, shard)) = self.standing(name) {
            return shard;
        }
        if self.shards == 1 {
            return 1;
        }
        let family = subtest(name).map_or(name, |(test, _)| test);
        let key = family.split(" - ").next().unwrap_or(family);
        let placed = self.suite.placed.get(family).copied();
        placed.unwrap_or_else(|| balance::hash(key, self.shards) + 1)
    }

    pub fn decide(&self, test: &Listed, cards: &[Arch]) -> Decision<'a> {
        let policy = || self.suite.settings_for(self.runner, cards).unlisted;
        self.pick(test, cards).map_or_else(Decision::Exclude, |pick| {
            match pick.unlisted.then(policy).flatten().unwrap_or_default() {
                Unlisted::Run => Decision::Run(pick),
                Unlisted::Ignore => Decision::Exclude(Reason::new(Rule::Unlisted, None)),
                Unlisted::Fail => Decision::Refuse,
            }
        })
    }

    /// The entry that a test belongs to.
    pub fn standing(&self, name: &str) -> Option<Standing<'a>> {
        entry_names(name).find_map(|name| self.entries.get(name).copied())
    }

    fn pick(&self, test: &Listed, cards: &[Arch]) -> Result<Pick<'a>, Reason> {
        let suite = self.suite;
        let mut pick = Pick::default();
        match self.standing(&test.name) {
            Some(Standing::Excluded(excluded)) => return Err(excluded.reason.clone()),
            Some(Standing::Selected(entry, _)) => pick.entry = Some(entry),
            None if test.hidden => return Err(Reason::new(Rule::Hidden, None)),
            None => pick.unlisted = !suite.discover,
        }

        let by_name = suite.exclusions.iter().filter(|it| it.names.covers(&test.name));
        let own = pick.entry.into_iter().flat_map(|entry| &entry.off);
        for off in own.chain(by_name.map(|it| &it.off)).filter(|it| it.holds(self.runner, cards)) {
            if !self.audit || off.reason.rule != Rule::Disabled {
                return Err(off.reason.clone());
            }
            pick.audited = Some(&off.reason);
        }

        let traits =
            Traits { group: &suite.name, levels: suite.default_levels, tags: Some(&test.tags) };
        let rejected = (suite.sieve.rejects(&traits).filter(|_| pick.entry.is_none()))
            .or_else(|| suite.sieve.rejects_name(|glob| glob.covers(&test.name)));
        if let Some(reason) = rejected {
            return Err(reason);
        }
        if !suite.categories.is_empty() {
            match self.categorize(&test.name, cards)? {
                Some(args) => pick.args = args,
                None => pick.unlisted = pick.entry.is_none(),
            }
        }
        if self.audit && pick.audited.is_none() {
            return Err(Reason::new(Rule::Audit, None));
        }
        Ok(pick)
    }

    /// The arguments of the first category that runs the test, or `None` if none mentions it.
    fn categorize(&self, name: &str, cards: &[Arch]) -> Result<Option<&'a [String]>, Reason> {
        let sieve = &self.suite.sieve;
        let by_labels = matches!(sieve.tier_meaning, TierMeaning::Labels);
        let tier = sieve.selection.tier.as_ref().filter(|_| by_labels);
        let mut stopped: Option<&Off> = None;
        let mut first: Option<&Location> = None;
        for category in &self.suite.categories {
            if tier.is_some_and(|tier| !category.labels.contains(tier)) {
                continue;
            }
            first.get_or_insert(&category.location);
            let included = category.includes(name);
            // With no tier, what a category rules out stays out unless another takes it.
            if included || tier.is_none() {
                let mut exclusions = category.exclusions.iter();
                match exclusions
                    .find(|it| it.names.covers(name) && it.off.holds(self.runner, cards))
                {
                    Some(exclusion) => stopped = stopped.or(Some(&exclusion.off)),
                    None if included => return Ok(Some(&category.args)),
                    None => {}
                }
            }
        }
        match stopped {
            Some(off) => Err(off.reason.clone()),
            None if tier.is_some() => Err(Reason::new(Rule::Tier, first.cloned())),
            None => Ok(None),
        }
    }
}
