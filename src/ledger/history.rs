//! What history says about a suite's rows.

use std::collections::HashSet;

use super::context::Context;
use super::findings::{Trend, Vanished};
use super::row::Row;
use crate::model::{Past, Status};
use crate::plan::PlannedEntry;
use crate::resolve::SuiteList;

/// `commands` are those whose cases are among the `rows`.
pub fn vanished(
    context: &Context,
    listed: &SuiteList,
    rows: &[Row],
    commands: &[Row],
) -> Vec<Vanished> {
    let runner = &context.runner().name;
    let suite = &listed.suite.name;
    let Some(history) = context.history.suite(runner, suite) else { return Vec::new() };
    let ran = history.tests.iter().filter(|(_, past)| ran_last_time(past));
    let mut unlisted: HashSet<&str> = ran.clone().map(|(name, _)| &**name).collect();
    let function_of = listed.suite.kind.function_of;
    let mut functions = HashSet::new();
    let mut with_cases = 0;
    for test in listed.tests() {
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
    let is_partial = listed.suite.lists_by_tier
        || commands.len() < with_cases
        || listed.listings().any(|listing| listing.is_partial());
    let skipped = rows.iter().filter(|row| row.status == Status::Skipped);
    let skipped: HashSet<&str> = skipped.map(|row| &*row.name).collect();

    let mut vanished = Vec::new();
    for (name, _) in ran {
        let is_excluded = matches!(listed.entries.of(name), Some(PlannedEntry::Excluded(_)));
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

/// For each of the rows' measurements that has a baseline from comparable hardware.
pub fn trends(context: &Context, suite: &str, rows: &[Row]) -> Vec<Trend> {
    let Some(history) = context.history.suite(&context.runner().name, suite) else {
        return Vec::new();
    };
    let mut trends = Vec::new();
    for row in rows {
        let Some(measured) = &row.measured else { continue };
        for metric in &measured.metrics {
            if let Some(baseline) = history.baseline(&row.name, metric, &measured.hardware)
                && baseline.hardware.obstacles(&measured.hardware).is_empty()
            {
                trends.push(Trend {
                    runner: row.runner.clone(),
                    test: row.name.clone(),
                    metric: metric.in_unit(&baseline.unit).unwrap_or(metric.clone()),
                    earlier: baseline.values.clone(),
                });
            }
        }
    }
    trends
}

fn ran_last_time(past: &Past) -> bool {
    past.latest().is_some_and(|status| status.ended_in_a_pass() || status.is_failure())
}
