//! When and where a shard's processes ran.

use std::collections::BTreeMap;
use std::ops::Range;

use arcstr::ArcStr;

use super::bill::{Bill, setup_s};
use super::context::Context;
use super::findings::{ShardRun, Span};
use super::shard::ShardEvidence;
use crate::journal::Attempt;
use crate::journal::attempts::Tried;
use crate::model::portable;

impl ShardRun {
    pub(super) fn of(shard: &ShardEvidence, context: &Context) -> Self {
        let journal = shard.journal;
        let attempts = journal.map_or(&[][..], |journal| &journal.facts.attempts);
        let sessions = journal.map(|journal| journal.facts.sessions.clone()).unwrap_or_default();
        let spans = spans(attempts);
        Self {
            id: shard.plan.id.clone(),
            required: context.is_gating,
            suites: context.job.suites.iter().map(|suite| suite.name.clone()).collect(),
            folder: journal.map(|journal| portable(&journal.folder)),
            attempt: journal.map(|journal| journal.header.attempt),
            started: journal.map(|journal| journal.header.time),
            duration_s: sessions.iter().map(|session| session.end).fold(0.0, f64::max),
            gpu_time_s: gpu_time(&spans),
            devices: journal.map(|journal| journal.session.devices.clone()).unwrap_or_default(),
            startup_s: startups(attempts),
            bill: Bill::of(shard),
            setup_s: sessions.first().map_or(0.0, |first| setup_s(first, attempts)),
            sessions,
            spans,
        }
    }
}

/// For how long at least one of the shards was running. The wait for a machine does not count.
pub fn wall_time(shards: &[ShardRun]) -> f64 {
    let mut periods = Vec::new();
    for shard in shards {
        let started_s = shard.started.unwrap_or_default() as f64 / 1e3;
        periods.extend(shard.sessions.iter().map(|own| started_s + own.start..started_s + own.end));
    }
    covered(periods)
}

fn gpu_time(spans: &[Span]) -> f64 {
    let mut by_device = BTreeMap::<&str, Vec<Range<f64>>>::new();
    for span in spans {
        for device in &*span.devices {
            by_device.entry(device).or_default().push(span.at_s..span.end_s);
        }
    }
    by_device.into_values().map(covered).fold(0.0, |total, seconds| total + seconds)
}

/// The length of some periods, where overlaps count once.
fn covered(mut periods: Vec<Range<f64>>) -> f64 {
    periods.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut length = 0.0;
    let mut reached = f64::MIN;
    for period in periods {
        length += (period.end - period.start.max(reached)).max(0.0);
        reached = reached.max(period.end);
    }
    length
}

fn spans(attempts: &[Attempt]) -> Vec<Span> {
    let mut spans = BTreeMap::<u32, Span>::new();
    for attempt in attempts {
        let span = spans.entry(attempt.process).or_insert_with(|| Span {
            worker: attempt.worker,
            devices: attempt.devices.clone(),
            share: attempt.share,
            at_s: attempt.earliest_s(),
            end_s: 0.0,
            label: label(attempt),
            tests: 0,
            failed: false,
        });
        span.end_s = span.end_s.max(attempt.at_s + attempt.duration_s);
        span.tests += 1;
        span.failed |= !Tried::of(attempt).outcome.went_well();
    }
    spans.into_values().collect()
}

fn label(attempt: &Attempt) -> ArcStr {
    match (attempt.alone, &attempt.variant) {
        (false, _) => attempt.binary.clone(),
        (true, None) => attempt.name.clone(),
        (true, Some(_)) => attempt.key().title().into(),
    }
}

fn startups(attempts: &[Attempt]) -> BTreeMap<String, f64> {
    let mut by_suite = BTreeMap::<&str, BTreeMap<&str, f64>>::new();
    for attempt in attempts {
        if let Some(startup) = attempt.startup_s.map(f64::from) {
            by_suite.entry(&attempt.suite).or_default().entry(&attempt.binary).or_insert(startup);
        }
    }
    by_suite
        .into_iter()
        .map(|(suite, binaries)| (suite.to_owned(), binaries.values().sum()))
        .collect()
}
