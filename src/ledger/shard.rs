//! What one shard's journal says of the shard itself.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::{Context, Ledger, Problem, ProblemKind, RunnerProfile, RunnerSlowdown};
use crate::journal::{Attempt, Journal, TroubleKind};
use crate::model::{Arch, Device, Outcome, Shard, SlowdownPolicy, counted, portable};
use crate::plan::ShardPlan;
use crate::profile::Summary;
use crate::profile::slowdown::TRUSTED_RUNS;

#[derive(Debug, Serialize)]
pub struct ShardRun {
    pub runner: String,
    pub shard: Shard,
    /// The rest is known only where there is a journal.
    pub folder: Option<String>,
    pub attempt: Option<u32>,
    /// Milliseconds since 1970.
    pub started: Option<u64>,
    pub duration_s: f64,
    pub devices: Vec<Device>,
    /// By suite, the time that one shared process of each binary took to start.
    pub startup_s: BTreeMap<String, f64>,
    /// Each process, for a timeline.
    #[serde(skip)]
    pub spans: Vec<Span>,
}

#[derive(Debug, Serialize)]
pub struct Span {
    pub worker: u32,
    pub at_s: f64,
    pub end_s: f64,
    /// The test if it ran alone, or else the binary.
    pub label: String,
    pub tests: usize,
    pub failed: bool,
}

/// A planned shard, with the journal that counts for it.
pub(super) struct Source<'a> {
    pub plan: &'a ShardPlan,
    pub journal: Option<&'a Journal>,
    superseded: Vec<&'a Journal>,
    pub cards: Vec<Arch>,
    pub attempts: HashMap<(&'a str, &'a str, &'a str), Vec<&'a Attempt>>,
}

impl<'a> Source<'a> {
    pub fn new(plan: &'a ShardPlan, journals: &'a [Journal]) -> Self {
        let own = |it: &&Journal| it.header.runner == plan.runner && it.header.shard == plan.shard;
        let mut superseded: Vec<_> = journals.iter().filter(own).collect();
        let journal = superseded.pop();
        Self {
            plan,
            journal,
            superseded,
            cards: journal.map(|it| Device::cards(&it.session.devices)).unwrap_or_default(),
            attempts: journal.map(Journal::attempts_by_test).unwrap_or_default(),
        }
    }

    /// Whether it listed every binary of a suite, so that a test it lacks is truly absent.
    pub fn listed_all(&self, suite: &str) -> bool {
        self.journal.map(|journal| &journal.session).is_some_and(|session| {
            let mut troubles = session.troubles.iter().filter(|it| it.kind == TroubleKind::Binary);
            session.scheduled && !troubles.any(|it| it.suite.as_deref() == Some(suite))
        })
    }

    /// Why a test of this shard could have no result.
    pub fn excuse(&self) -> String {
        let Some(session) = self.journal.map(|journal| &journal.session) else {
            return "its shard left no results".to_owned();
        };
        let troubled = |kind| session.troubles.iter().any(|trouble| trouble.kind == kind);
        match &session.stopped {
            Some(reason) => reason.clone(),
            None if !session.finished => "its shard did not finish".to_owned(),
            None if troubled(TroubleKind::Machine) => "the machine could not run it".to_owned(),
            None if troubled(TroubleKind::Binary) => {
                "a binary is missing or cannot list".to_owned()
            }
            None => "its shard has no result for it".to_owned(),
        }
    }

    pub fn account(&self, context: &Context, ledger: &mut Ledger) {
        let (runner, shard) = (&self.plan.runner, self.plan.shard);
        let label = format!("{runner} shard {shard}");
        ledger.shards.push(self.summary());
        let mut problem = |kind, message: String| ledger.problems.push(Problem::new(kind, message));
        let Some(journal) = self.journal else {
            return problem(
                ProblemKind::MissingShard,
                format!("{label} is missing: it left no results"),
            );
        };
        let session = &journal.session;
        if !session.finished {
            let how = "its job was killed, or its disk filled";
            problem(ProblemKind::Unfinished, format!("{label} is unfinished: {how}"));
        }
        if let Some(reason) = &session.stopped {
            problem(ProblemKind::Unfinished, format!("{label} is unfinished: {reason}"));
        }
        for trouble in &session.troubles {
            let kind = match trouble.kind {
                TroubleKind::Machine => ProblemKind::Machine,
                TroubleKind::Binary => ProblemKind::Binary,
                TroubleKind::Profile => ProblemKind::Profile,
            };
            let suite = trouble.suite.as_ref().map(|suite| format!(", suite {suite}"));
            problem(kind, format!("{label}{}: {}", suite.unwrap_or_default(), trouble.message));
        }
        for exit in &journal.bad_exits {
            let message =
                format!("{label}: {}", exit.detail.message.as_deref().unwrap_or_default());
            let output = exit.detail.output.clone();
            ledger.problems.push(Problem { output, ..Problem::new(ProblemKind::BadExit, message) });
        }

        let retired = journal
            .retirements
            .iter()
            .map(|it| format!("{} was retired: {}", it.device, it.reason));
        let notes = retired.chain(session.notes.iter().cloned());
        let notes = notes.chain(self.superseded.iter().filter_map(|it| earlier_failures(it)));
        ledger.notes.extend(notes.map(|note| format!("{label}: {note}")));
        self.account_for_speed(journal, context, ledger);
    }

    fn account_for_speed(&self, journal: &Journal, context: &Context, ledger: &mut Ledger) {
        let runner = &self.plan.runner;
        // Of a test that ran more than once, only the last profile counts.
        let last = |all: &Vec<&'a Attempt>| all.iter().rev().find_map(|it| it.profile.as_deref());
        for profile in self.attempts.values().filter_map(last) {
            if ledger.profiles.last().is_none_or(|last| last.runner != *runner) {
                ledger
                    .profiles
                    .push(RunnerProfile { runner: runner.clone(), summary: Summary::default() });
            }
            if let Some(own) = ledger.profiles.last_mut() {
                own.summary.absorb(profile);
            }
        }
        for slowdown in &journal.slowdowns {
            let suite = context.runner.suites.iter().find(|suite| suite.name == slowdown.suite);
            let settings = suite.map(|it| it.settings_for(&context.runner.runner, &self.cards));
            if settings.and_then(|settings| settings.slowdown) == Some(SlowdownPolicy::Fail) {
                let (name, percent) = (&slowdown.name, slowdown.change * 100.0);
                let what = format!("{name} is {percent:.0}% slower on {runner}");
                match slowdown.baseline_runs {
                    TRUSTED_RUNS.. => ledger.problems.push(Problem::new(ProblemKind::Slowdown, what)),
                    runs => ledger.notes.push(format!(
                        "{what}; `slowdown: fail` only warns until the baseline has {TRUSTED_RUNS} runs, and it has {runs}"
                    )),
                }
            }
            ledger
                .slowdowns
                .push(RunnerSlowdown { runner: runner.clone(), slowdown: slowdown.clone() });
        }
    }

    fn summary(&self) -> ShardRun {
        let attempts = || self.journal.into_iter().flat_map(|journal| &journal.attempts);
        let mut spans = BTreeMap::<u32, Span>::new();
        let mut startups = BTreeMap::new();
        for attempt in attempts() {
            let span = spans.entry(attempt.process).or_insert_with(|| Span {
                worker: attempt.worker,
                at_s: attempt.at_s - attempt.startup_s.unwrap_or_default(),
                end_s: 0.0,
                label: if attempt.alone { &attempt.name } else { &attempt.binary }.clone(),
                tests: 0,
                failed: false,
            });
            span.end_s = span.end_s.max(attempt.at_s + attempt.duration_s);
            span.tests += 1;
            span.failed |= attempt.outcome.is_failure();
            if let Some(startup) = attempt.startup_s {
                startups.entry((&attempt.suite, &attempt.binary)).or_insert(startup);
            }
        }
        let mut startup_s = BTreeMap::<String, f64>::new();
        for ((suite, _), startup) in startups {
            *startup_s.entry(suite.clone()).or_default() += startup;
        }
        ShardRun {
            runner: self.plan.runner.clone(),
            shard: self.plan.shard,
            folder: self.journal.map(|journal| portable(&journal.folder)),
            attempt: self.journal.map(|journal| journal.header.attempt),
            started: self.journal.map(|journal| journal.header.time),
            duration_s: spans.values().map(|span| span.end_s).fold(0.0, f64::max),
            devices: self
                .journal
                .map(|journal| journal.session.devices.clone())
                .unwrap_or_default(),
            startup_s,
            spans: spans.into_values().collect(),
        }
    }
}

/// A re-run must not make a failure vanish without trace.
fn earlier_failures(journal: &Journal) -> Option<String> {
    const NAMED: usize = 5;
    let failed = |all: &Vec<&Attempt>| {
        let decisive =
            all.iter().rfind(|it| it.outcome.is_failure() || it.outcome == Outcome::Passed);
        decisive.is_some_and(|attempt| attempt.outcome.is_failure())
    };
    let by_test = journal.attempts_by_test();
    let tests = by_test.iter().filter(|(_, all)| failed(all)).map(|(&(_, _, name), _)| name);
    let mut names: Vec<&str> =
        tests.chain(journal.bad_exits.iter().map(|it| &*it.binary)).collect();
    names.sort_unstable();
    let (count, more) = (names.len(), if names.len() > NAMED { ", …" } else { "" });
    names.truncate(NAMED);
    let attempt = journal.header.attempt;
    (count > 0).then(|| {
        format!("attempt {attempt} had {}: {}{more}", counted(count, "failure"), names.join(", "))
    })
}
