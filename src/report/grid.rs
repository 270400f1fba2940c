//! Counts by runner and suite.

use indexmap::IndexMap;

use crate::ledger::{Counts, Ledger, Row};
use crate::model::Status;

/// Beyond this many, a runner's suites in which nothing went wrong share one line.
const MOST_LINES: usize = 16;

pub struct Grid<'a> {
    pub columns: Vec<Status>,
    pub lines: Vec<GridLine<'a>>,
}

pub struct GridLine<'a> {
    pub runner: &'a str,
    pub suites: Vec<&'a str>,
    pub is_required: bool,
    pub counts: Counts,
}

impl<'a> Grid<'a> {
    pub fn of(ledger: &'a Ledger) -> Self {
        let mut by_suite = IndexMap::<(&str, &str), Vec<&Row>>::new();
        for row in &ledger.rows {
            by_suite.entry((&row.runner, &row.suite)).or_default().push(row);
        }
        // Those have one sentence for all runners.
        if let Some(choice) = &ledger.choice {
            by_suite.retain(|(_, suite), _| !choice.left_out.contains(*suite));
        }
        let is_crowded = by_suite.len() > MOST_LINES;
        let mut lines = Vec::<GridLine>::new();
        for ((runner, suite), rows) in by_suite {
            let is_required = rows.iter().any(|row| row.is_required);
            let line =
                GridLine { runner, suites: vec![suite], is_required, counts: Counts::of(rows) };
            match lines.iter_mut().find(|other| is_crowded && other.may_take_in(&line)) {
                Some(other) => {
                    other.suites.push(suite);
                    other.counts.add(&line.counts);
                }
                None => lines.push(line),
            }
        }
        let has_column = |&status: &Status| {
            matches!(status, Status::Passed | Status::Failed | Status::Skipped)
                || ledger.counts.get(status) > 0
        };
        Self { columns: Status::ALL.into_iter().filter(has_column).collect(), lines }
    }
}

impl GridLine<'_> {
    fn may_take_in(&self, other: &Self) -> bool {
        let did_not_run = |line: &Self| line.counts.get(Status::NotRun) > 0;
        self.runner == other.runner
            && self.is_required == other.is_required
            && !self.has_failures()
            && !other.has_failures()
            && did_not_run(self) == did_not_run(other)
    }

    fn has_failures(&self) -> bool {
        Status::ALL.into_iter().any(|status| status.is_failure() && self.counts.get(status) > 0)
    }
}
