//! A line of a report, worded once for every format.

use std::fmt;

use super::figures::figure;
use crate::model::{Location, ShardId};

#[derive(Clone, Default)]
pub struct Sentence(pub Vec<Part>);

#[derive(Clone)]
pub enum Part {
    /// Our own, which no format needs to escape.
    Words(String),
    /// From a test, a manifest or an artifact.
    Foreign(String),
    /// Our own words with foreign ones among them, as a journal or the ledger has put them.
    Prose(String),
    Place(Location),
    /// With the shard that a link would lead to.
    Runner {
        name: String,
        job: Option<ShardId>,
    },
}

impl Sentence {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn words(self, words: impl Into<String>) -> Self {
        self.with(Part::Words(words.into()))
    }

    pub fn foreign(self, text: impl Into<String>) -> Self {
        self.with(Part::Foreign(text.into()))
    }

    pub fn prose(self, text: impl Into<String>) -> Self {
        self.with(Part::Prose(text.into()))
    }

    pub fn place(self, location: &Location) -> Self {
        self.with(Part::Place(location.clone()))
    }

    pub fn runner(self, name: &str, job: Option<ShardId>) -> Self {
        self.with(Part::Runner { name: name.to_owned(), job })
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    pub fn joined(sentences: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let join = |all: Self, next| all.words(separator).then(next);
        sentences.into_iter().reduce(join).unwrap_or_default()
    }

    /// The first `most`, and how many more there are.
    pub fn some_of(sentences: impl ExactSizeIterator<Item = Self>, most: usize) -> Self {
        let rest = sentences.len().saturating_sub(most);
        let named = Self::joined(sentences.take(most), ", ");
        if rest == 0 { named } else { named.words(format!(" and {} more", figure(rest))) }
    }

    pub fn names<'n>(names: impl ExactSizeIterator<Item = &'n str>, most: usize) -> Self {
        Self::some_of(names.map(|name| Self::new().foreign(name)), most)
    }

    fn with(mut self, part: Part) -> Self {
        self.0.push(part);
        self
    }
}

/// Without links or marks.
impl fmt::Display for Sentence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in &self.0 {
            match part {
                Part::Words(text) | Part::Foreign(text) | Part::Prose(text) => f.write_str(text)?,
                Part::Place(location) => location.fmt(f)?,
                Part::Runner { name, .. } => f.write_str(name)?,
            }
        }
        Ok(())
    }
}

/// Some sentences, or other items, under a heading.
pub struct List<T> {
    pub title: &'static str,
    pub items: Vec<T>,
}

pub fn with_items<T>(lists: impl IntoIterator<Item = List<T>>) -> Vec<List<T>> {
    lists.into_iter().filter(|list| !list.items.is_empty()).collect()
}
