//! Process groups and signals, on Linux.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::select_all;
use nix::errno::Errno;
use nix::sys::signal::{SigHandler, Signal, kill, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid, waitpid};
use nix::unistd::Pid;
use tokio::process::{Child, ChildStdout, Command};
use tokio::signal::unix::{self as signals, SignalKind};

use super::{Exit, Piece, ShellLine, Spelt};

/// Looks for a child that has ended, without waiting for one and without reaping it.
const PEEK: WaitPidFlag =
    WaitPidFlag::WEXITED.union(WaitPidFlag::WNOHANG).union(WaitPidFlag::WNOWAIT);

/// Columns of `/proc/PID/stat`, counted from the one after the name.
const STATE: usize = 0;
const PARENT: usize = 1;
const GROUP: usize = 2;
const SESSION: usize = 3;
const FAULTS_OF_CHILDREN: usize = 8;

/// Children that `kill_strays` leaves alone: those we inherited, such as the `tee` in
/// `> >(tee log)`, and those that would not die, which are waited for only once.
static SPARED: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// Its value is a tree's own, and so tells whose an orphan is. A wrapper may start its test as one.
const MARK: &str = "WAVEGATE_PROCESS";
static TREES: AtomicU64 = AtomicU64::new(0);

/// As `Interrupts` names it.
pub const CTRL_C: &str = "SIGINT";

/// Those whose default is to end us, and that anyone would send. Each stops the run in good order.
const FATAL_SIGNALS: [Signal; 11] = {
    use Signal::*;
    [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGXCPU, SIGIO, SIGPWR]
};

#[expect(unsafe_code, reason = "nix has no safe way to ignore a signal")]
pub fn prepare() {
    // Tests are outside the terminal's foreground group, and would be stopped for touching it. They
    // inherit this.
    for stop in [Signal::SIGTTOU, Signal::SIGTTIN] {
        // SAFETY: no handler is installed, and the one that is returned is not used.
        _ = unsafe { nix::sys::signal::signal(stop, SigHandler::SigIgn) };
    }
    // Orphans become our children, so that `kill_strays` finds those that left their process group.
    _ = nix::sys::prctl::set_child_subreaper(true);
    if has_children() {
        SPARED.lock().unwrap_or_else(PoisonError::into_inner).extend(children());
    }
}

pub struct Tree {
    child: Child,
    /// Taken by the first kill, since the number may be reused afterwards.
    group: Option<Pid>,
    /// Set by `watch_children`.
    child_signals: Option<signals::Signal>,
    /// `child_activity` as it was when the process ended.
    last_activity: u64,
    mark: String,
}

impl Tree {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mark = format!("{}-{}", std::process::id(), TREES.fetch_add(1, Ordering::Relaxed));
        let child = command.process_group(0).env(MARK, &mark).spawn()?;
        Ok(Self { group: pid_of(&child), child, child_signals: None, last_activity: 0, mark })
    }

    pub fn watch_children(&mut self) -> io::Result<()> {
        self.child_signals = Some(signals::signal(SignalKind::child())?);
        Ok(())
    }

    pub fn child_activity(&self) -> u64 {
        pid_of(&self.child).map_or(self.last_activity, faults_of_children)
    }

    /// Waits for the first process only.
    pub async fn wait(&mut self) -> Exit {
        // The system forgets a process's counts when it is reaped, so they are read just before.
        if let (Some(child_signals), Some(pid)) = (&mut self.child_signals, pid_of(&self.child)) {
            while waitid(Id::Pid(pid), PEEK) == Ok(WaitStatus::StillAlive) {
                child_signals.recv().await;
            }
            self.last_activity = faults_of_children(pid);
        }
        self.child.wait().await.map_or_else(|error| Exit::Crash(error.to_string()), exit_of)
    }

    /// Sends the first process a signal, such as `SIGTERM`.
    pub fn signal(&self, name: &str) {
        if let (Some(pid), Ok(signal)) = (pid_of(&self.child), name.parse::<Signal>()) {
            _ = kill(pid, signal);
        }
    }

    /// The first process, and then its descendants. Helpers that are named after it, such as
    /// `nsys-tee`, come before the others.
    pub fn members(&self) -> Vec<u32> {
        let mut all = Vec::from_iter(pid_of(&self.child).into_iter().chain(self.descendants()));
        let family = |pid: Pid| Some(name_if_alive(pid)?.split('-').next()?.to_owned());
        let first = all.first().copied().and_then(family);
        all.sort_by_cached_key(|&pid| family(pid) != first);
        all.into_iter().map(|pid| pid.as_raw().cast_unsigned()).collect()
    }

    /// With those whose parents have gone. There are none once the first process has been reaped.
    fn descendants(&self) -> Vec<Pid> {
        let Some(first) = pid_of(&self.child) else { return Vec::new() };
        let entry = format!("{MARK}={}", self.mark);
        let is_marked = |pid: &Pid| {
            let environment = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
            environment.split(|&byte| byte == 0).any(|own| own == entry.as_bytes())
        };
        let mut all = descendants(first, children_of);
        for orphan in
            children_of(Pid::this()).into_iter().filter(|pid| *pid != first).filter(is_marked)
        {
            all.push(orphan);
            all.extend(descendants(orphan, children_of));
        }
        all
    }

    pub fn signal_all(&self, name: &str) {
        let Ok(signal) = name.parse::<Signal>() else { return };
        for member in self.members() {
            _ = kill(Pid::from_raw(member.cast_signed()), signal);
        }
    }

    /// The names of those in its group that have outlived the first process.
    pub fn survivors(&self) -> Vec<String> {
        let Some(group) = self.group.filter(|&group| killpg(group, None).is_ok()) else {
            return Vec::new();
        };
        let in_group = every_process().filter(|&pid| stat(pid, GROUP) == Some(group.as_raw()));
        in_group.filter_map(name_if_alive).collect()
    }

    /// Lets the rest live on, until `kill_strays`.
    pub fn release(&mut self) {
        self.group = None;
    }

    pub fn kill(&mut self) {
        if let Some(group) = self.group.take() {
            // mpirun gives each rank a group of its own.
            let descendants = self.descendants();
            _ = killpg(group, Signal::SIGKILL);
            for descendant in descendants {
                _ = kill(descendant, Signal::SIGKILL);
            }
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

pub fn exit_of(status: ExitStatus) -> Exit {
    status.code().map_or_else(|| crash(status.signal().unwrap_or_default()), Exit::Code)
}

fn crash(signal: i32) -> Exit {
    Exit::Crash(match Signal::try_from(signal) {
        Ok(signal) => signal.to_string(),
        Err(_) => format!("signal {signal}"),
    })
}

/// How a wrapper's child ended. A shell or mpirun gives 128 and the number of its signal.
pub fn behind_a_wrapper(exit: Exit) -> Exit {
    match exit {
        Exit::Code(code @ 129..160) => crash(code - 128),
        exit => exit,
    }
}

pub fn readable(pipe: PipeReader) -> io::Result<ChildStdout> {
    ChildStdout::from_std(OwnedFd::from(pipe).into())
}

/// Kills every remaining child. Call it only while no `Tree` is alive. Returns the names of those
/// that had made themselves daemons; any other has been seen with its tree.
pub fn kill_strays() -> Vec<String> {
    let mut spared = SPARED.lock().unwrap_or_else(PoisonError::into_inner);
    let until = Instant::now() + Duration::from_millis(500);
    let mut daemons = BTreeMap::new();
    while has_children() {
        let strays: Vec<Pid> = children().filter(|child| !spared.contains(child)).collect();
        for &stray in &strays {
            let is_dying = is_in_set(&stray.to_string(), "ShdPnd:", Signal::SIGKILL);
            if !is_dying && stat::<i32>(stray, SESSION) != stat(Pid::this(), SESSION) {
                daemons.extend(name_if_alive(stray).map(|name| (stray, name)));
            }
            _ = kill(stray, Signal::SIGKILL);
            _ = waitpid(stray, Some(WaitPidFlag::WNOHANG));
        }
        if strays.is_empty() || Instant::now() > until {
            spared.extend(strays);
            break;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    daemons.into_values().collect()
}

/// To ask before `children`, since reading /proc costs as much as a short test.
fn has_children() -> bool {
    waitid(Id::All, PEEK) != Err(Errno::ECHILD)
}

fn children() -> impl Iterator<Item = Pid> {
    every_process().filter(|&pid| stat(pid, PARENT) == Some(std::process::id()))
}

fn name_if_alive(pid: Pid) -> Option<String> {
    let name = std::fs::read(format!("/proc/{pid}/comm")).ok()?;
    let is_alive = stat::<char>(pid, STATE)? != 'Z';
    is_alive.then(|| String::from_utf8_lossy(&name).trim_end().to_owned())
}

/// The files that a process has in its memory now, some more than once.
pub fn mapped_files(pid: u32) -> Vec<String> {
    let maps = std::fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    let path = |line: &str| Some(line[line.find('/')?..].to_owned());
    String::from_utf8_lossy(&maps).lines().filter_map(path).collect()
}

fn every_process() -> impl Iterator<Item = Pid> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.map(Pid::from_raw)
}

fn pid_of(child: &Child) -> Option<Pid> {
    child.id().map(|id| Pid::from_raw(id.cast_signed()))
}

/// The page faults of the children that a process and its descendants have waited for. Every
/// forked child has some, and no other record of it outlives it.
fn faults_of_children(pid: Pid) -> u64 {
    // This is asked often, and a GPU's runtime has dozens of threads.
    let tree =
        descendants(pid, |pid| children_of_thread(pid, &pid.to_string())).into_iter().chain([pid]);
    tree.filter_map(|member| stat::<u64>(member, FAULTS_OF_CHILDREN)).sum()
}

fn descendants(pid: Pid, children: fn(Pid) -> Vec<Pid>) -> Vec<Pid> {
    let mut found = Vec::new();
    for child in children(pid) {
        found.push(child);
        found.extend(descendants(child, children));
    }
    found
}

fn children_of(pid: Pid) -> Vec<Pid> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    threads.flat_map(|it| children_of_thread(pid, &it.file_name().to_string_lossy())).collect()
}

fn children_of_thread(pid: Pid, thread: &str) -> Vec<Pid> {
    let listed = std::fs::read_to_string(format!("/proc/{pid}/task/{thread}/children"));
    let listed = listed.unwrap_or_default();
    listed.split(' ').filter_map(|child| child.parse().ok()).map(Pid::from_raw).collect()
}

fn stat<T: FromStr>(pid: Pid, column: usize) -> Option<T> {
    let line = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name, in parentheses, can hold anything.
    let after_name = line.rsplit(|&byte| byte == b')').next()?;
    str::from_utf8(after_name).ok()?.split_whitespace().nth(column)?.parse().ok()
}

/// How many bytes one more argument may have. Linux limits each to 128 KiB.
pub fn argument_room(_program: &Path, _args: &[OsString]) -> usize {
    127 << 10
}

/// Whether an error means that the machine has run out of something.
pub fn is_exhaustion(error: &io::Error) -> bool {
    use Errno::{EAGAIN, EDQUOT, EMFILE, ENFILE, ENOMEM, ENOSPC};
    let errno = error.raw_os_error().map(Errno::from_raw);
    matches!(errno, Some(EMFILE | ENFILE | ENOSPC | EDQUOT | ENOMEM | EAGAIN))
        || error.kind() == io::ErrorKind::StorageFull
}

pub struct Interrupts(Vec<(Signal, signals::Signal)>);

impl Interrupts {
    pub fn listen() -> io::Result<Self> {
        let mut listeners = Vec::new();
        for signal in FATAL_SIGNALS {
            if signal != Signal::SIGHUP || !is_ignored(signal) {
                listeners.push((signal, signals::signal(SignalKind::from_raw(signal as i32))?));
            }
        }
        Ok(Self(listeners))
    }

    /// The name of the next request to stop.
    pub async fn next(&mut self) -> &'static str {
        let arrivals = self.0.iter_mut().map(|(signal, listener)| {
            Box::pin(async move {
                listener.recv().await;
                signal.as_str()
            })
        });
        select_all(arrivals).await.0
    }
}

/// As `nohup` leaves SIGHUP.
fn is_ignored(signal: Signal) -> bool {
    is_in_set("self", "SigIgn:", signal)
}

/// `heading` is that of one of the sets of signals in a process's status.
fn is_in_set(process: &str, heading: &str, signal: Signal) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix(heading));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal as i32 - 1) & 1 == 1)
}

pub fn is_wsl() -> bool {
    std::fs::read_to_string("/proc/sys/kernel/osrelease")
        .is_ok_and(|release| release.to_lowercase().contains("microsoft"))
}

/// How the shortest path begins that any user can make a link at.
pub fn short_link_prefix() -> String {
    "/tmp/wg".to_owned()
}

pub fn link(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

/// For a POSIX shell, which it leaves as it was.
pub fn shell_line(ShellLine { dir, env, words }: &ShellLine) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => quote(text),
        Piece::Variable(name) => format!("\"${name}\""),
        Piece::Start if dir.is_some() => "\"$OLDPWD\"".to_owned(),
        Piece::Start => "\"$PWD\"".to_owned(),
    };
    let spell = |pieces: &Spelt| pieces.iter().map(piece).collect::<String>();
    let env = env.iter().map(|(name, value)| format!("{name}={}", spell(value)));
    let line = Vec::from_iter(env.chain(words.iter().map(spell))).join(" ");
    match dir {
        Some(dir) => format!("(cd {} && {line})", quote(&dir.to_string_lossy())),
        None => line,
    }
}

fn quote(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "-_./=:".contains(c));
    if is_plain && !word.is_empty() {
        return word.to_owned();
    }
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
