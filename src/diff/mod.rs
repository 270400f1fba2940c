//! What a change does to coverage, runner by runner: its effect, however the files are worded.

mod coverage;
pub mod git;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::coverage::{Coverage, Hole, State};
use crate::model::{Location, Names, counted};
use crate::plan::Inputs;

#[derive(Debug, Serialize, Deserialize)]
pub struct Change {
    pub runner: String,
    pub suite: String,
    /// A test, or a pattern where only binaries know the names.
    pub name: String,
    pub change: ChangeKind,
    pub detail: Option<String>,
    /// In the head, where it has a line for this.
    #[serde(flatten)]
    pub location: Option<Location>,
}

/// Ordered by how much a reviewer needs to see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    Disabled,
    Removed,
    Level,
    Enabled,
    Added,
}

impl ChangeKind {
    /// Such as `turns off 3 tests`.
    pub fn describe(self, tests: usize) -> String {
        let verb = match self {
            Self::Disabled => "turns off",
            Self::Removed => "removes",
            Self::Level => "changes the level of",
            Self::Enabled => "turns on",
            Self::Added => "adds",
        };
        format!("{verb} {}", counted(tests, "test"))
    }
}

/// With no `base`, everything is new.
pub fn diff(base: Option<&Inputs>, head: &Inputs) -> Vec<Change> {
    let (base, head) = (base.map(Coverage::of).unwrap_or_default(), Coverage::of(head));
    let nothing = Coverage::default();
    let mut changes = Vec::new();
    for key @ (runner, suite) in BTreeSet::from_iter(base.keys().chain(head.keys())) {
        let (before, after) =
            (base.get(key).unwrap_or(&nothing), head.get(key).unwrap_or(&nothing));
        let mut push = |name: &str, change, detail, location| {
            let (runner, suite, name) = (runner.clone(), suite.clone(), name.to_owned());
            changes.push(Change { runner, suite, name, change, detail, location });
        };
        for name in BTreeSet::from_iter(before.tests.keys().chain(after.tests.keys())) {
            let (old, new) = (before.tests.get(name), after.tests.get(name));
            let (change, detail) = match (old.map(|it| &it.0), new.map(|it| &it.0)) {
                (None, Some(State::On(_))) => (ChangeKind::Added, None),
                (Some(State::On(_)), None) => (ChangeKind::Removed, None),
                (Some(State::On(_)), Some(State::Off(why))) => (ChangeKind::Disabled, why.clone()),
                (Some(State::Off(_)), Some(State::On(_))) => (ChangeKind::Enabled, None),
                (Some(State::On(old)), Some(State::On(new))) if old != new => {
                    (ChangeKind::Level, Some(format!("{old} → {new}")))
                }
                _ => continue,
            };
            push(name, change, detail, new.and_then(|it| it.1.clone()));
        }
        if before.runs() && after.runs() {
            for (name, scopes, location) in uncovered(after, before) {
                push(&name, ChangeKind::Disabled, scopes, location);
            }
            for (name, scopes, _) in uncovered(before, after) {
                push(&name, ChangeKind::Enabled, scopes, None);
            }
        }
    }
    changes.sort_by(|a, b| (&a.runner, a.change).cmp(&(&b.runner, b.change)));
    changes
}

/// What the holes of `ours` turn off and those of `theirs` do not, with where that holds.
fn uncovered(
    ours: &Coverage,
    theirs: &Coverage,
) -> Vec<(String, Option<String>, Option<Location>)> {
    let mut found = indexmap::IndexMap::<String, (BTreeSet<&str>, _)>::new();
    for (at, hole) in ours.holes.iter().enumerate() {
        // A test that is off or gone on the other side already has its own change.
        if !matches!(theirs.tests.get(&hole.names.to_string()), Some((State::On(_), _)))
            && ours.tests.contains_key(&hole.names.to_string())
        {
            continue;
        }
        let others = theirs.holes.iter().chain(&ours.holes[..at]);
        let others = others.filter(|other| other.scope.is_empty() || other.scope == hole.scope);
        let parts = others.fold(vec![hole.names.clone()], |parts, Hole { names, .. }| {
            parts.into_iter().flat_map(|part| subtract(part, names)).collect()
        });
        for part in parts {
            let entry =
                found.entry(part.to_string()).or_insert((BTreeSet::new(), hole.location.clone()));
            entry.0.insert(&hole.scope);
        }
    }
    let describe = |scopes: BTreeSet<&str>| {
        Some(Vec::from_iter(scopes).join("; ")).filter(|it| !it.is_empty())
    };
    found.into_iter().map(|(name, (scopes, location))| (name, describe(scopes), location)).collect()
}

fn subtract(names: Names, other: &Names) -> Vec<Names> {
    match (&names, other) {
        (
            Names::Subtests { test, first, last },
            Names::Subtests { test: same, first: from, last: to },
        ) if test == same => {
            let below = from.checked_sub(1).map(|end| (*first, end.min(*last)));
            let above = to.checked_add(1).map(|start| (start.max(*first), *last));
            let parts = below.into_iter().chain(above).filter(|(first, last)| first <= last);
            parts.map(|(first, last)| Names::Subtests { test: test.clone(), first, last }).collect()
        }
        // A pattern that matches another's very text matches all that the other does.
        _ if other.covers(&names.to_string()) => Vec::new(),
        _ => vec![names],
    }
}
