//! What earlier runs of the default branch taught, as values.

use std::collections::BTreeMap;

use super::{Hardware, Metric, PastFailure, Share, Status};

#[derive(Debug, Default)]
pub struct History {
    /// By runner, then by suite.
    pub runners: BTreeMap<String, BTreeMap<String, SuiteHistory>>,
    /// What a shard spends before its first test, by `ShardId::stem`.
    pub setups_s: BTreeMap<String, f64>,
}

impl History {
    pub fn suite(&self, runner: &str, suite: &str) -> Option<&SuiteHistory> {
        self.runners.get(runner)?.get(suite)
    }

    pub fn test(&self, runner: &str, suite: &str, name: &str) -> Option<&Past> {
        self.suite(runner, suite)?.tests.get(name)
    }

    pub fn tests(&self) -> Vec<PastTest<'_>> {
        let mut tests = Vec::new();
        for (runner, suites) in &self.runners {
            for (suite, history) in suites {
                for (name, past) in &history.tests {
                    tests.push(PastTest { runner, suite, name, past });
                }
            }
        }
        tests
    }
}

/// History goes by name alone, so that a test keeps its past when it moves to another binary.
pub struct PastTest<'a> {
    pub runner: &'a str,
    pub suite: &'a str,
    pub name: &'a str,
    pub past: &'a Past,
}

#[derive(Debug, Default)]
pub struct SuiteHistory {
    /// What a shard spends starting the suite's shared processes.
    pub startup_s: f64,
    pub tests: BTreeMap<String, Past>,
    /// By test.
    pub baselines: BTreeMap<String, Vec<Baseline>>,
}

impl SuiteHistory {
    /// That from the most similar hardware, however unlike even that is.
    pub fn baseline(&self, test: &str, metric: &Metric, hardware: &Hardware) -> Option<&Baseline> {
        let distance = |baseline: &&Baseline| {
            (baseline.hardware.obstacles(hardware).len(), baseline.hardware.caveats(hardware).len())
        };
        self.baselines
            .get(test)?
            .iter()
            .filter(|baseline| baseline.is_of(metric))
            .min_by_key(distance)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Past {
    /// Oldest first.
    pub recent: Vec<Status>,
    pub duration_s: Option<f64>,
    /// While it fails: the commit at which that began, and for how many runs it has lasted.
    pub failing_since: Option<String>,
    pub failing_runs: u32,
    /// An earlier test in the same process was lately found to break it.
    pub order_dependent: bool,
    /// Those of its latest run. `None` if that was recorded in format 1, which does not say.
    pub failures: Option<Vec<PastFailure>>,
    /// How many milliseconds its last few passes took, oldest first.
    pub passes_ms: Vec<u32>,
    /// What its slots came to, where a tree's spec gave it its GPUs. No plan reads the tree.
    pub slots: Option<Share>,
}

impl Past {
    pub fn latest(&self) -> Option<Status> {
        self.recent.last().copied()
    }

    /// Runs in which it failed and then passed. One failure between two passes counts too,
    /// because without `--retries` that is all that a flake leaves behind.
    pub fn flakes(&self) -> usize {
        let is_blip = |[before, run, after]: &[Status; 3]| {
            before.ended_in_a_pass() && run.is_failure() && after.ended_in_a_pass()
        };
        let blips = self.recent.array_windows().filter(|runs| is_blip(runs)).count();
        let flaky = self.recent.iter().filter(|&&status| status == Status::Flaky).count();
        // A single blip is as likely a break that the next commit fixed.
        if flaky == 0 && blips == 1 { 0 } else { flaky + blips }
    }
}

/// One metric's values on one kind of machine, oldest first.
#[derive(Clone, Debug)]
pub struct Baseline {
    pub metric: String,
    pub unit: String,
    pub hardware: Hardware,
    pub values: Vec<f64>,
    /// Whether the test still gave this metric when it last had the chance.
    pub is_current: bool,
}

impl Baseline {
    pub fn is_of(&self, metric: &Metric) -> bool {
        self.metric == metric.name && metric.in_unit(&self.unit).is_some()
    }
}
