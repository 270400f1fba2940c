//! Where a process hangs, by whichever debugger the machine has.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;

use crate::input::Variables;
use crate::process::{Command, Unanswered, find_tool};

/// The first two show a GPU's kernels too, and may themselves hang on that GPU; another then has the
/// time left.
const DEBUGGERS: [&str; 4] = ["rocgdb", "cuda-gdb", "gdb", "eu-stack"];
const TIME_FOR_EACH: Duration = Duration::from_secs(4);
const TIME_FOR_ALL: Duration = Duration::from_secs(6);
const MOST_PROCESSES: usize = 8;
const MOST_FRAMES: &str = "30";
/// To rocgdb each wave is a thread, and there may be thousands. The host's threads come first.
const THREADS_WITH_WAVES: &str = "1-64";
const DISPATCH: &str = "AMDGPU Dispatch";
/// The status of a kernel that is running, in cuda-gdb's table.
const ACTIVE: &str = " Active 0x";

#[derive(Clone)]
pub struct Stacks {
    /// Or why there are none.
    pub text: String,
    /// Such as `hipDeviceSynchronize, called from copy_back (copy.cpp:12)`.
    pub place: Option<String>,
}

/// `members` are a tree's, with parents before their children. `None` if there is no debugger.
pub async fn take(members: &[u32], variables: &Variables) -> Option<Stacks> {
    let members = &members[members.len().saturating_sub(MOST_PROCESSES)..];
    let deadline = Instant::now() + TIME_FOR_ALL;
    let mut complaints = Vec::new();
    for name in DEBUGGERS {
        let limit = TIME_FOR_EACH.min(deadline - Instant::now());
        let Some(program) = find_tool(name, variables).filter(|_| !limit.is_zero()) else {
            continue;
        };
        let ask = async |pid: u32| match command(name, Command::new(&program), pid).ask(limit).await
        {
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
            let text = found.iter().map(|(pid, output)| tidy(*pid, output)).collect();
            return Some(Stacks { text, place: place_and_kernel(innermost) });
        }
        let why = answers.into_iter().next()?.err()?;
        complaints.push(format!("{name} gave no stack: it {why}"));
    }
    if complaints.is_empty() {
        None
    } else {
        Some(Stacks { text: complaints.join("\n"), place: None })
    }
}

fn command(name: &str, program: Command, pid: u32) -> Command {
    // Fetching symbols would take minutes.
    let program = program.env("DEBUGINFOD_URLS", "").args(["-p", &pid.to_string()]);
    if name == "eu-stack" {
        return program.args(["--module", "-n", MOST_FRAMES]);
    }
    let (program, threads) = match name {
        "rocgdb" => (program.args(["-ex", "info dispatches"]), THREADS_WITH_WAVES),
        "cuda-gdb" => {
            // To reach the GPU it calls a function in the process, which our stop would interrupt.
            let program = program.args(["-iex", "handle SIGSTOP nostop noprint nopass"]);
            (program.args(["-ex", "info cuda kernels"]), "all -ascending")
        }
        _ => (program, "all -ascending"),
    };
    program
        .args(["-nx", "-batch", "-iex", "set auto-load off"])
        // Arguments could hold secrets.
        .args(["-iex", "set print frame-arguments none", "-iex", "set print address off"])
        .args(["-ex", &format!("thread apply {threads} backtrace {MOST_FRAMES}")])
}

fn is_a_frame(line: &str) -> bool {
    line.starts_with('#')
}

fn tidy(pid: u32, output: &str) -> String {
    let is_kept = |line: &&str| {
        let is_a_heading = line.starts_with("Thread ") || line.starts_with("TID ");
        is_a_frame(line) || is_a_heading || line.contains(DISPATCH) || line.contains(ACTIVE)
    };
    let lines = output.lines().filter(is_kept).map(|line| format!("{line}\n"));
    format!("Process {pid}\n{}", String::from_iter(lines))
}

struct Frame<'a> {
    function: &'a str,
    /// A source file and line, or a binary.
    origin: &'a str,
}

impl<'a> Frame<'a> {
    /// gdb's `#1  name (a=...) at file:12` or `… from lib.so`, or eu-stack's `#1  0x12 name - lib.so`.
    fn parse(line: &'a str) -> Option<Self> {
        let mut rest = line.split_once(' ')?.1.trim_start();
        if rest.starts_with("0x") {
            rest = rest.split_once(' ')?.1.trim_start_matches("in ");
        }
        let parts = [") at ", ") from ", "- "].iter().find_map(|between| rest.rsplit_once(between));
        let (call, origin) = parts.unwrap_or((rest, ""));
        let function = call.rsplit_once(" (").map_or(call, |(function, _)| function).trim();
        let function = function.strip_suffix("()").unwrap_or(function);
        (!matches!(function, "" | "??" | "<function called from gdb>"))
            .then_some(Self { function, origin })
    }

    fn is_a_librarys(&self) -> bool {
        // CUDA's runtime is linked statically, so only their names give its frames away.
        let is_cudas = self.origin.is_empty()
            && ["cuda", "libcudart"].iter().any(|start| self.function.starts_with(start));
        let is_the_systems = ["__", "std::"]
            .iter()
            .any(|start| without_parameters(self.function).starts_with(start));
        // With its symbols installed, the C library's frames name its sources.
        let places = [".so", "/sysdeps/", "/nptl/", "/usr/include/"];
        is_cudas || is_the_systems || places.iter().any(|place| self.origin.contains(place))
    }
}

fn place_and_kernel(output: &str) -> Option<String> {
    let place = place(output)?;
    Some(match kernel(output) {
        Some(kernel) => format!("{place}, with the kernel {kernel} running"),
        None => place,
    })
}

/// From a line of rocgdb's `info dispatches`, where it follows the grid, the workgroup and the fence,
/// or else from the outermost frame of the first wave.
fn kernel(output: &str) -> Option<&str> {
    if let Some(dispatch) = output.lines().find(|line| line.contains(DISPATCH)) {
        return Some(without_parameters(dispatch.splitn(3, ']').last()?.trim()));
    }
    // cuda-gdb's line ends in the grid, the block and the call.
    if let Some(active) = output.lines().find(|line| line.contains(ACTIVE)) {
        return Some(without_parameters(active.splitn(3, ')').last()?.trim()));
    }
    let wave = output.lines().skip_while(|line| !line.contains("AMDGPU Wave")).skip(1);
    let outermost = wave.take_while(|line| is_a_frame(line)).filter_map(Frame::parse).last()?;
    Some(without_parameters(outermost.function))
}

/// In the first thread: the program's own innermost function, and what that has called.
fn place(output: &str) -> Option<String> {
    let lines = output.lines().skip_while(|line| !is_a_frame(line));
    let frames = Vec::from_iter(lines.take_while(|line| is_a_frame(line)).filter_map(Frame::parse));
    let Some(own) = frames.iter().position(|frame| !frame.is_a_librarys()) else {
        return Some(frames.first()?.function.to_owned());
    };
    let mut place = frames[own].function.to_owned();
    if let Some(file) = frames[own].origin.rsplit('/').next().filter(|file| !file.is_empty()) {
        place += &format!(" ({file})");
    }
    match frames[..own].last() {
        Some(called) => {
            Some(format!("{}, called from {place}", without_parameters(called.function)))
        }
        None => Some(place),
    }
}

fn without_parameters(function: &str) -> &str {
    let name = function.split(['<', '(']).next().unwrap_or_default();
    name.rsplit(' ').next().filter(|name| !name.is_empty()).unwrap_or(function)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_running_kernel_is_named() {
        let host = "Thread 1 (LWP 7):\n#0  main () at /src/main.cpp:3\n";
        let dispatch = "* 1  AMDGPU Dispatch 1:2:1 (PKID 0) [256,1,1] [128,1,1] B|As spin(int*)\n";
        let wave = "Thread 5 (AMDGPU Wave 1:2:1:1 (0,0,0)/0):\n#0  wait () at k.hip:2\n#1  spin (p=...) at k.hip:9\n";
        for output in [format!("{dispatch}{host}"), format!("{host}{wave}")] {
            let expected = "main (main.cpp:3), with the kernel spin running";
            assert_eq!(place_and_kernel(&output).as_deref(), Some(expected));
        }
    }

    #[test]
    fn cuda_gdb_names_the_kernel_and_the_runtimes_call() {
        let output = "*      0      -   0    1 Active 0x0010 (1,1,1)  (1,1,1) spin_for_ever() 
Thread 1 (Thread 0x7f860c717000 (LWP 2482) \"kernels\"):
#8  ?? () from /usr/lib/libcuda.so.1
#9  cuCtxSynchronize_v2 () from /usr/lib/libcuda.so.1
#10 libcudart_static_ff466e58390a44a174cd1b2084ede65f6033356c ()
#11 cudaDeviceSynchronize ()
#12 endless_kernel () at /src/kernels.cu:56";
        let expected = "cudaDeviceSynchronize, called from endless_kernel (kernels.cu:56), \
                        with the kernel spin_for_ever running";
        assert_eq!(place_and_kernel(output).as_deref(), Some(expected));
    }

    #[test]
    fn the_place_is_the_programs_own_call_into_a_library() {
        let gdb = "Thread 1 (LWP 7):
#0  __GI___ioctl (fd=..., request=...) at ../sysdeps/unix/sysv/linux/ioctl.c:36
#1  ?? () from /opt/rocm/lib/libhsa-runtime64.so.1
#2  hipDeviceSynchronize () from /opt/rocm/lib/libamdhip64.so.6
#3  copy_back (size=...) at /src/copy.cpp:12
#4  main () at /src/main.cpp:3

Thread 2 (LWP 8):
#0  helper () at /src/other.cpp:1";
        let expected = "hipDeviceSynchronize, called from copy_back (copy.cpp:12)";
        assert_eq!(place(gdb).as_deref(), Some(expected));

        let eu_stack = "PID 7 - process
TID 7:
#0  0x00007f1c2b4cf503 clock_nanosleep - /usr/lib/libc.so.6
#1  0x00007f1c2b4d3e53 - /usr/lib/libc.so.6
#2  0x000055d0c0a01149 spin - /build/copy";
        assert_eq!(place(eu_stack).as_deref(), Some("clock_nanosleep, called from spin (copy)"));
    }
}
