//! From a failure to its line in the repository, and to the job that ran it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Client, Context};
use crate::model::{Location, Shard};
use crate::report::markdown::Links;

const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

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
        let jobs = client.list(&route, &[], "jobs").await.unwrap_or_default();
        let job =
            |job: &serde_json::Value| Some((job["name"].as_str()?.to_owned(), job["id"].as_u64()?));
        self.jobs = jobs.iter().filter_map(job).collect();
    }

    /// A binary knows its sources by the paths of the machine that built it, so this takes the
    /// longest ending of the path that is a file of the checkout.
    pub fn in_repository(&self, location: &Location) -> Option<Location> {
        let parts: Vec<&str> = location.file.split(['/', '\\']).collect();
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
    fn source(&self, location: &Location) -> Option<String> {
        let Context { server_url, repository, commit, .. } = self.context;
        let Location { file, line } = self.in_repository(location)?;
        let path = utf8_percent_encode(&file, PATH);
        Some(format!(
            "{server_url}/{}/blob/{}/{path}#L{line}",
            repository.as_ref()?,
            commit.as_ref()?
        ))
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
