//! Gives a plan its expected results, so that shards exit as the gate does.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::entries::{Entries, PlannedEntry};
use super::stored::{JobPlan, Plan, SuitePlan};
use crate::model::{Cards, Expectation, Expectations, Listed, portable};
use crate::project::Project;
use crate::select::Decision;

/// Where a plan's expected results are from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExpectedFrom {
    pub folder: String,
    /// The config that names it.
    pub config: String,
    /// Every suite was asked for, so the lines of one that the config lacks are gone.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_every_suite: bool,
}

impl Plan {
    /// In place of any that it has.
    pub fn expect(&mut self, project: &Project, has_every_suite: bool) {
        let config = &project.config;
        let (Some(folder), Some(file)) = (&config.expected, &config.file) else { return };
        let (folder, file) = (portable(folder), portable(file));
        self.expected = Some(ExpectedFrom { folder, config: file, has_every_suite });

        let mut last_runner = None;
        for position in 0..self.jobs.len() {
            let job = &self.jobs[position];
            let runner = job.runner.name.clone();
            let mut by_suite = BTreeMap::<String, Vec<Expectation>>::new();
            for line in project.expected(&runner) {
                by_suite.entry(line.test.suite.clone()).or_default().push(line);
            }
            let mut of_suite = |suite: &SuitePlan| {
                self.lines_for(job, suite, by_suite.remove(&suite.name).unwrap_or_default())
            };
            let of_suites = Vec::from_iter(job.suites.iter().map(&mut of_suite));

            let job = &mut self.jobs[position];
            for (suite, lines) in job.suites.iter_mut().zip(of_suites) {
                suite.excuses.expected = Some(lines);
                suite.excuses.known.clear();
            }
            // One job of each runner answers for these.
            job.lines_of_no_suite.clear();
            if has_every_suite && !job.suites.is_empty() && last_runner.as_ref() != Some(&runner) {
                by_suite.retain(|name, _| config.suites.iter().all(|suite| suite.name != *name));
                job.lines_of_no_suite.extend(by_suite.into_values().flatten());
                last_runner = Some(runner);
            }
        }
    }

    fn lines_for(
        &self,
        job: &JobPlan,
        suite: &SuitePlan,
        mut lines: Vec<Expectation>,
    ) -> Expectations {
        let entries = Entries::new(self, job, &suite.name);
        let selector = suite.selector(&job.runner, Cards::UNKNOWN, self.policy());
        lines.retain(|line| line.test.tier == suite.own_tier);
        for Expectation { test, is_selected, .. } in &mut lines {
            // A command's cases run whenever it does.
            let is_in_a_command = !suite.kind.has_binaries() && test.binary != suite.name;
            let named = Listed::named(if is_in_a_command { &test.binary } else { &test.name });
            *is_selected = !matches!(entries.of(&named.name), Some(PlannedEntry::Excluded(_)))
                && !matches!(selector.decide(entries.subject(&named)), Decision::Exclude(_));
        }
        lines.into()
    }
}
