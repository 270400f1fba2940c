use std::path::PathBuf;

use super::history::HistoryFile;
use super::report::{self, Evidence};
use super::terminal;
use crate::config::{self, DEFAULT_NAME};
use crate::error::{Error, Result};
use crate::github::check::Check;
use crate::github::comment::{Comment, MARKER_ROOM};
use crate::github::{
    Annotation, BODY_LIMIT, Client, Context, Failure, RepositoryLinks, artifacts, in_actions,
    runner,
};
use crate::input::stored;
use crate::journal::Results;
use crate::ledger::{Ledger, Problem, ProblemKind};
use crate::model::{History, Verdict};
use crate::process::Secrets;
use crate::report::markdown::Markdown;
use crate::review::{self, Review};

/// The runner shows no more than this of one step's annotations.
const LOG_ANNOTATIONS: usize = 10;
const BAD_RESULTS: [&str; 2] = ["failure", "cancelled"];

/// Write the job summary, a check run and one pull request comment
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate publish wavegate-results --dry-run")]
pub struct Args {
    #[command(flatten)]
    evidence: Evidence,
    /// When to comment. With `failure`, a comment that exists is still kept up to date
    #[arg(long, value_enum, default_value_t)]
    comment: When,
    /// The login that the token comments as; needed for a GitHub App's token
    #[arg(long, value_name = "LOGIN")]
    comment_author: Option<String>,
    /// Make no check run
    #[arg(long)]
    no_check: bool,
    /// Print what would be sent, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// The name of the check and the comment [default: the plan's]
    #[arg(long)]
    name: Option<String>,
    /// The results of the jobs before this one; `failure` or `cancelled` is never green
    #[arg(long, value_name = "RESULTS")]
    jobs_result: Vec<String>,
    /// Under workflow_run: download the artifacts of the run that ended, and publish those
    #[arg(long, conflicts_with_all = ["folders", "plan"])]
    follow_up: bool,
    #[command(flatten)]
    history: HistoryFile,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum When {
    #[default]
    Always,
    Failure,
    Never,
}

impl Args {
    pub async fn execute(self) -> Result<Verdict> {
        Ok(self.publish().await?.verdict)
    }

    pub async fn publish(mut self) -> Result<Ledger> {
        self.name.iter().try_for_each(|name| config::check_name(name))?;
        let mut context = Context::from_env()?;
        let downloads = self.follow_up.then(crate::run::scratch).transpose()?;
        let mut notes = Vec::new();
        if let Some(downloads) = &downloads {
            context = context.following_up()?;
            // The name must come from this trusted workflow, never from an artifact.
            let name = self.name.get_or_insert(DEFAULT_NAME.to_owned());
            notes = (artifacts::fetch(&Client::new(&context)?, &context, name, downloads.path())
                .await)
                .map_err(|why| {
                    Error::infrastructure(format!("cannot list the run's artifacts: {why}"))
                })?;
            self.evidence.folders = vec![downloads.path().to_owned()];
        }
        let mut ledger = self.ledger(&context, &self.history.load());
        ledger.notes.extend(notes);
        let review = newest_review(&self.evidence.folders, &context);
        if !self.dry_run {
            report::conclude(&ledger, report::Format::Text)?;
        }
        self.send(&ledger, review.as_ref(), &context).await?;
        Ok(ledger)
    }

    /// Never fails: the gate has to say something even when its evidence is unreadable.
    fn ledger(&self, context: &Context, history: &History) -> Ledger {
        let name = self.name.as_deref().unwrap_or(DEFAULT_NAME);
        let ledger = self.evidence.ledger(context, history, name);
        let mut ledger =
            ledger.unwrap_or_else(|error| Ledger::without_plan(name, &error.to_string()));
        if self.name.is_some() || config::check_name(&ledger.name).is_err() {
            name.clone_into(&mut ledger.name);
        }
        let mut results =
            self.jobs_result.iter().flat_map(|all| all.split(|c| !char::is_alphabetic(c)));
        let bad = results.find(|result| BAD_RESULTS.contains(result));
        if let Some(result) = bad.filter(|_| ledger.verdict == Verdict::Passed) {
            let message = format!(
                "a required job ended in `{result}`, though the results that it left passed"
            );
            ledger.add_problem(Problem::new(ProblemKind::Job, message));
        }
        // Only a note, because the job that failed may have nothing to do with these tests.
        let ended = context.text("/workflow_run/conclusion").filter(|it| BAD_RESULTS.contains(it));
        if let Some(result) = ended.filter(|_| self.follow_up && ledger.verdict == Verdict::Passed)
        {
            ledger.notes.push(format!("these results passed, but their run ended in {result}"));
        }
        ledger
    }

    async fn send(
        &self,
        ledger: &Ledger,
        review: Option<&Review>,
        context: &Context,
    ) -> Result<()> {
        let commenting =
            self.comment != When::Never && (context.pull_request().is_some() || self.follow_up);
        let wanted = !self.dry_run && (commenting || !self.no_check);
        let client = wanted.then(|| Client::new(context)).and_then(|client| {
            client
                .map_err(|error| tell("warning", &format!("no check run or comment, as {error}")))
                .ok()
        });
        let mut links = RepositoryLinks::new(context);
        if let Some(client) =
            client.as_ref().filter(|_| ledger.rows.iter().any(|it| it.failure.is_some()))
        {
            links.learn_jobs(client).await;
        }
        let secrets = Secrets::among(Secrets::inherited());
        let render =
            |limit| secrets.mask(&Markdown { ledger, review, links: &links }.render(limit));
        let markdown = render(BODY_LIMIT - MARKER_ROOM);
        let annotations = Annotation::all(ledger, &links, &secrets);
        let check = Check::new(context, ledger, &markdown, &annotations).filter(|_| !self.no_check);
        let comment = commenting.then(|| Comment {
            context,
            name: &ledger.name,
            markdown: &markdown,
            create: self.comment == When::Always || ledger.verdict != Verdict::Passed,
            author: self.comment_author.as_deref(),
        });
        if self.dry_run {
            return terminal::print_object(serde_json::json!({
                "summary": render(runner::SUMMARY_LIMIT),
                "check_run": check.as_ref().map(Check::request),
                "check_run_updates": check.as_ref().map(Check::updates),
                "comment": comment.as_ref().map(Comment::body),
            }));
        }

        if let Err(error) = runner::write_summary(render) {
            tell("warning", &format!("no job summary: {error}"));
        }
        let mut checked = false;
        if let Some((client, check)) = client.as_ref().zip(check) {
            let posted = client.persist(async || check.post(client).await).await;
            checked = announce("check run", posted.map(|()| "posted the check run"));
        }
        if let Some((client, comment)) = client.as_ref().zip(comment) {
            announce("comment", client.persist(async || comment.post(client).await).await);
        }
        let unshown = annotations.iter().take(LOG_ANNOTATIONS).filter(|_| !checked && in_actions());
        terminal::print_verbatim(&String::from_iter(unshown.map(Annotation::workflow_command)))
    }
}

fn newest_review(folders: &[PathBuf], context: &Context) -> Option<Review> {
    let files = Results::files(folders, review::FILE);
    let reviews = files
        .iter()
        .filter_map(|path| stored::read::<Review>(path, "review").map_err(terminal::warn).ok());
    reviews.filter(|review| review.origin == context.origin()).max_by_key(|review| review.created)
}

/// Says how a request went, and whether it worked. The verdict stands either way.
fn announce(what: &str, result: Result<&str, Failure>) -> bool {
    match &result {
        Ok(done) => terminal::say(done),
        Err(denied @ Failure::Denied(_)) => tell(
            "notice",
            &format!(
                "no {what}, as the token may not write one ({denied}). A fork's token is read-only; \
             otherwise grant `checks: write` and `pull-requests: write`"
            ),
        ),
        Err(failure) => tell("warning", &format!("no {what}: {failure}. The verdict stands")),
    }
    result.is_ok()
}

fn tell(level: &str, message: &str) {
    match in_actions() {
        true => _ = terminal::print_verbatim(&runner::annotation(level, None, message)),
        false => terminal::warn(message),
    }
}
