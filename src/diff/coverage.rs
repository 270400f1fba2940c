//! What one version of the manifests runs of a suite on a runner, in a form fit for comparing.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::model::{Applies, Glob, History, Levels, Location, Names, Off, Runner};
use crate::plan::{self, Inputs, Options, Selection, SuitePlan};

#[derive(Default)]
pub struct Coverage {
    /// Entries, or where there are none, category patterns or `*`.
    pub tests: BTreeMap<String, (State, Option<Location>)>,
    /// What turns off less than a whole entry, or names that only binaries know.
    pub holes: Vec<Hole>,
    /// Every tier that the suite defines.
    pub tiers: BTreeSet<String>,
    /// Each category's patterns, with the tiers that select it.
    patterns: Vec<(Glob, BTreeSet<String>)>,
}

#[derive(Clone)]
pub enum State {
    /// `None` is every level.
    On { levels: Option<Levels>, tiers: BTreeSet<String> },
    /// With the reason given.
    Off(Option<String>),
}

impl State {
    fn on(levels: Option<Levels>) -> Self {
        Self::On { levels, tiers: BTreeSet::new() }
    }
}

pub struct Hole {
    pub names: Names,
    /// The tier or cards that it is limited to, or nothing.
    pub scope: String,
    pub location: Option<Location>,
}

impl Hole {
    /// Whether it holds wherever `other` does.
    pub fn spans(&self, other: &Self) -> bool {
        let narrowing = other.scope.strip_prefix(&self.scope);
        self.scope.is_empty() || narrowing.is_some_and(|it| it.is_empty() || it.starts_with(" on "))
    }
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
                    coverage
                        .tests
                        .insert(test.name.clone(), (State::on(levels), test.location.clone()));
                    for off in &test.off {
                        coverage.add_holes(&Names::Glob(Glob::new(&test.name)), off, runner, "");
                    }
                }
                coverage.add_patterns(own, runner);
                for tier in
                    plan::tiers(&suite.on(runner), inputs.catalog(suite, runner)).into_keys()
                {
                    coverage.add_tier(inputs, runner, own, tier);
                }
            }
        }
        all
    }

    pub fn runs(&self) -> bool {
        self.tests.values().any(|(state, _)| matches!(state, State::On { .. }))
    }

    /// A pattern has the tiers of every pattern that includes it, whether or not it is written.
    pub fn state(&self, name: &str) -> Option<State> {
        let including = self.patterns.iter().filter(|(pattern, _)| pattern.matches(name));
        let tiers: BTreeSet<_> = including.flat_map(|(_, tiers)| tiers).cloned().collect();
        match self.tests.get(name) {
            Some((State::On { levels, tiers: own }, _)) => {
                Some(State::On { levels: *levels, tiers: own | &tiers })
            }
            Some((off, _)) => Some(off.clone()),
            None => (!tiers.is_empty()).then_some(State::On { levels: None, tiers }),
        }
    }

    fn add_tier(&mut self, inputs: &Inputs, runner: &Runner, suite: &SuitePlan, tier: &str) {
        let options = Options {
            selection: Selection { tier: Some(tier.to_owned()), ..Selection::default() },
            runners: vec![runner.name.clone()],
            suites: vec![suite.name.clone()],
            ..Options::default()
        };
        self.tiers.insert(tier.to_owned());
        for shard in plan::draft(inputs, &options, &History::default()).shards {
            let names = shard.tests.iter().map(|test| &*test.name);
            for name in names.chain(shard.discover.then_some("*")) {
                if let Some((State::On { tiers, .. }, _)) = self.tests.get_mut(name) {
                    tiers.insert(tier.to_owned());
                }
            }
        }
    }

    fn add_patterns(&mut self, suite: &SuitePlan, runner: &Runner) {
        for exclusion in &suite.exclusions {
            let takes_entries = exclusion.off.applies(runner) == Applies::Yes
                && self.tests.keys().any(|name| exclusion.names.covers(name));
            if !takes_entries {
                self.add_holes(&exclusion.names, &exclusion.off, runner, "");
            }
        }
        for category in &suite.categories {
            self.tiers.extend(category.labels.iter().cloned());
            for (pattern, location) in &category.patterns {
                self.patterns.push((pattern.clone(), category.labels.clone()));
                let state = (State::on(None), Some(location.clone()));
                self.tests.entry(pattern.to_string()).or_insert(state);
            }
            for (it, label) in category
                .exclusions
                .iter()
                .flat_map(|it| category.labels.iter().map(move |label| (it, label)))
            {
                self.add_holes(&it.names, &it.off, runner, &format!("in {label}"));
            }
        }
        if suite.discover && self.patterns.is_empty() {
            self.tests.insert("*".to_owned(), (State::on(suite.default_levels), None));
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
