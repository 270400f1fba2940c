//! What a parser makes of a process's bytes. It reports what the framework said, and judges nothing.

use std::time::Duration;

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
}

#[derive(Debug, PartialEq)]
pub enum Event {
    Started(String),
    /// The test that last started has ended.
    Ended(Ended),
    /// What is known of the test that last started and never ended.
    Unfinished(Detail),
    /// A test's result, from a report that is written only at the end.
    Reported(String, Ended),
    /// An assertion failed in a set-up or tear-down that belongs to no one test.
    FailedOutside(Detail),
    /// Some test may have asked to be skipped, and which one cannot be told.
    StraySkip(Remedy),
    /// Nothing that this process says can be trusted, for this reason.
    Refused(&'static str),
    /// From now, the running test has this long.
    NewLimit(Duration),
    /// The framework has finished its run.
    Closed(GoodExit),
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
