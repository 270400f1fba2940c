//! What the entries of a random tree recorded of one run.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use super::tree::{Entry, SLOTS, Tree, share_one};
use crate::support::Project;

/// Entries are known by their numbers.
#[derive(Debug, Default)]
pub struct Trace {
    pub order: IndexSet<usize>,
    /// The variables and the folder that each had.
    pub seen: BTreeMap<usize, String>,
    /// For each start, all that were then running, with their resources. The newcomer is last.
    moments: Vec<IndexMap<usize, String>>,
}

impl Trace {
    /// Leaves an empty one for the next run.
    pub fn take(project: &Project) -> Self {
        let (mut trace, mut running) = (Self::default(), IndexMap::new());
        for line in project.read("trace").lines() {
            let words: Vec<&str> = line.split(' ').collect();
            let number = words[1].parse().unwrap();
            running.shift_remove(&number);
            if let ["start", _, resources, seen] = words[..] {
                running.insert(number, resources.to_owned());
                trace.order.insert(number);
                trace.seen.insert(number, seen.to_owned());
                trace.moments.push(running.clone());
            }
        }
        project.write("trace", "");
        trace
    }

    /// The same rules are put to CTest's trace, so they are known to be its own.
    pub fn breaches(&self, tree: &Tree, workers: usize) -> Vec<String> {
        let mut breaches = Vec::new();
        for (&later, &earlier) in pairs(&self.order) {
            if tree
                .entries
                .get(earlier)
                .zip(tree.entries.get(later))
                .is_some_and(|(a, b)| a.is_after(b))
            {
                breaches.push(format!("{earlier} started before {later}"));
            }
        }
        for moment in &self.moments {
            let running: Vec<&Entry> =
                moment.keys().filter_map(|&at| tree.entries.get(at)).collect();
            let busy: usize = running.iter().map(|entry| entry.processors.clamp(1, workers)).sum();
            let is_in_the_way = |(a, b): (&&Entry, &&Entry)| {
                a.is_after(b) || b.is_after(a) || share_one(&a.locks, &b.locks)
            };
            for (is_broken, what) in [
                (busy > workers, "too many processors"),
                (moment.len() > 1 && running.iter().any(|entry| entry.is_serial), "a serial test"),
                (pairs(&running).any(is_in_the_way), "a lock or an order"),
                (
                    SLOTS.iter().any(|(id, slots)| slots_in_use(moment, id) > *slots),
                    "too many slots",
                ),
            ] {
                breaches.extend(is_broken.then(|| format!("{what} in {moment:?}")));
            }
        }
        breaches
    }

    /// The kinds of entry that were seen to run beside each other.
    pub fn overlaps(&self, tree: &Tree) -> BTreeSet<&'static str> {
        let mut kinds = BTreeSet::new();
        for moment in &self.moments {
            let running: Vec<&Entry> =
                moment.keys().filter_map(|&at| tree.entries.get(at)).collect();
            for (a, b) in pairs(&running) {
                for (is_so, kind) in [
                    (!a.locks.is_empty() && !b.locks.is_empty(), "different locks"),
                    (share_one(&a.requires, &b.requires), "users of one fixture"),
                    (a.sets_up.len() + b.sets_up.len() > 0, "a set-up and another"),
                    (a.processors + b.processors > 1, "several processors and another"),
                ] {
                    kinds.extend(is_so.then_some(kind));
                }
            }
            if moment.values().filter(|resources| resources.contains("id:")).count() > 1 {
                kinds.insert("holders of resources");
            }
        }
        kinds
    }
}

/// Each item with each that is before it.
fn pairs<'a, T: 'a>(
    items: impl IntoIterator<Item = &'a T> + Copy,
) -> impl Iterator<Item = (&'a T, &'a T)> {
    let with_earlier =
        move |(count, later)| items.into_iter().take(count).map(move |it| (later, it));
    items.into_iter().enumerate().flat_map(with_earlier)
}

fn slots_in_use(moment: &IndexMap<usize, String>, id: &str) -> usize {
    let shares = moment.values().flat_map(|resources| resources.split(';'));
    let slots = shares.filter_map(|share| share.strip_prefix(&format!("id:{id},slots:")));
    slots.map(|slots| slots.parse::<usize>().unwrap()).sum()
}
