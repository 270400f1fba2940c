//! Each profiler's command line.

use std::ffi::OsString;
use std::path::Path;

use crate::model::Profiler;
use crate::process::Command;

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
) -> Command {
    let mut test = test.env("WAVEGATE_PROFILE_DIR", folder);
    if profiler == Profiler::Itself {
        return test;
    }
    let application: Vec<OsString> =
        std::iter::once(test.program.into()).chain(test.args.drain(..)).collect();
    let command = Command { program: tool.to_owned(), ..test };
    let command = match profiler {
        Profiler::Rocprofv3 => {
            // rocpd is the default from ROCm 7 and CSV before it; both are read.
            // Without %pid%, each process would overwrite the last one's file.
            let traces = ["--kernel-trace", "--memory-copy-trace", "-o", "%pid%", "-d"];
            command.args(traces).arg(folder).args(args).arg("--")
        }
        Profiler::RocprofSys => command
            .env("ROCPROFSYS_USE_ROCPD", "ON")
            .env("ROCPROFSYS_OUTPUT_PATH", folder)
            .env("ROCPROFSYS_TIME_OUTPUT", "OFF")
            .args(args)
            .arg("--"),
        Profiler::RocprofCompute => {
            // No flag for its output folder is in every release, but all of them write beneath
            // the working directory. `env` takes the test back to its own.
            let home = command.dir.clone().or_else(|| std::env::current_dir().ok());
            Command { dir: Some(folder.to_owned()), ..command }
                .args(["profile", "--name", "wavegate", "--no-roof"])
                .args(args)
                .args(["--", "env", "-C"])
                .arg(home.unwrap_or_default())
        }
        Profiler::Nsys | Profiler::Itself => command
            .args(["profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none"])
            .args(["--force-overwrite=true", "--export=sqlite", "-o"])
            .arg(folder.join("profile"))
            .args(args),
    };
    command.args(application)
}
