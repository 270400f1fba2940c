//! What of a ledger is to run again, and whether such a run found it all.

use std::collections::HashSet;

use super::row::{Nature, Row};
use super::whole::Ledger;
use crate::model::{Rule, Status, counted, some_of};
use crate::plan::{Plan, SuitePlan};
use crate::select::{Namesake, Rerun};

const MOST_NAMED: usize = 5;

/// The tests that failed or did not run, on one runner or on any.
pub fn to_run_again(ledger: &Ledger, plan: &Plan, runner: Option<&str>) -> Rerun {
    let is_wanted = |name: &str| runner.is_none_or(|runner| runner == name);
    let mut rerun = still_owed(ledger, plan);
    for row in ledger.rows.iter().filter(|row| is_wanted(&row.runner)) {
        if !row.status.is_failure() && row.status != Status::NotRun {
            continue;
        }
        match row.nature {
            Nature::Container => rerun.add_container(&row.suite, &row.name),
            Nature::CaseOfACommand => {
                rerun.add_case(&row.suite, row.binary.as_deref().unwrap_or_default(), &row.name);
            }
            // Another runner may build other binaries.
            Nature::Case | Nature::Opaque if runner.is_none() => {
                rerun.add_test(&row.suite, &row.name, Namesake::ANY);
            }
            Nature::Case | Nature::Opaque => {
                let binary = row.binary.as_deref().map(str::to_owned);
                let variant = row.variant.as_deref().map(str::to_owned);
                rerun.add_test(&row.suite, &row.name, Namesake { binary, variant });
            }
        }
    }
    // A suite that no shard listed has no rows.
    let with_rows: HashSet<_> = ledger.rows.iter().map(|row| (&*row.runner, &*row.suite)).collect();
    for job in plan.jobs().filter(|job| is_wanted(&job.runner.name)) {
        for suite in job.suites.iter().filter(|suite| suite.rules.discover) {
            if !with_rows.contains(&(&*job.runner.name, &*suite.name)) {
                rerun.add_suite(&suite.name);
            }
        }
    }
    rerun
}

/// If the plan was itself made by `--failed`: what it was to run, and other selectors left out or no
/// binary had. Its results replace the earlier ones, so nothing else remembers those.
fn still_owed(ledger: &Ledger, plan: &Plan) -> Rerun {
    let mut owed = plan.postponed.clone();
    for suite in plan.suites() {
        let Some(earlier) = &suite.rules.rerun else { continue };
        let rows = ledger.rows.iter().chain(&ledger.commands).filter(|row| row.suite == suite.name);
        let run = rows.filter(|row| !row.attempts.is_empty());
        let run: HashSet<&str> = run.map(|row| &*row.name).collect();
        owed.carry_over(&suite.name, earlier, |name| run.contains(name));
    }
    owed
}

/// What is to be said if tests that were to run again did not, other than by the user's choice.
pub fn missing(suite: &SuitePlan, rows: &[Row], commands: &[Row]) -> Option<String> {
    let rerun = suite.rules.rerun.as_ref()?;
    let all = || rows.iter().chain(commands);
    let is_accounted_for = |row: &&Row| row.rule.is_none_or(Rule::is_of_a_selector);
    let found: HashSet<&str> = all().filter(is_accounted_for).map(|row| &*row.name).collect();
    let run = all().filter(|row| !row.attempts.is_empty());
    let wanted = rerun.names().chain(run.flat_map(|command| rerun.cases_of(&command.name)));
    let missing = Vec::from_iter(wanted.filter(|name| !found.contains(name)));
    if missing.is_empty() {
        return None;
    }
    let (tests, names) = (counted(missing.len(), "test"), some_of(&missing, MOST_NAMED));
    Some(format!("{tests} that --failed was to run cannot be found here, or cannot run: {names}"))
}
