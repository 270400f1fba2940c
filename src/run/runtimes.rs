//! Which HIP or OpenCL libraries a process uses. A suite that loads the system's copy in place of
//! the build's is green without having tested the change.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::Instant;

use crate::input::Variables;
use crate::process::{Command, Process, find_tool, mapped_files};

/// How the names of their files begin.
const RUNTIMES: [&str; 12] = [
    "libamdhip64.so",
    "libhsa-runtime64.so",
    "libcudart.so",
    "libcuda.so",
    "libOpenCL.so",
    "libamdocl64.so",
    "libnvidia-opencl.so",
    "libpocl.so",
    "libRusticlOpenCL.so",
    "libMesaOpenCL.so",
    "libigdrcl.so",
    "libintelocl.so",
];
const FIRST_LOOK: Duration = Duration::from_millis(4);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const TIME_FOR_LDD: Duration = Duration::from_secs(5);

/// Looks into a running tree, ever less often, since a runtime may be loaded late.
pub struct Lookout {
    pub due: Instant,
    pause: Duration,
    pub found: BTreeSet<String>,
}

impl Lookout {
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
pub async fn linked_to(command: &Command, variables: &Variables) -> BTreeSet<String> {
    let Some(ldd) = find_tool("ldd", variables).filter(|_| cfg!(unix)) else {
        return BTreeSet::new();
    };
    let question = Command { program: ldd, ..command.without_args() }.arg(&command.program);
    let answer = question.output(TIME_FOR_LDD).await.unwrap_or_default();
    let path = |line: &str| {
        let (path, _address) = line.split_once(" => ")?.1.rsplit_once(" (")?;
        let dir = command.dir.clone().unwrap_or_default();
        // As a look into its memory would spell it.
        is_a_runtime(path).then(|| dunce::canonicalize(dir.join(path)).ok())?
    };
    answer.lines().filter_map(path).map(|path| path.display().to_string()).collect()
}

fn is_a_runtime(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    RUNTIMES.iter().any(|runtime| name.starts_with(runtime))
}
