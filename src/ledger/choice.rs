//! Which suites a change selected, and which it left out.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::model::{Rule, Trigger};
use crate::plan::Plan;
use crate::select::Comparison;

#[derive(Debug, Serialize)]
pub struct Choice {
    /// `None` if the base was not found.
    #[serde(flatten)]
    pub comparison: Option<Comparison>,
    pub selected: IndexMap<String, Trigger>,
    /// Those that run on no runner, and would have.
    pub left_out: IndexSet<String>,
}

impl Choice {
    /// `None` unless the plan chose its suites by what changed.
    pub fn of(plan: &Plan) -> Option<Self> {
        let mut selected = IndexMap::new();
        for suite in plan.suites() {
            selected.insert(suite.name.clone(), suite.selected_by.clone()?);
        }
        let mut left_out = IndexSet::new();
        for entry in plan.excluded.iter().filter(|entry| entry.reason.rule == Rule::Unchanged) {
            if !selected.contains_key(&entry.suite) && !left_out.contains(&entry.suite) {
                left_out.insert(entry.suite.clone());
            }
        }
        if selected.is_empty() && left_out.is_empty() {
            return None;
        }
        Some(Self { comparison: plan.comparison.clone(), selected, left_out })
    }
}
