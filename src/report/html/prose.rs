//! A sentence as the page sets it.

use serde::Serialize;

use crate::report::plain;
use crate::report::sentence::{Part, Sentence};

const LONGEST_PART: usize = 2000;

/// Running text and code, by turns.
#[derive(Serialize)]
pub struct Prose(Vec<String>);

impl Prose {
    pub fn of(sentence: &Sentence) -> Self {
        let mut prose = Self(vec![String::new()]);
        for part in &sentence.0 {
            match part {
                Part::Words(text) | Part::Prose(text) => prose.add_with_backticks(text),
                Part::Foreign(text) => prose.add_code(text),
                Part::Place(location) => prose.add_code(&location.to_string()),
                Part::Runner { name, .. } => prose.add_text(name),
            }
        }
        prose
    }

    pub fn of_words(words: &str) -> Self {
        Self::of(&Sentence::new().prose(words))
    }

    fn add_with_backticks(&mut self, mut rest: &str) {
        while let Some((text, after)) = rest.split_once('`')
            && let Some((code, after)) = after.split_once('`')
        {
            self.add_text(text);
            self.add_code(code);
            rest = after;
        }
        self.add_text(rest);
    }

    fn add_text(&mut self, text: &str) {
        *self.0.last_mut().expect("it ends in text") += &plain::line(text, LONGEST_PART);
    }

    fn add_code(&mut self, code: &str) {
        self.0.extend([plain::line(code, LONGEST_PART), String::new()]);
    }
}
