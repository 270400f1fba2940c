use std::collections::BTreeMap;

use serde::Serialize;

use super::row::Row;
use crate::model::Status;

/// How many rows have each status.
#[derive(Clone, Debug, Serialize)]
pub struct Counts(BTreeMap<Status, usize>);

impl Counts {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let mut counts = BTreeMap::from(Status::ALL.map(|status| (status, 0)));
        for row in rows {
            *counts.entry(row.status).or_default() += 1;
        }
        Self(counts)
    }

    pub fn add(&mut self, other: &Self) {
        for (status, count) in &mut self.0 {
            *count += other.get(*status);
        }
    }

    pub fn get(&self, status: Status) -> usize {
        self.0[&status]
    }
}
