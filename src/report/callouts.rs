//! What deserves a look though no test failed for it.

use indexmap::IndexMap;

use super::choice;
use super::figures::{figure_of, measurement, seconds};
use super::sentence::{List, Sentence, with_items};
use crate::journal::{Slowdown, Unmeasured};
use crate::ledger::{Doubled, Ledger, OnRunner, Row, Vanished};
use crate::model::{Location, Metric, Outcome, Status, counted};

const MOST_RUNNERS: usize = 8;

pub fn callouts(ledger: &Ledger) -> Vec<List<Sentence>> {
    let mut doubled = Vec::from_iter(&ledger.doubled);
    doubled.sort_by(|a, b| (b.duration_s - b.usual_s).total_cmp(&(a.duration_s - a.usual_s)));
    with_items([
        List { title: "Rates of failure", items: rates(ledger) },
        List { title: "Slowdowns", items: ledger.slowdowns.iter().map(slowdown).collect() },
        List {
            title: "Tests that took twice as long as usual, or more",
            items: doubled.into_iter().map(took_longer).collect(),
        },
        List {
            title: "Measured on the base branch, and not here",
            items: ledger.unmeasured.iter().map(unmeasured).collect(),
        },
        List { title: "Quarantined tests that pass again", items: recovered(ledger) },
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

/// Under `--repeat`, the highest first.
fn rates(ledger: &Ledger) -> Vec<Sentence> {
    let Some(repeats) = ledger.policy.repeats else { return Vec::new() };
    let mut rated =
        Vec::from_iter(ledger.rows.iter().filter_map(|row| Some((row.failure_rate?, row))));
    rated.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut sentences = Vec::new();
    let runs_of = |row: &Row| row.attempts.iter().filter(|outcome| outcome.is_a_run()).count();
    let is_steady = |row: &Row| row.status == Status::Passed && runs_of(row) >= repeats as usize;
    for (rate, row) in rated.iter().filter(|(_, row)| !is_steady(row)) {
        let failures = row.attempts.iter().filter(|outcome| outcome.is_failure()).count();
        let runs = counted(runs_of(row), "run");
        let mut words = format!(" failed {failures} of {runs} ({:.0}%)", rate * 100.0);
        if runs_of(row) < repeats as usize {
            words += &format!("; it skipped or did not run in the rest of the {repeats}");
        }
        sentences.push(Sentence::new().foreign(row.title()).words(words));
    }
    let steady = rated.iter().filter(|(_, row)| is_steady(row)).count();
    if steady > 0 {
        let tests = figure_of(steady, "test");
        let runs = counted(repeats as usize, "run");
        sentences.push(Sentence::new().words(format!("{tests} failed 0 of {runs} (0%)")));
    }
    sentences
}

fn took_longer(test: &Doubled) -> Sentence {
    let [now, usual, fastest, slowest] =
        [test.duration_s, test.usual_s, test.fastest_s, test.slowest_s].map(seconds);
    let spread = match test.runs {
        1 => "in its one recorded pass".to_owned(),
        runs => format!("({fastest} to {slowest} in its last {runs} passes)"),
    };
    let sentence = Sentence::new().foreign(&test.name).words(" on ").runner(&test.runner, None);
    sentence.words(format!(": {now} against {usual} {spread}"))
}

/// Each once, with the line that quarantines it.
fn recovered(ledger: &Ledger) -> Vec<Sentence> {
    let mut by_test = IndexMap::<(String, &Location), Vec<&str>>::new();
    for row in ledger.rows.iter().filter(|row| row.status == Status::Passed) {
        if let Some(item) = &row.quarantine {
            by_test.entry((row.title(), &item.location)).or_default().push(&row.runner);
        }
    }
    let mut sentences = Vec::new();
    for ((test, line), runners) in by_test {
        let runners = Sentence::names(runners.into_iter(), MOST_RUNNERS);
        let sentence = Sentence::new().foreign(test).words(" passed on ").then(runners);
        sentences.push(sentence.words("; it is quarantined at ").place(line));
    }
    sentences
}

fn metric_on_runner(test: &str, metric: &str, runner: &str) -> Sentence {
    Sentence::new().foreign(test).words(" (").foreign(metric).words(") on ").runner(runner, None)
}

fn slowdown(OnRunner { runner, found }: &OnRunner<Slowdown>) -> Sentence {
    let with_spread = |value, spread: Option<f64>| {
        let sentence = Sentence::new().prose(measurement(value, &found.unit));
        match spread {
            Some(spread) => sentence.words(format!(" ± {:.1}%", spread * 100.0)),
            None => sentence,
        }
    };
    metric_on_runner(&found.name, &found.metric, runner)
        .words(format!(": {:.0}% slower: ", found.change * 100.0))
        .then(with_spread(found.value, found.spread))
        .words(" against ")
        .then(with_spread(
            found.baseline,
            if found.baseline_runs > 1 { found.baseline_spread } else { None },
        ))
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
