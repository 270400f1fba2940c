//! Each profiler as a wrapper.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use crate::input::text;
use crate::model::Profiler;
use crate::process::Command;

/// The files in which a test's own output and exit status are kept, for a profiler that rewrites
/// each line and makes 1 of any error.
pub struct Relay {
    pub output: PathBuf,
    status: PathBuf,
}

impl Relay {
    pub fn of(profiler: Profiler, folder: &Path) -> Option<Self> {
        (profiler == Profiler::RocprofCompute).then(|| Self::beside(folder))
    }

    fn beside(folder: &Path) -> Self {
        Self { output: folder.with_extension("output"), status: folder.with_extension("status") }
    }

    /// The test's first that is not 0, of all the profiler's passes.
    pub fn status(&self) -> Option<i32> {
        let text = text::read_regular(&self.status).ok()?;
        text.lines().filter_map(|line| line.parse().ok()).find(|&status| status != 0)
    }
}

/// The program to look for, if the test does not profile itself.
pub fn program(profiler: Profiler) -> Option<&'static str> {
    match profiler {
        Profiler::Rocprofv3 => Some("rocprofv3"),
        Profiler::RocprofSys => Some("rocprof-sys-run"),
        Profiler::RocprofCompute => Some("rocprof-compute"),
        Profiler::Nsys => Some("nsys"),
        Profiler::Itself => None,
    }
}

/// `test` under the profiler at `tool`, with the output of all its processes landing in `folder`.
pub fn wrap(
    profiler: Profiler,
    tool: &Path,
    args: &[String],
    test: Command,
    folder: &Path,
) -> io::Result<Command> {
    std::fs::create_dir_all(folder)?;
    let mut test = test.env("WAVEGATE_PROFILE_DIR", folder);
    let command = Command::new(tool);
    let wrapper = match profiler {
        Profiler::Itself => return Ok(test),
        // rocpd is the default from ROCm 7 and CSV before it; both are read.
        // Without %pid%, each process would overwrite the last one's file.
        Profiler::Rocprofv3 => command
            .args(["--kernel-trace", "--memory-copy-trace", "-o", "%pid%", "-d"])
            .arg(folder)
            .args(args)
            .arg("--"),
        Profiler::RocprofSys => command
            .env("ROCPROFSYS_USE_ROCPD", "ON")
            .env("ROCPROFSYS_OUTPUT_PATH", folder)
            .env("ROCPROFSYS_TIME_OUTPUT", "OFF")
            .args(args)
            .arg("--"),
        // No flag for its output folder is in every release, but all of them write beneath the
        // working directory.
        Profiler::RocprofCompute => {
            let launcher = write_launcher(&test, folder)?;
            test = Command { env: test.env, ..Command::new("/bin/sh").arg(launcher) };
            Command { dir: Some(folder.to_owned()), ..command }
                .args(["profile", "--name", "wavegate", "--no-roof"])
                .args(args)
                .arg("--")
        }
        Profiler::Nsys => {
            // Once killed, it leaves its traces there.
            if test.own_variable("TMPDIR").is_none() {
                std::fs::create_dir_all(folder.with_extension("tmp"))?;
                test = test.env("TMPDIR", folder.with_extension("tmp"));
            }
            // By default a CUDA graph is recorded as one unit, without its kernels, and nsys waits
            // for any daemon that the test leaves.
            command
                .args(["profile", "--trace=cuda", "--cuda-graph-trace=node"])
                .args(["--sample=none", "--cpuctxsw=none", "--wait=primary"])
                .args(["--force-overwrite=true", "--export=sqlite", "-o"])
                .arg(folder.join("profile"))
                .args(args)
        }
    };
    Ok(test.under(&wrapper))
}

fn command_line(test: &Command) -> impl Iterator<Item = &OsStr> {
    std::iter::once(test.program.as_os_str()).chain(test.args.iter().map(AsRef::as_ref))
}

/// Some releases of rocprof-compute join the test's arguments and split them again at spaces, so
/// the test is started by a script. Returns a path to it, from `folder`, that has no space.
fn write_launcher(test: &Command, folder: &Path) -> io::Result<PathBuf> {
    let dir = match &test.dir {
        Some(dir) => dir.clone(),
        None => std::env::current_dir()?,
    };
    let words: Vec<String> = command_line(test).map(shell_quote).collect::<io::Result<_>>()?;
    let line = words.join(" ");
    // Beside the folder, since what lies inside is kept with the results.
    let script = folder.with_extension("sh");
    let relay = Relay::beside(folder);
    let [dir, output, status] =
        [&dir, &relay.output, &relay.status].map(|path| shell_quote(path.as_os_str()));
    let (dir, output, status) = (dir?, output?, status?);
    std::fs::write(
        &script,
        format!(
            "cd {dir} && {line} >>{output} 2>&1\nstatus=$?\necho $status >>{status}\nexit $status\n"
        ),
    )?;
    if script.to_string_lossy().contains(char::is_whitespace) {
        return Ok(Path::new("..").join(script.file_name().unwrap_or_default()));
    }
    Ok(script)
}

fn shell_quote(word: &OsStr) -> io::Result<String> {
    let word = word.to_string_lossy();
    let quoted = shlex::try_quote(&word).map_err(io::Error::other)?;
    Ok(quoted.into_owned())
}
