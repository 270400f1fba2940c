//! The plan as a GitHub Actions matrix.

use serde_json::{Value, json};

use super::stored::Plan;
use crate::model::{JobId, Runner};

pub fn matrix(plan: &Plan) -> Value {
    let mut rows = Vec::new();
    for planned in &plan.runners {
        let runner = &planned.runner;
        rows.extend(plan.shards_of(&runner.name).map(|shard| row(runner, &shard.job)));
    }
    json!({ "include": rows })
}

fn row(runner: &Runner, job: &JobId) -> Value {
    let mut row = json!({
        "id": job.slug(),
        "runner": runner.name,
        "platform": runner.platform,
        "runs-on": runner.runs_on,
        "shard": job.shard,
        "required": runner.required,
    });
    if let Some(container) = &runner.container {
        row["container"] = container.clone();
    }
    for (key, value) in &runner.matrix {
        row[key] = value.clone();
    }
    row
}
