//! What a ledger holds besides its rows and problems.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use arcstr::ArcStr;
use serde::Serialize;

use super::bill::Bill;
use crate::journal::Slowdown;
use crate::model::{Device, Metric, ShardId, Share, Status};
use crate::profile::Summary;

#[derive(Debug, Serialize)]
pub struct ShardRun {
    #[serde(flatten)]
    pub id: ShardId,
    /// Whether it weighs in the verdict.
    pub required: bool,
    /// Those of its job.
    #[serde(skip)]
    pub suites: Vec<String>,
    /// The rest is known only where there is a journal.
    pub folder: Option<String>,
    pub attempt: Option<u32>,
    /// Milliseconds since 1970.
    pub started: Option<u64>,
    pub duration_s: f64,
    /// For how long each of its GPUs had a test, added up.
    pub gpu_time_s: f64,
    pub devices: Vec<Device>,
    /// By suite, the time that one shared process of each binary took to start.
    pub startup_s: BTreeMap<String, f64>,
    pub bill: Bill,
    /// Its probes, `setup` and listing, before the first test.
    #[serde(skip)]
    pub setup_s: f64,
    /// When it ran, in seconds from `started`.
    #[serde(skip)]
    pub sessions: Vec<Range<f64>>,
    #[serde(skip)]
    pub spans: Vec<Span>,
}

/// One process.
#[derive(Debug)]
pub struct Span {
    pub worker: u32,
    pub devices: Arc<Vec<String>>,
    pub share: Share,
    pub at_s: f64,
    pub end_s: f64,
    /// The test if it ran alone, or else the binary.
    pub label: ArcStr,
    pub tests: usize,
    /// Some test of it neither passed nor skipped.
    pub failed: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct OnRunner<T> {
    pub runner: String,
    #[serde(flatten)]
    pub found: T,
}

pub type RunnerProfile = OnRunner<Summary>;
pub type RunnerSlowdown = OnRunner<Slowdown>;

/// A measurement, and those that the base branch made.
#[derive(Debug)]
pub struct Trend {
    pub runner: ArcStr,
    pub test: ArcStr,
    pub metric: Metric,
    /// Oldest first, and never empty.
    pub earlier: Vec<f64>,
}

/// A test that ran on the base branch, and now is skipped or gone.
#[derive(Debug, Serialize)]
pub struct Vanished {
    pub runner: String,
    pub suite: String,
    pub name: String,
    /// `skipped` or `absent`.
    pub status: Status,
}
