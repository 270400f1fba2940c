//! One line: `suite binary test [variant=…] [arch=…] [tier=…] status [signature] [# comment]`.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::model::{Identity, Signature, Status};

const STATUSES: [Status; 4] = [Status::Failed, Status::Crashed, Status::TimedOut, Status::Skipped];
const KEYS: [&str; 3] = ["variant", "arch", "tier"];
const FORM: &str = "write the suite, the binary, the test and its status, with \"quotes\" around any that has a space";

#[derive(Debug, PartialEq)]
pub struct Line {
    pub test: Identity,
    pub result: Signature,
    /// With its `#`.
    pub comment: Option<String>,
}

impl FromStr for Line {
    type Err = Error;

    fn from_str(mut rest: &str) -> Result<Self> {
        let suite = take_word(&mut rest)?;
        let binary = take_word(&mut rest)?;
        let name = take_word(&mut rest)?;
        let mut test = Identity { suite, binary, name, ..Identity::default() };
        while let Some((key, after)) = rest.trim_start().split_once('=')
            && key.chars().all(char::is_alphabetic)
        {
            let field = match key {
                "variant" => &mut test.variant,
                "arch" => &mut test.arch,
                "tier" => &mut test.tier,
                _ => return Err(Error::unknown("key", key, KEYS)),
            };
            rest = after;
            *field = Some(take_word(&mut rest)?);
        }
        let status = status_of(&take_word(&mut rest)?)?;
        let (text, comment) = rest.split_at(rest.find('#').unwrap_or(rest.len()));
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        if status == Status::Skipped && !text.is_empty() {
            return Err(Error::input("a skip has no signature").help("put `#` before a comment"));
        }
        let comment = if comment.is_empty() { None } else { Some(comment.to_owned()) };
        Ok(Self { test, result: Signature { status, text }, comment })
    }
}

fn status_of(word: &str) -> Result<Status> {
    if word == Status::Passed.word() {
        return Err(Error::input("a test that passes has no line").help("delete it"));
    }
    let found = STATUSES.into_iter().find(|status| status.word().eq_ignore_ascii_case(word));
    found.ok_or_else(|| Error::unknown("status", word, STATUSES.map(Status::word)))
}

/// A bare word, or a string as JSON has it.
fn take_word(rest: &mut &str) -> Result<String> {
    let text = rest.trim_start();
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let Some(Ok(word)) = strings.next() else {
            return Err(Error::input("a quoted word is not closed, or has a stray backslash")
                .help(r#"inside quotes, write \" and \\"#));
        };
        *rest = &text[strings.byte_offset()..];
        return Ok(word);
    }
    if text.is_empty() || text.starts_with('#') {
        return Err(Error::input("the line ends too soon").help(FORM));
    }
    let (word, after) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    *rest = after;
    Ok(word.to_owned())
}

fn quoted(word: &str) -> String {
    let is_odd = |letter: char| letter.is_whitespace() || letter.is_control();
    if word.is_empty() || word.starts_with(['"', '#']) || word.contains(is_odd) {
        serde_json::Value::from(word).to_string()
    } else {
        word.to_owned()
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Identity { suite, binary, name, variant, arch, tier } = &self.test;
        let mut words = Vec::from([suite, binary, name].map(|word| quoted(word)));
        for (key, value) in KEYS.into_iter().zip([variant, arch, tier]) {
            words.extend(value.as_ref().map(|value| format!("{key}={}", quoted(value))));
        }
        words.push(self.result.status.word().to_owned());
        if !self.result.text.is_empty() {
            words.push(self.result.text.clone());
        }
        words.extend(self.comment.clone());
        f.write_str(&words.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_name_is_read_back(name in r#"[a #"\\=\t\né]{0,6}"#, variant in r#"[a #"=]{0,4}"#) {
            let test = Identity { suite: "s".into(), name, variant: Some(variant), ..Identity::default() };
            let result = Signature { status: Status::Failed, text: "a.cpp: x=\"y".into() };
            let line = Line { test, result, comment: Some("# why".into()) };
            prop_assert!(!line.to_string().contains('\n'));
            prop_assert_eq!(line.to_string().parse::<Line>().unwrap(), line);
        }
    }
}
