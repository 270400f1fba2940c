//! How a test went wrong, in words that are the same each time that it goes wrong in that way.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Cause, Detail, Location, Status};

/// Beyond this, a digest stands for the rest. Spaces are not counted.
const LONGEST: usize = 240;
/// A test that fails in more ways than this has no pattern to it.
const MOST_CHECKS: usize = 20_000;

/// Two are equal whatever their spaces, since frameworks wrap lines and people edit them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    pub status: Status,
    /// One line, without a `#`. Empty where the status is all there is to say.
    #[serde(rename = "signature")]
    pub text: String,
}

impl Signature {
    pub fn bare(status: Status) -> Self {
        Self { status, text: String::new() }
    }

    pub fn of(status: Status, cause: Option<Cause>, detail: Option<&Detail>) -> Self {
        let Some(detail) = detail.filter(|_| status.is_failure()) else {
            return Self::bare(status);
        };
        let exit = detail.exit.as_deref().map(|exit| exit.trim_start_matches("crashed with "));
        let mut parts = Vec::from_iter(exit.map(str::to_owned));
        parts.extend(cause.map(|cause| cause.describe().to_owned()));
        // Where a test hangs, and the words of a driver's fault, differ from run to run.
        if status != Status::TimedOut && !cause.is_some_and(Cause::is_fault) {
            parts.extend(detail.clue.as_deref().map(without_values));
        }
        if status == Status::Failed && detail.checks.is_none() {
            parts.extend(from_the_message(detail));
        }
        parts.extend(detail.checks.clone());
        parts.extend(detail.besides.iter().map(|other| format!("then {}", other.describe())));
        parts.dedup();
        Self { status, text: on_one_line(&parts.join("; ")) }
    }

    fn letters(&self) -> impl Iterator<Item = char> {
        self.text.chars().filter(|letter| !letter.is_whitespace())
    }
}

fn from_the_message(detail: &Detail) -> Option<String> {
    let message = detail.message.as_deref()?;
    let first_line = message.lines().next()?;
    match &detail.location {
        Some(place) => Some(abridged(&Check::new(Some(place), "", message).to_string())),
        None if detail.exit.as_deref() == Some(first_line) => None,
        None => Some(abridged(&without_values(first_line))),
    }
}

impl PartialEq for Signature {
    fn eq(&self, other: &Self) -> bool {
        self.status == other.status && self.letters().eq(other.letters())
    }
}

impl Eq for Signature {}

impl Hash for Signature {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.status.hash(state);
        self.letters().for_each(|letter| letter.hash(state));
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.text.is_empty() {
            self.status.fmt(f)
        } else {
            write!(f, "{}: {}", self.status, self.text)
        }
    }
}

/// An assertion or a subtest that failed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Check {
    /// Its name alone, since folders differ between builds.
    pub file: Option<String>,
    /// Only to count the assertions that read alike.
    pub line: Option<u32>,
    /// As the test's author wrote it, so its numbers tell it from others.
    pub source: String,
    /// What was said as it failed. The values in that do not count.
    pub remark: String,
}

impl Check {
    pub fn new(place: Option<&Location>, source: &str, remark: &str) -> Self {
        let file = place.map(|place| place.file_name().to_owned());
        let line = place.map(|place| place.line);
        Self { file, line, source: source.to_owned(), remark: remark.to_owned() }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        static ADDRESS: LazyLock<Regex> = LazyLock::new(|| regex(r"0x[0-9a-fA-F]{9,}"));
        let file = self.file.as_ref().map(|file| format!("{file}:")).unwrap_or_default();
        let source = ADDRESS.replace_all(&self.source, "N");
        f.write_str(&on_one_line(&format!("{file} {source} {}", without_values(&self.remark))))
    }
}

/// The distinct checks that have failed in one test.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Vec<Check>")]
pub struct Checks(BTreeMap<String, Alike>);

/// Checks that read the same, as one `ASSERT_EQ(error, 0)` after each call does.
#[derive(Clone, Debug, PartialEq)]
struct Alike {
    first: Check,
    lines: BTreeSet<u32>,
}

impl Checks {
    pub fn add(&mut self, check: Check) {
        if self.0.len() < MOST_CHECKS {
            let (spaceless, line) = (check.to_string().replace(' ', ""), check.line);
            let alike = Alike { first: check, lines: BTreeSet::new() };
            self.0.entry(spaceless).or_insert(alike).lines.extend(line);
        }
    }

    /// `None` if there are none. `mask` hides secrets, which it can find only in the whole text.
    pub fn summarise(self, mask: impl Fn(&str) -> String) -> Option<String> {
        let mut by_letters = BTreeMap::new();
        for Alike { first, lines } in self.0.into_values() {
            let file = first.file.as_deref().map(&mask);
            let (source, remark) = (mask(&first.source), mask(&first.remark));
            let mut text = Check { file, line: None, source, remark }.to_string();
            if lines.len() > 1 {
                text += &format!(" (on {} lines)", lines.len());
            }
            by_letters.insert(text.replace(' ', ""), text);
        }
        let texts = Vec::from_iter(by_letters.into_values());
        if texts.is_empty() { None } else { Some(abridged(&texts.join("; "))) }
    }
}

impl Extend<Check> for Checks {
    fn extend<I: IntoIterator<Item = Check>>(&mut self, checks: I) {
        checks.into_iter().for_each(|check| self.add(check));
    }
}

impl From<Vec<Check>> for Checks {
    fn from(list: Vec<Check>) -> Self {
        let mut checks = Self::default();
        checks.extend(list);
        checks
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// With `PATH` for each absolute path, and `N` for each number, address or digest, or run of them.
fn without_values(text: &str) -> String {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(^|[\s"'(=\[])(/|[A-Za-z]:[/\\])[^\s"'),:\]]+"#));
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"'.'|[-+]?(?-u:\b)([0-9][[:word:]]*|[0-9a-f]{8,}|(?i-u:nan|inf))(?-u:\b)")
    });
    static SEVERAL: LazyLock<Regex> = LazyLock::new(|| regex(r"(?-u:\b)N([\s.,:+-]*N)+(?-u:\b)"));
    let text = PATH.replace_all(text, "${1}PATH");
    let text = NUMBER.replace_all(&text, |found: &Captures| match &found[0] {
        dimensions @ ("1D" | "2D" | "3D") => dimensions.to_owned(),
        _ => "N".to_owned(),
    });
    // Catch2 repeats a large number in hexadecimal.
    SEVERAL.replace_all(&text, "N").replace("N (N)", "N")
}

fn on_one_line(text: &str) -> String {
    let is_a_gap = |letter: char| letter.is_whitespace() || letter.is_control() || letter == '#';
    Vec::from_iter(text.split(is_a_gap).filter(|word| !word.is_empty())).join(" ")
}

fn abridged(text: &str) -> String {
    let letters = || text.char_indices().filter(|(_, letter)| !letter.is_whitespace());
    let Some((end, _)) = letters().nth(LONGEST) else { return text.to_owned() };
    let whole = String::from_iter(letters().map(|(_, letter)| letter));
    format!("{}... [{}]", &text[..end], hex::encode(&Sha256::digest(whole)[..6]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_go_and_names_stay() {
        for (text, expected) in [
            ("got -1.5e-07 at 0x7ffd1234, not 2", "got N at N, not N"),
            ("{ 1, 2, nan } of int32 on gfx942", "{ N } of int32 on gfx942"),
            ("cannot open '/tmp/tmpk3_a/in.bin': 2", "cannot open 'PATH': N"),
            ("a/b is ab12cd34-77aa", "a/b is N"),
            ("2D: wrong := 300 (0x12c) byte := 'z'", "2D: wrong := N byte := N"),
        ] {
            assert_eq!(without_values(text), expected);
        }
    }

    #[test]
    fn a_second_assertion_with_the_same_text_counts_and_a_loop_does_not() {
        let summary = |lines: &[u32]| {
            let check = |&line| Check::new(Some(&Location::new("t.cpp", line)), "error == 0", "");
            Checks::from(Vec::from_iter(lines.iter().map(check))).summarise(str::to_owned).unwrap()
        };
        assert_eq!(summary(&[4, 4]), summary(&[9]));
        assert_eq!(summary(&[4, 9]), "t.cpp: error == 0 (on 2 lines)");
    }

    #[test]
    fn the_last_of_many_checks_counts() {
        let summary = |last: &str| {
            let names = (0..500).map(|number| format!("subtest {number}"));
            let checks = names.chain([last.to_owned()]).map(|name| Check::new(None, &name, ""));
            Checks::from(Vec::from_iter(checks)).summarise(str::to_owned).unwrap()
        };
        assert_ne!(summary("y"), summary("z"));
        assert!(summary("y").len() < 2 * LONGEST);
    }
}
