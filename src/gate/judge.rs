//! One selected test: its status, whether that is confirmed, and what lets it stand if it is no pass.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Difference, Job, Shard, Suite, expected};
use crate::journal::attempts::{Tried, decide, decide_strictly, pardon};
use crate::journal::{Attempt, Blame, Ending, Journal};
use crate::model::{
    Arch, Cause, Detail, Failure, FlakyPolicy, Identity, Naming, Node, NodeKind, Outcome, Pardon,
    PastFailure, Quarantine, Reason, ReportedCase, Settings, Status, TestKey, Verdict,
    lasting_name,
};

/// Why a failure or a flake may stand in a green run. Nothing waives `not-run`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Waiver {
    /// An audit runs only tests that are expected to fail.
    Audit,
    /// An item of `quarantine` names it on this GPU, and has not expired.
    Quarantine,
    /// It is one case, with the signature that it has on the base branch, under `known-failures: warn`.
    Known,
    /// The runner's expected results have its identity, with its signature.
    Expected,
    /// A flake, where `flaky` is not set, each of whose failures has a pardon.
    Pardoned,
    /// A flake, under `flaky: warn` or `fail-new`.
    FlakesOnlyWarn,
    /// A command, one of whose cases has the same status and is judged in its place.
    JudgedByItsCases,
}

/// Why a pass or a skip does not count yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unconfirmed {
    ProcessEnd,
    /// Under `--repeat`, or in an audit.
    TooFewRuns,
    Probe,
    SkipAfterAnotherTest,
    SkipBesideANeighbour,
    SkipWithFewerGpus,
}

/// One attempt, as it concerns one test or one case of a command.
#[derive(Clone, Copy)]
pub struct Try<'a> {
    pub attempt: &'a Attempt,
    pub tried: Tried,
    pub detail: Option<&'a Detail>,
    pub duration_s: f64,
}

impl Try<'_> {
    /// For a command that reports cases.
    fn failed_outside_its_cases(&self) -> bool {
        let only_its_cases_failed = self.detail.is_some_and(|detail| {
            !detail.fails_by_itself
                && detail.besides.is_empty()
                && detail.cases.iter().any(|case| case.outcome.is_failure())
        });
        self.tried.outcome.is_failure() && !only_its_cases_failed
    }

    fn was_retried_by_its_tool(&self) -> bool {
        self.detail.is_some_and(|detail| detail.earlier_failure.is_some())
    }
}

pub struct Judged<'a> {
    pub status: Status,
    /// Those that count, in order.
    pub tries: Vec<Try<'a>>,
    /// The one that explains the status. `None` if there is none.
    pub deciding: Option<Try<'a>>,
    /// Under `--repeat`, no pass makes up for a failure.
    pub is_repeated: bool,
    pub pardon: Option<Pardon>,
    pub blame: Option<&'a Blame>,
    pub waiver: Option<Waiver>,
    /// `None` for a pass of which nothing else was expected.
    pub identity: Option<Box<Identity>>,
    pub difference: Option<Box<Difference<'a>>>,
    /// The item that names it, whatever its status.
    pub quarantine: Option<&'a Quarantine>,
    /// Of a command's case, which one it is of several of its name.
    pub ordinal: Option<usize>,
    /// Of a command's case that is `excluded`.
    pub excluded: Option<&'a Reason>,
}

impl<'a> Judged<'a> {
    pub fn verdict(&self) -> Verdict {
        match self.status {
            _ if self.difference.is_some() => Verdict::Failed,
            Status::Passed | Status::Skipped | Status::Excluded => Verdict::Passed,
            Status::NotRun | Status::Absent => Verdict::Incomplete,
            _ if self.waiver.is_some() => Verdict::Passed,
            Status::Failed | Status::Crashed | Status::TimedOut | Status::Flaky => Verdict::Failed,
        }
    }

    /// What it came to, be that a failure or not. `None` if it has no attempt.
    pub fn failure(&self) -> Option<Failure<'a>> {
        let Try { tried, detail, .. } = self.deciding?;
        Some(Failure { status: self.status, cause: tried.cause, detail })
    }
}

/// All that bears on one suite's tests in one shard.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub job: &'a Job<'a>,
    pub shard: &'a Shard<'a>,
    pub journal: &'a Journal,
    pub suite: &'a Suite<'a>,
    pub settings: &'a Settings,
}

impl<'a> Terms<'a> {
    /// With the cases that it reported, if it is a command.
    pub fn judge(
        &self,
        node: Node<'a>,
        attempts: &[&'a Attempt],
    ) -> (Judged<'a>, Vec<(&'a str, Judged<'a>)>) {
        let key = node.key();
        let blame = self.journal.processes.blame(key);
        let mut judged = self.status_of(self.tries_of(key, attempts), blame);
        self.identify(&mut judged, &node.test.name, || Identity::of(node));
        if self.was_only_among_the_failing(&judged) {
            let alone = judged.tries.iter().copied().filter(|each| each.attempt.alone).collect();
            judged = Judged { identity: judged.identity, ..self.status_of(alone, None) };
        }
        self.waive(&mut judged, node, None, node.resolution.kind);

        let cases = self.cases_of(node, &judged.tries);
        let is_red_by_itself =
            judged.waiver.is_none() && judged.tries.iter().any(Try::failed_outside_its_cases);
        let stands_for_it = |(_, case): &(&str, Judged)| {
            case.status == judged.status && !(case.waiver.is_some() && is_red_by_itself)
        };
        if cases.iter().any(stands_for_it) {
            judged.waiver = Some(Waiver::JudgedByItsCases);
        }
        if let Some(lines) = &self.suite.excuses.expected {
            expected::compare(&mut judged, lines, node.test.reports_cases);
        }
        (judged, cases)
    }

    fn identify(&self, judged: &mut Judged, name: &str, identity: impl FnOnce() -> Identity) {
        let lines = self.suite.excuses.expected.as_ref();
        let has_a_line = lines.is_some_and(|lines| !lines.named(name).is_empty());
        if let Some(deciding) = judged.deciding
            && (has_a_line || judged.status != Status::Passed)
        {
            let arch = self.journal.arch_of(deciding.attempt);
            let tier = self.suite.tier.map(str::to_owned);
            judged.identity = Some(Identity { arch, tier, ..identity() }.into());
        }
    }

    /// Tests that are expected to fail share a process only with each other. That company is of our
    /// making, so one that then passes alone has passed.
    fn was_only_among_the_failing(&self, judged: &Judged) -> bool {
        let (Some(lines), Some(test)) = (&self.suite.excuses.expected, &judged.identity) else {
            return false;
        };
        judged.status == Status::Flaky
            && lines.of(test).is_some_and(|line| line.result.status.is_failure())
            && judged.tries.iter().any(|each| each.attempt.alone)
    }

    fn tries_of(&self, key: TestKey<&'a str>, attempts: &[&'a Attempt]) -> Vec<Try<'a>> {
        let of_attempt = |&attempt: &&'a Attempt| {
            let detail = attempt.detail.as_deref();
            let tried = match detail.and_then(|detail| detail.before_exit) {
                // That binary's `BadExit` fails the run, and its tests are not to blame.
                Some(own) if self.shard.evidence.always_ends_badly(key.suite, key.binary) => {
                    Tried::plain(own)
                }
                _ => self.journal.processes.count(key, attempt.process, Tried::of(attempt))?,
            };
            Some(Try { attempt, tried, detail, duration_s: attempt.duration_s })
        };
        attempts.iter().filter_map(of_attempt).collect()
    }

    fn status_of(&self, tries: Vec<Try<'a>>, blame: Option<&'a Blame>) -> Judged<'a> {
        let tried = Vec::from_iter(tries.iter().map(|each| each.tried));
        let is_repeated = self.job.policy.repeats.is_some();
        let decided = if is_repeated { decide_strictly(&tried) } else { decide(&tried) };
        let mut judged = Judged {
            status: decided.as_ref().map_or(Status::NotRun, |decided| decided.status),
            deciding: decided.map(|decided| tries[decided.deciding]),
            tries,
            is_repeated,
            pardon: None,
            blame,
            waiver: None,
            identity: None,
            difference: None,
            quarantine: None,
            ordinal: None,
            excluded: None,
        };
        let retried = judged.tries.iter().copied().find(Try::was_retried_by_its_tool);
        // Only a shared process has the reporter that breaks a test which forks.
        let was_broken_by_our_reporter = blame.is_some_and(|blame| blame.cause == Cause::Reporter)
            && !judged.tries.iter().any(|it| it.tried.outcome.is_failure() && it.attempt.alone);
        match judged.status {
            Status::Flaky if was_broken_by_our_reporter => judged.status = Status::Passed,
            Status::Flaky => judged.pardon = pardon(&tried),
            Status::Passed if retried.is_some() => {
                judged.deciding = retried;
                judged.status = Status::Flaky;
                judged.pardon = Some(Pardon::Retry);
            }
            _ => {}
        }
        judged
    }

    /// The command is what runs and is retried, and each case is judged by its results in those attempts.
    fn cases_of(&self, command: Node<'a>, tries: &[Try<'a>]) -> Vec<(&'a str, Judged<'a>)> {
        // By name, and by which one it is of the cases of that name.
        let mut all = IndexMap::<(&str, usize), (Vec<Try>, &ReportedCase)>::new();
        for (number, &Try { attempt, detail, .. }) in (1..).zip(tries) {
            // `--resume` has made again an attempt that was cut short.
            if attempt.outcome == Outcome::NotRun && number < tries.len() {
                continue;
            }
            let mut ordinals = HashMap::<&str, usize>::new();
            for case in detail.iter().flat_map(|detail| &detail.cases) {
                let ordinal = ordinals.entry(&case.name).or_default();
                *ordinal += 1;
                let (tries, last) = all.entry((&case.name, *ordinal)).or_insert((Vec::new(), case));
                tries.push(Try {
                    attempt,
                    tried: Tried::within(attempt, case.outcome, Some(&case.detail)),
                    detail: Some(&case.detail),
                    duration_s: case.duration_s.unwrap_or_default(),
                });
                *last = case;
            }
        }
        let mut cases = Vec::new();
        for (&(name, ordinal), &(ref tries, reported)) in &all {
            let excluded = reported.excluded.as_ref();
            let tries = if excluded.is_some() { Vec::new() } else { tries.clone() };
            let mut case = Judged { excluded, ..self.status_of(tries, None) };
            case.ordinal = all.contains_key(&(name, 2)).then_some(ordinal);
            if excluded.is_some() {
                case.status = Status::Excluded;
            }
            let variant = case.ordinal.map(|ordinal| ordinal.to_string());
            self.identify(&mut case, name, || Identity {
                suite: self.suite.name.to_owned(),
                binary: command.test.name.to_string(),
                name: lasting_name(name).into_owned(),
                variant,
                ..Identity::default()
            });
            if reported.is_an_entry {
                self.waive(&mut case, command, Some(Naming::Whole(name)), NodeKind::Opaque);
            } else {
                self.waive(&mut case, command, Some(Naming::Case(name)), NodeKind::CaseOfACommand);
            }
            if let Some(lines) = &self.suite.excuses.expected {
                expected::compare(&mut case, lines, false);
            }
            cases.push((name, case));
        }
        cases
    }

    /// For a node, or for the `case` inside it.
    fn waive(&self, judged: &mut Judged<'a>, node: Node, case: Option<Naming>, kind: NodeKind) {
        let Some(deciding) = judged.deciding else { return };
        let excuses = self.suite.excuses;
        if !excuses.quarantine.is_empty() {
            let names = Naming::of(node.test, !self.suite.has_binaries).chain(case);
            let archs = self.archs_of(deciding.attempt);
            judged.quarantine = excuses.quarantine_of(names, self.job.runner, &archs);
        }
        if !judged.status.is_failure() && judged.status != Status::Flaky {
            return;
        }
        let is_known =
            self.settings.excuses_known_failures() && kind.is_a_case() && self.is_known(judged);
        judged.waiver = if !self.job.policy.failures_gate {
            Some(Waiver::Audit)
        } else if judged.quarantine.is_some_and(|item| !item.expired) {
            Some(Waiver::Quarantine)
        } else if is_known {
            Some(Waiver::Known)
        } else if judged.status == Status::Flaky && !judged.is_repeated {
            match self.settings.flaky {
                None => judged.pardon.map(|_| Waiver::Pardoned),
                Some(FlakyPolicy::Warn | FlakyPolicy::FailNew) => Some(Waiver::FlakesOnlyWarn),
                Some(FlakyPolicy::Fail) => None,
            }
        } else {
            None
        };
    }

    fn is_known(&self, judged: &Judged) -> bool {
        let (Some(test), Some(failure)) = (&judged.identity, judged.failure()) else {
            return false;
        };
        let has_checks = failure.detail.is_some_and(|detail| detail.checks.is_some());
        // Without an assertion to compare, any other wrong answer would look the same.
        let is_telling = |past: &PastFailure| {
            has_checks || failure.status != Status::Failed || matches!(past, PastFailure::Rough(_))
        };
        let mut on_base = self.suite.excuses.known.get(&test.name).into_iter().flatten();
        on_base.any(|past| past.is_of(test) && past.is_like(failure) && is_telling(past))
    }

    /// Among unlike GPUs, only those that the attempt had.
    fn archs_of(&self, attempt: &Attempt) -> Vec<Arch> {
        let journal = self.journal;
        if !journal.cards.is_mixed() {
            return journal.cards.archs.clone();
        }
        let own = journal.session.devices.iter().filter(|it| attempt.devices.contains(&it.id));
        own.filter_map(|device| device.arch.clone()).collect()
    }

    /// About the last attempt that passed or skipped, wholly or in part.
    pub fn why_unconfirmed(&self, judged: &Judged) -> Option<Unconfirmed> {
        let last = match judged.status {
            Status::Passed | Status::Skipped | Status::Flaky => {
                judged.tries.iter().rfind(|each| each.tried.outcome.went_well())
            }
            Status::Failed => judged.deciding.as_ref().filter(|it| it.tried.has_skipped_cases),
            _ => None,
        };
        let &Try { attempt, tried, .. } = last?;
        let policy = self.job.policy;
        let passes = judged.tries.iter().filter(|each| each.tried.outcome == Outcome::Passed);
        let ended = judged.tries.iter().filter(|each| each.tried.cause != Some(Cause::Stopped));
        let has_too_few_runs = ended.count() < policy.repeats.unwrap_or(1) as usize
            || judged.status == Status::Passed && passes.count() < policy.passes_needed as usize;
        if has_too_few_runs {
            Some(Unconfirmed::TooFewRuns)
        } else if !attempt.alone
            && self.journal.processes.ending(attempt.process) != Some(Ending::Well)
        {
            Some(Unconfirmed::ProcessEnd)
        } else if !tried.has_a_skip() {
            None
        } else if attempt.skipped_after_a_run {
            Some(Unconfirmed::SkipAfterAnotherTest)
        } else if attempt.crowded {
            Some(Unconfirmed::SkipBesideANeighbour)
        } else if attempt.had_fewer_gpus {
            Some(Unconfirmed::SkipWithFewerGpus)
        } else if !self.was_probed(attempt) {
            Some(Unconfirmed::Probe)
        } else {
            None
        }
    }

    /// A machine without GPUs is probed only if its runner has a `health` command.
    fn was_probed(&self, attempt: &Attempt) -> bool {
        let was_healthy = |device| self.journal.processes.was_probed(attempt.process, device);
        if self.journal.session.devices.is_empty() && self.job.runner.health.is_some() {
            return was_healthy(None);
        }
        attempt.devices.iter().all(|id| was_healthy(Some(id)))
    }
}
