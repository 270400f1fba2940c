use super::difference::Difference;
use super::durations::Doubled;
use super::findings::{OnRunner, RunnerProfile, RunnerSlowdown, ShardRun, Trend, Vanished};
use super::problem::Problem;
use super::row::Row;
use crate::journal::{AllSlow, Runtime, Unmeasured};
use crate::model::Verdict;

/// What some part of the evidence adds to a ledger.
#[derive(Default)]
pub struct Account {
    pub rows: Vec<Row>,
    pub commands: Vec<Row>,
    pub differences: Vec<Difference>,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
    pub shards: Vec<ShardRun>,
    pub profiles: Vec<RunnerProfile>,
    pub slowdowns: Vec<RunnerSlowdown>,
    pub all_slow: Vec<OnRunner<AllSlow>>,
    pub unmeasured: Vec<OnRunner<Unmeasured>>,
    pub vanished: Vec<Vanished>,
    pub doubled: Vec<Doubled>,
    pub trends: Vec<Trend>,
    pub runtimes: Vec<OnRunner<Runtime>>,
}

impl Account {
    pub fn has_problem(&self, kinds: &[super::ProblemKind]) -> bool {
        self.problems.iter().any(|problem| kinds.contains(&problem.kind))
    }
    /// The worst that its problems make of the gate's.
    pub fn verdict(&self, of_the_gate: Verdict) -> Verdict {
        let problems = self.problems.iter().filter(|problem| problem.gating);
        problems.map(|problem| problem.kind.verdict()).fold(of_the_gate, Verdict::max)
    }

    pub fn add(&mut self, other: Self) {
        // One suite may have a million rows, which are then not copied.
        if self.rows.is_empty() {
            self.rows = other.rows;
        } else {
            self.rows.extend(other.rows);
        }
        self.commands.extend(other.commands);
        self.differences.extend(other.differences);
        self.problems.extend(other.problems);
        self.notes.extend(other.notes);
        self.shards.extend(other.shards);
        self.profiles.extend(other.profiles);
        self.slowdowns.extend(other.slowdowns);
        self.all_slow.extend(other.all_slow);
        self.unmeasured.extend(other.unmeasured);
        self.vanished.extend(other.vanished);
        self.doubled.extend(other.doubled);
        self.trends.extend(other.trends);
        self.runtimes.extend(other.runtimes);
    }
}
