//! What one version of the manifests runs of a suite on a runner, in a form fit for comparing.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::model::{
    Applies, Catalog, CategoryPattern, Glob, History, Levels, Location, Names, Off, Reason, Runner,
};
use crate::plan::{self, Options, Plan, SuitePlan};
use crate::project::Project;
use crate::select::{self, Rules, Selection};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct SuiteOnRunner {
    pub runner: String,
    pub suite: String,
}

#[derive(Default)]
pub struct Coverage {
    /// Entries, or where there are none, category patterns or `*`.
    pub tests: BTreeMap<String, Test>,
    /// What turns off less than a whole entry, or names that only binaries know.
    pub holes: Vec<Hole>,
    /// Every tier that the suite defines.
    pub tiers: BTreeSet<String>,
    patterns: Vec<Pattern>,
}

pub struct Test {
    state: State,
    pub location: Option<Location>,
}

#[derive(Clone)]
pub enum State {
    /// `None` is every level.
    On { levels: Option<Levels>, tiers: BTreeSet<String> },
    /// With the reason given.
    Off(Option<String>),
}

pub struct Hole {
    pub names: Names,
    /// The tier or cards that it is limited to, or nothing.
    pub scope: String,
    pub reason: Reason,
}

/// One of a category's patterns, with the tiers that select it.
struct Pattern {
    glob: Glob,
    tiers: BTreeSet<String>,
}

impl Test {
    fn on(levels: Option<Levels>, location: Option<Location>) -> Self {
        Self { state: State::On { levels, tiers: BTreeSet::new() }, location }
    }

    pub fn runs(&self) -> bool {
        matches!(self.state, State::On { .. })
    }
}

impl Coverage {
    pub fn of(project: &Project) -> BTreeMap<SuiteOnRunner, Self> {
        let plan = plan::draft(project, &Options::default(), &History::default());
        let mut all = BTreeMap::<SuiteOnRunner, Self>::new();
        for entry in &plan.excluded {
            let key = SuiteOnRunner { runner: entry.runner.clone(), suite: entry.suite.clone() };
            let state = State::Off(entry.reason.remark.clone());
            let test = Test { state, location: entry.reason.location.clone() };
            all.entry(key).or_default().tests.insert(entry.name.clone(), test);
        }
        for planned in plan.runners() {
            let runner = planned.runner();
            for suite in &project.config.suites {
                let Some(own) = planned.suite(&suite.name) else { continue };
                let catalog = project.catalog(suite, runner);
                let key = SuiteOnRunner { runner: runner.name.clone(), suite: suite.name.clone() };
                let coverage = all.entry(key).or_default();
                coverage.add_entries(&plan, runner, own, catalog);
                coverage.add_patterns(&own.rules, runner);
                let layer = suite.on(runner);
                let mut tiers = BTreeSet::from_iter(suite.named_tiers());
                tiers.extend(select::tiers(&layer, catalog).into_keys());
                for tier in tiers {
                    coverage.add_tier(project, runner, own, tier);
                }
            }
        }
        all
    }

    pub fn runs(&self) -> bool {
        self.tests.values().any(Test::runs)
    }

    /// A pattern has the tiers of every pattern that includes it, whether or not it is written.
    pub fn state(&self, name: &str) -> Option<State> {
        let including = self.patterns.iter().filter(|pattern| pattern.glob.matches(name));
        let tiers: BTreeSet<_> = including.flat_map(|pattern| &pattern.tiers).cloned().collect();
        match self.tests.get(name).map(|test| &test.state) {
            Some(State::On { levels, tiers: own }) => {
                Some(State::On { levels: *levels, tiers: own | &tiers })
            }
            Some(off) => Some(off.clone()),
            None if tiers.is_empty() => None,
            None => Some(State::On { levels: None, tiers }),
        }
    }

    fn add_entries(&mut self, plan: &Plan, runner: &Runner, suite: &SuitePlan, catalog: &Catalog) {
        let levels: HashMap<&String, Option<Levels>> =
            catalog.entries.iter().map(|entry| (&entry.name, entry.levels)).collect();
        let entries = plan.shards_of(&runner.name).flat_map(|shard| &shard.tests);
        for entry in entries.filter(|entry| entry.suite == suite.name) {
            let levels = levels.get(&entry.name).copied().flatten().or(suite.rules.default_levels);
            self.tests.insert(entry.name.clone(), Test::on(levels, entry.location.clone()));
            for off in &entry.off {
                self.add_holes(&Names::Glob(Glob::new(&entry.name)), off, runner, "");
            }
        }
    }

    fn add_tier(&mut self, project: &Project, runner: &Runner, suite: &SuitePlan, tier: &str) {
        let options = Options {
            selection: Selection::of_tier(tier),
            runners: vec![Glob::new(&runner.name)],
            suites: vec![Glob::new(&suite.name)],
            ..Options::default()
        };
        self.tiers.insert(tier.to_owned());
        for shard in plan::draft(project, &options, &History::default()).shards {
            let names = shard.tests.iter().map(|entry| &*entry.name);
            for name in names.chain(shard.discover.then_some("*")) {
                if let Some(Test { state: State::On { tiers, .. }, .. }) = self.tests.get_mut(name)
                {
                    tiers.insert(tier.to_owned());
                }
            }
        }
    }

    fn add_patterns(&mut self, rules: &Rules, runner: &Runner) {
        for exclusion in &rules.exclusions {
            let takes_entries = exclusion.off.applies(runner) == Applies::Yes
                && self.tests.keys().any(|name| exclusion.names.covers(name));
            if !takes_entries {
                self.add_holes(&exclusion.names, &exclusion.off, runner, "");
            }
        }
        for category in &rules.categories {
            self.tiers.extend(category.labels.iter().cloned());
            // A set of tags is compared by its spelling, as a pattern is.
            let of_tags = category.tag_sets.iter().map(|tags| CategoryPattern {
                glob: Glob::new(&if tags.0.is_empty() { "*".to_owned() } else { tags.to_string() }),
                location: category.location.clone(),
            });
            for CategoryPattern { glob, location } in
                category.patterns.iter().cloned().chain(of_tags)
            {
                self.patterns.push(Pattern { glob: glob.clone(), tiers: category.labels.clone() });
                self.tests
                    .entry(glob.to_string())
                    .or_insert(Test::on(None, Some(location.clone())));
            }
            for exclusion in &category.exclusions {
                for tier in &category.labels {
                    self.add_holes(&exclusion.names, &exclusion.off, runner, &format!("in {tier}"));
                }
            }
        }
        if rules.discover && self.patterns.is_empty() {
            self.tests.insert("*".to_owned(), Test::on(rules.default_levels, None));
        }
    }

    fn add_holes(&mut self, names: &Names, off: &Off, runner: &Runner, tier: &str) {
        let mut scopes = vec![tier.to_owned()];
        if off.applies(runner) != Applies::Yes {
            let on_card = |card| format!("{tier} on {card}").trim_start().to_owned();
            scopes = off.cards(runner).into_iter().map(on_card).collect();
        }
        for scope in scopes {
            self.holes.push(Hole { names: names.clone(), scope, reason: off.reason.clone() });
        }
    }
}
