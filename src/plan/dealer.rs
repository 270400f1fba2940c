//! Deals one runner's selected tests into shards of about equal length.

use std::collections::{BTreeMap, HashMap};

use super::{Decision, Options, PlannedTest, Roster, ShardPlan, SuitePlan, balance};
use crate::model::{History, Listed, Runner, Shard, Sharding, entry_names, subtest};

const MICROSECONDS: f64 = 1e6;

pub struct Dealer<'a> {
    pub runner: &'a Runner,
    pub options: &'a Options,
    pub history: &'a History,
    pub tests: Vec<PlannedTest>,
}

impl Dealer<'_> {
    /// Returns the number of shards, and those of them that have something to run.
    pub fn deal(self, suites: &mut [SuitePlan]) -> (u32, Vec<ShardPlan>) {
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
