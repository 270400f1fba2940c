//! What a plan will cost in GPU time, by history.

use crate::model::counted;
use crate::plan::{JobPlan, Plan};
use crate::report::figures::seconds;
use crate::report::text;

/// In seconds of one GPU, for machines with as many as their runner declares.
#[derive(Clone, Copy, Default)]
struct Cost {
    all_s: f64,
    /// Before a shard's first process, and in starting its processes.
    setup_s: f64,
}

impl Cost {
    fn of(job: &JobPlan, plan: &Plan) -> Self {
        let gpus = f64::from(job.runner.gpus);
        let mut cost = Self::default();
        for shard in plan.shards_of_job(job) {
            let Some(estimate_s) = shard.estimate_s else { continue };
            cost.all_s += (shard.setup_s + estimate_s) * gpus;
            cost.setup_s += (shard.setup_s + shard.startup_s) * gpus;
        }
        cost
    }

    fn describe(self) -> String {
        let percent = 100.0 * self.setup_s / self.all_s;
        format!("{}, of which {percent:.0}% is set-up", seconds(self.all_s))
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
            total.setup_s += cost.setup_s;
        }
    }
    if lines.len() > 1 {
        lines.push(format!("all {}: {}", counted(lines.len(), "job"), total.describe()));
    }
    text::list("GPU time, by history", lines.into_iter())
}
