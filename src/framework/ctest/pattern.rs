//! CMake's regular expressions.

use regex::bytes::{Regex, RegexBuilder};

/// CMake's dialect works on bytes. Its dot matches a newline, braces are plain, a backslash makes
/// any character plain, and inside brackets nothing is special but `^` and `-`.
pub fn compile(text: &str) -> Result<Regex, regex::Error> {
    let plain = |c: char| regex::escape(c.encode_utf8(&mut [0; 4]));
    let (mut chars, mut translated) = (text.chars().peekable(), String::new());
    while let Some(c) = chars.next() {
        match c {
            '\\' => translated += &plain(chars.next().unwrap_or(c)),
            '{' | '}' => translated += &plain(c),
            '[' => {
                translated.push(c);
                translated.extend(chars.next_if_eq(&'^'));
                translated.extend(chars.next_if_eq(&']').map(plain));
                while let Some(c) = chars.next_if(|&c| c != ']') {
                    translated += &if c == '-' { c.to_string() } else { plain(c) };
                }
            }
            _ => translated.push(c),
        }
    }
    RegexBuilder::new(&translated).unicode(false).dot_matches_new_line(true).build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_to_cmake() {
        for (text, matching, other) in [
            (r"\d", "d".as_bytes(), "1"),
            (r"\<a\>", b"<a>", "a"),
            ("a{2}", b"a{2}", "aa"),
            (r"[\[]x", b"\\x", "]x"),
            ("[^]a-c]", b"d", "]b"),
            ("^a.+b$", b"a\n\xffb", "c\nacb"),
            ("größe|no", "größe".as_bytes(), "grosse"),
        ] {
            let pattern = compile(text).unwrap();
            assert!(pattern.is_match(matching) && !pattern.is_match(other.as_bytes()), "{text}");
        }
    }
}
