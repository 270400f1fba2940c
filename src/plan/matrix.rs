//! The plan as GitHub Actions matrices.

use serde_json::{Value, json};

use super::stored::{JobPlan, Plan};
use crate::model::{Runner, ShardId};

/// A row for each shard.
pub fn matrix(plan: &Plan) -> Value {
    matrix_of(plan, plan.jobs.iter())
}

/// A row for each shard of these jobs.
pub fn matrix_of<'a>(plan: &Plan, jobs: impl Iterator<Item = &'a JobPlan>) -> Value {
    let mut rows = Vec::new();
    for job in jobs {
        rows.extend(plan.shards_of_job(job).map(|shard| row(job, &shard.id)));
    }
    json!({ "include": rows })
}

/// A row for each runner that has something to run.
pub fn runners_matrix(plan: &Plan) -> Value {
    let mut rows = Vec::new();
    for planned in plan.runners() {
        let busy = Vec::from_iter(planned.jobs().filter(|job| !job.suites.is_empty()));
        if !busy.is_empty() {
            let is_required = busy.iter().any(|job| job.runner.required);
            rows.push(json!({ "runner": planned.runner().name, "required": is_required }));
        }
    }
    json!({ "include": rows })
}

/// The machine that builds a runner's tests. Its container lacks the options, which ask for GPUs.
pub fn builder_of(runner: &Runner) -> Value {
    let mut builder = json!({
        "runner": runner.name,
        "platform": runner.platform,
    });
    if let Some(mut container) = runner.container.clone() {
        if let Some(keys) = container.as_object_mut() {
            keys.retain(|key, _| ["image", "credentials", "env"].contains(&key.as_str()));
        }
        builder["container"] = container;
    }
    for (key, value) in &runner.matrix {
        builder[key] = value.clone();
    }
    builder
}

fn row(job: &JobPlan, id: &ShardId) -> Value {
    let runner = &job.runner;
    let mut row = json!({
        "id": id.slug(),
        "runner": runner.name,
        "platform": runner.platform,
        "runs-on": runner.runs_on,
        "shard": id.shard,
        "required": runner.required,
    });
    if let Some(name) = &job.name {
        row["job"] = json!(name);
        row["first"] = json!(job.first);
    }
    if let Some(timeout) = job.timeout {
        row["timeout-minutes"] = json!(timeout.0.as_secs().div_ceil(60).max(1));
    }
    if let Some(container) = &runner.container {
        row["container"] = container.clone();
    }
    for (key, value) in &runner.matrix {
        row[key] = value.clone();
    }
    row
}
