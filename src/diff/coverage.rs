//! What one version of the manifests runs of a suite on a runner, in a form fit for comparing.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::model::{Applies, Glob, History, Location, Names, Off, Runner};
use crate::plan::{self, Inputs, Options, SuitePlan};

#[derive(Default)]
pub struct Coverage {
    /// Entries, or where there are none, category patterns or `*`.
    pub tests: BTreeMap<String, (State, Option<Location>)>,
    /// What turns off less than a whole entry, or names that only binaries know.
    pub holes: Vec<Hole>,
}

pub enum State {
    /// With its levels or tiers.
    On(String),
    /// With the reason given.
    Off(Option<String>),
}

pub struct Hole {
    pub names: Names,
    /// The tier or cards that it is limited to, or nothing.
    pub scope: String,
    pub location: Option<Location>,
}

impl Coverage {
    /// By runner and suite.
    pub fn of(inputs: &Inputs) -> BTreeMap<(String, String), Self> {
        let plan = plan::draft(inputs, &Options::default(), &History::default());
        let mut all = BTreeMap::<_, Self>::new();
        for it in &plan.excluded {
            let state = (State::Off(it.reason.remark.clone()), it.reason.location.clone());
            all.entry((it.runner.clone(), it.suite.clone()))
                .or_default()
                .tests
                .insert(it.name.clone(), state);
        }
        for planned in &plan.runners {
            let runner = &planned.runner;
            for suite in &inputs.config.suites {
                let Some(own) = planned.suites.iter().find(|it| it.name == suite.name) else {
                    continue;
                };
                let coverage = all.entry((runner.name.clone(), suite.name.clone())).or_default();
                let entries = &inputs.catalog(suite, runner).entries;
                let levels: HashMap<_, _> =
                    entries.iter().map(|it| (&it.name, it.levels)).collect();
                let tests = plan.shards_of(&runner.name).flat_map(|shard| &shard.tests);
                for test in tests.filter(|test| test.suite == suite.name) {
                    let levels = levels.get(&test.name).copied().flatten().or(own.default_levels);
                    let levels = levels.map_or("every level".to_owned(), |it| it.to_string());
                    coverage
                        .tests
                        .insert(test.name.clone(), (State::On(levels), test.location.clone()));
                    for off in &test.off {
                        coverage.add_holes(&Names::Glob(Glob::new(&test.name)), off, runner, "");
                    }
                }
                coverage.add_patterns(own, runner);
            }
        }
        all
    }

    pub fn runs(&self) -> bool {
        self.tests.values().any(|(state, _)| matches!(state, State::On(_)))
    }

    fn add_patterns(&mut self, suite: &SuitePlan, runner: &Runner) {
        for exclusion in &suite.exclusions {
            let takes_entries = exclusion.off.applies(runner) == Applies::Yes
                && self.tests.keys().any(|name| exclusion.names.covers(name));
            if !takes_entries {
                self.add_holes(&exclusion.names, &exclusion.off, runner, "");
            }
        }
        let mut tiers = BTreeMap::<String, (BTreeSet<&str>, &Location)>::new();
        for category in &suite.categories {
            for (pattern, location) in &category.patterns {
                let entry = tiers.entry(pattern.to_string()).or_insert((BTreeSet::new(), location));
                entry.0.extend(category.labels.iter().map(String::as_str));
            }
            for (it, label) in category
                .exclusions
                .iter()
                .flat_map(|it| category.labels.iter().map(move |label| (it, label)))
            {
                self.add_holes(&it.names, &it.off, runner, &format!("in {label}"));
            }
        }
        if suite.discover && tiers.is_empty() {
            let levels = suite.default_levels.map_or("every level".to_owned(), |it| it.to_string());
            self.tests.insert("*".to_owned(), (State::On(levels), None));
        }
        for (pattern, (labels, location)) in tiers {
            self.tests.insert(
                pattern,
                (State::On(Vec::from_iter(labels).join(",")), Some(location.clone())),
            );
        }
    }

    fn add_holes(&mut self, names: &Names, off: &Off, runner: &Runner, tier: &str) {
        let by_card =
            off.targets.iter().flatten().filter(|it| it.applies(runner) == Applies::DependsOnCard);
        let scopes = match off.applies(runner) {
            Applies::Yes => vec![tier.to_owned()],
            _ => by_card.map(|card| format!("{tier} on {card}").trim_start().to_owned()).collect(),
        };
        let hole =
            |scope| Hole { names: names.clone(), scope, location: off.reason.location.clone() };
        self.holes.extend(scopes.into_iter().map(hole));
    }
}
