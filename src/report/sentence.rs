//! A line of a report, worded once for every format.

use std::fmt;

use crate::model::{JobId, Location};

#[derive(Clone, Default)]
pub struct Sentence(pub Vec<Part>);

#[derive(Clone)]
pub enum Part {
    /// Our own, which no format needs to escape.
    Words(String),
    /// From a test, a manifest or an artifact.
    Foreign(String),
    Place(Location),
    /// With the shard that a link would lead to.
    Runner {
        name: String,
        job: Option<JobId>,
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

    pub fn place(self, location: &Location) -> Self {
        self.with(Part::Place(location.clone()))
    }

    pub fn runner(self, name: &str, job: Option<JobId>) -> Self {
        self.with(Part::Runner { name: name.to_owned(), job })
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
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
                Part::Words(text) | Part::Foreign(text) => f.write_str(text)?,
                Part::Place(location) => location.fmt(f)?,
                Part::Runner { name, .. } => f.write_str(name)?,
            }
        }
        Ok(())
    }
}
