//! What a plan will cost in GPU time, by history.

use crate::model::counted;
use crate::plan::{JobPlan, Plan};
use crate::report::figures::seconds;
use crate::report::text;

/// In seconds of one GPU, for machines with as many as their runner declares.
#[derive(Clone, Copy, Default)]
struct Cost {
    all_s: f64,
    startup_s: f64,
}

impl Cost {
    fn of(job: &JobPlan, plan: &Plan) -> Self {
        let gpus = f64::from(job.runner.gpus);
        let mut cost = Self::default();
        for shard in plan.shards_of_job(job) {
            cost.all_s += shard.estimate_s.unwrap_or_default() * gpus;
            cost.startup_s += shard.startup_s * gpus;
        }
        cost
    }

    fn describe(self) -> String {
        let percent = 100.0 * self.startup_s / self.all_s;
        format!("{}, of which {percent:.0}% is start-up", seconds(self.all_s))
    }
}

/// `None` if history has no times for any job with GPUs.
pub fn list(plan: &Plan) -> Option<String> {
    let mut lines = Vec::new();
    let mut total = Cost::default();
    for job in &plan.jobs {
        let cost = Cost::of(job, plan);
        if cost.all_s > 0.0 {
            let name = job.name.as_ref().map(|name| format!(", job {name}")).unwrap_or_default();
            lines.push(format!("{}{name}: {}", job.runner.name, cost.describe()));
            total.all_s += cost.all_s;
            total.startup_s += cost.startup_s;
        }
    }
    if lines.len() > 1 {
        lines.push(format!("all {}: {}", counted(lines.len(), "job"), total.describe()));
    }
    text::list("GPU time, by history", lines.into_iter())
}
