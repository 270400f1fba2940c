//! The clean-ups that a run did not come to, because it was stopped or lost its GPUs.

use std::time::Duration;

use super::dispatch::{Dispatcher, Setting};
use super::execute::executor::Executor;
use super::stop::Stop;
use crate::error::Result;
use crate::model::Outcome;

/// For all of them together, after a stop. Actions kills a cancelled step after ten seconds.
const TIME_AFTER_A_STOP: Duration = Duration::from_secs(5);

pub async fn run_overdue(dispatcher: &mut Dispatcher<'_, '_>) -> Result<()> {
    let stop = dispatcher.executor.stop;
    let out_of_time = Stop::default();
    let clock = async {
        stop.requested().await;
        tokio::time::sleep(TIME_AFTER_A_STOP).await;
        out_of_time.request("out of time to clean up".to_owned());
        std::future::pending().await
    };
    tokio::select! {
        done = run_each(dispatcher, &out_of_time) => done,
        never = clock => never,
    }
}

async fn run_each(dispatcher: &mut Dispatcher<'_, '_>, out_of_time: &Stop) -> Result<()> {
    let executor = Executor { stop: out_of_time, ..dispatcher.executor };
    for cleanup in dispatcher.schedule.overdue_cleanups() {
        let title = executor.workload.key(cleanup).title();
        if out_of_time.reason().is_some() {
            dispatcher.recorder.note(&format!("there was no time for the clean-up {title}"))?;
            continue;
        }
        let Some(batch) = dispatcher.schedule.last_chance(cleanup) else { continue };
        let Some(last) = executor.run(&batch, drop).await.last else { continue };
        // It may well fail for what the tests did not get to do, and that is not held against it.
        if last.outcome == Outcome::Passed {
            dispatcher.record_attempt(&Setting::of(&batch, executor), last)?;
        } else {
            let why = last.detail.message.unwrap_or_default();
            dispatcher
                .recorder
                .note(&format!("the clean-up {title} ran early, and did not pass: {why}"))?;
        }
    }
    dispatcher.recorder.flush()
}
