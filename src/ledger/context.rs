use super::problem::{Problem, ProblemKind};
use crate::model::{History, Runner, Status};
use crate::plan::{JobPlan, Plan};

/// What holds throughout the reconciling of one job.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub plan: &'a Plan,
    pub job: &'a JobPlan,
    pub history: &'a History,
    /// Whether every shard of the job is in scope.
    pub is_whole: bool,
    /// Whether the job weighs in the verdict.
    pub is_gating: bool,
}

impl<'a> Context<'a> {
    pub fn runner(&self) -> &'a Runner {
        &self.job.runner
    }

    pub fn gates(&self, status: Status) -> bool {
        self.is_gating && (self.plan.policy().failures_gate || !status.is_failure())
    }

    pub fn problem(&self, kind: ProblemKind, message: impl Into<String>) -> Problem {
        let runner = Some(self.runner().name.clone());
        Problem { runner, gating: self.is_gating, ..Problem::new(kind, message) }
    }

    /// Such as `suite hip on amd_linux`.
    pub fn label(&self, suite: &str) -> String {
        format!("suite {suite} on {}", self.runner().name)
    }
}
