//! Deals one runner's selected tests into shards of about equal length.

use std::collections::{BTreeMap, HashMap};

use super::balance;
use super::stored::{PlannedTest, ShardPlan, SuitePlan};
use crate::model::{
    History, JobId, Listed, Policy, Runner, Shard, Sharding, SuiteHistory, entry_names, family,
};
use crate::select::{Decision, Subject};

const MICROSECONDS: f64 = 1e6;

pub struct Dealer<'a> {
    pub runner: &'a Runner,
    /// Overrides the runner's number of shards.
    pub shards: Option<u32>,
    pub policy: Policy,
    pub history: &'a History,
}

pub struct Deal {
    pub count: u32,
    /// Those with something to run.
    pub shards: Vec<ShardPlan>,
}

/// What is dealt to one shard as a whole.
struct Item {
    what: What,
    seconds: Option<f64>,
}

enum What {
    Entry(PlannedTest),
    /// A family that history knows, of the suite at this position.
    Family {
        suite: usize,
        name: String,
    },
}

impl Dealer<'_> {
    /// Also notes in each suite where its discovered families go.
    pub fn deal(&self, tests: Vec<PlannedTest>, suites: &mut [SuitePlan]) -> Deal {
        let items = self.items(tests, suites);
        let measured: Vec<f64> = items.iter().filter_map(|item| item.seconds).collect();
        let is_measured = !measured.is_empty();
        let mean =
            if is_measured { measured.iter().sum::<f64>() / measured.len() as f64 } else { 1.0 };
        let seconds: Vec<f64> = items.iter().map(|item| item.seconds.unwrap_or(mean)).collect();
        let startup: f64 =
            suites.iter().filter_map(|suite| self.past(suite)).map(|past| past.startup_s).sum();

        let count = match (self.shards, self.runner.sharding) {
            (Some(count), _) | (None, Sharding::Count(count)) => count,
            (None, Sharding::Time(_)) if !is_measured => 1,
            (None, Sharding::Time(time)) => shards_needed(time.0.as_secs_f64(), startup, &seconds),
        };
        let empty_shard = |index| ShardPlan {
            job: JobId { runner: self.runner.name.clone(), shard: Shard { index, count } },
            discover: suites.iter().any(|suite| suite.rules.discover),
            estimate_s: is_measured.then_some(startup),
            tests: Vec::new(),
        };
        let mut shards: Vec<ShardPlan> = (1..=count).map(empty_shard).collect();

        let weights: Vec<u64> = seconds.iter().map(|time| (time * MICROSECONDS) as u64).collect();
        for (item, bin) in items.into_iter().zip(balance::pack(&weights, count)) {
            let shard = &mut shards[bin as usize];
            if let Some(estimate) = &mut shard.estimate_s {
                *estimate += item.seconds.unwrap_or(mean);
            }
            match item.what {
                What::Entry(test) => shard.tests.push(test),
                What::Family { suite, name } => {
                    suites[suite].placed.insert(name, shard.job.shard.index);
                }
            }
        }
        shards.retain(|shard| shard.discover || !shard.tests.is_empty());
        Deal { count, shards }
    }

    fn past(&self, suite: &SuitePlan) -> Option<&SuiteHistory> {
        self.history.suite(&self.runner.name, &suite.name)
    }

    fn items(&self, tests: Vec<PlannedTest>, suites: &[SuitePlan]) -> Vec<Item> {
        let mut seconds = vec![None; tests.len()];
        let mut families = Vec::new();
        for (position, suite) in suites.iter().enumerate() {
            let Some(past) = self.past(suite) else { continue };
            if suite.rules.discover {
                for (name, total) in self.family_times(suite, past) {
                    let what = What::Family { suite: position, name: name.to_owned() };
                    families.push(Item { what, seconds: Some(total) });
                }
                continue;
            }
            let own = tests.iter().enumerate().filter(|(_, test)| test.suite == suite.name);
            let own: HashMap<&str, usize> = own.map(|(at, test)| (&*test.name, at)).collect();
            for (name, duration) in durations(past) {
                if let Some(&at) = entry_names(name).find_map(|entry| own.get(entry)) {
                    *seconds[at].get_or_insert(0.0) += duration;
                }
            }
        }
        let entries = tests.into_iter().zip(seconds);
        entries
            .map(|(test, seconds)| Item { what: What::Entry(test), seconds })
            .chain(families)
            .collect()
    }

    fn family_times<'h>(
        &self,
        suite: &SuitePlan,
        past: &'h SuiteHistory,
    ) -> BTreeMap<&'h str, f64> {
        let selector = suite.selector(self.runner, &[], self.policy);
        let mut totals = BTreeMap::new();
        for (name, duration) in durations(past) {
            if let Decision::Run(_) = selector.decide(Subject::Test(&Listed::named(name))) {
                *totals.entry(family(name)).or_default() += duration;
            }
        }
        totals
    }
}

fn durations(history: &SuiteHistory) -> impl Iterator<Item = (&str, f64)> {
    history.tests.iter().filter_map(|(name, past)| Some((&**name, past.duration_s?)))
}

/// As many as it takes for each to last about `target` seconds.
fn shards_needed(target: f64, startup: f64, seconds: &[f64]) -> u32 {
    let room = (target - startup).max(target / 2.0);
    let needed = (seconds.iter().sum::<f64>() / room).ceil() as u32;
    needed.clamp(1, Shard::MOST.min(seconds.len() as u32))
}
