//! What the stand-in remembers. Tests read and write it directly.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde_json::Value;

use super::Request;

#[derive(Default)]
pub struct State {
    /// Refuses writes with 403, as for a fork's token.
    pub read_only: bool,
    /// Refuses jobs and artifacts with 403, as without `actions: read`.
    pub actions_forbidden: bool,
    pub pulls: Vec<Pull>,
    /// Oldest first. A comment's id is its index plus one, as for check runs, jobs and artifacts.
    pub comments: Vec<Comment>,
    pub check_runs: Vec<CheckRun>,
    pub jobs: Vec<Job>,
    pub artifacts: Vec<Artifact>,
    /// Keyed by download path: `/OWNER/REPO/releases/download/TAG/ASSET`.
    pub release_assets: BTreeMap<String, Vec<u8>>,
    /// How many requests came while a rate limit still held.
    pub impatient: usize,
    pub(super) limited_until: Option<SystemTime>,
    pub(super) requests: Vec<Request>,
    pub(super) faults: Vec<Injection>,
}

#[derive(Clone, Debug)]
pub struct Pull {
    pub number: u64,
    pub open: bool,
    /// `OWNER/REPO`
    pub head_repository: String,
    pub head_branch: String,
    pub head_sha: String,
    pub base_sha: String,
}

impl Pull {
    /// An open pull request into `main`, from the branch `topic` of the same repository.
    pub fn new(number: u64, head_sha: &str) -> Self {
        Self {
            number,
            open: true,
            head_repository: super::REPOSITORY.to_owned(),
            head_branch: "topic".to_owned(),
            head_sha: head_sha.to_owned(),
            base_sha: "b".repeat(40),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub pull: u64,
    pub author: String,
    pub body: String,
}

impl Comment {
    pub fn new(pull: u64, author: &str, body: &str) -> Self {
        Self { pull, author: author.to_owned(), body: body.to_owned() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct CheckRun {
    pub name: String,
    pub head_sha: String,
    pub external_id: Option<String>,
    pub details_url: Option<String>,
    pub status: String,
    pub conclusion: Option<String>,
    pub title: Option<String>,
    pub summary: Option<String>,
    pub text: Option<String>,
    /// As sent. Updates append, so a replayed request shows as duplicates.
    pub annotations: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Job {
    pub run_id: u64,
    pub name: String,
}

impl Job {
    pub fn new(run_id: u64, name: &str) -> Self {
        Self { run_id, name: name.to_owned() }
    }
}

#[derive(Clone, Debug)]
pub struct Artifact {
    pub run_id: u64,
    pub head_sha: String,
    pub name: String,
    pub zip: Vec<u8>,
    pub expired: bool,
    /// The size to list, where it is not that of `zip`.
    pub claimed_size: Option<u64>,
}

impl Artifact {
    pub fn new(run_id: u64, head_sha: &str, name: &str, zip: Vec<u8>) -> Self {
        let (head_sha, name) = (head_sha.to_owned(), name.to_owned());
        Self { run_id, head_sha, name, zip, expired: false, claimed_size: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Answers with this status, and changes nothing.
    Before(u16),
    /// Carries the request out, then answers with this status.
    After(u16),
    /// The secondary rate limit: 403 or 429, with `retry-after` in seconds.
    RetryAfter { status: u16, seconds: u64 },
    /// The primary rate limit: 403, with `x-ratelimit-reset` this many seconds ahead.
    Exhausted { seconds: u64 },
}

pub(super) struct Injection {
    pub method: String,
    pub path_part: String,
    pub times: usize,
    pub fault: Fault,
}
