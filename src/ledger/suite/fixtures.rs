//! The rows of a tree's fixtures, which several shards may have run, and of the tests that need them.

use std::collections::{HashMap, HashSet};

use super::waiting::{fate, is_unexplained};
use crate::ledger::row::Row;
use crate::ledger::shard::ShardEvidence;
use crate::model::{Role, Rule, Shard, Status};
use crate::resolve::TreeTies;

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
    let mut fates = HashMap::<(usize, Option<Shard>), String>::new();
    for &TiedRow { row, entry, .. } in tied.iter().filter(|each| each.is_required) {
        let row = &rows[row];
        if went_wrong(row.status) || row.rule == Some(Rule::Gpus) {
            fates.insert((entry, row.shard), fate(row));
        }
    }
    for &TiedRow { row, entry, .. } in tied {
        let row = &mut rows[row];
        if !is_unexplained(row, shards) {
            continue;
        }
        for &setup in ties.required_by(entry).flat_map(|fixture| &fixture.setups) {
            if let Some(fate) = fates.get(&(setup, row.shard)) {
                row.reason = Some(format!("its set-up {} {fate}", ties.name(setup)).into());
                break;
            }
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
        let weight = |row: &Row| (badness(row.status), row.excused.is_none());
        if weight(&rows[row]) > weight(&rows[*kept]) {
            dropped.insert(std::mem::replace(kept, row));
        } else if *kept != row {
            dropped.insert(row);
        }
    }
    let left = tied.iter().filter(|each| each.is_required && !dropped.contains(&each.row));
    let passes = left.filter(|each| rows[each.row].status.ended_in_a_pass()).count();
    let mut position = 0;
    rows.retain(|_| {
        let is_kept = !dropped.contains(&position);
        position += 1;
        is_kept
    });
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
