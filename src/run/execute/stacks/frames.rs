//! Reading a debugger's stacks.

const DISPATCH: &str = "AMDGPU Dispatch";
/// The status of a kernel that is running, in cuda-gdb's table.
const ACTIVE: &str = " Active 0x";
/// The frames from these outwards are the same for every test.
const CALLERS_OF_A_TEST: [&str; 3] = [
    "testing::internal::HandleSehExceptionsInMethodIfSupported<testing::Test,",
    "testing::internal::HandleExceptionsInMethodIfSupported<testing::Test,",
    "Catch::TestInvokerAs",
];
const HANDLER_CALLED: &str = "<signal handler called>";
const UNNAMED: &str = "??";
/// Where the frames of the C and C++ libraries come from, with their symbols or without.
const THE_SYSTEMS: [&str; 8] = [
    "/libc.so",
    "/libpthread.so",
    "/libstdc++.so",
    "/libc++",
    "/libgcc_s.so",
    "/sysdeps/",
    "/nptl/",
    "/include/c++/",
];

pub fn is_a_frame(line: &str) -> bool {
    line.starts_with('#')
}

pub fn tidy(output: &str) -> String {
    let mut is_in_the_framework = false;
    let is_kept = |line: &&str| {
        let is_a_heading = line.starts_with("Thread ") || line.starts_with("TID ");
        is_in_the_framework &= !is_a_heading;
        is_in_the_framework |= CALLERS_OF_A_TEST.iter().any(|caller| line.contains(caller));
        is_a_frame(line) && !is_in_the_framework
            || is_a_heading
            || line.contains(DISPATCH)
            || line.contains(ACTIVE)
    };
    output.lines().filter(is_kept).map(|line| format!("{line}\n")).collect()
}

#[derive(PartialEq)]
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
        Some(Self { function, origin })
    }

    /// gdb's own frames, such as `<signal handler called>`, have none either.
    fn has_a_name(&self) -> bool {
        !self.function.is_empty() && self.function != UNNAMED && !self.function.starts_with('<')
    }

    fn is_the_systems(&self) -> bool {
        let name = without_parameters(self.function);
        name.starts_with("__")
            || name.starts_with("std::")
            || THE_SYSTEMS.iter().any(|place| self.origin.contains(place))
    }

    /// Such as `copy_back (copy.cpp:12)`.
    fn describe(&self) -> String {
        match self.origin.rsplit('/').next() {
            Some("") | None => self.function.to_owned(),
            Some(file) => format!("{} ({file})", self.function),
        }
    }

    fn is_a_librarys(&self) -> bool {
        // CUDA's runtime is linked statically, so only their names give its frames away.
        let is_cudas = self.origin.is_empty()
            && ["cuda", "libcudart"].iter().any(|start| self.function.starts_with(start));
        let is_installed = self.origin.contains(".so") || self.origin.contains("/usr/include/");
        is_cudas || is_installed || self.is_the_systems()
    }
}

/// Those of the first thread, from the innermost.
fn frames_of(output: &str) -> Vec<Frame<'_>> {
    let lines = output.lines().skip_while(|line| !is_a_frame(line));
    lines.take_while(|line| is_a_frame(line)).filter_map(Frame::parse).collect()
}

/// Whether a stack is that of an `earlier` one's signal handler, which may print a report and then
/// raise the signal again.
pub fn is_in_the_handler_of(output: &str, earlier: &str) -> bool {
    let frames = frames_of(output);
    let mut outside = frames.iter().skip_while(|frame| frame.function != HANDLER_CALLED).skip(1);
    outside.next().is_some_and(|interrupted| frames_of(earlier).first() == Some(interrupted))
}

/// The innermost function that is not the system's, since `abort` and `memcpy` are never to blame.
pub fn place_of_a_crash(output: &str) -> Option<String> {
    let frames = frames_of(output);
    let own = &frames[frames.iter().position(|frame| !frame.is_the_systems())?..];
    // A library's exported function can stand for its unnamed ones. Its callers cannot.
    let library = own[0].origin;
    let in_it = own.iter().take_while(|frame| !library.is_empty() && frame.origin == library);
    own[..1].iter().chain(in_it).find(|frame| frame.has_a_name()).map(Frame::describe)
}

pub fn place_of_a_hang(output: &str) -> Option<String> {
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
    let frames = wave.take_while(|line| is_a_frame(line)).filter_map(Frame::parse);
    let outermost = frames.filter(Frame::has_a_name).last()?;
    Some(without_parameters(outermost.function))
}

/// In the first thread: the program's own innermost function, and what that has called.
fn place(output: &str) -> Option<String> {
    let mut frames = frames_of(output);
    frames.retain(Frame::has_a_name);
    let Some(own) = frames.iter().position(|frame| !frame.is_a_librarys()) else {
        return Some(frames.first()?.function.to_owned());
    };
    let place = frames[own].describe();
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
    fn a_crash_is_placed_in_the_first_frame_that_is_not_the_systems() {
        let abort = "#0  ?? () from /lib/libc.so.6\n#1  abort () from /lib/libc.so.6\n";
        let caller = "#9  Copy_Test::TestBody (this=...) at /src/test.cpp:3\n";
        for (between, expected) in [
            ("", Some("Copy_Test::TestBody (test.cpp:3)")),
            (
                "#2  std::vector<int>::at (n=...) at /usr/include/c++/12/vector:1\n#3  fill () at a.cpp:7\n",
                Some("fill (a.cpp:7)"),
            ),
            (
                "#2  ?? () from /opt/libhip.so\n#3  hipMemcpy () from /opt/libhip.so\n",
                Some("hipMemcpy (libhip.so)"),
            ),
            ("#2  ?? () from /opt/libhip.so\n", None),
            ("#2  ?? ()\n#3  main ()\n", None),
        ] {
            assert_eq!(place_of_a_crash(&format!("{abort}{between}{caller}")).as_deref(), expected);
        }
    }

    #[test]
    fn a_running_kernel_is_named() {
        let host = "Thread 1 (LWP 7):\n#0  main () at /src/main.cpp:3\n";
        let dispatch = "* 1  AMDGPU Dispatch 1:2:1 (PKID 0) [256,1,1] [128,1,1] B|As spin(int*)\n";
        let wave = "Thread 5 (AMDGPU Wave 1:2:1:1 (0,0,0)/0):\n#0  wait () at k.hip:2\n#1  spin (p=...) at k.hip:9\n";
        for output in [format!("{dispatch}{host}"), format!("{host}{wave}")] {
            let expected = "main (main.cpp:3), with the kernel spin running";
            assert_eq!(place_of_a_hang(&output).as_deref(), Some(expected));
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
        assert_eq!(place_of_a_hang(output).as_deref(), Some(expected));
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
