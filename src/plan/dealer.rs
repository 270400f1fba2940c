//! Deals one job's selected tests into shards of about equal length.

use std::collections::{BTreeMap, HashMap};

use arcstr::ArcStr;

use super::balance;
use super::stored::{PlannedTest, ShardPlan, SuitePlan};
use super::weight::Weight;
use crate::model::{
    Cards, History, Listed, Order, Past, Policy, Runner, Shard, ShardId, Sharding, StepKind,
    SuiteHistory, entry_names,
};
use crate::select::{Decision, Subject};

const MICROSECONDS: f64 = 1e6;
/// What a plan spends on a placed name, besides the name.
const BYTES_AROUND_A_NAME: usize = 8;

pub struct Dealer<'a> {
    pub runner: &'a Runner,
    pub job: Option<&'a str>,
    /// Overrides the job's number of shards.
    pub shards: Option<u32>,
    pub policy: Policy,
    pub history: &'a History,
    /// Bytes for the names of discovered families. The lightest go by their hash instead.
    pub room_for_names: usize,
}

pub struct Deal {
    pub count: u32,
    /// Those with something to run.
    pub shards: Vec<ShardPlan>,
}

/// Discovered tests that history knows, and that stay together.
struct Family {
    /// Its suite's position.
    suite: usize,
    name: ArcStr,
    weight: Weight,
}

impl Dealer<'_> {
    /// `tied` holds positions in `tests`. Also notes in each suite where its discovered families go.
    pub fn deal(
        &self,
        tests: Vec<PlannedTest>,
        tied: &[Vec<usize>],
        suites: &mut [SuitePlan],
    ) -> Deal {
        let mut families = self.families(suites);
        let measured = self.entry_weights(&tests, suites);
        let mean = mean(
            measured.iter().flatten().copied().chain(families.iter().map(|family| family.weight)),
        );
        let guess = mean.unwrap_or(Weight { machine_s: 1.0, longest_s: 1.0 });
        let entries = Bundles::new(measured.iter().map(|weight| weight.unwrap_or(guess)), tied);
        let startup: f64 =
            suites.iter().filter_map(|suite| self.past(suite)).map(|past| past.startup_s).sum();

        let count = match (self.shards, self.runner.sharding) {
            (Some(count), _) | (None, Sharding::Count(count)) => count,
            (None, Sharding::Time(_)) if mean.is_none() => 1,
            (None, Sharding::Time(time)) => {
                let all = entries
                    .weights
                    .iter()
                    .copied()
                    .chain(families.iter().map(|family| family.weight));
                shards_needed(time.0.as_secs_f64(), startup, all)
            }
        };
        let mut loads = vec![Weight::default(); count as usize];
        for family in self.take_the_light(&mut families, count) {
            loads[balance::hash(&family.name, count) as usize] += family.weight;
        }
        let weights =
            entries.weights.iter().copied().chain(families.iter().map(|family| family.weight));
        let bins = pack(weights.collect(), &mut loads);
        let (entry_bins, family_bins) = bins.split_at(entries.weights.len());

        let setup_s = self.history.setups_s.get(&ShardId::stem(&self.runner.name, self.job));
        let empty_shard = |(index, load): (u32, Weight)| ShardPlan {
            id: ShardId {
                runner: self.runner.name.clone(),
                name: self.job.map(str::to_owned),
                shard: Shard { index, count },
            },
            discover: suites.iter().any(|suite| suite.rules.discover),
            estimate_s: mean.map(|_| startup + load.seconds()),
            startup_s: mean.map_or(0.0, |_| startup),
            setup_s: setup_s.copied().unwrap_or_default(),
            tests: Vec::new(),
        };
        let mut shards: Vec<ShardPlan> = (1..).zip(loads).map(empty_shard).collect();
        for (test, bundle) in tests.into_iter().zip(entries.of_test) {
            shards[entry_bins[bundle] as usize].tests.push(test);
        }
        for (family, bin) in families.into_iter().zip(family_bins) {
            suites[family.suite].placed.insert(family.name.to_string(), bin + 1);
        }
        shards.retain(|shard| shard.discover || !shard.tests.is_empty());
        Deal { count, shards }
    }

    fn past(&self, suite: &SuitePlan) -> Option<&SuiteHistory> {
        self.history.suite(&self.runner.name, &suite.name)
    }

    /// `None` for an entry that history does not know.
    fn entry_weights(&self, tests: &[PlannedTest], suites: &[SuitePlan]) -> Vec<Option<Weight>> {
        let mut weights = vec![None; tests.len()];
        for suite in suites.iter().filter(|suite| !suite.rules.discover) {
            let Some(past) = self.past(suite) else { continue };
            let own = tests.iter().enumerate().filter(|(_, test)| test.suite == suite.name);
            let own: HashMap<&str, usize> = own.map(|(at, test)| (&*test.name, at)).collect();
            for (name, past) in timed_tests(past) {
                if let Some(&at) = entry_names(name).find_map(|entry| own.get(entry)) {
                    *weights[at].get_or_insert_default() += Weight::of(
                        name,
                        tests[at].tags.iter().map(String::as_str),
                        past,
                        suite,
                        self.runner,
                    );
                }
            }
        }
        weights
    }

    fn families(&self, suites: &[SuitePlan]) -> Vec<Family> {
        let mut families = Vec::new();
        for (position, suite) in suites.iter().enumerate().filter(|(_, suite)| suite.rules.discover)
        {
            let Some(past) = self.past(suite) else { continue };
            let selector = suite.selector(self.runner, Cards::UNKNOWN, self.policy);
            let order = Order::of_names(&suite.rules.needs, past.tests.keys().map(String::as_str));
            // Tied tests go where the first of them does.
            let mut firsts = HashMap::<&str, &str>::new();
            for group in order.groups(StepKind::After) {
                firsts.extend(
                    group.iter().map(|&test| (&**order.name(test), &**order.name(group[0]))),
                );
            }
            let mut weights = BTreeMap::<&str, Weight>::new();
            for (name, past) in timed_tests(past) {
                if let Decision::Run(pick) = selector.decide(Subject::Test(&Listed::named(name))) {
                    let first = firsts.get(name).unwrap_or(&name);
                    *weights.entry(suite.kind.family(first)).or_default() +=
                        Weight::of(name, pick.labels(), past, suite, self.runner);
                }
            }
            families.extend(weights.into_iter().map(|(name, weight)| Family {
                suite: position,
                name: name.into(),
                weight,
            }));
        }
        families
    }

    /// Leaves only those whose shards the plan has room and reason to name.
    fn take_the_light(&self, families: &mut Vec<Family>, shards: u32) -> Vec<Family> {
        families.sort_by(|a, b| b.weight.machine_s.total_cmp(&a.weight.machine_s));
        let mut named = 0;
        let mut bytes = 0;
        for family in families.iter() {
            bytes += family.name.len() + BYTES_AROUND_A_NAME;
            if bytes > self.room_for_names || shards == 1 {
                break;
            }
            named += 1;
        }
        families.split_off(named)
    }
}

/// Entries as they are dealt: those that are tied as one, and each of the others by itself.
struct Bundles {
    /// For each entry, its bundle.
    of_test: Vec<usize>,
    weights: Vec<Weight>,
}

impl Bundles {
    fn new(entries: impl ExactSizeIterator<Item = Weight>, tied: &[Vec<usize>]) -> Self {
        let mut groups = vec![None; entries.len()];
        for (group, members) in tied.iter().enumerate() {
            for &entry in members {
                groups[entry] = Some(group);
            }
        }
        let mut bundles = Self { of_test: Vec::new(), weights: Vec::new() };
        let mut of_group = HashMap::new();
        for (weight, group) in entries.zip(groups) {
            let new = bundles.weights.len();
            let bundle = group.map_or(new, |group| *of_group.entry(group).or_insert(new));
            if bundle == new {
                bundles.weights.push(Weight::default());
            }
            bundles.weights[bundle] += weight;
            bundles.of_test.push(bundle);
        }
        bundles
    }
}

fn timed_tests(history: &SuiteHistory) -> impl Iterator<Item = (&str, &Past)> {
    let timed = history.tests.iter().filter(|(_, past)| past.duration_s.is_some());
    timed.map(|(name, past)| (&**name, past))
}

fn mean(weights: impl Iterator<Item = Weight>) -> Option<Weight> {
    let mut count = 0.0;
    let mut machine_s = 0.0;
    let mut longest_s = 0.0;
    for weight in weights {
        count += 1.0;
        machine_s += weight.machine_s;
        longest_s += weight.longest_s;
    }
    (count > 0.0).then(|| Weight { machine_s: machine_s / count, longest_s: longest_s / count })
}

/// Returns the bin of each weight, and adds it to that bin's load.
fn pack(weights: Vec<Weight>, loads: &mut [Weight]) -> Vec<u32> {
    let ticks = |weights: &[Weight]| {
        Vec::from_iter(weights.iter().map(|weight| (weight.machine_s * MICROSECONDS) as u64))
    };
    let bins = balance::pack(&ticks(&weights), &ticks(loads));
    for (weight, &bin) in weights.into_iter().zip(&bins) {
        loads[bin as usize] += weight;
    }
    bins
}

/// As many as it takes for each to last about `target` seconds.
fn shards_needed(target: f64, startup: f64, weights: impl Iterator<Item = Weight>) -> u32 {
    let mut items = 0;
    let mut total = Weight::default();
    for weight in weights {
        items += 1;
        total += weight;
    }
    let room = (target - startup).max(target / 2.0);
    ((total.machine_s / room).ceil() as u32).clamp(1, Shard::MOST.min(items))
}
