//! One job's part of a ledger, on one runner: what the gate is given, and what it finds, in words.

use super::account::Account;
use super::context::Context;
use super::difference::{self, Difference};
use super::findings::ShardRun;
use super::problem::{Problem, ProblemKind};
use super::row::Row;
use super::shard::ShardEvidence;
use super::suite::SuiteLedger;
use super::{devices, rerun, speed};
use crate::gate::{self, Finding, Place};
use crate::journal::Journal;
use crate::model::{Cards, Status, Verdict};
use crate::plan::{Entries, Excluded, PlannedEntry, SuitePlan, gaps_in_manifests};
use crate::resolve::SuiteList;

pub fn for_the_gate<'a>(context: &Context<'a>, journals: &'a [Journal]) -> gate::Job<'a> {
    let Context { plan, job, .. } = *context;
    let shards = context.shards().map(|shard| gate::Shard::new(&shard.id, &plan.id, journals));
    let shards = Vec::from_iter(shards);
    let of_suite = |suite: &'a SuitePlan| {
        let entry = |(name, planned)| match planned {
            PlannedEntry::Selected { entry, shard } => {
                (name, gate::Entry { group: &entry.group, shard: Some(shard) })
            }
            PlannedEntry::Excluded(entry) => {
                (name, gate::Entry { group: &entry.group, shard: None })
            }
        };
        let settings = |shard: &gate::Shard| {
            let cards = shard.journal.map_or(Cards::UNKNOWN, |journal| &journal.cards);
            suite.settings_for(&job.runner, cards)
        };
        gate::Suite {
            name: &suite.name,
            entries: Entries::new(plan, job, &suite.name).iter().map(entry).collect(),
            discovers: suite.rules.discover,
            has_binaries: suite.kind.has_binaries(),
            tier: suite.own_tier.as_deref(),
            excuses: &suite.excuses,
            settings: shards.iter().map(settings).collect(),
            stable_part_of: suite.kind.function_of,
        }
    };
    gate::Job {
        runner: &job.runner,
        policy: plan.policy(),
        is_required: context.is_gating,
        is_whole: context.is_whole(),
        suites: job.suites.iter().map(of_suite).collect(),
        lines_of_no_suite: &job.lines_of_no_suite,
        shards,
    }
}

pub struct JobLedger<'a> {
    pub context: Context<'a>,
    pub shards: Vec<ShardEvidence<'a>>,
    suites: Vec<SuiteLedger<'a>>,
    /// Those of the whole run.
    journals: &'a [Journal],
    problems: Vec<Problem>,
    gone: Vec<Difference>,
    /// The positions of the shards that left no results.
    missing: Vec<usize>,
    /// The first. A stop or a failure leaves many, and is then the thing to tell.
    discrepancy: Option<Problem>,
}

impl<'a> JobLedger<'a> {
    pub fn new(context: Context<'a>, checked: &'a gate::Job<'a>, journals: &'a [Journal]) -> Self {
        let planned = context.shards().zip(&checked.shards);
        let shards =
            Vec::from_iter(planned.map(|(plan, shard)| ShardEvidence::new(plan, shard, journals)));
        let suites = context.job.suites.iter();
        let suites = suites.map(|suite| SuiteLedger::new(context, suite, &shards)).collect();
        Self {
            context,
            shards,
            suites,
            journals,
            problems: Vec::new(),
            gone: Vec::new(),
            missing: Vec::new(),
            discrepancy: None,
        }
    }

    pub fn add(&mut self, place: Place, finding: Finding<'a>) {
        let context = &self.context;
        let shard = place.shard.map(|shard| &self.shards[shard]);
        match (finding, shard, place.suite) {
            (Finding::MissingShard, ..) => self.missing.extend(place.shard),
            (Finding::Gone(line), ..) => self.gone.push(Difference::of_gone(line, context)),
            (Finding::Unfinished, Some(shard), _) => self.problems.push(shard.unfinished(context)),
            (Finding::Trouble(trouble), Some(shard), _) => {
                self.problems.push(shard.problem_of_trouble(trouble, context));
            }
            (Finding::BadExit(exit), Some(shard), _) => {
                self.problems.push(shard.problem_of_bad_exit(exit, context));
            }
            (Finding::Discrepancy(what), Some(shard), _) => {
                self.discrepancy
                    .get_or_insert_with(|| shard.problem_of_discrepancy(&what, context));
            }
            (finding, _, Some(suite)) => self.suites[suite].add(finding, place.shard, &self.shards),
            (_, _, None) => unreachable!("any other finding is about a suite"),
        }
    }

    pub fn listed(&self) -> impl Iterator<Item = SuiteList<'_>> {
        self.suites.iter().filter_map(|suite| suite.listed(&self.shards))
    }

    /// `verdict` is the gate's. This takes the job's rows and problems.
    pub fn account(&mut self, verdict: Verdict) -> Account {
        let context = &self.context;
        let mut account = Account::default();
        for shard in self.missing.iter().map(|&position| &self.shards[position]) {
            account.problems.extend(shard.missing(context));
        }
        account.problems.append(&mut self.problems);
        for shard in &self.shards {
            account.shards.push(ShardRun::of(shard, context));
            account.runtimes.extend(shard.runtimes());
            account.notes.extend(devices::notes(shard, self.journals));
            account.notes.extend(shard.notes());
        }
        account.add(speed::account(context, &self.shards));
        for suite in &mut self.suites {
            account.add(suite.account(&self.shards));
        }
        if context.is_whole() {
            let runner = &context.runner().name;
            let is_own =
                |entry: &&Excluded| entry.runner == *runner && entry.job == context.job.name;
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
        let was_held_back = self.shards.iter().any(|shard| shard.held_back.is_some());
        if account.problems.is_empty() && verdict != Verdict::Failed && !was_held_back {
            account.problems.extend(self.discrepancy.take());
        }
        account.differences.append(&mut self.gone);
        account.problems.extend(difference::problem(&account.differences, context));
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
