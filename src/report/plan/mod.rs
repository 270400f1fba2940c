//! A plan for a terminal.

mod bill;
mod jobs;
mod runners;

use indexmap::IndexSet;
use serde_json::Value;

use super::{choice, text};
use crate::ledger::Choice;
use crate::model::{counted, some_of};
use crate::plan::Plan;

const MOST_NAMED: usize = 8;

pub fn render(plan: &Plan) -> String {
    let has_named_jobs = plan.shards.iter().any(|shard| shard.id.name.is_some());
    let mut parts = vec![runners::table(plan, !has_named_jobs)];
    if has_named_jobs {
        parts.push(jobs::table(plan));
    }
    parts.extend(bill::list(plan));
    if let Some(choice) = Choice::of(plan) {
        let sentences = choice::sentences(&choice);
        parts.extend(text::list(choice::TITLE, sentences.iter().map(ToString::to_string)));
    }
    parts.push(note_on_discovery(plan) + &total(plan, has_named_jobs));
    parts.join("\n\n")
}

fn note_on_discovery(plan: &Plan) -> String {
    let suites = plan.suites().filter(|suite| suite.rules.discover);
    let names: IndexSet<&String> = suites.map(|suite| &suite.name).collect();
    if names.is_empty() {
        return String::new();
    }
    let names = some_of(names, MOST_NAMED);
    format!("+ means more tests, which only the binaries can list: {names}\n")
}

fn total(plan: &Plan, has_named_jobs: bool) -> String {
    let id = &plan.id;
    let shards = plan.shards.len();
    if has_named_jobs {
        let jobs = plan.jobs.iter().filter(|job| !job.suites.is_empty()).count();
        return format!("plan {id}: {} in {}\n", counted(jobs, "job"), counted(shards, "shard"));
    }
    format!("plan {id}: {}\n", counted(shards, "job"))
}

fn labels(runs_on: &Value) -> String {
    match runs_on {
        Value::String(label) => label.clone(),
        Value::Array(labels) => {
            labels.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
        }
        group => group.to_string(),
    }
}
