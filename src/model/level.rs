use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A set of levels, each from 0 to 31. Written `0,1` or `0-2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Levels {
    /// Bit `n` is set for level `n`.
    bits: u32,
}

impl Levels {
    /// Where the manifests define no `level_default`.
    pub const DEFAULT: Self = Self::only(2);

    const fn only(level: u32) -> Self {
        Self { bits: 1 << level }
    }

    pub fn union(self, other: Self) -> Self {
        Self { bits: self.bits | other.bits }
    }

    pub fn intersects(self, other: Self) -> bool {
        self.bits & other.bits != 0
    }

    pub fn highest(self) -> Option<u32> {
        self.bits.checked_ilog2()
    }
}

impl FromStr for Levels {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut levels = Self::default();
        for part in text.split(',') {
            let Some(range) = parse_range(part) else {
                return Err(format!("`{part}` is not a level from 0 to 31 or a range such as 0-2"));
            };
            for level in range {
                levels = levels.union(Self::only(level));
            }
        }
        Ok(levels)
    }
}

/// `2` or `0-2`.
fn parse_range(text: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let first: u32 = first.trim().parse().ok()?;
    let last: u32 = last.trim().parse().ok()?;
    if first <= last && last < u32::BITS { Some(first..=last) } else { None }
}

impl fmt::Display for Levels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let levels: Vec<String> = (0..u32::BITS)
            .filter(|&level| self.intersects(Self::only(level)))
            .map(|level| level.to_string())
            .collect();
        f.write_str(&levels.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ranges() {
        assert_eq!("0-2, 4".parse::<Levels>().unwrap().to_string(), "0,1,2,4");
        for bad in ["", "2-1", "32", "-1", "two", "1,"] {
            assert!(bad.parse::<Levels>().is_err(), "{bad}");
        }
    }
}
