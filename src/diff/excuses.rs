//! The failures that a change lets by, or lets by no longer.

use std::collections::BTreeMap;

use super::{Change, ChangeKind};
use crate::model::{Expectation, Identity, Quarantine, Runner};
use crate::plan::SuitePlan;
use crate::project::Project;

/// `base` is `None` for a suite that is new on the runner.
pub fn of_quarantine(runner: &Runner, base: Option<&SuitePlan>, head: &SuitePlan) -> Vec<Change> {
    let before = base.map(|base| in_force(base, runner)).unwrap_or_default();
    let after = in_force(head, runner);
    let change = |item: &Quarantine, kind, detail: String| Change {
        detail: Some(detail),
        ..Change::new(&runner.name, &head.name, &item.tests.to_string(), kind)
    };
    let mut changes = Vec::new();
    for item in after.iter().filter(|item| !before.iter().any(|old| includes(old, item))) {
        let excused = change(item, ChangeKind::Excused, format!("quarantine: {}", item.reason));
        changes.push(Change { location: Some(item.location.clone()), ..excused });
    }
    for item in before.iter().filter(|item| after.iter().all(|new| new.tests != item.tests)) {
        changes.push(change(item, ChangeKind::Unexcused, "quarantine".to_owned()));
    }
    changes
}

fn in_force<'a>(suite: &'a SuitePlan, runner: &Runner) -> Vec<&'a Quarantine> {
    suite.excuses.quarantine.iter().filter(|item| !item.expired && item.may_hold(runner)).collect()
}

/// Whether `wide` excuses all that `narrow` does, for as long.
fn includes(wide: &Quarantine, narrow: &Quarantine) -> bool {
    let has_its_targets = match (&wide.targets, &narrow.targets) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(wide), Some(narrow)) => narrow.iter().all(|target| wide.contains(target)),
    };
    wide.tests == narrow.tests
        && has_its_targets
        && (wide.card.is_none() || wide.card == narrow.card)
        && wide.until.is_none_or(|end| narrow.until.is_some_and(|own| own <= end))
}

pub fn of_expected(runner: &str, base: Option<&Project>, head: &Project) -> Vec<Change> {
    let lines = |project: &Project| {
        BTreeMap::from_iter(project.expected(runner).map(|line| (line.test.clone(), line)))
    };
    let (before, after) = (base.map(lines).unwrap_or_default(), lines(head));
    let change = |test: &Identity, line: &Expectation, kind| Change {
        detail: Some(format!("expected as {}", line.result)),
        ..Change::new(runner, &test.suite, &test.title(), kind)
    };
    let mut changes = Vec::new();
    for (test, line) in &after {
        if before.get(test).is_none_or(|old| old.result != line.result) {
            let location = Some(line.location.clone());
            changes.push(Change { location, ..change(test, line, ChangeKind::Excused) });
        }
    }
    for (test, line) in before.iter().filter(|(test, _)| !after.contains_key(test)) {
        changes.push(change(test, line, ChangeKind::Unexcused));
    }
    changes
}
