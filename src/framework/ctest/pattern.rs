//! CMake's regular expressions, translated to Rust's.
//!
//! They work on bytes. The dot matches a newline, braces are plain, a backslash makes any character
//! plain, and inside brackets nothing is special but `^` and `-`.

use std::collections::HashMap;

use regex::bytes::RegexBuilder;

use crate::framework::Expression;

/// A tree tends to give thousands of tests the same few.
pub struct Compiler {
    most_groups: usize,
    compiled: HashMap<String, Expression>,
}

impl Compiler {
    pub fn new(cmake_version: &str) -> Self {
        let numbers: Vec<u32> =
            cmake_version.split('.').map_while(|part| part.parse().ok()).collect();
        let is_old = !numbers.is_empty() && numbers < vec![3, 26];
        Self { most_groups: if is_old { 9 } else { 31 }, compiled: HashMap::new() }
    }

    pub fn compile(&mut self, text: &str) -> Expression {
        let compile = || {
            let translated = translate(text, self.most_groups);
            let regex = translated.and_then(|translated| {
                RegexBuilder::new(&translated)
                    .unicode(false)
                    .dot_matches_new_line(true)
                    .build()
                    .ok()
            });
            Expression { text: text.to_owned(), regex }
        };
        self.compiled.entry(text.to_owned()).or_insert_with(compile).clone()
    }
}

/// `None` for whatever CMake refuses.
fn translate(text: &str, most_groups: usize) -> Option<String> {
    let mut translator =
        Translator { rest: text.as_bytes(), groups_left: most_groups, translated: String::new() };
    translator.alternatives()?;
    translator.rest.is_empty().then_some(translator.translated)
}

struct Translator<'a> {
    rest: &'a [u8],
    groups_left: usize,
    translated: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    MayBeEmpty,
    NeverEmpty,
}

impl Translator<'_> {
    fn take(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn take_one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        if bytes.contains(self.rest.first()?) { self.take() } else { None }
    }

    fn alternatives(&mut self) -> Option<Width> {
        let mut width = self.sequence()?;
        while self.take_one_of(b"|").is_some() {
            self.translated.push('|');
            width = width.min(self.sequence()?);
        }
        Some(width)
    }

    fn sequence(&mut self) -> Option<Width> {
        let mut width = Width::MayBeEmpty;
        while self.rest.first().is_some_and(|next| !b"|)".contains(next)) {
            width = width.max(self.repetition()?);
        }
        Some(width)
    }

    fn repetition(&mut self) -> Option<Width> {
        let width = self.atom()?;
        let Some(operator) = self.take_one_of(b"*+?") else { return Some(width) };
        if width == Width::MayBeEmpty && operator != b'?' {
            return None;
        }
        self.translated.push(operator.into());
        Some(if operator == b'+' { Width::NeverEmpty } else { Width::MayBeEmpty })
    }

    fn atom(&mut self) -> Option<Width> {
        match self.take()? {
            b'*' | b'+' | b'?' => return None,
            anchor @ (b'^' | b'$') => {
                self.translated.push(anchor.into());
                return Some(Width::MayBeEmpty);
            }
            b'(' => return self.group(),
            b'[' => self.class()?,
            b'.' => self.translated.push('.'),
            b'\\' => {
                let byte = self.take()?;
                self.literal(byte);
            }
            byte => self.literal(byte),
        }
        Some(Width::NeverEmpty)
    }

    fn group(&mut self) -> Option<Width> {
        self.groups_left = self.groups_left.checked_sub(1)?;
        self.translated.push_str("(?:");
        let width = self.alternatives()?;
        self.take_one_of(b")")?;
        self.translated.push(')');
        Some(width)
    }

    fn class(&mut self) -> Option<()> {
        self.translated.push('[');
        if self.take_one_of(b"^").is_some() {
            self.translated.push('^');
        }
        // The first is plain, whatever it is.
        let mut previous = self.take()?;
        self.literal(previous);
        while self.take_one_of(b"]").is_none() {
            let mut byte = self.take()?;
            if byte == b'-' && self.rest.first() != Some(&b']') {
                byte = self.take().filter(|&last| last >= previous)?;
                self.literal(previous);
                self.translated.push('-');
            }
            self.literal(byte);
            previous = byte;
        }
        self.translated.push(']');
        Some(())
    }

    fn literal(&mut self, byte: u8) {
        self.translated += &format!("\\x{byte:02x}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_mean_what_they_do_to_cmake() {
        for (text, matching, other) in [
            (r"\d", "d".as_bytes(), "1"),
            (r"\<a\>", b"<a>", "a"),
            ("a{2}", b"a{2}", "aa"),
            (r"[\[]x", b"\\x", "]x"),
            ("[^]a-c]", b"d", "]b"),
            ("[a&&b-]", b"-", "c"),
            ("[[:digit:]]", b"d]", "1"),
            ("^a.+b$", b"a\n\xffb", "c\nacb"),
            ("gr[ö]+ße|no", "größe".as_bytes(), "grosse"),
        ] {
            let regex = Compiler::new("4.4.0").compile(text).regex.unwrap();
            assert!(regex.is_match(matching) && !regex.is_match(other.as_bytes()), "{text}");
        }
    }

    #[test]
    fn what_cmake_refuses_is_invalid() {
        let ten_groups = "(a)".repeat(10);
        for text in
            ["(?i)a", "(?:a)", "a+?", "(a*)*", "^*", "a)", "(a", "[a", "[z-a]", "a\\", &ten_groups]
        {
            assert!(Compiler::new("3.25.1").compile(text).regex.is_none(), "{text}");
        }
        assert!(Compiler::new("3.26.0").compile(&ten_groups).regex.is_some());
    }
}
