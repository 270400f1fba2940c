use std::ops::Not;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Arch, Env, Platform, Target, Time};

/// A kind of machine. In a plan, each job has a copy with its own keys applied.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Runner {
    pub name: String,
    pub platform: Platform,
    /// A label, a list of them or a runner group, as a workflow's `runs-on` takes it.
    pub runs_on: serde_json::Value,
    pub container: Option<serde_json::Value>,
    pub arch: Vec<Arch>,
    pub flavors: Vec<Target>,
    /// The least number of GPUs.
    pub gpus: u32,
    /// That is the user's word, and not the default.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub states_its_gpus: bool,
    pub jobs_per_gpu: u32,
    /// A command that exits 0 while the device it is pinned to works.
    pub health: Option<Vec<String>>,
    /// How long a device may take to let go of a killed process, or to answer a probe again.
    pub recovery_time: Option<Time>,
    pub required: bool,
    pub sharding: Sharding,
    pub env: Env,
    /// Copied into the runner's matrix rows.
    pub matrix: serde_json::Map<String, serde_json::Value>,
    /// The tier that is selected, which the target `tier_NAME` goes by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<String>,
    /// For a job with `gpus: 0`, which any machine will do for, whatever cards it has.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub needs_no_card: bool,
    /// What its jobs with `shards: auto` aim for, unless they say.
    #[serde(skip)]
    pub shard_time: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sharding {
    Count(u32),
    /// As many shards as it takes for each to last about this long.
    Time(Time),
}

impl Sharding {
    pub fn auto(time: Option<Time>) -> Self {
        Self::Time(time.unwrap_or(Time(Duration::from_mins(20))))
    }
}

impl Runner {
    pub fn new(name: &str, platform: Platform) -> Self {
        Self {
            name: name.to_owned(),
            runs_on: serde_json::json!(["self-hosted", name]),
            container: None,
            arch: Vec::new(),
            flavors: Vec::new(),
            gpus: if platform.has_gpus() { 1 } else { 0 },
            states_its_gpus: false,
            jobs_per_gpu: 1,
            health: None,
            recovery_time: None,
            required: true,
            sharding: Sharding::Count(1),
            env: Env::new(),
            matrix: serde_json::Map::new(),
            tier: None,
            needs_no_card: false,
            shard_time: None,
            platform,
        }
    }

    /// If any are given.
    pub fn state_gpus(&mut self, gpus: Option<u32>) {
        self.gpus = gpus.unwrap_or(self.gpus);
        self.states_its_gpus |= gpus.is_some();
    }

    pub fn in_tier(&self, tier: Option<&str>) -> Self {
        Self { tier: tier.map(str::to_owned), ..self.clone() }
    }

    pub fn image(&self) -> Option<&str> {
        let container = self.container.as_ref()?;
        container.as_str().or(container["image"].as_str())
    }

    /// How many tests that state no share run at a time on a machine with this many GPUs.
    pub fn workers(&self, gpus: usize) -> usize {
        (gpus * self.jobs_per_gpu as usize).max(1)
    }

    /// After a hang, amdgpu waits 9 s before it even begins a reset.
    pub fn recovery_time(&self) -> Duration {
        self.recovery_time.map_or(Duration::from_mins(1), |time| time.0)
    }
}
