//! What a binary says that it holds.

use std::collections::HashMap;
use std::ops::Not;
use std::sync::Arc;

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Arguments, Inside, Properties, Role};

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
    /// It is of a tree, and some of its entries hold cases that were not asked for.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_unopened_entries: bool,
    /// For what was found inside a tree's entries, its position among the suite's such listings.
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

    /// Whether its tests were found in that tree's entries.
    pub fn is_inside(&self, tree: &Self) -> bool {
        let properties = self.tests.first().and_then(Listed::properties);
        properties.is_some_and(|properties| properties.tree == tree.binary)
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
    /// CTest's labels or pytest's markers; or, in lower case and with their brackets, the Catch2 tags
    /// that a category names.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub tags: Box<[String]>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub multi_gpu: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub multi_process: bool,
    /// It is a command whose tests are in the JUnit that it writes.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub reports_cases: bool,
    /// Set for a file or folder that stands in for its tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncollected: Option<Uncollected>,
    /// Set if it must share its process with certain other tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Option<Arc<Bundle>>,
    /// Set for an entry of a CTest tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<Box<Properties>>,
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

/// Why pytest could not say which tests a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Uncollected {
    Broken,
    Skipped,
}

impl Listed {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// What its labels and properties are those of.
    pub fn parent_or_self(&self) -> &Self {
        self.parent.as_deref().unwrap_or(self)
    }

    pub fn properties(&self) -> Option<&Properties> {
        self.parent_or_self().properties.as_deref()
    }

    /// Why it can never start.
    pub fn obstacle(&self) -> Option<&str> {
        self.properties()?.obstacle.as_deref()
    }

    /// Whether its own runner's arguments leave it out.
    pub fn is_passed_over(&self) -> bool {
        self.properties().is_some_and(|properties| properties.passed_over.is_some())
    }

    /// For an entry of a tree.
    pub fn set_inside(&mut self, inside: Inside) {
        if let Some(properties) = &mut self.properties {
            properties.inside = inside;
        }
    }

    pub fn role(&self) -> Role {
        if self.uncollected.is_some() {
            return Role::Placeholder;
        }
        self.properties().map_or(Role::Test, |properties| properties.role)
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
