//! What a parser makes of a process's bytes. It reports what the framework said, or what the rules
//! make of a program that says nothing. What that is worth is for `run` to judge.

use std::time::Duration;

use super::OwnLimit;
use crate::model::{Detail, Outcome};
use crate::process::Exit;

/// How much of a message or of a test's output a parser holds.
pub const TEXT_LIMIT: usize = 32 << 10;

/// Turns one process's bytes, however they are chunked, into events.
pub trait Parser {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>);

    fn report(&mut self, _chunk: &[u8], _events: &mut Vec<Event>) {}

    /// `exit` is `None` if the process was killed.
    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>);

    /// Whether all that is printed between a `Started` and its `Ended` is that test's.
    fn is_in_step_with_output(&self) -> bool {
        false
    }

    /// Whether the test's own rules ask for a checker's report with these headings.
    fn expects(&self, _report: &str) -> bool {
        false
    }

    /// The part of a line that a test may have printed. The framework's own words hold tests' names,
    /// which a rule must not match.
    fn without_own_words<'l>(&self, line: &'l str) -> Option<&'l str> {
        Some(line)
    }
}

#[derive(Debug, PartialEq)]
pub enum Event {
    Started(String),
    /// The test that last started has ended.
    Ended(Ended),
    /// What is known of the test that last started and never ended.
    Unfinished(Detail),
    /// The same of several tests, because its ranks were in different ones.
    SeveralUnfinished(Vec<String>),
    /// A result that is known by its test's name: from a report, or from one of several ranks.
    Reported(String, Ended),
    /// Output that the framework has kept from the test whose result comes next.
    Captured(String),
    /// Several ranks are writing one report, which then cannot be read.
    Interleaved,
    /// Something is wrong with the process as a whole, such as what a checker has found.
    ProcessError(String),
    /// An assertion failed in a set-up or tear-down that belongs to no one test.
    FailedOutside(Detail),
    StraySkip(StraySkip),
    /// Nothing that this process says can be trusted, for this reason.
    Refused(&'static str),
    /// From now, the running test has this long.
    NewLimit(OwnLimit),
    /// The framework may tell of its failures with this exit status, as well as with 1.
    FailureStatus(i32),
    /// In a shared process, this test would have taken about this much longer.
    CostOfSharing(Duration),
    /// The framework has finished its run.
    Closed(GoodExit),
}

/// Some test may have asked to be skipped, and which one cannot be told.
#[derive(Debug, PartialEq)]
pub struct StraySkip {
    pub remedy: Remedy,
    pub reason: Option<String>,
}

/// How to find out whose a stray skip is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    /// The adapter will run the same tests in a way that tells.
    RunAgain,
    SmallerBatches,
}

#[derive(Debug, PartialEq)]
pub struct Ended {
    pub outcome: Outcome,
    /// Where the framework measures it.
    pub seconds: Option<f64>,
    pub detail: Detail,
}

impl Ended {
    pub fn plain(outcome: Outcome) -> Self {
        Self { outcome, seconds: None, detail: Detail::default() }
    }

    pub fn saying(outcome: Outcome, message: impl Into<String>) -> Self {
        Self { detail: Detail::saying(message), ..Self::plain(outcome) }
    }
}

/// How a framework exits when nothing failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GoodExit {
    Zero,
    /// With 0, or with this status if every test skipped.
    ZeroOrAllSkipped(i32),
    /// The status is itself the test's result.
    AnyStatus,
}

/// Adds a line to a text that stays within `TEXT_LIMIT`.
pub fn append(text: &mut Option<String>, line: &str) {
    let text = text.get_or_insert_default();
    if text.len() >= TEXT_LIMIT {
        return;
    }
    if !text.is_empty() {
        text.push('\n');
    }
    text.push_str(line);
}
