//! What the gate finds, and what each finding makes of the verdict.

use super::{Absences, Judged, Unconfirmed};
use crate::journal::{BadExit, Trouble, Unreported};
use crate::model::{Expectation, Node, Reason, TestKey, Verdict};

/// Positions among the jobs, and among that job's suites and shards.
#[derive(Clone, Copy)]
pub struct Place {
    pub job: usize,
    pub suite: Option<usize>,
    pub shard: Option<usize>,
}

pub enum Finding<'a> {
    /// A selected test, and the cases that it reported if it is a command.
    Test {
        node: Node<'a>,
        judged: Judged<'a>,
        cases: Vec<(&'a str, Judged<'a>)>,
    },
    Excluded(Node<'a>),
    /// It is in no manifest, and the suite says `unlisted: fail`.
    Refused(Node<'a>),
    /// A planned entry for which no binary has a test. `TooManyAbsent` is the verdict on these.
    Absent {
        entry: &'a str,
    },
    /// A planned entry that was not found, while some binary could not be asked for its tests.
    NotListed {
        entry: &'a str,
    },
    /// A planned entry that was not found, and that this machine's GPU turns off anyway.
    TurnedOff {
        entry: &'a str,
        reason: &'a Reason,
    },
    TooManyAbsent(Absences<'a>),
    /// An expected result of a test that no longer exists.
    Gone(&'a Expectation),
    MissingShard,
    Unfinished,
    Trouble(&'a Trouble),
    BadExit(&'a BadExit),
    /// A process died with no test to blame, and its tests then did well in smaller batches.
    FlakyBinary {
        death: &'a Unreported,
        is_waived: bool,
    },
    ListsDiffer {
        binary: &'a str,
    },
    /// The journal does not add up. Without a stop or a failure beside it, that is a fault in wavegate.
    Discrepancy(Discrepancy<'a>),
}

pub enum Discrepancy<'a> {
    NothingListed {
        suite: &'a str,
    },
    TestsWithoutNodes {
        binary: &'a str,
    },
    NodesInNoShard {
        binary: &'a str,
    },
    BadEndWithoutCause {
        process: u32,
    },
    Count {
        scheduled: Option<usize>,
        selected: usize,
    },
    StrayAttempt(TestKey<&'a str>),
    /// Two nodes have this key, so that one attempt would do for both.
    Twins(TestKey<&'a str>),
    Unconfirmed(TestKey<&'a str>, Unconfirmed),
}

impl Finding<'_> {
    pub(super) fn verdict(&self) -> Verdict {
        match self {
            Self::Test { judged, cases, .. } => {
                cases.iter().map(|(_, case)| case.verdict()).fold(judged.verdict(), Verdict::max)
            }
            Self::Excluded(_)
            | Self::TurnedOff { .. }
            | Self::Absent { .. }
            | Self::FlakyBinary { is_waived: true, .. } => Verdict::Passed,
            Self::Refused(_)
            | Self::Gone(_)
            | Self::BadExit(_)
            | Self::FlakyBinary { is_waived: false, .. } => Verdict::Failed,
            Self::NotListed { .. }
            | Self::TooManyAbsent(_)
            | Self::MissingShard
            | Self::Unfinished
            | Self::Trouble(_)
            | Self::ListsDiffer { .. }
            | Self::Discrepancy(_) => Verdict::Incomplete,
        }
    }
}
