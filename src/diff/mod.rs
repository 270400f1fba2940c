//! What a change does to coverage and to the gate, runner by runner: its effect, however the files are worded.

mod base;
mod coverage;
mod excuses;
mod holes;
mod keys;
mod revision;

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use self::coverage::{Coverage, State};
use self::keys::Version;
use crate::error::Result;
use crate::model::{Day, History, Levels, Location, counted};
use crate::plan::{self, Options};
use crate::project::{Project, Source};
use crate::select::Selection;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub runner: String,
    pub suite: String,
    /// A test, or a pattern where only binaries know the names. Under `weakened`, a key.
    pub name: String,
    pub change: ChangeKind,
    pub detail: Option<String>,
    /// In the head, where it has a line for this.
    #[serde(flatten)]
    pub location: Option<Location>,
}

impl Change {
    fn new(runner: &str, suite: &str, name: &str, change: ChangeKind) -> Self {
        let [runner, suite, name] = [runner, suite, name].map(str::to_owned);
        Self { runner, suite, name, change, detail: None, location: None }
    }
}

/// Ordered by how much a reviewer needs to see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    Weakened,
    Excused,
    Disabled,
    Removed,
    Level,
    Enabled,
    Unexcused,
    Added,
}

impl ChangeKind {
    /// Such as `turns off 3 tests`.
    pub fn describe(self, count: usize) -> String {
        let verb = match self {
            Self::Weakened => return format!("may weaken the gate by {}", counted(count, "key")),
            Self::Excused => "excuses",
            Self::Unexcused => "no longer excuses",
            Self::Disabled => "turns off",
            Self::Removed => "removes",
            Self::Level => "changes the level of",
            Self::Enabled => "turns on",
            Self::Added => "adds",
        };
        format!("{verb} {}", counted(count, "test"))
    }

    /// Whether it could turn a red run green.
    pub fn is_lenient(self) -> bool {
        self <= Self::Removed
    }
}

/// `head` was loaded from `source`, and `base` is a folder or a git revision.
pub fn changes(source: &Source, head: &Project, base: &str) -> Result<Vec<Change>> {
    let base = base::load(source, base)?;
    let mut changes = of_coverage(base.as_ref(), head);
    changes.extend(of_the_gate(base.as_ref(), head));
    for runner in &head.config.runners {
        changes.extend(excuses::of_expected(&runner.name, base.as_ref(), head));
    }
    changes.sort_by(|a, b| (&a.runner, a.change).cmp(&(&b.runner, b.change)));
    Ok(changes)
}

/// In any tier, each once.
fn of_the_gate(base: Option<&Project>, head: &Project) -> Vec<Change> {
    let mut tiers = head.config.named_tiers();
    tiers.extend(base.iter().flat_map(|base| base.config.named_tiers()));
    let mut changes = Vec::new();
    for tier in [None].into_iter().chain(tiers.into_iter().map(Some)) {
        let selection = tier.map(Selection::of_tier).unwrap_or_default();
        let options =
            Options { selection, today: Day::of(SystemTime::now()), ..Options::default() };
        let draft = |project| plan::draft(project, &options, &History::default());
        let base = base.map(|base| (&base.config, draft(base)));
        for job in &draft(head).jobs {
            for suite in &job.suites {
                let before = base.as_ref().and_then(|(config, plan)| {
                    let mut jobs =
                        plan.jobs.iter().filter(|old| old.runner.name == job.runner.name);
                    jobs.find_map(|old| {
                        Some(Version {
                            config,
                            runner: &old.runner,
                            suite: old.suite(&suite.name)?,
                        })
                    })
                });
                let after = Version { config: &head.config, runner: &job.runner, suite };
                let mut found =
                    excuses::of_quarantine(&job.runner, before.map(|it| it.suite), suite);
                found.extend(before.into_iter().flat_map(|before| keys::weakened(before, after)));
                found.retain(|change| tier.is_none() || !changes.contains(change));
                changes.extend(found);
            }
        }
    }
    changes
}

/// With no `base`, everything is new.
fn of_coverage(base: Option<&Project>, head: &Project) -> Vec<Change> {
    let base = base.map(Coverage::of).unwrap_or_default();
    let head = Coverage::of(head);
    let nothing = Coverage::default();
    let mut changes = Vec::new();
    for key in BTreeSet::from_iter(base.keys().chain(head.keys())) {
        let before = base.get(key).unwrap_or(&nothing);
        let after = head.get(key).unwrap_or(&nothing);
        let mut push = |name: &str, change, detail, location| {
            let change = Change::new(&key.runner, &key.suite, name, change);
            changes.push(Change { detail, location, ..change });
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
