//! What a framework knows of its own binaries' command lines and output, for when they are the
//! entries of a CTest tree.

use std::ffi::OsString;

use super::adapter::Framework;
use crate::process::Command;

pub struct EntrySupport {
    /// As people write it.
    pub title: &'static str,
    /// What its flags begin with, if that sets them apart from any other program's.
    pub flag_prefix: Option<&'static str>,
    /// The ways in which its CMake module recognises a skip. Its adapter needs neither.
    pub skip_expression: &'static str,
    pub skip_code: Option<i32>,
    /// The error says what keeps the command from being run case by case.
    pub read: fn(&Command) -> Result<Reading, String>,
    pub adapter: MakeAdapter,
    /// What one line of its output shows.
    pub sign: fn(&str) -> Option<Sign>,
    pub narrowing: Option<Narrowing>,
}

/// How to run only the cases that skipped in a whole entry.
pub struct Narrowing {
    /// The case whose skip a line of output tells of.
    pub skipped_case: fn(&str) -> Option<&str>,
    /// `None` if the command cannot be made to run just these.
    pub to_cases: fn(&Command, &[String]) -> Option<Command>,
}

/// `choosing` is that of `Choice::Several`. Without it, the adapter is for the whole binary.
type MakeAdapter =
    fn(base: Command, choosing: Option<Vec<OsString>>, seed: u32) -> Box<dyn Framework>;

pub struct Reading {
    /// Without whatever chooses cases, or says where results go.
    pub base: Command,
    /// It runs no case, and fails if the binary refuses the flags that were dropped from `base`. It
    /// names none of their files, so entries that differ only in those have the same one.
    pub flag_check: Option<Command>,
    pub choice: Choice,
    pub runs_hidden: bool,
}

pub enum Choice {
    One(String),
    /// Whichever these arguments choose.
    Several(Vec<OsString>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Help,
    /// Some filter matches nothing. Others may match.
    Unmatched,
    SeveralToRun,
    RunBegan,
    TestsBegan,
    /// The test may be allowed that, so it is for the totals to say.
    FailedCheck,
    Failure,
    SkippedSome,
    /// These two end a run.
    RanNone,
    RanSome,
    PassedNone,
    PassedSome,
}
