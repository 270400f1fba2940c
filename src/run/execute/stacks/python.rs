//! The frames that Python's `faulthandler` writes. A debugger shows only the interpreter's.

use std::path::Path;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Stacks;
use crate::framework::is_a_frame_of_pytest;
use crate::input::text;
use crate::process::Process;

/// The plugin has it write on this, which any other process ignores.
const SIGNAL: &str = "SIGURG";
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);
const LIBRARIES: [&str; 3] = ["-packages/", "/lib/python3", "<frozen "];

/// The process is paused, and must go on to answer.
pub async fn ask(process: &Process, file: &Path) -> Option<Stacks> {
    // It is made once the interpreter listens.
    let mut written = text::read_regular(file).ok()?;
    process.signal_all(SIGNAL);
    process.unpause();
    let deadline = Instant::now() + LONGEST_WAIT;
    while Instant::now() < deadline {
        sleep(POLL).await;
        let before = std::mem::replace(&mut written, text::read_regular(file).ok()?);
        if !written.is_empty() && written == before {
            return Some(read(&written));
        }
    }
    None
}

/// From the output of a process that has crashed, if that has them.
pub fn of_a_crash(output: &str) -> Option<Stacks> {
    let (_, report) = output.split_once("Fatal Python error: ")?;
    let thread = report[report.find("Current thread ")?..].split("\n\n").next()?;
    Some(Stacks { text: format!("{thread}\n"), place: place(thread) })
}

fn read(written: &str) -> Stacks {
    let mut threads = Vec::from_iter(written.split("\n\n"));
    threads.sort_by_key(|thread| !thread.lines().any(is_a_frame_of_pytest));
    let lines = threads.iter().flat_map(|thread| thread.lines());
    let own_lines = lines.filter(|line| !is_a_frame_of_pytest(line));
    let text = own_lines.map(|line| format!("{line}\n")).collect();
    Stacks { text, place: place(threads[0]) }
}

struct Frame<'a> {
    file: &'a str,
    line: &'a str,
    function: &'a str,
}

impl<'a> Frame<'a> {
    /// As in `  File "/src/test_a.py", line 3 in test_b`.
    fn parse(text: &'a str) -> Option<Self> {
        let (file, rest) = text.strip_prefix("  File \"")?.rsplit_once("\", line ")?;
        let (line, function) = rest.split_once(" in ")?;
        Some(Self { file, line, function })
    }

    fn is_a_librarys(&self) -> bool {
        LIBRARIES.iter().any(|place| self.file.contains(place))
    }
}

/// The suite's own innermost function, and what that has called.
fn place(thread: &str) -> Option<String> {
    let frames = Vec::from_iter(thread.lines().filter_map(Frame::parse));
    let own = frames.iter().position(|frame| !frame.is_a_librarys()).unwrap_or(0);
    let Frame { file, line, function } = frames.get(own)?;
    let place = format!("{function} ({}:{line})", file.rsplit('/').next()?);
    Some(match frames[..own].last() {
        Some(called) => format!("{}, called from {place}", called.function),
        None => place,
    })
}
