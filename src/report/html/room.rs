//! Which tests the page lists. All that went wrong are, and of the rest as many as fit.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;

use crate::ledger::Row;
use crate::model::Status;

/// Bytes for the tests that did not go wrong.
const ROOM: usize = 5 << 20;
/// About what a test takes, besides a name or reason that no earlier one has.
const BYTES_FOR_A_TEST: usize = 49;

/// Tests that are counted and not listed.
#[derive(Serialize)]
pub struct Tally<'a> {
    #[serde(flatten)]
    cell: Cell<'a>,
    count: usize,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct Cell<'a> {
    runner: &'a str,
    suite: &'a str,
    group: &'a str,
    status: Status,
}

pub fn went_wrong(row: &Row) -> bool {
    row.status.is_failure() || row.status == Status::Flaky
}

/// Takes out of `rows`, whose order it keeps, those for which there is no room.
pub fn leave_out<'a>(rows: &mut Vec<&'a Row>) -> Vec<Tally<'a>> {
    let mut is_listed = Vec::from_iter(rows.iter().map(|row| went_wrong(row)));
    let mut bytes = 0;
    let mut texts = HashSet::new();
    for position in by_interest(rows) {
        let row = rows[position];
        let own = [Some(&row.name), row.reason.as_ref()].into_iter().flatten();
        bytes += BYTES_FOR_A_TEST
            + own.filter(|&text| texts.insert(text)).map(|text| text.len()).sum::<usize>();
        if bytes > ROOM {
            break;
        }
        is_listed[position] = true;
    }
    let mut counts = IndexMap::<Cell, usize>::new();
    let mut is_listed = is_listed.into_iter();
    rows.retain(|row| {
        let is_kept = is_listed.next() == Some(true);
        if !is_kept {
            let cell = Cell {
                runner: &row.runner,
                suite: &row.suite,
                group: &row.group,
                status: row.status,
            };
            *counts.entry(cell).or_default() += 1;
        }
        is_kept
    });
    counts.into_iter().map(|(cell, count)| Tally { cell, count }).collect()
}

/// The positions of the rows that did not go wrong. The statuses take turns, so that a million
/// of one hide none of another, and each gives its slowest first.
fn by_interest(rows: &[&Row]) -> impl Iterator<Item = usize> + use<> {
    let mut by_status = IndexMap::<Status, Vec<usize>>::new();
    for (position, row) in rows.iter().enumerate().filter(|(_, row)| !went_wrong(row)) {
        by_status.entry(row.status).or_default().push(position);
    }
    let seconds = |position: usize| rows[position].duration_s.unwrap_or_default();
    let mut lists = Vec::new();
    for mut positions in by_status.into_values() {
        positions.sort_by(|&a, &b| seconds(b).total_cmp(&seconds(a)));
        lists.push(positions);
    }
    let turns = lists.iter().map(Vec::len).max().unwrap_or(0);
    (0..turns).flat_map(move |turn| {
        Vec::from_iter(lists.iter().filter_map(|list| list.get(turn).copied()))
    })
}
