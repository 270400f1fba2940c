//! The JSON file that a program writes at its end.

use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;

use crate::input::file;
use crate::model::Outcome;

/// `None` unless it is there and whole.
pub fn read(path: &Path) -> Option<IndexMap<String, Outcome>> {
    let mut bytes = Vec::new();
    file::open_regular(path).ok()?.read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // What comes before is the command line, unescaped, and so is not JSON on Windows.
    let (_, rest) = text.rsplit_once(r#""results":"#)?;
    let mut values = serde_json::Deserializer::from_str(rest).into_iter();
    let words: IndexMap<String, String> = values.next()?.ok()?;
    let outcome = |word: &str| match word {
        "pass" => Outcome::Passed,
        "skip" => Outcome::Skipped,
        _ => Outcome::Failed,
    };
    Some(words.into_iter().map(|(name, word)| (name, outcome(&word))).collect())
}
