use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A set of levels, each from 0 to 31. Written `0,1` or `0-2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Levels(u32);

impl Levels {
    /// Where the manifests define no `level_default`.
    pub const DEFAULT: Self = Self(1 << 2);

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn highest(self) -> Option<u32> {
        self.0.checked_ilog2()
    }
}

impl FromStr for Levels {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let level = |word: &str| word.trim().parse().ok().filter(|&level: &u32| level < u32::BITS);
        text.split(',').try_fold(Self(0), |levels, part| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            match (level(first), level(last)) {
                (Some(first), Some(last)) if first <= last => {
                    Ok((first..=last).fold(levels, |levels, level| levels.union(Self(1 << level))))
                }
                _ => Err(format!("`{part}` is not a level from 0 to 31 or a range such as 0-2")),
            }
        })
    }
}

impl fmt::Display for Levels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let levels = (0..u32::BITS).filter(|level| self.0 >> level & 1 == 1);
        f.write_str(&levels.map(|level| level.to_string()).collect::<Vec<_>>().join(","))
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
