//! Which of a test's attempts count, and what they come to. The scheduler asks here too, so that it
//! never takes for settled what the ledger will not.

use crate::journal::Attempt;
use crate::model::{Cause, Outcome, ReportedCase, Status};

/// What an attempt comes to by itself.
#[derive(Clone, Copy, Debug)]
pub struct Tried {
    pub outcome: Outcome,
    pub cause: Option<Cause>,
    /// It passed, and some of its cases skipped. Those count only as far as any skip does.
    pub has_skipped_cases: bool,
}

impl Tried {
    pub fn plain(outcome: Outcome) -> Self {
        Self { outcome, cause: None, has_skipped_cases: false }
    }

    /// Whether it is a failure, and more than a wrong answer.
    pub fn is_crash_or_hang(self) -> bool {
        let has_fault = self.outcome == Outcome::Failed && self.cause.is_some_and(Cause::is_fault);
        has_fault || matches!(self.outcome, Outcome::Crashed | Outcome::TimedOut)
    }

    pub fn of(attempt: &Attempt) -> Self {
        match attempt.detail.as_deref() {
            Some(detail) if !detail.broken_rules.is_empty() => {
                Self { cause: Some(Cause::ProfileRule), ..Self::plain(Outcome::Failed) }
            }
            Some(detail) => Self {
                outcome: attempt.outcome,
                cause: detail.cause,
                has_skipped_cases: attempt.outcome == Outcome::Passed
                    && detail.cases.iter().any(ReportedCase::is_a_skip),
            },
            None => Self::plain(attempt.outcome),
        }
    }
}

/// What has come to light about a process since its attempts were made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Doubts {
    pub device_was_sick: bool,
    pub hid_a_skip: bool,
}

impl Doubts {
    /// Whether they strike out one of its attempts. `is_culprit` is for a test that makes devices sick.
    pub fn strike(self, tried: Tried, is_culprit: bool) -> bool {
        match tried.outcome {
            Outcome::Passed if !tried.has_skipped_cases => self.hid_a_skip,
            outcome if outcome.is_failure() && is_culprit => false,
            _ => self.device_was_sick,
        }
    }
}

pub struct Decided {
    pub status: Status,
    /// The position of the attempt that explains it.
    pub telling: usize,
}

/// Under `--repeat`, where no pass makes up for a failure, and the order of passes and skips is chance.
pub fn decide_strictly(attempts: &[Tried]) -> Option<Decided> {
    if let Some(telling) = attempts.iter().rposition(|tried| tried.outcome.is_failure()) {
        return Some(Decided { status: attempts[telling].outcome.into(), telling });
    }
    let decided = decide(attempts)?;
    match attempts.iter().rposition(|tried| tried.outcome == Outcome::Passed) {
        Some(telling) if decided.status == Status::Skipped => {
            Some(Decided { status: Status::Passed, telling })
        }
        _ => Some(decided),
    }
}

/// `None` if there is no attempt.
pub fn decide(attempts: &[Tried]) -> Option<Decided> {
    let as_it_ended =
        |telling: usize| Decided { status: attempts[telling].outcome.into(), telling };
    // No later pass makes up for a bad exit.
    if let Some(at_exit) = attempts.iter().position(|tried| tried.cause == Some(Cause::Exit)) {
        return Some(as_it_ended(at_exit));
    }
    if let Some(failure) = attempts.iter().rposition(|tried| tried.outcome.is_failure()) {
        if attempts[failure..].iter().any(|tried| tried.outcome == Outcome::Passed) {
            return Some(Decided { status: Status::Flaky, telling: failure });
        }
        return Some(as_it_ended(failure));
    }
    let last = attempts.len().checked_sub(1)?;
    let last_uncut = attempts.iter().rposition(|tried| tried.cause != Some(Cause::Stopped));
    Some(as_it_ended(last_uncut.unwrap_or(last)))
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
            (&[Passed, NotRun], Status::NotRun),
            (&[NotRun], Status::NotRun),
        ] {
            let tried = |&outcome| Tried::plain(outcome);
            let attempts: Vec<Tried> = outcomes.iter().map(tried).collect();
            assert_eq!(decide(&attempts).unwrap().status, expected, "{outcomes:?}");
        }
    }
}
