//! Comparing what two versions turn off by pattern, or inside an entry.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::coverage::{Coverage, Hole, Test};
use crate::model::{Names, Reason};

/// Tests that one version turns off and the other does not.
pub struct Part<'a> {
    pub name: String,
    pub reason: &'a Reason,
    scopes: BTreeSet<&'a str>,
}

impl Part<'_> {
    /// Where that holds, unless it does everywhere.
    pub fn scopes(&self) -> Option<String> {
        if self.scopes.contains("") {
            return None;
        }
        Some(Vec::from_iter(self.scopes.iter().copied()).join("; "))
    }

    /// Its scopes, and the reason that it is turned off.
    pub fn scopes_and_remark(&self) -> Option<String> {
        match (self.scopes(), &self.reason.remark) {
            (Some(scopes), Some(remark)) => Some(format!("{scopes}: {remark}")),
            (scopes, remark) => scopes.or(remark.clone()),
        }
    }
}

pub fn only_in<'a>(ours: &'a Coverage, theirs: &Coverage) -> Vec<Part<'a>> {
    let mut found = IndexMap::<String, Part>::new();
    for (position, hole) in ours.holes.iter().enumerate() {
        let name = hole.names.to_string();
        // A test that is off or gone on the other side already has its own change.
        if ours.tests.contains_key(&name) && !theirs.tests.get(&name).is_some_and(Test::runs) {
            continue;
        }
        let mut left = vec![hole.names.clone()];
        for other in theirs.holes.iter().chain(&ours.holes[..position]) {
            if spans(other, hole) {
                left = left.into_iter().flat_map(|names| subtract(names, &other.names)).collect();
            }
        }
        for name in left.iter().map(Names::to_string) {
            let new = Part { name: name.clone(), reason: &hole.reason, scopes: BTreeSet::new() };
            found.entry(name).or_insert(new).scopes.insert(&hole.scope);
        }
    }
    found.into_values().collect()
}

/// Whether `wide` holds wherever `narrow` does.
fn spans(wide: &Hole, narrow: &Hole) -> bool {
    match narrow.scope.strip_prefix(&wide.scope) {
        Some(rest) => wide.scope.is_empty() || rest.is_empty() || rest.starts_with(" on "),
        None => false,
    }
}

fn subtract(names: Names, other: &Names) -> Vec<Names> {
    if let Names::Subtests { test, first, last } = &names
        && let Names::Subtests { test: other_test, first: from, last: to } = other
        && test == other_test
    {
        let range = |first, last| Names::Subtests { test: test.clone(), first, last };
        let mut left = Vec::new();
        if first < from {
            left.push(range(*first, (from - 1).min(*last)));
        }
        if to < last {
            left.push(range((to + 1).max(*first), *last));
        }
        return left;
    }
    // A pattern that matches another's very text matches all that the other does.
    if other.covers(&names.to_string()) { Vec::new() } else { vec![names] }
}
