use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Arch, Os};

const TIER_PREFIX: &str = "tier_";

/// A word in a `disabled` list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Target {
    word: String,
}

/// A target of the form `<arch>` or `<os>_<arch>`.
pub(super) struct ArchTarget {
    pub os: Option<Os>,
    pub arch: Arch,
}

impl Target {
    pub fn new(word: &str) -> Self {
        let word = word.trim();
        match word.split_at_checked(TIER_PREFIX.len()) {
            // A tier's name keeps its letter case, as it does everywhere else.
            Some((prefix, tier)) if prefix.eq_ignore_ascii_case(TIER_PREFIX) => {
                Self { word: format!("{TIER_PREFIX}{tier}") }
            }
            _ => Self { word: word.to_lowercase() },
        }
    }

    /// `quick` for `tier_quick`.
    pub fn tier(&self) -> Option<&str> {
        self.word.strip_prefix(TIER_PREFIX).filter(|tier| !tier.is_empty())
    }

    pub fn as_str(&self) -> &str {
        &self.word
    }

    pub fn is_known(&self, vocabulary: &[String]) -> bool {
        vocabulary.contains(&self.word) || self.arch_target().is_some() || self.tier().is_some()
    }

    pub(super) fn arch_target(&self) -> Option<ArchTarget> {
        if let Some((os, arch)) = self.word.split_once('_')
            && let Some(os) = Os::parse(os)
        {
            return Some(ArchTarget { os: Some(os), arch: arch.parse().ok()? });
        }
        Some(ArchTarget { os: None, arch: self.word.parse().ok()? })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.word)
    }
}
