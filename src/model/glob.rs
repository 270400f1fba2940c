use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};
use wildmatch::WildMatch;

use super::Pattern;

/// A pattern over test names. Only `*` and `?` are special, because names are full of brackets.
#[derive(Clone, Debug, PartialEq, SerializeDisplay, DeserializeFromStr)]
pub struct Glob {
    matcher: WildMatch,
}

impl Glob {
    pub fn new(pattern: &str) -> Self {
        Self { matcher: WildMatch::new(pattern) }
    }

    pub fn matches(&self, name: &str) -> bool {
        self.matcher.matches(name)
    }

    pub fn is_literal(&self) -> bool {
        !self.matcher.pattern_chars().iter().any(|c| matches!(c, '*' | '?'))
    }

    /// Whether this matches a test, or an entry that the test could belong to.
    pub fn covers(&self, test: &str) -> bool {
        super::entry_names(test).any(|name| self.matches(name))
    }

    /// Whether this is spelt as an instance or subtest of `entry`, as `Key - char` is of `Key`.
    pub fn reaches_into(&self, entry: &str) -> bool {
        super::entry_names(&self.to_string()).any(|stem| Self::new(stem).matches(entry))
    }
}

impl Pattern for Glob {
    fn spelling(&self) -> String {
        self.to_string()
    }
}

impl FromStr for Glob {
    type Err = Infallible;

    fn from_str(pattern: &str) -> Result<Self, Infallible> {
        Ok(Self::new(pattern))
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.matcher.fmt(f)
    }
}
