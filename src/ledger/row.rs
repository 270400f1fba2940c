//! One test on one runner, and how its attempts come to a status.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::journal::{Attempt, Blame};
use crate::model::{
    Cause, Detail, Hardware, Location, Metric, Outcome, Past, Reason, Rule, Shard, Status,
};
use crate::plan::Excluded;

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub runner: Arc<str>,
    pub suite: Arc<str>,
    /// Unknown for a test that no binary listed.
    pub binary: Option<Arc<str>>,
    pub name: String,
    pub status: Status,
    pub duration_s: Option<f64>,
    /// One line on why it has this status.
    pub reason: Option<String>,
    pub cause: Option<Cause>,
    /// The earlier test that breaks it.
    pub after: Option<String>,
    pub group: Arc<str>,
    pub shard: Option<Shard>,
    pub unlisted: bool,
    /// Whether its status weighs in the verdict.
    pub gating: bool,
    /// The line that lists it, or the one that turns it off.
    #[serde(flatten)]
    pub manifest: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
    pub attempts: Vec<Outcome>,
    /// Of the attempt that went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Detail>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<Box<Measurements>>,
    /// What history says of a failure or flake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precedent: Option<Box<Precedent>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Measurements {
    pub hardware: Hardware,
    pub metrics: Vec<Metric>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Precedent {
    New,
    KnownFlake { flakes: usize, runs: usize },
    FailingOnBase { since: Option<String>, runs: u32 },
}

impl Precedent {
    /// New failures are shown first.
    pub fn rank(&self) -> u8 {
        match self {
            Self::New => 0,
            Self::KnownFlake { .. } => 1,
            Self::FailingOnBase { .. } => 2,
        }
    }

    pub(super) fn of(past: Option<&Past>) -> Self {
        match past {
            Some(past) if past.latest().is_some_and(Status::is_failure) => {
                Self::FailingOnBase { since: past.failing_since.clone(), runs: past.failing_runs }
            }
            Some(past) if past.flakes() > 0 => {
                Self::KnownFlake { flakes: past.flakes(), runs: past.recent.len() }
            }
            _ => Self::New,
        }
    }
}

impl fmt::Display for Precedent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New => f.write_str("new"),
            Self::KnownFlake { flakes, runs } => {
                write!(f, "known flake, {flakes} of the last {runs} runs")
            }
            Self::FailingOnBase { since, .. } => {
                f.write_str("also failing on the base branch")?;
                // Only a commit's own characters, since this is shown unescaped.
                let short = |commit: &str| {
                    String::from_iter(commit.chars().filter(char::is_ascii_alphanumeric).take(7))
                };
                since.iter().try_for_each(|commit| write!(f, " since {}", short(commit)))
            }
        }
    }
}

impl Row {
    /// A test with no result yet.
    pub(super) fn new(runner: Arc<str>, suite: Arc<str>, group: Arc<str>, name: &str) -> Self {
        Self {
            runner,
            suite,
            binary: None,
            name: name.to_owned(),
            status: Status::NotRun,
            duration_s: None,
            reason: None,
            cause: None,
            after: None,
            group,
            shard: None,
            unlisted: false,
            gating: true,
            manifest: None,
            rule: None,
            attempts: Vec::new(),
            failure: None,
            measured: None,
            precedent: None,
        }
    }

    pub(super) fn excluded(it: &Excluded) -> Self {
        let [runner, suite, group] =
            [&it.runner, &it.suite, &it.group].map(|it| it.as_str().into());
        Self::new(runner, suite, group, &it.name).exclude(&it.reason)
    }

    pub(super) fn exclude(self, reason: &Reason) -> Self {
        Self {
            rule: Some(reason.rule),
            manifest: reason.location.clone().or(self.manifest.clone()),
            ..self.with(Status::Excluded, reason.to_string())
        }
    }

    pub(super) fn with(self, status: Status, reason: impl Into<String>) -> Self {
        Self { status, reason: Some(reason.into()), ..self }
    }

    /// `attempts` must not be empty.
    pub(super) fn judge(mut self, attempts: &[&Attempt], blame: Option<&Blame>) -> Self {
        let (status, telling) = decide(attempts);
        let last_pass = attempts.iter().rposition(|it| it.outcome == Outcome::Passed);
        let timed =
            last_pass.filter(|_| status == Status::Flaky).map_or(telling, |at| attempts[at]);
        let detail = telling.detail.as_ref();
        self.status = status;
        self.duration_s = Some(timed.duration_s).filter(|_| status != Status::NotRun);
        self.attempts = attempts.iter().map(|attempt| attempt.outcome).collect();
        self.reason = detail.and_then(|detail| detail.message.as_deref()).map(one_line);
        self.cause = detail.and_then(|detail| detail.cause);
        self.failure =
            detail.filter(|_| !matches!(status, Status::Passed | Status::Skipped)).cloned();
        if status == Status::Flaky {
            self.cause = Some(blame.map_or(Cause::Unknown, |blame| blame.cause));
            self.after = blame.and_then(|blame| blame.after.clone());
            if let Some((failure, command)) =
                self.failure.as_mut().zip(blame.and_then(|it| it.reproduce.clone()))
            {
                failure.reproduce = Some(command);
            }
        }
        self
    }
}

/// The status, and the attempt that explains it.
fn decide<'a>(attempts: &[&'a Attempt]) -> (Status, &'a Attempt) {
    let as_it_ended = |attempt: &'a Attempt| (attempt.outcome.into(), attempt);
    let at_exit = |it: &Attempt| it.detail.as_ref().is_some_and(|it| it.cause == Some(Cause::Exit));
    // No later pass makes up for a bad exit.
    if let Some(attempt) = attempts.iter().find(|attempt| at_exit(attempt)) {
        return as_it_ended(attempt);
    }
    let Some(failure) = attempts.iter().rposition(|it| it.outcome.is_failure()) else {
        let ran = attempts.iter().rfind(|it| it.outcome != Outcome::NotRun);
        return as_it_ended(ran.unwrap_or(&attempts[attempts.len() - 1]));
    };
    if attempts[failure..].iter().any(|it| it.outcome == Outcome::Passed) {
        (Status::Flaky, attempts[failure])
    } else {
        as_it_ended(attempts[failure])
    }
}

fn one_line(message: &str) -> String {
    const LONGEST: usize = 200;
    let mut line = message.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > LONGEST {
        line.replace_range(line.floor_char_boundary(LONGEST).., "…");
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attempts_come_to_one_status() {
        use Outcome::*;
        for (outcomes, expected) in [
            (&[Passed][..], Status::Passed),
            (&[Failed, Passed], Status::Flaky),
            (&[Failed, Crashed], Status::Crashed),
            (&[Failed, Skipped], Status::Failed),
            (&[TimedOut, NotRun], Status::TimedOut),
            (&[Passed, Skipped], Status::Skipped),
            (&[Skipped, Passed], Status::Passed),
            (&[Passed, Failed], Status::Failed),
            (&[NotRun], Status::NotRun),
        ] {
            let attempt = |outcome| -> Attempt {
                let json = serde_json::json!({ "suite": "", "binary": "", "name": "", "outcome": outcome,
                    "at_s": 0, "duration_s": 0, "process": 1, "worker": 0, "alone": true });
                serde_json::from_value(json).unwrap()
            };
            let attempts: Vec<_> = outcomes.iter().map(attempt).collect();
            let row = Row::new("".into(), "".into(), "".into(), "");
            assert_eq!(
                row.judge(&Vec::from_iter(&attempts), None).status,
                expected,
                "{outcomes:?}"
            );
        }
    }
}
