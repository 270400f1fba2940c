//! Where the action keeps one `name`'s files in a job.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::inputs::input;
use crate::error::{Error, Result};
use crate::journal::{self, PLAN_FILE, Results};

const HISTORY: &str = "history.db";

pub struct Files {
    name: String,
    /// The job's own, since `RUNNER_TEMP` can hold what any earlier job left.
    root: PathBuf,
    /// The same in every job, because the cache matches entries by their path.
    shared: PathBuf,
}

impl Files {
    pub fn new(name: &str) -> Self {
        let folder = |variable| std::env::var_os(variable).map(PathBuf::from);
        let shared = folder("RUNNER_TEMP").unwrap_or_else(std::env::temp_dir).join("wavegate");
        // `scripts/find-binary.sh` makes that folder.
        let root = folder("WAVEGATE_JOB_FOLDER").map_or(shared.clone(), |own| own.join("files"));
        Self { name: name.to_owned(), root: root.join(name), shared: shared.join(name) }
    }

    pub fn plan(&self) -> PathBuf {
        self.root.join("plan")
    }

    pub fn results(&self) -> PathBuf {
        self.root.join("results")
    }

    /// A shard's results from the earlier attempts of its workflow run.
    pub fn earlier(&self) -> PathBuf {
        self.root.join("earlier")
    }

    /// The build of the tests, on its way between jobs.
    pub fn parcel(&self) -> PathBuf {
        self.root.join("build")
    }

    pub fn review(&self) -> PathBuf {
        self.root.join("review")
    }

    pub fn digest(&self) -> PathBuf {
        self.root.join("digest")
    }

    pub fn page(&self) -> PathBuf {
        self.root.join("report.html")
    }

    /// As `clear_history` chose it.
    pub fn history(&self) -> PathBuf {
        input("history-file").map_or(self.shared.join(HISTORY), PathBuf::from)
    }

    /// Returns a place for history that holds none of another job's, and so perhaps of another
    /// repository's. Where that is not the usual one, the cache will find nothing.
    pub fn clear_history(&self) -> PathBuf {
        let usual = self.shared.join(HISTORY);
        match std::fs::remove_file(&usual) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => self.root.join(HISTORY),
            _ => usual,
        }
    }

    /// Of those that were downloaded. A re-run may have left several.
    pub fn newest_plan(&self) -> Result<PathBuf> {
        let mut by_age = Vec::new();
        for path in Results::files(&[self.plan()], PLAN_FILE) {
            by_age.push((journal::read_plan(&path)?.created, path));
        }
        match by_age.into_iter().max() {
            Some((_, newest)) => Ok(newest),
            None => Err(Error::infrastructure(format!("this run has no plan named {}", self.name))
                .help(
                    "run `command: plan` in an earlier job, with the same `name`. If one did, its \
                     artifact was lost: re-run all jobs",
                )),
        }
    }
}

/// Makes the folder of `to` if need be.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let copied =
        std::fs::create_dir_all(to.with_file_name("")).and_then(|()| std::fs::copy(from, to));
    copied.map(drop).map_err(|cause| Error::writing(to, cause))
}

/// Runners of another system cannot restore the cache, so history travels with the plan.
pub fn history_beside(plan_file: &Path) -> PathBuf {
    plan_file.with_file_name(HISTORY)
}
