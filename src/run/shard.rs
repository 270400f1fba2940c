//! The steps of a shard, in order.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use futures_util::future::join_all;

use super::cleanup;
use super::dispatch::Dispatcher;
use super::execute::executor::Executor;
use super::execute::foreground::Foreground;
use super::folder::Folder;
use super::investigate::remeasure::{self, Progress};
use super::investigate::unmeasured;
use super::investigate::{backtrace, blame};
use super::job_limit;
use super::machines_fault::machines_fault;
use super::prepare::preparation::Preparation;
use super::prepare::setup::Folders;
use super::prepare::suite::PreparedSuite;
use super::probe::{self, FirstLook};
use super::record::Recorder;
use super::second_attempt;
use super::site::Site;
use super::stop::Stop;
use super::work::assembly::{AskedSuite, Assembly, assemble, has_changed};
use super::work::build;
use super::work::workload::Workload;
use super::workers::Workers;
use crate::device::Machine;
use crate::error::Result;
use crate::input::{Variables, stored};
use crate::inventory::{NameMask, Turns, Unlistable};
use crate::journal::{Event, Header, TroubleKind};
use crate::model::{Cards, Device, FORMAT, History, ShardId, counted};
use crate::plan::{JobPlan, Plan};
use crate::process::{self, Secrets};
use crate::schedule::{Health, Limits, Schedule};

#[derive(Default)]
pub struct Options<'a> {
    pub out: PathBuf,
    pub config_dir: PathBuf,
    /// The workflow run's attempt, in Actions.
    pub attempt: Option<u32>,
    pub jobs: Option<usize>,
    pub isolate: bool,
    pub retries: u32,
    pub max_failures: Option<usize>,
    pub blame_time: Duration,
    pub resume: bool,
    /// The folder of the results that this run is to mend.
    pub second_attempt_at: Option<PathBuf>,
    /// When the Actions job began, if this shard is all that it runs.
    pub job_began: Option<SystemTime>,
    pub foreground: Option<&'a Foreground>,
}

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub plan: &'a Plan,
    pub planned: &'a JobPlan,
    pub history: &'a History,
    pub options: &'a Options<'a>,
    pub stop: &'a Stop,
    /// Other shards' folders, which are emptied when this one's is.
    pub outdated: &'a [Folder],
    /// When the job's `timeout` will stop it.
    pub job_ends: Option<Instant>,
}

/// Whether a shard did all that the machine allowed.
#[derive(PartialEq)]
enum Completion {
    Whole,
    Stopped,
}

impl Run<'_> {
    pub async fn shard_in_time(
        &self,
        job: &ShardId,
        folder: &Folder,
        observer: &mut dyn FnMut(&Event),
    ) -> Result<()> {
        let Some(timeout) = self.planned.timeout else {
            return self.shard(job, folder, observer).await;
        };
        let elapsed = self.options.job_began.and_then(|began| began.elapsed().ok());
        let limit = job_limit::time_left(timeout.0, elapsed.unwrap_or_default());
        let job_ends = Instant::now().checked_add(limit);
        let reason = format!("out of time within the job's `timeout` of {timeout}");
        let shard =
            async |stop: &Stop| Run { stop, job_ends, ..*self }.shard(job, folder, observer).await;
        self.stop.within(limit, reason, shard).await
    }

    async fn shard(
        &self,
        job: &ShardId,
        folder: &Folder,
        observer: &mut dyn FnMut(&Event),
    ) -> Result<()> {
        let runner = &self.planned.runner;
        let variables = Variables::new(&self.options.config_dir);
        let machine =
            self.stop.unless_requested(Machine::inspect(runner, &variables)).await.transpose()?;
        let shortfall = machine.as_ref().and_then(Machine::shortfall);
        // Resolved before the folder is replaced, so that bad input costs no earlier results.
        let mut preparation = None;
        if let (Some(machine), None) = (&machine, &shortfall) {
            preparation = Some(Preparation::begin(self.planned, machine)?);
        }
        let layered = preparation.iter().flat_map(Preparation::variables);
        let secrets = Secrets::among(Secrets::inherited().chain(layered).chain(runner.env.clone()));

        self.outdated.iter().try_for_each(Folder::clear)?;
        let devices = machine.as_ref().map(Machine::devices).unwrap_or_default();
        let mut header = self.header(job);
        let mut why_whole = None;
        if let Some(results) = &self.options.second_attempt_at {
            why_whole = second_attempt::take_over(
                results,
                self.plan,
                self.planned,
                &header,
                &devices,
                folder,
            )?
            .err();
            header.is_a_second_attempt = why_whole.is_none();
        }
        let keeps_results = self.options.resume || header.is_a_second_attempt;
        let earlier = folder.prepare(self.plan, &header, keeps_results)?;
        let mut recorder = Recorder::begin(folder, header, earlier, secrets, observer)?;
        recorder.record(Event::Machine { devices, host: host_name() })?;
        if let Some(why) = why_whole {
            recorder.note(&format!("the whole shard runs again, as {why}"))?;
        }
        let mut completion = Completion::Whole;
        if let Some(shortfall) = shortfall {
            recorder.trouble(TroubleKind::Machine, None, &shortfall)?;
        } else if let (Some(machine), Some(preparation)) = (&machine, preparation) {
            completion = self.suites(job, preparation, machine, folder, &mut recorder).await?;
        } else {
            completion = Completion::Stopped;
        }
        let stopped = if completion == Completion::Stopped { self.stop.reason() } else { None };
        let at_s = recorder.time_of(Instant::now()).as_secs_f64();
        recorder.record(Event::Finished { stopped, at_s })
    }

    fn header(&self, job: &ShardId) -> Header {
        let mut flags = Vec::new();
        if self.options.isolate {
            flags.push("--isolate".to_owned());
        }
        if self.options.retries > 0 {
            flags.push(format!("--retries {}", self.options.retries));
        }
        Header {
            flags,
            is_a_second_attempt: false,
            format: FORMAT,
            plan: self.plan.id.clone(),
            id: job.clone(),
            attempt: self.options.attempt.unwrap_or(1),
            time: stored::timestamp(SystemTime::now()),
        }
    }

    async fn suites(
        &self,
        job: &ShardId,
        preparation: Preparation<'_>,
        machine: &Machine,
        folder: &Folder,
        recorder: &mut Recorder<'_>,
    ) -> Result<Completion> {
        let scratch = match process::scratch_folder() {
            Ok(scratch) => scratch,
            Err(error) => {
                recorder.trouble(TroubleKind::Machine, None, &error.to_string())?;
                return Ok(Completion::Whole);
            }
        };
        let folder = &*folder.path;
        let scratch = scratch.path();
        let folders = Folders { shard: folder, scratch };
        let Some(suites) = preparation.finish(folders, self.stop, recorder).await? else {
            return Ok(Completion::Stopped);
        };
        let runner = &self.planned.runner;
        let devices = &machine.devices();
        let secrets = &recorder.secrets.clone();
        let names = &NameMask::new(secrets, self.plan);
        let site = Site { runner, machine, devices, folder, scratch, secrets, names };

        let FirstLook { working, doubted } = probe::before_tests(site, self.stop, recorder).await?;
        let all_listed = self.list_all(&suites, &working, site);
        let Some(asked) = self.stop.unless_requested(all_listed).await else {
            return Ok(Completion::Stopped);
        };
        let binaries = asked.iter().flat_map(|asked| &asked.answers).flatten();
        let secrets = &secrets.and(binaries.flat_map(|binary| binary.framework.variables()));
        recorder.secrets = secrets.clone();
        let site = Site { secrets, names: &NameMask::new(secrets, self.plan), ..site };
        self.tests(job, asked, doubted, site, recorder).await
    }

    async fn tests(
        &self,
        job: &ShardId,
        asked: Vec<AskedSuite<'_>>,
        doubted: HashMap<usize, String>,
        site: Site<'_>,
        recorder: &mut Recorder<'_>,
    ) -> Result<Completion> {
        let cards = Cards { count: most_devices(recorder.backlog()), ..Cards::of(site.devices) };
        let suites = Vec::from_iter(asked.iter().map(|asked| asked.suite));
        let Assembly { mut workload, fully_listed } =
            assemble(self, job.shard.index, asked, &cards, site, recorder)?;

        let Some(digests) = self.stop.unless_requested(build::digests(&workload)).await else {
            return Ok(Completion::Stopped);
        };
        // Each attempt of a workflow may build anew, and its plan is tied to the commit.
        let is_of_the_same_commit =
            self.options.second_attempt_at.is_some() && self.options.attempt.is_some();
        if let Some(file) = build::first_change(&digests, recorder.backlog())
            && !is_of_the_same_commit
        {
            recorder.trouble(TroubleKind::Binary, None, &has_changed(file))?;
            return Ok(Completion::Whole);
        }
        recorder.record(Event::Built(digests))?;

        let left_out = workload.isolate_new_tests(self.options.blame_time);
        if left_out > 0 {
            let tests = counted(left_out, "new test");
            recorder.note(&format!("{tests} shared a process, for lack of --blame-time"))?;
        }
        let limits = self.limits(site, &workload, recorder);
        recorder.record(Event::Scheduled { tests: workload.count(), workers: limits.workers })?;
        let health = Health::new(site.devices, site.machine.can_probe());
        let schedule = Schedule::new(workload.agenda(site, limits), health, limits);
        let foreground = self.options.foreground;
        if let Some(foreground) = foreground {
            foreground.choose(&workload)?;
        }
        let executor = Executor { workload: &workload, site, stop: self.stop, foreground };
        let mut dispatcher = Dispatcher::new(executor, schedule, recorder);
        dispatcher.doubted = doubted;
        dispatcher.job_ends = self.job_ends;
        let kept =
            (0..workload.count()).filter_map(|test| dispatcher.schedule.status(test)).count();
        if self.options.second_attempt_at.is_some() && kept > 0 {
            let tests = counted(workload.count(), "test");
            dispatcher
                .recorder
                .note(&format!("this attempt kept the results of {kept} of {tests}"))?;
        }
        dispatcher.run(self.options.max_failures).await?;

        let mut timings = Progress::Finished;
        let mut blame_time = self.options.blame_time;
        if dispatcher.schedule.is_done() {
            for (suite, assignment) in &fully_listed {
                unmeasured::record(&mut dispatcher, suite, assignment)?;
            }
            timings = remeasure::run(&mut dispatcher, self.history).await?;
            let began = Instant::now();
            blame::run(&mut dispatcher, blame_time).await?;
            blame_time = blame_time.saturating_sub(began.elapsed());
            // What these two have added to the journal may call for a probe or a retry.
            dispatcher.run(self.options.max_failures).await?;
        }
        let is_whole = dispatcher.schedule.is_done() && timings == Progress::Finished;
        // Last, so that none of the shard's tests can suffer for what it does to a GPU.
        let has_time = (is_whole || dispatcher.has_enough_failures) && !blame_time.is_zero();
        if has_time && self.plan.policy().failures_gate {
            backtrace::run(&mut dispatcher, blame_time).await?;
        }
        cleanup::run_overdue(&mut dispatcher).await?;
        if !is_whole && self.stop.reason().is_some() {
            return Ok(Completion::Stopped);
        }
        for suite in suites {
            let name = &*suite.resolved.plan.name;
            if let Some(why) = dispatcher.why_not_on_the_gpu(name) {
                dispatcher.recorder.trouble(TroubleKind::Driver, Some(name), &why)?;
            }
        }
        if let Some(fault) = machines_fault(&dispatcher, &timings) {
            dispatcher.recorder.trouble(TroubleKind::Machine, None, &fault)?;
        }
        Ok(Completion::Whole)
    }

    /// Some binaries need a GPU even to list, so they are shown those that work.
    async fn list_all<'s>(
        &self,
        suites: &'s [PreparedSuite<'s>],
        working: &[usize],
        site: Site<'_>,
    ) -> Vec<AskedSuite<'s>> {
        let workers = Workers::new(self.options.jobs, site);
        let turns = Turns::new(site.scratch.join("listing"), workers.usual());
        let list = async |suite: &PreparedSuite<'_>| {
            if let Some(message) = suite.obstacle() {
                return vec![Err(Unlistable { message, is_the_machines_fault: true })];
            }
            if self.options.foreground.is_none()
                && let Some(message) = suite.fault_of_its_wrapper().await
            {
                return vec![Err(message.into())];
            }
            let pin = |command, sight| suite.pin_for_listing(command, sight, working, site);
            suite.resolved.list(self.plan, &turns, pin).await
        };
        let ask = async |suite| AskedSuite { suite, answers: list(suite).await };
        join_all(suites.iter().map(ask)).await
    }

    fn limits(&self, site: Site, workload: &Workload, recorder: &Recorder) -> Limits {
        let workers = Workers::new(self.options.jobs, site);
        Limits {
            workers: workers.needed_for(workload),
            spare_workers: workers.spares_for(workload),
            retries: self.options.retries,
            passes_needed: self.plan.policy().passes_needed,
            repeats: self.plan.policy().repeats,
            // Copies of a test may share its files, so it takes the user's word.
            overlaps_repeats: self.plan.policy().repeats.is_some()
                && self.options.jobs.is_some_and(|jobs| jobs > 1),
            counts_failures: self.options.max_failures.is_some(),
            deadline: self.stop.deadline().map(|deadline| recorder.time_of(deadline)),
        }
    }
}

/// As Actions calls it, since a container's own name says nothing.
fn host_name() -> String {
    let own = |_| gethostname::gethostname().to_string_lossy().into_owned();
    std::env::var("RUNNER_NAME").unwrap_or_else(own)
}

fn most_devices(events: &[Event]) -> Option<usize> {
    let count = |event: &Event| match event {
        Event::Machine { devices, .. } => Some(Device::count_for_a_test(devices)),
        _ => None,
    };
    events.iter().filter_map(count).max()
}
