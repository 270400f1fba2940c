//! The one comment that each `name` keeps on a pull request.

use http::Method;
use serde_json::{Value, json};

use super::{Client, Context, Failure};

/// The author of whatever a workflow's own token writes.
const ACTIONS_BOT: &str = "github-actions[bot]";
/// What the hidden first line may take of a comment.
pub const MARKER_ROOM: usize = 512;

pub struct Comment<'a> {
    pub context: &'a Context,
    pub name: &'a str,
    pub markdown: &'a str,
    /// When false, an existing comment is brought up to date and none is started.
    pub create: bool,
    /// The login that the token writes as, where GitHub will not say.
    pub author: Option<&'a str>,
}

impl Comment<'_> {
    pub fn body(&self) -> String {
        let Context { commit, run, attempt, .. } = self.context;
        let commit = commit.as_deref().unwrap_or("none");
        let run = run.as_deref().unwrap_or("0");
        format!("{}{commit} {run} {attempt} -->\n{}", self.marker(), self.markdown)
    }

    fn marker(&self) -> String {
        format!("<!-- wavegate {} ", self.name)
    }

    /// Says what it did.
    pub async fn post(&self, client: &Client) -> Result<&'static str, Failure> {
        let Some(pull) = self.pull_request(client).await? else {
            return Ok("no comment, as no open pull request has this commit as its head");
        };
        let repository = &client.repository;
        let route = format!("{repository}/issues/{pull}/comments");
        let comments = client.list(&route, &[], "").await?;
        let body = json!({ "body": self.body() });
        match self.find_own(client, &comments).await? {
            Some(own) if self.is_superseded_by(own) => Ok("the comment already shows a later run"),
            Some(own) => {
                let route = format!("{repository}/issues/comments/{}", own["id"]);
                client.send(Method::PATCH, &route, Some(&body)).await?;
                Ok("updated the comment")
            }
            None if self.create => {
                client.send(Method::POST, &route, Some(&body)).await?;
                Ok("posted the comment")
            }
            None => Ok("no comment, as nothing failed"),
        }
    }

    /// Anyone can copy the marker, so the author must match too.
    async fn find_own<'c>(
        &self,
        client: &Client,
        comments: &'c [Value],
    ) -> Result<Option<&'c Value>, Failure> {
        let marker = self.marker();
        let marked: Vec<&Value> = comments
            .iter()
            .filter(|comment| {
                comment["body"].as_str().is_some_and(|body| body.starts_with(&marker))
            })
            .collect();
        if marked.is_empty() {
            return Ok(None);
        }
        let author = self.author(client).await?;
        Ok(marked.into_iter().find(|comment| comment["user"]["login"] == *author))
    }

    /// The pull request whose head is still this commit. A follow-up's event names none for a
    /// fork, and a number from its artifacts could be anyone's, so there it is looked up.
    async fn pull_request(&self, client: &Client) -> Result<Option<u64>, Failure> {
        let context = self.context;
        let route = format!("{}/pulls", client.repository);
        let is_head = |pull: &Value| pull["head"]["sha"].as_str() == context.commit.as_deref();
        if let Some(number) = context.pull_request() {
            let pull = client.get(&format!("{route}/{number}")).await?;
            return Ok(if is_head(&pull) { Some(number) } else { None });
        }
        let fork = context.text("/workflow_run/head_repository/full_name");
        let branch = context.text("/workflow_run/head_branch");
        let (Some(fork), Some(branch)) = (fork, branch) else { return Ok(None) };
        let owner = fork.split('/').next().unwrap_or(fork);
        let head = format!("{owner}:{branch}");
        let pulls = client.list(&route, &[("head", &head), ("state", "open")], "").await?;
        let ours =
            pulls.iter().find(|pull| is_head(pull) && pull["head"]["repo"]["full_name"] == fork);
        Ok(ours.and_then(|pull| pull["number"].as_u64()))
    }

    async fn author(&self, client: &Client) -> Result<String, Failure> {
        if let Some(author) = self.author {
            return Ok(author.to_owned());
        }
        match client.get("/user").await {
            Ok(user) => Ok(user["login"].as_str().unwrap_or(ACTIONS_BOT).to_owned()),
            Err(transient @ Failure::Transient { .. }) => Err(transient),
            Err(_) => Ok(ACTIONS_BOT.to_owned()),
        }
    }

    /// Whether a later run or attempt of this same commit wrote `comment`.
    fn is_superseded_by(&self, comment: &Value) -> bool {
        let marker = self.marker();
        let our_body = self.body();
        let their_body = comment["body"].as_str().unwrap_or_default();
        let Some(ours) = Stamp::parse(&our_body, &marker) else { return false };
        let Some(theirs) = Stamp::parse(their_body, &marker) else { return false };
        theirs.commit == ours.commit && (theirs.run, theirs.attempt) > (ours.run, ours.attempt)
    }
}

/// What a comment's hidden first line says of the run that wrote it.
struct Stamp<'a> {
    commit: &'a str,
    run: u64,
    attempt: u64,
}

impl<'a> Stamp<'a> {
    fn parse(body: &'a str, marker: &str) -> Option<Self> {
        let mut words = body.strip_prefix(marker)?.split(' ');
        let commit = words.next()?;
        let run = words.next()?.parse().ok()?;
        let attempt = words.next()?.parse().ok()?;
        Some(Self { commit, run, attempt })
    }
}
