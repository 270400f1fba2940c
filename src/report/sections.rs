//! What there is to tell of a ledger, as data.

use indexmap::{IndexMap, IndexSet};

use super::choice;
use super::figures::{measurement, nanoseconds};
use super::group::Group;
use super::sentence::Sentence;
use super::verdict::verdict_line;
use crate::journal::{Slowdown, Unmeasured};
use crate::ledger::{Counts, Ledger, OnRunner, Problem, ProblemKind, Row, Vanished};
use crate::model::{Device, Metric, Outcome, Status, counted};
use crate::profile::Summary;

const TOP_KERNELS: usize = 10;

pub struct Sections<'a> {
    pub verdict_line: String,
    pub grid: Grid<'a>,
    pub failures: Vec<Group<'a>>,
    pub flakes: Vec<Group<'a>>,
    /// Only the topics that have any.
    pub problems: Vec<List<&'a Problem>>,
    /// For an incomplete run, whether running again can help.
    pub advice: Option<&'static str>,
    /// What deserves a look though no test failed. Only the lists that have items.
    pub callouts: Vec<List<Sentence>>,
    pub kernels: Vec<Kernels<'a>>,
    pub devices: List<Sentence>,
    pub notes: List<Sentence>,
}

pub struct List<T> {
    pub title: &'static str,
    pub items: Vec<T>,
}

/// Counts by runner and suite.
pub struct Grid<'a> {
    pub columns: Vec<Status>,
    pub lines: Vec<GridLine<'a>>,
}

pub struct GridLine<'a> {
    pub runner: &'a str,
    pub suite: &'a str,
    pub is_required: bool,
    pub counts: Counts,
}

/// The kernels that took longest on one runner.
pub struct Kernels<'a> {
    pub runner: &'a str,
    pub top: Vec<KernelLine<'a>>,
    /// How many others there are.
    pub rest: usize,
    /// What the profiler says they ran on.
    pub machines: Vec<String>,
}

pub struct KernelLine<'a> {
    pub name: &'a str,
    pub calls: String,
    pub total: String,
    pub mean: String,
    pub share: String,
}

impl<'a> Sections<'a> {
    pub fn of(ledger: &'a Ledger) -> Self {
        let notes = ledger.notes.iter().map(|note| Sentence::new().foreign(note));
        Self {
            verdict_line: verdict_line(ledger),
            grid: grid(ledger),
            failures: Group::failures(ledger),
            flakes: Group::flakes(ledger),
            problems: problems(ledger),
            advice: ledger.retry_can_help().map(advice),
            callouts: callouts(ledger),
            kernels: ledger.profiles.iter().map(kernels).collect(),
            devices: List { title: "Devices", items: devices(ledger) },
            notes: List { title: "Notes", items: notes.collect() },
        }
    }
}

/// Its runner, and its GPUs if it had any.
pub fn whereabouts(row: &Row) -> Sentence {
    let runner = Sentence::new().runner(&row.runner, row.job_id());
    match gpus(row) {
        Some(gpus) => runner.words(", ").then(gpus),
        None => runner,
    }
}

pub fn gpus(row: &Row) -> Option<Sentence> {
    match &*row.devices {
        [] => None,
        [id] => Some(Sentence::new().words("GPU ").foreign(id)),
        ids => Some(Sentence::new().words("GPUs ").foreign(ids.join(","))),
    }
}

/// The tests that neither passed nor failed though they were selected. There may be a million, so
/// `why_not_passed` words only those that a format has room for.
pub fn not_passed(ledger: &Ledger) -> impl Iterator<Item = &Row> + Clone {
    let with_status = |status| ledger.rows.iter().filter(move |row| row.status == status);
    [Status::NotRun, Status::Absent, Status::Skipped].into_iter().flat_map(with_status)
}

pub fn why_not_passed(row: &Row) -> Sentence {
    let status = format!(" {} on ", row.status);
    let sentence = Sentence::new().foreign(row.title()).words(status).runner(&row.runner, None);
    match &row.reason {
        Some(reason) => sentence.words(": ").foreign(reason.as_str()),
        None => sentence,
    }
}

/// What else there is to say of a failure, in our own words only.
pub fn remarks(row: &Row) -> Vec<String> {
    let mut remarks = Vec::new();
    remarks.extend(row.cause.map(|cause| cause.describe().to_owned()));
    remarks.extend(row.precedent.as_ref().map(ToString::to_string));
    if !row.gating {
        remarks.push("not required".to_owned());
    }
    remarks
}

fn grid(ledger: &Ledger) -> Grid<'_> {
    let mut by_suite = IndexMap::<(&str, &str), Vec<&Row>>::new();
    for row in &ledger.rows {
        by_suite.entry((&row.runner, &row.suite)).or_default().push(row);
    }
    let mut lines = Vec::new();
    for ((runner, suite), rows) in by_suite {
        // Those have one sentence for all runners.
        if ledger.choice.as_ref().is_some_and(|choice| choice.left_out.contains(suite)) {
            continue;
        }
        // Where failures never gate, the rows cannot tell.
        let is_required = !ledger.policy.failures_gate || rows.iter().any(|row| row.gating);
        lines.push(GridLine { runner, suite, is_required, counts: Counts::of(rows) });
    }
    let has_column = |&status: &Status| {
        matches!(status, Status::Passed | Status::Failed | Status::Skipped)
            || ledger.counts.get(status) > 0
    };
    Grid { columns: Status::ALL.into_iter().filter(has_column).collect(), lines }
}

fn problems(ledger: &Ledger) -> Vec<List<&Problem>> {
    let mut failing = List { title: "Also failing the run", items: Vec::new() };
    let mut infrastructure = List { title: "Infrastructure trouble", items: Vec::new() };
    let mut missing = List { title: "Tests that did not run", items: Vec::new() };
    for problem in &ledger.problems {
        use ProblemKind::*;
        match problem.kind {
            BadExit | Flaky | Slowdown => failing.items.push(problem),
            NotRun | HeldBack | Absent | NothingPassed => missing.items.push(problem),
            NoPlan | Job | MissingShard | Unfinished | Machine | Setup | Binary | Profile
            | ListingsDiffer => {
                infrastructure.items.push(problem);
            }
        }
    }
    with_items([failing, infrastructure, missing])
}

fn with_items<T>(lists: impl IntoIterator<Item = List<T>>) -> Vec<List<T>> {
    lists.into_iter().filter(|list| !list.items.is_empty()).collect()
}

fn advice(retry_can_help: bool) -> &'static str {
    if retry_can_help {
        "Running again can help."
    } else {
        "Running again will not help: the build or the configuration has to change."
    }
}

fn callouts(ledger: &Ledger) -> Vec<List<Sentence>> {
    with_items([
        List { title: "Slowdowns", items: ledger.slowdowns.iter().map(slowdown).collect() },
        List {
            title: "Measured on the base branch, and not here",
            items: ledger.unmeasured.iter().map(unmeasured).collect(),
        },
        List { title: "Disabled tests that now always pass", items: revived(ledger) },
        List {
            title: "Ran on the base branch, and not here",
            items: ledger.vanished.iter().map(vanished).collect(),
        },
        List {
            title: choice::TITLE,
            items: ledger.choice.as_ref().map(choice::sentences).unwrap_or_default(),
        },
    ])
}

fn metric_on_runner(test: &str, metric: &str, runner: &str) -> Sentence {
    Sentence::new().foreign(test).words(" (").foreign(metric).words(") on ").runner(runner, None)
}

fn slowdown(OnRunner { runner, found }: &OnRunner<Slowdown>) -> Sentence {
    let (now, before) =
        (measurement(found.value, &found.unit), measurement(found.baseline, &found.unit));
    metric_on_runner(&found.name, &found.metric, runner)
        .words(format!(": {:.0}% slower: ", found.change * 100.0))
        .foreign(now)
        .words(" against ")
        .foreign(before)
        .words(format!(" over {}", counted(found.baseline_runs, "run")))
}

fn unmeasured(OnRunner { runner, found }: &OnRunner<Unmeasured>) -> Sentence {
    if found.metric == Metric::PRINTED {
        return Sentence::new().foreign(&found.name).words(" on ").runner(runner, None);
    }
    metric_on_runner(&found.name, &found.metric, runner)
}

/// In an audit, the disabled tests that passed every time, with the line that disables each.
fn revived(ledger: &Ledger) -> Vec<Sentence> {
    if !ledger.policy.seeks_disabled {
        return Vec::new();
    }
    let mut sentences = Vec::new();
    for row in ledger.rows.iter().filter(|row| row.status == Status::Passed && !row.prerequisite) {
        if row.attempts.iter().any(|&outcome| outcome != Outcome::Passed) {
            continue;
        }
        let mut sentence = Sentence::new()
            .foreign(row.title())
            .words(format!(" passed {} on ", counted(row.attempts.len(), "time")))
            .runner(&row.runner, row.job_id());
        if let Some(line) = &row.manifest {
            sentence = sentence.words("; change ").place(line);
        }
        sentences.push(sentence);
    }
    sentences
}

fn vanished(test: &Vanished) -> Sentence {
    Sentence::new()
        .foreign(&test.name)
        .words(format!(" is {} on ", test.status))
        .runner(&test.runner, None)
}

fn kernels(OnRunner { runner, found }: &OnRunner<Summary>) -> Kernels<'_> {
    let top = found.kernels.iter().take(TOP_KERNELS).map(|kernel| KernelLine {
        name: &kernel.name,
        calls: kernel.calls.to_string(),
        total: nanoseconds(kernel.total_ns as f64),
        mean: nanoseconds(kernel.mean_ns),
        share: format!("{:.1}%", kernel.share * 100.0),
    });
    Kernels {
        runner,
        top: top.collect(),
        rest: found.kernels.len().saturating_sub(TOP_KERNELS),
        machines: found.machines.iter().map(ToString::to_string).collect(),
    }
}

/// For each runner that ran, what its shards found.
fn devices(ledger: &Ledger) -> Vec<Sentence> {
    let mut by_runner = IndexMap::<&str, IndexSet<String>>::new();
    for shard in ledger.shards.iter().filter(|shard| shard.started.is_some()) {
        by_runner
            .entry(&shard.job.runner)
            .or_default()
            .insert(Device::describe_all(&shard.devices));
    }
    let mut sentences = Vec::new();
    for (runner, found) in by_runner {
        let found = Vec::from_iter(found).join("; ");
        sentences.push(Sentence::new().runner(runner, None).words(": ").foreign(found));
    }
    sentences
}
