//! Which HIP or OpenCL libraries a process uses. A suite that loads the system's copy in place of
//! the build's is green without having tested the change.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::Instant;

use crate::process::{Command, Process, libraries, mapped_files};

/// How the names of their files begin. PoCL drives a GPU only through one of the first.
const FOR_GPUS: [&str; 8] = [
    "libamdhip64.so",
    "libhsa-runtime64.so",
    "libcudart.so",
    "libcuda.so",
    "libamdocl64.so",
    "libnvidia-opencl.so",
    "libRusticlOpenCL.so",
    "libMesaOpenCL.so",
];
const FOR_THE_CPU: [&str; 2] = ["libpocl.so", "libintelocl.so"];
const OTHERS: [&str; 2] = ["libOpenCL.so", "libigdrcl.so"];

const FIRST_LOOK: Duration = Duration::from_millis(4);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Looks into a running tree, ever less often, since a runtime may be loaded late.
pub struct LibraryPoller {
    pub due: Instant,
    pause: Duration,
    pub found: BTreeSet<String>,
}

impl LibraryPoller {
    pub fn new() -> Self {
        Self { due: Instant::now() + FIRST_LOOK, pause: FIRST_LOOK, found: BTreeSet::new() }
    }

    pub fn look(&mut self, process: &Process) {
        let files = process.members().into_iter().flat_map(mapped_files);
        self.found.extend(files.filter(|path| is_a_runtime(path)));
        self.pause = LONGEST_PAUSE.min(self.pause * 3 / 2);
        self.due = Instant::now() + self.pause;
    }
}

/// Those that a program is given as it starts, for one that ended before it could be looked into.
pub async fn linked_to(command: &Command) -> BTreeSet<String> {
    let all = libraries(command).await.unwrap_or_default();
    all.iter().map(|path| path.display().to_string()).filter(|path| is_a_runtime(path)).collect()
}

/// Of all that a suite has loaded, an OpenCL driver for the CPU, if there is none for a GPU.
pub fn only_for_the_cpu<'l>(mut loaded: impl Iterator<Item = &'l str> + Clone) -> Option<&'l str> {
    if loaded.clone().any(|path| is_among(path, &FOR_GPUS)) {
        return None;
    }
    loaded.find(|path| is_among(path, &FOR_THE_CPU))
}

fn is_a_runtime(path: &str) -> bool {
    [&FOR_GPUS[..], &FOR_THE_CPU, &OTHERS].iter().any(|runtimes| is_among(path, runtimes))
}

fn is_among(path: &str, runtimes: &[&str]) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    runtimes.iter().any(|runtime| name.starts_with(runtime))
}
