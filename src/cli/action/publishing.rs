//! The steps that judge a workflow's results and post them.

use std::path::Path;

use super::files::{self, history_beside};
use super::inputs::{Arguments, input, switch};
use super::{Step, digest, with_history};
use crate::cli::publish::{self, Circumstances};
use crate::cli::{history, terminal};
use crate::error::{Error, Result};
use crate::github::{Context, artifacts, runner};
use crate::ledger::Ledger;
use crate::model::Verdict;
use crate::report::html;

/// What it keeps for later is no part of the verdict, so a fault there only warns.
pub async fn publish(step: &Step) -> Result<Verdict> {
    let context = Context::from_env()?;
    let files = &step.files;
    let circumstances = circumstances(step, &context).await?;
    let plan = files.newest_plan().ok();
    if let Some(plan) = &plan {
        restore_history(plan, &files.history()).unwrap_or_else(terminal::warn);
    }

    let folders = [files.plan(), files.results(), files.review()];
    let mut arguments = arguments(step)?;
    folders.iter().for_each(|folder| arguments.word(folder));
    let ledger = arguments.parse::<publish::Args>()?.publish(circumstances).await?;

    write_page(&files.page(), &ledger).unwrap_or_else(terminal::warn);
    digest::write(&files.digest(), plan, &folders, ledger.verdict).unwrap_or_else(terminal::warn);
    if context.is_default_branch() && ledger.policy.may_be_recorded() {
        match history::record(&files.history(), &ledger, None) {
            Ok(shards) => runner::set_outputs([("history-recorded", (shards > 0).to_string())])?,
            Err(error) => terminal::warn(error),
        }
    }
    Ok(ledger.verdict)
}

pub async fn follow_up(step: &Step) -> Result<Verdict> {
    let mut arguments = arguments(step)?;
    arguments.word("--follow-up");
    arguments.parse::<publish::Args>()?.execute().await
}

fn arguments(step: &Step) -> Result<Arguments> {
    let mut arguments = with_history(&step.files.history());
    arguments.inputs(&["comment", "jobs-result"]);
    arguments.flag("name", &step.name);
    if !switch("check", true)? {
        arguments.word("--no-check");
    }
    Ok(arguments)
}

async fn circumstances(step: &Step, context: &Context) -> Result<Circumstances> {
    let mut circumstances = Circumstances {
        expects_a_review: input("review-result").is_some_and(|result| result != "skipped"),
        ..Circumstances::default()
    };
    if switch("download-failed", false)? {
        circumstances.notes = download_again(step, context).await;
    }
    Ok(circumstances)
}

/// `download-artifact` gives up on every artifact when one fails. Returns notes.
async fn download_again(step: &Step, context: &Context) -> Vec<String> {
    let folder = step.files.results().join("downloaded-again");
    artifacts::fetch(context, &step.name, &folder).await.unwrap_or_else(|error| {
        vec![format!("a download failed, so what is missing here may have passed: {error}")]
    })
}

/// From the plan's copy. A cache that failed to restore looks like one that held nothing, and
/// history would start over.
fn restore_history(plan: &Path, history: &Path) -> Result<()> {
    let copy = history_beside(plan);
    if copy.is_file() && !history.exists() { files::copy(&copy, history) } else { Ok(()) }
}

fn write_page(page: &Path, ledger: &Ledger) -> Result<()> {
    std::fs::create_dir_all(page.with_file_name(""))
        .and_then(|()| std::fs::write(page, html::render(ledger)))
        .map_err(|cause| Error::writing(page, cause))
}
