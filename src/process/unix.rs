//! Process groups and signals, on Linux.

use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{Id, WaitPidFlag, waitid, waitpid};
use nix::unistd::Pid;
use tokio::process::{Child, ChildStdout, Command};
use tokio::signal::unix::{self as signals, SignalKind};

use super::Exit;

/// Children that `kill_strays` leaves alone: those we inherited, such as the `tee` in
/// `> >(tee log)`, and those that would not die, which are waited for only once.
static SPARED: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// Makes orphans our children, so that `kill_strays` finds those that left their process group.
pub fn prepare() {
    _ = nix::sys::prctl::set_child_subreaper(true);
    SPARED.lock().unwrap_or_else(PoisonError::into_inner).extend(children());
}

pub struct Tree {
    child: Child,
    /// Taken by the first kill, since the number may be reused afterwards.
    group: Option<Pid>,
}

impl Tree {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let child = command.process_group(0).spawn()?;
        let group = child.id().map(|id| Pid::from_raw(id.cast_signed()));
        Ok(Self { child, group })
    }

    /// Waits for the first process only.
    pub async fn wait(&mut self) -> Exit {
        match self.child.wait().await {
            Ok(status) => status.code().map(Exit::Code).unwrap_or_else(|| {
                let number = status.signal().unwrap_or_default();
                let name = Signal::try_from(number).map(|signal| signal.to_string());
                Exit::Crash(name.unwrap_or_else(|_| format!("signal {number}")))
            }),
            Err(error) => Exit::Crash(error.to_string()),
        }
    }

    pub fn kill(&mut self) {
        if let Some(group) = self.group.take() {
            _ = killpg(group, Signal::SIGKILL);
            // It may have moved itself to another group.
            _ = self.child.start_kill();
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn readable(pipe: PipeReader) -> io::Result<ChildStdout> {
    ChildStdout::from_std(OwnedFd::from(pipe).into())
}

/// Kills every remaining child. Call it only while no `Tree` is alive.
pub fn kill_strays() {
    let mut spared = SPARED.lock().unwrap_or_else(PoisonError::into_inner);
    let until = Instant::now() + Duration::from_millis(500);
    let peek = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    // Reading /proc costs as much as a short test, so first ask whether there is any child.
    while waitid(Id::All, peek) != Err(Errno::ECHILD) {
        let strays: Vec<Pid> = children().filter(|it| !spared.contains(it)).collect();
        for &stray in &strays {
            _ = kill(stray, Signal::SIGKILL);
            _ = waitpid(stray, Some(WaitPidFlag::WNOHANG));
        }
        if strays.is_empty() || Instant::now() > until {
            return spared.extend(strays);
        }

        std::thread::sleep(Duration::from_millis(1));
    }
}

fn children() -> impl Iterator<Item = Pid> {
    let parent = std::process::id().to_string();
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The name, in parentheses, can hold anything. State and parent follow it.
        let fields = stat.rsplit(|&byte| byte == b')').next()?;
        (fields.split(|&byte| byte == b' ').nth(2)? == parent.as_bytes())
            .then(|| Pid::from_raw(pid))
    })
}

pub struct Interrupts([signals::Signal; 3]);

impl Interrupts {
    pub fn listen() -> io::Result<Self> {
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        let [interrupt, terminate, hangup] = kinds.map(signals::signal);
        Ok(Self([interrupt?, terminate?, hangup?]))
    }

    /// The name of the next request to stop.
    pub async fn next(&mut self) -> &'static str {
        let [interrupt, terminate, hangup] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => "SIGINT",
            _ = terminate.recv() => "SIGTERM",
            _ = hangup.recv() => "SIGHUP",
        }
    }
}

pub fn is_wsl() -> bool {
    std::fs::read_to_string("/proc/sys/kernel/osrelease")
        .is_ok_and(|release| release.to_lowercase().contains("microsoft"))
}

/// A line for a POSIX shell that leaves the shell as it was.
pub fn shell_line(dir: Option<&Path>, env: &[(&str, &str)], words: &[String]) -> String {
    let quote = |word: &str| match word.chars().all(|c| c.is_alphanumeric() || "-_./=:".contains(c))
    {
        true if !word.is_empty() => word.to_owned(),
        _ => shlex::try_quote(word).unwrap_or_default().into_owned(),
    };
    let env = env.iter().map(|(name, value)| format!("{name}={}", quote(value)));
    let line = env.chain(words.iter().map(|word| quote(word))).collect::<Vec<_>>().join(" ");
    match dir {
        Some(dir) => format!("(cd {} && {line})", quote(&dir.to_string_lossy())),
        None => line,
    }
}
