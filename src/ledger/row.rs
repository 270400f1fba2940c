//! One test on one runner.

use std::ops::Not;
use std::sync::Arc;

use arcstr::ArcStr;
use serde::Serialize;

use super::precedent::Precedent;
use crate::gate::{Judged, Try, Waiver};
use crate::journal::attempts::Tried;
use crate::model::{
    Cause, Detail, Excuse, Failure, Hardware, Identity, Location, Metric, NodeKind, Outcome,
    Pardon, Quarantine, Reason, Rule, Shard, ShardId, Share, Status, counted, title,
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
    /// It failed in a shared process, and did not run alone. An earlier test may be the cause.
    #[serde(skip)]
    pub is_unconfirmed: bool,
    pub group: ArcStr,
    pub shard: Option<Shard>,
    /// The ids of the GPUs of the attempt that explains its status.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub devices: Arc<Vec<String>>,
    /// What its slots came to, where a tree's spec gave it its GPUs.
    #[serde(skip)]
    pub slots: Option<Share>,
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
    pub kind: NodeKind,
    /// The number that it shares with the tests of its binary that must run in one process with it.
    #[serde(skip)]
    pub bundle: Option<u32>,
    /// Its statuses on the base branch, oldest first.
    #[serde(skip)]
    pub recent: Option<Arc<Vec<Status>>>,
    /// Only of a failure, since a million rows must stay small.
    #[serde(skip)]
    pub identity: Option<Box<Identity>>,
    /// Whether its result differs from the expected one.
    #[serde(skip)]
    pub is_unexpected: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Measurements {
    pub hardware: Hardware,
    pub metrics: Vec<Metric>,
}

impl Row {
    /// Its name, with its variant if it has one.
    pub fn title(&self) -> String {
        title(&self.name, self.variant.as_deref())
    }

    /// `None` for one that was given to no shard.
    pub fn job_id(&self) -> Option<ShardId> {
        let runner = self.runner.to_string();
        let name = self.job.as_ref().map(ArcStr::to_string);
        Some(ShardId { runner, name, shard: self.shard? })
    }

    pub fn is_of(&self, job: &ShardId) -> bool {
        Some(job.shard) == self.shard
            && job.runner == *self.runner
            && job.name.as_deref() == self.job.as_deref()
    }

    pub fn result(&self) -> Failure<'_> {
        Failure { status: self.status, cause: self.cause, detail: self.failure.as_deref() }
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
            is_unconfirmed: false,
            group,
            shard: None,
            devices: Arc::default(),
            slots: None,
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
            kind: NodeKind::Container,
            bundle: None,
            recent: None,
            identity: None,
            is_unexpected: false,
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

    /// With what the gate made of its attempts.
    pub(super) fn judged(mut self, judged: &Judged) -> Self {
        let Some(deciding) = judged.deciding else { return self };
        let outcomes = || judged.tries.iter().map(|each| each.tried.outcome);
        self.status = judged.status;
        self.cause = deciding.tried.cause;
        self.attempts = outcomes().collect();
        self.devices = deciding.attempt.devices.clone();
        let by_slots = judged.tries.iter().filter(|each| each.attempt.by_its_slots);
        self.slots = by_slots.map(|each| each.attempt.share).min();
        self.duration_s = duration_s(judged, deciding);
        self.pardon = judged.pardon;
        self.quarantine = judged.quarantine.cloned().map(Box::new);
        self.is_a_failing_flake = judged.status == Status::Flaky && judged.waiver.is_none();
        self.excused = match judged.waiver {
            Some(Waiver::Quarantine) => Some(Excuse::Quarantine),
            Some(Waiver::Known) => Some(Excuse::Known),
            Some(Waiver::Expected) => Some(Excuse::Expected),
            _ => None,
        };
        self.is_unexpected = judged.difference.is_some();
        if judged.status.is_failure() {
            self.identity.clone_from(&judged.identity);
            self.is_unconfirmed = !judged.tries.iter().any(|each| each.attempt.alone);
        }
        if judged.is_repeated {
            let failures = outcomes().filter(|outcome| outcome.is_failure()).count();
            let runs = outcomes().filter(|outcome| outcome.is_a_run()).count();
            self.failure_rate = (runs > 0).then(|| failures as f32 / runs as f32);
        }

        let of_its_tool = deciding.detail.and_then(|detail| detail.earlier_failure.as_deref());
        let has_failed = deciding.tried.outcome.is_failure();
        match judged.status {
            // Our own reporter had broken it.
            Status::Passed if has_failed => self.cause = Some(Cause::Reporter),
            Status::Passed | Status::Skipped => {
                let own = deciding.detail.filter(|detail| detail.before_exit.is_none());
                self.reason = own.and_then(|detail| detail.message.as_deref()).map(one_line);
            }
            Status::Flaky if has_failed => {
                self.show_failure(deciding.detail, deciding);
                self.explain_flake(judged, deciding);
            }
            Status::Flaky => {
                self.cause = Some(Cause::Unknown);
                self.attempts = [Outcome::Failed].into_iter().chain(outcomes()).collect();
                self.show_failure(of_its_tool, deciding);
            }
            _ => self.show_failure(deciding.detail, deciding),
        }
        self
    }

    fn show_failure(&mut self, detail: Option<&Detail>, deciding: Try) {
        let Some(detail) = detail else { return };
        let mut failure = with_broken_rules(Detail { cases: Vec::new(), ..detail.clone() });
        if self.kind == NodeKind::CaseOfACommand
            && let Some(of_command) = &deciding.attempt.detail
        {
            failure.reproduce.clone_from(&of_command.reproduce);
            failure.log.clone_from(&of_command.log);
        }
        self.reason = failure.message.as_deref().map(one_line);
        self.failure = Some(failure.into());
    }

    fn explain_flake(&mut self, judged: &Judged, failure: Try) {
        let Some(blame) = judged.blame else {
            let was_starved = Tried::of(failure.attempt).pardon.is_some();
            self.cause = Some(match judged.pardon {
                Some(Pardon::Sharing) if was_starved => Cause::Neighbour,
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
    }
}

fn duration_s(judged: &Judged, deciding: Try) -> Option<f64> {
    let mut tries = judged.tries.iter();
    match judged.status {
        Status::NotRun => None,
        // The attempt that confirms a hang is given far less time than the hang took.
        Status::TimedOut => tries.map(|each| each.duration_s).reduce(f64::max),
        Status::Passed | Status::Flaky if deciding.tried.outcome.is_failure() => {
            Some(tries.rfind(|each| each.tried.outcome == Outcome::Passed)?.duration_s)
        }
        _ => Some(deciding.duration_s),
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
