use super::conclusion::{ReportFormat, conclude};
use super::evidence::{HistoryFile, ResultFolders};
use super::terminal;
use crate::config::{self, DEFAULT_NAME};
use crate::error::{Error, Result};
use crate::github::artifacts::{self, Gate};
use crate::github::{Commenting, Context, News, Publication, in_actions, runner};
use crate::journal::Results;
use crate::ledger::{Evidence, Ledger, Scope, Workflow};
use crate::model::Verdict;
use crate::process::scratch_folder;
use crate::review::Review;

/// Write the job summary, a check run and one pull request comment
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate publish wavegate-results --dry-run")]
pub struct Args {
    #[command(flatten)]
    results: ResultFolders,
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

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum When {
    #[default]
    Always,
    Failure,
    Never,
}

/// What is known of a run besides its files.
#[derive(Default)]
pub struct Circumstances {
    pub notes: Vec<String>,
    pub expects_a_review: bool,
    /// For a follow-up.
    pub own_gate: Option<Verdict>,
}

impl Args {
    pub async fn execute(self) -> Result<Verdict> {
        if self.follow_up
            && let Some(why) = Context::from_env()?.following_up()?.why_unstarted()
        {
            terminal::say(&format!("that run {why}, so there is nothing to publish"));
            return Ok(Verdict::Passed);
        }
        Ok(self.publish(Circumstances::default()).await?.verdict)
    }

    pub async fn publish(mut self, mut circumstances: Circumstances) -> Result<Ledger> {
        if let Some(name) = &self.name {
            config::check_name(name)?;
        }
        let context = Context::from_env()?;
        if !self.follow_up {
            return self.publish_for(&context, circumstances).await;
        }
        let context = context.following_up()?;
        let downloads = scratch_folder()?;
        // The name must come from this trusted workflow, never from an artifact.
        let name = self.name.get_or_insert(DEFAULT_NAME.to_owned());
        circumstances.notes = artifacts::fetch(&context, name, downloads.path()).await?;
        self.results.folders = vec![downloads.path().to_owned()];
        circumstances.own_gate = Gate::verdict_in(downloads.path());
        self.publish_for(&context, circumstances).await
    }

    async fn publish_for(&self, context: &Context, circumstances: Circumstances) -> Result<Ledger> {
        let Circumstances { notes, expects_a_review, own_gate } = circumstances;
        let mut review =
            Review::newest(&self.results.folders, context.origin().as_ref(), terminal::warn);
        if review.is_none() && expects_a_review {
            let lost = Error::infrastructure("its review failed, or the artifact was lost");
            review = Some(Review::new(context.origin(), Vec::new(), Err(lost)));
        }
        // The gate has to say something even when its evidence is unreadable.
        let results = self.results.find(context);
        let results =
            results.unwrap_or_else(|error| Results::new(Err(error.to_string()), Vec::new()));
        let workflow = Workflow {
            name: self.name.as_deref(),
            job_results: &self.jobs_result,
            conclusion: context.conclusion(),
            own_gate,
            is_a_rerun: context.attempt > 1,
            notes: &notes,
            base_branch: context.default_branch(),
        };
        let history = &self.history.load_for(&results);
        let ledger =
            Ledger::new(&Evidence { results: &results, history, scope: Scope::Plan, workflow });
        drop(results);
        let publication = Publication {
            context,
            ledger: &ledger,
            review: review.as_ref(),
            makes_check: !self.no_check,
            commenting: match self.comment {
                When::Always => Commenting::Always,
                When::Failure => Commenting::OnFailure,
                When::Never => Commenting::Never,
            },
            comment_author: self.comment_author.as_deref(),
        };
        if self.dry_run {
            terminal::print_object(publication.preview())?;
        } else {
            conclude(&ledger, ReportFormat::Text)?;
            publication.send(tell).await;
        }
        Ok(ledger)
    }
}

fn tell(news: News) {
    let command = match news {
        News::Done(what) => return terminal::say(what),
        News::Notice(message) | News::Warning(message) if !in_actions() => {
            return terminal::warn(message);
        }
        News::Notice(message) => runner::annotation("notice", None, &message),
        News::Warning(message) => runner::annotation("warning", None, &message),
        News::Command(command) => command,
    };
    // The verdict stands even if the log cannot be written.
    _ = terminal::print_verbatim(&command);
}
