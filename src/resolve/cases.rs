//! From a binary's listings to its tests. It has one listing for each set of arguments that the
//! selected categories give it, or for each entry that runs it. A test that several of
//! them run is a test for each.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::roster::Roster;
use crate::model::{
    Cards, Contents, Disposition, Listed, Listing, NodeKind, Reason, Resolution, Resolved, Rule,
    Selected,
};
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

impl Case<'_> {
    /// The first category that runs it, or the entry that it was found in.
    fn source(&self) -> Option<&str> {
        let Decision::Run(pick) = &self.decision else { return None };
        if self.listing.part.is_some() {
            return Some(&self.test.parent_or_self().name);
        }
        Some(&pick.categories.first()?.name)
    }

    fn disposition(&self) -> Disposition {
        match &self.decision {
            Decision::Exclude(reason) => Disposition::Excluded(reason.clone()),
            Decision::Refuse => Disposition::Refused,
            Decision::Run(pick) => Disposition::Runs(Selected {
                unlisted: pick.unlisted,
                prerequisite: pick.is_only_a_prerequisite,
                audited: pick.audited.and_then(|reason| reason.location.clone()),
            }),
        }
    }
}

impl<'a> Roster<'a> {
    /// `listings` are those of one binary. Returns its nodes in every shard, and the cases that
    /// stand behind those of `own_shard`.
    pub fn resolve(
        &self,
        cards: &'a Cards,
        listings: &'a [Arc<Listing>],
        own_shard: u32,
    ) -> (Resolved, Vec<Case<'a>>) {
        let selector = self.selector(cards);
        let mut shards = Vec::from_iter(self.places(listings));
        // A test that is in several shards is given the variant that it has in this one.
        shards.sort_by_key(|&(shard, _)| shard == own_shard);

        let mut resolutions = IndexSet::new();
        let mut nodes = Vec::from_iter(listings.iter().map(|listing| vec![0; listing.tests.len()]));
        let mut own_cases = Vec::new();
        for (shard, places) in shards {
            let cases = self.cases(&selector, listings, &places);
            let mut unvisited = cases.iter().peekable();
            for place in places {
                let case = unvisited.next_if(|case| case.place == place);
                let test = &listings[place.listing].tests[place.position];
                let (position, _) = resolutions.insert_full(self.resolution(test, shard, case));
                nodes[place.listing][place.position] = position as u32;
            }
            if shard == own_shard {
                own_cases = cases;
            }
        }
        // In one order for all shards, so that a report reads their equal lines only once.
        let mut used = IndexSet::new();
        for node in nodes.iter_mut().flatten() {
            *node = used.insert_full(*node as usize).0 as u32;
        }
        let resolved = Resolved {
            suite: self.suite.name.clone(),
            binary: listings.first().map(|first| first.binary.clone()).unwrap_or_default(),
            resolutions: used.into_iter().map(|position| resolutions[position].clone()).collect(),
            nodes,
        };
        (resolved, own_cases)
    }

    /// For a test in this shard. It has no `case` if another listing's stands for it.
    fn resolution(&self, test: &Listed, shard: u32, case: Option<&Case>) -> Resolution {
        let is_tied = self.order.position(test).is_some();
        Resolution {
            shards: if is_tied { Vec::from_iter(self.shards(test)) } else { vec![shard] },
            kind: self.kind_of(test),
            variant: case.and_then(|case| case.variant.clone()),
            serves_others: self.serves_others(test),
            disposition: case.map_or(Disposition::Repeat, Case::disposition),
        }
    }

    fn kind_of(&self, test: &Listed) -> NodeKind {
        match test.contents() {
            Contents::Case if self.suite.kind.has_binaries() => NodeKind::Case,
            Contents::Case | Contents::Opaque { .. } => NodeKind::Opaque,
            Contents::Unknown { .. } => NodeKind::Container,
        }
    }

    /// The places of one binary's tests, by the index of their shard.
    fn places(&self, listings: &[Arc<Listing>]) -> BTreeMap<u32, Vec<Place>> {
        let mut shards = BTreeMap::<u32, Vec<Place>>::new();
        for (index, listing) in listings.iter().enumerate() {
            for (position, test) in listing.tests.iter().enumerate() {
                let place = Place { listing: index, position };
                if self.order.position(test).is_none() {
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
    fn cases(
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
