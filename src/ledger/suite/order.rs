//! The rows of tests that are in an order: why some never started, and one row for each that several
//! shards ran.

use std::collections::{HashMap, HashSet};

use arcstr::ArcStr;

use crate::ledger::row::Row;
use crate::ledger::shard::ShardEvidence;
use crate::model::{Order, Rule, Shard, Side, Status, Step, StepKind};
use crate::plan::{Entries, PlannedEntry};

pub struct TiedRow {
    pub row: usize,
    /// Its position in the order.
    pub test: usize,
    pub is_a_helper: bool,
    /// It serves a fixture that some test requires.
    pub serves_others: bool,
}

/// Gives each test that never started its reason, unless its whole shard has a better one.
pub fn explain(
    rows: &mut [Row],
    tied: &[TiedRow],
    order: &Order,
    entries: &Entries,
    shards: &[ShardEvidence],
) {
    let mut unpassed = HashMap::new();
    for each in tied.iter().filter(|each| !rows[each.row].status.ended_in_a_pass()) {
        unpassed.insert((each.test, rows[each.row].shard), &rows[each.row]);
    }
    let fates = Fates { order, entries, unpassed };
    let mut of_steps = HashMap::new();
    let mut reasons = Vec::new();
    for each in tied.iter().filter(|each| is_unexplained(&rows[each.row], shards)) {
        let shard = rows[each.row].shard;
        let reason = order.steps_of(each.test, Side::Then).find_map(|(position, step)| {
            let why = || fates.why_not_taken(step, shard).map(ArcStr::from);
            of_steps.entry((position, shard)).or_insert_with(why).clone()
        });
        reasons.extend(reason.map(|reason| (each.row, reason)));
    }
    for (row, reason) in reasons {
        rows[row].reason = Some(reason);
    }
}

/// Whether a test never started, though nothing was wrong with its shard.
fn is_unexplained(row: &Row, shards: &[ShardEvidence]) -> bool {
    let is_its_own = |shard: &&ShardEvidence| Some(shard.plan.id.shard) == row.shard;
    row.status == Status::NotRun
        && row.attempts.is_empty()
        && shards.iter().find(is_its_own).is_some_and(|shard| shard.obstacle(&row.suite).is_none())
}

struct Fates<'a> {
    order: &'a Order,
    entries: &'a Entries<'a>,
    /// By position in the order, and by shard.
    unpassed: HashMap<(usize, Option<Shard>), &'a Row>,
}

impl Fates<'_> {
    fn why_not_taken(&self, step: &Step, shard: Option<Shard>) -> Option<String> {
        if let (Some(complaint), Some(location)) = (step.complaint(), &step.location) {
            return Some(format!("{complaint} ({location})"));
        }
        for &test in &step.before {
            let name = self.order.name_in(step.kind, test);
            match (step.kind, self.entries.of(name), self.unpassed.get(&(test, shard))) {
                (StepKind::After, Some(PlannedEntry::Excluded(entry)), _) => {
                    let reason = &entry.reason;
                    return Some(format!("it comes after {name}, which is left out: {reason}"));
                }
                (StepKind::After, _, Some(row)) => {
                    return Some(format!("it comes after {name}, which {}", fate(row)));
                }
                (StepKind::Fixture, _, Some(row))
                    if went_wrong(row.status) || row.rule == Some(Rule::Gpus) =>
                {
                    return Some(format!("its set-up {name} {}", fate(row)));
                }
                _ => {}
            }
        }
        None
    }
}

fn fate(row: &Row) -> String {
    match row.status {
        Status::Excluded => format!("is left out: {}", row.reason.as_deref().unwrap_or_default()),
        status => status.as_a_verb().to_owned(),
    }
}

/// Leaves each test one row, with the worst of its statuses; and a helper one only if it went wrong.
/// Returns how many of the rows that are left are passes of required set-ups and clean-ups.
pub fn count_once(rows: &mut Vec<Row>, tied: &[TiedRow]) -> usize {
    let mut worst = HashMap::new();
    let mut dropped = HashSet::new();
    for &TiedRow { row, test, is_a_helper, .. } in tied {
        let Row { binary, variant, status, .. } = &rows[row];
        if is_a_helper && !went_wrong(*status) {
            dropped.insert(row);
            continue;
        }
        let kept: &mut usize = worst.entry((test, binary, variant)).or_insert(row);
        let weight = |row: &Row| (badness(row.status), row.excused.is_none());
        if weight(&rows[row]) > weight(&rows[*kept]) {
            dropped.insert(std::mem::replace(kept, row));
        } else if *kept != row {
            dropped.insert(row);
        }
    }
    let left = tied.iter().filter(|each| each.serves_others && !dropped.contains(&each.row));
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
