//! Finds where tests crashed, by running them again under a debugger. What happens in those
//! processes changes no status.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use crate::error::Result;
use crate::framework::Mode;
use crate::journal::{Attempt, Backtrace, Event};
use crate::model::{Cause, Outcome};
use crate::run::dispatch::Dispatcher;
use crate::run::execute::describe::tidy_stacks;
use crate::run::stop::Stop;
use crate::schedule::{Schedule, TestId};

/// Those that a program brings on itself. After any other, its stack says nothing.
const SIGNALS: [&str; 6] = ["SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP"];

/// The crashes that have no backtrace yet.
#[derive(Default)]
pub struct Crashes {
    signals: IndexMap<TestId, &'static str>,
    /// For a test that goes wrong only after another, that one.
    pub culprits: HashMap<TestId, TestId>,
}

impl Crashes {
    pub fn learn(&mut self, event: &Event, schedule: &Schedule) {
        match event {
            Event::Attempt(attempt) if attempt.outcome == Outcome::Crashed => {
                self.signals.extend(schedule.id(attempt.key()).zip(signal_of(attempt)));
            }
            Event::Backtrace(backtrace) => {
                if let Some(test) = schedule.id(backtrace.test.borrowed()) {
                    self.signals.shift_remove(&test);
                }
            }
            _ => {}
        }
    }
}

fn signal_of(attempt: &Attempt) -> Option<&'static str> {
    let detail = attempt.detail.as_ref()?;
    // A sanitizer has printed its own stack, and a GPU must not be hung again for one.
    if matches!(detail.cause, Some(Cause::Sanitizer | Cause::GpuHang)) {
        return None;
    }
    let how = detail.exit.as_ref().or(detail.message.as_ref())?;
    SIGNALS.into_iter().find(|signal| how.contains(signal))
}

pub async fn run(dispatcher: &mut Dispatcher<'_, '_>, budget: Duration) -> Result<()> {
    let mut crashes = std::mem::take(&mut dispatcher.crashes);
    crashes.signals.retain(|&test, _| {
        dispatcher.schedule.is_worth_crashing_again(test)
            && dispatcher.executor.has_a_debugger(test)
    });
    let mut left = crashes.signals.len();
    // `--max-failures` may have used up the run's own.
    let stop = &Stop::default();
    let deadline = dispatcher.executor.stop.deadline();
    let time_left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let all = async {
        for (&test, &signal) in &crashes.signals {
            let culprit = crashes.culprits.get(&test).copied();
            let Some(taken) = stop.unless_requested(take(dispatcher, test, culprit, signal)).await
            else {
                break;
            };
            taken?;
            left -= 1;
        }
        Ok(())
    };
    stop.guard(Some(time_left.map_or(budget, |time| time.min(budget))), all).await?;
    if left == 0 {
        return Ok(());
    }
    let note = format!("the time for backtraces ran out with {left} to go; see --blame-time");
    dispatcher.recorder.note(&note)
}

async fn take(
    dispatcher: &mut Dispatcher<'_, '_>,
    test: TestId,
    culprit: Option<TestId>,
    signal: &str,
) -> Result<()> {
    let batch = match culprit {
        Some(culprit) => dispatcher.schedule.experiment(&[culprit, test], Mode::Shared),
        None => dispatcher.schedule.experiment(&[test], Mode::Alone),
    };
    let Some(batch) = batch else { return Ok(()) };
    let executor = dispatcher.executor;
    let Some(stacks) = executor.backtrace(&batch, signal).await else { return Ok(()) };
    let secrets = executor.site.secrets;
    dispatcher.record(&Event::Backtrace(Backtrace {
        test: executor.workload.key(test).owned(),
        stacks: tidy_stacks(&stacks.text, secrets),
        place: stacks.place.map(|place| secrets.mask(&place)),
    }))?;
    dispatcher.recorder.flush()
}
