//! Which repository, commit, run and pull request this is, from the `GITHUB_*` variables.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

use crate::error::{Error, Result};
use crate::input::file;
use crate::plan::RunOrigin;

pub fn in_actions() -> bool {
    variable("GITHUB_ACTIONS").as_deref() == Some("true")
}

/// As a job's first step has noted it, in seconds since 1970.
pub fn job_began() -> Option<SystemTime> {
    let seconds = variable("WAVEGATE_JOB_BEGAN")?.parse().ok()?;
    UNIX_EPOCH.checked_add(Duration::from_secs(seconds))
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn url(name: &str, default: &str) -> String {
    variable(name).as_deref().unwrap_or(default).trim_end_matches('/').to_owned()
}

#[derive(Debug)]
pub struct Context {
    pub api_url: String,
    pub server_url: String,
    pub repository: Option<String>,
    pub token: Option<String>,
    pub workspace: PathBuf,
    /// The commit that results belong to. For a pull request that is its head, not the test merge.
    pub commit: Option<String>,
    pub run: Option<String>,
    pub attempt: u32,
    pub event: Value,
    /// Whether it speaks for the run that triggered this one.
    is_following_up: bool,
}

impl Context {
    pub fn from_env() -> Result<Self> {
        let event = match variable("GITHUB_EVENT_PATH") {
            None => Value::Null,
            Some(path) => {
                let path = Path::new(&path);
                file::note_reading(path);
                let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, cause))?;
                serde_json::from_slice(&bytes).map_err(|cause| Error::reading(path, cause))?
            }
        };
        let head_pointers = ["/pull_request/head/sha", "/workflow_run/head_sha"];
        let head = head_pointers.iter().find_map(|pointer| event.pointer(pointer)?.as_str());
        let attempt = variable("GITHUB_RUN_ATTEMPT").and_then(|number| number.parse().ok());
        Ok(Self {
            api_url: url("GITHUB_API_URL", "https://api.github.com"),
            server_url: url("GITHUB_SERVER_URL", "https://github.com"),
            repository: variable("GITHUB_REPOSITORY"),
            token: variable("GITHUB_TOKEN"),
            workspace: variable("GITHUB_WORKSPACE").unwrap_or(".".into()).into(),
            commit: head.map(str::to_owned).or_else(|| variable("GITHUB_SHA")),
            run: variable("GITHUB_RUN_ID"),
            attempt: attempt.unwrap_or(1),
            event,
            is_following_up: false,
        })
    }

    /// Speaks for the run that triggered this `workflow_run` event instead of for this one.
    pub fn following_up(mut self) -> Result<Self> {
        let run = &self.event["workflow_run"];
        let id = run["id"].as_u64().ok_or_else(|| {
            Error::input("this is not a workflow_run event")
                .help("see workflows/fork-follow-up.yml")
        })?;
        self.attempt = run["run_attempt"].as_u64().unwrap_or(1) as u32;
        self.run = Some(id.to_string());
        self.is_following_up = true;
        Ok(self)
    }

    /// `None` outside Actions.
    pub fn origin(&self) -> Option<RunOrigin> {
        if !in_actions() && !self.is_following_up {
            return None;
        }
        Some(RunOrigin { commit: self.commit.clone()?, run: self.run.clone()? })
    }

    /// How the run that is being followed up ended.
    pub fn conclusion(&self) -> Option<&str> {
        if self.is_following_up { self.text("/workflow_run/conclusion") } else { None }
    }

    /// Why the run that is being followed up never started, if it did not.
    pub fn why_unstarted(&self) -> Option<&'static str> {
        match self.conclusion()? {
            "action_required" => Some("awaits approval"),
            "skipped" => Some("was skipped"),
            _ => None,
        }
    }

    /// A follow-up's event does not name a fork's pull request, which has to be searched for.
    pub fn may_have_pull_request(&self) -> bool {
        self.pull_request().is_some() || self.is_following_up
    }

    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.event.pointer(pointer)?.as_str()
    }

    pub fn pull_request(&self) -> Option<u64> {
        self.event["pull_request"]["number"].as_u64().or(self.event["number"].as_u64())
    }

    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let labels = self.event["pull_request"]["labels"].as_array().into_iter().flatten();
        labels.filter_map(|label| label["name"].as_str())
    }

    /// Whether this run tests a change that has yet to be merged.
    pub fn tests_a_proposal(&self) -> bool {
        matches!(variable("GITHUB_EVENT_NAME").as_deref(), Some("pull_request" | "merge_group"))
    }

    pub fn default_branch(&self) -> Option<&str> {
        self.text("/repository/default_branch")
    }

    /// Whether this run is known to test a change to the default branch, and not that branch itself.
    pub fn is_based_on_default_branch(&self) -> bool {
        let is_default = |branch: &str| {
            let name = branch.strip_prefix("refs/heads/").unwrap_or(branch);
            self.default_branch().is_none_or(|default| default == name)
        };
        if self.tests_a_proposal() {
            let base = self.text("/pull_request/base/ref").or(self.text("/merge_group/base_ref"));
            return base.is_none_or(is_default);
        }
        // A tag is of some branch as it stands.
        variable("GITHUB_REF")
            .is_some_and(|own| own.starts_with("refs/heads/") && !is_default(&own))
    }

    /// Whether this run tests the default branch itself, and so may write history.
    pub fn is_default_branch(&self) -> bool {
        let default = self.default_branch().map(|name| format!("refs/heads/{name}"));
        match variable("GITHUB_EVENT_NAME").as_deref() {
            // Schedules run nowhere else, and their payload does not name the branch.
            Some("schedule") => true,
            Some("push" | "workflow_dispatch") => {
                default.is_some() && default == variable("GITHUB_REF")
            }
            _ => false,
        }
    }

    pub fn run_url(&self) -> Option<String> {
        let (repository, run) = (self.repository.as_ref()?, self.run.as_ref()?);
        Some(format!("{}/{repository}/actions/runs/{run}", self.server_url))
    }
}
