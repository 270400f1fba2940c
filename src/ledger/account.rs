use super::findings::{OnRunner, RunnerProfile, RunnerSlowdown, ShardRun, Vanished};
use super::problem::Problem;
use super::row::Row;
use crate::journal::Unmeasured;

/// What some part of the evidence adds to a ledger.
#[derive(Default)]
pub struct Account {
    pub rows: Vec<Row>,
    pub commands: Vec<Row>,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
    pub shards: Vec<ShardRun>,
    pub profiles: Vec<RunnerProfile>,
    pub slowdowns: Vec<RunnerSlowdown>,
    pub unmeasured: Vec<OnRunner<Unmeasured>>,
    pub vanished: Vec<Vanished>,
}

impl Account {
    pub fn add(&mut self, other: Self) {
        // One suite may have a million rows, which are then not copied.
        if self.rows.is_empty() {
            self.rows = other.rows;
        } else {
            self.rows.extend(other.rows);
        }
        self.commands.extend(other.commands);
        self.problems.extend(other.problems);
        self.notes.extend(other.notes);
        self.shards.extend(other.shards);
        self.profiles.extend(other.profiles);
        self.slowdowns.extend(other.slowdowns);
        self.unmeasured.extend(other.unmeasured);
        self.vanished.extend(other.vanished);
    }
}
