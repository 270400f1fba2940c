//! Where the binaries show that a plan runs less than it seems to. `list` and the report both ask
//! here, and `select` says what matches.

use std::collections::BTreeSet;

use crate::model::{Cards, Disposition, Glob, Listed, Listing, Node, NodeList, Rule, Runner};
use crate::plan::{Entries, Gap, Plan, PlannedTest, SuitePlan, warn_of_unknown};
use crate::select::Known;

/// The nodes of all a suite's binaries on one runner.
pub struct SuiteList<'a> {
    pub runner: &'a Runner,
    pub suite: &'a SuitePlan,
    pub entries: &'a Entries<'a>,
    pub cards: &'a Cards,
    pub binaries: Vec<&'a NodeList>,
}

impl<'a> SuiteList<'a> {
    pub fn listings(&self) -> impl Iterator<Item = &'a Listing> {
        self.binaries.iter().flat_map(|list| &list.listings).map(|listing| &**listing)
    }

    pub fn tests(&self) -> impl Iterator<Item = &'a Listed> {
        self.listings().flat_map(|listing| &listing.tests)
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'a>> {
        self.binaries.iter().flat_map(|list| list.nodes())
    }

    /// How to run a hidden test that one of `filters` matches.
    fn help_with_hidden(&self, filters: &[Glob]) -> Option<String> {
        let advice = self.suite.kind.to_run_a_hidden_test?;
        let is_asked_for = |test: &&Listed| filters.iter().any(|filter| filter.covers(&test.name));
        let test = self.tests().filter(|test| test.hidden).find(is_asked_for)?;
        Some(format!("`{}` is hidden by its binary: {advice}", test.name))
    }
}

pub fn gap_in_suite(plan: &Plan, listed: &SuiteList) -> Option<Gap> {
    let suite = listed.suite.name.clone();
    let runner = listed.runner.name.clone();
    // Entries that no binary has are absences, which the suite may allow.
    if !listed.suite.rules.discover {
        return None;
    }
    if listed.tests().next().is_none() {
        return Some(Gap::NoTests { suite, runner });
    }
    let subjects = listed.tests().map(|test| listed.entries.subject(test));
    let selector = listed.suite.selector(listed.runner, listed.cards, plan.policy());
    if !plan.allow_empty && selector.tier_is_empty(subjects) {
        return Some(Gap::EmptyTier { suite, runner });
    }
    None
}

/// `listed` must have every suite of the plan that could be listed.
pub fn gap_in_plan(plan: &Plan, listed: &[SuiteList]) -> Option<Gap> {
    if plan.allow_empty {
        return None;
    }
    let suite = plan.suites().next()?;
    let selection = &suite.rules.asked.selection;
    let tests = || listed.iter().flat_map(SuiteList::tests);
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
            .flat_map(SuiteList::listings)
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
    let is_listed = |entry: &PlannedTest| listed.iter().any(|each| each.suite.name == entry.suite);
    if !entries().all(is_listed) {
        return None;
    }
    let mut lacks_gpus = false;
    for node in listed.iter().flat_map(SuiteList::nodes) {
        match &node.resolution.disposition {
            Disposition::Runs(_) | Disposition::Refused => return None,
            Disposition::Excluded(reason) => lacks_gpus |= reason.rule == Rule::Gpus,
            Disposition::Repeat => {}
        }
    }
    if lacks_gpus {
        return Some(Gap::TooFewGpus);
    }
    let help = listed.iter().find_map(|suite| suite.help_with_hidden(&selection.filters));
    let help = help.unwrap_or("`wavegate explain '*'` tells what leaves each out".to_owned());
    Some(Gap::Unmatched { what: "the selection".to_owned(), help: Some(help) })
}

/// A warning for each `--exclude-tag` that no test has. `listed` is as for `gap_in_plan`.
pub fn idle_exclusions(plan: &Plan, listed: &[SuiteList]) -> Vec<String> {
    let Some(suite) = plan.suites().next() else { return Vec::new() };
    let excluded = &suite.rules.asked.selection.exclude_tags;
    if excluded.is_empty() || plan.allow_empty || plan.leaves_out_the_unchanged() {
        return Vec::new();
    }
    let Some(known) = known_tags(plan, listed) else { return Vec::new() };
    warn_of_unknown(excluded, &known, |tag| {
        format!("--exclude-tag leaves nothing out, as no test has the tag `{tag}`")
    })
}

fn known_tags(plan: &Plan, listed: &[SuiteList]) -> Option<BTreeSet<String>> {
    let mut tags = plan.known_tags.clone()?;
    let tests = listed.iter().flat_map(SuiteList::tests);
    tags.extend(tests.flat_map(|test| &test.parent_or_self().tags).cloned());
    Some(tags)
}
