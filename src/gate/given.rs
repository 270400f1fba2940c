//! What the gate is given.

use indexmap::IndexMap;

use super::Evidence;
use crate::journal::{Journal, Trouble};
use crate::model::{Excuses, Expectation, Policy, Runner, Settings, ShardId};

/// What was planned for one job on one runner, with the journals that came of it.
pub struct Job<'a> {
    pub runner: &'a Runner,
    pub policy: Policy,
    /// Whether it weighs in the verdict.
    pub is_required: bool,
    /// Whether all its shards are being judged. Absent entries count only then.
    pub is_whole: bool,
    pub shards: Vec<Shard<'a>>,
    pub suites: Vec<Suite<'a>>,
    /// The expected results of suites that no longer exist.
    pub lines_of_no_suite: &'a [Expectation],
}

pub struct Shard<'a> {
    pub id: &'a ShardId,
    pub journal: Option<&'a Journal>,
    pub evidence: Evidence<'a>,
}

pub struct Suite<'a> {
    pub name: &'a str,
    /// Those of its manifests, by name.
    pub entries: IndexMap<&'a str, Entry<'a>>,
    /// Whether it runs tests that only its binaries know.
    pub discovers: bool,
    pub has_binaries: bool,
    /// That of its tests' identities.
    pub tier: Option<&'a str>,
    pub excuses: &'a Excuses,
    /// For each of the job's `shards`, since an override may depend on the machine.
    pub settings: Vec<Settings>,
    /// For a name that differs between machines, the part that does not.
    pub stable_part_of: fn(&str) -> Option<&str>,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub group: &'a str,
    /// The index of its shard. `None` if the plan left it out.
    pub shard: Option<u32>,
}

impl<'a> Shard<'a> {
    /// `journals` are oldest first. The latest of this plan's shard is the one that counts.
    pub fn new(id: &'a ShardId, plan: &str, journals: &'a [Journal]) -> Self {
        let is_own = |journal: &&Journal| journal.header.id == *id && journal.header.plan == plan;
        let journal = journals.iter().rfind(is_own);
        Self { id, journal, evidence: journal.map(Evidence::of).unwrap_or_default() }
    }

    /// Whether it listed every binary of a suite, so that a test which it lacks is truly absent.
    pub fn listed_all(&self, suite: &str) -> bool {
        let kept_from_listing = |trouble: &Trouble| {
            !trouble.kind.is_about_results() && trouble.suite.as_deref() == Some(suite)
        };
        self.journal.is_some_and(|journal| {
            journal.session.scheduled.is_some() && !journal.troubles().any(kept_from_listing)
        })
    }
}
