//! What of a ledger is to run again, and whether such a run found it all.

use std::collections::HashSet;

use super::account::Account;
use super::context::Context;
use super::problem::{Problem, ProblemKind};
use super::row::Row;
use super::whole::Ledger;
use crate::model::{NodeKind, Rule, Status, counted, entry_names, some_of};
use crate::plan::Plan;
use crate::select::{Namesake, Rerun, SuiteRerun, WHOLE_SUITE};

const MOST_NAMED: usize = 5;

/// The tests that kept a run from being green, on one runner or on any.
pub fn to_run_again(ledger: &Ledger, plan: &Plan, runner: Option<&str>) -> Rerun {
    let is_wanted = |name: &str| runner.is_none_or(|runner| runner == name);
    let mut rerun = still_owed(ledger, plan);
    let troubles = Troubles::of(ledger);
    for row in ledger.rows.iter().filter(|row| is_wanted(&row.runner)) {
        if !is_red(row) && !troubles.involve(row) {
            continue;
        }
        match row.kind {
            NodeKind::Container => rerun.add_container(&row.suite, &row.name),
            NodeKind::CaseOfACommand => {
                rerun.add_case(&row.suite, row.binary.as_deref().unwrap_or_default(), &row.name);
            }
            // Another runner may build other binaries.
            NodeKind::Case | NodeKind::Opaque if runner.is_none() => {
                rerun.add_test(&row.suite, &row.name, Namesake::ANY);
            }
            NodeKind::Case | NodeKind::Opaque => {
                let binary = row.binary.as_deref().map(str::to_owned);
                let variant = row.variant.as_deref().map(str::to_owned);
                rerun.add_test(&row.suite, &row.name, Namesake { binary, variant });
            }
        }
    }
    // Nobody knows the tests of a binary that is missing.
    for problem in ledger.problems.iter().filter(|problem| problem.kind == ProblemKind::Binary) {
        if let (Some(runner), Some(suite)) = (&problem.runner, &problem.suite)
            && is_wanted(runner)
        {
            rerun.add_suite(suite);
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

fn is_red(row: &Row) -> bool {
    row.status.is_failure() || row.status == Status::NotRun || row.is_a_failing_flake
}

/// What must run again though it ended in a pass.
#[derive(Default)]
struct Troubles<'a> {
    /// By runner, suite and binary. Some process of each went wrong, and no one test is known to
    /// be the cause.
    binaries: HashSet<(&'a str, &'a str, &'a str)>,
    /// By runner, suite and title, the tests that break a later one.
    culprits: HashSet<(&'a str, &'a str, &'a str)>,
    /// By runner, suite and number, the bundles in which a test is to run again.
    bundles: HashSet<(&'a str, &'a str, u32)>,
}

impl<'a> Troubles<'a> {
    fn of(ledger: &'a Ledger) -> Self {
        let mut troubles = Self::default();
        for Problem { runner, suite, binary, .. } in &ledger.problems {
            if let (Some(runner), Some(suite), Some(binary)) = (runner, suite, binary) {
                troubles.binaries.insert((runner, suite, binary));
            }
        }
        for row in ledger.rows.iter().filter(|row| is_red(row)) {
            troubles.bundles.extend(row.bundle.map(|bundle| (&*row.runner, &*row.suite, bundle)));
        }
        // A flake would pass by itself, so it takes its second chance in company.
        for flake in ledger.rows.iter().filter(|row| row.is_a_failing_flake) {
            let (runner, suite) = (&*flake.runner, &*flake.suite);
            if let Some(culprit) = &flake.after {
                troubles.culprits.insert((runner, suite, culprit));
            } else if flake.kind == NodeKind::Case {
                troubles.binaries.extend(flake.binary.as_deref().map(|own| (runner, suite, own)));
            }
        }
        troubles
    }

    fn involve(&self, row: &Row) -> bool {
        let (runner, suite, binary) = (&*row.runner, &*row.suite, row.binary.as_deref());
        let is_involved = row
            .bundle
            .is_some_and(|own| self.bundles.contains(&(runner, suite, own)))
            || self.binaries.contains(&(runner, suite, binary.unwrap_or_default()))
            || !self.culprits.is_empty() && self.culprits.contains(&(runner, suite, &row.title()));
        is_involved && !row.attempts.is_empty()
    }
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

/// Tests that were to run again in one job and did not, other than by the user's choice.
pub(super) fn problems(context: &Context, account: &Account) -> Vec<Problem> {
    let planned = context.job.suites.iter();
    let planned = planned.filter_map(|suite| Some((&*suite.name, suite.rules.rerun.as_ref()?)));
    // A suite whose entries are all excluded has their rows, and no place in the job.
    let has_rows = |(suite, _): &(&str, _)| account.rows.iter().any(|row| row.suite == *suite);
    let mut problems = Vec::new();
    for (suite, rerun) in planned.chain(context.plan.postponed.iter().filter(has_rows)) {
        let rows = account.rows.iter().chain(&account.commands);
        let missing = missing(rerun, &Vec::from_iter(rows.filter(|row| row.suite == suite)));
        if missing.is_empty() {
            continue;
        }
        let message = format!(
            "{}: {} that --failed was to run cannot be found here, or cannot run: {}",
            context.label(suite),
            counted(missing.len(), "test"),
            some_of(&missing, MOST_NAMED)
        );
        problems.push(context.problem(ProblemKind::Absent, message));
    }
    problems
}

fn missing<'a>(rerun: &'a SuiteRerun, rows: &[&Row]) -> Vec<&'a str> {
    let selected = rows.iter().filter(|row| row.rule.is_none());
    let selected: HashSet<&str> = selected.map(|row| &*row.name).collect();
    // The row of an excluded entry stands for its instances, and that of a suite for all its tests.
    let excluded = rows.iter().filter(|row| row.rule.is_some_and(Rule::is_of_a_selector));
    let excluded: HashSet<&str> = excluded.map(|row| &*row.name).collect();
    let is_missing = |name: &&str| {
        !selected.contains(name)
            && !entry_names(name).chain([WHOLE_SUITE]).any(|entry| excluded.contains(entry))
    };
    let run = rows.iter().filter(|row| !row.attempts.is_empty());
    let cases = run.flat_map(|command| rerun.cases_of(&command.name));
    rerun.names().chain(cases).filter(is_missing).collect()
}
