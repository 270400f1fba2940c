use std::collections::BTreeMap;
use std::ops::Not;
use std::sync::Arc;

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{
    Cause, Detail, Device, Listing, Outcome, Pardon, Resolved, ShardId, Share, TestKey, Time,
    TurnedOff,
};
use crate::profile::Summary;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// Begins the journal, and again at each resume or second attempt.
    Started(Header),
    Machine {
        devices: Vec<Device>,
        #[serde(default)]
        host: String,
    },
    /// One command of a suite's `setup` is starting.
    SettingUp {
        suite: String,
        command: String,
    },
    Listed(Arc<Listing>),
    Resolved(Arc<Resolved>),
    TurnedOff(TurnedOff),
    /// A digest of each file that the shard's tests are built from.
    Built(BTreeMap<String, String>),
    /// Every binary has been asked for its tests, and these many are to run.
    Scheduled {
        tests: usize,
        workers: usize,
    },
    StillRunning(StillRunning),
    Attempt(Attempt),
    Ended(ProcessEnd),
    Void(Void),
    BadExit(Box<BadExit>),
    Unreported(Unreported),
    Replayed(Replay),
    Blame(Blame),
    Backtrace(Backtrace),
    Probed(Probed),
    /// A device failed a probe, and passed a later one.
    Recovered(Sickness),
    Retired(Sickness),
    Slowdown(Slowdown),
    AllSlow(AllSlow),
    Unmeasured(Unmeasured),
    Loaded(Runtime),
    Trouble(Trouble),
    /// Worth telling, and of no weight in the verdict.
    Note(String),
    /// `stopped` says why, if tests were left.
    Finished {
        stopped: Option<String>,
        /// From the journal's start.
        #[serde(default)]
        at_s: f64,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    /// The plan's id.
    pub plan: String,
    #[serde(flatten)]
    pub id: ShardId,
    /// The workflow run's attempt, or 1.
    pub attempt: u32,
    /// Milliseconds since 1970.
    pub time: u64,
    /// Those of the run's flags that bear on what a pass means, and that the plan does not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// What has failed so far gets a retry.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_a_second_attempt: bool,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    // A `TestKey`, spelt out because flattening doubles the time that a million take to read.
    pub suite: ArcStr,
    pub binary: ArcStr,
    pub name: ArcStr,
    pub variant: Option<ArcStr>,
    pub outcome: Outcome,
    /// When it began, from the journal's start.
    pub at_s: f64,
    pub duration_s: f64,
    /// On a shared process's first test: how long the process took to reach it.
    pub startup_s: Option<f32>,
    pub process: u32,
    pub worker: u32,
    /// The ids of its GPUs.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub devices: Arc<Vec<String>>,
    /// The most that its process took of any one of them.
    #[serde(default, skip_serializing_if = "Share::is_whole")]
    pub share: Share,
    /// Its tree's spec gave it its GPUs, so its own runner would have had it share them too.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub by_its_slots: bool,
    /// It had a process to itself, and this attempt tells how that ended too.
    pub alone: bool,
    /// Another process used its GPU meanwhile.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub crowded: bool,
    /// It is a second chance that `--retries` asked for.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub retry: bool,
    /// It skipped after another test had run in a process that only wavegate would have it share.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub skipped_after_a_run: bool,
    /// It skipped, wholly or in part, with fewer GPUs than it may yet be given.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub had_fewer_gpus: bool,
    pub detail: Option<Box<Detail>>,
    pub profile: Option<Box<Summary>>,
}

impl Attempt {
    /// When it began, counting any start-up of its process.
    pub fn earliest_s(&self) -> f64 {
        self.at_s - f64::from(self.startup_s.unwrap_or_default())
    }
    pub fn key(&self) -> TestKey<&str> {
        let Self { suite, binary, name, variant, .. } = self;
        TestKey { suite, binary, name, variant: variant.as_deref() }
    }
}

/// A test that has yet to end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StillRunning {
    pub suite: String,
    /// Its title, or its binary while no test has begun.
    pub what: String,
    pub elapsed: Time,
    pub limit: Time,
}

/// A HIP or OpenCL library that a suite's processes use.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Runtime {
    pub suite: String,
    pub library: String,
}

/// A device was healthy after these processes had ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probed {
    /// `None` for a machine without GPUs.
    pub device: Option<String>,
    pub processes: Vec<u32>,
}

/// How a shared process ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProcessEnd {
    pub process: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<String>,
    pub ending: Ending,
}

/// Some attempts of these processes are not to be trusted. It comes before the event that tells
/// why, so that a journal which is cut between the two trusts nothing wrongly.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Void {
    pub processes: Vec<u32>,
    pub why: Doubt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    /// Its skips and failures may be a sick device's doing.
    SickDevice,
    /// It printed a skip marker that belongs to one of its passes, and which is not known.
    HiddenSkip,
    /// It was ended with output unflushed, in which one of its brief passes may have had such a marker.
    LostOutput,
    /// It was ended before its wrapper, or the other ranks of that, could have their say.
    UnheardWrapper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Well,
    /// Something went wrong outside its tests.
    Badly,
    /// A test's failure ended it, so how it would have ended is not known.
    Early,
    /// The run was stopped.
    Cancelled,
}

/// A process went wrong while no test was running.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BadExit {
    pub suite: String,
    pub binary: String,
    #[serde(default)]
    pub process: u32,
    /// Every process of the binary does, so its tests are not to blame.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub always: bool,
    pub detail: Detail,
}

/// A shared process died before it had reported on any test, or with its ranks in several. Those
/// tests run again in smaller batches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unreported {
    pub suite: String,
    pub binary: String,
    pub process: u32,
    /// Such as `crashed with SIGSEGV`.
    pub how: String,
}

/// A test that failed in a shared process and passed alone has run in the same company again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    #[serde(flatten)]
    pub test: TestKey,
    /// The process of that failure.
    pub failed_in: u32,
    pub process: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<String>,
    /// What it could show.
    pub purpose: Pardon,
    /// `not-run` if something else went wrong in the process.
    pub outcome: Outcome,
}

/// Why a test that failed in a shared process passed alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blame {
    #[serde(flatten)]
    pub test: TestKey,
    pub cause: Cause,
    pub after: Option<String>,
    pub reproduce: Option<String>,
}

/// Where a test crashed when it ran again under a debugger.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Backtrace {
    #[serde(flatten)]
    pub test: TestKey,
    /// Or why there are none.
    pub stacks: String,
    pub place: Option<String>,
}

/// A device that failed a probe.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sickness {
    /// For people.
    pub device: String,
    /// `None` for a machine without GPUs.
    pub id: Option<String>,
    pub reason: String,
    /// The test that came before it, and that test's log.
    pub after: Option<TestKey>,
    pub log: Option<String>,
    /// Whether that test has shown itself to be the cause. Its failures then count.
    #[serde(default)]
    pub is_at_fault: bool,
}

impl Sickness {
    pub fn culprit(&self) -> Option<TestKey<&str>> {
        if self.is_at_fault { self.after.as_ref().map(TestKey::borrowed) } else { None }
    }
}

/// A metric that history has and this run lacks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unmeasured {
    pub suite: String,
    pub name: String,
    pub metric: String,
    pub baseline_runs: usize,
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
    /// How much those measurements vary, and how much the baseline's do, as shares of their medians.
    /// Format 1 does not say.
    pub spread: Option<f64>,
    pub baseline_spread: Option<f64>,
}

/// All that a shard measured was slower, by more than this suite's threshold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AllSlow {
    pub suite: String,
    pub change: f64,
    pub baseline_runs: usize,
}

impl TroubleKind {
    /// Whether it is about tests that have run. They do not run again, so it outlasts a resume.
    pub fn is_about_results(self) -> bool {
        matches!(self, Self::Profile | Self::Driver)
    }
}

/// Something that keeps the shard from doing all that was planned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub suite: Option<String>,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TroubleKind {
    Machine,
    Setup,
    Binary,
    Profile,
    /// A suite's kernels ran elsewhere than on the runner's GPUs.
    Driver,
}
