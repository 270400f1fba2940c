//! From a binary's listings to its tests. It has one listing for each set of arguments that the
//! selected categories give it, and a test that several of them run is a test for each.

use std::collections::HashMap;
use std::sync::Arc;

use super::roster::Roster;
use crate::model::{Category, Listed, Listing, TestKey};
use crate::select::{Decision, Selector};

/// Where a test is among a binary's listings.
#[derive(Clone, Copy)]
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

impl Case<'_> {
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
                shards.entry(self.shard(&test.name)).or_default().push(place);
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
            let mut decision = self.decide(selector, test);
            if let (Decision::Run(pick), Some(args)) = (&mut decision, &listing.category_args) {
                let is_unmentioned = pick.categories.is_empty() && args.is_empty();
                pick.categories.retain(|category| category.args == *args);
                if pick.categories.is_empty() && !is_unmentioned {
                    continue;
                }
            }
            let variant = test.ordinal.map(|ordinal| ordinal.to_string());
            cases.push(Case { place, listing, test, variant, decision });
        }
        if listings.len() > 1 { told_apart(cases) } else { cases }
    }
}

/// Names the category of each test that runs more than once, and keeps one of each that never runs.
fn told_apart(mut cases: Vec<Case>) -> Vec<Case> {
    let mut runs = HashMap::<(&str, Option<u32>), usize>::new();
    cases.retain(|case| {
        let count = runs.entry((&case.test.name, case.test.ordinal)).or_default();
        *count += 1;
        *count == 1 || matches!(case.decision, Decision::Run(_))
    });
    for case in &mut cases {
        if let Decision::Run(pick) = &case.decision
            && let Some(Category { name, .. }) = pick.categories.first()
            && runs[&(&*case.test.name, case.test.ordinal)] > 1
        {
            case.variant = Some(match &case.variant {
                Some(ordinal) => format!("{name} {ordinal}"),
                None => name.clone(),
            });
        }
    }
    cases
}
