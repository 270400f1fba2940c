//! Processes outside the schedule, for looking into results. They are not attempts, and only what
//! they prove goes into the journal.

use super::dispatch::{Dispatcher, Setting};
use super::report::{Mishap, Observed, Report};
use super::schedule::TestId;
use crate::error::Result;
use crate::framework::Mode;
use crate::journal::Ending;

pub struct Experiment {
    pub setting: Setting,
    pub report: Report,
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
        let mut report = self.executor.run(&batch, drop).await;
        if let Some(mishap @ (Mishap::Stuck | Mishap::Exhaustion(_))) = report.mishap.take() {
            self.record_mishap(&batch, mishap)?;
            return Ok(None);
        }
        if report.ending == Ending::Cancelled {
            return Ok(None);
        }
        Ok(Some(Experiment { setting: Setting::of(&batch, self.executor), report }))
    }

    /// Counts what an experiment came to as an attempt after all.
    pub fn adopt(&mut self, experiment: Experiment) -> Result<()> {
        if let Some(last) = experiment.report.last {
            self.record_attempt(&experiment.setting, last)?;
        }
        self.recorder.flush()
    }
}
