//! How many tests run at a time.

use super::site::Site;
use super::work::workload::Workload;
use crate::model::Share;

#[derive(Clone, Copy)]
pub struct Workers {
    /// `--jobs`.
    asked: Option<usize>,
    of_the_runner: usize,
    /// A machine without any counts as one.
    gpus: usize,
}

impl Workers {
    pub fn new(asked: Option<usize>, site: Site) -> Self {
        let gpus = site.devices.len();
        Self { asked, of_the_runner: site.runner.workers(gpus), gpus: gpus.max(1) }
    }

    /// Where no test states a share.
    pub fn usual(self) -> usize {
        self.asked.unwrap_or(self.of_the_runner)
    }

    /// `--jobs` beyond one for each GPU asks for sharing, as `jobs-per-gpu` does.
    pub fn default_share(self) -> Share {
        let per_gpu = self.usual().max(self.of_the_runner).div_ceil(self.gpus);
        Share::of(1, per_gpu.try_into().unwrap_or(u32::MAX))
    }

    pub fn needed_for(self, workload: &Workload) -> usize {
        let by_shares = self.gpus * workload.smallest_share().per_gpu();
        self.asked.unwrap_or(by_shares.max(self.of_the_runner))
    }

    /// More, for the tests that take no GPU. There are none under `--jobs`, which counts every test.
    pub fn spares_for(self, workload: &Workload) -> usize {
        if self.asked.is_none() && workload.has_tests_without_gpus() {
            self.of_the_runner
        } else {
            0
        }
    }
}
