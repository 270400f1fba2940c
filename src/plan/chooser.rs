//! Sorts one job's entries into the selected and the excluded.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::excuses;
use super::options::Options;
use super::stored::{Excluded, PlannedTest, SuitePlan};
use super::ties::EntryTies;
use crate::config::{Layer, Suite};
use crate::model::{Applies, Cards, Catalog, Entry, History, Levels, Reason, Runner, Settings};
use crate::select::{Affected, Decision, Rules, Selector, Subject};

pub struct Chooser<'a> {
    pub runner: &'a Runner,
    pub job: Option<&'a str>,
    pub options: &'a Options,
    pub history: &'a History,
    /// The tier's levels, for suites that do not define it.
    pub borrowed_levels: Option<Levels>,
}

/// What is chosen of one job's suites.
#[derive(Default)]
pub struct Chosen {
    /// Those with something to run.
    pub suites: Vec<SuitePlan>,
    pub tests: Vec<PlannedTest>,
    /// The positions of those `tests` that must share a shard.
    pub tied: Vec<Vec<usize>>,
    pub excluded: Vec<Excluded>,
    pub empty_tiers: Vec<String>,
}

impl Chooser<'_> {
    /// `affected` is set if suites are chosen by what changed. That rule comes last, so that it
    /// stands only for what would otherwise have run.
    pub fn add(
        &self,
        suite: &Suite,
        catalog: &Catalog,
        affected: Option<Affected>,
        chosen: &mut Chosen,
    ) {
        let layer = suite.on(self.runner);
        let mut plan = self.suite_plan(suite, &layer, catalog);
        let mut unchanged = None;
        match affected {
            Some(Affected::Yes(trigger)) => plan.selected_by = Some(trigger),
            Some(Affected::No(reason)) => unchanged = Some(reason),
            None => {}
        }
        let selector = plan.selector(self.runner, Cards::UNKNOWN, self.options.policy());
        let (runs, tier_is_empty);
        if plan.rules.discover {
            let whole = Subject::Suite { lists_tags: suite.kind.lists_tags };
            let exclusion = exclusion(selector, whole).or(unchanged);
            runs = exclusion.is_none();
            tier_is_empty = selector.tier_is_empty([whole]);
            if let Some(mut reason) = exclusion {
                reason.location = reason.location.or(suite.location.clone());
                chosen.excluded.push(self.excluded(suite, "*", &suite.name, reason));
            }
        } else {
            let commands = command_entries(suite, &layer, catalog);
            let entries: Vec<&Entry> = catalog.entries.iter().chain(&commands).collect();
            tier_is_empty = selector.tier_is_empty(entries.iter().copied().map(Subject::Entry));
            let before = chosen.tests.len();
            self.add_entries(suite, selector, &entries, unchanged.as_ref(), chosen);
            runs = chosen.tests.len() > before;
        }
        if runs {
            chosen.suites.push(plan);
        } else if tier_is_empty {
            chosen.empty_tiers.push(suite.name.clone());
        }
    }

    fn add_entries(
        &self,
        suite: &Suite,
        selector: Selector,
        entries: &[&Entry],
        unchanged: Option<&Reason>,
        chosen: &mut Chosen,
    ) {
        let mut exclusions: Vec<Option<Reason>> =
            entries.iter().map(|entry| exclusion(selector, Subject::Entry(entry))).collect();
        let ties = EntryTies::new(&selector.rules.needs, entries);
        for at in ties.prerequisites(|at| exclusions[at].is_none()) {
            let selector = Selector { is_prerequisite: true, ..selector };
            exclusions[at] = exclusion(selector, Subject::Entry(entries[at]));
        }

        let mut planned_at = Vec::new();
        for (entry, exclusion) in entries.iter().zip(exclusions) {
            if let Some(mut reason) = exclusion.or_else(|| unchanged.cloned()) {
                reason.location = reason.location.or(entry.location.clone());
                chosen.excluded.push(self.excluded(suite, &entry.name, &entry.group, reason));
                planned_at.push(None);
            } else {
                planned_at.push(Some(chosen.tests.len()));
                chosen.tests.push(self.planned(suite, entry));
            }
        }
        for group in ties.groups() {
            chosen.tied.push(group.into_iter().filter_map(|at| planned_at[at]).collect());
        }
    }

    fn excluded(&self, suite: &Suite, name: &str, group: &str, reason: Reason) -> Excluded {
        Excluded {
            runner: self.runner.name.clone(),
            job: self.job.map(str::to_owned),
            suite: suite.name.clone(),
            name: name.to_owned(),
            group: group.to_owned(),
            reason,
        }
    }

    fn planned(&self, suite: &Suite, entry: &Entry) -> PlannedTest {
        let undecided = entry.off.iter().filter(|off| off.applies(self.runner) != Applies::No);
        PlannedTest {
            suite: suite.name.clone(),
            name: entry.name.clone(),
            group: entry.group.clone(),
            tags: entry.tags.clone(),
            location: entry.location.clone(),
            off: undecided.cloned().collect(),
        }
    }

    fn suite_plan(&self, suite: &Suite, layer: &Layer, catalog: &Catalog) -> SuitePlan {
        let Self { runner, options, history, borrowed_levels, .. } = *self;
        let by_card = suite.by_card(runner);
        let mut rules =
            Rules::new(&options.selection, runner, suite, layer, catalog, borrowed_levels);
        rules.rerun =
            options.rerun.as_ref().map(|rerun| rerun.of_suites(|name| name == suite.name));
        SuitePlan {
            name: suite.name.clone(),
            kind: suite.kind,
            settings: self.settings(layer, catalog),
            overrides: by_card
                .map(|(target, over)| (target.clone(), over.settings.clone()))
                .collect(),
            rules,
            placed: BTreeMap::new(),
            alone: self.order_dependent(suite),
            lists_by_tier: suite.lists_by_tier(),
            own_tier: self.own_tier(suite, catalog),
            selected_by: None,
            excuses: excuses::of(suite, layer, runner, options, history),
        }
    }

    /// The suite's settings, with the layers of the environment that lie beneath its own.
    fn settings(&self, layer: &Layer, catalog: &Catalog) -> Settings {
        let tier = self.options.selection.tier.as_ref();
        let of_tier = tier.and_then(|tier| catalog.tier_env.get(tier)).cloned().unwrap_or_default();
        let mut settings = layer.settings.clone();
        settings.env.splice(..0, [of_tier, self.runner.env.clone(), catalog.env.clone()]);
        settings.env.retain(|layer| !layer.is_empty());
        settings
    }

    fn own_tier(&self, suite: &Suite, catalog: &Catalog) -> Option<String> {
        let tier = self.options.selection.tier.as_ref()?;
        let is_its_own = suite.starts_tests_otherwise_in(tier)
            || catalog.tier_env.get(tier).is_some_and(|env| !env.is_empty())
            || catalog.categories.iter().any(|category| !category.arguments().is_empty());
        is_its_own.then(|| tier.clone())
    }

    fn order_dependent(&self, suite: &Suite) -> BTreeSet<String> {
        let Some(history) = self.history.suite(&self.runner.name, &suite.name) else {
            return BTreeSet::new();
        };
        let tests = history.tests.iter().filter(|(_, past)| past.order_dependent);
        tests.map(|(name, _)| name.clone()).collect()
    }
}

fn exclusion<'a>(selector: Selector<'a>, subject: Subject<'_, 'a>) -> Option<Reason> {
    match selector.decide(subject) {
        Decision::Exclude(reason) => Some(reason),
        Decision::Run(_) | Decision::Refuse => None,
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
