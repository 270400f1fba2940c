//! Rows for the cases that a command has reported. The command is what runs and is retried, and
//! each case is judged by its results in those attempts.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::journal::Attempt;
use crate::ledger::row::{Nature, Record, Row};
use crate::model::{Detail, Outcome, Policy, Reason, ReportedCase};

#[derive(Default)]
struct Tries<'a> {
    attempts: Vec<Attempt>,
    excluded: Option<&'a Reason>,
}

/// `blank` is the command's row before it has a result.
pub fn rows(blank: &Row, record: &Record, policy: Policy) -> Vec<Row> {
    // By name, and by which one it is of the cases of that name.
    let mut all = IndexMap::<(&str, usize), Tries>::new();
    for (number, &attempt) in (1..).zip(record.attempts) {
        // One that was cut short has been made again, by `--resume`.
        if attempt.outcome == Outcome::NotRun && number < record.attempts.len() {
            continue;
        }
        let Some(detail) = attempt.detail.as_deref() else { continue };
        let mut ordinals = HashMap::<&str, usize>::new();
        for case in &detail.cases {
            let ordinal = ordinals.entry(&case.name).or_default();
            *ordinal += 1;
            let tries = all.entry((&case.name, *ordinal)).or_default();
            tries.attempts.push(attempt_at(case, attempt, detail));
            tries.excluded = case.excluded.as_ref();
        }
    }
    let mut rows = Vec::with_capacity(all.len());
    for (&(name, ordinal), tries) in &all {
        let row = Row {
            binary: Some(blank.name.clone()),
            name: name.into(),
            variant: all.contains_key(&(name, 2)).then(|| ordinal.to_string().into()),
            nature: Nature::CaseOfACommand,
            ..blank.clone()
        };
        let attempts = &Vec::from_iter(&tries.attempts);
        rows.push(match tries.excluded {
            Some(reason) => row.exclude(reason),
            None => row.judge(
                &Record { attempts, replays: &[], blame: None, binary_is_to_blame: false },
                policy,
            ),
        });
    }
    rows
}

/// Whether the cases' rows can take the place of their command's. One of them must have its status,
/// so that the verdict is at least as bad without it.
pub fn can_replace(cases: &[Row], command: &Row) -> bool {
    let fails_by_itself = command
        .failure
        .as_ref()
        .is_some_and(|failure| failure.fails_by_itself || !failure.besides.is_empty());
    let hides_nothing = |case: &Row| case.excused.is_none() || !fails_by_itself;
    cases.iter().any(|case| case.status == command.status && hides_nothing(case))
}

fn attempt_at(case: &ReportedCase, command: &Attempt, of_command: &Detail) -> Attempt {
    let mut detail = case.detail.clone();
    if !case.outcome.went_well() {
        detail.reproduce.clone_from(&of_command.reproduce);
        detail.log.clone_from(&of_command.log);
    }
    Attempt {
        suite: command.suite.clone(),
        binary: command.name.clone(),
        name: (&case.name).into(),
        variant: None,
        outcome: case.outcome,
        duration_s: case.duration_s.unwrap_or_default(),
        devices: command.devices.clone(),
        detail: Some(detail.into()),
        profile: None,
        ..*command
    }
}
