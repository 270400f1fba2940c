//! A shard's own folder among the results.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use super::Options;
use crate::error::{Error, Result};
use crate::input::stored;
use crate::journal::{self, Header, Journal, Listing};
use crate::model::FORMAT;
use crate::plan::{self, Plan, ShardPlan};

pub struct Folder {
    pub path: PathBuf,
    pub header: Header,
    /// The journal that is being resumed.
    pub earlier: Option<Journal>,
}

impl Folder {
    pub fn prepare(plan: &Plan, shard: &ShardPlan, options: &Options) -> Result<Self> {
        let attempt = options.attempt.map(|attempt| format!("-attempt-{attempt}"));
        let mut folder = Self {
            path: options.out.join(shard.id() + &attempt.unwrap_or_default()),
            header: Header {
                format: FORMAT,
                plan: plan.id.clone(),
                runner: shard.runner.clone(),
                shard: shard.shard,
                attempt: options.attempt.unwrap_or(1),
                time: stored::timestamp(SystemTime::now()),
            },
            earlier: None,
        };
        let path = folder.path.clone();
        if options.resume && folder.journal().is_file() {
            folder.earlier = Journal::read(&folder.journal())?;
        }
        match &folder.earlier {
            Some(earlier) if earlier.header.plan != plan.id => {
                return Err(Error::input(format!(
                    "{} holds another plan's results",
                    path.display()
                ))
                .help(format!(
                    "pass --plan {} to resume that plan, or drop --resume to start over",
                    path.join(plan::FILE).display()
                )));
            }
            Some(_) => {}
            None => folder.clear()?,
        }
        fs::create_dir_all(path.join("logs")).map_err(|cause| Error::writing(&path, cause))?;
        plan.write(&path.join(plan::FILE))?;
        Ok(folder)
    }

    /// Whether the journal being resumed has other tests for this binary, and so is of another build.
    pub fn was_listed_otherwise(&self, now: &Listing) -> bool {
        let earlier =
            self.earlier.iter().flat_map(|it| it.past_listings.iter().chain(&it.session.listings));
        let mut own = earlier.filter(|it| it.suite == now.suite && it.binary == now.binary);
        own.any(|listing| **listing != *now)
    }

    pub fn journal(&self) -> PathBuf {
        self.path.join(journal::FILE)
    }

    fn clear(&self) -> Result<()> {
        let Ok(entries) = fs::read_dir(&self.path) else { return Ok(()) };
        let ours = [journal::FILE, plan::FILE, "logs", "profiles"];
        let names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
        if !self.journal().exists() && names.iter().any(|name| !ours.iter().any(|it| name == it)) {
            return Err(Error::input(format!(
                "{} holds files that are not results",
                self.path.display()
            ))
            .help("move them, or choose another folder with --out"));
        }
        fs::remove_dir_all(&self.path).map_err(|cause| Error::writing(&self.path, cause))
    }
}
