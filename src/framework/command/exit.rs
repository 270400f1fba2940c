//! Whether a command's cases account for its exit status. The failure of one that is disabled or
//! excused must not cover for something else.

use std::ffi::OsString;

use crate::framework::lines::Lines;
use crate::model::{Outcome, ReportedCase};
use crate::process::{Command, Exit};

/// How runners exit after a failed test. The second is CTest's.
const SOME_FAILED: [Exit; 2] = [Exit::Code(1), Exit::Code(8)];
/// Those of pytest, GoogleTest and CTest. Tests that ran side by side may pass after the stop.
const STOPPING_FLAGS: [&str; 5] =
    ["-x", "--exitfirst", "--maxfail", "--gtest_fail_fast", "--stop-on-failure"];

/// A tool whose output or file would show that it had stopped at a failure.
#[derive(Clone, Copy)]
enum Tool {
    /// It says so.
    Pytest,
    /// It reports the rest of its cases as skipped.
    GoogleTest,
}

pub struct ExitCheck {
    tool: Option<Tool>,
    stops_at_a_failure: bool,
    /// A sanitizer exits 1 too, as does a rank whose file another has overwritten.
    may_have_another_cause: bool,
    lines: Lines,
}

impl ExitCheck {
    pub fn new(command: &Command, is_wrapped: bool) -> Self {
        let has_a_stopping_flag = |word: &OsString| {
            word.to_string_lossy()
                .split([' ', '=', ';', '\n'])
                .any(|part| STOPPING_FLAGS.contains(&part))
        };
        Self {
            tool: None,
            stops_at_a_failure: command.words().any(has_a_stopping_flag),
            may_have_another_cause: is_wrapped,
            lines: Lines::default(),
        }
    }

    pub fn output(&mut self, chunk: &[u8]) {
        self.lines.feed(chunk, |line| {
            self.may_have_another_cause |= line.contains("Sanitizer: ");
            self.stops_at_a_failure |=
                line.contains("! stopping after ") || line.contains("Interrupted: ");
            if line.contains("= short test summary info =") {
                self.tool = Some(Tool::Pytest);
            } else if line.contains("[==========]") {
                self.tool = Some(Tool::GoogleTest);
            }
        });
    }

    pub fn is_explained(&self, exit: &Exit, cases: &[ReportedCase]) -> bool {
        let Some(last_bad) = cases.iter().rposition(|case| !case.outcome.went_well()) else {
            return false;
        };
        // A tool's own config can stop it at a failure, so there must be a sign that it did not.
        let later = &cases[last_bad + 1..];
        let went_on = match self.tool {
            Some(Tool::Pytest) => true,
            Some(Tool::GoogleTest) if later.is_empty() => true,
            _ => later.iter().any(|case| case.outcome == Outcome::Passed),
        };
        let may_have_stopped = self.stops_at_a_failure || !went_on;
        SOME_FAILED.contains(exit) && !may_have_stopped && !self.may_have_another_cause
    }
}
