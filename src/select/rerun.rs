//! The tests that `--failed` runs again. Their names are never patterns.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::subject::Subject;
use crate::model::{Listed, Role, entry_names};

/// Stands for all of a suite whose binaries were never asked for their tests.
pub const WHOLE_SUITE: &str = "*";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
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
    /// The cases in a command's JUnit, by that command.
    cases: BTreeMap<String, BTreeSet<String>>,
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

impl Namesake {
    pub const ANY: Self = Self { binary: None, variant: None };
}

impl Rerun {
    pub fn is_empty(&self) -> bool {
        self.by_suite.is_empty()
    }

    pub fn suites(&self) -> impl Iterator<Item = &str> {
        self.by_suite.keys().map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &SuiteRerun)> {
        self.by_suite.iter().map(|(suite, rerun)| (suite.as_str(), rerun))
    }

    pub fn has_suite(&self, suite: &str) -> bool {
        self.by_suite.contains_key(suite)
    }

    pub fn of_suite(&self, suite: &str) -> SuiteRerun {
        self.by_suite.get(suite).cloned().unwrap_or_default()
    }

    pub fn add_test(&mut self, suite: &str, name: &str, which: Namesake) {
        self.with_entries_of(suite, name).tests.entry(name.to_owned()).or_default().insert(which);
    }

    /// A case cannot be run by itself, so its command is.
    pub fn add_case(&mut self, suite: &str, command: &str, case: &str) {
        let own = self.with_entries_of(suite, command);
        own.tests.entry(command.to_owned()).or_default().insert(Namesake::ANY);
        own.cases.entry(command.to_owned()).or_default().insert(case.to_owned());
    }

    pub fn add_container(&mut self, suite: &str, name: &str) {
        if name == WHOLE_SUITE {
            return self.add_suite(suite);
        }
        self.with_entries_of(suite, name).containers.insert(name.to_owned());
    }

    pub fn add_suite(&mut self, suite: &str) {
        self.by_suite.entry(suite.to_owned()).or_default().is_whole = true;
    }

    /// The part of it that is of suites other than `planned`.
    pub fn beyond(&self, planned: &[&str]) -> Self {
        let mut rest = self.clone();
        rest.by_suite.retain(|suite, _| !planned.contains(&suite.as_str()));
        rest
    }

    /// Adds the tests and cases of `earlier` whose names have not run since.
    pub fn carry_over(
        &mut self,
        suite: &str,
        earlier: &SuiteRerun,
        has_run: impl Fn(&str) -> bool,
    ) {
        for (name, namesakes) in earlier.tests.iter().filter(|(name, _)| !has_run(name)) {
            for which in namesakes {
                self.add_test(suite, name, which.clone());
            }
        }
        for (command, cases) in &earlier.cases {
            for case in cases.iter().filter(|case| !has_run(case)) {
                self.add_case(suite, command, case);
            }
        }
    }

    fn with_entries_of(&mut self, suite: &str, name: &str) -> &mut SuiteRerun {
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
                    self.entries.contains(&entry.name) || self.names_a_container(&entry.name)
                }
                // It may now stand in for a wanted test.
                Subject::Test(test) if test.role() == Role::Placeholder => {
                    self.entries.contains(&*test.name) || self.is_in_a_container(test)
                }
                Subject::Test(test) | Subject::TestOfEntry(test, _) => {
                    self.tests.contains_key(&*test.name) || self.is_in_a_container(test)
                }
            }
    }

    /// Whether a test that has a wanted name is only a namesake of the one that is wanted.
    pub fn is_only_a_namesake(&self, test: &Listed, binary: &str, variant: Option<&str>) -> bool {
        let is_it = |wanted: &Namesake| {
            wanted.binary.as_deref().is_none_or(|wanted| wanted == binary)
                && wanted.variant.as_deref().is_none_or(|wanted| Some(wanted) == variant)
        };
        let Some(wanted) = self.tests.get(&*test.name) else { return false };
        !self.is_whole && !self.is_in_a_container(test) && !wanted.iter().any(is_it)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tests.keys().map(String::as_str)
    }

    pub fn cases_of<'a>(&'a self, command: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.cases.get(command).into_iter().flatten().map(String::as_str)
    }

    fn is_in_a_container(&self, test: &Listed) -> bool {
        test.names().any(|name| self.names_a_container(name))
    }

    fn names_a_container(&self, name: &str) -> bool {
        entry_names(name).any(|entry| self.containers.contains(entry))
    }
}
