//! The plan reconciled with its journals: a row for each test on each runner, and the verdict.
//!
//! This is the only place where attempts become statuses. It is pure.

mod problem;
mod row;
mod shard;
mod suite;

use std::collections::BTreeMap;

use serde::Serialize;

pub use problem::{Problem, ProblemKind};
pub use row::{Precedent, Row};
pub use shard::ShardRun;

use self::shard::Source;
use crate::journal::{Journal, Slowdown};
use crate::model::{FORMAT, Glob, History, Shard, Status, Verdict};
use crate::plan::{Plan, RunOrigin, RunnerPlan};
use crate::profile::Summary;

#[derive(Debug, Serialize)]
pub struct Ledger {
    pub format: u32,
    pub name: String,
    /// The plan's id, if there was a plan.
    pub plan: Option<String>,
    pub origin: Option<RunOrigin>,
    pub audit: bool,
    pub verdict: Verdict,
    pub counts: Counts,
    pub problems: Vec<Problem>,
    /// Worth knowing, and of no weight in the verdict.
    pub notes: Vec<String>,
    pub shards: Vec<ShardRun>,
    pub profiles: Vec<RunnerProfile>,
    pub slowdowns: Vec<RunnerSlowdown>,
    /// Tests that ran on the base branch, and now are skipped or gone.
    pub vanished: Vec<Vanished>,
    #[serde(rename = "tests")]
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Counts(BTreeMap<Status, usize>);

#[derive(Debug, Serialize)]
pub struct RunnerProfile {
    pub runner: String,
    #[serde(flatten)]
    pub summary: Summary,
}

#[derive(Debug, Serialize)]
pub struct RunnerSlowdown {
    pub runner: String,
    #[serde(flatten)]
    pub slowdown: Slowdown,
}

#[derive(Debug, Serialize)]
pub struct Vanished {
    pub runner: String,
    pub suite: String,
    pub name: String,
    /// `skipped` or `absent`.
    pub status: Status,
}

/// What is being judged.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    Plan,
    /// A run's own work. It is judged even on a runner that is not required.
    Runner(&'a str),
    /// Rules about a whole suite or group wait for a wider scope.
    Shard(&'a str, Shard),
}

impl Counts {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let mut counts = BTreeMap::from(Status::ALL.map(|status| (status, 0)));
        rows.into_iter().for_each(|row| *counts.entry(row.status).or_default() += 1);
        Self(counts)
    }

    pub fn get(&self, status: Status) -> usize {
        self.0[&status]
    }
}

/// What holds throughout the reconciling of one runner.
struct Context<'a> {
    plan: &'a Plan,
    runner: &'a RunnerPlan,
    history: &'a History,
    sources: Vec<Source<'a>>,
    /// Whether every shard of the runner is in scope.
    whole: bool,
    gating: bool,
}

impl Ledger {
    pub fn new(plan: &Plan, journals: &[Journal], history: &History, scope: Scope) -> Self {
        let mut ledger = Self {
            plan: Some(plan.id.clone()),
            origin: plan.origin.clone(),
            audit: plan.audit.is_some(),
            ..Self::empty(&plan.name)
        };
        for runner in &plan.runners {
            let name = &runner.runner.name;
            let only = match scope {
                Scope::Runner(own) | Scope::Shard(own, _) if own != name => continue,
                Scope::Shard(_, shard) => Some(shard),
                _ => None,
            };
            let shards = plan.shards_of(name).filter(|it| only.is_none_or(|only| only == it.shard));
            let context = Context {
                plan,
                runner,
                history,
                sources: shards.map(|shard| Source::new(shard, journals)).collect(),
                whole: only.is_none(),
                gating: runner.runner.required || !matches!(scope, Scope::Plan),
            };
            ledger.add_runner(&context);
        }
        let entire = match scope {
            Scope::Plan => true,
            Scope::Runner(_) => plan.runners.len() == 1,
            Scope::Shard(..) => false,
        };
        // A problem that gates may be why nothing matched, and is then the one to tell.
        if entire && !plan.allow_empty && !ledger.problems.iter().any(|problem| problem.gating) {
            ledger.check_selection(plan);
        }
        ledger.judge();
        ledger
    }

    /// The ledger of a run that left no plan behind.
    pub fn without_plan(name: &str, message: &str) -> Self {
        let mut ledger = Self::empty(name);
        ledger.add_problem(Problem::new(ProblemKind::NoPlan, message));
        ledger
    }

    pub fn add_problem(&mut self, problem: Problem) {
        self.problems.push(problem);
        self.judge();
    }

    /// For an incomplete run, whether running again can help.
    pub fn retry_can_help(&self) -> Option<bool> {
        let mut gating = self.problems.iter().filter(|problem| problem.gating);
        (self.verdict == Verdict::Incomplete).then(|| gating.any(|problem| problem.retry_can_help))
    }

    fn empty(name: &str) -> Self {
        Self {
            format: FORMAT,
            name: name.to_owned(),
            plan: None,
            origin: None,
            audit: false,
            verdict: Verdict::Incomplete,
            counts: Counts::of([]),
            problems: Vec::new(),
            notes: Vec::new(),
            shards: Vec::new(),
            profiles: Vec::new(),
            slowdowns: Vec::new(),
            vanished: Vec::new(),
            rows: Vec::new(),
        }
    }

    /// The plan cannot tell what a selector matches among names that only binaries know.
    fn check_selection(&mut self, plan: &Plan) {
        let suites = plan.runners.iter().flat_map(|runner| &runner.suites);
        let mut filters = suites.take(1).flat_map(|suite| &suite.sieve.selection.filters);
        let matches =
            |filter: &Glob, row: &Row| filter.covers(&row.name) || filter.reaches_into(&row.name);
        let what = match filters.find(|filter| !self.rows.iter().any(|row| matches(filter, row))) {
            Some(filter) => format!("the filter `{filter}`"),
            None if self.rows.iter().all(|row| row.status == Status::Excluded) => {
                "the selection".to_owned()
            }
            None => return,
        };
        let message = format!("{what} matched no test in any binary; --allow-empty permits that");
        self.problems.push(Problem::new(ProblemKind::NothingPassed, message));
    }

    fn add_runner(&mut self, context: &Context) {
        let (first_row, first_problem) = (self.rows.len(), self.problems.len());
        let name = &context.runner.runner.name;
        for source in &context.sources {
            source.account(context, self);
        }
        for suite in &context.runner.suites {
            suite::account(context, suite, self);
        }
        if context.whole {
            let excluded = context.plan.excluded.iter().filter(|excluded| excluded.runner == *name);
            self.rows.extend(excluded.map(Row::excluded));
        }
        for row in &mut self.rows[first_row..] {
            row.gating = context.gating && !(self.audit && row.status.is_failure());
        }
        for problem in &mut self.problems[first_problem..] {
            problem.runner = Some(name.clone());
            problem.gating = context.gating;
        }
    }

    fn judge(&mut self) {
        let of_row = |row: &Row| match row.status {
            Status::NotRun => Verdict::Incomplete,
            status if status.is_failure() => Verdict::Failed,
            _ => Verdict::Passed,
        };
        let rows = self.rows.iter().filter(|row| row.gating).map(of_row);
        let problems = self.problems.iter().filter(|it| it.gating).map(|it| it.kind.verdict());
        self.verdict = rows.chain(problems).max().unwrap_or(Verdict::Passed);
        self.counts = Counts::of(&self.rows);
    }
}
