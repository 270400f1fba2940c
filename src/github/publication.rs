//! Publishing a ledger: the job summary, a check run, and the pull request's comment.
//!
//! What cannot be posted is said, and the verdict stands.

use serde_json::{Value, json};

use super::annotations::Annotation;
use super::check::Check;
use super::client::{Client, Failure};
use super::comment::{Comment, MARKER_ROOM};
use super::context::{Context, in_actions};
use super::links::RepositoryLinks;
use super::runner;
use crate::ledger::Ledger;
use crate::model::Verdict;
use crate::process::Secrets;
use crate::report::markdown::Markdown;
use crate::review::Review;

/// The most bytes in a check's summary, and a safe most for a comment.
const BODY_LIMIT: usize = 65_535;
/// The runner shows no more than this of one step's annotations.
const LOG_ANNOTATIONS: usize = 10;

pub struct Publication<'a> {
    pub context: &'a Context,
    pub ledger: &'a Ledger,
    pub review: Option<&'a Review>,
    pub makes_check: bool,
    pub commenting: Commenting,
    /// The login that the token comments as, where GitHub will not say.
    pub comment_author: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Commenting {
    Always,
    /// A comment that exists is still kept up to date.
    OnFailure,
    Never,
}

/// Something for the job's log.
pub enum News {
    Done(&'static str),
    Notice(String),
    Warning(String),
    /// A workflow command, to be printed as it is.
    Command(String),
}

impl Publication<'_> {
    /// What `send` would send.
    pub fn preview(&self) -> Value {
        let links = RepositoryLinks::new(self.context);
        let body = self.markdown(&links, BODY_LIMIT - MARKER_ROOM);
        let annotations = Annotation::all(self.ledger, &links, &secrets());
        let check = self.check(&body, &annotations);
        json!({
            "summary": self.markdown(&links, runner::SUMMARY_LIMIT),
            "check_run": check.as_ref().map(Check::request),
            "check_run_updates": check.as_ref().map(Check::updates),
            "comment": self.comment(&body).as_ref().map(Comment::body),
        })
    }

    pub async fn send(&self, tell: impl Fn(News)) {
        let mut client = None;
        if self.makes_check || self.comments() {
            match Client::new(self.context) {
                Ok(made) => client = Some(made),
                Err(error) => tell(News::Warning(format!("no check run or comment, as {error}"))),
            }
        }
        let mut links = RepositoryLinks::new(self.context);
        if let Some(client) = &client
            && self.ledger.rows.iter().any(|row| row.failure.is_some())
        {
            links.learn_jobs(client).await;
        }
        if let Err(error) = runner::write_summary(|limit| self.markdown(&links, limit)) {
            tell(News::Warning(format!("no job summary: {error}")));
        }

        let body = self.markdown(&links, BODY_LIMIT - MARKER_ROOM);
        let annotations = Annotation::all(self.ledger, &links, &secrets());
        let mut annotations_are_shown = false;
        if let Some(client) = &client {
            if let Some(check) = self.check(&body, &annotations) {
                let posted = client.persist(async || check.post(client).await).await;
                annotations_are_shown = posted.is_ok();
                tell(news_of("check run", posted.map(|()| "posted the check run")));
            }
            if let Some(comment) = self.comment(&body) {
                tell(news_of("comment", client.persist(async || comment.post(client).await).await));
            }
        }
        if !annotations_are_shown && in_actions() {
            for annotation in annotations.iter().take(LOG_ANNOTATIONS) {
                tell(News::Command(annotation.workflow_command()));
            }
        }
    }

    fn markdown(&self, links: &RepositoryLinks, limit: usize) -> String {
        secrets().mask(&Markdown { ledger: self.ledger, review: self.review, links }.render(limit))
    }

    fn check<'c>(&'c self, body: &str, annotations: &'c [Annotation]) -> Option<Check<'c>> {
        if self.makes_check {
            Check::new(self.context, self.ledger, body, annotations)
        } else {
            None
        }
    }

    fn comments(&self) -> bool {
        self.commenting != Commenting::Never && self.context.may_have_pull_request()
    }

    fn comment<'c>(&'c self, markdown: &'c str) -> Option<Comment<'c>> {
        if !self.comments() {
            return None;
        }
        Some(Comment {
            context: self.context,
            name: &self.ledger.name,
            markdown,
            create: self.commenting == Commenting::Always
                || self.ledger.verdict != Verdict::Passed
                || self.review.and_then(Review::leniency).is_some(),
            author: self.comment_author,
        })
    }
}

fn secrets() -> Secrets {
    Secrets::among(Secrets::inherited())
}

fn news_of(what: &str, result: Result<&'static str, Failure>) -> News {
    match result {
        Ok(done) => News::Done(done),
        Err(denied @ Failure::Denied(_)) => News::Notice(format!(
            "no {what}, as the token may not write one ({denied}). A fork's token is read-only; \
             otherwise grant `checks: write` and `pull-requests: write`"
        )),
        Err(failure) => News::Warning(format!("no {what}: {failure}. The verdict stands")),
    }
}
