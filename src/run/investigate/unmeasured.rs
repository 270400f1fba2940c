//! Finds the benchmarks and kernels that history has and this run lacks. A benchmark that has
//! stopped measuring would otherwise never be found slow.

use std::collections::{HashMap, HashSet};

use crate::error::Result;
use crate::journal::{Event, Unmeasured};
use crate::model::{Baseline, Hardware, Listed, Metric};
use crate::run::dispatch::Dispatcher;
use crate::run::prepare::suite::PreparedSuite;
use crate::run::work::workload::Assignment;
use crate::schedule::TestId;
use crate::select::Decision;

/// For a suite whose binaries have all been listed.
pub fn record(
    dispatcher: &mut Dispatcher,
    suite: &PreparedSuite,
    assignment: &Assignment,
) -> Result<()> {
    let name = &suite.resolved.plan.name;
    let Some(history) = assignment.history.suite(&assignment.roster.runner.name, name) else {
        return Ok(());
    };
    if history.baselines.is_empty() {
        return Ok(());
    }
    let workload = dispatcher.executor.workload;
    let listings = || workload.listings().filter(|listing| listing.suite == *name);
    let is_partial = listings().any(|listing| listing.is_partial());
    let listed: HashSet<&str> =
        listings().flat_map(|listing| &listing.tests).map(|test| &*test.name).collect();
    let mut ran = HashMap::<&str, Vec<TestId>>::new();
    for test in (0..workload.count()).filter(|&test| workload.key(test).suite == name) {
        ran.entry(workload.key(test).name).or_default().push(test);
    }

    let selector = assignment.roster.selector(assignment.cards);
    for (test, baselines) in &history.baselines {
        let ids = ran.get(&**test).map_or(&[][..], Vec::as_slice);
        let is_gone = !is_partial
            && !listed.contains(&**test)
            && assignment.roster.shard(test) == assignment.shard
            && matches!(
                assignment.roster.decide(&selector, &Listed::named(test)),
                Decision::Run(_)
            );
        // A failure is news enough.
        let has_failed =
            |&id: &TestId| dispatcher.schedule.status(id).is_some_and(|status| status.is_failure());
        if ids.is_empty() && !is_gone || ids.iter().any(has_failed) {
            continue;
        }
        let settings = &suite.resolved.settings;
        let measures_by_name = settings.profiles(test) || settings.output.metrics.is_some();
        for baseline in baselines {
            let is_no_kernel =
                baseline.metric == Metric::PRINTED || Metric::is_rate(&baseline.unit);
            let is_expected = baseline.is_current && (measures_by_name || is_no_kernel);
            if is_expected
                && is_lacking(dispatcher, baseline, ids)
                && !dispatcher.timings.is_reported(name, test, &baseline.metric)
            {
                dispatcher.record(&Event::Unmeasured(Unmeasured {
                    suite: name.clone(),
                    name: test.clone(),
                    metric: baseline.metric.clone(),
                    baseline_runs: baseline.values.len(),
                }))?;
            }
        }
    }
    dispatcher.recorder.flush()
}

/// Other hardware may well run other kernels.
fn is_lacking(dispatcher: &Dispatcher, baseline: &Baseline, tests: &[TestId]) -> bool {
    let measured: Vec<_> =
        tests.iter().filter_map(|test| dispatcher.timings.measured.get(test)).collect();
    let hardware = match measured.first() {
        Some(measured) => measured.hardware.clone(),
        None => Hardware::of(&[], dispatcher.executor.site.devices),
    };
    let mut metrics = measured.iter().flat_map(|measured| &measured.metrics);
    baseline.hardware.obstacles(&hardware).is_empty()
        && !metrics.any(|metric| baseline.is_of(metric))
}
