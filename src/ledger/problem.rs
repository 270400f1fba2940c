use serde::Serialize;

use crate::model::{ShardId, Verdict};
use crate::plan::Gap;

/// Something other than a test's own status that keeps a run from being green.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub message: String,
    pub kind: ProblemKind,
    pub runner: Option<String>,
    /// False on a runner that is not required.
    pub gating: bool,
    pub retry_can_help: bool,
    pub output: Option<String>,
    /// What must run again to show that it is gone, if that is not just some tests.
    #[serde(skip)]
    pub suite: Option<String>,
    #[serde(skip)]
    pub binary: Option<String>,
    /// The one that is missing.
    #[serde(skip)]
    pub lost_shard: Option<ShardId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    NoPlan,
    /// A job of the workflow ended badly, whatever its results say.
    Job,
    MissingShard,
    Unfinished,
    Machine,
    Setup,
    /// Jobs did not start, because a first job did not pass.
    HeldBack,
    Binary,
    Profile,
    NotRun,
    ListingsDiffer,
    /// A journal does not add up.
    Journal,
    Absent,
    /// A selector matched nothing, or nothing that was selected passed.
    NothingPassed,
    BadExit,
    Flaky,
    Slowdown,
    /// Results differ from the expected ones.
    Unexpected,
}

impl ProblemKind {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::BadExit | Self::Flaky | Self::Slowdown | Self::Unexpected => Verdict::Failed,
            _ => Verdict::Incomplete,
        }
    }

    fn retry_can_help(self) -> bool {
        use ProblemKind::{
            Job, Journal, ListingsDiffer, Machine, MissingShard, NoPlan, Unfinished,
        };
        matches!(
            self,
            NoPlan | Job | Journal | MissingShard | Unfinished | Machine | ListingsDiffer
        )
    }
}

impl Problem {
    pub(super) fn new(kind: ProblemKind, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            kind,
            runner: None,
            gating: true,
            retry_can_help: kind.retry_can_help(),
            output: None,
            suite: None,
            binary: None,
            lost_shard: None,
        }
    }

    pub(super) fn of_gap(gap: &Gap) -> Self {
        Self::new(ProblemKind::NothingPassed, gap.to_string())
    }
}
