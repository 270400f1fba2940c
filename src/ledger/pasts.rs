//! Which tests' pasts can change the ledger of some results. Of a million, only a few need be loaded.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::durations::LEAST_GAIN_S;
use crate::journal::Results;
use crate::model::{Outcome, PastTest};

/// Up to this many tests, every past is wanted, for the page to draw.
const FEW: usize = 100_000;

pub struct HistoryFilter<'a> {
    /// By runner and suite, the tests that are listed, and of which all attempts were quick passes.
    unremarkable: HashMap<(&'a str, &'a str), HashSet<&'a str>>,
    are_few: bool,
}

impl<'a> HistoryFilter<'a> {
    pub fn to(results: &'a Results) -> Self {
        let mut unremarkable = HashMap::<_, HashSet<&str>>::new();
        let mut seen = HashSet::new();
        for journal in &results.journals {
            let runner = &*journal.header.id.runner;
            for listing in journal.session.lists.values().flat_map(|list| &list.listings) {
                if seen.insert((runner, Arc::as_ptr(listing))) {
                    let names = unremarkable.entry((runner, &*listing.suite)).or_default();
                    names.extend(listing.tests.iter().map(|test| &*test.name));
                }
            }
        }
        let are_few = unremarkable.values().map(HashSet::len).sum::<usize>() <= FEW;
        for journal in &results.journals {
            let runner = &*journal.header.id.runner;
            for attempt in &journal.facts.attempts {
                let is_remarkable = attempt.outcome != Outcome::Passed
                    || attempt.duration_s >= LEAST_GAIN_S
                    || attempt.detail.is_some();
                if is_remarkable
                    && let Some(names) = unremarkable.get_mut(&(runner, &*attempt.suite))
                {
                    names.remove(&*attempt.name);
                }
            }
        }
        Self { unremarkable, are_few }
    }

    pub fn include(&self, test: &PastTest) -> bool {
        let Some(names) = self.unremarkable.get(&(test.runner, test.suite)) else { return false };
        self.are_few || !names.contains(test.name)
    }
}
