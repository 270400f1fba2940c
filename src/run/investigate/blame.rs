//! Finds what broke a test that passes alone, and what makes a process end badly.

use std::time::Duration;

use super::experiment::Experiment;
use crate::error::Result;
use crate::framework::Mode;
use crate::journal::{BadExit, Blame, Ending, Event};
use crate::model::Cause;
use crate::run::dispatch::Dispatcher;
use crate::run::execute::executor::Executor;
use crate::run::execute::reproduce::reproduce;
use crate::schedule::{BadExits, Flake, TestId};

/// How many tests must each end badly alone before their binary is blamed in their place.
const WITNESSES: usize = 3;

pub async fn run(dispatcher: &mut Dispatcher<'_, '_>, budget: Duration) -> Result<()> {
    let mut investigation = Investigation { dispatcher };
    let mut bad_processes = Vec::new();
    // This takes a few processes and decides statuses, so it is no part of the budget.
    for exits in investigation.dispatcher.schedule.bad_exits() {
        if !investigation.blame_binary(&exits).await? {
            bad_processes.extend(exits.shared);
        }
    }
    if budget.is_zero() {
        return Ok(());
    }
    let flakes = investigation.dispatcher.schedule.flakes();
    let mut left = flakes.len() + bad_processes.len();
    let all = async {
        for flake in &flakes {
            investigation.blame_earlier_test(flake).await?;
            left -= 1;
        }
        for tests in &bad_processes {
            investigation.blame_tests(tests).await?;
            left -= 1;
        }
        Ok(())
    };
    if let Ok(finished) = tokio::time::timeout(budget, all).await {
        return finished;
    }
    let note = format!("the time for finding causes ran out with {left} to go; see --blame-time");
    dispatcher.recorder.note(&note)
}

struct Investigation<'d, 'a, 'r> {
    dispatcher: &'d mut Dispatcher<'a, 'r>,
}

impl Investigation<'_, '_, '_> {
    /// Records that a binary ends badly whatever it runs, if it does. Says whether so.
    async fn blame_binary(&mut self, exits: &BadExits) -> Result<bool> {
        let mut tests = [exits.alone.clone(), exits.shared.concat()].concat();
        tests.sort_unstable();
        tests.dedup();
        let Some(&first) = tests.first() else { return Ok(false) };
        let workload = self.dispatcher.executor.workload;
        // With one test, only the listing can show that it is not that test's doing.
        if exits.some_ended_well || tests.len() == 1 && !workload.binary(first).crashes_at_exit {
            return Ok(false);
        }
        let mut seen = None;
        for &test in tests.iter().step_by(tests.len().div_ceil(WITNESSES)) {
            let experiment = self.ends_badly_alone(test).await?;
            let last = experiment.and_then(|experiment| experiment.report.last);
            // A test whose set-up fails has not run, and must not be let off.
            seen = last.filter(|last| last.detail.before_exit.is_some());
            if seen.is_none() {
                return Ok(false);
            }
        }
        let key = workload.key(first);
        let mut detail = seen.map(|last| last.detail).unwrap_or_default();
        let how = detail.message.take().unwrap_or_default();
        detail.message = Some(format!("{} ends badly whichever test it runs: {how}", key.binary));
        let (suite, binary) = (key.suite.to_owned(), key.binary.to_owned());
        let bad_exit = BadExit { suite, binary, process: 0, always: true, detail };
        self.dispatcher.record(&Event::BadExit(bad_exit.into()))?;
        Ok(true)
    }

    async fn ends_badly_alone(&mut self, test: TestId) -> Result<Option<Experiment>> {
        let experiment = self.dispatcher.experiment(&[test], Mode::Alone).await?;
        Ok(experiment.filter(|experiment| experiment.report.ending == Ending::Badly))
    }

    /// Finds each of a process's tests that makes it end badly, by halves.
    async fn blame_tests(&mut self, tests: &[TestId]) -> Result<()> {
        let mut suspects = vec![tests];
        while let Some(group) = suspects.pop() {
            if let &[test] = group {
                if self.dispatcher.schedule.status(test).is_some_and(|status| !status.is_failure())
                    && let Some(proof) = self.ends_badly_alone(test).await?
                {
                    self.dispatcher.adopt(proof)?;
                }
            } else if group.len() == tests.len() || self.end_badly_together(group).await? {
                let (early, late) = group.split_at(group.len() / 2);
                suspects.extend([late, early].into_iter().filter(|half| !half.is_empty()));
            }
        }
        Ok(())
    }

    async fn end_badly_together(&mut self, tests: &[TestId]) -> Result<bool> {
        let experiment = self.dispatcher.experiment(tests, Mode::Shared).await?;
        Ok(experiment.is_some_and(|experiment| experiment.report.ending == Ending::Badly))
    }

    async fn blame_earlier_test(&mut self, flake: &Flake) -> Result<()> {
        let Some(culprit) = self.likeliest_culprit(&flake.before, flake.test).await? else {
            return Ok(());
        };
        if !self.dispatcher.is_broken_by(&[culprit], flake.test).await? {
            return Ok(());
        }
        self.dispatcher.crashes.culprits.insert(flake.test, culprit);
        let Executor { workload, site, .. } = self.dispatcher.executor;
        let command = reproduce(workload, site, &[culprit, flake.test], None);
        self.record(Blame {
            test: workload.key(flake.test).owned(),
            cause: Cause::Order,
            after: Some(workload.key(culprit).title()),
            reproduce: Some(site.secrets.mask(&command)),
        })
    }

    fn record(&mut self, blame: Blame) -> Result<()> {
        self.dispatcher.record(&Event::Blame(blame))?;
        self.dispatcher.recorder.flush()
    }

    /// The one test to blame, if there is just one. The caller must confirm it.
    async fn likeliest_culprit(
        &mut self,
        mut suspects: &[TestId],
        test: TestId,
    ) -> Result<Option<TestId>> {
        while suspects.len() > 1 {
            let (early, late) = suspects.split_at(suspects.len() / 2);
            suspects = if self.dispatcher.fails_after(late, test).await? { late } else { early };
        }
        Ok(suspects.first().copied())
    }
}
