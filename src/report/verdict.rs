//! The one line that stands for a whole ledger.

use crate::ledger::{Ledger, Row};
use crate::model::{Rule, Status, Verdict, counted};

/// These are counted only if there are any.
const BAD: [Status; 4] = [Status::Failed, Status::Crashed, Status::TimedOut, Status::NotRun];
const ALWAYS_COUNTED: [Status; 4] =
    [Status::Passed, Status::Skipped, Status::Absent, Status::Flaky];

/// Such as `failed: 2 failed, 40 passed, 1 skipped, 0 absent, 0 flaky`.
pub fn verdict_line(ledger: &Ledger) -> String {
    let mut counts = Vec::new();
    for status in BAD.into_iter().chain(ALWAYS_COUNTED).chain([Status::Excluded]) {
        let count = ledger.counts.get(status);
        if count > 0 || ALWAYS_COUNTED.contains(&status) {
            counts.push(format!("{count} {status}"));
        }
    }
    let mut line = format!("{}: {}", ledger.verdict, counts.join(", "));
    let lacked_gpus = ledger.rows.iter().filter(|row| row.rule == Some(Rule::Gpus)).count();
    if lacked_gpus > 0 {
        line += &format!(" ({lacked_gpus} for lack of GPUs)");
    }
    line + &remark(ledger)
}

/// Explains a verdict that the counts alone would not.
fn remark(ledger: &Ledger) -> String {
    if ledger.policy.seeks_disabled {
        return " (an audit of disabled tests)".to_owned();
    }
    let selects_nothing = ledger.choice.as_ref().is_some_and(|choice| choice.selected.is_empty());
    if selects_nothing && ledger.verdict == Verdict::Passed {
        return " (the change affects no suite)".to_owned();
    }
    let is_bad = |row: &Row| BAD.contains(&row.status);
    if ledger.verdict == Verdict::Passed {
        if ledger.rows.iter().any(is_bad) || !ledger.problems.is_empty() {
            return " (trouble only on runners that are not required)".to_owned();
        }
    } else if !ledger.rows.iter().any(|row| row.gating && is_bad(row)) {
        let problems = ledger.problems.iter().filter(|problem| problem.gating).count();
        return format!(", and {}", counted(problems, "problem"));
    }
    String::new()
}
