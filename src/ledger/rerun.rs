//! What of a ledger is to run again, and whether such a run found it all.

use std::collections::HashSet;

use super::row::{Nature, Row};
use super::whole::Ledger;
use crate::model::{Rule, Status, counted, some_of};
use crate::plan::{Plan, SuitePlan};
use crate::select::{Namesake, Rerun};

const MOST_NAMED: usize = 5;

/// The tests that failed or did not run, on one runner or on any.
pub fn unfinished_business(ledger: &Ledger, plan: &Plan, runner: Option<&str>) -> Rerun {
    let is_wanted = |name: &str| runner.is_none_or(|runner| runner == name);
    let mut rerun = Rerun::default();
    for row in ledger.rows.iter().filter(|row| is_wanted(&row.runner)) {
        if !row.status.is_failure() && row.status != Status::NotRun {
            continue;
        }
        let any = Namesake { binary: None, variant: None };
        match row.nature {
            Nature::Container => rerun.add_container(&row.suite, &row.name),
            Nature::CaseOfACommand => {
                rerun.add_test(&row.suite, row.binary.as_deref().unwrap_or_default(), any);
            }
            // Another runner may build other binaries.
            Nature::Case | Nature::Opaque if runner.is_none() => {
                rerun.add_test(&row.suite, &row.name, any);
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

/// What is to be said if tests that were to run again are in no binary here.
pub fn missing(suite: &SuitePlan, rows: &[Row], commands: &[Row]) -> Option<String> {
    let rerun = suite.rules.rerun.as_ref()?;
    let found = rows.iter().chain(commands).filter(|row| row.rule != Some(Rule::Rerun));
    let found: HashSet<&str> = found.map(|row| &*row.name).collect();
    let missing = Vec::from_iter(rerun.names().filter(|name| !found.contains(name)));
    if missing.is_empty() {
        return None;
    }
    let (tests, names) = (counted(missing.len(), "test"), some_of(&missing, MOST_NAMED));
    Some(format!("{tests} that --failed was to run cannot be found here: {names}"))
}
