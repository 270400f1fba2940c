//! The rows of a tree's fixtures, which several shards may have run, and of the tests that need them.

use std::collections::{HashMap, HashSet};

use super::waiting::is_unexplained;
use crate::ledger::row::Row;
use crate::ledger::shard::ShardEvidence;
use crate::model::{Role, Shard, Status};
use crate::plan::TreeTies;

/// A row whose entry is tied to others.
pub struct TiedRow {
    pub row: usize,
    /// Its entry's position among the ties.
    pub entry: usize,
    pub role: Role,
    /// It serves a fixture that some test requires.
    pub is_required: bool,
}

/// Gives a test that never started its reason, if a set-up in its shard went wrong.
pub fn explain(rows: &mut [Row], tied: &[TiedRow], ties: &TreeTies, shards: &[ShardEvidence]) {
    let mut bad_setups = HashMap::<(usize, Option<Shard>), Status>::new();
    for &TiedRow { row, entry, .. } in tied {
        if went_wrong(rows[row].status) {
            bad_setups.insert((entry, rows[row].shard), rows[row].status);
        }
    }
    for &TiedRow { row, entry, .. } in tied {
        let row = &mut rows[row];
        if !is_unexplained(row, shards) {
            continue;
        }
        let mut setups = ties.required_by(entry).flat_map(|fixture| &fixture.setups);
        if let Some((&setup, status)) =
            setups.find_map(|setup| Some((setup, bad_setups.get(&(*setup, row.shard))?)))
        {
            row.reason =
                Some(format!("its set-up {} {}", ties.name(setup), status.as_a_verb()).into());
        }
    }
}

/// Leaves each test one row, with the worst of its statuses; and a hook one only if it went wrong.
/// Returns how many of the rows that are left are passes of required set-ups and clean-ups.
pub fn count_once(rows: &mut Vec<Row>, tied: &[TiedRow]) -> usize {
    let mut worst = HashMap::new();
    let mut dropped = HashSet::new();
    for &TiedRow { row, entry, role, .. } in tied {
        let Row { name, variant, status, .. } = &rows[row];
        if role == Role::Hook && !went_wrong(*status) {
            dropped.insert(row);
            continue;
        }
        let kept: &mut usize = worst.entry((entry, name, variant)).or_insert(row);
        if badness(*status) > badness(rows[*kept].status) {
            dropped.insert(std::mem::replace(kept, row));
        } else if *kept != row {
            dropped.insert(row);
        }
    }
    let left = tied.iter().filter(|each| each.is_required && !dropped.contains(&each.row));
    let passes = left.filter(|each| rows[each.row].status.ended_in_a_pass()).count();
    let mut positions = 0..;
    rows.retain(|_| positions.next().is_some_and(|position| !dropped.contains(&position)));
    passes
}

fn went_wrong(status: Status) -> bool {
    status.is_failure() || status == Status::NotRun
}

fn badness(status: Status) -> u8 {
    match status {
        Status::Excluded | Status::Absent => 0,
        Status::Passed => 1,
        Status::Skipped => 2,
        Status::Flaky => 3,
        Status::NotRun => 4,
        Status::Failed | Status::Crashed | Status::TimedOut => 5,
    }
}
