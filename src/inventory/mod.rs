//! Finding a suite's binaries on this machine and asking them for their tests: for `run`, `list`,
//! `lint`, `explain` and `doctor` alike.

mod expansion;
mod inquiry;
mod masking;
mod names;
mod replies;
mod suite;
mod turns;

use std::sync::Arc;

pub use inquiry::{Binary, Inquirer, Unlistable};
pub use masking::NameMask;
pub use suite::{Suite, in_suite};
pub use turns::Turns;

use crate::input::Variables;
use crate::model::{Env, Listing, Runner};
use crate::plan::{JobPlan, Plan, SuitePlan};
use crate::process::scratch_folder;

/// What one suite's binaries hold, or the first thing amiss with them.
pub struct Holdings<'a> {
    pub job: &'a JobPlan,
    pub suite: &'a SuitePlan,
    pub listings: Result<Vec<Arc<Listing>>, String>,
}

impl Holdings<'_> {
    /// What some kinds hold depends on the card.
    pub fn are_those_of(&self, suite: &SuitePlan, runner: &Runner) -> bool {
        let own = &self.job.runner;
        let has_the_same_cards = own.arch == runner.arch && (own.gpus > 0) == (runner.gpus > 0);
        self.suite.name == suite.name && (has_the_same_cards || !suite.kind.lists_by_card)
    }
}

/// Lists each `wanted` suite outside any run, as the first of `jobs` that has it would.
pub async fn look<'a>(
    plan: &Plan,
    jobs: impl IntoIterator<Item = &'a JobPlan>,
    wanted: impl Fn(&SuitePlan) -> bool,
) -> Vec<Holdings<'a>> {
    let mut all: Vec<Holdings> = Vec::new();
    for job in jobs {
        for suite in job.suites.iter().filter(|suite| wanted(suite)) {
            if all.iter().any(|holdings| holdings.are_those_of(suite, &job.runner)) {
                continue;
            }
            let mut listings = list(plan, &job.runner, suite).await;
            if !suite.settings.setup().is_empty() {
                listings = listings.map_err(|why| why + "; only `run` runs its `setup`");
            }
            all.push(Holdings { job, suite, listings });
        }
    }
    all
}

async fn list(
    plan: &Plan,
    runner: &Runner,
    suite: &SuitePlan,
) -> Result<Vec<Arc<Listing>>, String> {
    // No card has been looked for, so the runner's own word stands for it.
    let arch = runner.arch.first().filter(|arch| !arch.is_family());
    let variables = Variables::new(plan.config_dir()).of_run(runner.tier.as_deref(), arch);
    let suite = Suite::resolve(suite, runner, &[], variables, Env::new());
    let suite = suite.map_err(|error| error.to_string())?;
    let scratch = scratch_folder().map_err(|error| error.to_string())?;
    let mut listings = Vec::new();
    for binary in
        suite.list(plan, &Turns::for_each_core(scratch.path()), |command, _| command).await
    {
        listings.push(binary.map_err(|unlistable| unlistable.message)?.listing);
    }
    Ok(listings)
}
