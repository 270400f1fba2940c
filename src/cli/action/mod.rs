//! The steps of `action.yml`, which names this program as their shell.
//!
//! That way no shell is needed on Windows, a cancellation reaches this process, and inputs arrive
//! as variables that become arguments without ever being part of a script.

mod digest;
mod files;
mod inputs;
mod publishing;
mod runner_steps;

use std::path::{Path, PathBuf};

use self::files::{Files, history_beside};
use self::inputs::{Arguments, input, switch};
use super::source::SourceFlags;
use super::{diff, lint, plan, run, terminal};
use crate::config::{self, DEFAULT_NAME};
use crate::error::{Error, Result};
use crate::github::{Context, base_of_checkout, runner};
use crate::input::{stored, text};
use crate::journal::PLAN_FILE;
use crate::lint::{Lint, Unexplained};
use crate::model::{ShardId, Verdict};
use crate::project::Source;
use crate::review::{self, Review};

const COMMANDS: [&str; 10] = [
    "plan",
    "run",
    "publish",
    "review",
    "follow-up",
    "matrices",
    "first-verdict",
    "build",
    "upload-tests",
    "download-tests",
];
const SELECTORS: [&str; 8] =
    ["level", "tier", "runner", "suite", "group", "tag", "exclude-tag", "shards"];

#[derive(clap::Args)]
pub struct Args {
    /// The step's script, which is just its name
    script: PathBuf,
}

impl Args {
    pub async fn execute(self) -> Result<Verdict> {
        let step = Step::new()?;
        match text::read(&self.script)?.trim() {
            "prepare" => step.prepare().map(|()| Verdict::Passed),
            "plan" => step.plan().map(|()| Verdict::Passed),
            "matrices" => runner_steps::matrices(&step.files).map(|()| Verdict::Passed),
            "first-verdict" => runner_steps::first_verdict(&step.files).map(|()| Verdict::Passed),
            "pack" => runner_steps::pack(&step.files).map(|()| Verdict::Passed),
            "unpack" => runner_steps::unpack(&step.files).map(|()| Verdict::Passed),
            "run" => step.run().await,
            "review" => step.review().await,
            "publish" => publishing::publish(&step).await,
            "follow-up" => publishing::follow_up(&step).await,
            other => Err(Error::unknown("step", other, COMMANDS)),
        }
    }
}

/// What every step starts from.
struct Step {
    name: String,
    source: Source,
    files: Files,
}

impl Step {
    fn new() -> Result<Self> {
        let config = input("config").map(PathBuf::from);
        let name = input("name");
        let source = SourceFlags { config, name: name.clone(), ..SourceFlags::default() }.source();
        let name = match name {
            Some(name) => name,
            // A broken config is the plan step's to report, and must not keep the gate from speaking.
            None => source.config().map_or(DEFAULT_NAME.to_owned(), |config| config.name),
        };
        config::check_name(&name)?;
        Ok(Self { files: Files::new(&name), name, source })
    }

    fn prepare(&self) -> Result<()> {
        let command = input("command").unwrap_or_default();
        if !COMMANDS.contains(&command.as_str()) {
            return Err(Error::unknown("command", &command, COMMANDS));
        }
        let name_in = |name| input(name).filter(|name| config::check_name(name).is_ok());
        let runner = name_in("runner").unwrap_or("all".to_owned());
        let job = name_in("job");
        let shard_id = match input("shard").and_then(|shard| shard.parse().ok()) {
            Some(shard) => ShardId { runner, name: job, shard }.slug(),
            None => ShardId::stem(&runner, job.as_deref()),
        };
        let path = |path: PathBuf| path.display().to_string();
        runner::set_outputs([
            ("name", self.name.clone()),
            ("plan-dir", path(self.files.plan())),
            ("results-dir", path(self.files.results())),
            ("earlier-dir", path(self.files.earlier())),
            ("parcel-dir", path(self.files.parcel())),
            ("review-dir", path(self.files.review())),
            ("digest-dir", path(self.files.digest())),
            ("history-file", path(self.files.clear_history())),
            ("html-file", path(self.files.page())),
            ("shard-id", shard_id),
        ])
    }

    fn selection(&self) -> Result<Arguments> {
        let mut arguments = with_history(&self.files.history());
        arguments.inputs(&["config", "name"]);
        arguments.inputs(&SELECTORS);
        // Names can hold commas and spaces, so several filters take a line each.
        for filter in input("filter").unwrap_or_default().lines() {
            arguments.flag("filter", filter.trim());
        }
        for name in ["audit", "allow-empty"] {
            if switch(name, false)? {
                arguments.word(format!("--{name}"));
            }
        }
        if switch("changed", false)? {
            arguments.word("--changed-in-event");
        }
        Ok(arguments)
    }

    fn plan(&self) -> Result<()> {
        let plan_file = self.files.plan().join(PLAN_FILE);
        let mut arguments = self.selection()?;
        arguments.flag("out", &plan_file);
        arguments.parse::<plan::Args>()?.execute()?;
        let history = self.files.history();
        if history.is_file() {
            files::copy(&history, &history_beside(&plan_file))?;
        }
        Ok(())
    }

    async fn run(&self) -> Result<Verdict> {
        let mut arguments =
            if input("shard").is_some() { self.one_shard()? } else { self.selection()? };
        arguments.inputs(&["job"]);
        arguments.flag("out", self.files.results());
        arguments.parse::<run::Args>()?.execute().await
    }

    fn one_shard(&self) -> Result<Arguments> {
        let newest = self.files.newest_plan()?;
        let mut arguments = with_history(&history_beside(&newest));
        arguments.inputs(&["runner", "shard"]);
        arguments.flag("plan", newest);
        if Context::from_env()?.attempt > 1 {
            arguments.flag("failed", self.files.earlier());
        }
        Ok(arguments)
    }

    async fn review(&self) -> Result<Verdict> {
        let context = Context::from_env()?;
        let project = self.source.project()?;
        let lint = Lint::of(&project, Unexplained::Counted).await;
        let mut changes = Ok(Vec::new());
        if let Some(base) = input("base").or_else(|| base_for_review(&context)) {
            changes = crate::diff::changes(&self.source, &project, &base);
            match &changes {
                Ok(changes) => terminal::print(&diff::describe(changes))?,
                Err(error) => terminal::warn(error),
            }
        }
        lint::print(&lint, lint::Format::Github)?;
        let verdict = lint.verdict();
        let review = Review::new(context.origin(), lint.findings, changes);
        stored::write(&self.files.review().join(review::FILE), &review)?;
        Ok(verdict)
    }
}

/// Where the true one cannot be found, the event's is near enough for a review.
fn base_for_review(context: &Context) -> Option<String> {
    let of_event = || context.text("/pull_request/base/sha").map(str::to_owned);
    base_of_checkout(context, Path::new(".")).ok().or_else(of_event)
}

/// The first arguments of any command: `--history`, if there is such a file.
fn with_history(file: &Path) -> Arguments {
    let mut arguments = Arguments::default();
    if file.is_file() {
        arguments.flag("history", file);
    }
    arguments
}
