//! What a test's attempts come to: each by itself, and all together as a status.

use super::event::{Attempt, Replay};
use crate::model::{Cause, Detail, Outcome, Pardon, ReportedCase, Signature, Status};

/// What an attempt comes to by itself.
#[derive(Clone, Copy, Debug)]
pub struct Tried {
    pub outcome: Outcome,
    pub cause: Option<Cause>,
    /// Some of its cases skipped. Those count only as far as any skip does.
    pub has_skipped_cases: bool,
    /// Of a failure, why a later pass makes up for it. Of a pass, why it makes up for all before it.
    pub pardon: Option<Pardon>,
}

impl Tried {
    pub fn plain(outcome: Outcome) -> Self {
        Self { outcome, cause: None, has_skipped_cases: false, pardon: None }
    }

    pub fn has_a_skip(self) -> bool {
        self.outcome == Outcome::Skipped || self.has_skipped_cases
    }

    /// Whether it is a failure, and more than a wrong answer.
    pub fn is_crash_or_hang(self) -> bool {
        let has_fault = self.outcome == Outcome::Failed && self.cause.is_some_and(Cause::is_fault);
        has_fault || matches!(self.outcome, Outcome::Crashed | Outcome::TimedOut)
    }

    pub fn of(attempt: &Attempt) -> Self {
        Self::within(attempt, attempt.outcome, attempt.detail.as_deref())
    }

    /// For the attempt's own result, or that of a case which it reported.
    pub fn within(attempt: &Attempt, outcome: Outcome, detail: Option<&Detail>) -> Self {
        let mut tried = Self::without_pardon(outcome, detail);
        let was_starved = tried.outcome == Outcome::TimedOut
            || tried.outcome.is_failure()
                && matches!(tried.cause, Some(Cause::OutOfMemory | Cause::GpuHang));
        if attempt.crowded && !attempt.by_its_slots && was_starved {
            tried.pardon = Some(Pardon::Sharing);
        } else if attempt.retry && tried.outcome == Outcome::Passed {
            tried.pardon = Some(Pardon::Retry);
        }
        tried
    }

    /// For a failure in a shared process. A replay after the same earlier tests pardons it by failing
    /// in the same way, if the sharing was ours; or by passing, if it is a retry that was asked for.
    pub fn after_replays<'r>(mut self, replays: impl Iterator<Item = &'r Replay>) -> Self {
        for replay in replays {
            let needed = match replay.purpose {
                Pardon::Sharing => self.outcome,
                Pardon::Retry => Outcome::Passed,
            };
            if self.outcome.is_failure() && replay.outcome == needed {
                self.pardon = Some(replay.purpose);
            }
        }
        self
    }

    fn without_pardon(outcome: Outcome, detail: Option<&Detail>) -> Self {
        let Some(detail) = detail else { return Self::plain(outcome) };
        if !detail.broken_rules.is_empty() {
            return Self { cause: Some(Cause::ProfileRule), ..Self::plain(Outcome::Failed) };
        }
        let reports_a_skip = detail.cases.iter().any(ReportedCase::is_a_skip);
        let has_skipped_cases = match outcome {
            Outcome::Passed => reports_a_skip || detail.inner_skips.is_some(),
            // Its failed cases may be waived, and the run green.
            Outcome::Failed => reports_a_skip,
            _ => false,
        };
        Self { outcome, cause: detail.cause, has_skipped_cases, pardon: None }
    }
}

impl Attempt {
    pub fn signature(&self) -> Signature {
        let Tried { outcome, cause, .. } = Tried::of(self);
        Signature::of(outcome.into(), cause, self.detail.as_deref())
    }
}

pub struct Decided {
    pub status: Status,
    /// The position of the attempt that explains it.
    pub deciding: usize,
}

/// Under `--repeat`, where no pass makes up for a failure, and the order of passes and skips is chance.
pub fn decide_strictly(attempts: &[Tried]) -> Option<Decided> {
    if let Some(deciding) = attempts.iter().rposition(|tried| tried.outcome.is_failure()) {
        return Some(Decided { status: attempts[deciding].outcome.into(), deciding });
    }
    let decided = decide(attempts)?;
    match attempts.iter().rposition(|tried| tried.outcome == Outcome::Passed) {
        Some(deciding) if decided.status == Status::Skipped => {
            Some(Decided { status: Status::Passed, deciding })
        }
        _ => Some(decided),
    }
}

/// `None` if there is no attempt.
pub fn decide(attempts: &[Tried]) -> Option<Decided> {
    let as_it_ended =
        |deciding: usize| Decided { status: attempts[deciding].outcome.into(), deciding };
    // No later pass makes up for a bad exit.
    let ended_badly =
        |tried: &Tried| tried.outcome.is_failure() && tried.cause == Some(Cause::Exit);
    if let Some(at_exit) = attempts.iter().position(ended_badly) {
        return Some(as_it_ended(at_exit));
    }
    if let Some(failure) = attempts.iter().rposition(|tried| tried.outcome.is_failure()) {
        if attempts[failure..].iter().any(|tried| tried.outcome == Outcome::Passed) {
            return Some(Decided { status: Status::Flaky, deciding: failure });
        }
        return Some(as_it_ended(failure));
    }
    let last = attempts.len().checked_sub(1)?;
    let last_uncut = attempts.iter().rposition(|tried| tried.cause != Some(Cause::Stopped));
    Some(as_it_ended(last_uncut.unwrap_or(last)))
}

/// Why the failures of a flaky test need not fail the run.
pub fn pardon(attempts: &[Tried]) -> Option<Pardon> {
    let mut pardon = None;
    for tried in attempts.iter().rev() {
        match (tried.outcome.is_failure(), tried.pardon) {
            (false, Some(retry)) => return Some(retry),
            (false, None) => {}
            (true, None) => return None,
            (true, own) => pardon = pardon.or(own),
        }
    }
    pardon
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_failure_needs_its_pardon_or_a_later_retry() {
        let (failed, passed) = (Tried::plain(Outcome::Failed), Tried::plain(Outcome::Passed));
        let by_sharing = Tried { pardon: Some(Pardon::Sharing), ..failed };
        let retried = Tried { pardon: Some(Pardon::Retry), ..passed };
        assert_eq!(pardon(&[failed, passed]), None);
        assert_eq!(pardon(&[passed, by_sharing, passed]), Some(Pardon::Sharing));
        assert_eq!(pardon(&[failed, by_sharing, passed]), None);
        assert_eq!(pardon(&[failed, failed, retried]), Some(Pardon::Retry));
        assert_eq!(pardon(&[failed, retried, failed, passed]), None);
    }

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
