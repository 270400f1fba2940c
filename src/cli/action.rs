//! The steps of `action.yml`, which names this program as their shell.
//!
//! That way no shell is needed on Windows, a cancellation reaches this process, and inputs arrive
//! as variables that become arguments without ever being part of a script.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Parser;

use super::source::Source;
use super::{Cli, Command, diff, history, lint, publish, terminal};
use crate::config::{self, DEFAULT_NAME};
use crate::error::{Error, Result};
use crate::github::{Context, runner};
use crate::input::{stored, text};
use crate::journal::Results;
use crate::model::{FORMAT, Shard, Verdict};
use crate::plan::{self, Inputs, Plan};
use crate::report::html;
use crate::review::{self, Review};

const COMMANDS: [&str; 5] = ["plan", "run", "publish", "review", "follow-up"];
const SELECTORS: [&str; 8] =
    ["level", "tier", "runner", "suite", "group", "tag", "exclude-tag", "shards"];
const HISTORY: &str = "history.db";

#[derive(clap::Args)]
pub struct Args {
    /// The step's script, which is just its name
    script: PathBuf,
}

fn input(name: &str) -> Option<String> {
    let variable = format!("WAVEGATE_INPUT_{}", name.to_uppercase().replace('-', "_"));
    std::env::var(variable).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
}

fn switch(name: &str, default: bool) -> Result<bool> {
    input(name).map_or(Ok(default), |value| {
        let parsed = value.to_lowercase().parse();
        parsed.map_err(|_| {
            Error::input(format!("input `{name}` is `{value}`")).help("use true or false")
        })
    })
}

fn flag(name: &str, value: impl AsRef<std::ffi::OsStr>) -> OsString {
    let mut flag = OsString::from(format!("--{name}="));
    flag.push(value);
    flag
}

/// A flag for each of these inputs that is given.
fn flags(names: &[&str]) -> Vec<OsString> {
    names.iter().filter_map(|name| Some(flag(name, input(name)?))).collect()
}

fn parse(command: &str, args: impl IntoIterator<Item = OsString>) -> Result<Command> {
    let extra = shlex::split(&input("args").unwrap_or_default());
    let extra = extra.ok_or_else(|| Error::input("input `args` has an unclosed quote"))?;
    let words = ["wavegate", command].map(OsString::from).into_iter().chain(args);
    let parsed = Cli::try_parse_from(words.chain(extra.into_iter().map(OsString::from)));
    parsed.map(|cli| cli.command).map_err(|error| {
        let message = error.to_string();
        let message =
            message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Error::input(message).help("check the action's inputs")
    })
}

/// One `name`'s files in this job.
struct Step {
    name: String,
    source: Source,
    root: PathBuf,
}

impl Args {
    pub async fn execute(self) -> Result<Verdict> {
        let source = Source {
            config: input("config").map(PathBuf::from),
            name: input("name"),
            ..Source::default()
        };
        source.name.iter().try_for_each(|name| config::check_name(name))?;
        // A broken config is the plan step's to report, and must not keep the gate from speaking.
        let name = source.name.clone().or_else(|| Some(source.config().ok()?.name));
        let name = name.unwrap_or(DEFAULT_NAME.to_owned());
        let temporary =
            std::env::var_os("RUNNER_TEMP").map_or_else(std::env::temp_dir, PathBuf::from);
        let step = Step { root: temporary.join("wavegate").join(&name), name, source };
        match text::read(&self.script)?.trim() {
            "prepare" => step.prepare().map(|()| Verdict::Passed),
            "plan" => step.plan().await,
            "run" => step.run().await,
            "review" => step.review().await,
            "publish" => step.publish().await,
            "follow-up" => step.publisher(["--follow-up".into()])?.execute().await,
            other => Err(Error::unknown("step", other, COMMANDS)),
        }
    }
}

impl Step {
    fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn prepare(&self) -> Result<()> {
        let command = input("command").unwrap_or_default();
        if !COMMANDS.contains(&command.as_str()) {
            return Err(Error::unknown("command", &command, COMMANDS));
        }
        let runner =
            input("runner").filter(|name| config::check_name(name).is_ok()).unwrap_or("all".into());
        let shard = input("shard").and_then(|shard| shard.parse::<Shard>().ok());
        let path = |name| self.path(name).display().to_string();
        runner::set_outputs([
            ("name", self.name.clone()),
            ("plan-dir", path("plan")),
            ("results-dir", path("results")),
            ("review-dir", path("review")),
            ("history-file", path(HISTORY)),
            ("html-file", path("report.html")),
            ("shard-id", shard.map_or(runner.clone(), |shard| shard.id(&runner))),
        ])
    }

    fn history(file: &Path) -> Option<OsString> {
        file.is_file().then(|| flag("history", file))
    }

    fn selection(&self) -> Result<Vec<OsString>> {
        let mut args = [flags(&["config", "name"]), flags(&SELECTORS)].concat();
        // Names can hold commas and spaces, so several filters take a line each.
        args.extend(
            input("filter").iter().flat_map(|all| all.lines()).map(|it| flag("filter", it.trim())),
        );
        for name in ["audit", "allow-empty"] {
            args.extend(switch(name, false)?.then(|| format!("--{name}").into()));
        }
        args.extend(Self::history(&self.path(HISTORY)));
        Ok(args)
    }

    async fn plan(&self) -> Result<Verdict> {
        let folder = self.path("plan");
        let out = flag("out", folder.join(plan::FILE));
        let verdict = parse("plan", self.selection()?.into_iter().chain([out]))?.execute().await?;
        // Runners of another system cannot restore the cache, so history travels with the plan.
        if self.path(HISTORY).is_file() {
            let copy = folder.join(HISTORY);
            std::fs::copy(self.path(HISTORY), &copy)
                .map_err(|cause| Error::writing(&copy, cause))?;
        }
        Ok(verdict)
    }

    async fn run(&self) -> Result<Verdict> {
        let mut args = vec![flag("out", self.path("results"))];
        if input("shard").is_none() {
            args.extend(self.selection()?);
        } else {
            let plans = Results::files(&[self.path("plan")], plan::FILE).into_iter();
            let plans = plans.map(|path| Ok((Plan::read(&path)?.created, path)));
            let (_, newest) =
                plans.collect::<Result<Vec<_>>>()?.into_iter().max().ok_or_else(|| {
                    Error::infrastructure(format!("this run has no plan named {}", self.name))
                        .help("run `command: plan` in an earlier job, with the same `name`")
                })?;
            args.extend(Self::history(&newest.with_file_name(HISTORY)));
            args.extend(flags(&["runner", "shard"]).into_iter().chain([flag("plan", newest)]));
        }
        parse("run", args)?.execute().await
    }

    async fn review(&self) -> Result<Verdict> {
        let (context, inputs) = (Context::from_env()?, Inputs::load(self.source.config()?)?);
        let findings = lint::findings(&inputs, false).await;
        let base = input("base").or(context.text("/pull_request/base/sha").map(str::to_owned));
        let changes = base.map(|base| diff::changes(&self.source, &inputs, &base)).transpose();
        match &changes {
            Ok(changes) => {
                changes.iter().try_for_each(|it| terminal::print(&diff::describe(it)))?
            }
            Err(error) => terminal::warn(error),
        }
        let verdict = lint::print(&findings, lint::Format::Github)?;
        let review = Review {
            format: FORMAT,
            origin: context.origin(),
            created: stored::timestamp(SystemTime::now()),
            findings,
            diff_error: changes.as_ref().err().map(ToString::to_string),
            changes: changes.ok().flatten().unwrap_or_default(),
        };
        stored::write(&self.path("review").join(review::FILE), &review).map(|()| verdict)
    }

    fn publisher(&self, own: impl IntoIterator<Item = OsString>) -> Result<publish::Args> {
        let mut args = flags(&["comment", "jobs-result"]);
        args.extend((!switch("check", true)?).then(|| "--no-check".into()));
        args.extend(
            Self::history(&self.path(HISTORY)).into_iter().chain([flag("name", &self.name)]),
        );
        match parse("publish", args.into_iter().chain(own))? {
            Command::Publish(publisher) => Ok(publisher),
            _ => unreachable!("`publish` was parsed"),
        }
    }

    async fn publish(&self) -> Result<Verdict> {
        let folders = ["plan", "results", "review"].map(|name| self.path(name).into());
        let ledger = self.publisher(folders)?.publish().await?;
        let page = self.path("report.html");
        if let Err(cause) = std::fs::create_dir_all(&self.root)
            .and_then(|()| std::fs::write(&page, html::render(&ledger)))
        {
            terminal::warn(Error::writing(&page, cause));
        }
        if Context::from_env()?.is_default_branch() && !ledger.audit {
            match history::record(&self.path(HISTORY), &ledger, None) {
                Ok(()) => runner::set_outputs([("history-recorded", true.to_string())])?,
                Err(error) => terminal::warn(error),
            }
        }
        Ok(ledger.verdict)
    }
}
