//! A plan, as it is stored.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::balance;
use crate::framework::Kind;
use crate::model::{
    Cards, JobId, Location, Off, Policy, Purpose, Reason, Runner, Settings, Target,
};
use crate::select::{Rules, Selector};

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
    #[serde(rename = "audit")]
    pub purpose: Purpose,
    /// The selected tags that need not be found in a binary, since a manifest has them or they
    /// only exclude. Format 1 does not say.
    pub known_tags: Option<BTreeSet<String>>,
    pub runners: Vec<RunnerPlan>,
    pub shards: Vec<ShardPlan>,
    pub excluded: Vec<Excluded>,
}

impl Plan {
    pub fn policy(&self) -> Policy {
        self.purpose.policy()
    }

    pub fn shards_of(&self, runner: &str) -> impl Iterator<Item = &ShardPlan> {
        self.shards.iter().filter(move |shard| shard.job.runner == runner)
    }

    /// For one run of a stored plan, which keeps its id so that the results count. So a wrapper
    /// that was planned cannot be replaced, and the error is the name of its suite.
    pub fn add_wrapper(&mut self, words: &[String]) -> Result<(), String> {
        for suite in self.runners.iter_mut().flat_map(|runner| &mut runner.suites) {
            let overrides = suite.overrides.iter_mut().map(|(_, settings)| settings);
            for settings in overrides.chain([&mut suite.settings]) {
                let planned = settings.wrapper.replace(words.to_vec()).unwrap_or_default();
                if !planned.is_empty() && planned != words {
                    return Err(suite.name.clone());
                }
            }
        }
        Ok(())
    }

    pub fn wrappers(&self) -> impl Iterator<Item = &Option<Vec<String>>> {
        self.runners.iter().flat_map(|runner| &runner.suites).map(|suite| &suite.settings.wrapper)
    }

    /// For binaries that sample their tests, so that every shard sees one sample.
    pub fn seed(&self) -> u32 {
        balance::hash(&self.id, i32::MAX.cast_unsigned())
    }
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
    /// The other suites that define the selected tier, and whose manifests put nothing in it.
    #[serde(default)]
    pub empty_tiers: Vec<String>,
}

impl RunnerPlan {
    pub fn suite(&self, name: &str) -> Option<&SuitePlan> {
        self.suites.iter().find(|suite| suite.name == name)
    }
}

/// All that a run needs of a suite, and how to decide on names that only its binaries know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuitePlan {
    pub name: String,
    pub kind: Kind,
    pub settings: Settings,
    /// Overrides that are applied on the runner, once its GPU is known.
    pub overrides: Vec<(Target, Settings)>,
    #[serde(flatten)]
    pub rules: Rules,
    /// The shards of the discovered families that history knows to take longest.
    pub placed: BTreeMap<String, u32>,
    /// Tests that history knows to be order-dependent.
    pub alone: BTreeSet<String>,
}

impl SuitePlan {
    pub fn settings_for(&self, runner: &Runner, cards: &Cards) -> Settings {
        let mut settings = self.settings.clone();
        for (target, over) in &self.overrides {
            if target.holds(runner, &cards.archs) {
                settings = settings.overlaid(over);
            }
        }
        settings
    }

    pub fn selector<'a>(
        &'a self,
        runner: &'a Runner,
        cards: &'a Cards,
        policy: Policy,
    ) -> Selector<'a> {
        let unlisted = self.settings_for(runner, cards).unlisted.unwrap_or_default();
        Selector {
            suite: &self.name,
            rules: &self.rules,
            runner,
            cards,
            arguments: None,
            policy,
            unlisted,
            is_prerequisite: false,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShardPlan {
    #[serde(flatten)]
    pub job: JobId,
    /// Whether it also runs names that only binaries know.
    pub discover: bool,
    pub estimate_s: Option<f64>,
    pub tests: Vec<PlannedTest>,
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
