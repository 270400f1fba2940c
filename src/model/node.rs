//! A shard's resolved list: what becomes of each test that a binary listed.

use std::collections::BTreeMap;
use std::ops::Not;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Listed, Listing, Location, Reason, TestKey};

/// One listed test, and what becomes of it.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub listing: &'a Listing,
    pub test: &'a Listed,
    pub resolution: &'a Resolution,
}

impl<'a> Node<'a> {
    pub fn key(self) -> TestKey<&'a str> {
        TestKey {
            suite: &self.listing.suite,
            binary: &self.listing.binary,
            name: &self.test.name,
            variant: self.resolution.variant.as_deref(),
        }
    }

    pub fn is_in_shard(self, index: u32) -> bool {
        self.resolution.shards.contains(&index)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Resolution {
    /// The indexes of the shards that answer for the test: one, unless tests in others need it too.
    pub shards: Vec<u32>,
    pub kind: NodeKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// It sets up or cleans up for a test that runs.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub serves_others: bool,
    pub disposition: Disposition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NodeKind {
    Case,
    /// Known only from a command's JUnit. Its binary is that command.
    CaseOfACommand,
    /// A plain command or a whole entry, inside which nothing can be seen.
    Opaque,
    /// An entry, a file or a suite whose tests never became known.
    Container,
}

impl NodeKind {
    /// Only of one case does the way that it failed say which failure that is.
    pub fn is_a_case(self) -> bool {
        matches!(self, Self::Case | Self::CaseOfACommand)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Disposition {
    Runs(Selected),
    Excluded(Reason),
    /// It is in no manifest, and the suite says `unlisted: fail`.
    Refused,
    /// Another of the binary's listings has the same test, and stands for it.
    Repeat,
}

/// How a test came to be selected.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Selected {
    #[serde(skip_serializing_if = "Not::not")]
    pub unlisted: bool,
    /// It was not asked for, and runs because a selected test comes after it.
    #[serde(skip_serializing_if = "Not::not")]
    pub prerequisite: bool,
    /// In an audit, the line that normally turns it off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audited: Option<Location>,
}

/// The resolutions of one binary's tests, as the journal stores them. A million tests have only a
/// few distinct ones.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Resolved {
    pub suite: String,
    pub binary: String,
    pub resolutions: Vec<Resolution>,
    /// For each listing, and each test in it, a position among the `resolutions`.
    pub nodes: Vec<Vec<u32>>,
}

impl Resolved {
    /// Whether every node has a resolution, and every resolution a shard.
    pub fn is_sound(&self) -> bool {
        self.nodes.iter().flatten().all(|&position| (position as usize) < self.resolutions.len())
            && self.resolutions.iter().all(|resolution| !resolution.shards.is_empty())
    }
}

/// The entries that were planned for a shard, and that its machine's GPU turns off. No binary need
/// have them.
#[derive(Debug, Serialize, Deserialize)]
pub struct TurnedOff {
    pub suite: String,
    pub entries: BTreeMap<String, Reason>,
}

/// One binary's part of a shard's list.
#[derive(Clone, Debug, Default)]
pub struct NodeList {
    /// One for each set of arguments, or for each entry that runs the binary.
    pub listings: Vec<Arc<Listing>>,
    pub resolved: Option<Arc<Resolved>>,
}

impl NodeList {
    pub fn has_a_node_for_each_test(&self) -> bool {
        let listed = self.listings.iter().map(|listing| listing.tests.len());
        self.resolved
            .as_ref()
            .is_some_and(|resolved| resolved.nodes.iter().map(Vec::len).eq(listed))
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.resolved.iter().flat_map(|resolved| {
            self.listings.iter().zip(&resolved.nodes).flat_map(|(listing, positions)| {
                listing.tests.iter().zip(positions).map(|(test, &position)| Node {
                    listing,
                    test,
                    resolution: &resolved.resolutions[position as usize],
                })
            })
        })
    }

    pub fn tests(&self) -> impl Iterator<Item = &Listed> + Clone {
        self.listings.iter().flat_map(|listing| &listing.tests)
    }

    /// Equal lines of journals are read into one value, so this is the usual case, and cheap.
    pub fn is_identical_to(&self, other: &Self) -> bool {
        self.listings.iter().map(Arc::as_ptr).eq(other.listings.iter().map(Arc::as_ptr))
            && self.resolved.as_ref().map(Arc::as_ptr) == other.resolved.as_ref().map(Arc::as_ptr)
    }
}
