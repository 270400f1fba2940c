//! Decides what a flake counts for, by running it again as it ran when it failed.
//!
//! These processes bear on the verdict, so `--blame-time` does not limit them.

use crate::error::Result;
use crate::framework::Mode;
use crate::journal::{Blame, Ending, Event, Replay};
use crate::model::{Cause, Outcome, Pardon};
use crate::run::dispatch::Dispatcher;
use crate::schedule::{Flake, TestId};

/// How often a test must pass alone before our sharing takes the blame. One that fails at random
/// passes alone and fails its replay as often as not.
const PASSES_ALONE: usize = 6;

impl Dispatcher<'_, '_> {
    pub async fn examine(&mut self, flake: &Flake) -> Result<()> {
        let workload = self.executor.workload;
        if workload.binary(flake.test).framework.reporter_intrudes()
            && self.is_broken_by(&[], flake.test).await?
        {
            let test = workload.key(flake.test).owned();
            let blame = Blame { test, cause: Cause::Reporter, after: None, reproduce: None };
            self.record(&Event::Blame(blame))?;
        }
        while let Some((purpose, tests)) = self.schedule.next_replay(flake) {
            if !self.replay(flake, purpose, &tests).await? {
                break;
            }
        }
        if self.executor.stop.reason().is_none() {
            self.schedule.mark_as_examined(flake.test);
        }
        self.recorder.flush()
    }

    /// Returns whether the replay was recorded.
    async fn replay(&mut self, flake: &Flake, purpose: Pardon, tests: &[TestId]) -> Result<bool> {
        let Some(experiment) = self.experiment(tests, Mode::Shared).await? else {
            return Ok(false);
        };
        let outcome = match experiment.last() {
            Some(last) if last.test == flake.test => last.outcome,
            None if experiment.report.ending == Ending::Well
                && experiment.passes.contains(&flake.test) =>
            {
                Outcome::Passed
            }
            _ => Outcome::NotRun,
        };
        if purpose == Pardon::Sharing
            && outcome.is_failure()
            && !self.keeps_passing(flake.test).await?
        {
            return Ok(false);
        }
        self.record(&Event::Replayed(Replay {
            test: self.executor.workload.key(flake.test).owned(),
            failed_in: flake.process,
            process: experiment.setting.process,
            devices: experiment.setting.devices.to_vec(),
            purpose,
            outcome,
        }))?;
        Ok(true)
    }

    /// Runs the test alone again and again. A failure then counts as an attempt.
    async fn keeps_passing(&mut self, test: TestId) -> Result<bool> {
        for _ in 1..PASSES_ALONE {
            let Some(alone) = self.experiment(&[test], Mode::Alone).await? else {
                return Ok(false);
            };
            if alone.report.outcome().is_some_and(Outcome::is_failure) {
                self.adopt(alone)?;
                return Ok(false);
            }
        }
        Ok(true)
    }
}
