//! One binary's listings on each shard of a runner.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::shard::ShardEvidence;
use crate::model::{Listed, Listing};
use crate::plan::SuitePlan;

/// What to tell someone whose binary does not list the same tests twice.
pub const SEED_HINT: &str = "if it samples its tests at random, fix its seed in the suite, as rocFFT's is by `args: [--seed, 1]`";

pub struct BinaryListings<'a> {
    pub binary: &'a str,
    /// Empty for a shard that did not list it.
    by_shard: Vec<Vec<Arc<Listing>>>,
}

impl<'a> BinaryListings<'a> {
    pub fn of_suite(suite: &str, shards: &[ShardEvidence<'a>]) -> Vec<Self> {
        let mut binaries = IndexMap::<&str, Vec<Vec<Arc<Listing>>>>::new();
        for (index, shard) in shards.iter().enumerate() {
            for listing in shard.listings(suite) {
                let by_shard = binaries.entry(&listing.binary);
                by_shard.or_insert_with(|| vec![Vec::new(); shards.len()])[index]
                    .push(listing.clone());
            }
        }
        binaries.into_iter().map(|(binary, by_shard)| Self { binary, by_shard }).collect()
    }

    /// Of each binary, as the first shard that could list it did.
    pub fn all(binaries: &[Self]) -> Vec<Arc<Listing>> {
        binaries.iter().flat_map(Self::first).cloned().collect()
    }

    fn first(&self) -> &[Arc<Listing>] {
        self.by_shard.iter().find(|listings| !listings.is_empty()).map_or(&[], Vec::as_slice)
    }

    /// For a shard that has none, another's listings show what it would have run.
    pub fn on_shard(&self, index: usize) -> &[Arc<Listing>] {
        if self.by_shard[index].is_empty() { self.first() } else { &self.by_shard[index] }
    }

    /// A shard that could not list has its own problem already, and is not compared.
    pub fn differ(&self, suite: &SuitePlan, shards: &[ShardEvidence]) -> bool {
        let was_asked = |&index: &usize| {
            !self.by_shard[index].is_empty() || shards[index].listed_all(&suite.name)
        };
        let mut asked = (0..shards.len()).filter(was_asked).map(|index| &self.by_shard[index]);
        asked.any(|own| {
            !are_identical(own, self.first()) && names(suite, own) != names(suite, self.first())
        })
    }
}

/// Equal lines of journals are read into one value, so this is the usual case, and cheap.
pub fn are_identical(a: &[Arc<Listing>], b: &[Arc<Listing>]) -> bool {
    a.iter().map(Arc::as_ptr).eq(b.iter().map(Arc::as_ptr))
}

/// What must be the same on every shard, or a test could fall between them.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    name: &'a str,
    ordinal: Option<u32>,
    is_passed_over: bool,
}

fn names<'a>(suite: &SuitePlan, listings: &'a [Arc<Listing>]) -> Vec<HashSet<Identity<'a>>> {
    let identity = |test: &'a Listed| {
        let is_passed_over = test.properties().is_some_and(|own| own.passed_over.is_some());
        // A function's instances are all in one shard, which goes by its own listing of them.
        let name = (suite.kind.function_of)(&test.name).unwrap_or(&test.name);
        Identity { name, ordinal: test.ordinal, is_passed_over }
    };
    listings.iter().map(|listing| listing.tests.iter().map(identity).collect()).collect()
}
