//! The steps of `action.yml`, which names this program as their shell.
//!
//! That way no shell is needed on Windows, a cancellation reaches this process, and inputs arrive
//! as variables that become arguments without ever being part of a script.

mod inputs;

use std::path::{Path, PathBuf};

use self::inputs::{Arguments, input, switch};
use super::source::SourceFlags;
use super::{diff, history, lint, plan, publish, run, terminal};
use crate::config::{self, DEFAULT_NAME};
use crate::error::{Error, Result};
use crate::github::{Context, runner};
use crate::input::{stored, text};
use crate::journal::{self, PLAN_FILE, Results};
use crate::ledger::Ledger;
use crate::lint::Lint;
use crate::model::{JobId, Verdict};
use crate::project::Source;
use crate::report::html;
use crate::review::{self, Review};

const COMMANDS: [&str; 5] = ["plan", "run", "publish", "review", "follow-up"];
const SELECTORS: [&str; 8] =
    ["level", "tier", "runner", "suite", "group", "tag", "exclude-tag", "shards"];
const HISTORY: &str = "history.db";
const PAGE: &str = "report.html";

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
            "run" => step.run().await,
            "review" => step.review().await,
            "publish" => step.publish().await,
            "follow-up" => step.follow_up().await,
            other => Err(Error::unknown("step", other, COMMANDS)),
        }
    }
}

/// One `name`'s files in this job.
struct Step {
    name: String,
    source: Source,
    root: PathBuf,
}

impl Step {
    fn new() -> Result<Self> {
        let (config, name) = (input("config").map(PathBuf::from), input("name"));
        let source = SourceFlags { config, name: name.clone(), ..SourceFlags::default() }.source();
        let name = match name {
            Some(name) => name,
            // A broken config is the plan step's to report, and must not keep the gate from speaking.
            None => source.config().map_or(DEFAULT_NAME.to_owned(), |config| config.name),
        };
        config::check_name(&name)?;
        let temporary =
            std::env::var_os("RUNNER_TEMP").map_or_else(std::env::temp_dir, PathBuf::from);
        Ok(Self { root: temporary.join("wavegate").join(&name), name, source })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn prepare(&self) -> Result<()> {
        let command = input("command").unwrap_or_default();
        if !COMMANDS.contains(&command.as_str()) {
            return Err(Error::unknown("command", &command, COMMANDS));
        }
        let runner = input("runner").filter(|name| config::check_name(name).is_ok());
        let runner = runner.unwrap_or("all".to_owned());
        let shard_id = match input("shard").and_then(|shard| shard.parse().ok()) {
            Some(shard) => JobId { runner, shard }.slug(),
            None => runner,
        };
        let path = |name| self.path(name).display().to_string();
        runner::set_outputs([
            ("name", self.name.clone()),
            ("plan-dir", path("plan")),
            ("results-dir", path("results")),
            ("review-dir", path("review")),
            ("history-file", path(HISTORY)),
            ("html-file", path(PAGE)),
            ("shard-id", shard_id),
        ])
    }

    fn selection(&self) -> Result<Arguments> {
        let mut arguments = with_history(&self.path(HISTORY));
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
        Ok(arguments)
    }

    fn plan(&self) -> Result<()> {
        let (folder, mut arguments) = (self.path("plan"), self.selection()?);
        arguments.flag("out", folder.join(PLAN_FILE));
        arguments.parse::<plan::Args>()?.execute()?;
        // Runners of another system cannot restore the cache, so history travels with the plan.
        let (history, copy) = (self.path(HISTORY), folder.join(HISTORY));
        if history.is_file() {
            std::fs::copy(history, &copy).map_err(|cause| Error::writing(&copy, cause))?;
        }
        Ok(())
    }

    async fn run(&self) -> Result<Verdict> {
        let mut arguments =
            if input("shard").is_some() { self.one_shard()? } else { self.selection()? };
        arguments.flag("out", self.path("results"));
        arguments.parse::<run::Args>()?.execute().await
    }

    fn one_shard(&self) -> Result<Arguments> {
        let mut by_age = Vec::new();
        for path in Results::files(&[self.path("plan")], PLAN_FILE) {
            by_age.push((journal::read_plan(&path)?.created, path));
        }
        let Some((_, newest)) = by_age.into_iter().max() else {
            return Err(Error::infrastructure(format!("this run has no plan named {}", self.name))
                .help("run `command: plan` in an earlier job, with the same `name`"));
        };
        let mut arguments = with_history(&newest.with_file_name(HISTORY));
        arguments.inputs(&["runner", "shard"]);
        arguments.flag("plan", newest);
        Ok(arguments)
    }

    async fn review(&self) -> Result<Verdict> {
        let (context, project) = (Context::from_env()?, self.source.project()?);
        let lint = Lint::of(&project, false).await;
        let mut changes = Ok(Vec::new());
        if let Some(base) = input("base").as_deref().or(context.text("/pull_request/base/sha")) {
            changes = crate::diff::changes(&self.source, &project, base);
            match &changes {
                Ok(changes) => terminal::print(&diff::describe(changes))?,
                Err(error) => terminal::warn(error),
            }
        }
        lint::print(&lint, lint::Format::Github)?;
        let verdict = lint.verdict();
        let review = Review::new(context.origin(), lint.findings, changes);
        stored::write(&self.path("review").join(review::FILE), &review)?;
        Ok(verdict)
    }

    fn publishing(&self) -> Result<Arguments> {
        let mut arguments = with_history(&self.path(HISTORY));
        arguments.inputs(&["comment", "jobs-result"]);
        arguments.flag("name", &self.name);
        if !switch("check", true)? {
            arguments.word("--no-check");
        }
        Ok(arguments)
    }

    async fn follow_up(&self) -> Result<Verdict> {
        let mut arguments = self.publishing()?;
        arguments.word("--follow-up");
        arguments.parse::<publish::Args>()?.execute().await
    }

    async fn publish(&self) -> Result<Verdict> {
        let mut arguments = self.publishing()?;
        for folder in ["plan", "results", "review"] {
            arguments.word(self.path(folder));
        }
        let ledger = arguments.parse::<publish::Args>()?.publish().await?;
        if let Err(cause) = self.write_page(&ledger) {
            terminal::warn(Error::writing(&self.path(PAGE), cause));
        }
        if Context::from_env()?.is_default_branch() && ledger.policy.uses_history {
            match history::record(&self.path(HISTORY), &ledger, None) {
                Ok(()) => runner::set_outputs([("history-recorded", true.to_string())])?,
                Err(error) => terminal::warn(error),
            }
        }
        Ok(ledger.verdict)
    }

    fn write_page(&self, ledger: &Ledger) -> std::io::Result<()> {
        std::fs::create_dir_all(&self.root)?;
        std::fs::write(self.path(PAGE), html::render(ledger))
    }
}

/// The first arguments of any command: `--history`, if there is such a file.
fn with_history(file: &Path) -> Arguments {
    let mut arguments = Arguments::default();
    if file.is_file() {
        arguments.flag("history", file);
    }
    arguments
}
