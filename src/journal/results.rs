//! Finds a plan and its journals in folders of results, however artifacts have nested them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::read::Listings;
use super::{FILE, Header, Journal};
use crate::error::Result;
use crate::model::counted;
use crate::plan::{self, Plan, RunOrigin};

#[derive(Debug, Default)]
pub struct Results {
    pub plan: Option<Plan>,
    /// Every attempt at every shard of the plan, oldest first.
    pub journals: Vec<Journal>,
    /// What was found and does not count.
    pub ignored: Vec<String>,
    /// Runners that only another plan of this same run and name has. Green would hide them.
    pub planned_apart: BTreeSet<String>,
}

impl Results {
    /// Every file called `name` under `folders`.
    pub fn files(folders: &[PathBuf], name: &str) -> BTreeSet<PathBuf> {
        let walk = folders.iter().flat_map(|folder| WalkDir::new(folder).into_iter().flatten());
        let named = walk.filter(|entry| entry.file_name() == name && entry.file_type().is_file());
        named.map(walkdir::DirEntry::into_path).collect()
    }

    /// Takes `plan` if given, or else the newest plan found. In Actions, `origin` is this run,
    /// and a plan of any other never counts.
    pub fn find(
        folders: &[PathBuf],
        plan: Option<Plan>,
        origin: Option<&RunOrigin>,
    ) -> Result<Self> {
        let mut results = Self::default();
        let mut headers = Vec::new();
        for path in Self::files(folders, FILE) {
            match Journal::header(&path)? {
                Some(header) => headers.push((path, header)),
                None => {
                    results.ignored.push(format!("{}, which has no whole line", path.display()))
                }
            }
        }
        let mut plans = match plan {
            Some(plan) => vec![plan],
            None => results.plans(folders, &headers)?,
        };
        if let Some(origin) = origin {
            for plan in plans.extract_if(.., |plan| plan.origin.as_ref() != Some(origin)) {
                results
                    .ignored
                    .push(format!("plan {}, which is of another commit or run", plan.id));
            }
        }
        let last_used = |plan: &Plan| {
            let times = headers.iter().filter(|(_, it)| it.plan == plan.id).map(|(_, it)| it.time);
            // Runners' clocks differ, so in Actions only the plan job's is trusted.
            times.filter(|_| origin.is_none()).fold(plan.created, u64::max)
        };
        plans.sort_by_key(last_used);
        results.plan = plans.pop();
        if let Some(plan) = results.plan.as_ref().filter(|_| origin.is_some()) {
            let rivals = plans.iter().filter(|it| it.name == plan.name).flat_map(|it| &it.shards);
            let apart = rivals.filter(|shard| plan.shards_of(&shard.runner).next().is_none());
            results.planned_apart = apart.map(|shard| shard.runner.clone()).collect();
        }

        let id = results.plan.as_ref().map(|plan| &plan.id);
        let mut strangers = BTreeMap::<&str, usize>::new();
        let mut listings = Listings::default();
        for (path, header) in &headers {
            match Some(&header.plan) == id {
                true => results.journals.extend(Journal::read_sharing(path, &mut listings)?),
                false => *strangers.entry(&header.plan).or_default() += 1,
            }
        }
        for (plan, count) in strangers {
            results.ignored.push(format!("{} of another plan, {plan}", counted(count, "journal")));
        }
        // A job that publishes its own results finds them twice: on disk, and as an artifact.
        let identity = |it: &Journal| {
            (it.header.attempt, it.header.time, it.header.shard.id(&it.header.runner))
        };
        results.journals.sort_by_key(|it| (identity(it), std::cmp::Reverse(it.length)));
        results.journals.dedup_by_key(|it| identity(it));
        Ok(results)
    }

    /// Each distinct plan. A shard's folder holds a copy, which its journal identifies.
    fn plans(&mut self, folders: &[PathBuf], headers: &[(PathBuf, Header)]) -> Result<Vec<Plan>> {
        let mut plans: Vec<Plan> = Vec::new();
        let mut unreadable = None;
        for path in Self::files(folders, plan::FILE) {
            let beside = |journal: &Path| journal.parent() == path.parent();
            let id = headers.iter().find(|(journal, _)| beside(journal)).map(|(_, it)| &it.plan);
            if plans.iter().any(|plan| Some(&plan.id) == id) {
                continue;
            }
            match Plan::read(&path) {
                Ok(plan) if plans.iter().any(|seen| seen.id == plan.id) => {}
                Ok(plan) => plans.push(plan),
                Err(error) => {
                    self.ignored.push(format!("a plan: {error}"));
                    unreadable = Some(error);
                }
            }
        }
        unreadable.filter(|_| plans.is_empty()).map_or(Ok(plans), Err)
    }
}
