use super::problem::{Problem, ProblemKind};
use crate::model::{History, Runner, Shard, Status};
use crate::plan::{JobPlan, Plan, ShardPlan};

/// What holds throughout the reconciling of one job.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub plan: &'a Plan,
    pub job: &'a JobPlan,
    pub history: &'a History,
    /// `None` if every shard of the job is in scope.
    pub only_shard: Option<Shard>,
    /// Whether the job weighs in the verdict.
    pub is_gating: bool,
}

impl<'a> Context<'a> {
    pub fn runner(&self) -> &'a Runner {
        &self.job.runner
    }

    pub fn is_whole(&self) -> bool {
        self.only_shard.is_none()
    }

    /// Those in scope.
    pub fn shards(&self) -> impl Iterator<Item = &'a ShardPlan> + use<'a> {
        let only = self.only_shard;
        let all = self.plan.shards_of_job(self.job);
        all.filter(move |shard| only.is_none_or(|only| only == shard.id.shard))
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
