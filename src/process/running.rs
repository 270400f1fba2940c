//! A process that is being listened to.

use std::io;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::ChildStdout;
use tokio::time::{Instant, timeout_at};

use super::{Exit, Tail, os};

/// Once a process has ended, its children get this long to finish its output, as a `tee` must.
const LINGER: Duration = Duration::from_secs(2);
/// How long output is awaited once they have been killed, since a daemon may still hold the pipe.
const DRAIN_WAIT: Duration = Duration::from_millis(250);
/// Enough to empty the pipe, and no more, since that daemon may never stop printing.
const DRAIN_READS: usize = 32;

/// Dropping it kills its tree.
pub struct Process {
    tree: os::Tree,
    /// `None` once it has all been read.
    output: Option<ChildStdout>,
    ended: Option<Ended>,
    /// Set once its tree has been killed or released.
    drain: Option<Drain>,
    spares_children: bool,
    /// The names of the children that were still running when it ended by itself.
    pub left_behind: Vec<String>,
}

struct Ended {
    exit: Exit,
    at: Instant,
}

struct Drain {
    until: Instant,
    reads_left: usize,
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
            drain: None,
            spares_children: false,
            left_behind: Vec::new(),
        }
    }

    /// Waits for the next thing to happen. Dropping the future loses nothing.
    pub async fn next(&mut self, buffer: &mut [u8]) -> Activity {
        loop {
            let count = match &self.ended {
                None => self.read_until_it_ends(buffer).await,
                Some(ended) if self.drain.is_none() => self.linger(ended.at + LINGER, buffer).await,
                Some(ended) if self.output.is_none() => return Activity::Ended(ended.exit.clone()),
                Some(_) => self.drain(buffer).await,
            };
            if count > 0 {
                return Activity::Output(count);
            }
        }
    }

    /// Until it has ended.
    pub async fn wait(&mut self, output: &mut Tail) -> Exit {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match self.next(&mut buffer).await {
                Activity::Output(count) => output.push(&buffer[..count]),
                Activity::Ended(exit) => return exit,
            }
        }
    }

    async fn read_until_it_ends(&mut self, buffer: &mut [u8]) -> usize {
        let is_open = self.output.is_some();
        tokio::select! {
            count = read(&mut self.output, buffer), if is_open => count,
            exit = self.tree.wait() => {
                self.ended = Some(Ended { exit, at: Instant::now() });
                if let Some(drain) = &mut self.drain {
                    drain.until = Instant::now() + DRAIN_WAIT;
                }
                0
            }
        }
    }

    async fn linger(&mut self, until: Instant, buffer: &mut [u8]) -> usize {
        if self.output.is_some() && Instant::now() < until {
            return timeout_at(until, read(&mut self.output, buffer)).await.unwrap_or(0);
        }
        if self.spares_children {
            self.tree.release();
        } else {
            self.left_behind = self.tree.survivors();
        }
        self.kill();
        0
    }

    async fn drain(&mut self, buffer: &mut [u8]) -> usize {
        if let Some(Drain { until, reads_left: left @ 1.. }) = &mut self.drain
            && let Ok(count) = timeout_at(*until, read(&mut self.output, buffer)).await
        {
            *left -= 1;
            return count;
        }
        // A server would die of its first word to a pipe that nobody reads.
        if let Some(mut output) = self.output.take()
            && self.spares_children
        {
            tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
        }
        0
    }

    /// Kills the tree. One that is stuck in a GPU driver never ends, so bound any wait for it.
    pub fn kill(&mut self) {
        self.tree.kill();
        self.drain
            .get_or_insert(Drain { until: Instant::now() + DRAIN_WAIT, reads_left: DRAIN_READS });
    }

    pub fn signal(&self, name: &str) {
        self.tree.signal(name);
    }

    pub fn signal_all(&self, name: &str) {
        self.tree.signal_all(name);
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

    pub fn since_its_end(&self) -> Duration {
        self.ended.as_ref().map_or(Duration::ZERO, |ended| ended.at.elapsed())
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

/// Closes the output at its end.
async fn read(output: &mut Option<ChildStdout>, buffer: &mut [u8]) -> usize {
    let Some(pipe) = output else { return 0 };
    let count = pipe.read(buffer).await.unwrap_or(0);
    if count == 0 {
        *output = None;
    }
    count
}
