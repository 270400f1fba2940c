//! Keeps the values of secret-looking variables out of everything that is stored.
//!
//! A test's own tools quote, wrap, colour and cut its text before we see it. So text is compared
//! without what those add, and any long run of a secret's characters is masked like the whole.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use percent_encoding::percent_decode_str;
use regex::Regex;

/// Shorter values, such as `true` or `1`, are ordinary output too often to hide.
const SHORTEST: usize = 6;
/// So many characters in a row do not come from a secret by chance.
const LONG_RUN: usize = 10;
/// A URL's user name without a password is a token if it is this long.
const SHORTEST_TOKEN: usize = 16;
/// How many bytes a stream holds back for each of a pattern's, since colours may come between them.
const HELD_FOR_EACH: usize = 24;
const MASK: &[u8] = b"***";

/// These mark a secret anywhere in a variable's name.
const SECRET_PARTS: [&str; 7] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY"];
/// These do only as whole words, so that `KEYBOARD` and `PATH` do not.
const SECRET_WORDS: [&str; 6] = ["KEY", "PAT", "PASS", "AUTH", "COOKIE", "AUTHORIZATION"];

#[derive(Clone, Debug)]
pub struct Secrets {
    patterns: BTreeSet<Vec<u8>>,
    matcher: AhoCorasick,
}

impl Secrets {
    pub fn among(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self::beside(BTreeSet::new(), variables)
    }

    /// These, and those among more variables.
    pub fn and(&self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self::beside(self.patterns.clone(), variables)
    }

    fn beside(
        mut patterns: BTreeSet<Vec<u8>>,
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        for (name, value) in variables {
            let mut secrets = secrets_in_urls(&value);
            if looks_secret(&name) {
                secrets.extend(spellings(&value));
            }
            for secret in secrets.iter().filter(|secret| secret.len() >= SHORTEST) {
                patterns.extend(patterns_of(secret));
            }
        }
        let matcher = AhoCorasick::new(&patterns).expect("an environment is far below its limits");
        Self { patterns, matcher }
    }

    pub fn inherited() -> impl Iterator<Item = (String, String)> {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        std::env::vars_os().map(move |(name, value)| (lossy(name), lossy(value)))
    }

    pub fn occur_in(&self, bytes: &[u8]) -> bool {
        !self.patterns.is_empty() && self.matcher.is_match(&bare(bytes))
    }

    pub fn mask(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.mask_bytes(text.as_bytes())).into_owned()
    }

    pub fn mask_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        replace(bytes, self.spans(bytes))
    }

    /// Leaves the short secrets, which may well be ordinary words.
    pub fn mask_long_runs(&self, text: &str) -> String {
        let mut spans = self.spans(text.as_bytes());
        spans.retain(|span| span.len() >= LONG_RUN);
        String::from_utf8_lossy(&replace(text.as_bytes(), spans)).into_owned()
    }

    /// Masks a stream. `held` carries the bytes that might begin a secret from call to call, and
    /// an empty `chunk` ends the stream.
    pub fn mask_stream(&self, held: &mut Vec<u8>, chunk: &[u8], masked: &mut Vec<u8>) {
        held.extend_from_slice(chunk);
        let to_hold =
            if chunk.is_empty() { 0 } else { HELD_FOR_EACH * self.matcher.max_pattern_len() };
        let mut end = held.len().saturating_sub(to_hold);
        let mut spans = self.spans(held);
        spans.retain(|span| span.start < end);
        // One that may go on waits for the next call, unless it is all that is held.
        if let Some(last) = spans.pop_if(|last| last.end > end && last.start > 0) {
            end = last.start;
        }
        end = end.max(spans.last().map_or(0, |last| last.end));
        masked.extend(replace(&held[..end], spans));
        held.drain(..end);
    }

    /// In order, and apart from each other.
    fn spans(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        if !self.occur_in(bytes) {
            return Vec::new();
        }
        let positions = Vec::from_iter(bare_positions(bytes));
        let mut spans = Vec::<Range<usize>>::new();
        // These come in the order of their ends.
        for found in self.matcher.find_overlapping_iter(&bare(bytes)) {
            let mut span = positions[found.start()]..positions[found.end() - 1] + 1;
            while let Some(earlier) = spans.pop_if(|earlier| earlier.end > span.start) {
                span.start = span.start.min(earlier.start);
            }
            spans.push(span);
        }
        spans
    }
}

fn replace(bytes: &[u8], spans: Vec<Range<usize>>) -> Vec<u8> {
    let mut masked = Vec::with_capacity(bytes.len());
    let mut done = 0;
    for span in spans {
        masked.extend_from_slice(&bytes[done..span.start]);
        masked.extend_from_slice(MASK);
        done = span.end;
    }
    masked.extend_from_slice(&bytes[done..]);
    masked
}

/// Without colour codes, and without the characters that quoting and wrapping add.
fn bare(bytes: &[u8]) -> Vec<u8> {
    bare_positions(bytes).map(|at| bytes[at]).collect()
}

fn bare_positions(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let mut end_of_colour = 0;
    (0..bytes.len()).filter(move |&at| {
        if bytes[at..].starts_with(b"\x1b[") {
            let numbers = bytes[at + 2..].iter().take_while(|byte| matches!(byte, b'0'..=b';'));
            end_of_colour = at + 2 + numbers.count() + 1;
        }
        at >= end_of_colour
            && !matches!(bytes[at], b' ' | b'\t' | b'\r' | b'\n' | b'-' | b'\'' | b'"' | b'\\')
    })
}

fn patterns_of(secret: &str) -> Vec<Vec<u8>> {
    let whole = bare(secret.as_bytes());
    // The name of a key's file shares its folders with much else.
    let is_a_path = Path::new(secret)
        .parent()
        .is_some_and(|folder| folder.is_absolute() && folder.parent().is_some() && folder.is_dir());
    if whole.len() > LONG_RUN && !is_a_path {
        whole.windows(LONG_RUN).map(<[u8]>::to_vec).collect()
    } else if whole.len() > SHORTEST / 2 {
        vec![whole]
    } else {
        Vec::new()
    }
}

/// A value is also printed line by line, and profilers store it inside JSON.
fn spellings(value: &str) -> Vec<String> {
    let quoted = serde_json::Value::from(value).to_string();
    let mut spellings = vec![value.to_owned(), quoted[1..quoted.len() - 1].to_owned()];
    spellings.extend(value.lines().map(|line| line.trim().to_owned()));
    spellings
}

fn looks_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    SECRET_PARTS.iter().any(|part| name.contains(part))
        || name.split(['_', '-']).any(|word| SECRET_WORDS.contains(&word))
}

/// Of each URL: its password, a token in place of its user, and secret-looking parameters.
fn secrets_in_urls(value: &str) -> Vec<String> {
    static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"://(?<user>[^/:\s]*)(:(?<password>[^/\s]*))?@").expect("a valid pattern")
    });
    static PARAMETER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[?&;]([\w-]+)=([^&;\s]+)").expect("a valid pattern"));

    if !value.contains("://") {
        return Vec::new();
    }
    let mut written = Vec::new();
    for parts in CREDENTIALS.captures_iter(value) {
        written.extend(parts.name("password"));
        written.extend(parts.name("user").filter(|user| user.len() >= SHORTEST_TOKEN));
    }
    for parts in PARAMETER.captures_iter(value).filter(|parts| looks_secret(&parts[1])) {
        written.extend(parts.get(2));
    }
    let mut secrets = Vec::new();
    for secret in written.into_iter().map(|found| found.as_str()) {
        secrets.push(secret.to_owned());
        secrets.push(percent_decode_str(secret).decode_utf8_lossy().into_owned());
    }
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(variables: &[(&str, &str)]) -> Secrets {
        Secrets::among(variables.iter().map(|&(name, value)| (name.into(), value.into())))
    }

    #[test]
    fn secrets_are_masked_wherever_the_chunks_fall() {
        let secrets = secrets(&[
            ("MY_TOKEN", "hunter22"),
            ("AWS_ACCESS_KEY_ID", "first line\nsecond line"),
            ("https_proxy", "http://me:pr0xypass@127.0.0.1:1"),
            ("KEYBOARD", "qwertyuiop"),
            ("HAS_TOKEN", "true"),
        ]);
        let text =
            "hunter22hunter22, second line, pr0xypass, qwertyuiop, true, hunter22. ".repeat(9);
        let expected = "******, ***, ***, qwertyuiop, true, ***. ".repeat(9);
        for size in 1..text.len() {
            let mut held = Vec::new();
            let mut masked = Vec::new();
            for chunk in text.as_bytes().chunks(size) {
                secrets.mask_stream(&mut held, chunk, &mut masked);
            }
            secrets.mask_stream(&mut held, &[], &mut masked);
            assert_eq!(masked, expected.as_bytes(), "chunks of {size}");
        }
    }

    #[test]
    fn a_secret_is_found_however_it_was_handled() {
        let secrets = secrets(&[
            ("API_TOKEN", "k3Jd9sLq0Zp7Xc2Vb8Nm"),
            ("DB_PASSWORD", "it's$ok"),
            (
                "MIRRORS",
                "https://a:first%21pw@a.invalid https://b:secondpw@b.invalid/?token=thirdpw",
            ),
            ("REMOTE", "https://0123456789abcdefgh@c.invalid/x ssh://builder@d.invalid"),
            ("SIGNING_KEY", "/usr/share/no-such-key.pem"),
        ]);
        for (text, expected) in [
            ("cut: k3Jd9sLq0Zp7…", "cut: ***…"),
            ("\"k3Jd9sLq0Zp7Xc2-\n  Vb8Nm\"", "\"***\""),
            ("k3Jd\x1b[01;31m\x1b[K9sLq\x1b[m0Zp7Xc2Vb8Nm", "***"),
            (r"'it'\''s$ok'", "'***'"),
            ("first!pw first%21pw secondpw thirdpw", "*** *** *** ***"),
            ("0123456789abcdefgh builder", "*** builder"),
            ("/usr/share/no-such-key.pem /usr/share/doc", "*** /usr/share/doc"),
        ] {
            assert_eq!(secrets.mask(text), expected);
        }
    }
}
