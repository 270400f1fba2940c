//! Finds what broke a test that passes alone, and which test brought a process down at its exit.
//!
//! These experiments are not attempts, and only what they prove goes into the journal.

use std::time::Duration;

use super::executor::Executor;
use super::record::Recorder;
use super::schedule::{Mystery, Schedule, TestId};
use super::watch::End;
use crate::error::Result;
use crate::framework::Mode;
use crate::journal::{Blame, Event, TroubleKind};
use crate::model::{Cause, Outcome};

pub async fn run(
    executor: &Executor<'_>,
    schedule: &Schedule,
    recorder: &mut Recorder<'_>,
    budget: Duration,
) -> Result<()> {
    let lab = Lab { executor, schedule };
    // This can change the verdict, so it is no part of the budget.
    for mystery in &schedule.mysteries {
        if let Mystery::Flake { before, .. } = mystery {
            lab.see_out(before, recorder).await?;
        }
    }
    if budget.is_zero() {
        return Ok(());
    }
    let mut left = schedule.mysteries.len();
    let all = async {
        for mystery in &schedule.mysteries {
            match mystery {
                Mystery::Flake { test, before } => lab.flake(*test, before, recorder).await?,
                Mystery::Exit(tests) => lab.exit(tests, recorder).await?,
            }
            left -= 1;
        }
        Ok(())
    };
    tokio::time::timeout(budget, all).await.unwrap_or(Ok(()))?;
    if left > 0 {
        let note =
            format!("the time for finding causes ran out with {left} to go; see --blame-time");
        recorder.record(Event::Note(note))?;
    }
    Ok(())
}

struct Lab<'a> {
    executor: &'a Executor<'a>,
    schedule: &'a Schedule,
}

impl Lab<'_> {
    async fn experiment(&self, tests: &[TestId], mode: Mode) -> End {
        let mut tests = tests.to_vec();
        tests.sort_unstable();
        tests.dedup();
        let job = self.schedule.probe(tests, mode);
        let report = self.executor.stop.unless_requested(self.executor.run(&job, drop)).await;
        report.map_or(End::Cancelled, |report| report.end)
    }

    async fn fails_after(&self, before: &[TestId], test: TestId) -> bool {
        let end = self.experiment(&[before, &[test]].concat(), Mode::Shared).await;
        matches!(end, End::Result(result) if result.test == test)
    }

    async fn passes_alone(&self, test: TestId) -> bool {
        let end = self.experiment(&[test], Mode::Alone).await;
        matches!(end, End::Result(result) if result.outcome == Outcome::Passed)
    }

    /// Whether it goes on failing after `before` and passing alone. A test that fails at random
    /// is unlikely to keep that up.
    async fn is_broken_by(&self, before: &[TestId], test: TestId) -> bool {
        for _ in 0..3 {
            if !self.fails_after(before, test).await || !self.passes_alone(test).await {
                return false;
            }
        }
        true
    }

    async fn flake(
        &self,
        test: TestId,
        before: &[TestId],
        recorder: &mut Recorder<'_>,
    ) -> Result<()> {
        let workload = self.executor.workload;
        let binary = workload.binary(test);
        let (cause, after) =
            if binary.framework.reporter_intrudes() && self.is_broken_by(&[], test).await {
                (Cause::Reporter, None)
            } else {
                match bisect(before, async |half| self.fails_after(half, test).await).await {
                    Some(culprit) if self.is_broken_by(&[culprit], test).await => {
                        (Cause::Order, Some(culprit))
                    }
                    _ => return Ok(()),
                }
            };
        let reproduce = after.map(|culprit| workload.reproduce(&[culprit, test]));
        recorder.record(Event::Blame(Blame {
            suite: binary.listing.suite.clone(),
            binary: binary.listing.binary.clone(),
            name: workload.name(test).to_owned(),
            cause,
            after: after.map(|culprit| workload.name(culprit).to_owned()),
            reproduce: reproduce.map(|command| self.executor.site.secrets.mask(&command)),
        }))
    }

    /// Their process was stopped for a failure that turned out not to count, so nobody has seen
    /// how it ends: a failed tear-down, or a crash at exit, would be lost.
    async fn see_out(&self, tests: &[TestId], recorder: &mut Recorder<'_>) -> Result<()> {
        let Some(&last) = tests.last() else { return Ok(()) };
        match self.experiment(tests, Mode::Shared).await {
            End::Broke(detail) => {
                recorder.bad_exit(self.executor.workload, last, *detail)?;
                self.exit(tests, recorder).await
            }
            End::Cancelled => {
                let message = "the run was stopped before it saw how a flaky test's process ends";
                recorder.trouble(TroubleKind::Machine, None, message.to_owned())
            }
            End::Clean | End::Result(_) => Ok(()),
        }
    }

    async fn exit(&self, tests: &[TestId], recorder: &mut Recorder<'_>) -> Result<()> {
        let breaks = async |half: &[TestId]| {
            matches!(self.experiment(half, Mode::Shared).await, End::Broke(_))
        };
        let Some(culprit) = bisect(tests, breaks).await else { return Ok(()) };
        match self.experiment(&[culprit], Mode::Alone).await {
            End::Result(result) if result.detail.cause == Some(Cause::Exit) => {
                recorder.attempt(self.executor.workload, 0, *result)?;
                recorder.flush()
            }
            _ => Ok(()),
        }
    }
}

/// The one test to blame, if there is just one. The caller must confirm it.
async fn bisect(
    mut suspects: &[TestId],
    guilty: impl AsyncFn(&[TestId]) -> bool,
) -> Option<TestId> {
    while suspects.len() > 1 {
        let (early, late) = suspects.split_at(suspects.len() / 2);
        suspects = if guilty(late).await { late } else { early };
    }
    suspects.first().copied()
}
