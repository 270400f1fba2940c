//! What a binary says that it holds.

use std::collections::HashMap;
use std::ops::Not;
use std::sync::Arc;

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Arguments, Contents, Declared};

/// Every test of one binary, under one set of arguments.
#[skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub suite: String,
    pub binary: String,
    /// The arguments of the categories that this listing is for. `None` is for every category.
    pub category_args: Option<Vec<String>>,
    /// Their variables, each as `NAME=value`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub category_env: Vec<String>,
    /// What a binary that samples its tests at random was seeded with.
    pub seed: Option<u32>,
    /// Some of its entries hold cases that were not asked for.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_unopened_entries: bool,
    /// For what was found inside another listing's entries, its position among the suite's such listings.
    pub part: Option<usize>,
    /// The one entry whose cases these all are. It is stored here, and not with each.
    pub parent: Option<Arc<Listed>>,
    pub tests: Vec<Listed>,
}

impl Listing {
    /// `None` if it is for every category.
    pub fn arguments(&self) -> Option<Arguments<'_>> {
        Some(Arguments { args: self.category_args.as_deref()?, env: &self.category_env })
    }

    /// Its tests, and the entry that they are in.
    pub fn edit_each(&mut self, mut edit: impl FnMut(&mut Listed)) {
        if let Some(parent) = &mut self.parent {
            edit(Arc::make_mut(parent));
        }
        for test in &mut self.tests {
            test.parent.clone_from(&self.parent);
            edit(test);
        }
    }

    /// Whether the binary may hold tests that it did not list.
    pub fn is_partial(&self) -> bool {
        let has_arguments = self.arguments().is_some_and(|arguments| !arguments.is_empty());
        self.seed.is_some() || has_arguments || self.has_unopened_entries
    }

    /// Whether its tests were found in that listing's entries.
    pub fn is_inside(&self, outer: &Self) -> bool {
        let entry = self.tests.first().and_then(|test| test.declared()?.entry.as_ref());
        entry.is_some_and(|entry| entry.list == outer.binary)
    }

    /// Whether both answer the same question, so that their tests should be the same.
    pub fn is_counterpart_of(&self, other: &Self) -> bool {
        self.suite == other.suite
            && self.binary == other.binary
            && self.arguments() == other.arguments()
            && self.part == other.part
    }
}

/// A test as its binary lists it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    pub name: ArcStr,
    /// Among the binary's tests of this name, from 1. `None` if it has no namesake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordinal: Option<u32>,
    /// The binary hides or disables it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub hidden: bool,
    /// What its framework lets it be selected by, such as labels or markers.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub tags: Box<[String]>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub multi_gpu: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub multi_process: bool,
    /// It is a command whose tests are in the JUnit that it writes.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub reports_cases: bool,
    /// Set if it must share its process with certain other tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Option<Arc<Bundle>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared: Option<Box<Declared>>,
    /// The entry of several cases that it was found in.
    #[serde(skip)]
    pub parent: Option<Arc<Listed>>,
}

/// Some tests of one listing that must run in one process.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bundle {
    pub number: usize,
    /// None of its tests needs another, but only one process for all shows that nothing was missed.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_for_completeness: bool,
}

impl Listed {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The one whose tags and declarations hold for it.
    pub fn parent_or_self(&self) -> &Self {
        self.parent.as_deref().unwrap_or(self)
    }

    pub fn declared(&self) -> Option<&Declared> {
        self.parent_or_self().declared.as_deref()
    }

    pub fn contents(&self) -> &Contents {
        self.declared().map_or(&Contents::Case, |declared| &declared.contents)
    }

    /// Whether it stands in for tests of which neither the names nor the tags are known.
    pub fn is_a_stand_in(&self) -> bool {
        matches!(self.contents(), Contents::Unknown { has_their_tags: false, .. })
    }

    pub fn is_a_helper(&self) -> bool {
        self.declared().is_some_and(|declared| declared.is_a_helper)
    }

    /// Why it can never start.
    pub fn obstacle(&self) -> Option<&str> {
        self.declared()?.obstacle.as_deref()
    }

    /// Whether this machine's card takes other tests in its place.
    pub fn is_passed_over(&self) -> bool {
        self.declared().is_some_and(|declared| declared.passed_over.is_some())
    }

    /// Those that a glob in the config may know it by: its parent's, and then its own.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parent.iter().map(|parent| &*parent.name).chain([&*self.name])
    }
}

/// Gives each test that shares its name an ordinal, unless it has one.
pub fn number_namesakes(tests: &mut [Listed]) {
    let mut first_of_name = HashMap::with_capacity(tests.len());
    let mut namesakes = HashMap::<usize, Vec<usize>>::new();
    for (position, test) in tests.iter().enumerate() {
        let first = *first_of_name.entry(&test.name).or_insert(position);
        if first != position {
            namesakes.entry(first).or_insert_with(|| vec![first]).push(position);
        }
    }
    for positions in namesakes.into_values() {
        for (ordinal, position) in (1..).zip(positions) {
            tests[position].ordinal.get_or_insert(ordinal);
        }
    }
}
