//! Job objects and console events, on Windows.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, PipeReader};
use std::os::windows::io::OwnedHandle;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tokio::process::{ChildStdout, Command};
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SEM_NOOPENFILEERRORBOX, SetErrorMode,
};

use super::{Exit, Piece, ShellLine, Spelt};

/// As `Interrupts` names it.
pub const CTRL_C: &str = "Ctrl-C";
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const CONTROL_C_EXIT: u32 = 0xC000_013A;
/// Ctrl-Break reaches every process on the console. Ours gets this long to hear of it too, so that
/// a test is not blamed for dying first.
const INTERRUPT_WAIT: Duration = Duration::from_millis(500);

const CRASHES: [(u32, &str); 14] = [
    (0x8000_0003, "STATUS_BREAKPOINT"),
    (0xC000_0005, "STATUS_ACCESS_VIOLATION"),
    (0xC000_0017, "STATUS_NO_MEMORY"),
    (0xC000_001D, "STATUS_ILLEGAL_INSTRUCTION"),
    (0xC000_007B, "STATUS_INVALID_IMAGE_FORMAT"),
    (0xC000_0094, "STATUS_INTEGER_DIVIDE_BY_ZERO"),
    (0xC000_00FD, "STATUS_STACK_OVERFLOW"),
    (0xC000_0135, "STATUS_DLL_NOT_FOUND"),
    (0xC000_0139, "STATUS_ENTRYPOINT_NOT_FOUND"),
    (CONTROL_C_EXIT, "STATUS_CONTROL_C_EXIT"),
    (0xC000_0142, "STATUS_DLL_INIT_FAILED"),
    (0xC000_0374, "STATUS_HEAP_CORRUPTION"),
    (0xC000_0409, "STATUS_STACK_BUFFER_OVERRUN"),
    (0xE06D_7363, "an uncaught C++ exception"),
];

thread_local! {
    static RELEASED: RefCell<Vec<Box<dyn ChildWrapper>>> = RefCell::default();
}

/// Turns error dialogs off. Children inherit that, so a crash ends instead of awaiting a click.
#[expect(unsafe_code, reason = "the standard library has no wrapper for SetErrorMode")]
pub fn prepare() {
    // SAFETY: the call takes only flags and has no preconditions.
    unsafe {
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX)
    };
}

pub struct Tree {
    /// `None` once it has been released.
    child: Option<Box<dyn ChildWrapper>>,
}

impl Tree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        // In a group of its own, a test does not hear the Ctrl-C that is meant for us.
        let mut group = CreationFlags(Default::default());
        group.0.0 = CREATE_NEW_PROCESS_GROUP;
        let child =
            CommandWrap::from(command).wrap(group).wrap(KillOnDrop).wrap(JobObject).spawn()?;
        Ok(Self { child: Some(child) })
    }

    /// Nothing forks here, so no child shares a test's reporter.
    pub fn watch_children(&mut self) -> io::Result<()> {
        Ok(())
    }

    pub fn child_activity(&self) -> u64 {
        0
    }

    /// Waits for the first process only.
    pub async fn wait(&mut self) -> Exit {
        let child = self.child.as_mut().expect("a tree is released only after it has ended");
        let status = match child.inner_mut().wait().await {
            Ok(status) => status,
            Err(error) => return Exit::Crash(error.to_string()),
        };
        if status.code() == Some(CONTROL_C_EXIT.cast_signed()) {
            tokio::time::sleep(INTERRUPT_WAIT).await;
        }
        exit_of(status)
    }

    /// There are no signals here.
    pub fn signal(&self, _name: &str) {}

    pub fn signal_all(&self, _name: &str) {}

    /// Nothing here looks into a job object.
    pub fn members(&self) -> Vec<u32> {
        Vec::new()
    }

    pub fn survivors(&self) -> Vec<String> {
        Vec::new()
    }

    /// Lets the rest live on, until `kill_strays`.
    pub fn release(&mut self) {
        RELEASED.with_borrow_mut(|released| released.extend(self.child.take()));
    }

    pub fn kill(&mut self) {
        if let Some(child) = &mut self.child {
            _ = child.start_kill();
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn exit_of(status: ExitStatus) -> Exit {
    let code = status.code().unwrap_or_default();
    let status = code.cast_unsigned();
    match CRASHES.iter().find(|(known, _)| *known == status) {
        Some((_, name)) => Exit::Crash(format!("{name} ({status:#010X})")),
        None if status >> 28 == 0xC => Exit::Crash(format!("NTSTATUS {status:#010X}")),
        None => Exit::Code(code),
    }
}

/// A wrapper passes its child's NTSTATUS on as it is.
pub fn behind_a_wrapper(exit: Exit) -> Exit {
    exit
}

pub fn readable(pipe: PipeReader) -> io::Result<ChildStdout> {
    ChildStdout::from_std(OwnedHandle::from(pipe).into())
}

/// No process can leave its job object, so the only ones are those of released trees.
pub fn kill_strays() -> Vec<String> {
    for mut child in RELEASED.take() {
        _ = child.start_kill();
    }
    Vec::new()
}

/// How many bytes one more argument may have. The limit is on the whole line, and is lower for
/// a batch file.
pub fn argument_room(program: &Path, args: &[OsString]) -> usize {
    const FOR_QUOTES_AND_OUR_FLAGS: usize = 2000;
    let extension = program.extension().unwrap_or_default().to_ascii_lowercase();
    let limit: usize = if extension == "cmd" || extension == "bat" { 8191 } else { 32_767 };
    let taken = program.as_os_str().len() + args.iter().map(|arg| arg.len() + 3).sum::<usize>();
    limit.saturating_sub(taken + FOR_QUOTES_AND_OUR_FLAGS)
}

/// Whether an error means that the machine has run out of something.
pub fn is_exhaustion(error: &io::Error) -> bool {
    use io::ErrorKind::{OutOfMemory, QuotaExceeded, StorageFull};
    const TOO_MANY_OPEN_FILES: i32 = 4;
    const NO_SYSTEM_RESOURCES: i32 = 1450;
    matches!(error.kind(), StorageFull | QuotaExceeded | OutOfMemory)
        || matches!(error.raw_os_error(), Some(TOO_MANY_OPEN_FILES | NO_SYSTEM_RESOURCES))
}

pub struct Interrupts {
    ctrl_c: CtrlC,
    ctrl_break: CtrlBreak,
}

impl Interrupts {
    pub fn listen() -> io::Result<Self> {
        Ok(Self { ctrl_c: ctrl_c()?, ctrl_break: ctrl_break()? })
    }

    /// The name of the next request to stop.
    pub async fn next(&mut self) -> &'static str {
        tokio::select! {
            _ = self.ctrl_c.recv() => CTRL_C,
            _ = self.ctrl_break.recv() => "Ctrl-Break",
        }
    }
}

pub fn is_wsl() -> bool {
    false
}

pub fn mapped_files(_pid: u32) -> Vec<String> {
    Vec::new()
}

/// How the shortest path begins that any user can make a link at.
pub fn short_link_prefix() -> String {
    format!(r"{}\wg", std::env::var("SystemDrive").unwrap_or("C:".to_owned()))
}

/// To a folder. A junction, since a symbolic link takes a privilege.
pub fn link(target: &Path, at: &Path) -> io::Result<()> {
    junction::create(target, at)
}

/// For PowerShell.
pub fn shell_line(ShellLine { dir, env, words }: &ShellLine) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => quote(text),
        Piece::Variable(name) => format!("\"$env:{name}\""),
        Piece::Start => "$start".to_owned(),
    };
    let spell = |pieces: &Spelt| match &pieces[..] {
        [only] => piece(only),
        _ => format!("({})", Vec::from_iter(pieces.iter().map(piece)).join(" + ")),
    };
    let mut line = String::new();
    let mut all = words.iter().chain(env.iter().map(|(_, value)| value)).flatten();
    if all.any(|piece| *piece == Piece::Start) {
        line += "$start=$PWD.Path; ";
    }
    if let Some(dir) = dir {
        line += &format!("cd {}; ", quote(&dir.to_string_lossy()));
    }
    for (name, value) in env {
        line += &format!("$env:{name}={}; ", spell(value));
    }
    format!("{line}& {}", Vec::from_iter(words.iter().map(spell)).join(" "))
}

/// PowerShell takes typographic quotes for plain ones; each is escaped by doubling.
fn quote(word: &str) -> String {
    let mut quoted = String::from("'");
    for c in word.chars() {
        if "'‘’‚‛".contains(c) {
            quoted.push(c);
        }
        quoted.push(c);
    }
    quoted + "'"
}
