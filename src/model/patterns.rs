//! Many patterns against many names.
//!
//! A name can match a pattern only if it holds each of the pattern's literal parts. So one search
//! for one part of each pattern leaves only a few to try.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Deref;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Up to this many, trying each is quicker than the search.
const FEW: usize = 4;

pub trait Pattern {
    /// A glob whose literal parts are in every name that this covers.
    fn spelling(&self) -> String;
}

impl<T: Pattern> Pattern for &T {
    fn spelling(&self) -> String {
        T::spelling(self)
    }
}

/// A list that is stored as any other.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Patterns<T> {
    items: Vec<T>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

#[derive(Clone, Debug)]
struct Index {
    search: AhoCorasick,
    /// For each of the search's strings, the positions of the patterns that it stands for.
    by_part: Vec<Vec<usize>>,
    /// The positions of those that are all wildcards.
    without_a_part: Vec<usize>,
}

impl<T: Pattern> Patterns<T> {
    /// Every one that covers `name`, and perhaps a few others, in the list's order.
    pub fn candidates(&self, name: &str) -> Vec<&T> {
        self.candidate_positions(name).into_iter().map(|position| &self.items[position]).collect()
    }

    pub fn candidate_positions(&self, name: &str) -> Vec<usize> {
        if self.items.len() <= FEW {
            return Vec::from_iter(0..self.items.len());
        }
        let index = self.index.get_or_init(|| Index::of(&self.items));
        let mut positions = index.without_a_part.clone();
        for found in index.search.find_overlapping_iter(name) {
            positions.extend(&index.by_part[found.pattern()]);
        }
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

impl Index {
    fn of(patterns: &[impl Pattern]) -> Self {
        let spellings: Vec<String> = patterns.iter().map(Pattern::spelling).collect();
        let mut uses = HashMap::<&str, usize>::new();
        for part in spellings.iter().flat_map(|spelling| literal_parts(spelling)) {
            *uses.entry(part).or_default() += 1;
        }
        let mut by_part = IndexMap::<&str, Vec<usize>>::new();
        let mut without_a_part = Vec::new();
        for (position, spelling) in spellings.iter().enumerate() {
            let rarest =
                literal_parts(spelling).min_by_key(|part| (uses[part], Reverse(part.len())));
            match rarest {
                Some(part) => by_part.entry(part).or_default().push(position),
                None => without_a_part.push(position),
            }
        }
        let search =
            AhoCorasick::new(by_part.keys()).expect("input files are far smaller than its limit");
        Self { search, by_part: by_part.into_values().collect(), without_a_part }
    }
}

fn literal_parts(glob: &str) -> impl Iterator<Item = &str> {
    glob.split(['*', '?']).filter(|part| !part.is_empty())
}

impl<T> FromIterator<T> for Patterns<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self { items: Vec::from_iter(items), index: OnceLock::new() }
    }
}

impl<T> Extend<T> for Patterns<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        self.items.extend(items);
        self.index = OnceLock::new();
    }
}

impl<T> Default for Patterns<T> {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl<T> Deref for Patterns<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<'a, T> IntoIterator for &'a Patterns<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Glob;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn the_search_finds_what_trying_each_would(
            globs in prop::collection::vec("[abé*?]{0,5}", 0..30),
            name in "[abé]{0,4}( - [ab]{1,2})?(\\[1\\])?",
        ) {
            let patterns: Patterns<Glob> = globs.iter().map(|glob| Glob::new(glob)).collect();
            let mut found = patterns.candidates(&name);
            found.retain(|glob| glob.covers(&name));
            prop_assert_eq!(found, Vec::from_iter(patterns.iter().filter(|glob| glob.covers(&name))));
        }
    }

    #[test]
    fn a_part_that_all_patterns_share_is_not_the_one_searched_for() {
        let glob = |number| Glob::new(&format!("*batched_gemm*_{number}_*"));
        let patterns: Patterns<Glob> = (0..2000).map(glob).collect();
        assert_eq!(patterns.candidates("quick/batched_gemm.f32_77_nt"), [&glob(77)]);
    }
}
