//! What changed between two sets of results.

use std::collections::{BTreeMap, BTreeSet};

use crate::ledger::{Difference, Ledger, Row};
use crate::model::{Identity, Signature, Sort, Status, lasting_name};

/// A ledger, or one runner's part of it.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub ledger: &'a Ledger,
    pub runner: Option<&'a str>,
}

/// Which rows are compared. The architecture and the tier may be just what the two differ in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    /// Empty where two runners are compared.
    runner: &'a str,
    suite: &'a str,
    binary: &'a str,
    name: String,
    variant: Option<&'a str>,
}

impl<'a> Side<'a> {
    fn rows(self) -> BTreeMap<Key<'a>, &'a Row> {
        let mut rows = BTreeMap::<Key, &Row>::new();
        let is_own = |row: &&Row| self.runner.is_none_or(|runner| runner == row.runner);
        for row in self.ledger.rows.iter().filter(is_own) {
            let key = Key {
                runner: if self.runner.is_some() { "" } else { &row.runner },
                suite: &row.suite,
                binary: row.binary.as_deref().unwrap_or_default(),
                name: lasting_name(&row.name).into_owned(),
                variant: row.variant.as_deref(),
            };
            let kept = rows.entry(key).or_insert(row);
            if row.status.is_failure() {
                *kept = row;
            }
        }
        rows
    }
}

/// By sort.
pub fn changes(from: Side, to: Side) -> Vec<Difference> {
    let (before, after) = (from.rows(), to.rows());
    let signature = |row: Option<&&Row>| {
        row.map_or(Signature::bare(Status::Absent), |row| row.result().signature())
    };
    let mut changes = Vec::new();
    for key in BTreeSet::from_iter(before.keys().chain(after.keys())) {
        let (old, new) = (before.get(key), after.get(key));
        let (old_result, new_result) = (signature(old), signature(new));
        let Some(sort) = Sort::of(&old_result, &new_result) else { continue };
        let known = new.iter().chain(&old).find_map(|row| row.identity.as_deref());
        let test = Identity {
            suite: key.suite.to_owned(),
            binary: key.binary.to_owned(),
            name: key.name.clone(),
            variant: key.variant.map(str::to_owned),
            ..known.cloned().unwrap_or_default()
        };
        let runner = to.runner.unwrap_or(key.runner);
        changes.push(Difference::new(sort, runner, test, old_result, new_result));
    }
    changes.sort_by_key(|change| change.sort);
    changes
}

pub fn is_worse(change: &Difference) -> bool {
    match change.sort {
        Sort::NewlyFailing | Sort::FailingInAnotherWay => true,
        Sort::NewlyFlaky => !change.from.is_failure(),
        Sort::NewlySkipped | Sort::Gone => change.from.ended_in_a_pass(),
        Sort::Fixed | Sort::Added => false,
    }
}
