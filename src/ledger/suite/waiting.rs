//! Why tests that come after others never started.

use std::collections::HashMap;

use arcstr::ArcStr;

use crate::ledger::row::Row;
use crate::ledger::shard::ShardEvidence;
use crate::model::{Order, Status, Step};
use crate::plan::{Entries, PlannedEntry};

/// Gives such rows their reason, unless their whole shard has a better one.
pub fn explain(rows: &mut [Row], order: &Order, entries: &Entries, shards: &[ShardEvidence]) {
    let mut unpassed = HashMap::new();
    for row in rows.iter().filter(|row| !row.status.ended_in_a_pass()) {
        if order.group_of(&row.name).is_some() {
            unpassed.insert(&*row.name, row);
        }
    }
    let reasons: Vec<Option<ArcStr>> = order
        .steps()
        .iter()
        .map(|step| why_not_taken(step, entries, &unpassed).map(ArcStr::from))
        .collect();

    for row in rows.iter_mut().filter(|row| is_unexplained(row, shards)) {
        if let Some(reason) =
            order.steps_before(&row.name).into_iter().find_map(|step| reasons[step].clone())
        {
            row.reason = Some(reason);
        }
    }
}

/// Whether a test never started, though nothing was wrong with its shard.
pub fn is_unexplained(row: &Row, shards: &[ShardEvidence]) -> bool {
    let is_its_own = |shard: &&ShardEvidence| Some(shard.plan.id.shard) == row.shard;
    row.status == Status::NotRun
        && row.attempts.is_empty()
        && shards.iter().find(is_its_own).is_some_and(|shard| shard.obstacle(&row.suite).is_none())
}

fn why_not_taken(step: &Step, entries: &Entries, unpassed: &HashMap<&str, &Row>) -> Option<String> {
    if let Some(complaint) = step.complaint() {
        return Some(format!("{complaint} ({})", step.location));
    }
    step.before.iter().find_map(|test| {
        let fate = match entries.of(test) {
            Some(PlannedEntry::Excluded(entry)) => format!("is left out: {}", entry.reason),
            _ => fate(unpassed.get(&**test)?),
        };
        Some(format!("it comes after {test}, which {fate}"))
    })
}

pub fn fate(row: &Row) -> String {
    match row.status {
        Status::Excluded => format!("is left out: {}", row.reason.as_deref().unwrap_or_default()),
        status => status.as_a_verb().to_owned(),
    }
}
