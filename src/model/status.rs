use std::fmt;

use serde::{Deserialize, Serialize};

/// How one attempt at a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Skipped,
    Failed,
    Crashed,
    TimedOut,
    /// The process ended without starting it.
    NotRun,
}

impl Outcome {
    /// Whether the test passed or went wrong. A skip is not a run.
    pub fn is_a_run(self) -> bool {
        self == Self::Passed || self.is_failure()
    }

    pub fn is_failure(self) -> bool {
        Status::from(self).is_failure()
    }

    pub fn went_well(self) -> bool {
        matches!(self, Self::Passed | Self::Skipped)
    }

    /// Of two results that were given for one run of a test, the one that stands. Of equals, this.
    pub fn worse(self, other: Self) -> Self {
        let badness = |outcome| match outcome {
            Self::Passed => 0,
            Self::Skipped => 1,
            Self::NotRun => 2,
            Self::Failed | Self::Crashed | Self::TimedOut => 3,
        };
        if badness(other) > badness(self) { other } else { self }
    }
}

/// What became of a test on a runner, all attempts considered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Failed,
    Crashed,
    TimedOut,
    Flaky,
    Skipped,
    NotRun,
    Absent,
    Excluded,
}

impl Status {
    pub const ALL: [Self; 9] = [
        Self::Passed,
        Self::Failed,
        Self::Crashed,
        Self::TimedOut,
        Self::Flaky,
        Self::Skipped,
        Self::NotRun,
        Self::Absent,
        Self::Excluded,
    ];

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Crashed | Self::TimedOut)
    }

    pub fn ended_in_a_pass(self) -> bool {
        matches!(self, Self::Passed | Self::Flaky)
    }

    /// As in "the test timed out".
    pub fn as_a_verb(self) -> &'static str {
        match self {
            Self::NotRun => "did not run",
            Self::TimedOut => "timed out",
            _ => self.word(),
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed-out",
            Self::Flaky => "flaky",
            Self::Skipped => "skipped",
            Self::NotRun => "not-run",
            Self::Absent => "absent",
            Self::Excluded => "excluded",
        }
    }
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::Passed,
            Outcome::Skipped => Self::Skipped,
            Outcome::Failed => Self::Failed,
            Outcome::Crashed => Self::Crashed,
            Outcome::TimedOut => Self::TimedOut,
            Outcome::NotRun => Self::NotRun,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

/// Why a test was flaky, or why it failed where that is more than its own assertion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// An earlier test in the same process breaks it.
    Order,
    /// Another process on its GPU starved it, or took the GPU down.
    Neighbour,
    /// Only the streaming reporter breaks it.
    Reporter,
    Unknown,
    /// Its process went wrong around it: in a set-up or tear-down, or on the way out.
    Exit,
    /// It was running when the run was stopped.
    Stopped,
    /// Its binary listed it, and then ran to its end without it.
    PassedOver,
    ProfileRule,
    MemoryAccessFault,
    GpuHang,
    NoCodeObject,
    OutOfMemory,
    MissingLibrary,
    Sanitizer,
}

impl Cause {
    /// Whether it is trouble with the GPU or its software, which many tests can share.
    pub fn is_fault(self) -> bool {
        use Cause::{GpuHang, MemoryAccessFault, MissingLibrary, NoCodeObject, OutOfMemory};
        matches!(self, MemoryAccessFault | GpuHang | NoCodeObject | OutOfMemory | MissingLibrary)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Order => "broken by an earlier test",
            Self::Neighbour => "broken by another test on its GPU",
            Self::Reporter => "broken only by the streaming reporter",
            Self::Unknown => "cause unknown",
            Self::Exit => "bad set-up, tear-down or exit",
            Self::Stopped => "cut off by a stop",
            Self::PassedOver => "passed over by its binary",
            Self::ProfileRule => "broken profile rule",
            Self::MemoryAccessFault => "GPU memory access fault",
            Self::GpuHang => "GPU hang",
            Self::NoCodeObject => "no code object for this architecture",
            Self::OutOfMemory => "out of memory",
            Self::MissingLibrary => "missing library",
            Self::Sanitizer => "sanitizer report",
        }
    }
}

/// How a process runs its tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Results stream, so that a crash can be traced to one test.
    Shared,
    /// One test, as CTest would run it.
    Alone,
}

/// Why a test that failed and then passed need not fail the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pardon {
    /// It failed only for sharing a process or a GPU that its own runner would not have it share.
    Sharing,
    /// It passed at a second chance that was asked for.
    Retry,
}

/// Ordered so that the greater of two verdicts is the verdict of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Incomplete,
    Failed,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Incomplete => "incomplete",
            Self::Failed => "failed",
        })
    }
}
