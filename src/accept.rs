//! Writes results into the files of expected results.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::error::{Error, Result};
use crate::expected;
use crate::journal::Results;
use crate::ledger::{Difference, Ledger, Problem, ProblemKind, Row};
use crate::model::{Expectations, Identity, Sort, Status, Verdict, counted, portable};
use crate::plan::Plan;
use crate::project::Project;

#[derive(Default)]
pub struct Accepted {
    pub changes: Vec<Difference>,
    pub written: Vec<String>,
    /// What was not accepted, and will keep the next run from being green if it happens again.
    pub left: Vec<String>,
}

pub fn accept(project: &Project, mut results: Results) -> Result<Accepted> {
    let Some(folder) = &project.config.expected else {
        return Err(Error::input("the config does not say where expected results are kept")
            .help("add `expected: ci/expected` at its top level"));
    };
    let plan = results.plan.as_mut().map_err(|why| {
        Error::input(why.clone()).help("give a run's results, or the folder of its artifacts")
    })?;
    if !plan.policy().allows_excuses() {
        return Err(Error::input("an audit's results are not accepted, nor those of --repeat")
            .help("pass the folder of an ordinary run"));
    }
    let has_runner = |name: &str| project.config.runners.iter().any(|runner| runner.name == name);
    if let Some(job) = plan.jobs.iter().find(|job| !has_runner(&job.runner.name)) {
        let message =
            format!("the results are of a runner {}, which the config lacks", job.runner.name);
        return Err(Error::input(message).help("check out the commit that was tested"));
    }
    let planned_lines = lines_of(plan);
    // The files may have changed since the plan was made, so the gate judges the results anew.
    let has_every_suite = plan.expected.as_ref().is_some_and(|from| from.has_every_suite);
    plan.expect(project, has_every_suite);
    let ledger = Ledger::of_results(&results);

    let mut accepted = Accepted::default();
    let mut incomplete = BTreeSet::new();
    for problem in ledger.problems.iter().filter(|problem| spoils_results(problem, &ledger)) {
        if problem.gating {
            return Err(Error::infrastructure(format!(
                "the results are incomplete: {}",
                problem.message
            ))
            .help("nothing was accepted; mend that, and run the tests again"));
        }
        incomplete.extend(problem.runner.as_deref());
        accepted.left.push(format!("the results of an incomplete runner: {}", problem.message));
    }
    for difference in ledger.differences.iter().filter(|it| !incomplete.contains(&*it.runner)) {
        let line = (difference.runner.to_string(), difference.test.clone());
        // A line that is newer than the run may be of a test that is newer too.
        if difference.sort == Sort::Gone && !planned_lines.contains(&line) {
            continue;
        }
        if difference.can_be_accepted {
            accepted.changes.push(difference.clone());
        } else if difference.to != Status::Flaky {
            let Difference { test, runner, .. } = difference;
            accepted.left.push(format!("{test} on {runner}, which failed outside any test"));
        }
    }
    accepted.left.extend(never_accepted(&ledger));
    accepted.written = write(folder, &accepted.changes)?;
    Ok(accepted)
}

/// Each by its runner and test.
fn lines_of(plan: &Plan) -> HashSet<(String, Identity)> {
    let mut all = HashSet::new();
    for job in &plan.jobs {
        let of_suites = job.suites.iter().flat_map(|suite| &suite.excuses.expected);
        for line in of_suites.flat_map(Expectations::all).chain(&job.lines_of_no_suite) {
            all.insert((job.runner.name.clone(), line.test.clone()));
        }
    }
    all
}

fn spoils_results(problem: &Problem, ledger: &Ledger) -> bool {
    match problem.kind {
        // A test that waited in vain for one that failed casts no doubt on the others.
        ProblemKind::NotRun => {
            let could_not_start =
                |row: &Row| row.status == Status::NotRun && !row.attempts.is_empty();
            ledger.rows.iter().any(could_not_start)
                || !ledger.rows.iter().any(|row| row.status.is_failure())
        }
        // A red run does not prove its passes, and these results have been accepted since.
        ProblemKind::Journal => !ledger.differences.is_empty(),
        kind => kind.verdict() == Verdict::Incomplete,
    }
}

fn never_accepted(ledger: &Ledger) -> Vec<String> {
    let mut left = Vec::new();
    for row in ledger.rows.iter().filter(|row| row.status == Status::Flaky && row.excused.is_none())
    {
        left.push(format!(
            "{} on {}, which is flaky; `quarantine` is for that",
            row.title(),
            row.runner
        ));
    }
    let not_run = ledger.counts.get(Status::NotRun);
    if not_run > 0 {
        left.push(format!("{} that did not run", counted(not_run, "test")));
    }
    let bad_exits = ledger.problems.iter().filter(|problem| problem.kind == ProblemKind::BadExit);
    left.extend(
        bad_exits.map(|problem| format!("a failure outside any test: {}", problem.message)),
    );
    left
}

/// Returns the paths of the files that changed.
fn write(folder: &Path, changes: &[Difference]) -> Result<Vec<String>> {
    let mut written = Vec::new();
    for runner in BTreeSet::from_iter(changes.iter().map(|change| &change.runner)) {
        let mut file = expected::File::read(folder, runner)?;
        for change in changes.iter().filter(|change| change.runner == *runner) {
            match change.sort {
                Sort::Fixed | Sort::Gone => file.remove(&change.test),
                _ => file.set(&change.test, &change.after()),
            }
        }
        file.write()?;
        written.push(portable(&file.path));
    }
    Ok(written)
}
