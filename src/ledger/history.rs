//! What history says about a suite's rows, and the `flaky` policy.

use std::collections::HashSet;

use super::account::Account;
use super::context::Context;
use super::findings::Vanished;
use super::precedent::Precedent;
use super::problem::ProblemKind;
use super::row::Row;
use crate::model::{FlakyPolicy, Status, counted};
use crate::plan::{Standing, SuiteListings};

pub fn flakes(context: &Context, suite: &str, policy: FlakyPolicy, rows: &[Row]) -> Account {
    let flaky: Vec<&Row> = rows.iter().filter(|row| row.status == Status::Flaky).collect();
    let new = flaky.iter().filter(|row| row.precedent.as_deref() == Some(&Precedent::New)).count();
    let has_history = context.history.suite(&context.runner().name, suite).is_some();
    let label = context.label(suite);
    let mut account = Account::default();
    match policy {
        FlakyPolicy::Fail if !flaky.is_empty() => {
            let tests = counted(flaky.len(), "flaky test");
            let message = format!("{label}: {tests}, and `flaky: fail` is set");
            account.problems.push(context.problem(ProblemKind::Flaky, message));
        }
        FlakyPolicy::FailNew if new > 0 => {
            let tests = counted(new, "newly flaky test");
            let message = format!("{label}: {tests}, and `flaky: fail-new` is set");
            account.problems.push(context.problem(ProblemKind::Flaky, message));
        }
        FlakyPolicy::FailNew if !flaky.is_empty() && !has_history => account.notes.push(format!(
            "{label}: `flaky: fail-new` only warns, as there is no history to tell new flakes from old"
        )),
        _ => {}
    }
    account
}

pub fn vanished(context: &Context, listed: &SuiteListings, rows: &[Row]) -> Vec<Vanished> {
    let (runner, suite) = (&context.runner().name, &listed.roster.suite.name);
    let Some(history) = context.history.suite(runner, suite) else { return Vec::new() };
    let tests = listed.listings.iter().flat_map(|listing| &listing.tests);
    let names: HashSet<&str> = tests.map(|test| &*test.name).collect();
    let is_partial = listed.listings.iter().any(|listing| listing.is_partial());
    let skipped = rows.iter().filter(|row| row.status == Status::Skipped);
    let skipped: HashSet<&str> = skipped.map(|row| &*row.name).collect();

    let mut vanished = Vec::new();
    for (name, past) in &history.tests {
        if !past.latest().is_some_and(|status| status.ended_in_a_pass() || status.is_failure()) {
            continue;
        }
        let is_excluded = matches!(listed.roster.standing(name), Some(Standing::Excluded(_)));
        let status = if skipped.contains(&**name) {
            Status::Skipped
        } else if is_excluded || is_partial || names.contains(&**name) {
            continue;
        } else {
            Status::Absent
        };
        let (runner, suite, name) = (runner.clone(), suite.clone(), name.clone());
        vanished.push(Vanished { runner, suite, name, status });
    }
    vanished
}
