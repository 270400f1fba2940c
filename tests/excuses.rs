//! `quarantine` and `known-failures`, and what an excused failure must not hide.

mod known;
mod quarantine;

use serde_json::{Value, json};

use crate::support::Outcome;

/// A row's status, whether it gates, and its excuse.
#[track_caller]
fn standing(report: &Outcome, name: &str) -> Value {
    let row = report.test(name);
    json!([row["status"], row["gating"], row["excused"]])
}
