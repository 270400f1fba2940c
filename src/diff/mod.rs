//! What a change does to coverage, runner by runner: its effect, however the files are worded.

mod base;
mod coverage;
mod holes;
mod revision;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::coverage::{Coverage, State};
use crate::error::Result;
use crate::model::{Levels, Location, counted};
use crate::project::{Project, Source};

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

/// `head` was loaded from `source`, and `base` is a folder or a git revision.
pub fn changes(source: &Source, head: &Project, base: &str) -> Result<Vec<Change>> {
    Ok(compare(base::load(source, base)?.as_ref(), head))
}

/// With no `base`, everything is new.
fn compare(base: Option<&Project>, head: &Project) -> Vec<Change> {
    let base = base.map(Coverage::of).unwrap_or_default();
    let head = Coverage::of(head);
    let nothing = Coverage::default();
    let mut changes = Vec::new();
    for key in BTreeSet::from_iter(base.keys().chain(head.keys())) {
        let before = base.get(key).unwrap_or(&nothing);
        let after = head.get(key).unwrap_or(&nothing);
        let mut push = |name: &str, change, detail, location| {
            let runner = key.runner.clone();
            let suite = key.suite.clone();
            let name = name.to_owned();
            changes.push(Change { runner, suite, name, change, detail, location });
        };
        for name in BTreeSet::from_iter(before.tests.keys().chain(after.tests.keys())) {
            let location = after.tests.get(name).and_then(|test| test.location.clone());
            match (before.state(name), after.state(name)) {
                (None, Some(State::On { .. })) => push(name, ChangeKind::Added, None, location),
                (Some(State::On { .. }), None) => push(name, ChangeKind::Removed, None, location),
                (Some(State::On { .. }), Some(State::Off(why))) => {
                    push(name, ChangeKind::Disabled, why, location);
                }
                (Some(State::Off(_)), Some(State::On { .. })) => {
                    push(name, ChangeKind::Enabled, None, location);
                }
                (Some(old), Some(new)) => {
                    if let Some(how) = moved(&old, &new, &before.tiers) {
                        push(name, ChangeKind::Level, Some(how), location);
                    }
                }
                _ => {}
            }
        }
        if before.runs() && after.runs() {
            for part in holes::only_in(after, before) {
                let location = part.reason.location.clone();
                push(&part.name, ChangeKind::Disabled, part.scopes_and_remark(), location);
            }
            for part in holes::only_in(before, after) {
                push(&part.name, ChangeKind::Enabled, part.scopes(), None);
            }
        }
    }
    changes.sort_by(|a, b| (&a.runner, a.change).cmp(&(&b.runner, b.change)));
    changes
}

/// How a test's levels and tiers changed. Joining a tier that is itself new is not worth a line.
fn moved(old: &State, new: &State, old_tiers: &BTreeSet<String>) -> Option<String> {
    let State::On { levels: from, tiers: before } = old else { return None };
    let State::On { levels: to, tiers: after } = new else { return None };
    let spell = |levels: &Option<Levels>| levels.map_or("any".to_owned(), |all| all.to_string());
    let mut parts = Vec::new();
    if from != to {
        parts.push(format!("level {} → {}", spell(from), spell(to)));
    }
    parts.extend(before.difference(after).map(|tier| format!("leaves {tier}")));
    let joined = after.difference(before).filter(|tier| old_tiers.contains(*tier));
    parts.extend(joined.map(|tier| format!("joins {tier}")));
    if parts.is_empty() { None } else { Some(parts.join("; ")) }
}
