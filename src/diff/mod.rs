//! What a change does to coverage, runner by runner: its effect, however the files are worded.

mod coverage;
pub mod git;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::coverage::{Coverage, Hole, State};
use crate::model::{Levels, Location, Names, counted};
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
            let (change, detail) = match (before.state(name), after.state(name)) {
                (None, Some(State::On { .. })) => (ChangeKind::Added, None),
                (Some(State::On { .. }), None) => (ChangeKind::Removed, None),
                (Some(State::On { .. }), Some(State::Off(why))) => (ChangeKind::Disabled, why),
                (Some(State::Off(_)), Some(State::On { .. })) => (ChangeKind::Enabled, None),
                (Some(old), Some(new)) => match moved(&old, &new, &before.tiers) {
                    None => continue,
                    detail => (ChangeKind::Level, detail),
                },
                _ => continue,
            };
            push(name, change, detail, after.tests.get(name).and_then(|it| it.1.clone()));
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

/// How a test's levels and tiers changed. Joining a tier that is itself new is not worth a line.
fn moved(old: &State, new: &State, old_tiers: &BTreeSet<String>) -> Option<String> {
    let (State::On { levels: from, tiers: before }, State::On { levels: to, tiers: after }) =
        (old, new)
    else {
        return None;
    };
    let spell = |levels: &Option<Levels>| levels.map_or("any".to_owned(), |it| it.to_string());
    let levels = (from != to).then(|| format!("level {} → {}", spell(from), spell(to)));
    let left = before.difference(after).map(|tier| format!("leaves {tier}"));
    let joined = after.difference(before).filter(|tier| old_tiers.contains(*tier));
    let parts = levels.into_iter().chain(left).chain(joined.map(|tier| format!("joins {tier}")));
    parts.reduce(|all, part| format!("{all}; {part}"))
}

/// What the holes of `ours` turn off and those of `theirs` do not, with where that holds.
fn uncovered(
    ours: &Coverage,
    theirs: &Coverage,
) -> Vec<(String, Option<String>, Option<Location>)> {
    let mut found = indexmap::IndexMap::<String, (BTreeSet<&str>, _)>::new();
    for (at, hole) in ours.holes.iter().enumerate() {
        // A test that is off or gone on the other side already has its own change.
        if !matches!(theirs.tests.get(&hole.names.to_string()), Some((State::On { .. }, _)))
            && ours.tests.contains_key(&hole.names.to_string())
        {
            continue;
        }
        let others = theirs.holes.iter().chain(&ours.holes[..at]);
        let others = others.filter(|other| other.spans(hole));
        let parts = others.fold(vec![hole.names.clone()], |parts, Hole { names, .. }| {
            parts.into_iter().flat_map(|part| subtract(part, names)).collect()
        });
        for part in parts {
            let entry =
                found.entry(part.to_string()).or_insert((BTreeSet::new(), hole.location.clone()));
            entry.0.insert(&hole.scope);
        }
    }
    let describe =
        |scopes: BTreeSet<&str>| (!scopes.contains("")).then(|| Vec::from_iter(scopes).join("; "));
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
