use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

/// What TheRock puts after a family's name, as in `gfx94X-dcgpu`, and ROCr after an early part's.
const SUFFIXES: [&str; 5] = ["all", "dcgpu", "dgpu", "igpu", "strict"];

/// A GPU architecture (`gfx942`, `sm_90`) or a family of them (`gfx110X`).
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct Arch {
    stem: String,
    is_family: bool,
}

impl Arch {
    pub fn vendor(&self) -> &'static str {
        if self.stem.starts_with("gfx") { "amd" } else { "nvidia" }
    }

    pub fn is_family(&self) -> bool {
        self.is_family
    }

    /// Whether every card that `other` stands for is one that `self` stands for.
    pub fn covers(&self, other: &Self) -> bool {
        if self.is_family { other.stem.starts_with(&self.stem) } else { self == other }
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Feature suffixes, as in `gfx90a:xnack+`, do not change the architecture.
        let written = text.split(':').next().unwrap_or_default().trim().to_lowercase();
        let name = match written.split_once('-') {
            Some((name, suffix)) if SUFFIXES.contains(&suffix) => name,
            _ => &written,
        };
        let stem = name.trim_end_matches('x');
        let number = stem.strip_prefix("gfx").or_else(|| stem.strip_prefix("sm_"));
        if let Some(number) = number
            && !number.is_empty()
            && number.chars().all(|c| c.is_ascii_hexdigit())
        {
            Ok(Self { stem: stem.to_owned(), is_family: stem != name })
        } else {
            Err(format!("`{text}` is not an architecture such as gfx942, gfx110X or sm_90"))
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.stem, if self.is_family { "X" } else { "" })
    }
}
