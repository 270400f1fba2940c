//! One job's part of a ledger, on one runner.

use super::account::Account;
use super::context::Context;
use super::findings::ShardRun;
use super::listings::BinaryListings;
use super::problem::ProblemKind;
use super::row::Row;
use super::shard::ShardEvidence;
use super::suite::SuiteEvidence;
use super::{devices, rerun, speed};
use crate::journal::Journal;
use crate::model::{Shard, Status};
use crate::plan::{Excluded, Roster, SuiteListings, gaps_in_manifests};

pub struct JobEvidence<'a> {
    pub context: Context<'a>,
    pub shards: Vec<ShardEvidence<'a>>,
    rosters: Vec<Roster<'a>>,
    /// Those of the whole run.
    journals: &'a [Journal],
}

impl<'a> JobEvidence<'a> {
    /// Of every shard, or `only` of one.
    pub fn new(context: Context<'a>, journals: &'a [Journal], only: Option<Shard>) -> Self {
        let Context { plan, job, .. } = context;
        let in_scope = plan.shards_of_job(job);
        let in_scope = in_scope.filter(|shard| only.is_none_or(|only| only == shard.job.shard));
        let shards: Vec<_> = in_scope.map(|shard| ShardEvidence::new(shard, journals)).collect();
        let mut rosters = Vec::new();
        for suite in &job.suites {
            let listings = BinaryListings::all(&BinaryListings::of_suite(&suite.name, &shards));
            rosters.push(Roster::new(plan, job, suite, &listings));
        }
        Self { context, shards, rosters, journals }
    }

    fn suites(&self) -> impl Iterator<Item = SuiteEvidence<'_>> {
        self.rosters.iter().map(|roster| SuiteEvidence::new(&self.context, roster, &self.shards))
    }

    pub fn listed(&self) -> impl Iterator<Item = SuiteListings<'_>> {
        self.suites().filter_map(|suite| suite.listed())
    }

    pub fn account(&self) -> Account {
        let context = &self.context;
        let mut account = Account::default();
        for shard in &self.shards {
            account.shards.push(ShardRun::of(shard, context.is_gating));
            account.runtimes.extend(shard.runtimes());
            account.notes.extend(devices::notes(shard, self.journals));
            account.add(shard.account(context));
        }
        account.add(speed::account(context, &self.shards));
        for suite in self.suites() {
            account.add(suite.account());
        }
        if context.is_whole {
            let (runner, job) = (&context.runner().name, &context.job.name);
            let is_own = |entry: &&Excluded| entry.runner == *runner && entry.job == *job;
            let excluded = context.plan.excluded.iter().filter(is_own);
            account.rows.extend(excluded.map(|entry| self.excluded_row(entry)));
            for gap in gaps_in_manifests(context.plan, context.job) {
                account.problems.push(context.problem(ProblemKind::NothingPassed, gap.to_string()));
            }
            // Any other problem may be why they did not run.
            if account.problems.is_empty() {
                account.problems = rerun::problems(context, &account);
            }
        }
        account
    }

    fn excluded_row(&self, entry: &Excluded) -> Row {
        let Excluded { runner, job, suite, name, group, reason } = entry;
        let row = Row::new(runner.into(), suite.into(), group.into(), name.into());
        Row {
            job: job.as_ref().map(Into::into),
            gating: self.context.gates(Status::Excluded),
            is_required: self.context.is_gating,
            ..row.exclude(reason)
        }
    }
}
