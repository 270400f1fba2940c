//! In format 2, one run of a case did for all the entries that would have run it in just the same way.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::events::{WayOfEach, Ways};
use crate::model::{Cards, Disposition, Gpus, Listed, Listing, Resolution, Resolved, Settings};
use crate::resolve::Roster;
use crate::select::Pick;

/// What those entries had in common. `way` stands for all that the tree says, and the rest is the config's.
#[derive(PartialEq, Eq, Hash)]
struct Run<'a> {
    shard: u32,
    tree: &'a str,
    way: usize,
    /// As its binary knows it.
    case: &'a str,
    gpus: Option<Gpus>,
    locks: Vec<&'a str>,
    is_serial: bool,
    is_isolated: bool,
}

pub struct Repeats<'a> {
    pub roster: &'a Roster<'a>,
    pub cards: &'a Cards,
    pub ways: &'a Ways,
    pub own_shard: u32,
}

impl<'a> Repeats<'a> {
    /// Marks each case of one binary that an earlier entry ran. A test that is left with one run
    /// does not have its entry as its variant.
    pub fn mark(&self, listings: &'a [Arc<Listing>], resolved: &mut Resolved) {
        if listings.len() < 2 {
            return;
        }
        let settings = self.roster.suite.settings_for(self.roster.runner, self.cards);
        let mut names_of_runs = HashMap::<Run, Vec<_>>::new();
        let mut kept = HashMap::<_, Vec<(usize, usize)>>::new();
        let mut repeated = HashSet::new();
        for (index, listing) in listings.iter().enumerate() {
            let Some(ways) = self.ways.of(listing) else { continue };
            for (position, test) in listing.tests.iter().enumerate() {
                let resolution = &resolved.resolutions[resolved.nodes[index][position] as usize];
                let Some(run) = self.run_of(test, ways, resolution, &settings) else {
                    continue;
                };
                let own = (run.shard, &*test.name, test.ordinal);
                let earlier = names_of_runs.entry(run).or_default();
                // A case with namesakes is told from them only by its own name and ordinal.
                let may_go_by_another_name = test.parent.is_some() && test.ordinal.is_none();
                if earlier.contains(&own) || may_go_by_another_name && !earlier.is_empty() {
                    change(resolved, (index, position), |it| it.disposition = Disposition::Repeat);
                    repeated.insert(own);
                } else {
                    kept.entry(own).or_default().push((index, position));
                }
                earlier.push(own);
            }
        }
        for (own @ (_, _, ordinal), places) in kept {
            if let [only] = places[..]
                && repeated.contains(&own)
            {
                change(resolved, only, |it| it.variant = ordinal.map(|number| number.to_string()));
            }
        }
    }

    /// `None` unless it would run, and was found inside an entry.
    fn run_of(
        &self,
        test: &'a Listed,
        ways: &WayOfEach,
        resolution: &Resolution,
        settings: &Settings,
    ) -> Option<Run<'a>> {
        // Of the tests that do not run, only those that `--failed` left out have an entry as their variant.
        let was_left_out = resolution.variant.is_some() && test.ordinal.is_none();
        match resolution.disposition {
            Disposition::Runs(_) => {}
            Disposition::Excluded(_) if was_left_out => {}
            _ => return None,
        }
        let declared = test.declared()?;
        let entry = declared.entry.as_ref()?;
        let needs = self.roster.selector(self.cards).needs(test);
        let is_own = resolution.shards.contains(&self.own_shard);
        Some(Run {
            shard: if is_own { self.own_shard } else { resolution.shards[0] },
            tree: &entry.list,
            way: *ways.get(entry)?,
            case: declared.case.as_ref().unwrap_or(&test.name),
            gpus: self.roster.gpus(test, &needs, &Pick::default()),
            locks: needs.locks.iter().copied().collect(),
            is_serial: settings.serializes(test),
            is_isolated: settings.isolates(test),
        })
    }
}

fn change(
    resolved: &mut Resolved,
    (listing, position): (usize, usize),
    edit: impl Fn(&mut Resolution),
) {
    let node = &mut resolved.nodes[listing][position];
    let mut resolution = resolved.resolutions[*node as usize].clone();
    edit(&mut resolution);
    let known = resolved.resolutions.iter().position(|known| *known == resolution);
    *node = known.unwrap_or(resolved.resolutions.len()) as u32;
    if known.is_none() {
        resolved.resolutions.push(resolution);
    }
}
