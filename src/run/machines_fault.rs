//! Why a shard that was not stopped has fallen short.

use super::dispatch::Dispatcher;
use super::investigate::remeasure::Progress;
use crate::model::{Status, counted};

pub fn machines_fault(dispatcher: &Dispatcher, timings: &Progress) -> Option<String> {
    let schedule = &dispatcher.schedule;
    let executor = dispatcher.executor;
    let working = schedule.health().working().count();
    let declared = executor.site.runner.gpus as usize;
    let has_skips =
        (0..executor.workload.count()).any(|test| schedule.status(test) == Some(Status::Skipped));
    if dispatcher.is_exhausted {
        // That has been said.
        None
    } else if !schedule.is_done() && working == 0 {
        Some("no working device is left; the machine is at fault, not the tests".to_owned())
    } else if let Some(test) = schedule.withheld().next() {
        let test = executor.workload.key(test).title();
        Some(format!(
            "a device was sick after each of two skips of {test}, so it was not run again"
        ))
    } else if !schedule.is_done() && working < schedule.health().count() {
        let tests = counted(schedule.unsettled(), "test");
        Some(format!(
            "{tests} could not run without a GPU that was retired; the machine is at fault"
        ))
    } else if *timings == Progress::CutShort {
        Some("no device was left on which to measure a suspected slowdown again".to_owned())
    } else if has_skips && working < declared {
        Some(format!(
            "tests skipped with only {working} of the runner's {declared} GPUs left working"
        ))
    } else if let Some(test) = schedule.skip_that_lost_its_chance() {
        let test = executor.workload.key(test).title();
        Some(format!(
            "{test} skipped with one GPU, and the others were lost before it could have them"
        ))
    } else {
        None
    }
}
