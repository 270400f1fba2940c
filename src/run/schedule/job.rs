//! What goes into the schedule, and what comes out of it.

use crate::framework::Mode;
use crate::model::Detail;
use crate::run::watch::Observed;

pub type TestId = usize;

/// Ordered as they are run: what needs the machine to itself comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Pinned,
    /// One device, and nothing else running.
    Serial,
    /// Every device, and nothing else running.
    AllDevices,
}

#[derive(Clone, Copy, Debug)]
pub struct Test {
    /// Only tests of one pool can share a process.
    pub pool: usize,
    /// In its binary's listing.
    pub position: usize,
    pub access: Access,
    pub alone: bool,
}

#[derive(Clone, Debug)]
pub struct Job {
    /// Ascending, and all of one pool.
    pub tests: Vec<TestId>,
    pub mode: Mode,
    pub worker: usize,
    /// A machine without GPUs counts as having the one device 0.
    pub devices: Vec<usize>,
    /// So many tests have failed here in a row that even a plain failure calls for a probe.
    pub wary: bool,
}

/// What probing a job's devices found.
#[derive(Debug)]
pub enum Health {
    Unprobed,
    /// The sick ones, with what is wrong.
    Probed(Vec<(usize, String)>),
}

/// What is to go into the journal.
#[derive(Debug)]
pub enum Record {
    Attempt(Box<Observed>),
    /// With the last test that ran before it.
    BadExit(TestId, Box<Detail>),
    Retired {
        device: usize,
        reason: String,
        void: Vec<u32>,
    },
}

/// Something to look into once every test has its result.
#[derive(Debug)]
pub enum Mystery {
    /// It failed after `before` in a shared process, and passed alone.
    Flake { test: TestId, before: Vec<TestId> },
    /// These ended well, and then their process did not.
    Exit(Vec<TestId>),
}
