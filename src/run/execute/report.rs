//! What one process came to.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crate::journal::Ending;
use crate::model::{Detail, Outcome};
use crate::profile::Summary;
use crate::schedule::{TestId, Unclear};

/// One attempt at one test.
#[derive(Debug)]
pub struct Observed {
    pub test: TestId,
    pub outcome: Outcome,
    pub began: Instant,
    pub duration: Duration,
    pub startup: Option<Duration>,
    /// Another test had run in its process, and not skipped.
    pub follows_a_run: bool,
    /// How many bytes of a shared process's output are sure to be from before it.
    pub earlier_output: u64,
    pub detail: Detail,
    pub profile: Option<Box<Summary>>,
}

impl Observed {
    pub fn new(test: TestId, outcome: Outcome) -> Self {
        Self {
            test,
            outcome,
            began: Instant::now(),
            duration: Duration::ZERO,
            startup: None,
            follows_a_run: false,
            earlier_output: 0,
            detail: Detail::default(),
            profile: None,
        }
    }
}

/// What is told while a process runs, so that a kill loses none of it.
pub struct News {
    /// Those that it has gone on from.
    pub results: Vec<Observed>,
    pub failure_outside: Option<Detail>,
    pub delay: Option<Delay>,
}

impl News {
    pub fn is_empty(&self) -> bool {
        self.results.is_empty() && self.failure_outside.is_none() && self.delay.is_none()
    }
}

/// A process has got no further for a while.
pub struct Delay {
    /// `None` between tests.
    pub test: Option<TestId>,
    pub elapsed: Duration,
    pub limit: Duration,
}

/// How a process ended. A shared one's earlier results have been told as `News`.
#[derive(Debug)]
pub struct Report {
    /// Any result of a test that ran alone; or the failure that ended a shared process, or the test
    /// that was cut off.
    pub last: Option<Observed>,
    pub ending: Ending,
    /// What went wrong while none of a shared process's tests was running.
    pub bad_exit: Option<BadExit>,
    pub hid_a_skip: bool,
    /// Sharing would have slowed its one test by more than a start-up.
    pub was_cheaper_alone: bool,
    pub unclear: Unclear,
    /// Something amiss that is no test's result.
    pub mishap: Option<Mishap>,
    /// The names of its children that outlived it.
    pub left_behind: Vec<String>,
    /// The paths of the HIP and OpenCL libraries that it used, if that was looked into.
    pub runtimes: BTreeSet<String>,
}

#[derive(Debug)]
pub struct BadExit {
    pub detail: Detail,
    /// The last test that ended before it, unless the detail is an assertion's or a wrapper's.
    pub after: Option<TestId>,
}

#[derive(Debug)]
pub enum Mishap {
    /// It would not die.
    Stuck,
    /// The machine ran out of something, so whatever went wrong is the machine's fault.
    Exhaustion(String),
    /// Why the test's profile is not whole.
    Profile(String),
    /// How a shared process ended, where no one test can be blamed for that.
    DiedWithNoTestToBlame(String),
}

impl Report {
    pub fn new(ending: Ending) -> Self {
        Self {
            last: None,
            ending,
            bad_exit: None,
            hid_a_skip: false,
            was_cheaper_alone: false,
            unclear: Unclear::default(),
            mishap: None,
            left_behind: Vec::new(),
            runtimes: BTreeSet::new(),
        }
    }

    pub fn of_exhaustion(cause: &std::io::Error) -> Self {
        Self { mishap: Some(Mishap::Exhaustion(cause.to_string())), ..Self::new(Ending::Cancelled) }
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.last.as_ref().map(|last| last.outcome)
    }
}
