//! Finding a suite's binaries on this machine and asking them for their tests: for `run`, `list`,
//! `lint`, `explain` and `doctor` alike.

mod inquiry;
mod names;
mod suite;
mod trees;
mod turns;

use std::path::Path;
use std::sync::Arc;

pub use inquiry::{Binary, Inquirer, Unlistable};
pub use suite::Suite;
pub use turns::Turns;

use crate::input::Variables;
use crate::model::{Listing, Runner};
use crate::plan::{Plan, RunnerPlan, SuitePlan};
use crate::process::scratch_folder;

/// What one suite's binaries hold, or the first thing amiss with them.
pub struct Holdings<'a> {
    pub runner: &'a Runner,
    pub suite: &'a SuitePlan,
    pub listings: Result<Vec<Arc<Listing>>, String>,
}

impl Holdings<'_> {
    /// What some kinds hold depends on the card.
    pub fn are_those_of(&self, suite: &SuitePlan, runner: &Runner) -> bool {
        let has_the_same_cards =
            self.runner.arch == runner.arch && (self.runner.gpus > 0) == (runner.gpus > 0);
        self.suite.name == suite.name && (has_the_same_cards || !suite.kind.lists_by_card())
    }
}

/// Lists each `wanted` suite outside any run, as the first of `runners` that has it would.
pub async fn look<'a>(
    plan: &Plan,
    runners: impl IntoIterator<Item = &'a RunnerPlan>,
    wanted: impl Fn(&SuitePlan) -> bool,
) -> Vec<Holdings<'a>> {
    let mut all: Vec<Holdings> = Vec::new();
    for RunnerPlan { runner, suites, .. } in runners {
        for suite in suites.iter().filter(|suite| wanted(suite)) {
            if !all.iter().any(|holdings| holdings.are_those_of(suite, runner)) {
                all.push(Holdings { runner, suite, listings: list(plan, runner, suite).await });
            }
        }
    }
    all
}

async fn list(
    plan: &Plan,
    runner: &Runner,
    suite: &SuitePlan,
) -> Result<Vec<Arc<Listing>>, String> {
    let variables = Variables::new(Path::new(&plan.config_dir));
    let suite = Suite::resolve(suite, runner, &[], variables).map_err(|error| error.to_string())?;
    let scratch = scratch_folder().map_err(|error| error.to_string())?;
    let mut listings = Vec::new();
    for binary in suite.list(plan, &Turns::for_each_core(scratch.path()), |command| command).await {
        listings.push(binary.map_err(|unlistable| unlistable.message)?.listing);
    }
    Ok(listings)
}
