//! One runner's part of a ledger: its jobs, and what its first ones mean for the rest.

use super::account::Account;
use super::context::Context;
use super::findings::OnRunner;
use super::job::JobEvidence;
use super::problem::{Problem, ProblemKind};
use super::scope::Scope;
use super::speed;
use super::whole::Evidence;
use crate::model::{Verdict, counted};
use crate::plan::{JobPlan, Plan, RunnerPlan, SuiteListings};

pub struct RunnerEvidence<'a> {
    name: &'a str,
    /// Those in scope.
    jobs: Vec<JobEvidence<'a>>,
    /// Why the jobs that are not first were not to start.
    held_back: Option<String>,
}

impl<'a> RunnerEvidence<'a> {
    pub fn new(plan: &'a Plan, planned: &'a RunnerPlan, evidence: &Evidence<'a>) -> Self {
        let Evidence { results, history, scope, .. } = *evidence;
        let of_job = |job: &'a JobPlan, is_gating| {
            let is_whole = scope.only_shard().is_none();
            let context = Context { plan, job, history, is_whole, is_gating };
            JobEvidence::new(context, &results.journals, scope.only_shard())
        };
        let in_scope = || planned.jobs().filter(|job| scope.holds(job));
        let mut jobs = Vec::from_iter(in_scope().map(|job| of_job(job, scope.gates(planned, job))));

        // A first job holds the others back whether or not it is required.
        let went_wrong =
            |job: &&'a JobPlan| of_job(job, true).account().verdict() != Verdict::Passed;
        let mut held_back = None;
        if matches!(scope, Scope::Plan | Scope::Runner(_))
            && let Some(job) = in_scope().filter(|job| job.first).find(went_wrong)
        {
            let name = job.name.as_deref().unwrap_or_default();
            held_back = Some(format!("the first job {name} did not pass"));
        }
        for job in jobs.iter_mut().filter(|job| !job.context.job.first) {
            for shard in job.shards.iter_mut().filter(|shard| shard.journal.is_none()) {
                shard.held_back.clone_from(&held_back);
            }
        }
        Self { name: &planned.runner().name, jobs, held_back }
    }

    pub fn listed(&self) -> impl Iterator<Item = SuiteListings<'_>> {
        self.jobs.iter().flat_map(JobEvidence::listed)
    }

    pub fn account(&self) -> Account {
        let mut account = Account::default();
        for job in &self.jobs {
            account.add(job.account());
        }
        account.problems.extend(self.unstarted_jobs());
        account.runtimes.sort();
        account.runtimes.dedup();
        if let Some(found) = speed::profile(self.jobs.iter().flat_map(|job| &job.shards)) {
            account.profiles.push(OnRunner { runner: self.name.to_owned(), found });
        }
        account
    }

    /// One problem for them all.
    fn unstarted_jobs(&self) -> Option<Problem> {
        let why = self.held_back.as_ref()?;
        let was_held =
            |job: &&JobEvidence| job.shards.iter().any(|shard| shard.held_back.is_some());
        let held = Vec::from_iter(self.jobs.iter().filter(was_held));
        let gravest = held.iter().max_by_key(|job| job.context.is_gating)?;
        let message =
            format!("{}: {} did not start, because {why}", self.name, counted(held.len(), "job"));
        Some(gravest.context.problem(ProblemKind::HeldBack, message))
    }
}
