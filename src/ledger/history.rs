//! What history says about a suite's rows, and the `flaky` policy.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::account::Account;
use super::context::Context;
use super::findings::Vanished;
use super::precedent::Precedent;
use super::problem::ProblemKind;
use super::row::Row;
use crate::journal::Results;
use crate::model::{FlakyPolicy, Outcome, Past, PastTest, Status, counted};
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

/// `commands` are those whose cases are among the `rows`.
pub fn vanished(
    context: &Context,
    listed: &SuiteListings,
    rows: &[Row],
    commands: &[Row],
) -> Vec<Vanished> {
    let (runner, suite) = (&context.runner().name, &listed.roster.suite.name);
    let Some(history) = context.history.suite(runner, suite) else { return Vec::new() };
    let ran = history.tests.iter().filter(|(_, past)| ran_last_time(past));
    let mut unlisted: HashSet<&str> = ran.clone().map(|(name, _)| &**name).collect();
    let function_of = listed.roster.suite.kind.function_of;
    let (mut functions, mut with_cases) = (HashSet::new(), 0);
    for test in listed.listings.iter().flat_map(|listing| &listing.tests) {
        unlisted.remove(&*test.name);
        functions.extend(function_of(&test.name));
        with_cases += usize::from(test.reports_cases);
    }
    unlisted.retain(|name| function_of(name).is_none_or(|function| !functions.contains(function)));
    if with_cases > 0 {
        for row in rows {
            unlisted.remove(&*row.name);
        }
    }
    let is_partial = listed.roster.suite.lists_by_tier
        || commands.len() < with_cases
        || listed.listings.iter().any(|listing| listing.is_partial());
    let skipped = rows.iter().filter(|row| row.status == Status::Skipped);
    let skipped: HashSet<&str> = skipped.map(|row| &*row.name).collect();

    let mut vanished = Vec::new();
    for (name, _) in ran {
        let is_excluded = matches!(listed.roster.standing(name), Some(Standing::Excluded(_)));
        let status = if skipped.contains(&**name) {
            Status::Skipped
        } else if unlisted.contains(&**name) && !is_excluded && !is_partial {
            Status::Absent
        } else {
            continue;
        };
        let (runner, suite, name) = (runner.clone(), suite.clone(), name.clone());
        vanished.push(Vanished { runner, suite, name, status });
    }
    vanished
}

fn ran_last_time(past: &Past) -> bool {
    past.latest().is_some_and(|status| status.ended_in_a_pass() || status.is_failure())
}

/// Which tests' pasts can change the ledger of some results. Of a million, only a few need be loaded.
pub struct PastsThatMatter<'a> {
    /// By runner and suite, the tests that are listed and never skipped.
    present: HashMap<(&'a str, &'a str), HashSet<&'a str>>,
}

impl<'a> PastsThatMatter<'a> {
    pub fn to(results: &'a Results) -> Self {
        let mut present = HashMap::<_, HashSet<&str>>::new();
        let mut seen = HashSet::new();
        for journal in &results.journals {
            let runner = &*journal.header.job.runner;
            for listing in &journal.session.listings {
                if seen.insert((runner, Arc::as_ptr(listing))) {
                    let names = present.entry((runner, &*listing.suite)).or_default();
                    names.extend(listing.tests.iter().map(|test| &*test.name));
                }
            }
        }
        for journal in &results.journals {
            let attempts = journal.facts.attempts.iter();
            for skip in attempts.filter(|attempt| attempt.outcome == Outcome::Skipped) {
                if let Some(names) = present.get_mut(&(&*journal.header.job.runner, &*skip.suite)) {
                    names.remove(&*skip.name);
                }
            }
        }
        Self { present }
    }

    pub fn include(&self, test: &PastTest) -> bool {
        let names = self.present.get(&(test.runner, test.suite));
        let may_have_vanished =
            ran_last_time(test.past) && names.is_some_and(|names| !names.contains(test.name));
        may_have_vanished || Precedent::of(Some(test.past)) != Precedent::New
    }
}
