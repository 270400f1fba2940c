//! The steps by which a workflow runs one runner's first jobs before its others.

use super::files::{Files, history_beside};
use super::inputs::input;
use crate::cli::conclusion::{ReportFormat, conclude};
use crate::error::{Error, Result};
use crate::github::{Context, runner};
use crate::history;
use crate::journal::{self, Results};
use crate::ledger::{Evidence, Ledger, Scope, Workflow};
use crate::plan::{self, Plan, RunnerJobs};

pub fn matrices(files: &Files) -> Result<()> {
    let plan = journal::read_plan(&files.newest_plan()?)?;
    let planned = asked_runner(&plan)?;
    let outputs = [(true, "first-matrix", "has-first-jobs"), (false, "matrix", "has-jobs")];
    for (first, matrix_output, guard_output) in outputs {
        let jobs = planned.jobs().filter(|job| job.first == first && !job.suites.is_empty());
        let jobs = Vec::from_iter(jobs);
        runner::set_outputs([
            (guard_output, (!jobs.is_empty()).to_string()),
            (matrix_output, plan::matrix_of(&plan, jobs.into_iter()).to_string()),
        ])?;
    }
    Ok(())
}

/// Goes by their results, since a job's own outcome is hidden by `continue-on-error`, and one
/// shard's is not its job's. The verdict is an output and no failure: the summary is the one gate.
pub fn first_verdict(files: &Files) -> Result<()> {
    let plan_file = files.newest_plan()?;
    let origin = Context::from_env()?.origin();
    let plan = journal::read_plan(&plan_file)?;
    let scope = Scope::FirstJobs(&asked_runner(&plan)?.runner().name);
    let results = &Results::find(&[files.results()], Some(&plan_file), origin.as_ref())?;
    let history = &history::load_for(&history_beside(&plan_file), results).unwrap_or_default();
    let evidence = Evidence { results, history, scope, workflow: Workflow::default() };
    conclude(&Ledger::new(&evidence), ReportFormat::Text)?;
    Ok(())
}

fn asked_runner(plan: &Plan) -> Result<RunnerJobs<'_>> {
    let asked = input("runner").unwrap_or_default();
    let names = plan.runners().map(|planned| &*planned.runner().name);
    let planned = plan.runners().find(|planned| planned.runner().name == asked);
    planned.ok_or_else(|| Error::unknown("runner", &asked, names))
}
