use std::cell::Cell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use tokio::sync::{Semaphore, SemaphorePermit};

/// Lets only so many binaries be listed at a time, whichever suites they belong to.
pub struct Turns<'a> {
    scratch: &'a Path,
    free: Semaphore,
    taken: Cell<usize>,
}

pub(super) struct Turn<'a> {
    /// For its temporary files.
    pub stem: PathBuf,
    _permit: SemaphorePermit<'a>,
}

impl<'a> Turns<'a> {
    pub fn new(scratch: &'a Path, at_a_time: usize) -> Self {
        Self { scratch, free: Semaphore::new(at_a_time), taken: Cell::new(0) }
    }

    /// Outside a run, which has its workers to go by.
    pub fn for_each_core(scratch: &'a Path) -> Self {
        Self::new(scratch, std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
    }

    pub(super) async fn take(&self) -> Turn<'_> {
        let permit = self.free.acquire().await.expect("it is never closed");
        self.taken.update(|taken| taken + 1);
        Turn { stem: self.scratch.join(format!("listing-{}", self.taken.get())), _permit: permit }
    }
}
