//! The tests that `--failed` runs again. Their names are never patterns.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::subject::Subject;
use crate::model::{Listed, NodeKind, entry_names};

/// As a container, it stands for all of a suite whose binaries were never asked for their tests.
pub const WHOLE_SUITE: &str = "*";

/// A test; or a container whose tests never became known, which stands for all that it holds.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RerunTest {
    pub suite: String,
    pub name: String,
    pub kind: NodeKind,
    /// Of a command's case, that command. For these two, `None` is any.
    pub binary: Option<String>,
    pub variant: Option<String>,
}

impl RerunTest {
    pub fn whole_suite(suite: &str) -> Self {
        Self::container(suite, WHOLE_SUITE)
    }

    pub fn container(suite: &str, name: &str) -> Self {
        let (suite, name) = (suite.to_owned(), name.to_owned());
        Self { suite, name, kind: NodeKind::Container, binary: None, variant: None }
    }

    /// A command's case cannot be run by itself, so its command is.
    pub fn name_to_run(&self) -> &str {
        match &self.binary {
            Some(command) if self.kind == NodeKind::CaseOfACommand => command,
            _ => &self.name,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<RerunTest>", into = "Vec<RerunTest>")]
pub struct Rerun {
    by_name_to_run: BTreeMap<String, BTreeSet<RerunTest>>,
    /// The names that a manifest could have any of those under.
    entries: BTreeSet<String>,
}

impl Rerun {
    pub fn is_empty(&self) -> bool {
        self.by_name_to_run.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &RerunTest> {
        self.by_name_to_run.values().flatten()
    }

    pub fn suites(&self) -> BTreeSet<&str> {
        self.iter().map(|test| &*test.suite).collect()
    }

    pub fn of_suites(&self, is_wanted: impl Fn(&str) -> bool) -> Self {
        self.iter().filter(|test| is_wanted(&test.suite)).cloned().collect()
    }

    /// As far as names tell. This and the rest are for the set of one suite.
    pub(super) fn has(&self, subject: Subject) -> bool {
        match subject {
            Subject::Suite { .. } => !self.is_empty(),
            Subject::Entry(entry) => {
                self.entries.contains(&entry.name) || self.has_a_container_of(&entry.name)
            }
            // It may now stand in for a wanted test.
            Subject::Test(test) if test.is_a_stand_in() && self.entries.contains(&*test.name) => {
                true
            }
            Subject::Test(test) | Subject::TestOfEntry(test, _) => {
                self.by_name_to_run.contains_key(&*test.name) || self.is_in_a_container(test)
            }
        }
    }

    /// Whether a test that has a wanted name is only a namesake of the one that is wanted.
    pub fn is_only_a_namesake(&self, test: &Listed, binary: &str, variant: Option<&str>) -> bool {
        let is_it = |wanted: &RerunTest| {
            wanted.kind == NodeKind::CaseOfACommand
                || wanted.binary.as_deref().is_none_or(|wanted| wanted == binary)
                    && wanted.variant.as_deref().is_none_or(|wanted| Some(wanted) == variant)
        };
        let Some(wanted) = self.by_name_to_run.get(&*test.name) else { return false };
        !self.is_in_a_container(test) && !wanted.iter().any(is_it)
    }

    fn is_in_a_container(&self, test: &Listed) -> bool {
        test.names().any(|name| self.has_a_container_of(name))
    }

    fn has_a_container_of(&self, name: &str) -> bool {
        let outer = entry_names(name).chain([WHOLE_SUITE]);
        let mut wanted = outer.filter_map(|name| self.by_name_to_run.get(name)).flatten();
        wanted.any(|wanted| wanted.kind == NodeKind::Container)
    }
}

impl FromIterator<RerunTest> for Rerun {
    fn from_iter<Tests: IntoIterator<Item = RerunTest>>(tests: Tests) -> Self {
        let mut rerun = Self::default();
        for test in tests {
            let name = test.name_to_run().to_owned();
            rerun.entries.extend(entry_names(&name).map(str::to_owned));
            rerun.by_name_to_run.entry(name).or_default().insert(test);
        }
        rerun
    }
}

impl From<Vec<RerunTest>> for Rerun {
    fn from(tests: Vec<RerunTest>) -> Self {
        Self::from_iter(tests)
    }
}

impl From<Rerun> for Vec<RerunTest> {
    fn from(rerun: Rerun) -> Self {
        rerun.by_name_to_run.into_values().flatten().collect()
    }
}
