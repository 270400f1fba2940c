//! A test's failure on the base branch, as history and plans store it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Cause, Detail, Identity, SecondaryFailure, Signature, Status};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PastFailure {
    Exact {
        #[serde(flatten)]
        test: Identity,
        #[serde(flatten)]
        signature: Signature,
    },
    /// As format 2 has it. No new plan takes one for an excuse.
    Rough(RoughFailure),
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoughFailure {
    /// Only if another binary had a test of that name.
    binary: Option<String>,
    variant: Option<String>,
    status: Status,
    cause: Option<Cause>,
    file: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    besides: BTreeSet<SecondaryFailure>,
}

/// One in the run at hand.
#[derive(Clone, Copy)]
pub struct Failure<'a> {
    pub status: Status,
    pub cause: Option<Cause>,
    pub detail: Option<&'a Detail>,
}

impl Failure<'_> {
    pub fn signature(self) -> Signature {
        Signature::of(self.status, self.cause, self.detail)
    }
}

impl PastFailure {
    /// Among the failures of tests of its name.
    pub fn is_of(&self, identity: &Identity) -> bool {
        match self {
            Self::Exact { test, .. } => test == identity,
            Self::Rough(RoughFailure { binary, variant, .. }) => {
                (variant.is_none() || *variant == identity.variant)
                    && binary.as_ref().is_none_or(|binary| *binary == identity.binary)
            }
        }
    }

    pub fn is_like(&self, failure: Failure) -> bool {
        match self {
            Self::Exact { signature, .. } => *signature == failure.signature(),
            Self::Rough(rough) => {
                let place = failure.detail.and_then(|detail| detail.location.as_ref());
                let besides = failure.detail.iter().flat_map(|detail| &detail.besides);
                rough.status == failure.status
                    && rough.cause == failure.cause
                    && rough.file.as_deref() == place.map(|place| place.file_name())
                    && rough.besides.iter().eq(besides)
            }
        }
    }

    pub fn signature(&self) -> Signature {
        match self {
            Self::Exact { signature, .. } => signature.clone(),
            Self::Rough(RoughFailure { status, file, .. }) => {
                Signature { status: *status, text: file.clone().unwrap_or_default() }
            }
        }
    }
}
