//! A process's output as expressions see it, searched in bounded memory.

use std::str::FromStr;

use regex::bytes::{Regex, RegexBuilder};

/// An expression is sure to be found if its match is no longer than this.
const WINDOW: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Expression {
    /// As it was written.
    pub text: String,
    /// `None` if it is invalid, and so never matches.
    pub regex: Option<Regex>,
}

impl Expression {
    /// Whether it is about a text. One such as `.*` is about nothing.
    pub fn singles_out(&self, text: &str) -> bool {
        let is_about_it =
            |regex: &Regex| regex.is_match(text.as_bytes()) && !regex.is_match(b"?\n");
        self.regex.as_ref().is_some_and(is_about_it)
    }
}

/// As a suite's `output` has them: `^` and `$` match at the ends of each line.
impl FromStr for Expression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("the expression is empty, and would match any output".to_owned());
        }
        match RegexBuilder::new(text).multi_line(true).build() {
            Ok(regex) => Ok(Self { text: text.to_owned(), regex: Some(regex) }),
            Err(error) => {
                let error = error.to_string();
                let why = error.rsplit("error: ").next().unwrap_or_default();
                Err(format!("`{text}` is not a regular expression: {why}"))
            }
        }
    }
}

/// The latest of the output. A NUL ends a line too, no line ends in a carriage return, and the last
/// one gets its newline.
#[derive(Default)]
pub struct Transcript {
    bytes: Vec<u8>,
    /// Off for CTest, whose expressions see the colour codes.
    pub drops_colours: bool,
    has_lost_its_start: bool,
    is_ended: bool,
}

impl Transcript {
    pub fn push(&mut self, chunk: &[u8]) {
        for &byte in chunk {
            if byte == b'\n' || byte == 0 {
                while self.bytes.pop_if(|last| *last == b'\r').is_some() {}
                self.bytes.push(b'\n');
            } else if byte == b'm'
                && self.drops_colours
                && let Some(at) = self.start_of_a_colour()
            {
                self.bytes.truncate(at);
            } else {
                self.bytes.push(byte);
            }
        }
    }

    /// If all but the last letter of `ESC[1;31m` has come.
    fn start_of_a_colour(&self) -> Option<usize> {
        let before_numbers =
            self.bytes.iter().rposition(|byte| !byte.is_ascii_digit() && *byte != b';')?;
        self.bytes[..=before_numbers].ends_with(b"\x1b[").then(|| before_numbers - 1)
    }

    pub fn clear(&mut self) {
        *self = Self { drops_colours: self.drops_colours, ..Self::default() };
    }

    pub fn end(&mut self) {
        if self.bytes.last().is_some_and(|&last| last != b'\n') {
            self.push(b"\n");
        }
        self.is_ended = true;
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() > 4 * WINDOW
    }

    pub fn drop_the_oldest(&mut self) {
        self.bytes.drain(..self.bytes.len() - WINDOW);
        self.has_lost_its_start = true;
    }

    /// The line in which the first match ends. Where the output was cut is neither of its ends.
    pub fn find(&self, expression: &Expression) -> Option<String> {
        let start = usize::from(self.has_lost_its_start);
        let end = expression.regex.as_ref()?.shortest_match_at(&self.bytes, start)?;
        if end == self.bytes.len() && !self.is_ended {
            return None;
        }
        let before = memchr::memrchr(b'\n', &self.bytes[..end.saturating_sub(1)]);
        let line =
            self.bytes[before.map_or(0, |at| at + 1)..].split(|&byte| byte == b'\n').next()?;
        Some(String::from_utf8_lossy(line).trim().to_owned())
    }

    /// Whether a match begins in the last `count` bytes, as if the output ended with its last whole line.
    pub fn lately_matches(&self, expression: &Expression, count: usize) -> bool {
        let whole_lines = memchr::memrchr(b'\n', &self.bytes).map_or(0, |at| at + 1);
        let start = whole_lines.saturating_sub(count).max(usize::from(self.has_lost_its_start));
        let is_found = |regex: &Regex| regex.is_match_at(&self.bytes[..whole_lines], start);
        start < whole_lines && expression.regex.as_ref().is_some_and(is_found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expression(text: &str) -> Expression {
        Expression { text: text.into(), regex: Regex::new(text).ok() }
    }

    #[test]
    fn lines_end_as_they_do_for_ctest() {
        let mut transcript = Transcript::default();
        for chunk in ["a\r", "\nb\rc\0d"] {
            transcript.push(chunk.as_bytes());
        }
        transcript.end();
        assert_eq!(transcript.find(&expression("^a\nb\rc\nd\n$")).unwrap(), "d");
    }

    #[test]
    fn anchors_do_not_match_where_a_long_output_was_cut() {
        let mut transcript = Transcript::default();
        transcript.push(&[b'x'; 5 * WINDOW]);
        assert!(transcript.find(&expression("x$")).is_none());
        transcript.drop_the_oldest();
        transcript.end();
        assert!(transcript.find(&expression("^x")).is_none());
        assert!(transcript.find(&expression("x\n$")).is_some());
    }
}
