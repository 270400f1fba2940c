use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use super::conclusion::{ReportFormat, conclude};
use super::evidence::{DEFAULT_RESULTS, HistoryFile};
use super::part::Part;
use super::progress::Progress;
use super::selection::{self, Selectors};
use super::source::{CommandLine, SourceFlags};
use super::{failed, terminal};
use crate::device::choose_runner;
use crate::error::{Error, Result};
use crate::github::{Context, check_checkout, in_actions, job_began};
use crate::input::Variables;
use crate::journal::{self, Event, Results};
use crate::ledger::{Evidence, Ledger, Scope, Workflow};
use crate::model::{Glob, History, ShardId, Time, Verdict};
use crate::plan::{self, JobPlan, Plan, RunnerJobs};
use crate::process;
use crate::run::{Options, Sequence, Step, Stop};

/// What a stored plan has already settled.
const FROZEN: [&str; 16] = [
    "timeout",
    "level",
    "tier",
    "suite",
    "changed",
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

/// Run a shard, a job, or all of a runner, on this machine
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate run --plan plan.json --runner amd_linux --shard 1/4")]
pub struct Args {
    /// A stored plan. Without one, the run plans on the spot
    #[arg(long, value_name = "FILE", conflicts_with_all = FROZEN)]
    plan: Option<PathBuf>,
    #[command(flatten)]
    part: Part,
    /// Each shard writes a folder of its own in here
    #[arg(long, value_name = "DIR", default_value = DEFAULT_RESULTS)]
    out: PathBuf,
    /// Tests at a time [default: one for each GPU, or as many as their shares allow]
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
    /// Stop once this many tests of a shard have failed, or with --repeat this many runs
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroUsize>,
    /// How long a shard may spend finding what broke a test, or where it crashed; 0s for not at all
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = humantime::parse_duration)]
    blame_time: Duration,
    /// Only the tests that failed or did not run in these results [default: those in --out]. With
    /// --plan, a second attempt: it keeps their passes, and reports the whole
    #[arg(long, value_name = "DIR", num_args = 0..=1, conflicts_with_all = ["resume", "audit"])]
    failed: Option<Option<PathBuf>>,
    /// Run each test N times, each in a new process, and give its rate of failure
    #[arg(long, value_name = "N", conflicts_with_all = ["plan", "retries", "audit"])]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeat: Option<u32>,
    /// Keep the results in the folder, and run only what remains
    #[arg(long)]
    resume: bool,
    /// Exit as `git bisect run` wants: 0 passed, 1 failed, and 125 for anything else
    #[arg(long)]
    pub bisect: bool,
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
    #[command(flatten)]
    history: HistoryFile,
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    source: SourceFlags,
}

impl Args {
    pub async fn execute(self) -> Result<Verdict> {
        process::prepare();
        let stop = Stop::default();
        stop.guard(self.deadline.map(|time| time.0), self.run(&stop)).await
    }

    async fn run(&self, stop: &Stop) -> Result<Verdict> {
        let context = Context::from_env()?;
        // In Actions its download may have failed, and the shard then runs whole.
        if let Some(Some(folder)) = &self.failed
            && self.plan.is_some()
            && !folder.is_dir()
            && !in_actions()
        {
            return Err(Error::input(format!("there is no folder {}", folder.display())));
        }
        let history = self.history.load();
        let (plan, planned) = match &self.plan {
            Some(path) => self.stored_plan(journal::read_plan(path)?, &context).await?,
            None => self.fresh_plan(&history).await?,
        };
        check_checkout(&context, &self.config_dir(&plan))?;
        let planned = RunnerJobs(&planned);
        let jobs = self.part.jobs(&plan, planned)?;
        let options = &self.options(&plan, &context);
        let runner = &planned.runner().name;
        let only = self.part.id(runner);
        let mut steps = Vec::new();
        for job in jobs {
            let shards = plan.shards_of_job(job).map(|shard| &shard.id);
            let wanted = shards.filter(|&shard| only.as_ref().is_none_or(|only| only == shard));
            steps.extend(wanted.map(|shard| Step { job, shard }));
        }
        if steps.is_empty() {
            terminal::say(&format!("the plan has nothing for {runner} to run here"));
        }

        let history = &history;
        let observer = |job: &ShardId| {
            let mut progress = Progress::new(&plan, job);
            move |event: &Event| progress.show(event)
        };
        let first_jobs_passed = |results: &Results| {
            let scope = Scope::FirstJobs(runner);
            let evidence = Evidence { results, history, scope, workflow: Workflow::default() };
            Ledger::new(&evidence).verdict == Verdict::Passed
        };
        let journals = Sequence { plan: &plan, steps, history, options, stop }
            .run(observer, first_jobs_passed)
            .await?;

        let workflow = Workflow { base_branch: context.default_branch(), ..Workflow::default() };
        let results = &Results::new(Ok(plan), journals);
        let scope = self.part.scope(runner, only.as_ref());
        let ledger = Ledger::new(&Evidence { results, history, scope, workflow });
        let verdict = conclude(&ledger, self.format)?;
        // That is a build that failed, which says nothing of the test that is being bisected.
        if self.bisect && ledger.fails_only_for_what_could_not_be_collected() {
            return Ok(Verdict::Incomplete);
        }
        Ok(verdict)
    }

    fn options(&self, plan: &Plan, context: &Context) -> Options<'static> {
        Options {
            out: self.out.clone(),
            config_dir: self.config_dir(plan),
            attempt: in_actions().then_some(context.attempt),
            jobs: self.jobs.map(usize::from),
            isolate: self.isolate,
            retries: self.retries,
            max_failures: self.max_failures.map(NonZeroUsize::get),
            blame_time: self.blame_time.min(Time::LONGEST),
            resume: self.resume,
            second_attempt_at: self.failed_folder().filter(|_| self.plan.is_some()).cloned(),
            job_began: self.part.shard.and(job_began()),
            foreground: None,
        }
    }

    fn failed_folder(&self) -> Option<&PathBuf> {
        self.failed.as_ref().map(|folder| folder.as_ref().unwrap_or(&self.out))
    }

    /// With a stored plan, `--config` says where its paths start on this machine.
    fn config_dir(&self, plan: &Plan) -> PathBuf {
        let given = self.source.config.as_ref().and_then(|file| file.parent());
        given.unwrap_or(plan.config_dir()).to_owned()
    }

    async fn stored_plan(&self, mut plan: Plan, context: &Context) -> Result<(Plan, Vec<JobPlan>)> {
        if context.origin().is_some_and(|origin| plan.origin != Some(origin)) {
            return Err(Error::input(
                "the plan was made for another commit or run, so its results would not count",
            )
            .help("make the plan in this workflow run"));
        }
        if let Some(CommandLine(words)) = &self.source.wrapper {
            plan.add_wrapper(words).map_err(|suite| {
                Error::input(format!("the plan gives suite {suite} a wrapper of its own"))
                    .help("pass --wrapper to `plan`, or run without --plan")
            })?;
        }
        let mut jobs = plan.jobs.clone();
        for job in jobs.iter_mut().filter(|job| !job.runner.needs_no_card) {
            job.runner.state_gpus(self.source.gpus);
        }
        let candidates = Vec::from_iter(RunnerJobs::all(&jobs));
        let runners = Vec::from_iter(candidates.iter().map(|jobs| jobs.runner()));
        let variables = Variables::new(&self.config_dir(&plan));
        let chosen = choose_runner(&runners, &self.selectors.runner, &variables).await?;
        Ok((plan, candidates[chosen].0.to_vec()))
    }

    async fn fresh_plan(&self, history: &History) -> Result<(Plan, Vec<JobPlan>)> {
        if self.part.shard.is_some() && in_actions() {
            return Err(Error::input("in Actions, --shard needs --plan")
                .help("plan once, so that every shard splits the tests in the same way"));
        }
        let project = self.source.project()?;
        let runners: Vec<_> = project.config.runners.iter().collect();
        let chosen =
            choose_runner(&runners, &self.selectors.runner, &Variables::new(&project.config.dir))
                .await?;
        let runner = &runners[chosen].name;
        let mut options = plan::Options {
            runners: vec![Glob::new(runner)],
            resharding: self.part.resharding(),
            repeat: self.repeat,
            ..self.selectors.options(&project)?
        };
        if let Some(folder) = self.failed_folder() {
            options = failed::narrow(options, folder, runner, &project)?;
        }
        let plan = selection::plan(&project, options, history)?;
        let planned = plan.jobs.clone();
        Ok((plan, planned))
    }
}
