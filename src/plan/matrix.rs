//! The plan as a GitHub Actions matrix.

use serde_json::{Value, json};

use super::Plan;

pub fn matrix(plan: &Plan) -> Value {
    let rows = plan.runners.iter().map(|plan| &plan.runner).flat_map(|runner| {
        plan.shards_of(&runner.name).map(move |shard| {
            let mut row = json!({
                "id": shard.id(),
                "runner": runner.name,
                "platform": runner.platform,
                "runs-on": runner.runs_on,
                "shard": shard.shard,
                "required": runner.required,
            });
            if let Some(container) = &runner.container {
                row["container"] = container.clone();
            }
            for (key, value) in &runner.matrix {
                row[key] = value.clone();
            }
            row
        })
    });
    json!({ "include": rows.collect::<Vec<_>>() })
}
