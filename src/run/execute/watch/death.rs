//! How a process came to an end, and what that makes of a test that it was in.

use humantime::format_duration;

use crate::model::{Cause, Detail, Outcome};
use crate::process::Exit;
use crate::run::execute::report::Observed;
use crate::run::execute::time_limit::TimeLimit;
use crate::schedule::TestId;

/// How the process itself came to an end.
pub enum Death {
    Exited(Exit),
    TimedOut(TimeLimit),
    Unstarted(String),
    /// It was killed at a failure.
    KilledAtFailure,
    /// It was killed, as it would not have ended before the deadline.
    Late,
    /// With the reason for the stop.
    Cancelled(String),
}

impl Death {
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Exited(exit) => exit.to_string(),
            Self::TimedOut(TimeLimit { now, earlier: None, .. }) => {
                format!("timed out after {}", format_duration(*now))
            }
            Self::TimedOut(TimeLimit { now, earlier: Some(earlier), .. }) => {
                let (earlier, now) = (format_duration(*earlier), format_duration(*now));
                format!("timed out after {earlier}, and again alone after {now}")
            }
            Self::Unstarted(why) => format!("did not start: {why}"),
            Self::KilledAtFailure | Self::Late | Self::Cancelled(_) => "was killed".to_owned(),
        }
    }

    /// For a test that it is held against.
    pub(super) fn outcome(&self) -> Outcome {
        match self {
            Self::Exited(Exit::Code(_)) => Outcome::Failed,
            Self::Exited(Exit::Crash(_)) => Outcome::Crashed,
            Self::TimedOut(_) => Outcome::TimedOut,
            Self::Unstarted(_) | Self::KilledAtFailure | Self::Late | Self::Cancelled(_) => {
                Outcome::NotRun
            }
        }
    }
}

pub(super) fn cut_off(test: TestId, reason: &str) -> Observed {
    let message = format!("it was still running when the run was {reason}");
    let detail = Detail { cause: Some(Cause::Stopped), ..Detail::saying(message) };
    Observed { detail, ..Observed::new(test, Outcome::NotRun) }
}

/// The process ended while the test was running.
pub(super) fn cut_short(mut current: Observed, death: &Death) -> Observed {
    current.duration = current.began.elapsed();
    if let Death::Exited(exit @ Exit::Code(_)) = death {
        current.detail.lead_with(&format!("{exit} before the test ended"));
        current.outcome = Outcome::Crashed;
    } else {
        current.detail.lead_with(&death.describe());
        current.outcome = death.outcome();
    }
    current
}
