//! What there is to tell of a ledger, as data.

use indexmap::{IndexMap, IndexSet};

use super::callouts::callouts;
use super::differences;
use super::figures::nanoseconds;
use super::grid::Grid;
use super::group::Group;
use super::sentence::{List, Sentence};
use super::trouble::{Trouble, problems};
use super::verdict::{cost_line, verdict_line};
use crate::ledger::{Ledger, OnRunner};
use crate::model::Device;
use crate::profile::Summary;

const TOP_KERNELS: usize = 10;
const MOST_SUITES: usize = 6;

pub struct Sections<'a> {
    pub verdict_line: String,
    pub cost_line: String,
    pub grid: Grid<'a>,
    /// From the expected results. Only the sorts that have any.
    pub differences: Vec<List<Sentence>>,
    /// Those of which some row gates.
    pub failures: Vec<Group<'a>>,
    /// Those that are excused, or of jobs that are not required.
    pub other_failures: Vec<Group<'a>>,
    pub flakes: Vec<Group<'a>>,
    /// Only the topics that have any.
    pub problems: Vec<List<Trouble<'a>>>,
    /// For an incomplete run, whether running again can help.
    pub advice: Option<&'static str>,
    /// What deserves a look though no test failed. Only the lists that have items.
    pub callouts: Vec<List<Sentence>>,
    pub kernels: Vec<Kernels<'a>>,
    pub devices: List<Sentence>,
    pub runtimes: List<Sentence>,
    pub notes: List<Sentence>,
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
        let notes = ledger.notes.iter().map(|note| Sentence::new().prose(note));
        let (failures, other_failures) =
            Group::failures(ledger).into_iter().partition(|group| group.lead().gating);
        Self {
            verdict_line: verdict_line(ledger),
            cost_line: cost_line(ledger),
            grid: Grid::of(ledger),
            differences: differences::lists(&ledger.differences),
            failures,
            other_failures,
            flakes: Group::flakes(ledger),
            problems: problems(ledger),
            advice: ledger.retry_can_help().map(advice),
            callouts: callouts(ledger),
            kernels: ledger.profiles.iter().map(kernels).collect(),
            devices: List { title: "Devices", items: devices(ledger) },
            runtimes: List { title: "Runtime libraries", items: runtimes(ledger) },
            notes: List { title: "Notes", items: notes.collect() },
        }
    }
}

fn advice(retry_can_help: bool) -> &'static str {
    if retry_can_help {
        "Running again can help."
    } else {
        "Running again will not help: the build or the configuration has to change."
    }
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
        by_runner.entry(&shard.id.runner).or_default().insert(Device::describe_all(&shard.devices));
    }
    let mut sentences = Vec::new();
    for (runner, found) in by_runner {
        let found = Vec::from_iter(found).join("; ");
        sentences.push(Sentence::new().runner(runner, None).words(": ").prose(found));
    }
    sentences
}

/// For each runner and library, the suites that loaded it.
fn runtimes(ledger: &Ledger) -> Vec<Sentence> {
    let mut by_library = IndexMap::<(&str, &str), Vec<&str>>::new();
    for OnRunner { runner, found } in &ledger.runtimes {
        by_library.entry((runner, &found.library)).or_default().push(&found.suite);
    }
    let mut sentences = Vec::new();
    for ((runner, library), suites) in by_library {
        let suites = Sentence::names(suites.into_iter(), MOST_SUITES);
        sentences
            .push(suites.words(" on ").runner(runner, None).words(" loaded ").foreign(library));
    }
    sentences
}
