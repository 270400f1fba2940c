//! What a pytest category selects by: paths, and expressions over markers.

use std::fmt;
use std::iter::Peekable;
use std::str::{FromStr, SplitWhitespace};

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::Listed;

/// In a category file, the architecture of the machine's card. A listing has it as a tag of each
/// test that is marked with that.
pub const OWN_ARCH: &str = "{AMDGPU_TARGETS}";
pub const SKIP_ON_OWN_ARCH: &str = "skip-{AMDGPU_TARGETS}";

const MOST_WORDS: usize = 200;

/// A folder, a file, or the id of a class or function.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TestPath(String);

impl TestPath {
    pub fn new(written: &str) -> Self {
        let parts = written.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        Self(Vec::from_iter(parts).join("/"))
    }

    /// Empty for the root.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A folder or file that could not be collected may also hold the path.
    pub fn covers(&self, test: &Listed) -> bool {
        lies_in(&test.name, &self.0) || test.is_a_stand_in() && lies_in(&self.0, &test.name)
    }
}

fn lies_in(id: &str, outer: &str) -> bool {
    let is_a_boundary = |rest: &str| rest.is_empty() || rest.starts_with(['/', ':', '[']);
    outer.is_empty() || id.strip_prefix(outer).is_some_and(is_a_boundary)
}

/// As pytest's `-m` takes it, such as `gpu and not (slow or flaky)`.
#[derive(Clone, Debug, SerializeDisplay, DeserializeFromStr)]
pub struct Markers {
    text: String,
    expression: Expression,
}

#[derive(Clone, Debug)]
enum Expression {
    Marker(String),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl Markers {
    pub fn hold_for(&self, test: &Listed) -> bool {
        self.expression.holds(&test.tags)
    }
}

type Words<'a> = Peekable<SplitWhitespace<'a>>;

impl Expression {
    fn holds(&self, markers: &[String]) -> bool {
        match self {
            Self::Marker(marker) => markers.contains(marker),
            Self::Not(inner) => !inner.holds(markers),
            Self::All(parts) => parts.iter().all(|part| part.holds(markers)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(markers)),
        }
    }

    fn any(words: &mut Words) -> Option<Self> {
        Self::joined(words, "or", Self::all).map(Self::Any)
    }

    fn all(words: &mut Words) -> Option<Self> {
        Self::joined(words, "and", Self::one).map(Self::All)
    }

    fn joined(
        words: &mut Words,
        by: &str,
        part: fn(&mut Words) -> Option<Self>,
    ) -> Option<Vec<Self>> {
        let mut parts = vec![part(words)?];
        while words.next_if(|word| *word == by).is_some() {
            parts.push(part(words)?);
        }
        Some(parts)
    }

    fn one(words: &mut Words) -> Option<Self> {
        match words.next()? {
            "not" => Some(Self::Not(Self::one(words)?.into())),
            "(" => {
                let inner = Self::any(words)?;
                (words.next()? == ")").then_some(inner)
            }
            ")" | "and" | "or" => None,
            marker => Some(Self::Marker(marker.to_owned())),
        }
    }
}

impl FromStr for Markers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let spaced = text.replace('(', " ( ").replace(')', " ) ");
        if spaced.split_whitespace().count() > MOST_WORDS {
            return Err(format!("a marker expression may have at most {MOST_WORDS} words"));
        }
        let mut words = spaced.split_whitespace().peekable();
        match Expression::any(&mut words) {
            Some(expression) if words.next().is_none() => {
                Ok(Self { text: text.to_owned(), expression })
            }
            _ => Err(format!("`{text}` is not a marker, or markers joined by and, or and not")),
        }
    }
}

impl fmt::Display for Markers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_bind_as_in_pytest() {
        let test =
            Listed { tags: ["a".to_owned(), "skip-gfx942".to_owned()].into(), ..Listed::default() };
        for (text, expected) in [
            ("a or b and c", true),
            ("(a or b) and c", false),
            ("not a or skip-gfx942", true),
            ("not(a or b)", false),
            ("not not a", true),
        ] {
            assert_eq!(text.parse::<Markers>().unwrap().hold_for(&test), expected, "{text}");
        }
        for text in ["", "a b", "a and", "(a", "a)", "a(size=1)", &"(".repeat(100_000)] {
            assert!(text.parse::<Markers>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_path_covers_whole_names() {
        let covers = |path, id| TestPath::new(path).covers(&Listed::named(id));
        assert!(covers("./unit/", "unit/test_a.py::test_b") && covers(".", "test_a.py::test_b"));
        assert!(covers("test_a.py::test_b", "test_a.py::test_b[1]"));
        assert!(!covers("unit", "units/test_a.py::test_b"));
    }
}
