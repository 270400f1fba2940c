use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::Listed;

/// Catch2 tags that a test must all have, such as `[gpu][slow]`. Every test has those of `[]`.
#[derive(Clone, Debug, SerializeDisplay, DeserializeFromStr)]
pub struct TagSet(pub Vec<String>);

impl TagSet {
    pub fn are_all_on(&self, test: &Listed) -> bool {
        self.0.iter().all(|tag| test.tags.contains(tag))
    }
}

impl FromStr for TagSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut tags = Vec::new();
        for tag in text.trim().split_inclusive(']').map(str::trim) {
            let Some(name) = tag.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
                return Err(format!("`{text}` is not a tag in brackets, or several side by side"));
            };
            // `[.slow]` is short for `[.][slow]`.
            if name.starts_with('.') {
                tags.push("[.]".to_owned());
            }
            let name = name.strip_prefix('.').unwrap_or(name);
            if !name.is_empty() {
                tags.push(format!("[{}]", name.to_lowercase()));
            }
        }
        Ok(Self(tags))
    }
}

impl fmt::Display for TagSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { f.write_str("[]") } else { f.write_str(&self.0.concat()) }
    }
}
