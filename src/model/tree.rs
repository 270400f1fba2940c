//! What a CTest tree says of an entry besides its name and labels, as far as selecting, sharding and
//! accounting go by it. How the entry is started and judged stays with its adapter.

use std::ops::Not;

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Arch, Gpus, Share};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Properties {
    pub tree: ArcStr,
    /// Its position in the tree, which tells it from its namesakes.
    pub number: usize,
    pub role: Role,
    /// The numbers of the entries that must end first, apart from those that a fixture ties to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<usize>,
    /// Some entry has it among its `depends`.
    #[serde(skip_serializing_if = "Not::not")]
    pub has_dependants: bool,
    /// These three name fixtures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sets_up: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cleans_up: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locks: Vec<String>,
    pub gpus: Option<Gpus>,
    /// How much of one its slots are, where the tree's spec says.
    pub share: Option<Share>,
    /// What those GPUs must be.
    pub arch: Option<Arch>,
    /// Why this machine's card takes other entries in its place.
    pub passed_over: Option<String>,
    /// Why it can never start.
    pub obstacle: Option<String>,
    #[serde(skip_serializing_if = "Inside::is_not_asked")]
    pub inside: Inside,
    /// As the tree spells it.
    #[serde(skip)]
    pub program: ArcStr,
    /// Whether it is passed over cannot be said until the card is known.
    #[serde(skip)]
    pub waits_for_the_card: bool,
}

/// What `cases: true` has made of an entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Inside {
    #[default]
    NotAsked,
    KeptWhole {
        why: String,
    },
    /// Its program is missing, so it may or may not have cases.
    NotBuilt {
        why: String,
    },
    /// It has cases, and nobody knows their names.
    Unlistable {
        why: String,
    },
    /// Its binary lists no case that it would run.
    Empty,
    Opened {
        /// Only in results of format 2, where one run of a case did for all entries of one `way`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        way: Option<usize>,
        /// The binary's name for its one case, where that is not its own.
        case: Option<ArcStr>,
    },
}

impl Inside {
    fn is_not_asked(&self) -> bool {
        *self == Self::NotAsked
    }

    pub fn why_whole(&self) -> Option<&str> {
        match self {
            Self::KeptWhole { why } | Self::NotBuilt { why } | Self::Unlistable { why } => {
                Some(why)
            }
            Self::Empty => Some("its binary lists no case that it would run"),
            Self::NotAsked | Self::Opened { .. } => None,
        }
    }

    pub fn case(&self) -> Option<&ArcStr> {
        match self {
            Self::Opened { case, .. } => case.as_ref(),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Test,
    /// It stands for the tests of a binary that was not built, whose names and labels nobody knows.
    Placeholder,
    /// A command of `CTestCustom.cmake`. It runs as a fixture of every test, and is reported only if
    /// it goes wrong.
    Hook,
}

/// One entry among all of a suite's trees.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EntryId {
    pub tree: ArcStr,
    pub number: usize,
}

impl Properties {
    /// A fixture of every test that nothing sets up. The hooks that come last are its clean-ups.
    pub const UNTIL_THE_END: &str = "CTEST_CUSTOM_POST_TEST";

    pub fn id(&self) -> EntryId {
        EntryId { tree: self.tree.clone(), number: self.number }
    }

    /// Whether it sets a fixture up or cleans one up.
    pub fn serves_a_fixture(&self) -> bool {
        !self.sets_up.is_empty() || !self.cleans_up.is_empty()
    }

    pub fn has_a_place_in_an_order(&self) -> bool {
        !self.depends.is_empty() || self.has_dependants
    }

    /// Whether another entry may have changed its files by the time that it is due.
    pub fn comes_after_another(&self) -> bool {
        self.requires.iter().any(|fixture| fixture != Self::UNTIL_THE_END)
            || !self.depends.is_empty()
    }

    /// Whether it has anything to do with another entry.
    pub fn is_tied(&self) -> bool {
        self.serves_a_fixture() || self.has_a_place_in_an_order() || !self.requires.is_empty()
    }
}
