//! What history says of a failure or flake.

use std::fmt;

use serde::Serialize;

use crate::model::{Past, Status};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Precedent {
    New,
    KnownFlake { flakes: usize, runs: usize },
    FailingOnBase { since: Option<String>, runs: u32 },
}

impl Precedent {
    /// New failures are shown first.
    pub fn rank(&self) -> u8 {
        match self {
            Self::New => 0,
            Self::KnownFlake { .. } => 1,
            Self::FailingOnBase { .. } => 2,
        }
    }

    pub(super) fn of(past: Option<&Past>) -> Self {
        match past {
            Some(past) if past.latest().is_some_and(Status::is_failure) => {
                Self::FailingOnBase { since: past.failing_since.clone(), runs: past.failing_runs }
            }
            Some(past) if past.flakes() > 0 => {
                Self::KnownFlake { flakes: past.flakes(), runs: past.recent.len() }
            }
            _ => Self::New,
        }
    }
}

impl fmt::Display for Precedent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New => f.write_str("new"),
            Self::KnownFlake { flakes, runs } => {
                write!(f, "known flake, {flakes} of the last {runs} runs")
            }
            Self::FailingOnBase { since: None, .. } => {
                f.write_str("also failing on the base branch")
            }
            Self::FailingOnBase { since: Some(commit), .. } => {
                // Only a commit's own characters, since this is shown unescaped.
                let short: String =
                    commit.chars().filter(char::is_ascii_alphanumeric).take(7).collect();
                write!(f, "also failing on the base branch since {short}")
            }
        }
    }
}
