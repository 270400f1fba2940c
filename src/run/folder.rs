//! A shard's own folder among the results.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::input::stored;
use crate::journal::{self, Events, Header, PLAN_FILE, Reader};
use crate::model::ShardId;
use crate::plan::Plan;

/// Held for as long as a run uses the folder. The system lets go of it however that run ends.
const LOCK_FILE: &str = ".lock";

pub struct Folder {
    pub path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Takes the folder for this run, and changes no results yet. `attempt` is the workflow run's.
    pub fn lock(out: &Path, job: &ShardId, attempt: Option<u32>) -> Result<Self> {
        let path = match attempt {
            Some(attempt) => out.join(format!("{}-attempt-{attempt}", job.slug())),
            None => out.join(job.slug()),
        };
        let names = names_in(&path);
        let ours = [PLAN_FILE, LOCK_FILE, "logs", "profiles"].map(OsString::from);
        if !path.join(journal::FILE).exists() && names.iter().any(|name| !ours.contains(name)) {
            return Err(Error::input(format!(
                "{} holds files that are not results",
                path.display()
            ))
            .help("move them, or choose another folder with --out"));
        }
        let lock = fs::create_dir_all(&path).and_then(|()| File::create(path.join(LOCK_FILE)));
        let lock = lock.map_err(|cause| Error::writing(&path, cause))?;
        // Where the file system has no locks, running unguarded beats not running.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::input(format!("another run is using {}", path.display()))
                .help("wait for it to end, or choose another folder with --out"));
        }
        Ok(Self { path, _lock: lock })
    }

    pub fn journal(&self) -> PathBuf {
        self.path.join(journal::FILE)
    }

    /// Readies the folder for a run of `plan`, and returns the journal that is being resumed.
    /// Without `resume`, what it held is gone.
    pub fn prepare(&self, plan: &Plan, now: &Header, resume: bool) -> Result<Events> {
        let earlier = if resume { self.earlier(plan, now)? } else { Events::default() };
        let unwritable = |cause| Error::writing(&self.path, cause);
        if earlier.events.is_empty() {
            self.clear()?;
        }
        fs::create_dir_all(self.path.join("logs")).map_err(unwritable)?;
        stored::write(&self.path.join(PLAN_FILE), plan)?;
        Ok(earlier)
    }

    /// Makes it hold just what another shard's folder does.
    pub fn copy_from(&self, other: &Path) -> Result<()> {
        if same_file::is_same_file(other, &self.path).unwrap_or(false) {
            return Ok(());
        }
        self.clear()?;
        let copy = |entry: Result<walkdir::DirEntry, walkdir::Error>| -> std::io::Result<()> {
            let entry = entry?;
            let target = self.path.join(entry.path().strip_prefix(other).unwrap_or(entry.path()));
            if entry.file_type().is_dir() {
                fs::create_dir_all(target)?;
            } else if entry.file_type().is_file() && entry.file_name() != LOCK_FILE {
                fs::copy(entry.path(), target)?;
            }
            Ok(())
        };
        let copied = walkdir::WalkDir::new(other).into_iter().try_for_each(copy);
        copied.map_err(|cause| Error::writing(&self.path, cause))
    }

    /// For a shard that is not to start.
    pub fn remove_if_empty(self) {
        let Self { path, _lock: lock } = self;
        drop(lock);
        if names_in(&path) == [LOCK_FILE] {
            // If it stays, it does no harm.
            _ = fs::remove_dir_all(path);
        }
    }

    fn earlier(&self, plan: &Plan, now: &Header) -> Result<Events> {
        let journal = self.journal();
        let header = if journal.is_file() { Reader::header(&journal)? } else { None };
        let Some(header) = header else { return Ok(Events::default()) };
        if header.plan != plan.id {
            let folder = self.path.display();
            let plan = self.path.join(PLAN_FILE);
            return Err(Error::input(format!("{folder} holds another plan's results")).help(
                format!(
                    "pass --plan {} to resume that plan, or drop --resume to start over",
                    plan.display()
                ),
            ));
        }
        let folder = self.path.display();
        // It does not say what its passes were built from.
        if header.format < now.format {
            return Ok(Events::default());
        }
        if header.flags != now.flags {
            let help = match &header.flags[..] {
                [] => format!("drop {}, or else --resume", now.flags.join(" ")),
                earlier => format!("pass just {}, or drop --resume", earlier.join(" ")),
            };
            return Err(
                Error::input(format!("{folder} holds results under other flags")).help(help)
            );
        }
        let stored = journal::read_plan(&self.path.join(PLAN_FILE));
        if stored.is_ok_and(|stored| !stored.wrappers().eq(plan.wrappers())) {
            let message = format!("{} holds results under another wrapper", self.path.display());
            return Err(Error::input(message).help("pass the same --wrapper, or drop --resume"));
        }
        Reader::whole(&journal)
    }

    pub fn clear(&self) -> Result<()> {
        for name in names_in(&self.path).into_iter().filter(|name| name != LOCK_FILE) {
            let path = self.path.join(name);
            let removed =
                if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            removed.map_err(|cause| Error::writing(&self.path, cause))?;
        }
        Ok(())
    }
}

fn names_in(folder: &Path) -> Vec<OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
}
