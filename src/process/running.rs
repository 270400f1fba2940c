//! A process that is being listened to.

use std::io;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::ChildStdout;
use tokio::time::{Instant, timeout_at};

use super::{Exit, os};

/// How long output is awaited once a process has ended, since a stray child may hold the pipe.
const DRAIN_WAIT: Duration = Duration::from_millis(250);
/// How long it is read at most, since that child may also never stop printing.
const DRAIN_LIMIT: Duration = Duration::from_millis(1250);

/// Dropping it kills its tree.
pub struct Process {
    tree: os::Tree,
    /// `None` once it has all been read.
    output: Option<ChildStdout>,
    ended: Option<Ended>,
    spares_children: bool,
    /// The names of the children that were still running when it ended by itself.
    pub left_behind: Vec<String>,
}

struct Ended {
    exit: Exit,
    at: Instant,
}

pub enum Activity {
    /// This many bytes were read.
    Output(usize),
    /// It has ended and its output has been read.
    Ended(Exit),
}

impl Process {
    pub(super) fn new(tree: os::Tree, output: ChildStdout) -> Self {
        Self {
            tree,
            output: Some(output),
            ended: None,
            spares_children: false,
            left_behind: Vec::new(),
        }
    }

    /// Waits for the next thing to happen. Dropping the future loses nothing.
    pub async fn next(&mut self, buffer: &mut [u8]) -> Activity {
        loop {
            let read = match (&mut self.output, &self.ended) {
                (None, Some(ended)) => return Activity::Ended(ended.exit.clone()),
                (Some(_), Some(ended)) if ended.at.elapsed() > DRAIN_LIMIT => Ok(0),
                (Some(output), Some(ended)) => {
                    timeout_at(ended.at + DRAIN_WAIT, output.read(buffer)).await.unwrap_or(Ok(0))
                }
                (output, None) => {
                    let read = async { Some(output.as_mut()?.read(buffer).await) };
                    tokio::select! {
                        Some(read) = read => read,
                        exit = self.tree.wait() => {
                            if self.spares_children {
                                self.tree.release();
                            } else {
                                self.left_behind = self.tree.survivors();
                                self.tree.kill();
                            }
                            self.ended = Some(Ended { exit, at: Instant::now() });
                            continue;
                        }
                    }
                }
            };
            match read {
                Ok(0) | Err(_) => self.output = None,
                Ok(count) => return Activity::Output(count),
            }
        }
    }

    /// Kills the tree. One that is stuck in a GPU driver never ends, so bound any wait for it.
    pub fn kill(&mut self) {
        self.tree.kill();
    }

    pub fn signal(&self, name: &str) {
        self.tree.signal(name);
    }

    /// Holds its whole tree still.
    pub fn pause(&self) {
        self.tree.signal_all("SIGSTOP");
    }

    pub fn unpause(&self) {
        self.tree.signal_all("SIGCONT");
    }

    /// Its own id, and then those of its descendants. Empty on Windows.
    pub fn members(&self) -> Vec<u32> {
        self.tree.members()
    }

    /// What it leaves running when it ends is not killed with it, but by `kill_strays`.
    pub fn spare_children(&mut self) {
        self.spares_children = true;
    }

    pub fn has_ended(&self) -> bool {
        self.ended.is_some()
    }

    /// Makes `child_activity` hold up to the moment that the process ends.
    pub fn watch_children(&mut self) -> io::Result<()> {
        self.tree.watch_children()
    }

    /// A number that changes whenever a process of the tree has waited for a child.
    pub fn child_activity(&self) -> u64 {
        self.tree.child_activity()
    }
}
