//! Compares what was measured with history, and measures again whatever looks slow.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::framework::Mode;
use crate::journal::{AllSlow, Event, Slowdown};
use crate::model::{Baseline, Hardware, History, Metric, family};
use crate::profile::slowdown::{self, Norm, REMEASUREMENTS, SlowMachine};
use crate::run::dispatch::Dispatcher;
use crate::schedule::TestId;

/// A metric that has a baseline from comparable hardware.
struct Candidate {
    test: TestId,
    metric: Metric,
    norm: Norm,
    baseline_runs: usize,
    /// The costs of further measurements.
    remeasured: Vec<f64>,
}

impl Candidate {
    fn cost(&self) -> f64 {
        Metric::cost(&self.metric.unit, self.metric.value)
    }
}

#[derive(PartialEq)]
pub enum Progress {
    Finished,
    /// Some suspect is undecided, because the run was stopped or its devices are gone.
    CutShort,
}

pub async fn run(dispatcher: &mut Dispatcher<'_, '_>, history: &History) -> Result<Progress> {
    let workload = dispatcher.executor.workload;
    let mut notes = BTreeSet::new();
    let mut candidates = candidates(dispatcher, history, &mut notes);
    let costs = candidates.iter().map(|candidate| {
        // A benchmark's subtests are one subject, and so is a kernel that many tests launch.
        let subject = match &*candidate.metric.name {
            Metric::PRINTED => family(workload.key(candidate.test).name),
            name => name,
        };
        (subject, candidate.cost(), candidate.norm)
    });
    if let Some(machine) = SlowMachine::find(costs) {
        let mut runs_by_suite = BTreeMap::new();
        for candidate in &mut candidates {
            if machine.hides_too_much(&candidate.norm) {
                let runs = runs_by_suite.entry(workload.key(candidate.test).suite).or_default();
                *runs = candidate.baseline_runs.max(*runs);
            }
            candidate.norm = candidate.norm.slowed(machine.factor);
        }
        for (suite, baseline_runs) in runs_by_suite {
            let (suite, change) = (suite.to_owned(), machine.factor - 1.0);
            dispatcher.record(&Event::AllSlow(AllSlow { suite, change, baseline_runs }))?;
        }
        notes.insert(format!(
            "the machine was {:.0}% slower than usual throughout; slowdowns are counted beyond that",
            (machine.factor - 1.0) * 100.0
        ));
    }
    for note in notes {
        dispatcher.recorder.note(&note)?;
    }

    candidates.retain(|candidate| {
        let key = workload.key(candidate.test);
        candidate.norm.suspects(candidate.cost())
            && !dispatcher.timings.is_reported(key.suite, key.name, &candidate.metric.name)
    });
    for suspects in candidates.chunk_by_mut(|a, b| a.test == b.test) {
        if measure_again(dispatcher, suspects).await? == Progress::CutShort {
            return Ok(Progress::CutShort);
        }
    }
    Ok(Progress::Finished)
}

/// `suspects` are metrics of one test.
async fn measure_again(
    dispatcher: &mut Dispatcher<'_, '_>,
    suspects: &mut [Candidate],
) -> Result<Progress> {
    let test = suspects[0].test;
    for _ in 0..REMEASUREMENTS {
        let needs_more =
            suspects.iter().any(|suspect| suspect.norm.needs_more(&suspect.remeasured));
        if !needs_more || dispatcher.schedule.has_been_followed(test) {
            break;
        }
        let Some(experiment) = dispatcher.experiment(&[test], Mode::Alone).await? else {
            return Ok(Progress::CutShort);
        };
        let Some(result) = experiment.last() else { continue };
        // A benchmark that errors is a failure, not a blank.
        if result.outcome.is_failure() || !result.detail.broken_rules.is_empty() {
            dispatcher.adopt(experiment)?;
            return Ok(Progress::Finished);
        }
        for suspect in &mut *suspects {
            let metrics = &result.detail.metrics;
            let Metric { name, unit, .. } = &suspect.metric;
            if let Some(metric) =
                metrics.iter().filter(|it| it.name == *name).find_map(|it| it.in_unit(unit))
            {
                suspect.remeasured.push(Metric::cost(&metric.unit, metric.value));
            }
        }
    }
    for suspect in suspects {
        record_finding(dispatcher, suspect)?;
    }
    Ok(Progress::Finished)
}

fn record_finding(dispatcher: &mut Dispatcher, suspect: &Candidate) -> Result<()> {
    let Candidate { test, metric, norm, baseline_runs, remeasured } = suspect;
    let key = dispatcher.executor.workload.key(*test);
    if norm.confirms(remeasured) {
        let cost = slowdown::median(remeasured.iter().copied());
        dispatcher.record(&Event::Slowdown(Slowdown {
            suite: key.suite.to_owned(),
            name: key.name.to_owned(),
            metric: metric.name.clone(),
            unit: metric.unit.clone(),
            baseline: Metric::cost(&metric.unit, norm.usual),
            baseline_runs: *baseline_runs,
            value: Metric::cost(&metric.unit, cost),
            change: cost / norm.usual - 1.0,
            spread: Some(Norm::new(remeasured, 0.0).spread()),
            baseline_spread: Some(norm.spread()),
        }))?;
    } else if norm.needs_more(remeasured) {
        let name = key.name;
        let metric = &metric.name;
        dispatcher
            .recorder
            .note(&format!("{name} ({metric}) looked slow, and could not be measured again"))?;
    }
    dispatcher.recorder.flush()
}

/// `notes` says why other metrics are not among them.
fn candidates(
    dispatcher: &Dispatcher,
    history: &History,
    notes: &mut BTreeSet<String>,
) -> Vec<Candidate> {
    let workload = dispatcher.executor.workload;
    let runner = dispatcher.executor.site.runner;
    let mut candidates = Vec::new();
    for (&test, measured) in &dispatcher.timings.measured {
        let key = workload.key(test);
        let Some(past) = history.suite(&runner.name, key.suite) else { continue };
        let threshold = workload.suite(test).resolved.settings.slowdown_threshold().fraction();
        for metric in &measured.metrics {
            let Some(baseline) = past.baseline(key.name, metric, &measured.hardware) else {
                continue;
            };
            if !is_comparable(baseline, &measured.hardware, notes) {
                continue;
            }
            let costs: Vec<f64> =
                baseline.values.iter().map(|&value| Metric::cost(&baseline.unit, value)).collect();
            candidates.push(Candidate {
                test,
                metric: metric.in_unit(&baseline.unit).unwrap_or(metric.clone()),
                norm: Norm::new(&costs, threshold),
                baseline_runs: costs.len(),
                remeasured: Vec::new(),
            });
        }
    }
    candidates
}

fn is_comparable(baseline: &Baseline, hardware: &Hardware, notes: &mut BTreeSet<String>) -> bool {
    let obstacles = baseline.hardware.obstacles(hardware).join(", ");
    if !obstacles.is_empty() {
        notes.insert(format!(
            "timings were not compared, as the baseline's hardware differs: {obstacles}"
        ));
        return false;
    }
    let caveats = baseline.hardware.caveats(hardware).join(", ");
    if !caveats.is_empty() {
        notes.insert(format!("the baseline's machine differs a little: {caveats}"));
    }
    true
}
