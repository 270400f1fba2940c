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
        let (commit, run) = (commit.as_deref().unwrap_or("none"), run.as_deref().unwrap_or("0"));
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
        let marker = self.marker();
        let marked =
            |it: &&Value| it["body"].as_str().is_some_and(|body| body.starts_with(&marker));
        let marked: Vec<&Value> = comments.iter().filter(marked).collect();
        let author = if marked.is_empty() { String::new() } else { self.author(client).await? };
        let body = json!({ "body": self.body() });
        match marked.into_iter().find(|comment| comment["user"]["login"] == *author) {
            Some(own) if self.is_outdone_by(own) => Ok("the comment already shows a later run"),
            Some(own) => {
                let route = format!("{repository}/issues/comments/{}", own["id"]);
                client.send(Method::PATCH, &route, Some(&body)).await.map(|_| "updated the comment")
            }
            None if self.create => {
                client.send(Method::POST, &route, Some(&body)).await.map(|_| "posted the comment")
            }
            None => Ok("no comment, as nothing failed"),
        }
    }

    /// The pull request whose head is still this commit. A follow-up's event names none for a
    /// fork, and a number from its artifacts could be anyone's, so there it is looked up.
    async fn pull_request(&self, client: &Client) -> Result<Option<u64>, Failure> {
        let (context, route) = (self.context, format!("{}/pulls", client.repository));
        let is_head = |pull: &Value| pull["head"]["sha"].as_str() == context.commit.as_deref();
        if let Some(number) = context.pull_request() {
            return Ok(is_head(&client.get(&format!("{route}/{number}")).await?).then_some(number));
        }
        let fork = context.text("/workflow_run/head_repository/full_name");
        let Some((fork, branch)) = fork.zip(context.text("/workflow_run/head_branch")) else {
            return Ok(None);
        };
        let head = format!("{}:{branch}", fork.split('/').next().unwrap_or(fork));
        let pulls = client.list(&route, &[("head", &head), ("state", "open")], "").await?;
        let ours = pulls.iter().find(|it| is_head(it) && it["head"]["repo"]["full_name"] == fork);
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
    fn is_outdone_by(&self, comment: &Value) -> bool {
        let stamp = |body: &str| {
            let mut words = body.strip_prefix(&self.marker())?.split(' ');
            let commit = words.next()?.to_owned();
            Some((commit, [words.next()?.parse::<u64>().ok()?, words.next()?.parse().ok()?]))
        };
        let stamps = comment["body"].as_str().and_then(stamp).zip(stamp(&self.body()));
        stamps.is_some_and(|(theirs, ours)| theirs.0 == ours.0 && theirs.1 > ours.1)
    }
}
