//! The frozen decision: for each runner, what is selected, in which shard, and why the rest is not.
//!
//! Everything here is a pure function of its arguments, except `Inputs::load` and `Plan::read`.

mod balance;
mod chooser;
mod dealer;
mod inputs;
mod matrix;
mod planner;
mod roster;
mod selection;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use sha2::{Digest, Sha256};

pub use inputs::Inputs;
pub use matrix::matrix;
pub use planner::{Options, build, draft};
pub use roster::{Decision, Roster, Standing};
pub use selection::{Selection, TierMeaning, tier_warnings, tiers};

use self::selection::Sieve;
use crate::error::Result;
use crate::input::stored;
use crate::model::{
    Arch, Category, Exclusion, Kind, Levels, Location, Off, Reason, Runner, Settings, Shard, Target,
};

/// The plan's name in a results folder.
pub const FILE: &str = "plan.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub format: u32,
    /// A digest of everything else but `created`.
    pub id: String,
    pub name: String,
    /// Milliseconds since 1970.
    pub created: u64,
    /// Set in Actions.
    pub origin: Option<RunOrigin>,
    /// The config's folder, from the working directory.
    pub config_dir: String,
    pub allow_empty: bool,
    /// In an audit, how many times each disabled test runs.
    pub audit: Option<u32>,
    pub runners: Vec<RunnerPlan>,
    pub shards: Vec<ShardPlan>,
    pub excluded: Vec<Excluded>,
}

/// The workflow run that a plan belongs to, whatever its attempt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunOrigin {
    /// The commit that was pushed, or a pull request's head.
    pub commit: String,
    pub run: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunnerPlan {
    #[serde(flatten)]
    pub runner: Runner,
    pub shard_count: u32,
    /// Those with something to run.
    pub suites: Vec<SuitePlan>,
}

/// All that a run needs of a suite, and how to decide on names that only its binaries know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuitePlan {
    pub name: String,
    pub kind: Kind,
    pub discover: bool,
    pub settings: Settings,
    /// Overrides that wait for the card.
    pub overrides: Vec<(Target, Settings)>,
    pub sieve: Sieve,
    pub default_levels: Option<Levels>,
    pub exclusions: Vec<Exclusion>,
    pub categories: Vec<Category>,
    /// The shards of the discovered names that history knows.
    pub placed: BTreeMap<String, u32>,
    /// Tests that history knows to be order-dependent.
    pub alone: BTreeSet<String>,
}

impl SuitePlan {
    pub fn settings_for(&self, runner: &Runner, cards: &[Arch]) -> Settings {
        let holding = self.overrides.iter().filter(|(target, _)| target.holds(runner, cards));
        holding.fold(self.settings.clone(), |settings, (_, over)| settings.overlaid(over))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShardPlan {
    pub runner: String,
    pub shard: Shard,
    /// Whether it also runs names that only binaries know.
    pub discover: bool,
    pub estimate_s: Option<f64>,
    pub tests: Vec<PlannedTest>,
}

impl ShardPlan {
    pub fn id(&self) -> String {
        self.shard.id(&self.runner)
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedTest {
    pub suite: String,
    pub name: String,
    pub group: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(flatten)]
    pub location: Option<Location>,
    /// Rules that wait for the card. In an audit, also those being audited.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub off: Vec<Off>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excluded {
    pub runner: String,
    pub suite: String,
    /// `*` for a whole suite whose names only its binaries know.
    pub name: String,
    pub group: String,
    #[serde(flatten)]
    pub reason: Reason,
}

impl Plan {
    pub fn read(path: &Path) -> Result<Self> {
        stored::read(path, "plan")
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        stored::write(path, self)
    }

    pub fn shards_of(&self, runner: &str) -> impl Iterator<Item = &ShardPlan> {
        self.shards.iter().filter(move |shard| shard.runner == runner)
    }

    fn seal(mut self, now: SystemTime) -> Self {
        let content = serde_json::to_vec(&self).expect("a plan has only string keys");
        self.id = hex::encode(&Sha256::digest(content)[..8]);
        self.created = stored::timestamp(now);
        self
    }
}
