use serde::Serialize;

use crate::model::Verdict;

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
    Binary,
    Profile,
    NotRun,
    ListingsDiffer,
    Absent,
    NothingPassed,
    BadExit,
    Flaky,
    Slowdown,
}

impl ProblemKind {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::BadExit | Self::Flaky | Self::Slowdown => Verdict::Failed,
            _ => Verdict::Incomplete,
        }
    }
}

impl Problem {
    pub fn planned_apart(runner: &str) -> Self {
        let message = format!(
            "{runner} is in another plan of this run, so its results do not count; \
             plan once for all runners, or give each its own name"
        );
        Self { retry_can_help: false, ..Self::new(ProblemKind::NoPlan, message) }
    }

    pub fn new(kind: ProblemKind, message: impl Into<String>) -> Self {
        use ProblemKind::{Job, ListingsDiffer, Machine, MissingShard, NoPlan, Unfinished};
        let retry_can_help =
            matches!(kind, NoPlan | Job | MissingShard | Unfinished | Machine | ListingsDiffer);
        Self {
            message: message.into(),
            kind,
            runner: None,
            gating: true,
            retry_can_help,
            output: None,
        }
    }
}
