//! Compares what was measured with history, and measures again whatever looks slow.

use std::collections::BTreeSet;

use super::Run;
use super::dispatch::Measured;
use super::executor::Executor;
use super::record::Recorder;
use super::schedule::{Schedule, TestId};
use super::watch::End;
use crate::error::Result;
use crate::framework::Mode;
use crate::journal::{Event, Slowdown};
use crate::model::{Baseline, Metric, subtest};
use crate::profile::slowdown::{self, Norm, REMEASUREMENTS};

struct Candidate<'a> {
    test: TestId,
    metric: &'a Metric,
    norm: Norm,
    baseline_runs: usize,
    again: Vec<f64>,
}

impl Candidate<'_> {
    fn cost(&self) -> f64 {
        Metric::cost(&self.metric.unit, self.metric.value)
    }
}

pub async fn run(
    executor: &Executor<'_>,
    schedule: &Schedule,
    recorder: &mut Recorder<'_>,
    run: &Run<'_>,
    measured: &[Measured],
) -> Result<()> {
    let workload = executor.workload;
    let mut notes = BTreeSet::new();
    let mut candidates = candidates(executor, run, measured, &mut notes);
    let ratios = candidates.iter().map(|it| {
        let benchmark = subtest(workload.name(it.test)).map(|(test, _)| test);
        (benchmark.unwrap_or(&it.metric.name), it.cost() / it.norm.usual)
    });
    if let Some(drift) = slowdown::drift(ratios) {
        candidates.iter_mut().for_each(|it| it.norm = it.norm.drifted(drift));
        notes.insert(format!(
            "the machine was {:.0}% slower than usual throughout; slowdowns are counted beyond that",
            (drift - 1.0) * 100.0
        ));
    }
    notes.into_iter().try_for_each(|note| recorder.record(Event::Note(note)))?;

    candidates.retain(|it| it.norm.suspects(it.cost()));
    'tests: for suspects in candidates.chunk_by_mut(|a, b| a.test == b.test) {
        let test = suspects[0].test;
        for _ in 0..REMEASUREMENTS {
            if !suspects.iter().any(|it| it.norm.needs_more(&it.again)) {
                break;
            }
            let job = schedule.probe(vec![test], Mode::Alone);
            let End::Result(result) = executor.run(&job, drop).await.end else {
                let note = "the run was stopped before every suspected slowdown was measured again";
                return recorder.record(Event::Note(note.to_owned()));
            };
            if result.outcome.is_failure() {
                // A benchmark that errors is a failure, not a blank.
                recorder.attempt(workload, job.worker, *result)?;
                continue 'tests;
            }
            for suspect in &mut *suspects {
                let metric = result.detail.metrics.iter().find(|it| it.name == suspect.metric.name);
                suspect.again.extend(metric.map(|it| Metric::cost(&it.unit, it.value)));
            }
        }
        let undecided =
            |it: &&Candidate| it.norm.needs_more(&it.again) && !it.norm.confirms(&it.again);
        for it in suspects.iter().filter(undecided) {
            let (name, metric) = (workload.name(test), &it.metric.name);
            let note = format!("{name} ({metric}) looked slow, and could not be measured again");
            recorder.record(Event::Note(note))?;
        }
        for it in suspects.iter().filter(|it| it.norm.confirms(&it.again)) {
            let (unit, cost) = (&it.metric.unit, slowdown::median(it.again.iter().copied()));
            recorder.record(Event::Slowdown(Slowdown {
                suite: workload.suite(test).plan.name.clone(),
                name: workload.name(test).to_owned(),
                metric: it.metric.name.clone(),
                unit: unit.clone(),
                baseline: Metric::cost(unit, it.norm.usual),
                baseline_runs: it.baseline_runs,
                value: Metric::cost(unit, cost),
                change: cost / it.norm.usual - 1.0,
            }))?;
        }
    }
    Ok(())
}

/// The metrics that have a baseline from comparable hardware. `notes` says why others do not.
fn candidates<'a>(
    executor: &Executor,
    run: &Run,
    measured: &'a [Measured],
    notes: &mut BTreeSet<String>,
) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    for &Measured { test, ref metrics, ref hardware } in measured {
        let suite = executor.workload.suite(test);
        let past = run.history.suite(&run.runner.runner.name, &suite.plan.name);
        let baselines = past.and_then(|past| past.baselines.get(executor.workload.name(test)));
        for metric in metrics {
            let all = baselines.into_iter().flatten();
            let all = all.filter(|it| it.metric == metric.name && it.unit == metric.unit);
            let distance = |it: &&Baseline| {
                (it.hardware.obstacles(hardware).len(), it.hardware.caveats(hardware).len())
            };
            let Some(baseline) = all.min_by_key(distance) else { continue };
            let (obstacles, caveats) =
                (baseline.hardware.obstacles(hardware), baseline.hardware.caveats(hardware));
            if !obstacles.is_empty() {
                let why = obstacles.join(", ");
                notes.insert(format!(
                    "timings were not compared, as the baseline's hardware differs: {why}"
                ));
                continue;
            }
            if !caveats.is_empty() {
                notes.insert(format!(
                    "the baseline's machine differs a little: {}",
                    caveats.join(", ")
                ));
            }
            let costs: Vec<f64> =
                baseline.values.iter().map(|&it| Metric::cost(&metric.unit, it)).collect();
            let norm = Norm::new(&costs, suite.settings.slowdown_threshold().fraction());
            candidates.push(Candidate {
                test,
                metric,
                norm,
                baseline_runs: costs.len(),
                again: Vec::new(),
            });
        }
    }
    candidates
}
