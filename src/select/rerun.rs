//! The tests that `--failed` runs again. Their names are never patterns.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::subject::Subject;
use crate::model::{Listed, Role, entry_names};

/// Stands for all of a suite whose binaries were never asked for their tests.
const WHOLE_SUITE: &str = "*";

#[derive(Debug, Default)]
pub struct Rerun {
    by_suite: BTreeMap<String, SuiteRerun>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SuiteRerun {
    #[serde(skip_serializing_if = "Not::not")]
    is_whole: bool,
    /// By name.
    tests: BTreeMap<String, BTreeSet<Namesake>>,
    /// Entries and files whose tests never became known, each of which stands for all that it holds.
    containers: BTreeSet<String>,
    /// The names that a manifest could have any of those under.
    entries: BTreeSet<String>,
}

/// Which of the tests of one name.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Namesake {
    /// `None` is any.
    pub binary: Option<String>,
    pub variant: Option<String>,
}

impl Rerun {
    pub fn is_empty(&self) -> bool {
        self.by_suite.is_empty()
    }

    pub fn suites(&self) -> impl Iterator<Item = &str> {
        self.by_suite.keys().map(String::as_str)
    }

    pub fn of_suite(&self, suite: &str) -> SuiteRerun {
        self.by_suite.get(suite).cloned().unwrap_or_default()
    }

    pub fn add_test(&mut self, suite: &str, name: &str, which: Namesake) {
        self.adding(suite, name).tests.entry(name.to_owned()).or_default().insert(which);
    }

    pub fn add_container(&mut self, suite: &str, name: &str) {
        if name == WHOLE_SUITE {
            return self.add_suite(suite);
        }
        self.adding(suite, name).containers.insert(name.to_owned());
    }

    pub fn add_suite(&mut self, suite: &str) {
        self.by_suite.entry(suite.to_owned()).or_default().is_whole = true;
    }

    fn adding(&mut self, suite: &str, name: &str) -> &mut SuiteRerun {
        let own = self.by_suite.entry(suite.to_owned()).or_default();
        own.entries.extend(entry_names(name).map(str::to_owned));
        own
    }
}

impl SuiteRerun {
    /// As far as names tell.
    pub(super) fn has(&self, subject: Subject) -> bool {
        self.is_whole
            || match subject {
                Subject::Suite { .. } => !self.entries.is_empty(),
                Subject::Entry(entry) => {
                    self.entries.contains(&entry.name) || self.contains(&entry.name)
                }
                // It may now stand in for a wanted test.
                Subject::Test(test) if test.role() == Role::Placeholder => {
                    self.entries.contains(&*test.name) || self.holds(test)
                }
                Subject::Test(test) | Subject::TestOfEntry(test, _) => {
                    self.tests.contains_key(&*test.name) || self.holds(test)
                }
            }
    }

    /// Whether a test that has a wanted name is only a namesake of the one that is wanted.
    pub fn passes_over(&self, test: &Listed, binary: &str, variant: Option<&str>) -> bool {
        let is_it = |wanted: &Namesake| {
            wanted.binary.as_deref().is_none_or(|wanted| wanted == binary)
                && wanted.variant.as_deref().is_none_or(|wanted| Some(wanted) == variant)
        };
        let Some(wanted) = self.tests.get(&*test.name) else { return false };
        !self.is_whole && !self.holds(test) && !wanted.iter().any(is_it)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tests.keys().map(String::as_str)
    }

    fn holds(&self, test: &Listed) -> bool {
        test.names().any(|name| self.contains(name))
    }

    fn contains(&self, name: &str) -> bool {
        entry_names(name).any(|entry| self.containers.contains(entry))
    }
}
