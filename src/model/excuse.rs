//! The failures that may stand in a green run.

use std::collections::BTreeMap;
use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    Applies, Arch, Day, Expectations, Glob, Listed, Location, PastFailure, Pattern, Patterns,
    Runner, Target,
};

/// Why a failure does not gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Excuse {
    Quarantine,
    Known,
    Expected,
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

    /// On some card of the runner's.
    pub fn may_hold(&self, runner: &Runner) -> bool {
        let may_hold = |target: &Target| target.applies(runner) != Applies::No;
        self.targets.as_ref().is_none_or(|targets| targets.iter().any(may_hold))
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

/// A name by which a glob may know a test.
#[derive(Clone, Copy)]
pub enum Naming<'a> {
    /// A case, which a glob for its template, function or file covers too.
    Case(&'a str),
    /// A command or a CTest entry. Another whose name begins alike has nothing to do with it.
    Whole(&'a str),
}

impl<'a> Naming<'a> {
    pub fn of(test: &'a Listed, is_a_command: bool) -> impl Iterator<Item = Self> {
        let is_an_entry = test.declared.as_ref().is_some_and(|own| own.entry.is_some());
        let own = if is_a_command || is_an_entry { Self::Whole } else { Self::Case };
        test.parent.iter().map(|entry| Self::Whole(&entry.name)).chain([own(&test.name)])
    }
}

/// What can be excused in one suite on one runner. A plan stores it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Excuses {
    pub quarantine: Patterns<Quarantine>,
    /// By name. Empty unless `known-failures` may be `warn`.
    pub known: BTreeMap<String, Vec<PastFailure>>,
    /// Set if the config has `expected`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Expectations>,
}

impl Excuses {
    pub fn is_empty(&self) -> bool {
        self.quarantine.is_empty() && self.known.is_empty() && self.expected.is_none()
    }

    /// For a test with these names. An item that has expired is given only for want of another.
    pub fn quarantine_of<'n>(
        &self,
        names: impl Iterator<Item = Naming<'n>>,
        runner: &Runner,
        cards: &[Arch],
    ) -> Option<&Quarantine> {
        let holding = self.naming(names).into_iter().filter(|item| item.holds(runner, cards));
        holding.min_by_key(|item| item.expired)
    }

    /// The items of `quarantine` that name a test, whatever their targets.
    pub fn naming<'n>(&self, names: impl Iterator<Item = Naming<'n>>) -> Vec<&Quarantine> {
        let mut items = Vec::new();
        for naming in names {
            let (Naming::Case(name) | Naming::Whole(name)) = naming;
            let names_it = |item: &&Quarantine| match naming {
                Naming::Case(_) => item.tests.covers(name),
                Naming::Whole(_) => item.tests.matches(name),
            };
            items.extend(self.quarantine.candidates(name).into_iter().filter(names_it));
        }
        items
    }
}
