use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    Windows,
    Wsl,
}

impl Os {
    pub fn parse(word: &str) -> Option<Self> {
        [Self::Linux, Self::Windows, Self::Wsl].into_iter().find(|os| os.word() == word)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Linux => "linux",
            Self::Windows => "windows",
            Self::Wsl => "wsl",
        }
    }

    /// WSL runs the Linux build, so whatever is said of Linux holds for it too.
    pub fn counts_as(self, other: Self) -> bool {
        self == other || (self == Self::Wsl && other == Self::Linux)
    }
}

/// `<vendor>_<os>`.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Platform {
    pub vendor: String,
    pub os: Os,
}

impl Platform {
    /// The platforms that ROCm's manifests name, whether or not a runner has them.
    pub const UPSTREAM: [&str; 5] =
        ["amd_linux", "amd_windows", "amd_wsl", "nvidia_linux", "nvidia_windows"];

    pub fn has_gpus(&self) -> bool {
        matches!(self.vendor.as_str(), "amd" | "nvidia")
    }
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((vendor, os)) = text.to_lowercase().split_once('_')
            && !vendor.is_empty()
            && vendor.chars().all(char::is_alphanumeric)
            && let Some(os) = Os::parse(os)
        {
            return Ok(Self { vendor: vendor.to_owned(), os });
        }
        Err(format!("`{text}` is not a platform: <vendor>_linux, _windows or _wsl is needed"))
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.vendor, self.os.word())
    }
}
