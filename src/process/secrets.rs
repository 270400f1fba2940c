//! Keeps the values of secret-looking variables out of everything that is stored.

use aho_corasick::{AhoCorasick, MatchKind};

/// Shorter values, such as `true` or `1`, are ordinary output too often to hide.
const SHORTEST: usize = 6;
const MASK: &[u8] = b"***";
/// These mark a secret anywhere in a variable's name.
const SECRET_PARTS: [&str; 7] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY"];
/// These do only as whole words, so that `KEYBOARD` and `PATH` do not.
const SECRET_WORDS: [&str; 6] = ["KEY", "PAT", "PASS", "AUTH", "COOKIE", "AUTHORIZATION"];

#[derive(Clone, Debug)]
pub struct Secrets {
    values: Vec<String>,
    matcher: AhoCorasick,
}

impl Secrets {
    pub fn among(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self::beside(Vec::new(), variables)
    }

    /// These, and those among more variables.
    pub fn and(&self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self::beside(self.values.clone(), variables)
    }

    fn beside(
        mut values: Vec<String>,
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        for (name, value) in variables {
            if let Some(password) = url_password(&value) {
                values.push(password.to_owned());
            }
            if looks_secret(&name) {
                values.extend(spellings(&value));
            }
        }
        values.retain(|value| value.len() >= SHORTEST);
        let matcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values);
        Self { values, matcher: matcher.expect("an environment is far below the matcher's limits") }
    }

    pub fn inherited() -> impl Iterator<Item = (String, String)> {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        std::env::vars_os().map(move |(name, value)| (lossy(name), lossy(value)))
    }

    pub fn occur_in(&self, bytes: &[u8]) -> bool {
        self.matcher.is_match(bytes)
    }

    pub fn mask(&self, text: &str) -> String {
        let mut masked = Vec::new();
        self.mask_into(text.as_bytes(), text.len(), &mut masked);
        String::from_utf8_lossy(&masked).into_owned()
    }

    /// Masks a stream. `held` carries the bytes that might begin a secret from call to call, and
    /// an empty `chunk` ends the stream.
    pub fn mask_stream(&self, held: &mut Vec<u8>, chunk: &[u8], masked: &mut Vec<u8>) {
        held.extend_from_slice(chunk);
        let to_hold = if chunk.is_empty() { 0 } else { self.matcher.max_pattern_len() };
        let used = self.mask_into(held, held.len().saturating_sub(to_hold), masked);
        held.drain(..used);
    }

    /// Masks `bytes` up to `end`, or to the end of a secret that spans it, and says how far.
    fn mask_into(&self, bytes: &[u8], end: usize, masked: &mut Vec<u8>) -> usize {
        let mut done = 0;
        if self.matcher.patterns_len() > 0 {
            for secret in self.matcher.find_iter(bytes).take_while(|secret| secret.start() < end) {
                masked.extend_from_slice(&bytes[done..secret.start()]);
                masked.extend_from_slice(MASK);
                done = secret.end();
            }
        }
        if done < end {
            masked.extend_from_slice(&bytes[done..end]);
            done = end;
        }
        done
    }
}

/// A value is also printed line by line, and profilers store it inside JSON.
fn spellings(value: &str) -> Vec<String> {
    let quoted = serde_json::Value::from(value).to_string();
    let in_json = &quoted[1..quoted.len() - 1];
    let mut spellings = vec![in_json.to_owned(), in_json.replace('/', "\\/")];
    spellings.extend(value.lines().map(|line| line.trim().to_owned()));
    spellings
}

fn looks_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    SECRET_PARTS.iter().any(|part| name.contains(part))
        || name.split(['_', '-']).any(|word| SECRET_WORDS.contains(&word))
}

/// The password in `scheme://user:password@host`, as proxy variables often have.
fn url_password(value: &str) -> Option<&str> {
    let (_scheme, rest) = value.split_once("://")?;
    let authority = rest.split('/').next()?;
    let (credentials, _host) = authority.rsplit_once('@')?;
    let (_user, password) = credentials.split_once(':')?;
    Some(password)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_wherever_the_chunks_fall() {
        let variables = [
            ("MY_TOKEN", "hunter22"),
            ("AWS_ACCESS_KEY_ID", "first line\nsecond line"),
            ("https_proxy", "http://me:pr0xypass@127.0.0.1:1"),
            ("KEYBOARD", "qwertyuiop"),
            ("HAS_TOKEN", "true"),
        ];
        let secrets = Secrets::among(variables.map(|(name, value)| (name.into(), value.into())));
        let text = "hunter22hunter22, second line, pr0xypass, qwertyuiop, true, hunter22";
        for size in 1..text.len() {
            let mut held = Vec::new();
            let mut masked = Vec::new();
            for chunk in text.as_bytes().chunks(size) {
                secrets.mask_stream(&mut held, chunk, &mut masked);
            }
            secrets.mask_stream(&mut held, &[], &mut masked);
            assert_eq!(masked, b"******, ***, ***, qwertyuiop, true, ***", "chunks of {size}");
        }
    }
}
