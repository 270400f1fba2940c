//! From a failure to its line in the repository, and to the job that ran it.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::client::Client;
use super::context::Context;
use crate::model::{Location, ShardId};
use crate::report::markdown::Links;

const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
/// In folders, as a bound on what a path from an artifact can cost.
const MAX_DEPTH: usize = 64;

pub struct RepositoryLinks<'a> {
    context: &'a Context,
    jobs: Vec<Job>,
}

struct Job {
    name: String,
    id: u64,
}

impl Job {
    fn from_json(job: &serde_json::Value) -> Option<Self> {
        Some(Self { name: job["name"].as_str()?.to_owned(), id: job["id"].as_u64()? })
    }

    fn runs_shard(&self, shard_id: &str) -> bool {
        self.name.split([' ', '(', ')', ',', '/']).any(|word| word == shard_id)
    }
}

impl<'a> RepositoryLinks<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, jobs: Vec::new() }
    }

    /// Without `actions: read` this finds nothing, and links lead to the run instead.
    pub async fn learn_jobs(&mut self, client: &Client) {
        let Some(run) = &self.context.run else { return };
        let route = format!("{}/actions/runs/{run}/jobs", client.repository);
        let jobs = client.persist(async || client.list(&route, &[], "jobs").await).await;
        self.jobs = jobs.unwrap_or_default().iter().filter_map(Job::from_json).collect();
    }

    /// A binary knows its sources by the paths of the machine that built it, so this takes the
    /// longest ending of the path that is a file of the checkout.
    pub fn in_repository(&self, location: &Location) -> Option<Location> {
        let inside = Path::new(&*location.file).strip_prefix(&self.context.workspace).ok();
        let file = inside.and_then(Path::to_str).unwrap_or(&location.file);
        let parts = file.split(['/', '\\']).skip_while(|part| [".", ".."].contains(part));
        let parts: Vec<&str> = parts.collect();
        let parts = &parts[parts.len().saturating_sub(MAX_DEPTH)..];
        // A file's name alone, such as main.cpp, is too likely to be another project's.
        let shortest = parts.len().min(2);
        for start in 0..=parts.len() - shortest {
            let ending = &parts[start..];
            if !ending.iter().all(|part| is_ordinary_name(part)) {
                continue;
            }
            let path = ending.join("/");
            if self.context.workspace.join(&path).is_file() {
                return Some(Location::new(path, location.line));
            }
        }
        None
    }
}

/// Whether a part of a path is a name, and so cannot lead out of the checkout.
fn is_ordinary_name(part: &str) -> bool {
    !["", ".", ".."].contains(&part) && !part.contains(':')
}

impl Links for RepositoryLinks<'_> {
    fn source(&self, location: &Location) -> Option<(Location, String)> {
        let Context { server_url, repository, commit, .. } = self.context;
        let repository = repository.as_ref()?;
        let commit = commit.as_ref()?;
        let found = self.in_repository(location)?;
        let path = utf8_percent_encode(&found.file, PATH);
        let address = format!("{server_url}/{repository}/blob/{commit}/{path}#L{}", found.line);
        Some((found, address))
    }

    fn run(&self) -> Option<(&str, String)> {
        self.context.commit.as_deref().zip(self.context.run_url())
    }

    fn run_for_gh(&self) -> Option<(String, &str)> {
        let Context { server_url, repository, run, .. } = self.context;
        let repository = match server_url.as_str() {
            "https://github.com" => repository.clone()?,
            _ => format!("{server_url}/{}", repository.as_ref()?),
        };
        Some((repository, run.as_ref()?))
    }

    fn job(&self, job: &ShardId) -> Option<String> {
        let run_url = self.context.run_url()?;
        let shard_id = job.slug();
        let jobs: Vec<&Job> = self.jobs.iter().filter(|job| job.runs_shard(&shard_id)).collect();
        // Two calls of the workflow can have shards of one id; then the run's page is right.
        match jobs[..] {
            [job] => Some(format!("{run_url}/job/{}", job.id)),
            _ => Some(run_url),
        }
    }
}
