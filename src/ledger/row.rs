//! One test on one runner.

use std::ops::Not;
use std::sync::Arc;

use arcstr::ArcStr;
use serde::Serialize;

use super::attempts::{Decided, Tried, decide, decide_strictly, pardon};
use super::precedent::Precedent;
use crate::journal::{Attempt, Blame, Replay};
use crate::model::{
    Cause, Detail, Excuse, Hardware, JobId, Location, Metric, Outcome, Pardon, PastFailure, Policy,
    Quarantine, Reason, Rule, Shard, Status, Way, counted, title,
};

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub runner: ArcStr,
    /// `None` in the runner's default job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<ArcStr>,
    pub suite: ArcStr,
    /// Unknown for a test that no binary listed.
    pub binary: Option<ArcStr>,
    pub name: ArcStr,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<ArcStr>,
    pub status: Status,
    pub duration_s: Option<f64>,
    /// One line on why it has this status.
    pub reason: Option<ArcStr>,
    pub cause: Option<Cause>,
    /// The earlier test that breaks it.
    pub after: Option<ArcStr>,
    /// Of a flake, why it does not fail the run where `flaky` is not set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pardon: Option<Pardon>,
    /// Of a flake, that it fails the run.
    #[serde(skip)]
    pub is_a_failing_flake: bool,
    pub group: ArcStr,
    pub shard: Option<Shard>,
    /// The ids of the GPUs of the attempt that explains its status.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub devices: Arc<[String]>,
    pub unlisted: bool,
    /// It was not asked for, and was selected because another test comes after it.
    #[serde(skip_serializing_if = "Not::not")]
    pub prerequisite: bool,
    /// Whether its status weighs in the verdict.
    pub gating: bool,
    /// Whether its job does.
    #[serde(skip)]
    pub is_required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excused: Option<Excuse>,
    /// The item that it is in, whatever its status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quarantine: Option<Box<Quarantine>>,
    /// Under `--repeat`, the share of its runs that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_rate: Option<f32>,
    /// The line that lists it, or the one that turns it off.
    #[serde(flatten)]
    pub manifest: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
    pub attempts: Arc<[Outcome]>,
    /// Of the attempt that went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Detail>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<Box<Measurements>>,
    /// What history says of a failure or flake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precedent: Option<Box<Precedent>>,
    /// It is of a command whose cases have rows that tell its status.
    #[serde(skip)]
    pub is_told_by_cases: bool,
    #[serde(skip)]
    pub nature: Nature,
    /// Its statuses on the base branch, oldest first.
    #[serde(skip)]
    pub recent: Arc<[Status]>,
}

/// What a row stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nature {
    Case,
    /// Its binary is the command whose JUnit it is in.
    CaseOfACommand,
    /// A plain command or a whole CTest entry, inside which nothing can be seen.
    Opaque,
    /// An entry, a file or a suite whose tests never became known.
    Container,
}

#[derive(Clone, Debug, Serialize)]
pub struct Measurements {
    pub hardware: Hardware,
    pub metrics: Vec<Metric>,
}

/// What a journal holds about one test.
pub(super) struct Record<'a> {
    /// Those that count, in order.
    pub attempts: &'a [&'a Attempt],
    pub replays: &'a [&'a Replay],
    pub blame: Option<&'a Blame>,
    /// Its binary ends badly whatever it runs, so that is not held against the test.
    pub binary_is_to_blame: bool,
}

impl Row {
    /// Its name, with its variant if it has one.
    pub fn title(&self) -> String {
        title(&self.name, self.variant.as_deref())
    }

    /// `None` for one that was given to no shard.
    pub fn job_id(&self) -> Option<JobId> {
        let (runner, name) = (self.runner.to_string(), self.job.as_ref().map(ArcStr::to_string));
        Some(JobId { runner, name, shard: self.shard? })
    }

    pub fn is_of(&self, job: &JobId) -> bool {
        Some(job.shard) == self.shard
            && job.runner == *self.runner
            && job.name.as_deref() == self.job.as_deref()
    }

    /// Whether it is one case, so that how it failed says which failure that is.
    pub fn is_a_case(&self) -> bool {
        matches!(self.nature, Nature::Case | Nature::CaseOfACommand)
    }

    /// `None` unless it is a failure.
    pub fn way(&self) -> Option<Way> {
        let location = self.failure.as_ref().and_then(|failure| failure.location.as_ref());
        let file = location.map(|location| location.file_name().to_owned());
        let besides = self.failure.as_ref().map(|failure| failure.besides.clone());
        let way = Way {
            status: self.status,
            cause: self.cause,
            file,
            besides: besides.unwrap_or_default(),
        };
        self.status.is_failure().then_some(way)
    }

    /// Of the failures of tests of its name, the one that is its own.
    pub fn own_among<'f>(&self, failures: &'f [PastFailure]) -> Option<&'f Way> {
        let is_own = |past: &&PastFailure| {
            past.variant.as_deref() == self.variant.as_deref()
                && past
                    .binary
                    .as_deref()
                    .is_none_or(|binary| Some(binary) == self.binary.as_deref())
        };
        failures.iter().find(is_own).map(|past| &past.way)
    }

    /// A test with no result yet.
    pub(super) fn new(runner: ArcStr, suite: ArcStr, group: ArcStr, name: ArcStr) -> Self {
        Self {
            runner,
            job: None,
            suite,
            binary: None,
            name,
            variant: None,
            status: Status::NotRun,
            duration_s: None,
            reason: None,
            cause: None,
            after: None,
            pardon: None,
            is_a_failing_flake: false,
            group,
            shard: None,
            devices: Arc::default(),
            unlisted: false,
            prerequisite: false,
            gating: true,
            is_required: true,
            excused: None,
            quarantine: None,
            failure_rate: None,
            manifest: None,
            rule: None,
            attempts: Arc::default(),
            failure: None,
            measured: None,
            precedent: None,
            is_told_by_cases: false,
            nature: Nature::Container,
            recent: Arc::default(),
        }
    }

    pub(super) fn exclude(self, reason: &Reason) -> Self {
        Self {
            rule: Some(reason.rule),
            manifest: reason.location.clone().or(self.manifest.clone()),
            ..self.with(Status::Excluded, reason.to_string())
        }
    }

    pub(super) fn with(self, status: Status, reason: impl Into<ArcStr>) -> Self {
        Self { status, reason: Some(reason.into()), ..self }
    }

    pub(super) fn judge(mut self, record: &Record, policy: Policy) -> Self {
        let tried: Vec<Tried> =
            record.attempts.iter().map(|attempt| record.tried(attempt)).collect();
        let decided =
            if policy.repeats.is_some() { decide_strictly(&tried) } else { decide(&tried) };
        let Some(Decided { status, telling }) = decided else { return self };
        if policy.repeats.is_some() {
            let failures = tried.iter().filter(|tried| tried.outcome.is_failure()).count();
            let runs = tried.iter().filter(|tried| tried.outcome.is_a_run()).count();
            self.failure_rate = (runs > 0).then(|| failures as f32 / runs as f32);
        }
        let attempt = record.attempts[telling];
        self.status = status;
        self.cause = tried[telling].cause;
        self.attempts = tried.iter().map(|tried| tried.outcome).collect();
        self.devices = attempt.devices.clone();
        self.duration_s = match status {
            Status::NotRun => None,
            // The attempt that confirms a hang is given far less time than the hang took.
            Status::TimedOut => record.attempts.iter().map(|each| each.duration_s).reduce(f64::max),
            _ => Some(attempt.duration_s),
        };
        let detail = attempt.detail.as_deref();
        if matches!(status, Status::Passed | Status::Skipped) {
            let own = detail.filter(|detail| detail.before_exit.is_none());
            self.reason = own.and_then(|detail| detail.message.as_deref()).map(one_line);
        } else if let Some(detail) = detail {
            let failure = with_broken_rules(Detail { cases: Vec::new(), ..detail.clone() });
            self.reason = failure.message.as_deref().map(one_line);
            self.failure = Some(failure.into());
        }
        if status == Status::Flaky {
            let last_pass = tried.iter().rposition(|tried| tried.outcome == Outcome::Passed);
            self.duration_s = last_pass.map(|pass| record.attempts[pass].duration_s);
            self.pardon = pardon(&tried);
            self.explain_flake(record.blame, attempt);
        } else if status == Status::Passed
            && let Some(failure) = detail.and_then(|detail| detail.earlier_failure.as_deref())
        {
            self.count_the_tools_retry(failure);
        }
        self
    }

    fn count_the_tools_retry(&mut self, failure: &Detail) {
        self.status = Status::Flaky;
        self.cause = Some(Cause::Unknown);
        self.pardon = Some(Pardon::Retry);
        self.attempts = [Outcome::Failed].iter().chain(&*self.attempts).copied().collect();
        self.reason = failure.message.as_deref().map(one_line);
        self.failure = Some(failure.clone().into());
    }

    fn explain_flake(&mut self, blame: Option<&Blame>, failure: &Attempt) {
        let Some(blame) = blame else {
            self.cause = Some(match self.pardon {
                Some(Pardon::Sharing) if Tried::of(failure).pardon.is_some() => Cause::Neighbour,
                Some(Pardon::Sharing) => Cause::Order,
                _ => Cause::Unknown,
            });
            return;
        };
        self.cause = Some(blame.cause);
        self.after = blame.after.as_deref().map(ArcStr::from);
        if let (Some(failure), Some(command)) = (&mut self.failure, &blame.reproduce) {
            failure.reproduce = Some(command.clone());
        }
        // The failure was our own doing.
        if blame.cause == Cause::Reporter {
            self.status = Status::Passed;
            self.pardon = None;
            self.reason = None;
            self.failure = None;
        }
    }
}

impl Record<'_> {
    fn tried(&self, attempt: &Attempt) -> Tried {
        match attempt.detail.as_ref().and_then(|detail| detail.before_exit) {
            Some(outcome) if self.binary_is_to_blame => Tried::plain(outcome),
            _ => {
                let own = self.replays.iter().filter(|replay| replay.failed_in == attempt.process);
                Tried::of(attempt).after_replays(own.copied())
            }
        }
    }
}

fn with_broken_rules(mut detail: Detail) -> Detail {
    let rules = std::mem::take(&mut detail.broken_rules);
    if !rules.is_empty() {
        let count = counted(rules.len(), "profile rule");
        detail.message = Some(format!("{count} broken\n{}", rules.join("\n")));
        detail.cause = Some(Cause::ProfileRule);
    }
    detail
}

fn one_line(message: &str) -> ArcStr {
    const LONGEST: usize = 200;
    let mut line = message.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > LONGEST {
        line.replace_range(line.floor_char_boundary(LONGEST).., "…");
    }
    line.into()
}
