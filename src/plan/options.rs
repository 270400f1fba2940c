//! What a plan is asked for.

use super::stored::RunOrigin;
use super::ties::check_needs;
use crate::config::Suite;
use crate::error::{Error, Result};
use crate::model::{Day, Glob, Policy, Purpose, Runner};
use crate::project::Project;
use crate::select::{Impact, Known, Rerun, Selection};

#[derive(Debug, Default)]
pub struct Options {
    pub selection: Selection,
    /// Empty is all.
    pub runners: Vec<Glob>,
    pub suites: Vec<Glob>,
    /// Set to leave out the suites that a change does not affect.
    pub impact: Option<Impact>,
    /// In place of every job's own number.
    pub shards: Option<u32>,
    pub resharding: Option<Resharding>,
    pub allow_empty: bool,
    pub purpose: Purpose,
    pub repeat: Option<u32>,
    /// Set to select only the tests that went wrong in some results.
    pub rerun: Option<Rerun>,
    /// In place of the plan's own.
    pub seed: Option<u32>,
    pub origin: Option<RunOrigin>,
    pub today: Day,
    /// Whether this tests a change to the branch that history is of, and not that branch itself.
    pub is_based_on_history: bool,
}

/// One job's number of shards, as `--shard 1/4` implies it.
#[derive(Debug)]
pub struct Resharding {
    pub job: Option<String>,
    pub count: u32,
}

impl Options {
    pub fn policy(&self) -> Policy {
        self.purpose.policy().repeating(self.repeat)
    }

    /// Refuses a name or selector that matches nothing, and needs that cannot be met.
    pub fn check(&self, project: &Project) -> Result<()> {
        let config = &project.config;
        let runner_names = Vec::from_iter(config.runners.iter().map(|runner| &*runner.name));
        let suite_names = Vec::from_iter(config.suites.iter().map(|suite| &*suite.name));
        Error::unless_each_matches("runner", &self.runners, &runner_names)?;
        Error::unless_each_matches("suite", &self.suites, &suite_names)?;
        for runner in &self.runners_of(project) {
            for suite in self.suites_of(project).filter(|suite| suite.runs_on(runner)) {
                check_needs(suite, runner, project.catalog(suite, runner))?;
            }
        }
        if self.allow_empty {
            return Ok(());
        }
        let known = Known::of_project(project, &self.selection);
        match self.selection.unmatched(&known) {
            Some(unmatched) => Err(unmatched.error(&known)),
            None => Ok(()),
        }
    }

    /// The wanted suites whose `platforms` have none of the wanted runners.
    pub fn suites_not_for_its_runners<'a>(
        &self,
        project: &'a Project,
    ) -> impl Iterator<Item = &'a str> {
        let runners = self.runners_of(project);
        let runs_nowhere =
            move |suite: &&Suite| !runners.iter().any(|runner| suite.runs_on(runner));
        self.suites_of(project).filter(runs_nowhere).map(|suite| suite.name.as_str())
    }

    /// In the selected tier.
    pub(super) fn runners_of(&self, project: &Project) -> Vec<Runner> {
        let all = project.config.runners.iter();
        let wanted = all.filter(|runner| is_wanted(&self.runners, &runner.name));
        wanted.map(|runner| runner.in_tier(self.selection.tier.as_deref())).collect()
    }

    pub(super) fn suites_of<'a>(&self, project: &'a Project) -> impl Iterator<Item = &'a Suite> {
        project.config.suites.iter().filter(|suite| self.wants(suite))
    }

    pub(super) fn wants(&self, suite: &Suite) -> bool {
        is_wanted(&self.suites, &suite.name)
    }

    /// `None` leaves a job with its own number.
    pub(super) fn shards_of(&self, job: Option<&str>) -> Option<u32> {
        match &self.resharding {
            Some(resharding) if resharding.job.as_deref() == job => Some(resharding.count),
            _ => self.shards,
        }
    }
}

fn is_wanted(wanted: &[Glob], name: &str) -> bool {
    wanted.is_empty() || wanted.iter().any(|glob| glob.matches(name))
}
