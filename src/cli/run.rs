use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use super::history::HistoryFile;
use super::progress::Progress;
use super::report::{self, DEFAULT_RESULTS};
use super::selection::Selectors;
use super::source::Source;
use super::terminal;
use crate::device::Machine;
use crate::error::{Error, Result};
use crate::github::{Context, in_actions};
use crate::input::Variables;
use crate::journal::Journal;
use crate::ledger::{Ledger, Scope};
use crate::model::{History, Runner, Shard, Time, Verdict};
use crate::plan::{Plan, RunnerPlan};
use crate::process;
use crate::run::{Options, Run, Stop};

/// What a stored plan has already settled.
const FROZEN: [&str; 14] = [
    "level",
    "tier",
    "suite",
    "group",
    "tag",
    "exclude_tag",
    "filter",
    "shards",
    "audit",
    "manifests",
    "binaries",
    "arch",
    "name",
    "runs_on",
];

/// Run a shard, or all of a runner, on this machine
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate run --plan plan.json --runner amd_linux --shard 1/4")]
pub struct Args {
    /// A stored plan. Without one, the run plans on the spot
    #[arg(long, value_name = "FILE", conflicts_with_all = FROZEN)]
    plan: Option<PathBuf>,
    /// Such as 1/4 [default: every shard in turn]
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Each shard writes a folder of its own in here
    #[arg(long, value_name = "DIR", default_value = DEFAULT_RESULTS)]
    out: PathBuf,
    /// Tests at a time [default: one for each GPU]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// Give every test a process of its own
    #[arg(long)]
    isolate: bool,
    /// More attempts for a test that fails alone
    #[arg(long, value_name = "N", default_value_t = 0)]
    retries: u32,
    /// Stop after this long, such as 50m, and leave a whole report
    #[arg(long, value_name = "TIME")]
    deadline: Option<Time>,
    /// Stop once this many tests of a shard have failed
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroUsize>,
    /// How long a shard may spend finding what broke a test; 0s for not at all
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = humantime::parse_duration)]
    blame_time: Duration,
    /// Keep the results in the folder, and run only what remains
    #[arg(long)]
    resume: bool,
    #[arg(long, value_enum, default_value_t)]
    format: report::Format,
    #[command(flatten)]
    history: HistoryFile,
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    source: Source,
}

impl Args {
    pub async fn execute(self) -> Result<Verdict> {
        process::prepare();
        let stop = Stop::default();
        stop.guard(self.deadline.map(|time| time.0), self.run(&stop)).await
    }

    async fn run(&self, stop: &Stop) -> Result<Verdict> {
        let (context, history) = (Context::from_env()?, self.history.load());
        let (plan, planned) = match &self.plan {
            Some(path) => self.stored_plan(Plan::read(path)?, &context).await?,
            None => self.fresh_plan(&history).await?,
        };
        let name = &planned.runner.name;
        if let Some(shard) = self.shard.filter(|shard| shard.count != planned.shard_count) {
            return Err(Error::input(format!("the plan has no shard {shard} of runner {name}"))
                .help(format!("its shards are 1/{0} to {0}/{0}", planned.shard_count)));
        }
        let options = Options {
            out: self.out.clone(),
            config_dir: self.config_dir(&plan),
            attempt: in_actions().then_some(context.attempt),
            jobs: self.jobs.map(usize::from),
            isolate: self.isolate,
            retries: self.retries,
            max_failures: self.max_failures.map(NonZeroUsize::get),
            blame_time: self.blame_time.min(Time::LONGEST),
            resume: self.resume,
        };
        let run = Run { plan: &plan, runner: &planned, history: &history, options: &options, stop };
        let mut journals = Vec::new();
        for shard in
            plan.shards_of(name).filter(|it| self.shard.is_none_or(|only| only == it.shard))
        {
            let mut progress = Progress::new(shard);
            let path = run.shard(shard, &mut |event| progress.show(event)).await?;
            journals.extend(Journal::read(&path)?);
        }
        if journals.is_empty() {
            terminal::say(&format!("the plan has nothing for {name} to run here"));
        }
        let scope = self.shard.map_or(Scope::Runner(name), |shard| Scope::Shard(name, shard));
        report::conclude(&Ledger::new(&plan, &journals, &history, scope), self.format)
    }

    /// With a stored plan, `--config` says where its paths start on this machine.
    fn config_dir(&self, plan: &Plan) -> PathBuf {
        let given = self.source.config.as_ref().and_then(|file| file.parent());
        given.map_or_else(|| plan.config_dir.clone().into(), Into::into)
    }

    async fn stored_plan(&self, plan: Plan, context: &Context) -> Result<(Plan, RunnerPlan)> {
        if context.origin().is_some_and(|origin| plan.origin != Some(origin)) {
            return Err(Error::input(
                "the plan was made for another commit or run, so its results would not count",
            )
            .help("make the plan in this workflow run"));
        }
        let mut candidates = plan.runners.clone();
        for planned in &mut candidates {
            planned.runner.gpus = self.source.gpus.unwrap_or(planned.runner.gpus);
        }
        let runners: Vec<_> = candidates.iter().map(|planned| &planned.runner).collect();
        let variables = Variables::new(&self.config_dir(&plan));
        let chosen = choose(&runners, &self.selectors.runner, &variables).await?;
        Ok((plan, candidates.swap_remove(chosen)))
    }

    async fn fresh_plan(&self, history: &History) -> Result<(Plan, RunnerPlan)> {
        if self.shard.is_some() && in_actions() {
            return Err(Error::input("in Actions, --shard needs --plan")
                .help("plan once, so that every shard splits the tests in the same way"));
        }
        let inputs = self.source.inputs()?;
        let runners: Vec<_> = inputs.config.runners.iter().collect();
        let chosen =
            choose(&runners, &self.selectors.runner, &Variables::new(&inputs.config.dir)).await?;
        let selectors = Selectors {
            runner: vec![runners[chosen].name.clone()],
            shards: self.shard.map(|shard| shard.count.min(Shard::MOST)).or(self.selectors.shards),
            ..self.selectors.clone()
        };
        let plan = selectors.plan(&inputs, history)?;
        let planned = plan.runners[0].clone();
        Ok((plan, planned))
    }
}

/// The position of the runner asked for, or of the only one that fits this machine.
async fn choose(runners: &[&Runner], asked: &[String], variables: &Variables) -> Result<usize> {
    let names = || runners.iter().map(|runner| &*runner.name);
    match asked {
        [name] => {
            return names()
                .position(|it| it == name)
                .ok_or_else(|| Error::unknown("runner", name, names()));
        }
        [] if runners.len() == 1 => return Ok(0),
        [] => {}
        _ => return Err(Error::input("a run is on one runner").help("pass --runner once")),
    }
    let (mut fitting, mut shortfalls) = (Vec::new(), Vec::new());
    for (index, runner) in runners.iter().enumerate() {
        match Machine::inspect(runner, variables).await.map(|machine| machine.shortfall()) {
            Ok(None) => fitting.push(index),
            Ok(Some(shortfall)) => shortfalls.push(shortfall),
            Err(error) => shortfalls.push(format!("runner {}: {error}", runner.name)),
        }
    }
    let fits: Vec<_> = fitting.iter().map(|&index| &*runners[index].name).collect();
    match fitting[..] {
        [only] => Ok(only),
        [] => Err(Error::infrastructure("no runner fits this machine").help(shortfalls.join("\n"))),
        _ => Err(Error::input("several runners fit this machine")
            .help(format!("pass --runner with one of {}", fits.join(", ")))),
    }
}
