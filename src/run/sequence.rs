//! The shards of one run, in turn: those of first jobs, and then, if they passed, the rest.

use super::folder::Folder;
use super::shard::{Options, Run};
use super::stop::Stop;
use crate::error::Result;
use crate::input::stored;
use crate::journal::{Event, Journal, PLAN_FILE, Results};
use crate::model::{History, ShardId};
use crate::plan::{JobPlan, Plan};
use crate::process;

pub struct Sequence<'a> {
    pub plan: &'a Plan,
    /// All of one runner, with those of first jobs first.
    pub steps: Vec<Step<'a>>,
    pub history: &'a History,
    pub options: &'a Options<'a>,
    pub stop: &'a Stop,
}

pub struct Step<'a> {
    pub job: &'a JobPlan,
    pub shard: &'a ShardId,
}

impl Sequence<'_> {
    /// Each shard's events are shown to an observer that `observe` makes.
    pub async fn run<Observer: FnMut(&Event)>(
        &self,
        observe: impl Fn(&ShardId) -> Observer,
        first_jobs_passed: impl Fn(&Results) -> bool,
    ) -> Result<Vec<Journal>> {
        let Self { plan, history, options, stop, .. } = *self;
        // Otherwise `report` would take an earlier run for this one.
        if plan.shards.is_empty() {
            stored::write(&options.out.join(PLAN_FILE), plan)?;
        }
        let lock = |step: &Step| Folder::lock(&options.out, step.shard, options.attempt);
        let mut folders: Vec<Folder> = self.steps.iter().map(lock).collect::<Result<_>>()?;
        let first_jobs = self.steps.iter().filter(|step| step.job.first).count();
        let mut journals = Vec::new();
        for (position, step) in self.steps.iter().enumerate() {
            if position == first_jobs && first_jobs > 0 {
                let results = Results::new(Ok(plan.clone()), journals);
                let have_passed = first_jobs_passed(&results);
                journals = results.journals;
                if !have_passed {
                    folders.drain(position..).for_each(Folder::remove_if_empty);
                    break;
                }
            }
            // An earlier run's results must not stand for a shard that this one never reaches.
            let is_starting_over =
                position == 0 && !options.resume && options.second_attempt_at.is_none();
            let outdated = if is_starting_over { &folders[1..] } else { &[] };
            let run =
                Run { plan, planned: step.job, history, options, stop, outdated, job_ends: None };
            let folder = &folders[position];
            let finished = run.shard_in_time(step.shard, folder, &mut observe(step.shard)).await;
            process::kill_strays();
            finished?;
            journals.extend(Journal::read(&folder.journal())?);
        }
        Ok(journals)
    }
}
