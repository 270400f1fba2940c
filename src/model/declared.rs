//! What a test's own runner says of it besides its name and tags, as far as selecting, sharding and
//! accounting go by that. How the test is started and judged stays with its adapter.

use std::ops::Not;

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Arch, Gpus, Share, Side, StepKind};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Declared {
    pub entry: Option<EntryId>,
    #[serde(skip_serializing_if = "Contents::is_a_case")]
    pub contents: Contents,
    /// Its binary's name for it, where that is not its own.
    pub case: Option<ArcStr>,
    /// It runs only for other tests' sake, and is reported only if it goes wrong.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_a_helper: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ties: Vec<Tie>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locks: Vec<String>,
    pub gpus: Option<Gpus>,
    /// The most that it takes of any one of them. Without this it takes them whole.
    pub share: Option<Share>,
    /// What those GPUs must be.
    pub arch: Option<Arch>,
    /// Why this machine's card takes other tests in its place.
    pub passed_over: Option<String>,
    /// Why it can never start.
    pub obstacle: Option<String>,
    /// What may yet leave it out, once the card is known.
    #[serde(skip)]
    pub caveat: Option<&'static str>,
}

/// One item of a runner's own list of tests. The number is its turn there, and tells it from its
/// namesakes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EntryId {
    pub list: ArcStr,
    pub number: usize,
}

/// What a listed name stands for.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Contents {
    #[default]
    Case,
    /// It runs as one test, whatever it holds. `why` is set if its cases were asked for.
    Opaque { why: Option<String> },
    /// It stands in for tests whose names nobody knows.
    Unknown {
        why: Option<String>,
        /// It is broken, and not just missing or skipped.
        surely_has_tests: bool,
        /// Its own tags are those that its tests would have.
        has_their_tags: bool,
    },
}

impl Contents {
    fn is_a_case(&self) -> bool {
        *self == Self::Case
    }

    pub fn kept_whole(why: impl Into<String>) -> Self {
        Self::Opaque { why: Some(why.into()) }
    }

    /// Why its cases are not tests of their own.
    pub fn why_whole(&self) -> Option<&str> {
        match self {
            Self::Opaque { why } | Self::Unknown { why, .. } => why.as_deref(),
            Self::Case => None,
        }
    }
}

/// A test's place in one step of the order. The tests of one list that give the same `kind` and
/// `key` are in the same step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tie {
    pub kind: StepKind,
    pub key: String,
    pub side: Side,
}

impl Tie {
    pub fn new(kind: StepKind, key: impl ToString, side: Side) -> Self {
        Self { kind, key: key.to_string(), side }
    }
}

impl Declared {
    /// Whether it sets a fixture up or cleans one up.
    pub fn serves_a_fixture(&self) -> bool {
        self.ties.iter().any(|tie| tie.kind == StepKind::Fixture && tie.side != Side::Then)
    }
}
