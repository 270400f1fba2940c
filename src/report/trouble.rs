//! Problems by topic, and the tests that neither passed nor failed. A cause is told once, with a count.

use indexmap::{IndexMap, IndexSet};

use super::figures::figure_of;
use super::sentence::{List, Sentence, with_items};
use crate::ledger::{Ledger, Problem, ProblemKind, Row};
use crate::model::{ShardId, Status};

const MOST_SHARDS: usize = 24;
const MOST_TESTS: usize = 3;
const MOST_RUNNERS: usize = 8;

pub struct Trouble<'a> {
    pub sentence: Sentence,
    pub gating: bool,
    pub output: Option<&'a str>,
}

pub fn problems(ledger: &Ledger) -> Vec<List<Trouble<'_>>> {
    let mut failing = List { title: "Also failing the run", items: Vec::new() };
    let mut infrastructure = List { title: "Infrastructure trouble", items: lost_shards(ledger) };
    let mut missing = List { title: "Tests that did not run", items: Vec::new() };
    for problem in &ledger.problems {
        use ProblemKind::*;
        let topic = match problem.kind {
            MissingShard => continue,
            BadExit | Flaky | Slowdown | Unexpected => &mut failing,
            NotRun | HeldBack | Absent | NothingPassed => &mut missing,
            NoPlan | Job | Unfinished | Machine | Setup | Binary | Profile | ListingsDiffer
            | Journal => &mut infrastructure,
        };
        let sentence = Sentence::new().prose(&problem.message);
        topic.items.push(Trouble::new(sentence, problem.gating, problem.output.as_deref()));
    }
    let mut topics = with_items([failing, infrastructure, missing]);
    for topic in &mut topics {
        topic.items.sort_by_key(|trouble| !trouble.gating);
    }
    topics
}

impl<'a> Trouble<'a> {
    fn new(sentence: Sentence, gating: bool, output: Option<&'a str>) -> Self {
        let sentence = if gating { sentence } else { sentence.words(" (not required)") };
        Self { sentence, gating, output }
    }
}

/// One for each runner.
fn lost_shards(ledger: &Ledger) -> Vec<Trouble<'_>> {
    let mut by_runner = IndexMap::<(&str, bool), Vec<&ShardId>>::new();
    for Problem { lost_shard, gating, .. } in &ledger.problems {
        if let Some(shard) = lost_shard {
            by_runner.entry((&shard.runner, *gating)).or_default().push(shard);
        }
    }
    let mut troubles = Vec::new();
    for ((runner, gating), shards) in by_runner {
        let mut sentence = Sentence::new().runner(runner, Some(shards[0].clone())).words(" ");
        sentence = sentence.then(Sentence::some_of(
            shards.iter().map(|&shard| shard_of_a_runner(shard)),
            MOST_SHARDS,
        ));
        sentence = sentence.words(match shards.len() {
            1 => " is missing: it left no results",
            _ => " are missing: they left no results",
        });
        let tests = ledger.rows.iter().filter(|row| was_lost(row, &shards)).count();
        if tests > 0 {
            sentence = sentence.words(format!(", so {} did not run", figure_of(tests, "test")));
        }
        troubles.push(Trouble::new(sentence, gating, None));
    }
    troubles
}

fn shard_of_a_runner(ShardId { name, shard, .. }: &ShardId) -> Sentence {
    match name {
        Some(job) => Sentence::new().words("job ").foreign(job).words(format!(" shard {shard}")),
        None => Sentence::new().words(format!("shard {shard}")),
    }
}

fn was_lost(row: &Row, lost: &[&ShardId]) -> bool {
    row.status == Status::NotRun && lost.iter().any(|shard| row.is_of(shard))
}

/// One for each reason, the commonest first. Those of a lost shard have been told with it.
pub fn not_passed(ledger: &Ledger) -> Vec<Sentence> {
    let lost =
        Vec::from_iter(ledger.problems.iter().filter_map(|problem| problem.lost_shard.as_ref()));
    let is_news = |row: &Row| row.excused.is_none() && !was_lost(row, &lost);
    let mut sentences = Vec::new();
    for status in [Status::NotRun, Status::Absent, Status::Skipped] {
        let mut by_reason = IndexMap::<Option<&str>, Vec<&Row>>::new();
        for row in ledger.rows.iter().filter(|row| row.status == status && is_news(row)) {
            by_reason.entry(row.reason.as_deref()).or_default().push(row);
        }
        by_reason.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        sentences.extend(by_reason.values().map(|rows| with_one_reason(rows)));
    }
    sentences
}

fn with_one_reason(rows: &[&Row]) -> Sentence {
    let tests: IndexSet<&str> = rows.iter().map(|row| &*row.name).collect();
    let runners: IndexSet<&str> = rows.iter().map(|row| &*row.runner).collect();
    let Row { status, reason, .. } = rows[0];
    let mut sentence = Sentence::new()
        .words(format!("{} {} on ", figure_of(tests.len(), "test"), status.as_a_verb()))
        .then(Sentence::names(runners.into_iter(), MOST_RUNNERS));
    sentence = match (reason.as_deref(), status) {
        (None, _) => sentence,
        (Some(reason), Status::Skipped) => sentence.words(": ").foreign(reason),
        (Some(reason), _) => sentence.words(": ").prose(reason),
    };
    sentence.words(" (").then(Sentence::names(tests.into_iter(), MOST_TESTS)).words(")")
}
