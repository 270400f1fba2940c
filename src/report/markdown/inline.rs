//! Sentences as Markdown, with their links.

use super::inert::{code, code_within, prose};
use super::links::Links;
use crate::model::Location;
use crate::report::sentence::{Part, Sentence};

const LONGEST_PART: usize = 600;

pub fn sentence(sentence: &Sentence, links: &dyn Links) -> String {
    let part = |part: &Part| match part {
        Part::Words(words) => words.clone(),
        Part::Foreign(text) => code_within(text, LONGEST_PART),
        Part::Prose(text) => prose(text, LONGEST_PART),
        Part::Place(location) => place(location, links),
        Part::Runner { name, job } => match job.as_ref().and_then(|job| links.job(job)) {
            Some(address) => format!("[{}]({address})", code(name)),
            None => code(name),
        },
    };
    sentence.0.iter().map(part).collect()
}

pub fn place(location: &Location, links: &dyn Links) -> String {
    match links.source(location) {
        Some((in_repository, address)) => {
            format!("[{}]({address})", code(&in_repository.to_string()))
        }
        None => code(&location.to_string()),
    }
}
