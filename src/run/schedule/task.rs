//! What goes into the schedule, and what comes out of it.

use crate::framework::Mode;
use crate::model::TestKey;

pub type TestId = usize;

#[derive(Clone, Copy, Debug)]
pub struct Test<'a> {
    pub key: TestKey<&'a str>,
    pub pool: usize,
    pub access: Access,
    pub alone: bool,
}

/// Tests that may share a process: those of one binary with the same arguments.
#[derive(Clone, Debug)]
pub struct Pool {
    /// How many bytes of names one process can be given.
    pub room_for_names: usize,
    /// The most tests in its first process.
    pub first_batch: usize,
    /// The devices that its suite asks for, in place of any that the schedule would choose.
    pub own_devices: Option<Vec<usize>>,
}

/// Ordered as they are run: what needs the machine to itself comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// One device, and nothing else on it.
    WholeDevice,
    OneDevice,
    /// One device, and nothing else running.
    Serial,
    /// Whichever devices still work, and nothing else running.
    WorkingDevices,
    /// Every device that the machine had, and nothing else running.
    AllDevices,
}

impl Access {
    pub fn takes_the_machine(self) -> bool {
        self >= Self::Serial
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub workers: usize,
    /// More attempts for a test that fails alone.
    pub retries: u32,
    pub passes_needed: u32,
}

#[derive(Debug)]
pub enum Task {
    Batch(Batch),
    Probe(Probe),
}

/// The tests given to one process.
#[derive(Clone, Debug)]
pub struct Batch {
    pub process: u32,
    /// Ascending, and all of one pool.
    pub tests: Vec<TestId>,
    pub mode: Mode,
    pub worker: usize,
    /// A machine without GPUs counts as having the one device 0.
    pub devices: Vec<usize>,
}

#[derive(Debug)]
pub struct Probe {
    pub device: usize,
    /// Those that it will vouch for, having begun after they ended.
    pub processes: Vec<u32>,
}

/// The tests of a batch about which it told nothing that can be used, and which would fare no
/// better in the same company.
#[derive(Debug, Default)]
pub struct Unclear {
    pub for_smaller_batches: Vec<TestId>,
    pub for_a_process_each: Vec<TestId>,
    /// The process died, so any of them may be to blame.
    pub died: bool,
}
