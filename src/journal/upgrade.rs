//! What older formats left unsaid, spelt out as they are loaded.

use crate::model::{Allowance, FlakyPolicy, Percent};
use crate::plan::{Plan, RunnerPlan};

/// Results keep the verdict that their own release gave them.
pub fn plan(mut plan: Plan) -> Plan {
    if plan.format < 3 {
        for job in plan.runners.iter_mut().flat_map(RunnerPlan::jobs_mut) {
            job.runner.states_its_gpus = true;
            for suite in &mut job.suites {
                suite.settings.flaky.get_or_insert(FlakyPolicy::Warn);
                suite.settings.max_absent.get_or_insert(Allowance::Share(Percent(10.0)));
            }
        }
    }
    plan
}
