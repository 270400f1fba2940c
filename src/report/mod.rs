//! The ledger for people and for other tools. What the formats share is here.

pub mod html;
pub mod junit;
pub mod markdown;
pub mod plain;
pub mod text;

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::ledger::{Counts, Ledger, Precedent, Row, RunnerSlowdown};
use crate::model::{Cause, Detail, Device, Location, Outcome, Status, Verdict, counted};

/// Such as `failed: 2 failed, 40 passed, 1 skipped, 0 absent, 0 flaky`.
pub fn verdict_line(ledger: &Ledger) -> String {
    use Status::{Absent, Crashed, Excluded, Failed, Flaky, NotRun, Passed, Skipped, TimedOut};
    let order = [Failed, Crashed, TimedOut, NotRun, Passed, Skipped, Absent, Flaky, Excluded];
    let shown = order.into_iter().filter(|&status| {
        matches!(status, Passed | Skipped | Absent | Flaky) || ledger.counts.get(status) > 0
    });
    let counts: Vec<_> =
        shown.map(|status| format!("{} {status}", ledger.counts.get(status))).collect();
    let is_bad = |row: &Row| row.status.is_failure() || row.status == NotRun;
    let problems = ledger.problems.iter().filter(|problem| problem.gating).count();
    let shows_why = ledger.rows.iter().any(|row| row.gating && is_bad(row));
    let remark = if ledger.audit {
        " (an audit of disabled tests)".to_owned()
    } else if ledger.verdict != Verdict::Passed && !shows_why {
        format!(", and {}", counted(problems, "problem"))
    } else if ledger.verdict == Verdict::Passed
        && (ledger.rows.iter().any(is_bad) || !ledger.problems.is_empty())
    {
        " (trouble only on runners that are not required)".to_owned()
    } else {
        String::new()
    };
    format!("{}: {}{remark}", ledger.verdict, counts.join(", "))
}

fn retry_advice(ledger: &Ledger) -> Option<&'static str> {
    ledger.retry_can_help().map(|can| match can {
        true => "Running again can help.",
        false => "Running again will not help: the build or the configuration has to change.",
    })
}

/// Counts by runner and suite, with the statuses that need a column.
fn grid(ledger: &Ledger) -> (Vec<Status>, Vec<(&str, &str, Counts)>) {
    let mut cells = IndexMap::<(&str, &str), Vec<&Row>>::new();
    for row in &ledger.rows {
        cells.entry((&row.runner, &row.suite)).or_default().push(row);
    }
    let always = |status| matches!(status, Status::Passed | Status::Failed | Status::Skipped);
    let columns = Status::ALL.into_iter().filter(|&it| always(it) || ledger.counts.get(it) > 0);
    let cells = cells.into_iter().map(|((runner, suite), rows)| (runner, suite, Counts::of(rows)));
    (columns.collect(), cells.collect())
}

/// Failures that share a cause, across runners.
pub struct Group<'a> {
    /// The first stands for them all.
    pub rows: Vec<&'a Row>,
}

impl<'a> Group<'a> {
    /// Those that gate come first, and of them the new ones.
    pub fn failures(ledger: &'a Ledger) -> Vec<Self> {
        Self::of(ledger.rows.iter().filter(|row| row.status.is_failure() && !ledger.audit))
    }

    fn flakes(ledger: &'a Ledger) -> Vec<Self> {
        Self::of(ledger.rows.iter().filter(|row| row.status == Status::Flaky && !ledger.audit))
    }

    fn of(rows: impl Iterator<Item = &'a Row>) -> Vec<Self> {
        let mut groups = IndexMap::<_, Vec<&Row>>::new();
        for row in rows {
            let location = row.failure.as_ref().and_then(|failure| failure.location.as_ref());
            // Paths differ between runners' builds.
            let place = location.map(|it| (it.file.rsplit(['/', '\\']).next(), it.line));
            let is_fault = row.cause.is_some_and(Cause::is_fault);
            // With no assertion or fault in common, two tests that ended alike are unrelated.
            let unrelated = !is_fault && (place.is_none() || row.status != Status::Failed);
            let own = (!is_fault).then_some((row.status, place, &row.reason));
            let key = (row.cause, own, unrelated.then_some(&row.name));
            groups.entry(key).or_default().push(row);
        }
        let rank =
            |row: &&'a Row| (Reverse(row.gating), row.precedent.as_deref().map(Precedent::rank));
        let mut groups: Vec<_> = groups.into_values().map(|rows| Self { rows }).collect();
        groups.iter_mut().for_each(|group| group.rows.sort_by_key(rank));
        groups.sort_by_key(|group| rank(&group.rows[0]));
        groups
    }

    pub fn lead(&self) -> &'a Row {
        self.rows[0]
    }

    pub fn detail(&self) -> Detail {
        let row = self.lead();
        let detail = row.failure.as_deref().cloned().unwrap_or_default();
        // GoogleTest prints its assertion, so the output is often that and one line of heading.
        let is_repeat = |output: &String| {
            output
                .split_once('\n')
                .is_some_and(|(_, rest)| Some(rest.trim()) == detail.message.as_deref())
        };
        let output = detail.output.clone().filter(|output| !is_repeat(output));
        Detail { message: detail.message.or(row.reason.clone()), output, ..detail }
    }
}

/// What else there is to say of a failure, in our own words only.
fn remarks(row: &Row) -> Vec<String> {
    let cause = row.cause.map(|cause| cause.describe().to_owned());
    let optional = (!row.gating).then(|| "not required".to_owned());
    [cause, row.precedent.as_ref().map(ToString::to_string), optional]
        .into_iter()
        .flatten()
        .collect()
}

/// In an audit, the disabled tests that passed every time, with the line that disables each.
fn revived(ledger: &Ledger) -> impl Iterator<Item = (&Row, Option<&Location>)> {
    let always_passed = |row: &&Row| {
        row.status == Status::Passed && row.attempts.iter().all(|&it| it == Outcome::Passed)
    };
    ledger
        .rows
        .iter()
        .filter(|_| ledger.audit)
        .filter(always_passed)
        .map(|it| (it, it.manifest.as_ref()))
}

/// For each runner that ran, what its shards found.
fn devices(ledger: &Ledger) -> Vec<(&str, String)> {
    let mut found = IndexMap::<&str, indexmap::IndexSet<String>>::new();
    for shard in ledger.shards.iter().filter(|shard| shard.started.is_some()) {
        found.entry(&shard.runner).or_default().insert(Device::describe_all(&shard.devices));
    }
    found.into_iter().map(|(runner, all)| (runner, Vec::from_iter(all).join("; "))).collect()
}

fn slowdown_figures(RunnerSlowdown { slowdown: it, .. }: &RunnerSlowdown) -> String {
    let show = |value| match &*it.unit {
        "ns" => nanoseconds(value),
        unit => format!("{value:.3} {unit}"),
    };
    let (percent, runs) = (it.change * 100.0, counted(it.baseline_runs, "run"));
    format!("{percent:.0}% slower: {} against {} over {runs}", show(it.value), show(it.baseline))
}

pub fn nanoseconds(value: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let scaled = units.into_iter().find(|&(size, _)| value >= size);
    scaled.map_or(format!("{value:.0} ns"), |(size, unit)| format!("{:.2} {unit}", value / size))
}

pub fn seconds(value: f64) -> String {
    match value.round() as u64 {
        0..10 => format!("{value:.2}s"),
        whole => humantime::format_duration(std::time::Duration::from_secs(whole)).to_string(),
    }
}
