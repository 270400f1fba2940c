//! Asking whichever debugger the machine has.

use std::io;
use std::path::Path;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::Stacks;
use super::frames::{self, is_a_frame};
use crate::input::Variables;
use crate::process::{Command, Unanswered, find_tool};

/// The first two show a GPU's kernels too.
pub const GDBS: [&str; 3] = ["rocgdb", "cuda-gdb", "gdb"];
/// It can only attach.
const EU_STACK: &str = "eu-stack";
/// One that looks into a hung GPU may hang itself. Another then has the time left.
const TIME_FOR_EACH: Duration = Duration::from_secs(4);
const TIME_FOR_ALL: Duration = Duration::from_secs(6);
const MOST_PROCESSES: usize = 8;
const MOST_FRAMES: &str = "30";
/// Signals after which their thread goes on. Each takes gdb as long as thousands take the program.
const MOST_SURVIVED: usize = 20;
const GAVE_UP: &str = "it survives that signal too often to be followed";
/// In one stack.
const MOST_LIBRARIES: usize = 6;
/// To rocgdb each wave is a thread, and there may be thousands. The host's threads come first.
const THREADS_WITH_WAVES: &str = "1-64";

/// `members` are a tree's, with parents before their children. `None` if there is no debugger.
pub async fn attach(members: &[u32], variables: &Variables) -> Option<Stacks> {
    let members = &members[members.len().saturating_sub(MOST_PROCESSES)..];
    let deadline = Instant::now() + TIME_FOR_ALL;
    let mut complaints = Vec::new();
    for name in GDBS.into_iter().chain([EU_STACK]) {
        let limit = TIME_FOR_EACH.min(deadline - Instant::now());
        let Some(program) = find_tool(name, variables).filter(|_| !limit.is_zero()) else {
            continue;
        };
        let ask = async |pid: u32| match attaching(name, &program, pid).ask(limit).await {
            Ok(answer) if answer.stdout.lines().any(is_a_frame) => Ok((pid, answer.stdout)),
            Ok(answer) => Err(answer.complaint()),
            Err(Unanswered::TimedOut { so_far, .. }) if so_far.lines().any(is_a_frame) => {
                Ok((pid, so_far))
            }
            Err(unanswered) => Err(unanswered.to_string()),
        };
        let answers = join_all(members.iter().map(|&pid| ask(pid))).await;
        // A shell or launcher only waits for its children, so they come first.
        let found = Vec::from_iter(answers.iter().flatten().rev());
        if let Some((_, innermost)) = found.first() {
            let of_process =
                |(pid, output): &&(u32, String)| format!("Process {pid}\n{}", frames::tidy(output));
            let text = found.iter().map(of_process).collect();
            return Some(Stacks { text, place: frames::place_of_a_hang(innermost) });
        }
        let why = answers.into_iter().next()?.err()?;
        complaints.push(format!("{name} gave no stack: it {why}"));
    }
    if complaints.is_empty() { None } else { Some(Stacks::missing(complaints.join("\n"))) }
}

fn attaching(name: &str, program: &Path, pid: u32) -> Command {
    // Fetching symbols would take minutes.
    let command = Command::new(program).env("DEBUGINFOD_URLS", "").args(["-p", &pid.to_string()]);
    if name == EU_STACK {
        return command.args(["--module", "-n", MOST_FRAMES]);
    }
    let (command, threads) = match name {
        "rocgdb" => (command.args(["-ex", "info dispatches"]), THREADS_WITH_WAVES),
        "cuda-gdb" => {
            // To reach the GPU it calls a function in the process, which our stop would interrupt.
            let command = command.args(["-iex", "handle SIGSTOP nostop noprint nopass"]);
            (command.args(["-ex", "info cuda kernels"]), "all -ascending")
        }
        _ => (command, "all -ascending"),
    };
    in_batch_mode(command).args(["-ex", &format!("thread apply {threads} backtrace {MOST_FRAMES}")])
}

fn in_batch_mode(gdb: Command) -> Command {
    gdb.args(["-nx", "-batch", "-iex", "set auto-load off"])
        // Arguments could hold secrets.
        .args(["-iex", "set print frame-arguments none", "-iex", "set print address off"])
}

/// A wrapper that runs a program, and takes a backtrace wherever it gets `signal`. It writes to
/// `log`, where the program's own output cannot pose as a frame.
pub fn launching(name: &str, program: &Path, signal: &str, log: &Path) -> io::Result<Command> {
    let mut lines = vec![
        format!("set logging file {}", log.display()),
        "set logging redirect on".to_owned(),
        "set logging on".to_owned(),
        "set disable-randomization off".to_owned(),
        // Without their symbols, the system's libraries load quickly and are known by their names.
        "set debug-file-directory".to_owned(),
        "handle all nostop noprint pass".to_owned(),
        format!("handle {signal} stop print"),
    ];
    let mut symbols = Vec::new();
    // The vendors' debuggers need their runtimes' symbols to see a GPU.
    if name == "gdb" {
        lines.push("set auto-solib-add off".to_owned());
        symbols = reading_the_stacks_libraries(&log.with_extension("libraries"));
    }
    // A script ends at its first error, so the first stop is not left to it.
    let script = log.with_extension("gdb");
    std::fs::write(&script, later_stops(&symbols.join("\n")))?;
    lines.push("run".to_owned());
    lines.extend(symbols);
    lines.push(format!("backtrace {MOST_FRAMES}"));
    lines.push(format!("source {}", script.display()));

    // It starts a program through `SHELL`, which for a service's account may be `nologin`.
    let gdb = Command::new(program).env("DEBUGINFOD_URLS", "").env("SHELL", "/bin/sh");
    let mut command = in_batch_mode(gdb);
    for line in lines {
        command = command.arg("-ex").arg(line);
    }
    // gdb cannot start a script.
    Ok(command.args(["--args", "/bin/sh", "-c", "exec \"$@\"", "sh"]))
}

/// A program may handle the signal and go on, as a runtime does that traps a page's first use.
fn later_stops(read_symbols: &str) -> String {
    format!(
        "set $survived = 0
         while $_thread != 0 && $survived < {MOST_SURVIVED}
           set $last_thread = $_thread
           set $last_stop = $pc
           continue
           if $_thread != 0
             set $survived = $survived + ($_thread == $last_thread)
             if $pc != $last_stop
               {read_symbols}
             end
             backtrace {MOST_FRAMES}
           end
         end
         if $survived == {MOST_SURVIVED}
           echo {GAVE_UP}\\n
         end\n"
    )
}

/// A GPU's runtime loads a whole compiler, whose symbols take longer to read than all the rest of a
/// backtrace. So gdb reads only those of the libraries that it sees in the stack, each of which lets
/// it see further.
fn reading_the_stacks_libraries(scratch_file: &Path) -> Vec<String> {
    let file = scratch_file.to_string_lossy();
    let quoted = shlex::try_quote(&file).unwrap_or_default();
    let to_commands = format!("sed -n 's|^#.* from .*/|sharedlibrary |p' > {quoted}");
    let round = [format!("pipe backtrace {MOST_FRAMES} | {to_commands}"), format!("source {file}")];
    std::iter::repeat_n(round, MOST_LIBRARIES).flatten().collect()
}

/// From the log of `launching`. `None` if the debugger did not get to run the program.
pub fn backtrace(name: &str, log: &str) -> Option<Stacks> {
    if log.contains(GAVE_UP) {
        return Some(Stacks::missing(GAVE_UP.to_owned()));
    }
    let mut stops = Vec::from_iter(log.split(" received signal "));
    stops.retain(|stop| stop.lines().any(is_a_frame));
    while let [.., earlier, last] = stops[..]
        && frames::is_in_the_handler_of(last, earlier)
    {
        stops.pop();
    }
    let has_exited =
        log.lines().any(|line| line.starts_with("[Inferior ") && line.contains(" exited "));
    match stops.last() {
        Some(stop) if !has_exited => {
            Some(Stacks { text: frames::tidy(stop), place: frames::place_of_a_crash(stop) })
        }
        _ if has_exited || log.contains("terminated with signal") => {
            Some(Stacks::missing(format!("it did not crash in that way under {name}")))
        }
        _ => None,
    }
}
