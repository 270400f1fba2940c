//! From a failure to its line in the repository, and to the job that ran it.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Client, Context};
use crate::model::{Location, Shard};
use crate::report::markdown::Links;

const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
/// In folders, as a bound on what a path from an artifact can cost.
const DEEPEST: usize = 64;

pub struct RepositoryLinks<'a> {
    context: &'a Context,
    /// Names and ids.
    jobs: Vec<(String, u64)>,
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
        let job =
            |job: &serde_json::Value| Some((job["name"].as_str()?.to_owned(), job["id"].as_u64()?));
        self.jobs = jobs.iter().flatten().filter_map(job).collect();
    }

    /// A binary knows its sources by the paths of the machine that built it, so this takes the
    /// longest ending of the path that is a file of the checkout.
    pub fn in_repository(&self, location: &Location) -> Option<Location> {
        let inside = Path::new(&*location.file).strip_prefix(&self.context.workspace).ok();
        let file = inside.and_then(Path::to_str).unwrap_or(&location.file);
        let parts = file.split(['/', '\\']).skip_while(|part| [".", ".."].contains(part));
        let parts: Vec<&str> = parts.collect();
        let parts = &parts[parts.len().saturating_sub(DEEPEST)..];
        // A file's name alone, such as main.cpp, is too likely to be another project's.
        let shortest = parts.len().min(2);
        let endings = (0..=parts.len() - shortest).map(|start| &parts[start..]);
        let plain = |part: &&str| !["", ".", ".."].contains(part) && !part.contains(':');
        let mut paths =
            endings.filter(|parts| parts.iter().all(plain)).map(|parts| parts.join("/"));
        let path = paths.find(|path| self.context.workspace.join(path).is_file())?;
        Some(Location::new(path, location.line))
    }
}

impl Links for RepositoryLinks<'_> {
    fn source(&self, location: &Location) -> Option<(Location, String)> {
        let Context { server_url, repository, commit, .. } = self.context;
        let (repository, commit) = (repository.as_ref()?, commit.as_ref()?);
        let found = self.in_repository(location)?;
        let path = utf8_percent_encode(&found.file, PATH);
        let address = format!("{server_url}/{repository}/blob/{commit}/{path}#L{}", found.line);
        Some((found, address))
    }

    fn run(&self) -> Option<(&str, String)> {
        self.context.commit.as_deref().zip(self.context.run_url())
    }

    fn job(&self, runner: &str, shard: Shard) -> Option<String> {
        let (run, id) = (self.context.run_url()?, shard.id(runner));
        let names_it = |name: &str| name.split([' ', '(', ')', ',', '/']).any(|word| word == id);
        let mut jobs = self.jobs.iter().filter(|(name, _)| names_it(name));
        // Two calls of the workflow can have shards of one id; then the run's page is right.
        Some(match (jobs.next(), jobs.next()) {
            (Some((_, job)), None) => format!("{run}/job/{job}"),
            _ => run,
        })
    }
}
