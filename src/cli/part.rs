//! The flags that name a part of a runner's work.

use crate::error::{Error, Result};
use crate::ledger::Scope;
use crate::model::{Shard, ShardId};
use crate::plan::{JobPlan, Plan, Resharding, RunnerJobs};

#[derive(clap::Args)]
pub struct Part {
    /// Only this job [default: every job; with --shard, the runner's default one]
    #[arg(long, value_name = "NAME")]
    pub job: Option<String>,
    /// Only this shard, such as 1/4 [default: every shard in turn]
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}

impl Part {
    /// For a plan that is made on the spot.
    pub fn resharding(&self) -> Option<Resharding> {
        Some(Resharding { job: self.job.clone(), count: self.shard?.count.min(Shard::MOST) })
    }

    /// In the order that they run.
    pub fn jobs<'a>(&self, plan: &Plan, planned: RunnerJobs<'a>) -> Result<Vec<&'a JobPlan>> {
        if self.job.is_none() && self.shard.is_none() {
            return Ok(planned.jobs().collect());
        }
        let runner = &planned.runner().name;
        let busy = planned.jobs().filter(|job| !job.suites.is_empty());
        let busy = Vec::from_iter(busy.filter_map(|job| job.name.as_deref()));
        let name = self.job.as_deref();
        let Some(job) = planned.job(name) else {
            return Err(Error::unknown("job", name.unwrap_or_default(), busy));
        };
        if job.suites.is_empty() {
            if name.is_none() && !busy.is_empty() {
                return Err(Error::input(format!("runner {runner} has only named jobs")).help(
                    format!("pass --job too, or in a workflow `job`, as in --job {}", busy[0]),
                ));
            }
            if let Some(name) = name
                && !plan.allow_empty
                && !plan.leaves_out_the_unchanged()
            {
                return Err(Error::input(format!("job {name} has nothing to run on {runner}"))
                    .help("widen the selection, or pass --allow-empty if that is intended"));
            }
        }
        if let Some(shard) = self.shard.filter(|shard| shard.count != job.shard_count) {
            let of_job = name.map(|name| format!("job {name} on ")).unwrap_or_default();
            let message = format!("the plan has no shard {shard} of {of_job}runner {runner}");
            return Err(Error::input(message)
                .help(format!("its shards are 1/{0} to {0}/{0}", job.shard_count)));
        }
        Ok(vec![job])
    }

    /// If it is one shard.
    pub fn id(&self, runner: &str) -> Option<ShardId> {
        Some(ShardId { runner: runner.to_owned(), name: self.job.clone(), shard: self.shard? })
    }

    /// `id` is its own.
    pub fn scope<'a>(&'a self, runner: &'a str, id: Option<&'a ShardId>) -> Scope<'a> {
        match (id, &self.job) {
            (Some(id), _) => Scope::Shard(id),
            (None, Some(name)) => Scope::Job { runner, name },
            (None, None) => Scope::Runner(runner),
        }
    }
}
