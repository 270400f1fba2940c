//! Resources: things of which a machine has only so many slots, and what tests ask of them.

use std::cmp::Reverse;

use super::{Arch, Share};

/// Packing is a search. One that takes more steps than this finds no room.
const MOST_STEPS: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    pub kind: String,
    pub id: String,
    pub slots: u32,
}

/// Some slots of any one resource of a kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Want {
    pub kind: String,
    pub slots: u32,
}

impl Resource {
    pub fn is_a_gpu(&self) -> bool {
        is_a_kind_of_gpu(&self.kind)
    }
}

impl Want {
    pub fn is_of_a_gpu(&self) -> bool {
        is_a_kind_of_gpu(&self.kind)
    }

    /// Of the largest resource of its kind, if there is any.
    pub fn share_of(&self, resources: &[Resource]) -> Option<Share> {
        let alike = resources.iter().filter(|resource| resource.kind == self.kind);
        Some(Share::of(self.slots, alike.map(|resource| resource.slots).max()?))
    }
}

/// ROCm's spec lists each card under `gpus`, and again under its architecture.
fn is_a_kind_of_gpu(kind: &str) -> bool {
    kind == "gpus" || kind == "gpu" || kind.parse::<Arch>().is_ok()
}

/// Of each resource, on an idle machine.
pub fn all_slots(resources: &[Resource]) -> Vec<u32> {
    resources.iter().map(|resource| resource.slots).collect()
}

/// For each want, the position of its resource. Several may share one. `free` has each resource's
/// slots that are not in use.
pub fn allot(wants: &[Want], resources: &[Resource], free: &[u32]) -> Option<Vec<usize>> {
    let mut largest_first = Vec::from_iter(0..wants.len());
    largest_first.sort_by_key(|&want| Reverse(wants[want].slots));
    let chosen = vec![0; wants.len()];
    let mut search = Search { wants, resources, free: free.to_vec(), chosen, steps: 0 };
    if search.place(&largest_first) { Some(search.chosen) } else { None }
}

struct Search<'a> {
    wants: &'a [Want],
    resources: &'a [Resource],
    free: Vec<u32>,
    chosen: Vec<usize>,
    steps: usize,
}

impl Search<'_> {
    fn place(&mut self, unplaced: &[usize]) -> bool {
        let Some((&want, rest)) = unplaced.split_first() else { return true };
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return false;
        }
        let Want { kind, slots } = &self.wants[want];
        let fits = |&at: &usize| self.resources[at].kind == *kind && self.free[at] >= *slots;
        let mut candidates: Vec<usize> = (0..self.resources.len()).filter(fits).collect();
        candidates.sort_by_key(|&at| Reverse(self.free[at]));
        // Of two with equal room, the second can do no better.
        candidates.dedup_by_key(|at| self.free[*at]);
        for at in candidates {
            self.free[at] -= slots;
            self.chosen[want] = at;
            if self.place(rest) {
                return true;
            }
            self.free[at] += slots;
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wants_share_a_resource_and_are_never_split() {
        let resource = |slots| Resource { kind: "mem".into(), id: String::new(), slots };
        let allotted = |wanted: &[u32], free: &[u32]| {
            let wants =
                Vec::from_iter(wanted.iter().map(|&slots| Want { kind: "mem".into(), slots }));
            allot(&wants, &Vec::from_iter(free.iter().copied().map(resource)), free)
        };
        assert_eq!(allotted(&[1, 1], &[2, 2]), Some(vec![0, 1]));
        assert_eq!(allotted(&[1, 1], &[0, 2]), Some(vec![1, 1]));
        assert_eq!(allotted(&[2, 3, 2], &[4, 3]), Some(vec![0, 1, 0]));
        assert_eq!(allotted(&[3], &[2, 2]), None);
    }
}
