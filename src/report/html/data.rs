//! What the page is given. `page/data.js` describes the same shapes from the other side.

use std::borrow::Cow;

use indexmap::IndexSet;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::room::{self, Tally, went_wrong};
use super::timeline::{Timeline, rounded};
use crate::ledger::{Ledger, Problem, Row, RunnerProfile};
use crate::model::{Outcome, Status, Verdict};
use crate::report::group::urgency;
use crate::report::plain;
use crate::report::sections::{Sections, gpus, remarks};
use crate::report::sentence::Sentence;

/// Bytes of tests' messages and output, so that a run in which everything fails still opens.
const MOST_OUTPUT: usize = 4 << 20;
/// Of a list such as the tests that have vanished.
const MOST_ITEMS: usize = 1000;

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
    lists: Vec<Lines>,
    shards: Vec<Timeline<'a>>,
    profiles: &'a [RunnerProfile],
    statuses: [Status; 9],
    tests: Vec<Test<'a>>,
    omitted: Vec<Tally<'a>>,
    strings: IndexSet<Cow<'a, str>>,
}

#[derive(Serialize)]
struct Lines {
    title: &'static str,
    items: Vec<String>,
    /// How many more there are.
    rest: usize,
}

/// Indices into the strings, then seconds, the manifest's line, and whatever else is known.
#[derive(Serialize)]
struct Test<'a>([usize; 9], Option<f32>, u32, Option<More<'a>>);

#[skip_serializing_none]
#[derive(Default, Serialize)]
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

/// Names repeat on every runner and the rest on every row, so each is stored once.
#[derive(Default)]
struct Packer<'a> {
    strings: IndexSet<Cow<'a, str>>,
    output_bytes: usize,
}

impl<'a> Data<'a> {
    pub fn of(ledger: &'a Ledger) -> Self {
        let sections = Sections::of(ledger);
        let mut rows = Vec::from_iter(&ledger.rows);
        let omitted = room::leave_out(&mut rows);
        rows.sort_by_key(|row| STATUSES.iter().position(|&status| status == row.status));
        let failures = rows.partition_point(|row| row.status.is_failure());
        rows[..failures].sort_by_key(|row| urgency(row));

        let problems = sections.problems.iter().flat_map(|topic| &topic.items).map(|&problem| {
            Problem { output: problem.output.as_deref().map(plain::block), ..problem.clone() }
        });
        let lists = sections.callouts.iter().chain([&sections.notes]).map(|list| Lines {
            title: list.title,
            items: list.items.iter().take(MOST_ITEMS).map(Sentence::to_string).collect(),
            rest: list.items.len().saturating_sub(MOST_ITEMS),
        });
        let mut packer = Packer::default();
        Self {
            name: &ledger.name,
            verdict: ledger.verdict,
            summary: sections.verdict_line.clone(),
            commit: ledger.origin.as_ref().map(|origin| &*origin.commit),
            plan: ledger.plan.as_deref(),
            problems: problems.collect(),
            advice: sections.advice,
            lists: lists.collect(),
            shards: ledger.shards.iter().map(Timeline::of).collect(),
            profiles: &ledger.profiles,
            statuses: STATUSES,
            tests: rows.into_iter().map(|row| packer.test(row)).collect(),
            omitted,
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
            if row.variant.is_some() { row.title().into() } else { row.name.as_str().into() },
            row.status.word().into(),
            (*row.runner).into(),
            (*row.suite).into(),
            (*row.group).into(),
            row.binary.as_deref().unwrap_or_default().into(),
            row.shard.map(|shard| shard.to_string()).unwrap_or_default().into(),
            row.reason.as_deref().map(plain::block).unwrap_or_default().into(),
            row.manifest.as_ref().map_or("", |location| &location.file).into(),
        ];
        let line = row.manifest.as_ref().map_or(0, |location| location.line);
        Test(texts.map(|text| self.index(text)), row.duration_s.map(rounded), line, self.more(row))
    }

    fn more(&mut self, row: &'a Row) -> Option<More<'a>> {
        if !went_wrong(row)
            && row.failure.is_none()
            && row.measured.is_none()
            && row.attempts.len() < 2
        {
            return None;
        }
        let mut more = More { remarks: remarks(row), attempts: &row.attempts, ..More::default() };
        if let Some(earlier) = &row.after {
            more.remarks.push(format!("after {earlier}"));
        }
        more.remarks.extend(gpus(row).map(|gpus| gpus.to_string()));
        for metric in row.measured.iter().flat_map(|measured| &measured.metrics) {
            more.metrics.push(format!("{}: {:.3} {}", metric.name, metric.value, metric.unit));
        }
        if let Some(failure) = &row.failure {
            more.location = failure.location.as_ref().map(ToString::to_string);
            more.message = failure.message.as_deref().map(|message| self.output(message));
            more.output = failure.output.as_deref().map(|output| self.output(output));
            more.log = failure.log.as_deref();
            more.reproduce = failure.reproduce.as_deref();
        }
        Some(more)
    }

    fn output(&mut self, text: &str) -> String {
        self.output_bytes += text.len();
        if self.output_bytes > MOST_OUTPUT {
            return "This page has no room for more; see the log.".to_owned();
        }
        plain::block(text)
    }
}
