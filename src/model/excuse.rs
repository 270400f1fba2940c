//! The failures that may stand in a green run.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    Arch, Cause, Day, Detail, Glob, Location, Pattern, Patterns, Runner, SecondaryFailure, Status,
    Target, TestKey,
};

/// Why a failure does not gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Excuse {
    Quarantine,
    Known,
}

/// Whether a case that fails as it does on the base branch fails the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum KnownFailures {
    #[default]
    Fail,
    Warn,
}

/// One glob of an item of `quarantine`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Quarantine {
    pub tests: Glob,
    /// `None` is every runner.
    pub targets: Option<Vec<Target>>,
    /// The target of its override, if only the runner's card can settle that.
    pub card: Option<Target>,
    pub reason: String,
    /// Its last day.
    pub until: Option<Day>,
    /// Settled by the plan, so that shards and the gate agree across midnight.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub expired: bool,
    #[serde(flatten)]
    pub location: Location,
}

impl Quarantine {
    pub fn has_expired_by(&self, today: Day) -> bool {
        self.until.is_some_and(|last_day| last_day < today)
    }

    fn holds(&self, runner: &Runner, cards: &[Arch]) -> bool {
        let holds = |target: &Target| target.holds(runner, cards);
        self.card.as_ref().is_none_or(holds)
            && self.targets.as_ref().is_none_or(|targets| targets.iter().any(holds))
    }
}

impl Pattern for Quarantine {
    fn spelling(&self) -> String {
        self.tests.spelling()
    }
}

/// How a test failed. Lines move with every edit and paths with every build, so of its place only
/// the file's name is kept.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub status: Status,
    pub cause: Option<Cause>,
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub besides: BTreeSet<SecondaryFailure>,
}

impl Signature {
    /// `None` unless the status is a failure.
    pub fn of(status: Status, cause: Option<Cause>, detail: Option<&Detail>) -> Option<Self> {
        if !status.is_failure() {
            return None;
        }
        let location = detail.and_then(|detail| detail.location.as_ref());
        let file = location.map(|location| location.file_name().to_owned());
        let besides = detail.map(|detail| detail.besides.clone()).unwrap_or_default();
        Some(Self { status, cause, file, besides })
    }
}

/// A failure of some test of a known name, on the base branch.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PastFailure {
    /// Only if another binary had a test of that name, so that a test may move.
    pub binary: Option<String>,
    pub variant: Option<String>,
    #[serde(flatten)]
    pub signature: Signature,
}

impl PastFailure {
    /// Among the failures of tests of one name, that of this one.
    pub fn of<'f>(all: &'f [Self], test: TestKey<&str>) -> Option<&'f Signature> {
        let is_own = |past: &&Self| {
            past.variant.as_deref() == test.variant
                && past.binary.as_deref().is_none_or(|binary| binary == test.binary)
        };
        all.iter().find(is_own).map(|past| &past.signature)
    }
}

/// What can be excused in one suite on one runner. A plan stores it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Excuses {
    pub quarantine: Patterns<Quarantine>,
    /// By name. Empty unless `known-failures` may be `warn`.
    pub known: BTreeMap<String, Vec<PastFailure>>,
}

impl Excuses {
    pub fn is_empty(&self) -> bool {
        self.quarantine.is_empty() && self.known.is_empty()
    }

    /// For a test with these names. An item that has expired is given only for want of another.
    pub fn quarantine_of<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
        runner: &Runner,
        cards: &[Arch],
    ) -> Option<&Quarantine> {
        let mut items = Vec::new();
        for name in names {
            let candidates = self.quarantine.candidates(name).into_iter();
            items.extend(candidates.filter(|item| item.tests.covers(name)));
        }
        items.into_iter().filter(|item| item.holds(runner, cards)).min_by_key(|item| item.expired)
    }
}
