//! An adapter for each test framework. An adapter builds command lines and parses what comes back;
//! it never starts a process. Batching, retrying and judging are written once, in `run`.

mod catch2;
mod command;
mod ctest;
mod gtest;
mod lines;
mod locate;
mod ocltst;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use catch2::Catch2;
pub use command::{Commands, Spec};
pub use ctest::Ctest;
pub use gtest::Gtest;
pub use locate::{locate, recognise};
pub use ocltst::{Ocltst, module_file};

use crate::model::{Detail, Listed, Outcome};
use crate::process::{Answer, Command, Exit};

/// How much of a message or of a test's output a parser holds.
const TEXT_LIMIT: usize = 32 << 10;

pub trait Framework {
    /// Given the replies so far, asks the next question or gives the tests in the order they run.
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String>;

    /// A process that runs `wanted`, which are ascending positions in `listing`.
    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        mode: Mode,
        scratch: &Scratch,
    ) -> (Invocation, Box<dyn Parser>);

    /// What a person would type to run these tests in one process.
    fn by_hand(&self, names: &[&str]) -> Command;

    fn shares_processes(&self) -> bool {
        true
    }

    /// Whether `Mode::Shared` uses a reporter that can itself break a test.
    fn reporter_intrudes(&self) -> bool {
        false
    }

    /// What the framework itself says about scheduling a test.
    fn demands(&self, _name: &str) -> Demands {
        Demands::default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Results stream, so that a death can be laid at one test's door.
    Shared,
    /// One test, as CTest would run it.
    Alone,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Demands {
    pub timeout: Option<Duration>,
    pub serial: bool,
}

/// Names for one process's temporary files.
pub struct Scratch(pub PathBuf);

impl Scratch {
    fn file(&self, extension: &str) -> PathBuf {
        self.0.with_extension(extension)
    }
}

pub struct Invocation {
    pub command: Command,
    /// A file to write before it starts. Long selections go here, not on the command line.
    pub input: Option<(PathBuf, String)>,
    /// A file that it reports into, where a test's own output cannot pose as a result.
    pub report: Option<PathBuf>,
}

impl From<Command> for Invocation {
    fn from(command: Command) -> Self {
        Self { command, input: None, report: None }
    }
}

pub enum Inquiry {
    Ask(Invocation),
    Done(Vec<Listed>),
}

pub struct Reply {
    pub answer: Answer,
    /// The report file, or nothing.
    pub report: String,
}

#[derive(Debug, PartialEq)]
pub enum Event {
    Started(String),
    /// The test that last started has ended.
    Ended(Ended),
    /// What is known of the test that last started and never ended.
    Unfinished(Detail),
    /// Some test asked to be skipped, and which one cannot be told.
    StraySkip,
    /// Nothing that this process says can be trusted, for this reason.
    Refused(&'static str),
}

#[derive(Debug, PartialEq)]
pub struct Ended {
    pub outcome: Outcome,
    /// Where the framework measures it.
    pub seconds: Option<f64>,
    pub detail: Detail,
}

/// Turns one process's bytes, however they are chunked, into events.
pub trait Parser {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>);

    fn report(&mut self, _chunk: &[u8], _events: &mut Vec<Event>) {}

    /// Says whether the framework closed its run, with an exit status that agrees.
    fn finish(&mut self, exit: &Exit, events: &mut Vec<Event>) -> bool;
}

/// Whether a whole run explains how its process ended: with 0, or with any status after a failure.
fn explains(exit: &Exit, failed: bool) -> bool {
    matches!(exit, Exit::Code(code) if *code == 0 || failed)
}

/// Adds a line to a text that stays within `TEXT_LIMIT`.
fn append(text: &mut Option<String>, line: &str) {
    let text = text.get_or_insert_default();
    if text.len() < TEXT_LIMIT {
        text.extend([if text.is_empty() { "" } else { "\n" }, line]);
    }
}

fn prefixed(prefix: &str, path: &Path) -> std::ffi::OsString {
    let mut argument = std::ffi::OsString::from(prefix);
    argument.push(path);
    argument
}

/// The listed tests that are not `wanted`.
fn others<'a>(listing: &'a [Listed], wanted: &[usize]) -> impl Iterator<Item = &'a str> {
    let unwanted = (0..listing.len()).filter(|index| wanted.binary_search(index).is_err());
    unwanted.map(|index| &*listing[index].name)
}

#[cfg(test)]
mod tests;
