use crate::model::{Shard, ShardId};
use crate::plan::{JobPlan, RunnerJobs};

/// What is being judged. All but `Plan` are a run's own work, which is judged even on a runner that
/// is not required.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    Plan,
    Runner(&'a str),
    /// Of this runner. Their verdict says whether its other jobs start.
    FirstJobs(&'a str),
    Job {
        runner: &'a str,
        name: &'a str,
    },
    /// Rules about a whole suite or group wait for a wider scope.
    Shard(&'a ShardId),
}

impl Scope<'_> {
    pub(super) fn holds(self, job: &JobPlan) -> bool {
        let runner = &*job.runner.name;
        match self {
            Self::Plan => true,
            Self::Runner(own) => own == runner,
            Self::FirstJobs(own) => own == runner && job.first,
            Self::Job { runner: own, name } => own == runner && job.name.as_deref() == Some(name),
            Self::Shard(id) => id.runner == runner && id.name == job.name,
        }
    }

    /// Whether a job that it holds weighs in the verdict.
    pub(super) fn gates(self, planned: RunnerJobs, job: &JobPlan) -> bool {
        match self {
            Self::Plan => job.runner.required,
            Self::Runner(_) => job.runner.required || !planned.runner().required,
            Self::FirstJobs(_) | Self::Job { .. } | Self::Shard(_) => true,
        }
    }

    pub(super) fn only_shard(self) -> Option<Shard> {
        match self {
            Self::Shard(id) => Some(id.shard),
            _ => None,
        }
    }
}
