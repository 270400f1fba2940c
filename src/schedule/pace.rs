//! How many tests to risk in one process.
//!
//! A failure that stops a shared process costs two start-ups and a long list of names. So batches
//! follow the recent distance between those, down to a process each while they are dense.

/// Below this many passes between failures, sharing costs more than it saves.
const WORTH_SHARING: usize = 3;
const GROWTH: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The most tests in a batch before any has had a result.
    first_batch: usize,
    /// Passes since the last failure.
    streak: usize,
    /// Passes before the last failure. `None` until there is one.
    gap: Option<usize>,
}

impl Pace {
    pub fn new(first_batch: usize) -> Self {
        Self { first_batch, streak: 0, gap: None }
    }

    pub fn passed(&mut self) {
        self.streak += 1;
    }

    /// Only for a pool that begins with one test: no other may be parted for speed.
    pub fn put_off_sharing(&mut self) {
        if self.first_batch == 1 {
            self.streak = 0;
        }
    }

    pub fn failed(&mut self) {
        self.gap = Some(std::mem::take(&mut self.streak));
    }

    pub fn batch(&self) -> usize {
        match self.gap.map(|gap| gap.max(self.streak)) {
            None if self.streak == 0 => self.first_batch,
            None => usize::MAX,
            Some(run) if run < WORTH_SHARING => 1,
            Some(run) => run * GROWTH,
        }
    }
}
