//! What the page is given. `page/data.js` describes the same shapes from the other side.

use std::borrow::Cow;
use std::cmp::Reverse;

use indexmap::IndexSet;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::ledger::{Ledger, Precedent, Problem, Row, RunnerProfile, ShardRun};
use crate::model::{Device, Outcome, Status, Verdict};
use crate::report::{self, plain};

/// Bytes of tests' output, so that a run in which everything fails still opens.
const MOST_OUTPUT: usize = 16 << 20;

/// What needs attention comes first.
const STATUSES: [Status; 9] = [
    Status::Failed,
    Status::Crashed,
    Status::TimedOut,
    Status::NotRun,
    Status::Flaky,
    Status::Passed,
    Status::Skipped,
    Status::Absent,
    Status::Excluded,
];

#[derive(Serialize)]
pub struct Data<'a> {
    name: &'a str,
    verdict: Verdict,
    summary: String,
    commit: Option<&'a str>,
    plan: Option<&'a str>,
    problems: Vec<Problem>,
    advice: Option<&'static str>,
    lists: [(&'static str, Vec<String>); 4],
    shards: Vec<Timeline<'a>>,
    profiles: &'a [RunnerProfile],
    statuses: [Status; 9],
    tests: Vec<Test<'a>>,
    strings: IndexSet<Cow<'a, str>>,
}

/// Indices into the strings, then seconds, the manifest's line, and whatever else is known.
#[derive(Serialize)]
struct Test<'a>([usize; 9], Option<f32>, u32, Option<More<'a>>);

#[skip_serializing_none]
#[derive(Serialize)]
struct More<'a> {
    remarks: Vec<String>,
    attempts: &'a [Outcome],
    metrics: Vec<String>,
    location: Option<String>,
    message: Option<String>,
    output: Option<String>,
    log: Option<&'a str>,
    reproduce: Option<&'a str>,
}

#[derive(Serialize)]
struct Timeline<'a> {
    name: String,
    /// `None` if it left no results.
    machine: Option<String>,
    devices: Vec<&'a str>,
    spans: Vec<(u32, f32, f32, usize, usize, bool)>,
}

/// Names repeat on every runner and the rest on every row, so each is stored once.
#[derive(Default)]
struct Packer<'a> {
    strings: IndexSet<Cow<'a, str>>,
    output_bytes: usize,
}

impl<'a> Data<'a> {
    pub fn of(ledger: &'a Ledger) -> Self {
        let mut rows = Vec::from_iter(&ledger.rows);
        rows.sort_by_key(|row| {
            let failure = row.status.is_failure().then(|| {
                Reverse((Reverse(row.gating), row.precedent.as_deref().map(Precedent::rank)))
            });
            (Reverse(failure), STATUSES.iter().position(|&status| status == row.status))
        });
        let mut packer = Packer::default();
        let problem =
            |it: &Problem| Problem { output: it.output.as_deref().map(plain::block), ..it.clone() };
        Self {
            name: &ledger.name,
            verdict: ledger.verdict,
            summary: report::verdict_line(ledger),
            commit: ledger.origin.as_ref().map(|origin| &*origin.commit),
            plan: ledger.plan.as_deref(),
            problems: ledger.problems.iter().map(problem).collect(),
            advice: report::retry_advice(ledger),
            lists: {
                let [slowdowns, revived, vanished] = report::text::callouts(ledger);
                [slowdowns, revived, vanished, ("Notes", ledger.notes.clone())]
            },
            shards: ledger.shards.iter().map(|shard| packer.timeline(shard)).collect(),
            profiles: &ledger.profiles,
            statuses: STATUSES,
            tests: rows.into_iter().map(|row| packer.test(row)).collect(),
            strings: packer.strings,
        }
    }
}

impl<'a> Packer<'a> {
    fn index(&mut self, text: impl Into<Cow<'a, str>>) -> usize {
        self.strings.insert_full(text.into()).0
    }

    fn test(&mut self, row: &'a Row) -> Test<'a> {
        let texts: [Cow<str>; 9] = [
            row.name.as_str().into(),
            row.status.word().into(),
            (*row.runner).into(),
            (*row.suite).into(),
            (*row.group).into(),
            row.binary.as_deref().unwrap_or_default().into(),
            row.shard.map(|shard| shard.to_string()).unwrap_or_default().into(),
            row.reason.as_deref().map(plain::block).unwrap_or_default().into(),
            row.manifest.as_ref().map_or("", |it| &it.file).into(),
        ];
        let line = row.manifest.as_ref().map_or(0, |it| it.line);
        Test(texts.map(|it| self.index(it)), row.duration_s.map(rounded), line, self.more(row))
    }

    fn more(&mut self, row: &'a Row) -> Option<More<'a>> {
        let (failure, troubled) =
            (row.failure.as_deref(), row.status.is_failure() || row.status == Status::Flaky);
        if !troubled && failure.is_none() && row.measured.is_none() && row.attempts.len() < 2 {
            return None;
        }
        let after = row.after.as_ref().map(|test| format!("after {test}"));
        let metrics = row.measured.iter().flat_map(|measured| &measured.metrics);
        Some(More {
            remarks: report::remarks(row).into_iter().chain(after).collect(),
            attempts: &row.attempts,
            metrics: metrics
                .map(|it| format!("{}: {:.3} {}", it.name, it.value, it.unit))
                .collect(),
            location: failure.and_then(|it| Some(it.location.as_ref()?.to_string())),
            message: failure.and_then(|it| it.message.as_deref()).map(plain::block),
            output: failure.and_then(|it| it.output.as_deref()).map(|it| self.output(it)),
            log: failure.and_then(|it| it.log.as_deref()),
            reproduce: failure.and_then(|it| it.reproduce.as_deref()),
        })
    }

    fn output(&mut self, text: &str) -> String {
        self.output_bytes += text.len();
        match self.output_bytes {
            ..=MOST_OUTPUT => plain::block(text),
            _ => "This page has no room for more output; see the log.".to_owned(),
        }
    }

    fn timeline(&mut self, shard: &'a ShardRun) -> Timeline<'a> {
        let spans = shard.spans.iter().map(|it| {
            let label = self.index(&it.label);
            (it.worker, rounded(it.at_s), rounded(it.end_s), label, it.tests, it.failed)
        });
        Timeline {
            name: format!("{} {}", shard.runner, shard.shard),
            machine: shard.started.map(|_| Device::describe_all(&shard.devices)),
            devices: shard.devices.iter().map(|device| &*device.id).collect(),
            spans: spans.collect(),
        }
    }
}

fn rounded(seconds: f64) -> f32 {
    ((seconds * 1e3).round() / 1e3) as f32
}
