//! Whether a command's cases account for its exit status. The failure of one that is disabled or
//! excused must not cover for something else, or for tests that were left unrun.
//!
//! A tool's own config can stop it at a failure, so there must be a sign that it went on.

use super::junit::Report;
use crate::framework::gtest;
use crate::framework::lines::Lines;
use crate::model::Outcome;
use crate::process::{Command, Exit};

/// How runners exit after a failed test. The second is CTest's.
const SOME_FAILED: [Exit; 2] = [Exit::Code(1), Exit::Code(8)];
/// What tools print of trouble that their files do not hold.
const OTHER_TROUBLE: [&str; 5] = [
    "Sanitizer: ",
    "SetUpTestSuite or TearDownTestSuite",
    "! stopping after ",
    "Interrupted: ",
    "FAIL Required test coverage",
];

#[derive(Default)]
pub struct ExitCheck {
    /// pytest or GoogleTest has printed its summary, and would have told of any trouble.
    has_summed_up: bool,
    /// How many entries CTest has said that it has to run.
    entries: usize,
    has_other_trouble: bool,
    lines: Lines,
}

impl ExitCheck {
    pub fn new(command: &Command, is_wrapped: bool) -> Self {
        // A quiet CTest says nothing of its entries, and those that were running pass after its stop.
        let stops =
            command.words().any(|word| word.to_string_lossy().contains("--stop-on-failure"));
        // A wrapper exits 1 too, as does a rank whose file another has overwritten.
        Self { has_other_trouble: stops || is_wrapped, ..Self::default() }
    }

    pub fn output(&mut self, chunk: &[u8]) {
        self.lines.feed(chunk, |line| {
            self.has_other_trouble |= OTHER_TROUBLE.iter().any(|words| line.contains(words));
            self.has_summed_up |=
                line.contains("= short test summary info =") || gtest::is_total_of_failures(line);
            self.entries = self.entries.max(total_of_entries(line).unwrap_or(0));
        });
    }

    pub fn is_explained(&self, exit: &Exit, Report { cases, is_googletests, .. }: &Report) -> bool {
        let Some(last_bad) = cases.iter().rposition(|case| !case.outcome.went_well()) else {
            return false;
        };
        let later = &cases[last_bad + 1..];
        let passed_later = later.iter().any(|case| case.outcome == Outcome::Passed);
        let is_whole = if *is_googletests {
            // Its file lacks a suite's failed set-up, and calls the cases after a stop skipped.
            self.has_summed_up && (passed_later || later.iter().all(|it| it.excluded.is_some()))
        } else if self.entries > 0 && cases.iter().all(|case| case.is_an_entry) {
            self.entries <= cases.len()
        } else {
            self.has_summed_up || passed_later
        };
        SOME_FAILED.contains(exit) && is_whole && !self.has_other_trouble
    }
}

/// From CTest's ` 3/12 Test  #5: …`.
fn total_of_entries(line: &str) -> Option<usize> {
    let (progress, _) = line.split_once(" Test ")?;
    progress.split_once('/')?.1.parse().ok()
}
