//! Durations, shares and counts, as people write and read them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A positive duration such as `90s` or `1h 30m`.
#[derive(Clone, Copy, Debug, PartialEq, SerializeDisplay, DeserializeFromStr)]
pub struct Time(pub Duration);

impl Time {
    /// Beyond any job, and far from where adding to an instant overflows.
    pub const LONGEST: Duration = Duration::from_hours(24 * 365);

    /// `None` for a stored figure that no test could have taken.
    pub fn of_seconds(seconds: f64) -> Option<Duration> {
        Duration::try_from_secs_f64(seconds).ok().filter(|time| *time <= Self::LONGEST)
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match humantime::parse_duration(text) {
            Ok(duration) if !duration.is_zero() && duration <= Self::LONGEST => Ok(Self(duration)),
            _ => Err(format!("`{text}` is not a duration such as 90s, 10m or 2h")),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

/// A share, written `10%`.
#[derive(Clone, Copy, Debug, PartialEq, SerializeDisplay, DeserializeFromStr)]
pub struct Percent(pub f64);

impl Percent {
    pub fn fraction(self) -> f64 {
        self.0 / 100.0
    }
}

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(number) = text.strip_suffix('%')
            && let Ok(percent) = number.trim().parse::<f64>()
            && percent.is_finite()
            && percent >= 0.0
        {
            return Ok(Self(percent));
        }
        Err(format!("`{text}` is not a percentage such as 10%"))
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.0)
    }
}

/// How many of something are tolerated: a count, or a share of the whole.
#[derive(Clone, Copy, Debug, PartialEq, SerializeDisplay, DeserializeFromStr)]
pub enum Allowance {
    Count(usize),
    Share(Percent),
}

impl Allowance {
    pub fn permits(self, count: usize, whole: usize) -> bool {
        match self {
            Self::Count(most) => count <= most,
            Self::Share(Percent(percent)) => count as f64 * 100.0 <= whole as f64 * percent,
        }
    }
}

impl FromStr for Allowance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(count) = text.parse() {
            return Ok(Self::Count(count));
        }
        text.parse().map(Self::Share).map_err(|error| format!("{error}, nor a whole number"))
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::Share(share) => share.fmt(f),
        }
    }
}

/// `1 test`, `2 tests`, `2 entries`, `2 keys`.
pub fn counted(count: usize, noun: &str) -> String {
    if count == 1 {
        format!("1 {noun}")
    } else if let Some(stem) = noun.strip_suffix('y')
        && !stem.ends_with(['a', 'e', 'i', 'o', 'u'])
    {
        format!("{count} {stem}ies")
    } else if noun == "child" {
        format!("{count} children")
    } else if noun.ends_with("ch") {
        format!("{count} {noun}es")
    } else {
        format!("{count} {noun}s")
    }
}

/// The first few, such as `a, b, …`.
pub fn some_of<'a, Name: AsRef<str> + 'a>(
    names: impl IntoIterator<Item = &'a Name>,
    most: usize,
) -> String {
    let mut shown: Vec<&str> = names.into_iter().take(most + 1).map(AsRef::as_ref).collect();
    if let Some(extra) = shown.get_mut(most) {
        *extra = "…";
    }
    shown.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plurals() {
        assert_eq!(counted(1, "entry"), "1 entry");
        assert_eq!(counted(2, "entry"), "2 entries");
        assert_eq!(counted(2, "key"), "2 keys");
        assert_eq!(counted(2, "dispatch"), "2 dispatches");
        assert_eq!(counted(0, "test"), "0 tests");
    }
}
