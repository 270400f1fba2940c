use std::cell::Cell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use tokio::sync::{Semaphore, SemaphorePermit};

/// Lets only so many binaries be listed at a time, whichever suites they belong to.
pub struct Turns {
    /// What the names of their temporary files begin with.
    prefix: PathBuf,
    free: Semaphore,
    taken: Cell<usize>,
}

pub(super) struct Turn<'a> {
    /// For its temporary files.
    pub stem: PathBuf,
    _permit: SemaphorePermit<'a>,
}

impl Turns {
    pub fn new(prefix: PathBuf, at_a_time: usize) -> Self {
        Self { prefix, free: Semaphore::new(at_a_time), taken: Cell::new(0) }
    }

    /// Outside a run, which has its workers to go by.
    pub fn for_each_core(scratch: &Path) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Self::new(scratch.join("listing"), cores)
    }

    pub(super) async fn take(&self) -> Turn<'_> {
        let permit = self.free.acquire().await.expect("it is never closed");
        self.taken.update(|taken| taken + 1);
        let mut stem = self.prefix.clone();
        stem.as_mut_os_string().push(format!("-{}", self.taken.get()));
        Turn { stem, _permit: permit }
    }
}
