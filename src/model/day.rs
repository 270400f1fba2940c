use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_with::{DeserializeFromStr, SerializeDisplay};

const SECONDS: u64 = 24 * 60 * 60;

/// A day in UTC, written `2027-03-01`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    SerializeDisplay,
    DeserializeFromStr,
)]
pub struct Day {
    since_1970: u64,
}

impl Day {
    pub fn of(time: SystemTime) -> Self {
        Self { since_1970: time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / SECONDS }
    }
}

impl FromStr for Day {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let midnight = humantime::parse_rfc3339(&format!("{text}T00:00:00Z"));
        midnight.map(Self::of).map_err(|_| format!("`{text}` is not a day such as 2027-03-01"))
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let midnight = UNIX_EPOCH + Duration::from_secs(self.since_1970 * SECONDS);
        f.write_str(humantime::format_rfc3339(midnight).to_string().trim_end_matches("T00:00:00Z"))
    }
}
