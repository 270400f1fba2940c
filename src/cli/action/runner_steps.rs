//! The steps by which a workflow builds one runner's tests once, and runs its first jobs before its
//! others.

use std::path::PathBuf;

use super::files::{Files, history_beside};
use super::inputs::{input, switch};
use crate::cli::conclusion::{ReportFormat, conclude};
use crate::error::{Error, Result};
use crate::github::{Context, runner};
use crate::journal::{self, Results};
use crate::ledger::{Evidence, Ledger, Scope, Workflow};
use crate::model::{Os, Verdict};
use crate::plan::{self, Plan, RunnerJobs};
use crate::{handover, history};

pub fn matrices(files: &Files) -> Result<()> {
    let plan = journal::read_plan(&files.newest_plan()?)?;
    let planned = asked_runner(&plan)?;
    runner::set_outputs([
        ("builder", plan::builder_of(planned.runner()).to_string()),
        ("is-windows", (planned.runner().platform.os == Os::Windows).to_string()),
    ])?;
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

pub fn pack(files: &Files) -> Result<()> {
    let paths = input("paths").unwrap_or_default();
    let paths = paths.lines().map(str::trim).filter(|line| !line.is_empty());
    let paths = Vec::from_iter(paths.map(PathBuf::from));
    if paths.is_empty() {
        return Err(Error::input("input `paths` is empty").help("name the build's folder"));
    }
    handover::pack(&workspace()?, &paths, &files.parcel())
}

pub fn unpack(files: &Files) -> Result<()> {
    handover::unpack(&files.parcel(), &workspace()?)?;
    std::fs::remove_dir_all(files.parcel()).map_err(|cause| Error::writing(&files.parcel(), cause))
}

/// A step starts there.
fn workspace() -> Result<PathBuf> {
    std::env::current_dir().map_err(|cause| Error::reading(".".as_ref(), cause))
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
    let verdict = conclude(&Ledger::new(&evidence), ReportFormat::Text)?;
    // Unless this job fails, "Re-run failed jobs" would leave it as it is.
    if verdict == Verdict::Incomplete && switch("download-failed", false)? {
        return Err(Error::infrastructure("the first jobs' results could not be downloaded")
            .help("re-run the failed jobs"));
    }
    Ok(())
}

fn asked_runner(plan: &Plan) -> Result<RunnerJobs<'_>> {
    let asked = input("runner").unwrap_or_default();
    let names = plan.runners().map(|planned| &*planned.runner().name);
    let planned = plan.runners().find(|planned| planned.runner().name == asked);
    planned.ok_or_else(|| Error::unknown("runner", &asked, names))
}
