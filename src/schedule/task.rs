//! What goes into the schedule, and what comes out of it.

use std::time::Duration;

use crate::model::{Kinds, Mode, Resource, Share, Signature, Status, TestKey, Want};

pub type TestId = usize;

/// All that a shard has to run.
pub struct Agenda<'a> {
    pub tests: Vec<Test<'a>>,
    /// All of them, as their own runners would run them one at a time.
    pub order: Vec<TestId>,
    pub pools: Vec<Pool>,
    pub bundles: Vec<Bundle>,
    /// Each distinct set of locks that a test needs, by the locks' numbers. The first is empty.
    pub lock_sets: Vec<Vec<usize>>,
    /// Each distinct set of resources that a test needs.
    pub requests: Vec<Request>,
    pub specs: Vec<Spec>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub wants: Vec<Want>,
    /// A position in the agenda's `specs`.
    pub spec: usize,
}

/// The resources of which a machine has only so many slots.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub resources: Vec<Resource>,
    /// For each of them, the device that it is, if any.
    pub devices: Vec<Option<usize>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Test<'a> {
    pub key: TestKey<&'a str>,
    pub pool: usize,
    pub demand: Demand,
    /// Nothing says how many GPUs it needs, so a skip may mean that it needs more.
    pub may_need_more: bool,
    pub isolation: Isolation,
    /// A position in the agenda's `bundles`.
    pub bundle: Option<usize>,
    /// The first of the tests that it shares a set-up with, which each of their processes makes again.
    pub set_up: Option<TestId>,
    /// Set if its failure may leave the run green.
    pub excusal: Option<Excusal<'a>>,
    /// If it is flaky, the run is green only with a pardon.
    pub needs_a_pardon: bool,
    /// How long history says that it takes.
    pub usual: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub enum Excusal<'a> {
    /// However it fails.
    Quarantined,
    Expected(&'a Signature),
    /// That is for the gate to find.
    Perhaps,
}

impl Excusal<'_> {
    /// Whether the test may share a process with others that are excused.
    pub fn may_share(self) -> bool {
        match self {
            Self::Quarantined => true,
            Self::Expected(result) => result.status == Status::Failed,
            Self::Perhaps => false,
        }
    }
}

/// With whom a test may share a process.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Isolation {
    #[default]
    None,
    /// Only with the rest of its bundle.
    Bundle,
    Alone,
}

/// Tests that must run in one process.
#[derive(Clone, Debug)]
pub struct Bundle {
    /// Ascending, and all of one pool.
    pub tests: Vec<TestId>,
    pub is_for_completeness: bool,
}

/// Tests that may share a process: those of one binary with the same arguments.
#[derive(Clone, Debug)]
pub struct Pool {
    /// How many bytes of names one process can be given.
    pub room_for_names: usize,
    /// Its own runner gives each of its tests a process.
    pub is_shared_by_us: bool,
    /// A failure may become an expected result, and is then judged apart from its present company.
    pub confirms_every_failure: bool,
    /// A wrapper tells of its own errors by an exit status, which a failed test would explain.
    pub is_wrapped: bool,
    /// The most tests in its first process.
    pub first_batch: usize,
    /// The devices that its suite asks for, in place of any that the schedule would choose.
    pub own_devices: Option<Vec<usize>>,
    /// How long history says that its processes take to reach their first test.
    pub startup: Duration,
}

/// What a process holds while it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Demand {
    pub devices: Devices,
    /// Of each of those. Under `Devices::BySpec` it takes its slots, if they come to more.
    pub share: Share,
    pub barred: Kinds,
    /// A position in the agenda's `lock_sets`.
    pub lock_set: usize,
    /// A position in the agenda's `requests`.
    pub request: Option<u32>,
    /// How many workers it keeps idle, as far as there are so many.
    pub extra_workers: u16,
    /// Nothing else may run.
    pub serial: bool,
}

impl Demand {
    pub const NO_LOCKS: usize = 0;

    pub fn has_locks(self) -> bool {
        self.lock_set != Self::NO_LOCKS
    }

    /// With nothing else on its devices.
    pub fn to_itself(self) -> Self {
        Self { share: Share::WHOLE, ..self }
    }
}

/// From the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Devices {
    None,
    /// Those on which its request is given slots.
    BySpec,
    Count(usize),
    /// Whichever still work.
    Working,
    /// Every one that the machine started with.
    All,
}

impl Devices {
    pub const ONE: Self = Self::Count(1);
}

impl Default for Devices {
    fn default() -> Self {
        Self::ONE
    }
}

/// Holds some tests back until others have ended.
#[derive(Clone, Debug)]
pub struct Dependency {
    pub kind: DependencyKind,
    /// `None` if it can never open, as when one of them is not to run.
    pub before: Option<Vec<TestId>>,
    pub then: Vec<TestId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DependencyKind {
    /// They must all pass.
    After,
    /// They are a fixture's set-ups, and must all pass or skip.
    SetUp,
    /// However they end.
    Depends,
    /// However they end. It holds back a fixture's clean-ups.
    CleanUp,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub workers: usize,
    /// More, for tests that need no GPU. With 0, those take their turn with the others.
    pub spare_workers: usize,
    /// More attempts for a test that fails alone.
    pub retries: u32,
    pub passes_needed: u32,
    /// Attempts for each test, however they end.
    pub repeats: Option<u32>,
    /// Those of one test may run at the same time.
    pub overlaps_repeats: bool,
    /// The run stops after so many failures, so each must be settled at once.
    pub counts_failures: bool,
    /// When the run will be stopped, from the journal's start.
    pub deadline: Option<Duration>,
}

#[derive(Debug)]
pub enum Task {
    Batch(Batch),
    Probe(Probe),
    /// Given only while nothing else runs.
    Examine(Flake),
}

/// The tests given to one process.
#[derive(Clone, Debug)]
pub struct Batch {
    pub process: u32,
    /// Ascending, and all of one pool.
    pub tests: Vec<TestId>,
    /// The rest of their bundles, which run too and have their results already.
    pub escort: Vec<TestId>,
    /// If any, the only cases to run inside its one test.
    pub only_cases: Vec<String>,
    pub mode: Mode,
    pub at_a_failure: AtAFailure,
    pub worker: usize,
    /// A machine without GPUs counts as having the one device 0.
    pub devices: Vec<usize>,
    /// The most that it takes of any one of them.
    pub share: Share,
    /// For each want of its request, the id of a resource. Empty if it has none, or is given none.
    pub resources: Vec<String>,
    /// It is only to show whether a test that hung in company hangs alone too.
    pub confirms_a_hang: bool,
    /// It is a second chance that `--retries` asked for.
    pub is_a_retry: bool,
    /// Not 0 for a test's later runs under `--repeat`, each of which draws other random data.
    pub seed_offset: u32,
    /// Until the deadline, where nothing says whether it fits. It is given up if it turns out not to.
    pub time_left: Option<Duration>,
    /// How long its process is expected to take to reach a test.
    pub startup: Duration,
}

/// What a shared process does when a test gives a wrong answer. Anything worse always stops it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtAFailure {
    Stop,
    /// Unless the test before it failed too.
    GoOn,
    AlwaysGoOn,
}

#[derive(Debug)]
pub struct Probe {
    pub device: usize,
    /// Those that it will vouch for, having begun after they ended.
    pub processes: Vec<u32>,
}

/// A test that failed in a shared process, and passed alone.
#[derive(Debug)]
pub struct Flake {
    pub test: TestId,
    /// That of its failure.
    pub process: u32,
    /// The other tests that the process was given.
    pub before: Vec<TestId>,
    pub after: Vec<TestId>,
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
