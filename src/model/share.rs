//! How much of one GPU a test takes.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::Percent;

/// Every percentage divides it, and every number up to 16, so that equal shares add up exactly.
const PARTS: u32 = 3_603_600;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub struct Share(u32);

impl Share {
    pub const NOTHING: Self = Self(0);
    pub const ONE_PERCENT: Self = Self(PARTS / 100);
    pub const WHOLE: Self = Self(PARTS);

    /// So many slots out of a GPU's. It is never nothing, and never more than the whole.
    pub fn of(slots: u32, out_of: u32) -> Self {
        let parts = u64::from(PARTS) * u64::from(slots) / u64::from(out_of.max(1));
        Self(parts.clamp(1, PARTS.into()) as u32)
    }

    /// How many whole slots it is, of a GPU that has this many.
    pub fn in_slots(self, out_of: u32) -> u32 {
        (u64::from(self.0) * u64::from(out_of) / u64::from(PARTS)) as u32
    }

    /// How many tests of this share one GPU takes at a time.
    pub fn per_gpu(self) -> usize {
        (PARTS / self.max(Self::ONE_PERCENT).0) as usize
    }

    /// The fewest GPUs that these could fit on.
    pub fn gpus_for(shares: &[Self]) -> usize {
        shares.iter().map(|share| share.0 as usize).sum::<usize>().div_ceil(PARTS as usize)
    }

    pub fn fraction(self) -> f64 {
        f64::from(self.0) / f64::from(PARTS)
    }

    #[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
    pub fn is_whole(&self) -> bool {
        *self == Self::WHOLE
    }
}

impl Default for Share {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl Add for Share {
    type Output = Self;

    /// No more than the whole.
    fn add(self, other: Self) -> Self {
        Self((self.0 + other.0).min(PARTS))
    }
}

impl Sub for Share {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(Percent(percent)) if percent > 0.0 && percent <= 100.0 => {
                Ok(Self::of((percent * 100.0).round() as u32, 10_000))
            }
            _ => Err(format!("`{text}` is not a share of a GPU, such as 15% or 100%")),
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hundredths = (self.fraction() * 10_000.0).round().max(1.0);
        Percent(hundredths / 100.0).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn just_n_of_one_nth_fill_a_gpu() {
        for count in 1..=100 {
            assert_eq!(Share::of(1, count).per_gpu(), count as usize);
            assert_eq!(Share::gpus_for(&vec![Share::of(1, count); count as usize]), 1);
            let all_but_one = (1..count).fold(Share::NOTHING, |sum, _| sum + Share::of(1, count));
            assert_eq!((Share::WHOLE - all_but_one).in_slots(count), 1, "of {count}");
        }
    }

    #[test]
    fn shares_are_written_as_they_are_read() {
        for text in ["15%", "12.5%", "33.33%", "0.01%", "100%"] {
            assert_eq!(text.parse::<Share>().unwrap().to_string(), text);
        }
        for text in ["0%", "101%", "0.5", "-5%", "half"] {
            assert!(text.parse::<Share>().is_err(), "{text}");
        }
    }
}
