//! What one shard's journal is evidence of.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::account::Account;
use super::attempts::{Doubts, Tried, decide};
use super::context::Context;
use super::findings::OnRunner;
use super::problem::{Problem, ProblemKind};
use super::row::Record;
use crate::journal::{
    Attempt, BadExit, Blame, Journal, Replay, Runtime, Sickness, Trouble, TroubleKind, Unreported,
};
use crate::model::{Cards, Cause, Detail, Listing, Status, TestKey, counted, some_of};
use crate::plan::ShardPlan;

const MOST_NAMED: usize = 5;

/// A planned shard, with the journal that counts for it.
pub struct ShardEvidence<'a> {
    pub plan: &'a ShardPlan,
    pub journal: Option<&'a Journal>,
    superseded: Vec<&'a Journal>,
    pub cards: Cards,
    pub counted: Counted<'a>,
    /// Why it was not to start, if it has no journal for that reason.
    pub held_back: Option<String>,
}

/// What is left of a journal once all that is in doubt has been struck out.
#[derive(Default)]
pub struct Counted<'a> {
    /// Sorted by test, since a map of a million lists would take ten times the memory.
    attempts: Vec<&'a Attempt>,
    bad_exits: Vec<&'a BadExit>,
    replays: HashMap<TestKey<&'a str>, Vec<&'a Replay>>,
    blames: HashMap<TestKey<&'a str>, &'a Blame>,
    /// The exits of binaries that always end badly.
    always_bad: Vec<&'a BadExit>,
    pub unreported: Vec<&'a Unreported>,
}

impl<'a> Counted<'a> {
    fn of(journal: &'a Journal) -> Self {
        let facts = &journal.facts;
        let mut doubts = HashMap::<u32, Doubts>::new();
        for sickness in facts.retirements.iter().chain(&facts.recoveries) {
            for &process in &sickness.void {
                doubts.entry(process).or_default().device_was_sick = true;
            }
        }
        for end in facts.ends.iter().filter(|end| end.hid_a_skip) {
            doubts.entry(end.process).or_default().hid_a_skip = true;
        }
        let doubts_of = |process| doubts.get(&process).copied().unwrap_or_default();
        let culprits: HashSet<_> = facts.retirements.iter().filter_map(Sickness::culprit).collect();

        let mut attempts = Vec::from_iter(&facts.attempts);
        attempts.retain(|attempt| {
            let is_culprit = culprits.contains(&attempt.key());
            !doubts_of(attempt.process).strike(Tried::of(attempt), is_culprit)
        });
        attempts.sort_by_key(|attempt| attempt.key());
        let bad_exits =
            facts.bad_exits.iter().filter(|exit| !doubts_of(exit.process).device_was_sick);
        let (always_bad, bad_exits) = bad_exits.partition(|exit| exit.always);
        let blames = facts.blames.iter().map(|blame| (blame.test.borrowed(), blame)).collect();
        let mut unreported = Vec::from_iter(&facts.unreported);
        unreported.retain(|death| !doubts_of(death.process).device_was_sick);
        let mut replays = HashMap::<_, Vec<&Replay>>::new();
        for replay in &facts.replays {
            if !doubts_of(replay.process).device_was_sick {
                replays.entry(replay.test.borrowed()).or_default().push(replay);
            }
        }
        Self { attempts, bad_exits, replays, blames, always_bad, unreported }
    }

    /// Each test's attempts, in order.
    pub fn by_test(&self) -> impl Iterator<Item = &[&'a Attempt]> {
        self.attempts.chunk_by(|a, b| a.key() == b.key())
    }

    fn always_ends_badly(&self, suite: &str, binary: &str) -> bool {
        self.always_bad.iter().any(|exit| exit.suite == suite && exit.binary == binary)
    }

    /// `None` for a test with no attempt that counts.
    pub fn record<'s>(&'s self, key: TestKey<&'s str>) -> Option<Record<'s>> {
        let from_first = &self.attempts[self.attempts.partition_point(|other| other.key() < key)..];
        let count = from_first.iter().take_while(|attempt| attempt.key() == key).count();
        if count == 0 {
            return None;
        }
        Some(Record {
            attempts: &from_first[..count],
            replays: self.replays.get(&key).map_or(&[], Vec::as_slice),
            blame: self.blames.get(&key).copied(),
            binary_is_to_blame: self.always_ends_badly(key.suite, key.binary),
        })
    }

    /// Each once. What is said of a whole binary stands for what is said of its processes.
    fn bad_exits(&self) -> Vec<&'a BadExit> {
        let single = self.bad_exits.iter();
        let single = single.filter(|exit| !self.always_ends_badly(&exit.suite, &exit.binary));
        // A failure is told at once, and again with its output when the process has ended.
        let mut latest = IndexMap::new();
        for &exit in self.always_bad.iter().chain(single) {
            latest.insert((&exit.suite, &exit.detail.message), exit);
        }
        latest.into_values().collect()
    }
}

impl<'a> ShardEvidence<'a> {
    pub fn new(plan: &'a ShardPlan, journals: &'a [Journal]) -> Self {
        let mut superseded: Vec<_> =
            journals.iter().filter(|journal| journal.header.job == plan.job).collect();
        let journal = superseded.pop();
        let mut cards = Cards::of(journal.map_or(&[], |journal| &journal.session.devices));
        // Earlier releases took a target for the whole machine's if any of its GPUs had it.
        if journal.is_some_and(|journal| journal.header.format < 3) {
            cards.kinds.clear();
        }
        // A machine that was not fit to start is no reason to leave a test out.
        let started = journal.filter(|journal| journal.session.scheduled);
        cards.count = started.map(|journal| journal.facts.device_count);
        let counted = journal.map(Counted::of).unwrap_or_default();
        Self { plan, journal, superseded, cards, counted, held_back: None }
    }

    fn troubles(&self) -> Vec<&'a Trouble> {
        let Some(journal) = self.journal else { return Vec::new() };
        let lasting = journal.past_troubles.iter().filter(|past| past.kind.is_about_results());
        lasting.chain(&journal.session.troubles).collect()
    }

    pub fn listings(&self, suite: &str) -> impl Iterator<Item = &'a Arc<Listing>> {
        let all = self.journal.into_iter().flat_map(|journal| &journal.session.listings);
        all.filter(move |listing| listing.suite == suite)
    }

    pub fn runtimes(&self) -> impl Iterator<Item = OnRunner<Runtime>> {
        let loaded = self.journal.into_iter().flat_map(|journal| &journal.facts.runtimes);
        loaded.map(|found| OnRunner { runner: self.plan.job.runner.clone(), found: found.clone() })
    }

    /// Whether it listed every binary of a suite, so that a test it lacks is truly absent.
    pub fn listed_all(&self, suite: &str) -> bool {
        let kept_from_listing = |trouble: &&Trouble| {
            !trouble.kind.is_about_results() && trouble.suite.as_deref() == Some(suite)
        };
        self.journal.is_some_and(|journal| journal.session.scheduled)
            && !self.troubles().iter().any(kept_from_listing)
    }

    /// Why a suite was never begun, where that is no accident of the machine's.
    pub fn why_not_begun(&self, suite: &str) -> Option<&str> {
        let Some(journal) = self.journal else { return self.held_back.as_deref() };
        let is_its_setup = |trouble: &Trouble| {
            trouble.kind == TroubleKind::Setup && trouble.suite.as_deref() == Some(suite)
        };
        journal.session.troubles.iter().any(is_its_setup).then_some("its suite's `setup` failed")
    }

    /// What kept a suite's tests in this shard from having a result, if anything is known to have.
    pub fn obstacle(&self, suite: &str) -> Option<&str> {
        if let Some(why) = self.why_not_begun(suite) {
            return Some(why);
        }
        let Some(journal) = self.journal else { return Some("its shard left no results") };
        let had = |kind| journal.session.troubles.iter().any(|trouble| trouble.kind == kind);
        if let Some(reason) = &journal.session.stopped {
            Some(reason)
        } else if !journal.session.finished {
            Some("its shard did not finish")
        } else if had(TroubleKind::Machine) {
            Some("the machine could not run it")
        } else if had(TroubleKind::Binary) {
            Some("a binary is missing or cannot list")
        } else {
            None
        }
    }

    pub fn why_no_result(&self, suite: &str) -> &str {
        self.obstacle(suite).unwrap_or("its shard has no result for it")
    }

    /// What is wrong with the shard itself, and what is worth telling of it.
    pub fn account(&self, context: &Context) -> Account {
        let job = &self.plan.job;
        let mut account = Account::default();
        let Some(journal) = self.journal else {
            if self.held_back.is_none() {
                let message = format!("{job} is missing: it left no results");
                let problem = context.problem(ProblemKind::MissingShard, message);
                account.problems.push(Problem { lost_shard: Some(job.clone()), ..problem });
            }
            return account;
        };
        if let Some(how) = self.how_unfinished(journal) {
            let message = format!("{job} is unfinished: {how}");
            account.problems.push(context.problem(ProblemKind::Unfinished, message));
        }
        for trouble in self.troubles() {
            account.problems.push(self.problem_of_trouble(trouble, context));
        }
        for exit in self.counted.bad_exits() {
            account.problems.push(self.problem_of_bad_exit(exit, journal, context));
        }
        let mut notes: IndexSet<String> = journal.session.notes.iter().cloned().collect();
        notes.extend(self.superseded.iter().filter_map(|earlier| earlier_failures(earlier)));
        account.notes = notes.iter().map(|note| format!("{job}: {note}")).collect();
        account
    }

    fn how_unfinished(&self, journal: &Journal) -> Option<String> {
        if let Some(line) = journal.damaged_line {
            return Some(format!("line {line} of its journal is damaged"));
        }
        if !journal.session.finished {
            return Some("its job was killed, or its disk filled".to_owned());
        }
        let reason = journal.session.stopped.as_ref()?;
        let last_attempts = self.counted.by_test().filter_map(|attempts| attempts.last());
        let cut_off = last_attempts.filter(|last| Tried::of(last).cause == Some(Cause::Stopped));
        let cut_off: Vec<String> = cut_off.map(|attempt| attempt.key().title()).collect();
        if cut_off.is_empty() {
            return Some(reason.clone());
        }
        Some(format!("{reason}, which cut off {}", some_of(&cut_off, MOST_NAMED)))
    }

    fn problem_of_bad_exit(&self, exit: &BadExit, journal: &Journal, context: &Context) -> Problem {
        let end = journal.facts.ends.iter().find(|end| end.process == exit.process);
        let place = match end.map_or(&[][..], |end| &end.devices) {
            [] => self.plan.job.to_string(),
            [device] => format!("{}, GPU {device}", self.plan.job),
            devices => format!("{}, GPUs {}", self.plan.job, devices.join(",")),
        };
        let mut message =
            format!("{place}: {}", exit.detail.message.as_deref().unwrap_or_default());
        let Detail { output, clue, limit, .. } = &exit.detail;
        message.extend(clue.as_ref().map(|clue| format!("; `{clue}`")));
        message.extend(limit.as_ref().map(|limit| format!("; the limit is {limit}")));
        Problem {
            output: output.clone(),
            suite: Some(exit.suite.clone()),
            binary: Some(exit.binary.clone()),
            ..context.problem(ProblemKind::BadExit, message)
        }
    }

    fn problem_of_trouble(&self, trouble: &Trouble, context: &Context) -> Problem {
        let kind = match trouble.kind {
            TroubleKind::Machine | TroubleKind::Driver => ProblemKind::Machine,
            TroubleKind::Setup => ProblemKind::Setup,
            TroubleKind::Binary => ProblemKind::Binary,
            TroubleKind::Profile => ProblemKind::Profile,
        };
        let (job, message) = (&self.plan.job, &trouble.message);
        let message = match &trouble.suite {
            Some(suite) => format!("{job}, suite {suite}: {message}"),
            None => format!("{job}: {message}"),
        };
        Problem {
            output: trouble.output.clone(),
            suite: trouble.suite.clone(),
            ..context.problem(kind, message)
        }
    }
}

/// A re-run must not make a failure vanish without trace.
fn earlier_failures(journal: &Journal) -> Option<String> {
    let earlier = Counted::of(journal);
    let mut names: Vec<String> =
        earlier.bad_exits().iter().map(|exit| exit.binary.clone()).collect();
    for attempts in earlier.by_test() {
        let tried: Vec<Tried> = attempts.iter().map(|attempt| Tried::of(attempt)).collect();
        let went_wrong = |status: Status| status.is_failure() || status == Status::Flaky;
        if decide(&tried).is_some_and(|decided| went_wrong(decided.status)) {
            names.push(attempts[0].key().title());
        }
    }
    if names.is_empty() {
        return None;
    }
    names.sort_unstable();
    let failures = counted(names.len(), "failure");
    Some(format!(
        "attempt {} had {failures}: {}",
        journal.header.attempt,
        some_of(&names, MOST_NAMED)
    ))
}
