use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{Cause, Detail, Device, Listed, Outcome, Shard};
use crate::profile::Summary;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// Begins the journal, and again each time the shard is resumed.
    Started(Header),
    Machine {
        devices: Vec<Device>,
    },
    Listed(Arc<Listing>),
    /// Every binary has been asked for its tests, and these many are to run.
    Scheduled {
        tests: usize,
        workers: usize,
    },
    Attempt(Attempt),
    BadExit(BadExit),
    Blame(Blame),
    Retired(Retirement),
    Slowdown(Slowdown),
    Trouble(Trouble),
    /// Worth telling, and of no weight in the verdict.
    Note(String),
    /// `stopped` says why, if tests were left.
    Finished {
        stopped: Option<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    /// The plan's id.
    pub plan: String,
    pub runner: String,
    pub shard: Shard,
    /// The workflow run's attempt, or 1.
    pub attempt: u32,
    /// Milliseconds since 1970.
    pub time: u64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub suite: String,
    pub binary: String,
    pub tests: Vec<Listed>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub suite: String,
    pub binary: String,
    pub name: String,
    pub outcome: Outcome,
    /// When it began, from the journal's start.
    pub at_s: f64,
    pub duration_s: f64,
    /// On a shared process's first test: how long the process took to reach it.
    pub startup_s: Option<f64>,
    pub process: u32,
    pub worker: u32,
    pub alone: bool,
    pub detail: Option<Box<Detail>>,
    pub profile: Option<Box<Summary>>,
}

/// A shared process ended badly while no test was running.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BadExit {
    pub suite: String,
    pub binary: String,
    pub detail: Detail,
}

/// Why a test that failed in a shared process passed alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blame {
    pub suite: String,
    pub binary: String,
    pub name: String,
    pub cause: Cause,
    pub after: Option<String>,
    pub reproduce: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retirement {
    pub device: String,
    pub reason: String,
    /// The processes whose failures were the device's doing.
    pub void: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slowdown {
    pub suite: String,
    pub name: String,
    pub metric: String,
    pub unit: String,
    pub baseline: f64,
    pub baseline_runs: usize,
    /// The median of the repeated measurements.
    pub value: f64,
    /// 0.25 is a quarter slower, whichever way the unit runs.
    pub change: f64,
}

/// Something that keeps the shard from doing all that was planned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub suite: Option<String>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TroubleKind {
    Machine,
    Binary,
    Profile,
}
