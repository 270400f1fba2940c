//! Where a plan runs less than it seems to. `list` and the ledger both ask here, and `select` says
//! what matches.

use std::fmt;
use std::sync::Arc;

use super::roster::Roster;
use super::stored::{JobPlan, Plan, PlannedTest};
use crate::model::{Cards, Listed, Listing};
use crate::select::{Known, Rank};

pub enum Gap {
    /// The suite defines the selected tier, and no test belongs to it.
    EmptyTier {
        suite: String,
        runner: String,
    },
    NoTests {
        suite: String,
        runner: String,
    },
    /// Such as "the filter `typo`".
    Unmatched(String),
    TooFewGpus,
}

/// All that a suite's binaries listed on one runner.
pub struct SuiteListings<'a> {
    pub roster: &'a Roster<'a>,
    pub cards: &'a Cards,
    pub listings: Vec<Arc<Listing>>,
}

impl SuiteListings<'_> {
    fn tests(&self) -> impl Iterator<Item = &Listed> {
        self.listings.iter().flat_map(|listing| &listing.tests)
    }

    fn highest_rank(&self) -> Option<Rank> {
        let (selector, mut highest) = (self.roster.selector(self.cards), None);
        for test in self.tests() {
            highest = highest.max(Some(self.roster.decide(&selector, test).rank()));
            if highest > Some(Rank::ShortOfGpus) {
                break;
            }
        }
        highest
    }
}

/// Those that planning has already found.
pub fn gaps_in_manifests(plan: &Plan, planned: &JobPlan) -> Vec<Gap> {
    if plan.allow_empty {
        return Vec::new();
    }
    let gap = |suite: &String| Gap::EmptyTier {
        suite: suite.clone(),
        runner: planned.runner.name.clone(),
    };
    planned.empty_tiers.iter().map(gap).collect()
}

pub fn gap_in_suite(plan: &Plan, listed: &SuiteListings) -> Option<Gap> {
    let roster = listed.roster;
    let (suite, runner) = (roster.suite.name.clone(), roster.runner.name.clone());
    // Entries that no binary has are absences, which the suite may allow.
    if !roster.suite.rules.discover {
        return None;
    }
    if listed.tests().next().is_none() {
        return Some(Gap::NoTests { suite, runner });
    }
    let subjects = listed.tests().map(|test| roster.subject(test));
    if !plan.allow_empty && roster.selector(listed.cards).tier_is_empty(subjects) {
        return Some(Gap::EmptyTier { suite, runner });
    }
    None
}

/// `listed` must have every suite of the plan that could be listed.
pub fn gap_in_plan(plan: &Plan, listed: &[SuiteListings]) -> Option<Gap> {
    if plan.allow_empty {
        return None;
    }
    let suite = plan.suites().next()?;
    let selection = &suite.rules.sieve.selection;
    let tests = || listed.iter().flat_map(SuiteListings::tests);
    let entries = || plan.shards.iter().flat_map(|shard| &shard.tests);

    let mut known = Known { tags: plan.known_tags.clone(), ..Known::default() };
    if let Some(tags) = &mut known.tags {
        tags.extend(tests().flat_map(|test| &test.parent_or_self().tags).cloned());
    }
    if !selection.filters.is_empty() {
        let planned = entries().map(|entry| &entry.name);
        let excluded =
            plan.excluded.iter().map(|excluded| &excluded.name).filter(|name| *name != "*");
        let written = planned.chain(excluded).map(Into::into);
        let parents = listed
            .iter()
            .flat_map(|suite| &suite.listings)
            .filter_map(|listing| listing.parent.as_deref());
        known.names =
            Some(tests().chain(parents).map(|test| test.name.clone()).chain(written).collect());
    }
    // What a selector names may be in a suite that the change left unlisted.
    if let Some(unmatched) = selection.unmatched(&known)
        && !plan.leaves_out_the_unchanged()
    {
        return Some(Gap::Unmatched(unmatched.to_string()));
    }
    // Where binaries were not asked, the entries have to stand for their tests.
    let is_listed =
        |entry: &PlannedTest| listed.iter().any(|each| each.roster.suite.name == entry.suite);
    if !entries().all(is_listed) {
        return None;
    }
    match listed.iter().filter_map(SuiteListings::highest_rank).max() {
        None | Some(Rank::Excluded) => Some(Gap::Unmatched("the selection".to_owned())),
        Some(Rank::ShortOfGpus) => Some(Gap::TooFewGpus),
        Some(Rank::InNoCategory | Rank::InACategory) => None,
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const REMEDY: &str = "--allow-empty permits that";
        match self {
            Self::EmptyTier { suite, runner } => {
                write!(
                    f,
                    "suite {suite} on {runner}: the tier's levels, tags or patterns match no test; {REMEDY}"
                )
            }
            Self::NoTests { suite, runner } => {
                write!(f, "suite {suite} on {runner}: nothing passed, as its binaries list no test")
            }
            Self::TooFewGpus => {
                write!(f, "every selected test needs more GPUs than its machine has; {REMEDY}")
            }
            Self::Unmatched(what) => write!(f, "{what} matched no test in any binary; {REMEDY}"),
        }
    }
}
