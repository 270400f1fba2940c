//! What a binary says that it holds.

use std::ops::Not;

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// Every test of one binary, under one set of arguments.
#[skip_serializing_none]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub suite: String,
    pub binary: String,
    /// The arguments of the categories that this listing is for. `None` is for every category.
    pub category_args: Option<Vec<String>>,
    /// What a binary that samples its tests at random was seeded with.
    pub seed: Option<u32>,
    pub tests: Vec<Listed>,
}

impl Listing {
    /// Whether the binary may hold tests that it did not list.
    pub fn is_partial(&self) -> bool {
        self.seed.is_some() || self.category_args.as_ref().is_some_and(|args| !args.is_empty())
    }

    /// Whether both answer the same question, so that their tests should be the same.
    pub fn is_counterpart_of(&self, other: &Self) -> bool {
        self.suite == other.suite
            && self.binary == other.binary
            && self.category_args == other.category_args
    }
}

/// A test as its binary lists it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    pub name: ArcStr,
    /// Among the binary's tests of this name, from 1. `None` if it has no namesake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordinal: Option<u32>,
    /// The binary hides or disables it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub hidden: bool,
    /// CTest's labels. Tags compiled into a binary select nothing, and only set the flags below.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub multi_gpu: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub multi_process: bool,
}

impl Listed {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}
