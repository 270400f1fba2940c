//! What the console prints above a test's failures: its name, and then its sections, between rules.

use crate::framework::printed_failures::FailureReader;

#[derive(Default)]
pub struct Heading {
    /// While it is between the rules.
    unfinished: Option<String>,
    text: String,
}

impl Heading {
    pub fn line(&mut self, line: &str) {
        let is_a_rule = line.len() == 79 && line.bytes().all(|byte| byte == b'-');
        match (self.unfinished.as_mut(), is_a_rule) {
            (None, true) => self.unfinished = Some(String::new()),
            (Some(_), true) => self.text = self.unfinished.take().unwrap_or_default(),
            // Something else has printed a rule.
            (Some(text), false) if line.is_empty() || text.len() > 4096 => self.unfinished = None,
            (Some(text), false) => *text += &format!("{} ", line.trim()),
            (None, false) => {}
        }
    }

    /// What follows the name, however that was wrapped.
    pub fn sections(&self, test: &str) -> &str {
        let length = test.chars().filter(|letter| !letter.is_whitespace()).count();
        let mut letters = self.text.char_indices().filter(|(_, letter)| !letter.is_whitespace());
        letters.nth(length).map_or("", |(at, _)| &self.text[at..])
    }
}

pub fn failure_reader() -> FailureReader {
    let mut heading = Heading::default();
    Box::new(move |line| {
        heading.line(line);
        (line.ends_with(": FAILED:") && !heading.text.is_empty()).then(|| heading.text.clone())
    })
}
