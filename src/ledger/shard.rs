//! What one shard's journal is evidence of.

use indexmap::IndexSet;

use super::context::Context;
use super::findings::OnRunner;
use super::problem::{Problem, ProblemKind};
use crate::gate::{self, Discrepancy, Evidence, Unconfirmed};
use crate::journal::attempts::{Tried, decide};
use crate::journal::{BadExit, Journal, Runtime, Trouble, TroubleKind};
use crate::model::{Cards, Cause, Detail, NodeList, Status, counted, some_of};
use crate::plan::ShardPlan;

const MOST_NAMED: usize = 5;

/// A planned shard, with the journal that counts for it.
pub struct ShardEvidence<'a> {
    pub plan: &'a ShardPlan,
    pub journal: Option<&'a Journal>,
    pub evidence: &'a Evidence<'a>,
    checked: &'a gate::Shard<'a>,
    superseded: Vec<&'a Journal>,
    /// Why it was not to start, if it has no journal for that reason.
    pub held_back: Option<String>,
}

impl<'a> ShardEvidence<'a> {
    pub fn new(plan: &'a ShardPlan, checked: &'a gate::Shard<'a>, journals: &'a [Journal]) -> Self {
        let mut superseded =
            Vec::from_iter(journals.iter().filter(|journal| journal.header.id == plan.id));
        superseded.pop();
        let gate::Shard { journal, evidence, .. } = checked;
        Self { plan, journal: *journal, evidence, checked, superseded, held_back: None }
    }

    pub fn cards(&self) -> &'a Cards {
        self.journal.map_or(Cards::UNKNOWN, |journal| &journal.cards)
    }

    /// With the names of their binaries.
    pub fn lists_of(&self, suite: &str) -> impl Iterator<Item = (&'a str, &'a NodeList)> {
        self.journal.into_iter().flat_map(move |journal| journal.session.lists_of(suite))
    }

    pub fn runtimes(&self) -> impl Iterator<Item = OnRunner<Runtime>> {
        let loaded = self.journal.into_iter().flat_map(|journal| &journal.facts.runtimes);
        loaded.map(|found| OnRunner { runner: self.plan.id.runner.clone(), found: found.clone() })
    }

    pub fn listed_all(&self, suite: &str) -> bool {
        self.checked.listed_all(suite)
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

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let own = self.journal.into_iter().flat_map(|journal| journal.session.notes.clone());
        let mut notes: IndexSet<String> = own.collect();
        notes.extend(self.superseded.iter().filter_map(|earlier| earlier_failures(earlier)));
        notes.into_iter().map(|note| format!("{}: {note}", self.plan.id))
    }

    /// `None` if it was held back, since one problem tells of all those.
    pub fn missing(&self, context: &Context) -> Option<Problem> {
        if self.held_back.is_some() {
            return None;
        }
        let job = &self.plan.id;
        let message = format!("{job} is missing: it left no results");
        let problem = context.problem(ProblemKind::MissingShard, message);
        Some(Problem { lost_shard: Some(job.clone()), ..problem })
    }

    pub fn unfinished(&self, context: &Context) -> Problem {
        let how = self.how_unfinished().unwrap_or_default();
        context.problem(ProblemKind::Unfinished, format!("{} is unfinished: {how}", self.plan.id))
    }

    pub fn problem_of_discrepancy(&self, what: &Discrepancy, context: &Context) -> Problem {
        let what = match what {
            Discrepancy::NothingListed { suite } => format!("it lists nothing for suite {suite}"),
            Discrepancy::TestsWithoutNodes { binary } => {
                format!("it does not say what became of each test of {binary}")
            }
            Discrepancy::NodesInNoShard { binary } => {
                format!("it gives tests of {binary} to a shard that was not planned")
            }
            Discrepancy::BadEndWithoutCause { process } => {
                format!("process {process} ended badly, and it does not say how")
            }
            Discrepancy::Count { scheduled, selected } => {
                let scheduled = counted(scheduled.unwrap_or_default(), "test");
                format!("it scheduled {scheduled}, and selected {selected}")
            }
            Discrepancy::StrayAttempt(test) => {
                format!("it has a result for {}, which it did not select", test.title())
            }
            Discrepancy::Twins(test) => format!("it selected {} twice", test.title()),
            Discrepancy::Unconfirmed(test, why) => {
                let why = match why {
                    Unconfirmed::ProcessEnd => "its process was not seen to end well",
                    Unconfirmed::TooFewRuns => "it ran fewer times than was planned",
                    Unconfirmed::Probe => "no good probe followed its skip",
                    Unconfirmed::SkipAfterAnotherTest => "it skipped only after another test",
                    Unconfirmed::SkipBesideANeighbour => {
                        "it skipped, and never had a GPU to itself"
                    }
                    Unconfirmed::SkipWithFewerGpus => "it skipped, and never had every GPU",
                };
                format!("the result of {} does not count, as {why}", test.title())
            }
        };
        let message = format!("the journal of {} does not add up: {what}", self.plan.id);
        context.problem(ProblemKind::Journal, message)
    }

    fn how_unfinished(&self) -> Option<String> {
        let journal = self.journal?;
        if let Some(line) = journal.damaged_line {
            return Some(format!("line {line} of its journal is damaged"));
        }
        if !journal.session.finished {
            return Some("its job was killed, or its disk filled".to_owned());
        }
        let reason = journal.session.stopped.as_ref()?;
        let last_attempts = self.evidence.by_test().filter_map(|attempts| attempts.last());
        let cut_off = last_attempts.filter(|last| Tried::of(last).cause == Some(Cause::Stopped));
        let cut_off: Vec<String> = cut_off.map(|attempt| attempt.key().title()).collect();
        if cut_off.is_empty() {
            return Some(reason.clone());
        }
        Some(format!("{reason}, which cut off {}", some_of(&cut_off, MOST_NAMED)))
    }

    pub fn problem_of_bad_exit(&self, exit: &BadExit, context: &Context) -> Problem {
        let mut ends = self.journal.into_iter().flat_map(|journal| &journal.facts.ends);
        let end = ends.find(|end| end.process == exit.process);
        let place = match end.map_or(&[][..], |end| &end.devices) {
            [] => self.plan.id.to_string(),
            [device] => format!("{}, GPU {device}", self.plan.id),
            devices => format!("{}, GPUs {}", self.plan.id, devices.join(",")),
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

    pub fn problem_of_trouble(&self, trouble: &Trouble, context: &Context) -> Problem {
        let kind = match trouble.kind {
            TroubleKind::Machine | TroubleKind::Driver => ProblemKind::Machine,
            TroubleKind::Setup => ProblemKind::Setup,
            TroubleKind::Binary => ProblemKind::Binary,
            TroubleKind::Profile => ProblemKind::Profile,
        };
        let mut job = self.plan.id.to_string();
        let host = self.journal.map_or("", |journal| &journal.session.host);
        if kind == ProblemKind::Machine && !host.is_empty() {
            job += &format!(" on {host}");
        }
        let message = &trouble.message;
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
    let earlier = Evidence::of(journal);
    let mut names: Vec<String> = earlier.bad_exits().map(|exit| exit.binary.clone()).collect();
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
