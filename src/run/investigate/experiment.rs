//! Processes outside the schedule, for looking into results. They are not attempts, and only what
//! they prove goes into the journal.

use crate::error::Result;
use crate::framework::Mode;
use crate::journal::Ending;
use crate::model::Outcome;
use crate::run::dispatch::{Dispatcher, Setting};
use crate::run::execute::report::{Mishap, News, Observed, Report};
use crate::schedule::TestId;

/// How often a test must fail in company and pass alone. One that fails at random will not.
const CONFIRMATIONS: usize = 3;

pub struct Experiment {
    pub setting: Setting,
    pub report: Report,
    /// Those of a shared process.
    pub passes: Vec<TestId>,
}

impl Experiment {
    pub fn last(&self) -> Option<&Observed> {
        self.report.last.as_ref()
    }
}

impl Dispatcher<'_, '_> {
    /// `None` if it could not be carried out, as after a stop.
    pub async fn experiment(&mut self, tests: &[TestId], mode: Mode) -> Result<Option<Experiment>> {
        if self.executor.stop.reason().is_some() || self.is_exhausted {
            return Ok(None);
        }
        let Some(batch) = self.schedule.experiment(tests, mode) else { return Ok(None) };
        let mut passes = Vec::new();
        let note_passes = |news: News| {
            let passed = news.results.iter().filter(|result| result.outcome == Outcome::Passed);
            passes.extend(passed.map(|pass| pass.test));
        };
        let mut report = self.executor.run(&batch, note_passes).await;
        if let Some(mishap @ (Mishap::Stuck | Mishap::Exhaustion(_))) = report.mishap.take() {
            self.record_mishap(&batch, mishap)?;
            return Ok(None);
        }
        if report.ending == Ending::Cancelled {
            return Ok(None);
        }
        Ok(Some(Experiment { setting: Setting::of(&batch, self.executor), report, passes }))
    }

    pub async fn is_broken_by(&mut self, before: &[TestId], test: TestId) -> Result<bool> {
        for _ in 0..CONFIRMATIONS {
            if !self.fails_after(before, test).await? || !self.passes_alone(test).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub async fn fails_after(&mut self, before: &[TestId], test: TestId) -> Result<bool> {
        let experiment = self.experiment(&[before, &[test]].concat(), Mode::Shared).await?;
        let last = experiment.as_ref().and_then(Experiment::last);
        Ok(last.is_some_and(|last| last.test == test && last.outcome.is_failure()))
    }

    async fn passes_alone(&mut self, test: TestId) -> Result<bool> {
        let experiment = self.experiment(&[test], Mode::Alone).await?;
        Ok(experiment.is_some_and(|alone| alone.report.outcome() == Some(Outcome::Passed)))
    }

    /// Counts what an experiment came to as an attempt after all.
    pub fn adopt(&mut self, experiment: Experiment) -> Result<()> {
        if let Some(last) = experiment.report.last {
            self.record_attempt(&experiment.setting, last)?;
        }
        self.recorder.flush()
    }
}
