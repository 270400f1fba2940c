//! From a binary's listings to its tests. It has one listing for each set of arguments that the
//! selected categories give it, or for each entry of a tree that runs it. A test that several of
//! them run is a test for each.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::roster::Roster;
use crate::model::{Gpus, Inside, Listed, Listing, Reason, Rule, Settings, TestKey};
use crate::select::{Decision, Selector};

/// Where a test is among a binary's listings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub listing: usize,
    pub position: usize,
}

/// One test, and whether it runs.
pub struct Case<'a> {
    pub place: Place,
    pub listing: &'a Listing,
    pub test: &'a Listed,
    pub variant: Option<String>,
    pub decision: Decision<'a>,
}

/// In results of format 2, one run of a case did for all entries that had this in common. `way`
/// stands for all that the tree says, and the rest is the config's.
#[derive(PartialEq, Eq, Hash)]
struct Run<'a> {
    tree: &'a str,
    way: usize,
    /// As its binary knows it.
    case: &'a str,
    gpus: Option<Gpus>,
    locks: Vec<&'a str>,
    is_serial: bool,
    is_isolated: bool,
}

impl Case<'_> {
    /// The first category that runs it, or the entry that it was found in.
    fn source(&self) -> Option<&str> {
        let Decision::Run(pick) = &self.decision else { return None };
        if self.listing.part.is_some() {
            return Some(&self.test.parent_or_self().name);
        }
        Some(&pick.categories.first()?.name)
    }

    pub fn key(&self) -> TestKey<&str> {
        TestKey {
            suite: &self.listing.suite,
            binary: &self.listing.binary,
            name: &self.test.name,
            variant: self.variant.as_deref(),
        }
    }
}

impl<'a> Roster<'a> {
    /// The places of one binary's tests, by the index of their shard.
    pub fn places(&self, listings: &[Arc<Listing>]) -> HashMap<u32, Vec<Place>> {
        let mut shards = HashMap::<u32, Vec<Place>>::new();
        for (index, listing) in listings.iter().enumerate() {
            for (position, test) in listing.tests.iter().enumerate() {
                let place = Place { listing: index, position };
                if self.tree_ties.position(test).is_none() {
                    shards.entry(self.shard(&test.name)).or_default().push(place);
                    continue;
                }
                for shard in self.shards(test) {
                    shards.entry(shard).or_default().push(place);
                }
            }
        }
        shards
    }

    /// The tests at one shard's places.
    pub fn cases(
        &self,
        selector: &Selector<'a>,
        listings: &'a [Arc<Listing>],
        places: &[Place],
    ) -> Vec<Case<'a>> {
        let mut cases = Vec::with_capacity(places.len());
        for &place in places {
            let listing = &listings[place.listing];
            let test = &listing.tests[place.position];
            let decision = self.decide(&selector.for_listing(listing), test);
            let variant = test.ordinal.map(|ordinal| ordinal.to_string());
            cases.push(Case { place, listing, test, variant, decision });
        }
        if listings.len() > 1 {
            self.drop_repeats(selector, &mut cases);
            cases = merged(cases);
        }
        self.leave_out_namesakes(&mut cases);
        cases
    }

    /// Under `--failed`. Only now do tests have the variants by which it knows them.
    fn leave_out_namesakes(&self, cases: &mut [Case]) {
        let Some(rerun) = &self.suite.rules.rerun else { return };
        for case in cases.iter_mut().filter(|case| !self.is_prerequisite(case.test)) {
            if rerun.is_only_a_namesake(case.test, &case.listing.binary, case.variant.as_deref()) {
                case.decision = Decision::Exclude(Reason::new(Rule::Rerun, None));
            }
        }
    }

    /// For results of format 2: drops each case that an earlier entry ran in just the same way.
    fn drop_repeats(&self, selector: &Selector<'a>, cases: &mut Vec<Case<'a>>) {
        let settings = self.suite.settings_for(self.runner, selector.cards);
        let mut names_of_runs = HashMap::<Run, Vec<(&str, Option<u32>)>>::new();
        cases.retain(|case| {
            let Some(run) = self.run_of(selector, &settings, case) else { return true };
            let (earlier, own) =
                (names_of_runs.entry(run).or_default(), (&*case.test.name, case.test.ordinal));
            // A case with namesakes is told from them only by its own name and ordinal.
            let may_go_by_another_name = case.test.parent.is_some() && case.test.ordinal.is_none();
            let is_a_repeat =
                if may_go_by_another_name { !earlier.is_empty() } else { earlier.contains(&own) };
            earlier.push(own);
            !is_a_repeat
        });
    }

    /// `None` unless it runs, and was found inside an entry.
    fn run_of(
        &self,
        selector: &Selector<'a>,
        settings: &Settings,
        case: &Case<'a>,
    ) -> Option<Run<'a>> {
        let (test, properties) = (case.test, case.test.properties()?);
        let (Decision::Run(pick), Inside::Opened { way: Some(way), case }) =
            (&case.decision, &properties.inside)
        else {
            return None;
        };
        let needs = selector.needs(test);
        Some(Run {
            tree: &properties.tree,
            way: *way,
            case: case.as_ref().unwrap_or(&test.name),
            gpus: self.gpus(test, &needs, pick),
            locks: needs.locks.iter().copied().collect(),
            is_serial: settings.serializes(test),
            is_isolated: settings.isolates(test),
        })
    }
}

/// Leaves each test one case, or else one for each category or entry that runs it.
fn merged(cases: Vec<Case>) -> Vec<Case> {
    let mut by_test = IndexMap::<(&str, Option<u32>), Vec<Case>>::new();
    for case in cases {
        by_test.entry((&case.test.name, case.test.ordinal)).or_default().push(case);
    }
    let mut merged = Vec::new();
    for mut alike in by_test.into_values() {
        let highest = alike.iter().map(|case| case.decision.rank()).max();
        alike.retain(|case| Some(case.decision.rank()) == highest);
        if alike.len() > 1 && alike[0].source().is_some() {
            name_by_source(&mut alike);
        } else {
            alike.truncate(1);
        }
        merged.extend(alike);
    }
    merged.sort_by_key(|case| case.place);
    merged
}

fn name_by_source(cases: &mut [Case]) {
    let mut taken = HashSet::new();
    for case in cases {
        let mut variant = case.source().unwrap_or_default().to_owned();
        // Two files can each have a category of one name.
        while !taken.insert(variant.clone()) {
            variant.push('\'');
        }
        if let Some(ordinal) = case.test.ordinal {
            variant += &format!(" {ordinal}");
        }
        case.variant = Some(variant);
    }
}
