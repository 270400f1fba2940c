//! Decides each entry on each runner, and deals the selected ones into shards.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::SystemTime;

use super::roster::{Decision, Roster};
use super::selection::{Sieve, TierMeaning, Traits, default_levels, lent_levels};
use super::{
    Excluded, Inputs, Plan, PlannedTest, RunOrigin, RunnerPlan, Selection, ShardPlan, SuitePlan,
    balance,
};
use crate::config::{Layer, Suite};
use crate::error::{Error, Result};
use crate::model::{
    Applies, Catalog, Entry, Env, Exclusion, FORMAT, History, Kind, Levels, Listed, Off, Reason,
    Rule, Runner, Shard, Sharding, entry_names, portable, subtest,
};

const MICROSECONDS: f64 = 1e6;

#[derive(Debug, Default)]
pub struct Options {
    pub selection: Selection,
    /// Empty is all.
    pub runners: Vec<String>,
    pub suites: Vec<String>,
    pub shards: Option<u32>,
    pub allow_empty: bool,
    pub audit: Option<u32>,
    pub origin: Option<RunOrigin>,
}

impl Options {
    /// Refuses a name or selector that matches nothing.
    pub fn check(&self, inputs: &Inputs) -> Result<()> {
        let config = &inputs.config;
        let runners = || config.runners.iter().map(|runner| runner.name.as_str());
        if let Some(name) = self.runners.iter().find(|name| runners().all(|it| it != *name)) {
            return Err(Error::unknown("runner", name, runners()));
        }
        let suites = || config.suites.iter().map(|suite| suite.name.as_str());
        if let Some(name) = self.suites.iter().find(|name| suites().all(|it| it != *name)) {
            return Err(Error::unknown("suite", name, suites()));
        }
        if self.allow_empty { Ok(()) } else { self.selection.check(inputs) }
    }
}

/// A plan that is fit to run: its selectors match, it selects something, and Actions can take it.
pub fn build(
    inputs: &Inputs,
    options: &Options,
    history: &History,
    now: SystemTime,
) -> Result<Plan> {
    options.check(inputs)?;
    let plan = draft(inputs, options, history);
    if plan.shards.is_empty() && !plan.allow_empty {
        let mut rules = BTreeMap::<String, usize>::new();
        for excluded in &plan.excluded {
            *rules.entry(excluded.reason.rule.to_string()).or_default() += 1;
        }
        let rules: Vec<_> = rules.iter().map(|(rule, count)| format!("{count} {rule}")).collect();
        return Err(Error::input(format!("the plan selects no test ({})", rules.join(", ")))
            .help("widen the selection, or pass --allow-empty if that is intended"));
    }
    if plan.shards.len() > Shard::MOST as usize {
        let (jobs, most) = (plan.shards.len(), Shard::MOST);
        return Err(Error::input(format!("the plan has {jobs} jobs, and GitHub allows {most}"))
            .help("use fewer shards or runners"));
    }
    Ok(plan.seal(now))
}

/// The decisions alone, unchecked and without an id, for commands that only look at them.
pub fn draft(inputs: &Inputs, options: &Options, history: &History) -> Plan {
    let config = &inputs.config;
    let mut plan = Plan {
        format: FORMAT,
        id: String::new(),
        name: config.name.clone(),
        created: 0,
        origin: options.origin.clone(),
        config_dir: portable(&config.dir),
        // Having nothing disabled is an audit's best outcome.
        allow_empty: options.allow_empty || options.audit.is_some(),
        audit: options.audit,
        runners: Vec::new(),
        shards: Vec::new(),
        excluded: Vec::new(),
    };
    let wanted = |names: &[String], name| names.is_empty() || names.contains(name);
    for runner in config.runners.iter().filter(|runner| wanted(&options.runners, &runner.name)) {
        let lent = options.selection.tier.as_ref().and_then(|it| lent_levels(inputs, runner, it));
        let mut planner = RunnerPlanner { runner, options, history, lent, tests: Vec::new() };
        let suites = config.suites.iter().filter(|suite| wanted(&options.suites, &suite.name));
        let mut suites: Vec<SuitePlan> = suites
            .filter_map(|it| planner.suite(it, inputs.catalog(it, runner), &mut plan.excluded))
            .collect();
        let (shard_count, shards) = planner.deal(&mut suites);
        plan.shards.extend(shards);
        plan.runners.push(RunnerPlan { runner: runner.clone(), shard_count, suites });
    }
    plan
}

struct RunnerPlanner<'a> {
    runner: &'a Runner,
    options: &'a Options,
    history: &'a History,
    lent: Option<Levels>,
    tests: Vec<PlannedTest>,
}

impl RunnerPlanner<'_> {
    /// Sorts a suite's entries into selected and excluded. `None` when it has nothing to run.
    fn suite(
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

    /// Returns the number of shards, and those of them that have something to run.
    fn deal(self, suites: &mut [SuitePlan]) -> (u32, Vec<ShardPlan>) {
        let (seconds, discovered) = self.durations(suites);
        let known: Vec<f64> = seconds.iter().flatten().copied().collect();
        let mean = (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64);
        let seconds: Vec<f64> = seconds.iter().map(|it| it.or(mean).unwrap_or(1.0)).collect();
        let past = suites.iter().filter_map(|it| self.history.suite(&self.runner.name, &it.name));
        let startup: f64 = past.map(|suite| suite.startup_s).sum();

        let count = match (self.options.shards, self.runner.sharding) {
            (Some(count), _) | (None, Sharding::Count(count)) => count,
            (None, Sharding::Time(_)) if mean.is_none() => 1,
            (None, Sharding::Time(time)) => {
                let target = time.0.as_secs_f64();
                let room = (target - startup).max(target / 2.0);
                let needed = (seconds.iter().sum::<f64>() / room).ceil() as u32;
                needed.clamp(1, Shard::MOST.min(seconds.len() as u32))
            }
        };
        let discover = suites.iter().any(|suite| suite.discover);
        let mut shards: Vec<ShardPlan> = (1..=count)
            .map(|index| ShardPlan {
                runner: self.runner.name.clone(),
                shard: Shard { index, count },
                discover,
                estimate_s: mean.map(|_| startup),
                tests: Vec::new(),
            })
            .collect();
        let weights: Vec<u64> = seconds.iter().map(|it| (it * MICROSECONDS) as u64).collect();
        let bins = balance::pack(&weights, count);
        for (&bin, seconds) in bins.iter().zip(seconds) {
            shards[bin as usize].estimate_s.iter_mut().for_each(|total| *total += seconds);
        }
        let mut bins = bins.into_iter();
        for (test, bin) in self.tests.into_iter().zip(&mut bins) {
            shards[bin as usize].tests.push(test);
        }
        for ((suite, name), bin) in discovered.into_iter().zip(bins) {
            suites[suite].placed.insert(name, bin + 1);
        }
        shards.retain(|shard| shard.discover || !shard.tests.is_empty());
        (count, shards)
    }

    /// The measured seconds of each selected entry, then of each discovered name that history
    /// knows, along with those names and the index of their suite.
    fn durations(&self, suites: &[SuitePlan]) -> (Vec<Option<f64>>, Vec<(usize, String)>) {
        let mut seconds = vec![None; self.tests.len()];
        let mut discovered = Vec::new();
        for (index, suite) in suites.iter().enumerate() {
            let Some(past) = self.history.suite(&self.runner.name, &suite.name) else { continue };
            let timed = past.tests.iter().filter_map(|(name, it)| Some((name, it.duration_s?)));
            if suite.discover {
                let roster = Roster::without_entries(self.runner, suite, self.options.audit);
                let mut totals = BTreeMap::<&str, f64>::new();
                for (name, duration) in timed {
                    if let Decision::Run(_) = roster.decide(&Listed::named(name), &[]) {
                        *totals.entry(subtest(name).map_or(name, |it| it.0)).or_default() +=
                            duration;
                    }
                }
                seconds.extend(totals.values().copied().map(Some));
                discovered.extend(totals.into_keys().map(|name| (index, name.to_owned())));
            } else {
                let own = self.tests.iter().zip(0..).filter(|(test, _)| test.suite == suite.name);
                let own: HashMap<&str, usize> = own.map(|(test, at)| (&*test.name, at)).collect();
                for (name, duration) in timed {
                    if let Some(&at) = entry_names(name).find_map(|name| own.get(name)) {
                        *seconds[at].get_or_insert(0.0) += duration;
                    }
                }
            }
        }
        (seconds, discovered)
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
