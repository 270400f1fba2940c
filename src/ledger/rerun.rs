//! Whether a run under `--failed` found all that it was to run.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::account::Account;
use super::context::Context;
use super::problem::{Problem, ProblemKind};
use super::row::Row;
use crate::model::{NodeKind, Rule, counted, entry_names, some_of};
use crate::select::{RerunTest, WHOLE_SUITE};

const MOST_NAMED: usize = 5;

/// Tests that were to run again in one job and did not, other than by the user's choice.
pub(super) fn problems(context: &Context, account: &Account) -> Vec<Problem> {
    let planned = context.job.suites.iter();
    let planned = planned.filter_map(|suite| Some((&*suite.name, suite.rules.rerun.as_ref()?)));
    // A suite whose entries are all excluded has their rows, and no place in the job.
    let mut postponed = context.plan.postponed.suites();
    postponed.retain(|suite| account.rows.iter().any(|row| row.suite == *suite));
    let mut problems = Vec::new();
    for (suite, rerun) in
        planned.chain(postponed.into_iter().map(|suite| (suite, &context.plan.postponed)))
    {
        let wanted = rerun.iter().filter(|test| test.suite == suite);
        let rows = account.rows.iter().chain(&account.commands);
        let missing = missing(wanted, &Vec::from_iter(rows.filter(|row| row.suite == suite)));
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

fn missing<'a>(wanted: impl Iterator<Item = &'a RerunTest>, rows: &[&Row]) -> IndexSet<&'a String> {
    let selected = rows.iter().filter(|row| row.rule.is_none());
    let selected: HashSet<&str> = selected.map(|row| &*row.name).collect();
    // The row of an excluded entry stands for its instances, and that of a suite for all its tests.
    let excluded = rows.iter().filter(|row| row.rule.is_some_and(Rule::is_of_a_selector));
    let excluded: HashSet<&str> = excluded.map(|row| &*row.name).collect();
    let is_missing = |name: &str| {
        !selected.contains(name)
            && !entry_names(name).chain([WHOLE_SUITE]).any(|entry| excluded.contains(entry))
    };
    let run = rows.iter().filter(|row| !row.attempts.is_empty());
    let run: HashSet<&str> = run.map(|row| &*row.name).collect();
    let mut missing = IndexSet::new();
    for test in wanted.filter(|test| test.kind != NodeKind::Container) {
        let name = match &test.binary {
            Some(command) if test.kind == NodeKind::CaseOfACommand && !run.contains(&**command) => {
                command
            }
            _ => &test.name,
        };
        if is_missing(name) {
            missing.insert(name);
        }
    }
    missing
}
