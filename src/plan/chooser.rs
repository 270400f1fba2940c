//! Decides each entry on one runner: selected, or excluded by which rule.

use std::collections::{BTreeMap, HashSet};

use super::selection::{Sieve, TierMeaning, Traits, default_levels};
use super::{Excluded, Options, PlannedTest, SuitePlan};
use crate::config::{Layer, Suite};
use crate::model::{
    Applies, Catalog, Entry, Env, Exclusion, History, Kind, Levels, Off, Reason, Rule, Runner,
};

pub struct Chooser<'a> {
    pub runner: &'a Runner,
    pub options: &'a Options,
    pub history: &'a History,
    /// The tier's levels, for suites that do not define it.
    pub lent: Option<Levels>,
    /// What has been selected so far.
    pub tests: Vec<PlannedTest>,
}

impl Chooser<'_> {
    /// Sorts a suite's entries into selected and excluded. `None` when it has nothing to run.
    pub fn suite(
        &mut self,
        suite: &Suite,
        catalog: &Catalog,
        excluded: &mut Vec<Excluded>,
    ) -> Option<SuitePlan> {
        let layer = suite.on(self.runner);
        let plan = self.suite_plan(suite, &layer, catalog);
        let elsewhere = suite.platforms.as_ref().filter(|_| !suite.runs_on(self.runner));
        let elsewhere = elsewhere.map(|(_, line)| Reason::new(Rule::Platform, Some(line.clone())));
        let mut exclude = |name: &str, group: &str, reason| {
            let (runner, suite) = (self.runner.name.clone(), suite.name.clone());
            excluded.push(Excluded {
                runner,
                suite,
                name: name.into(),
                group: group.into(),
                reason,
            });
        };

        if plan.discover {
            let Some(mut reason) = elsewhere.or_else(|| self.rejects_whole(&plan)) else {
                return Some(plan);
            };
            reason.location = reason.location.or(suite.location.clone());
            exclude("*", &suite.name, reason);
            return None;
        }
        let before = self.tests.len();
        for entry in catalog.entries.iter().chain(&command_entries(suite, &layer, catalog)) {
            match elsewhere.clone().or_else(|| self.rejects(entry, &plan)) {
                Some(mut reason) => {
                    reason.location = reason.location.or(entry.location.clone());
                    exclude(&entry.name, &entry.group, reason);
                }
                None => self.tests.push(PlannedTest {
                    suite: suite.name.clone(),
                    name: entry.name.clone(),
                    group: entry.group.clone(),
                    tags: entry.tags.clone(),
                    location: entry.location.clone(),
                    off: entry.off.iter().filter(|off| self.may_hold(off)).cloned().collect(),
                }),
            }
        }
        (self.tests.len() > before).then_some(plan)
    }

    fn suite_plan(&self, suite: &Suite, layer: &Layer, catalog: &Catalog) -> SuitePlan {
        let selection = &self.options.selection;
        let mut settings = layer.settings.clone();
        let hip_tier = selection.tier.as_ref().and_then(|tier| catalog.tiers.get(tier));
        // Every revision of hip-tests takes `level_N`; only late ones take a tier's name.
        let workload = hip_tier.and_then(|tier| tier.levels?.highest());
        let workload =
            workload.map(|level| ("HIP_TEST_LEVEL".to_owned(), format!("level_{level}")));
        let below = [Env::from_iter(workload), self.runner.env.clone(), catalog.env.clone()];
        settings.env.splice(..0, below);
        settings.env.retain(|layer| !layer.is_empty());

        let relevant = |all: &[Exclusion]| -> Vec<Exclusion> {
            all.iter().filter(|exclusion| self.may_hold(&exclusion.off)).cloned().collect()
        };
        let mut categories = catalog.categories.clone();
        for category in &mut categories {
            category.exclusions = relevant(&category.exclusions);
        }
        let past = self.history.suite(&self.runner.name, &suite.name);
        let past = past.iter().flat_map(|suite| &suite.tests);
        SuitePlan {
            name: suite.name.clone(),
            kind: suite.kind,
            discover: catalog.entries.is_empty() && suite.kind != Kind::Command,
            settings,
            overrides: (suite.by_card(self.runner))
                .map(|(target, layer)| (target.clone(), layer.settings.clone()))
                .collect(),
            sieve: Sieve::new(selection, layer, catalog, self.lent),
            default_levels: default_levels(layer, catalog),
            exclusions: [relevant(&catalog.exclusions), relevant(&layer.disabled)].concat(),
            categories,
            placed: BTreeMap::new(),
            alone: past
                .filter(|(_, it)| it.order_dependent)
                .map(|(name, _)| name.clone())
                .collect(),
        }
    }

    fn may_hold(&self, off: &Off) -> bool {
        off.applies(self.runner) != Applies::No
    }

    /// Whether a rule is sure to stop a test here. An audit looks past `disabled`.
    fn stops(&self, off: &Off) -> bool {
        let audited = self.options.audit.is_some() && off.reason.rule == Rule::Disabled;
        !audited && off.applies(self.runner) == Applies::Yes
    }

    /// In an audit, leaves out what none of `offs` could disable.
    fn unaudited<'o>(&self, mut offs: impl Iterator<Item = &'o Off>) -> Option<Reason> {
        self.options.audit?;
        let disabled = offs.any(|off| off.reason.rule == Rule::Disabled && self.may_hold(off));
        (!disabled).then(|| Reason::new(Rule::Audit, None))
    }

    fn rejects(&self, entry: &Entry, plan: &SuitePlan) -> Option<Reason> {
        let by_name = plan.exclusions.iter().filter(|it| it.names.covers(&entry.name));
        let mut offs = entry.off.iter().chain(by_name.map(|exclusion| &exclusion.off));
        let levels = entry.levels.or(plan.default_levels);
        let traits = Traits { group: &entry.group, levels, tags: Some(&entry.tags) };
        let reaching = plan.exclusions.iter().filter(|it| it.names.reaches_into(&entry.name));
        (offs.find(|off| self.stops(off)).map(|off| off.reason.clone()))
            .or_else(|| plan.sieve.rejects(&traits))
            .or_else(|| plan.sieve.rejects_name(|glob| glob.reaches_into(&entry.name)))
            .or_else(|| self.unaudited(entry.off.iter().chain(reaching.map(|it| &it.off))))
    }

    /// Why no name that a suite's binaries could list would run, where the plan can tell.
    fn rejects_whole(&self, plan: &SuitePlan) -> Option<Reason> {
        let tags = (plan.kind != Kind::Ctest).then_some(&[][..]);
        let everything = |all: &[Exclusion]| {
            let found = all.iter().find(|it| it.names.to_string() == "*" && self.stops(&it.off));
            found.map(|exclusion| exclusion.off.reason.clone())
        };
        let by_categories = || {
            let (TierMeaning::Labels, Some(tier)) =
                (&plan.sieve.tier_meaning, &plan.sieve.selection.tier)
            else {
                return None;
            };
            let chosen = plan.categories.iter().filter(|it| it.labels.contains(tier));
            chosen.map(|it| everything(&it.exclusions)).collect::<Option<Vec<_>>>()?.pop()
        };
        everything(&plan.exclusions)
            .or_else(by_categories)
            .or_else(|| {
                plan.sieve.rejects(&Traits { group: &plan.name, levels: plan.default_levels, tags })
            })
            .or_else(|| self.unaudited(plan.exclusions.iter().map(|exclusion| &exclusion.off)))
    }
}

/// Entries for the commands that no manifest lists.
fn command_entries(suite: &Suite, layer: &Layer, catalog: &Catalog) -> Vec<Entry> {
    if layer.settings.tests.is_empty() {
        return Vec::new();
    }
    let listed: HashSet<&String> = catalog.entries.iter().map(|entry| &entry.name).collect();
    let entry = |name: &String| Entry {
        name: name.clone(),
        group: suite.name.clone(),
        levels: None,
        tags: Vec::new(),
        off: Vec::new(),
        location: layer.commands.get(name).cloned(),
    };
    layer.settings.tests.keys().filter(|name| !listed.contains(name)).map(entry).collect()
}
