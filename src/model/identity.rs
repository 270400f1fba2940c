//! What a result is of. Only a result of the same identity can excuse it, or be compared with it.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Node, title};

/// On one runner.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub suite: String,
    /// Of a command's case, the command.
    pub binary: String,
    pub name: String,
    pub variant: Option<String>,
    /// That of the GPUs which it had.
    pub arch: Option<String>,
    /// Only if the tier has arguments, variables or binaries of its own.
    pub tier: Option<String>,
}

impl Identity {
    /// Without the architecture and the tier, which are not the node's to know.
    pub fn of(node: Node) -> Self {
        // A node has its entry as a variant only if another entry with the case was selected too.
        let variant = match (&node.listing.parent, node.test.ordinal) {
            (Some(entry), Some(ordinal)) => Some(format!("{} {ordinal}", entry.name)),
            (Some(entry), None) => Some(entry.name.to_string()),
            (None, _) => node.resolution.variant.clone(),
        };
        Self {
            suite: node.listing.suite.clone(),
            binary: node.listing.binary.clone(),
            name: lasting_name(&node.test.name).into_owned(),
            variant,
            arch: None,
            tier: None,
        }
    }

    pub fn title(&self) -> String {
        title(&self.name, self.variant.as_deref())
    }
}

/// Without the addresses that Python prints for a parameter, which are new in each run.
pub fn lasting_name(name: &str) -> std::borrow::Cow<'_, str> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(" at 0x[0-9a-fA-F]+").expect("the pattern is valid"));
    ADDRESS.replace_all(name, "")
}

/// Such a name finds its test only in the process that gave it.
pub fn holds_an_address(name: &str) -> bool {
    lasting_name(name) != name
}

/// Such as `Fft.repro in fft_tests (gfx942, tier quick)`.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.title(), self.binary)?;
        let tier = self.tier.as_ref().map(|tier| format!("tier {tier}"));
        let facts = Vec::from_iter(self.arch.iter().cloned().chain(tier));
        if facts.is_empty() { Ok(()) } else { write!(f, " ({})", facts.join(", ")) }
    }
}
