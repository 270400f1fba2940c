//! How long tests keep a runner's machine busy.

use std::ops::AddAssign;

use super::stored::SuitePlan;
use crate::model::{Gpus, Listed, Past, Runner};

#[derive(Clone, Copy, Default)]
pub struct Weight {
    /// Seconds of the whole machine. A test that takes one worker of eight counts an eighth of its time.
    pub machine_s: f64,
    /// No number of workers ends them sooner than this.
    pub longest_s: f64,
}

impl Weight {
    /// For a machine with as few GPUs as the runner declares. `marks` are the test's tags or labels.
    pub fn of<'m>(
        test: &'m str,
        marks: impl Iterator<Item = &'m str>,
        past: &Past,
        suite: &SuitePlan,
        runner: &Runner,
    ) -> Self {
        let gpus = runner.gpus.max(1) as usize;
        let seconds = past.duration_s.unwrap_or_default();
        let listed = Listed::named(test);
        let needs = suite.rules.needs.of(&listed, runner, &[]);
        let at_a_time = match needs.gpus_for(marks.chain([test])) {
            _ if suite.settings.serializes(&listed) => 1,
            Some(Gpus::Count(count)) if count > 1 => (gpus / count).max(1),
            Some(Gpus::All) => 1,
            Some(_) | None => match needs.share.max(past.slots) {
                Some(share) => gpus * share.per_gpu(),
                None => runner.workers(runner.gpus as usize),
            },
        };
        Self { machine_s: seconds / at_a_time as f64, longest_s: seconds }
    }

    pub fn seconds(self) -> f64 {
        self.machine_s.max(self.longest_s)
    }
}

impl AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        self.machine_s += other.machine_s;
        self.longest_s = self.longest_s.max(other.longest_s);
    }
}
