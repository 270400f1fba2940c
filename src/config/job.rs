//! Which suites run together on a runner, and on what machine.

use indexmap::IndexMap;

use super::job_keys::JobKeys;
use super::suite::Suite;
use crate::model::{Runner, Time};

/// A job on one runner.
pub struct Job<'a> {
    /// `None` for the default job.
    pub name: Option<String>,
    /// With the job's keys applied.
    pub runner: Runner,
    pub first: bool,
    pub timeout: Option<Time>,
    pub suites: Vec<&'a Suite>,
}

impl<'a> Job<'a> {
    /// The default job, and then the named ones in the order of their suites.
    pub fn all(suites: &'a [Suite], runner: &Runner) -> Vec<Self> {
        let mut default = Self {
            name: None,
            runner: runner.clone(),
            first: false,
            timeout: None,
            suites: Vec::new(),
        };
        let mut named = IndexMap::<String, Vec<&Suite>>::new();
        for suite in suites {
            match suite.job(runner) {
                Some(keys) => {
                    named.entry(keys.name.unwrap_or(suite.name.clone())).or_default().push(suite)
                }
                None => default.suites.push(suite),
            }
        }
        let named = named.into_iter().map(|(name, suites)| Self::named(name, suites, runner));
        [default].into_iter().chain(named).collect()
    }

    fn named(name: String, suites: Vec<&'a Suite>, runner: &Runner) -> Self {
        let mut keys = JobKeys::default();
        for own in suites.iter().filter_map(|suite| suite.job_if_it_runs(runner)) {
            keys = keys.shared_with(&own);
        }
        Self {
            name: Some(name),
            runner: keys.applied_to(runner),
            first: keys.first.unwrap_or(false),
            timeout: keys.timeout,
            suites,
        }
    }
}
