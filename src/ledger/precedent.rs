//! What history says of a failure or flake.

use serde::Serialize;

use super::row::Row;
use crate::model::{Past, Status, Way};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Precedent {
    New {
        /// How it fails on the base branch, if it does so in another way.
        #[serde(skip)]
        unlike: Option<Way>,
    },
    KnownFlake {
        flakes: usize,
        runs: usize,
    },
    FailingOnBase {
        since: Option<String>,
        runs: u32,
    },
}

impl Precedent {
    pub fn is_new(&self) -> bool {
        matches!(self, Self::New { .. })
    }

    pub(super) fn of(row: &Row, past: Option<&Past>) -> Self {
        let Some(past) = past else { return Self::New { unlike: None } };
        if past.latest().is_some_and(Status::is_failure) {
            let on_base =
                Self::FailingOnBase { since: past.failing_since.clone(), runs: past.failing_runs };
            // Format 1 does not say how it failed, and a flake has no way to compare.
            let (Some(failures), Some(way)) = (&past.failures, row.way()) else { return on_base };
            let earlier = row.own_among(failures);
            return if earlier == Some(&way) {
                on_base
            } else {
                Self::New { unlike: earlier.cloned() }
            };
        }
        match past.flakes() {
            0 => Self::New { unlike: None },
            flakes => Self::KnownFlake { flakes, runs: past.recent.len() },
        }
    }
}
