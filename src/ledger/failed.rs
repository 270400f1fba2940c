//! What of a ledger `--failed` is to run again.

use std::collections::HashSet;

use super::problem::{Problem, ProblemKind};
use super::row::Row;
use super::whole::Ledger;
use crate::model::{Excuse, NodeKind, Status, holds_an_address};
use crate::plan::Plan;
use crate::select::{Rerun, RerunTest};

/// The tests that kept a run from being green, on one runner or on any.
pub fn to_run_again(ledger: &Ledger, plan: &Plan, runner: Option<&str>) -> Rerun {
    let is_wanted = |name: &str| runner.is_none_or(|runner| runner == name);
    let mut rerun = still_owed(ledger, plan);
    let troubles = Troubles::of(ledger);
    for row in ledger.rows.iter().filter(|row| is_wanted(&row.runner)) {
        if !is_red(row) && !troubles.involve(row) {
            continue;
        }
        if let Some(function) = function_in_its_place(row, plan) {
            rerun.push(RerunTest::container(&row.suite, function));
            continue;
        }
        let which = match row.kind {
            NodeKind::CaseOfACommand => [row.binary.as_deref(), None],
            // Another runner may build other binaries.
            NodeKind::Case | NodeKind::Opaque if runner.is_some() => {
                [row.binary.as_deref(), row.variant.as_deref()]
            }
            NodeKind::Case | NodeKind::Opaque | NodeKind::Container => [None, None],
        };
        let [binary, variant] = which.map(|part| part.map(str::to_owned));
        let (suite, name) = (row.suite.to_string(), row.name.to_string());
        rerun.push(RerunTest { suite, name, kind: row.kind, binary, variant });
    }
    // Nobody knows the tests of a binary that is missing.
    for problem in ledger.problems.iter().filter(|problem| problem.kind == ProblemKind::Binary) {
        if let (Some(runner), Some(suite)) = (&problem.runner, &problem.suite)
            && is_wanted(runner)
        {
            rerun.push(RerunTest::whole_suite(suite));
        }
    }

    // A suite that no shard listed has no rows.
    let with_rows: HashSet<_> = ledger.rows.iter().map(|row| (&*row.runner, &*row.suite)).collect();
    for job in plan.jobs.iter().filter(|job| is_wanted(&job.runner.name)) {
        for suite in job.suites.iter().filter(|suite| suite.rules.discover) {
            if !with_rows.contains(&(&*job.runner.name, &*suite.name)) {
                rerun.push(RerunTest::whole_suite(&suite.name));
            }
        }
    }
    rerun.into()
}

/// For an instance whose name changes from run to run.
fn function_in_its_place<'r>(row: &'r Row, plan: &Plan) -> Option<&'r str> {
    let was_renamed = row.failure.as_ref().is_some_and(|failure| failure.was_renamed);
    if !was_renamed && !holds_an_address(&row.name) {
        return None;
    }
    let suite = plan.suites().find(|suite| suite.name == *row.suite)?;
    (suite.kind.function_of)(&row.name)
}

fn is_red(row: &Row) -> bool {
    let has_failed = row.status.is_failure() && row.excused != Some(Excuse::Expected);
    has_failed || row.status == Status::NotRun || row.is_a_failing_flake || row.is_unexpected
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
        // These may pass by themselves, so they take their second chance in company.
        let needs_company =
            |row: &&Row| row.is_a_failing_flake || row.is_unconfirmed && is_red(row);
        for row in ledger.rows.iter().filter(needs_company) {
            let (runner, suite) = (&*row.runner, &*row.suite);
            if let Some(culprit) = &row.after {
                troubles.culprits.insert((runner, suite, culprit));
            } else if row.kind == NodeKind::Case {
                troubles.binaries.extend(row.binary.as_deref().map(|own| (runner, suite, own)));
            }
        }
        troubles
    }

    fn involve(&self, row: &Row) -> bool {
        let runner = &*row.runner;
        let suite = &*row.suite;
        let binary = row.binary.as_deref();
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
fn still_owed(ledger: &Ledger, plan: &Plan) -> Vec<RerunTest> {
    let mut owed = Vec::from(plan.postponed.clone());
    for suite in plan.suites() {
        let Some(earlier) = &suite.rules.rerun else { continue };
        let rows = ledger.rows.iter().chain(&ledger.commands).filter(|row| row.suite == suite.name);
        let run = rows.filter(|row| !row.attempts.is_empty());
        let run: HashSet<&str> = run.map(|row| &*row.name).collect();
        let tests = earlier.iter().filter(|test| test.kind != NodeKind::Container);
        owed.extend(tests.filter(|test| !run.contains(&*test.name)).cloned());
    }
    owed
}
