//! A command's output as CTest's expressions see it, searched in bounded memory.

use regex::bytes::Regex;

/// An expression is sure to be found if its match is no longer than this.
const WINDOW: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Expression {
    /// As it was written.
    pub text: String,
    /// `None` if it is invalid, and so never matches.
    pub regex: Option<Regex>,
}

/// The latest of the output. A NUL ends a line too, no line ends in a carriage return, and the last
/// one gets its newline.
#[derive(Default)]
pub struct Transcript {
    bytes: Vec<u8>,
    has_lost_its_start: bool,
    is_ended: bool,
}

impl Transcript {
    pub fn push(&mut self, chunk: &[u8]) {
        for &byte in chunk {
            if byte == b'\n' || byte == 0 {
                while self.bytes.pop_if(|last| *last == b'\r').is_some() {}
                self.bytes.push(b'\n');
            } else {
                self.bytes.push(byte);
            }
        }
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

    /// `^` and `$` match only at the ends of the whole output.
    pub fn matches(&self, expression: &Expression) -> bool {
        let Some(regex) = &expression.regex else { return false };
        let end = regex.shortest_match_at(&self.bytes, usize::from(self.has_lost_its_start));
        end.is_some_and(|end| self.is_ended || end < self.bytes.len())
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
        assert!(transcript.matches(&expression("^a\nb\rc\nd\n$")));
    }

    #[test]
    fn anchors_do_not_match_where_a_long_output_was_cut() {
        let mut transcript = Transcript::default();
        transcript.push(&[b'x'; 5 * WINDOW]);
        assert!(!transcript.matches(&expression("x$")));
        transcript.drop_the_oldest();
        transcript.end();
        assert!(!transcript.matches(&expression("^x")) && transcript.matches(&expression("x\n$")));
    }
}
