//! What earlier runs of the default branch taught, as values.

use std::collections::BTreeMap;

use super::{Hardware, Status};

#[derive(Debug, Default)]
pub struct History {
    /// By runner, then by suite.
    pub runners: BTreeMap<String, BTreeMap<String, SuiteHistory>>,
}

impl History {
    pub fn suite(&self, runner: &str, suite: &str) -> Option<&SuiteHistory> {
        self.runners.get(runner)?.get(suite)
    }

    pub fn test(&self, runner: &str, suite: &str, name: &str) -> Option<&Past> {
        self.suite(runner, suite)?.tests.get(name)
    }

    /// Every test as (runner, suite, name, past).
    pub fn tests(&self) -> impl Iterator<Item = (&str, &str, &str, &Past)> {
        self.runners.iter().flat_map(|(runner, suites)| {
            suites.iter().flat_map(move |(suite, history)| {
                history.tests.iter().map(move |(name, past)| (&**runner, &**suite, &**name, past))
            })
        })
    }
}

#[derive(Debug, Default)]
pub struct SuiteHistory {
    /// What a shard spends starting the suite's shared processes.
    pub startup_s: f64,
    pub tests: BTreeMap<String, Past>,
    /// By test.
    pub baselines: BTreeMap<String, Vec<Baseline>>,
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
}

impl Past {
    pub fn latest(&self) -> Option<Status> {
        self.recent.last().copied()
    }

    /// Runs in which it failed and then passed. One failure between two passes counts too,
    /// because without `--retries` that is all that a flake leaves behind.
    pub fn flakes(&self) -> usize {
        let blip = |runs: &&[Status]| {
            runs[0].ended_in_a_pass() && runs[1].is_failure() && runs[2].ended_in_a_pass()
        };
        let blips = self.recent.windows(3).filter(blip).count();
        let flaky = self.recent.iter().filter(|&&status| status == Status::Flaky).count();
        // A single blip is as likely a break that the next commit fixed.
        flaky + if flaky + blips > 1 { blips } else { 0 }
    }
}

/// One metric's values on one kind of machine, oldest first.
#[derive(Clone, Debug)]
pub struct Baseline {
    pub metric: String,
    pub unit: String,
    pub hardware: Hardware,
    pub values: Vec<f64>,
}
