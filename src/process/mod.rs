//! Starting a process, reading what it prints, and ending its whole tree.
//!
//! `unix.rs` and `windows.rs` have the same items; nothing else knows the operating system.

mod capture;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
mod secrets;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;
use std::{fmt, io};

use tokio::io::AsyncReadExt;
use tokio::process::ChildStdout;
use tokio::time::timeout;

pub use capture::{Log, Tail};
pub use os::{Interrupts, is_wsl, kill_strays, prepare, shell_line};
pub use secrets::Secrets;

/// How long a killed process gets to go. One that is stuck in a GPU driver never does.
const KILL_WAIT: Duration = Duration::from_secs(3);
/// How long output is read once a process has ended, since a stray child may hold the pipe.
const DRAIN_WAIT: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// Changes to the inherited environment, in order. `None` unsets.
    pub env: Vec<(String, Option<OsString>)>,
    pub dir: Option<PathBuf>,
}

impl Command {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..Self::default() }
    }

    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.push((name.to_owned(), Some(value.into())));
        self
    }

    pub fn unset(mut self, name: &str) -> Self {
        self.env.push((name.to_owned(), None));
        self
    }

    fn start(&self, stdout: Stdio, stderr: Stdio) -> io::Result<os::Tree> {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.args).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(dir) = &self.dir {
            command.current_dir(dir);
        }
        os::Tree::spawn(command)
    }

    /// Starts it with both streams on one pipe, which keeps their order.
    pub fn spawn(&self) -> io::Result<Process> {
        let (reader, writer) = io::pipe()?;
        let tree = self.start(writer.try_clone()?.into(), writer.into())?;
        Ok(Process { tree, output: Some(os::readable(reader)?), exit: None })
    }

    /// Runs it to its end, for a listing or a probe. The error says how it fell short of that.
    pub async fn ask(&self, limit: Duration) -> Result<Answer, String> {
        const MOST: u64 = 256 << 20;
        let unstarted = |error: io::Error| format!("could not be started: {error}");
        // Files rather than pipes: nothing blocks on them, whoever keeps them open.
        let stdout = tempfile::tempfile().map_err(unstarted)?;
        let stderr = tempfile::tempfile().map_err(unstarted)?;
        let start = || self.start(stdout.try_clone()?.into(), stderr.try_clone()?.into());
        let mut tree = start().map_err(unstarted)?;
        let Ok(exit) = timeout(limit, tree.wait()).await else {
            tree.kill();
            _ = timeout(KILL_WAIT, tree.wait()).await;
            return Err(format!("gave no answer in {}", humantime::format_duration(limit)));
        };
        let read = |mut file: &std::fs::File| -> io::Result<String> {
            use io::{Read, Seek};
            let mut bytes = Vec::new();
            file.rewind()?;
            file.take(MOST).read_to_end(&mut bytes)?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        let (stdout, stderr) = (read(&stdout), read(&stderr));
        Ok(Answer { exit, stdout: stdout.map_err(unstarted)?, stderr: stderr.map_err(unstarted)? })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    /// A signal or an NTSTATUS, by name.
    Crash(String),
}

impl Exit {
    pub const SUCCESS: Self = Self::Code(0);
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Crash(name) => write!(f, "crashed with {name}"),
        }
    }
}

#[derive(Debug)]
pub struct Answer {
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
}

impl Answer {
    /// How it ended and its last words, for a message.
    pub fn complaint(&self) -> String {
        let said = if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr };
        let mut lines: Vec<_> =
            said.lines().rev().filter(|it| !it.trim().is_empty()).take(3).collect();
        lines.reverse();
        match lines.is_empty() {
            true => self.exit.to_string(),
            false => format!("{}: {}", self.exit, lines.join(" ")),
        }
    }

    pub fn success(self) -> Result<Self, String> {
        if self.exit == Exit::SUCCESS { Ok(self) } else { Err(self.complaint()) }
    }
}

/// A running process. Dropping it kills its tree.
pub struct Process {
    tree: os::Tree,
    output: Option<ChildStdout>,
    /// Once it has ended: how, and until when its output is still read.
    exit: Option<(Exit, tokio::time::Instant)>,
}

pub enum Activity {
    /// This many bytes were read.
    Output(usize),
    /// It has ended and its output has been read.
    Ended(Exit),
}

impl Process {
    /// Waits for the next thing to happen. Dropping the future loses nothing.
    pub async fn next(&mut self, buffer: &mut [u8]) -> Activity {
        loop {
            let read = match (&mut self.output, &self.exit) {
                (None, Some((exit, _))) => return Activity::Ended(exit.clone()),
                (Some(output), Some((_, until))) => {
                    // Checked first, because a read that is always ready never times out.
                    let late = tokio::time::Instant::now() > *until + DRAIN_WAIT * 4;
                    let read = tokio::time::timeout_at(*until, output.read(buffer));
                    if late { Ok(0) } else { read.await.unwrap_or(Ok(0)) }
                }
                (output, None) => {
                    let read = async { Some(output.as_mut()?.read(buffer).await) };
                    tokio::select! {
                        Some(read) = read => read,
                        exit = self.tree.wait() => {
                            self.tree.kill();
                            self.exit = Some((exit, tokio::time::Instant::now() + DRAIN_WAIT));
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

    /// Kills the tree and hands over the rest of its output. `None` if it would not die.
    pub async fn kill(&mut self, buffer: &mut [u8], mut output: impl FnMut(&[u8])) -> Option<Exit> {
        self.tree.kill();
        let end = async {
            loop {
                match self.next(buffer).await {
                    Activity::Output(count) => output(&buffer[..count]),
                    Activity::Ended(exit) => return exit,
                }
            }
        };
        let exit = timeout(KILL_WAIT, end).await.ok();
        exit.or_else(|| self.exit.as_ref().map(|(exit, _)| exit.clone()))
    }
}
