//! Finds a plan and its journals in folders of results, however artifacts have nested them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::event::Header;
use super::fold::Journal;
use super::parse::Parser;
use super::read::Reader;
use super::{FILE, PLAN_FILE, read_plan, upgrade};
use crate::error::Result;
use crate::model::{counted, portable};
use crate::plan::{Plan, RunOrigin};

#[derive(Debug)]
pub struct Results {
    /// Or why there is none.
    pub plan: Result<Plan, String>,
    /// Every attempt at every shard of the plan, oldest first.
    pub journals: Vec<Journal>,
    /// What was found and does not count.
    pub ignored: Vec<String>,
    /// Runners that only another plan of this same run and name has. Green would hide them.
    pub planned_apart: BTreeSet<String>,
}

/// A journal of which only the first line has been read.
struct Found {
    path: PathBuf,
    header: Header,
}

impl Results {
    pub fn new(plan: Result<Plan, String>, journals: Vec<Journal>) -> Self {
        Self { plan, journals, ignored: Vec::new(), planned_apart: BTreeSet::new() }
    }

    /// Every file called `name` under `folders`.
    pub fn files(folders: &[PathBuf], name: &str) -> BTreeSet<PathBuf> {
        let walk = folders.iter().flat_map(|folder| WalkDir::new(folder).into_iter().flatten());
        let named = walk.filter(|entry| entry.file_name() == name && entry.file_type().is_file());
        named.map(walkdir::DirEntry::into_path).collect()
    }

    /// Takes the plan in `plan_file` if given, or else the newest plan found. In Actions, `origin`
    /// is this run, and a plan of any other never counts.
    pub fn find(
        folders: &[PathBuf],
        plan_file: Option<&Path>,
        origin: Option<&RunOrigin>,
    ) -> Result<Self> {
        let given = plan_file.map(read_plan).transpose()?;
        let mut results = Self::new(Err(no_plan(folders, origin)), Vec::new());
        let found = results.find_journals(folders)?;
        let mut plans = match given {
            Some(plan) => vec![plan],
            None => results.find_plans(folders, &found)?,
        };
        match origin {
            Some(origin) => {
                for plan in plans.extract_if(.., |plan| plan.origin.as_ref() != Some(origin)) {
                    let id = plan.id;
                    results.ignored.push(format!("plan {id}, which is of another commit or run"));
                }
                // Runners' clocks differ, so only the plan job's is trusted.
                plans.sort_by_key(|plan| plan.created);
            }
            None => plans.sort_by_key(|plan| last_used(plan, &found)),
        }
        if let Some(plan) = plans.pop() {
            if origin.is_some() {
                results.planned_apart = runners_apart(&plan, &plans);
            }
            results.plan = Ok(plan);
        }
        results.read_journals(&found)?;
        Ok(results)
    }

    fn find_journals(&mut self, folders: &[PathBuf]) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for path in Self::files(folders, FILE) {
            match Reader::header(&path)? {
                Some(header) => found.push(Found { path, header }),
                None => self.ignored.push(format!("{}, which has no whole line", path.display())),
            }
        }
        Ok(found)
    }

    /// Each distinct plan. A shard's folder holds a copy, which its journal identifies.
    fn find_plans(&mut self, folders: &[PathBuf], journals: &[Found]) -> Result<Vec<Plan>> {
        let mut plans: Vec<Plan> = Vec::new();
        let mut unreadable = None;
        for path in Self::files(folders, PLAN_FILE) {
            let is_seen = |id: &str| plans.iter().any(|plan| plan.id == id);
            let beside = journals.iter().find(|journal| journal.path.parent() == path.parent());
            if beside.is_some_and(|journal| is_seen(&journal.header.plan)) {
                continue;
            }
            match read_plan(&path) {
                Ok(plan) if is_seen(&plan.id) => {}
                Ok(plan) => plans.push(plan),
                Err(error) => {
                    self.ignored.push(format!("a plan: {error}"));
                    unreadable = Some(error);
                }
            }
        }
        match unreadable {
            Some(error) if plans.is_empty() => Err(error),
            _ => Ok(plans),
        }
    }

    fn read_journals(&mut self, found: &[Found]) -> Result<()> {
        let mut of_other_plans = BTreeMap::<&str, usize>::new();
        let mut parser = Parser::default();
        for Found { path, header } in found {
            if self.plan.as_ref().is_ok_and(|plan| plan.id == header.plan) {
                self.journals.extend(Journal::read_with(path, &mut parser)?);
            } else {
                *of_other_plans.entry(&header.plan).or_default() += 1;
            }
        }
        for (plan, count) in of_other_plans {
            self.ignored.push(format!("{} of another plan, {plan}", counted(count, "journal")));
        }
        // A job that publishes its own results finds them twice: on disk, and as an artifact.
        let identity = |header: &Header| (header.attempt, header.time, header.id.clone());
        self.journals.sort_by_key(|journal| (identity(&journal.header), Reverse(journal.length)));
        self.journals.dedup_by_key(|journal| identity(&journal.header));
        if let Ok(plan) = &self.plan {
            upgrade::journals(plan, &mut self.journals, &parser.ways);
        }
        Ok(())
    }
}

fn no_plan(folders: &[PathBuf], origin: Option<&RunOrigin>) -> String {
    if origin.is_some() {
        return "the plan of this run is missing: its job failed or never ran, or a re-run lost its \
                artifact; if that job passed, re-run all jobs"
            .to_owned();
    }
    let folders: Vec<_> = folders.iter().map(|folder| portable(folder)).collect();
    format!("there are no results in {}", folders.join(", "))
}

fn last_used(plan: &Plan, journals: &[Found]) -> u64 {
    let own = journals.iter().filter(|journal| journal.header.plan == plan.id);
    own.map(|journal| journal.header.time).fold(plan.created, u64::max)
}

fn runners_apart(plan: &Plan, others: &[Plan]) -> BTreeSet<String> {
    let rivals = others.iter().filter(|other| other.name == plan.name);
    let runners = rivals.flat_map(|rival| &rival.shards).map(|shard| &shard.id.runner);
    runners.filter(|runner| plan.shards_of(runner).next().is_none()).cloned().collect()
}
