use std::collections::BTreeSet;
use std::ops::Not;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Cause, Checks, Location, Metric, Outcome, Reason};

/// What is known of an attempt besides its outcome. A plain pass has none of it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Detail {
    /// The assertion, the skip's reason, or how the process ended.
    pub message: Option<String>,
    /// Where in the test's source.
    pub location: Option<Location>,
    /// Every assertion or subtest that failed, until they are summed up in `checks`.
    #[serde(skip_serializing)]
    pub failed_checks: Checks,
    pub checks: Option<String>,
    /// How its process ended, where that is the failure or a part of it.
    pub exit: Option<String>,
    /// The end of its output.
    pub output: Option<String>,
    pub cause: Option<Cause>,
    /// The one line that best tells why it crashed, or where it hung.
    pub clue: Option<String>,
    /// Which time limit it ran into, and where that is set.
    pub limit: Option<String>,
    /// Of its processes when that happened, or of the thread that crashed.
    pub stacks: Option<String>,
    /// The function in which it crashed, if Python or a debugger has shown that.
    pub crashed_in: Option<String>,
    /// With the cause `exit`: how the test itself had ended, if it ran.
    pub before_exit: Option<Outcome>,
    /// Of a failure: what else went wrong in its process.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub besides: BTreeSet<SecondaryFailure>,
    /// The rules that its profile breaks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broken_rules: Vec<String>,
    pub reproduce: Option<String>,
    /// Under `--repeat`, what was added to the plan's seed for its data.
    pub seed_offset: Option<u32>,
    /// The process's log, from the shard's folder.
    pub log: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<Metric>,
    /// Of a command that writes JUnit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<ReportedCase>,
    /// Of a pass of a whole entry in which some cases skipped: their names, or none if they cannot be
    /// run by themselves.
    pub inner_skips: Option<Vec<String>>,
    /// Of a pass: how it had failed before its own tool ran it again.
    pub earlier_failure: Option<Box<Detail>>,
    /// Its process had another name for it than its listing, so that name will not find it again.
    #[serde(skip_serializing_if = "Not::not")]
    pub was_renamed: bool,
    /// That command would not have passed even without its failing cases.
    #[serde(skip_serializing_if = "Not::not")]
    pub fails_by_itself: bool,
}

/// What went wrong in a process whose test had failed too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SecondaryFailure {
    TearDown,
    Wrapper,
    Exit,
}

impl SecondaryFailure {
    pub fn describe(self) -> &'static str {
        match self {
            Self::TearDown => "a failed tear-down",
            Self::Wrapper => "an error from a checker",
            Self::Exit => "a bad exit",
        }
    }
}

/// A test that is known only once its command has run.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportedCase {
    pub name: String,
    pub outcome: Outcome,
    pub duration_s: Option<f64>,
    /// Why its outcome does not count.
    pub excluded: Option<Reason>,
    /// It is one of CTest's entries, inside which nothing can be seen.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_an_entry: bool,
    #[serde(default, skip_serializing_if = "Detail::is_empty")]
    pub detail: Detail,
}

impl ReportedCase {
    pub fn is_a_skip(&self) -> bool {
        self.outcome == Outcome::Skipped && self.excluded.is_none()
    }
}

impl Detail {
    pub fn saying(message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Puts `message` after what is already said.
    pub fn end_with(&mut self, message: &str) {
        self.message = Some(match self.message.take() {
            Some(first) => format!("{first}\n{message}"),
            None => message.to_owned(),
        });
    }

    /// Puts `message` before what is already said.
    pub fn lead_with(&mut self, message: &str) {
        self.message = Some(match self.message.take() {
            Some(rest) => format!("{message}\n{rest}"),
            None => message.to_owned(),
        });
    }
}
