//! Where a plan runs less than it seems to. `list` and the ledger both ask here, and `select` says
//! what matches.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::options::Options;
use super::roster::Roster;
use super::stored::{JobPlan, Plan, PlannedTest};
use crate::error::nearest;
use crate::model::{Cards, Glob, Listed, Listing};
use crate::project::Project;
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
    Unmatched {
        /// Such as "the filter `typo`".
        what: String,
        help: Option<String>,
    },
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

    /// How to run a hidden test that one of `filters` matches.
    fn help_with_hidden(&self, filters: &[Glob]) -> Option<String> {
        let advice = self.roster.suite.kind.to_run_a_hidden_test?;
        let is_asked_for = |test: &&Listed| filters.iter().any(|filter| filter.covers(&test.name));
        let test = self.tests().filter(|test| test.hidden).find(is_asked_for)?;
        Some(format!("`{}` is hidden by its binary: {advice}", test.name))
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

    let mut known = Known { tags: known_tags(plan, listed), ..Known::default() };
    if let Some(tags) = &mut known.tags {
        // These can only make more run, so they are left to `idle_exclusions`.
        tags.extend(selection.exclude_tags.iter().cloned());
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
        return Some(Gap::Unmatched { what: unmatched.to_string(), help: unmatched.help(&known) });
    }
    // Where binaries were not asked, the entries have to stand for their tests.
    let is_listed =
        |entry: &PlannedTest| listed.iter().any(|each| each.roster.suite.name == entry.suite);
    if !entries().all(is_listed) {
        return None;
    }
    match listed.iter().filter_map(SuiteListings::highest_rank).max() {
        None | Some(Rank::Excluded) => {
            let help = listed.iter().find_map(|suite| suite.help_with_hidden(&selection.filters));
            let help =
                help.unwrap_or("`wavegate explain '*'` tells what leaves each out".to_owned());
            Some(Gap::Unmatched { what: "the selection".to_owned(), help: Some(help) })
        }
        Some(Rank::ShortOfGpus) => Some(Gap::TooFewGpus),
        Some(Rank::InNoCategory | Rank::InACategory) => None,
    }
}

/// A warning for each `--exclude-tag` that no test has. `listed` is as for `gap_in_plan`.
pub fn idle_exclusions(plan: &Plan, listed: &[SuiteListings]) -> Vec<String> {
    let Some(suite) = plan.suites().next() else { return Vec::new() };
    let excluded = &suite.rules.sieve.selection.exclude_tags;
    if excluded.is_empty() || plan.allow_empty || plan.leaves_out_the_unchanged() {
        return Vec::new();
    }
    let Some(known) = known_tags(plan, listed) else { return Vec::new() };
    warn_of_unknown(excluded, &known, |tag| {
        format!("--exclude-tag leaves nothing out, as no test has the tag `{tag}`")
    })
}

/// The same for a plan that is only shown, and so has asked no binary.
pub fn exclusions_of_no_entry(project: &Project, options: &Options) -> Vec<String> {
    let excluded = &options.selection.exclude_tags;
    if excluded.is_empty() || options.allow_empty || project.entries().next().is_none() {
        return Vec::new();
    }
    warn_of_unknown(excluded, &project.tags(), |tag| {
        format!("no manifest has the excluded tag `{tag}`, so only a binary's tags can match it")
    })
}

fn warn_of_unknown(
    tags: &[String],
    known: &BTreeSet<String>,
    complaint: fn(&str) -> String,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for tag in tags.iter().filter(|tag| !known.contains(*tag)) {
        let mut warning = complaint(tag);
        if let Some(near) = nearest(tag, known.iter().map(String::as_str)) {
            warning += &format!("; did you mean `{near}`?");
        }
        warnings.push(warning);
    }
    warnings
}

fn known_tags(plan: &Plan, listed: &[SuiteListings]) -> Option<BTreeSet<String>> {
    let mut tags = plan.known_tags.clone()?;
    let tests = listed.iter().flat_map(SuiteListings::tests);
    tags.extend(tests.flat_map(|test| &test.parent_or_self().tags).cloned());
    Some(tags)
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
            Self::Unmatched { what, help } => {
                write!(f, "{what} matched no test in any binary; {REMEDY}")?;
                match help {
                    Some(help) => write!(f, "; {help}"),
                    None => Ok(()),
                }
            }
        }
    }
}
