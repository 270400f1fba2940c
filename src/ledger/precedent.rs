//! What history says of a failure or flake.

use serde::Serialize;

use super::row::Row;
use crate::model::{Past, PastFailure, Signature, Status};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Precedent {
    New {
        /// How it fails on the base branch, if it does so in another way.
        #[serde(skip)]
        unlike: Option<Signature>,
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
            // A flake has no signature, and nor has a failure that was recorded without one.
            let (Some(failures), Some(test)) = (&past.failures, row.identity.as_deref()) else {
                return on_base;
            };
            let earlier = failures.iter().find(|failure| failure.is_of(test));
            return if earlier.is_some_and(|earlier| earlier.is_like(row.result())) {
                on_base
            } else {
                Self::New { unlike: earlier.map(PastFailure::signature) }
            };
        }
        match past.flakes() {
            0 => Self::New { unlike: None },
            flakes => Self::KnownFlake { flakes, runs: past.recent.len() },
        }
    }
}
