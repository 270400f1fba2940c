//! A plan, as it is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::ops::Not;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{ExpectedFrom, balance};
use crate::framework::Kind;
use crate::model::{
    Cards, Excuses, Expectation, Location, Off, Policy, Purpose, Reason, Rule, Runner, Settings,
    ShardId, Target, Time, Trigger, portable,
};
use crate::select::{Comparison, Rerun, Rules, Selector};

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
    pub(super) config_dir: StoredPath,
    pub allow_empty: bool,
    pub purpose: Purpose,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u32>,
    /// That of an earlier run, whose failures it is to meet again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) seed: Option<u32>,
    /// The selected and excluded tags that need not be found in a binary, since a manifest has
    /// them. `None` if that is not known.
    pub known_tags: Option<BTreeSet<String>>,
    /// Under `--failed`: the failures of suites that it leaves out, kept for the next time.
    #[serde(default, skip_serializing_if = "Rerun::is_empty")]
    pub postponed: Rerun,
    /// Set if suites were chosen by what changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<ExpectedFrom>,
    /// Runner by runner, in the order that they run: first jobs, the default job, and the rest.
    pub jobs: Vec<JobPlan>,
    pub shards: Vec<ShardPlan>,
    pub excluded: Vec<Excluded>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum StoredPath {
    Portable(String),
    /// A path that is not UTF-8 has no spelling in JSON.
    Exact(OsString),
}

impl StoredPath {
    pub fn new(path: &Path) -> Self {
        if path.to_str().is_some() {
            Self::Portable(portable(path))
        } else {
            Self::Exact(path.into())
        }
    }
}

impl Plan {
    pub fn config_dir(&self) -> &Path {
        match &self.config_dir {
            StoredPath::Portable(path) => Path::new(path),
            StoredPath::Exact(path) => Path::new(path),
        }
    }

    pub fn policy(&self) -> Policy {
        self.purpose.policy().repeating(self.repeat)
    }

    pub fn shards_of(&self, runner: &str) -> impl Iterator<Item = &ShardPlan> {
        self.shards.iter().filter(move |shard| shard.id.runner == runner)
    }

    pub fn shards_of_job<'a>(&'a self, job: &'a JobPlan) -> impl Iterator<Item = &'a ShardPlan> {
        self.shards_of(&job.runner.name).filter(|shard| shard.id.name == job.name)
    }

    pub fn job_of(&self, shard: &ShardId) -> Option<&JobPlan> {
        self.jobs.iter().find(|job| job.runner.name == shard.runner && job.name == shard.name)
    }

    pub fn runners(&self) -> impl Iterator<Item = RunnerJobs<'_>> {
        RunnerJobs::all(&self.jobs)
    }

    /// Once for each runner that runs them.
    pub fn suites(&self) -> impl Iterator<Item = &SuitePlan> {
        self.jobs.iter().flat_map(|job| &job.suites)
    }

    /// Whether something would have run, had a change affected it.
    pub fn leaves_out_the_unchanged(&self) -> bool {
        self.excluded.iter().any(|excluded| excluded.reason.rule == Rule::Unchanged)
    }

    /// For one run of a stored plan, which keeps its id so that the results count. So a wrapper
    /// that was planned cannot be replaced, and the error is the name of its suite.
    pub fn add_wrapper(&mut self, words: &[String]) -> Result<(), String> {
        for suite in self.jobs.iter_mut().flat_map(|job| &mut job.suites) {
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
        self.suites().map(|suite| &suite.settings.wrapper)
    }

    /// For whatever draws its tests or their data at random, so that all shards and attempts agree.
    pub fn seed(&self) -> u32 {
        self.seed.unwrap_or_else(|| balance::hash(&self.id, i32::MAX.cast_unsigned()))
    }
}

/// The workflow run that a plan belongs to, whatever its attempt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunOrigin {
    /// The commit that was pushed, or a pull request's head.
    pub commit: String,
    pub run: String,
}

/// One runner's part of a plan's jobs.
#[derive(Clone, Copy)]
pub struct RunnerJobs<'a>(pub &'a [JobPlan]);

impl<'a> RunnerJobs<'a> {
    pub fn all(jobs: &'a [JobPlan]) -> impl Iterator<Item = Self> {
        jobs.chunk_by(|a, b| a.runner.name == b.runner.name).map(Self)
    }

    /// As the config has it, before any job's keys.
    pub fn runner(self) -> &'a Runner {
        &self.job(None).unwrap_or(&self.0[0]).runner
    }

    pub fn jobs(self) -> impl Iterator<Item = &'a JobPlan> {
        self.0.iter()
    }

    /// The default one for `None`.
    pub fn job(self, name: Option<&str>) -> Option<&'a JobPlan> {
        self.jobs().find(|job| job.name.as_deref() == name)
    }

    pub fn suite(self, name: &str) -> Option<&'a SuitePlan> {
        self.jobs().find_map(|job| job.suite(name))
    }
}

/// A job on one runner. It may have nothing to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobPlan {
    /// With the job's keys applied.
    #[serde(flatten)]
    pub runner: Runner,
    /// `None` for the default job.
    #[serde(rename = "job", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub first: bool,
    /// For each shard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Time>,
    pub shard_count: u32,
    /// Those with something to run.
    pub suites: Vec<SuitePlan>,
    /// The other suites that define the selected tier, and whose manifests put nothing in it.
    pub empty_tiers: Vec<String>,
    /// The runner's expected results for suites that the config lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines_of_no_suite: Vec<Expectation>,
}

impl JobPlan {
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
    /// The shards of the discovered families, or single tests, that history knows to take longest.
    pub placed: BTreeMap<String, u32>,
    /// Tests that history knows to be order-dependent.
    pub alone: BTreeSet<String>,
    /// A test that history has and its binaries lack may then just belong to another tier.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub lists_by_tier: bool,
    /// The selected tier, if its tests are not started as they otherwise would be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_tier: Option<String>,
    /// Set if suites were chosen by what changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected_by: Option<Trigger>,
    #[serde(default, skip_serializing_if = "Excuses::is_empty")]
    pub excuses: Excuses,
}

impl SuitePlan {
    /// The index of the shard for a test that has no entry, and is tied to no other.
    pub fn shard_by_name(&self, name: &str, shards: u32) -> u32 {
        if shards == 1 {
            return 1;
        }
        let family = self.kind.family(name);
        let placed = [name, family].into_iter().find_map(|name| self.placed.get(name));
        placed.copied().unwrap_or_else(|| balance::hash(family, shards) + 1)
    }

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
            kind: self.kind,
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
    pub id: ShardId,
    /// Whether it also runs names that only binaries know.
    pub discover: bool,
    pub estimate_s: Option<f64>,
    /// The part of that in which processes start.
    #[serde(default)]
    pub startup_s: f64,
    /// What comes before that: probes, `setup` and listing.
    #[serde(default)]
    pub setup_s: f64,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    pub suite: String,
    /// `*` for a whole suite whose names only its binaries know.
    pub name: String,
    pub group: String,
    #[serde(flatten)]
    pub reason: Reason,
}
