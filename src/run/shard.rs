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
use super::prepare::preparation::Preparation;
use super::prepare::setup::Folders;
use super::prepare::suite::PreparedSuite;
use super::probe::{self, FirstLook};
use super::record::Recorder;
use super::second_attempt;
use super::site::Site;
use super::stop::Stop;
use super::work::build;
use super::work::workload::{Assignment, Workload};
use crate::device::Machine;
use crate::error::Result;
use crate::input::{Variables, stored};
use crate::inventory::{Binary, NameMask, Turns, Unlistable};
use crate::journal::{Event, Header, TroubleKind};
use crate::model::{Cards, Device, FORMAT, History, Listing, ShardId, Share, Status, counted};
use crate::plan::{JobPlan, Plan};
use crate::process::{self, Secrets};
use crate::resolve::Roster;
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
        let Some(all_answers) = self.stop.unless_requested(all_listed).await else {
            return Ok(Completion::Stopped);
        };
        let binaries = all_answers.iter().flatten().flatten();
        let secrets = &secrets.and(binaries.flat_map(|binary| binary.framework.variables()));
        recorder.secrets = secrets.clone();
        let site = Site { secrets, names: &NameMask::new(secrets, self.plan), ..site };
        self.tests(job, &suites, all_answers, doubted, site, recorder).await
    }

    async fn tests(
        &self,
        job: &ShardId,
        suites: &[PreparedSuite<'_>],
        all_answers: Vec<Vec<Result<Binary, Unlistable>>>,
        doubted: HashMap<usize, String>,
        site: Site<'_>,
        recorder: &mut Recorder<'_>,
    ) -> Result<Completion> {
        let cards = Cards { count: most_devices(recorder.backlog()), ..Cards::of(site.devices) };
        let mut workload = Workload::new();
        let mut fully_listed = Vec::new();
        for (suite, answers) in suites.iter().zip(all_answers) {
            let asked = answers.len();
            let binaries = record_listings(suite, answers, recorder)?;
            let listings = Vec::from_iter(binaries.iter().map(|binary| binary.listing.clone()));
            let assignment = Assignment {
                roster: Roster::new(self.plan, self.planned, suite.resolved.plan, &listings),
                shard: job.shard.index,
                cards: &cards,
                devices: site.devices.len(),
                default_share: self.default_share(site),
                history: self.history,
                isolate: self.options.isolate,
                shares_nothing: !self.plan.policy().shares_processes,
            };
            let mut cases = Vec::new();
            for of_binary in listings.chunk_by(|a, b| a.binary == b.binary) {
                let (resolved, own) =
                    assignment.roster.resolve(&cards, of_binary, assignment.shard);
                recorder.record(Event::Resolved(resolved.into()))?;
                cases.push(own);
            }
            let turned_off = assignment.roster.turned_off(&cards, assignment.shard);
            if !turned_off.entries.is_empty() {
                recorder.record(Event::TurnedOff(turned_off))?;
            }
            let first_test = workload.count();
            workload.add(suite, binaries, cases, &assignment);
            if let Some(missing) = suite.missing_profiler()
                && (first_test..workload.count()).any(|test| workload.profiling(test).is_some())
            {
                recorder.trouble(
                    TroubleKind::Profile,
                    Some(&suite.resolved.plan.name),
                    &missing,
                )?;
            }
            if listings.len() == asked {
                fully_listed.push((suite, assignment));
            }
        }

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

    /// For each suite. Some binaries need a GPU even to list, so they are shown those that work.
    async fn list_all(
        &self,
        suites: &[PreparedSuite<'_>],
        working: &[usize],
        site: Site<'_>,
    ) -> Vec<Vec<Result<Binary, Unlistable>>> {
        let turns = Turns::new(site.scratch.join("listing"), self.workers(site));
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
        join_all(suites.iter().map(list)).await
    }

    fn workers(&self, site: Site) -> usize {
        self.options.jobs.unwrap_or(site.runner.workers(site.devices.len()))
    }

    /// `--jobs` beyond one for each GPU asks for sharing, as `jobs-per-gpu` does.
    fn default_share(&self, site: Site) -> Share {
        let most = self.workers(site).max(site.runner.workers(site.devices.len()));
        let per_gpu = most.div_ceil(site.devices.len().max(1));
        Share::of(1, per_gpu.try_into().unwrap_or(u32::MAX))
    }

    fn limits(&self, site: Site, workload: &Workload, recorder: &Recorder) -> Limits {
        let by_shares = site.devices.len().max(1) * workload.smallest_share().per_gpu();
        let workers = self.options.jobs.unwrap_or(by_shares.max(self.workers(site)));
        // `--jobs` counts every test.
        let has_spares = self.options.jobs.is_none() && workload.has_tests_without_gpus();
        Limits {
            workers,
            spare_workers: if has_spares { self.workers(site) } else { 0 },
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

/// Returns the binaries whose tests can be run.
fn record_listings(
    suite: &PreparedSuite,
    answers: Vec<Result<Binary, Unlistable>>,
    recorder: &mut Recorder,
) -> Result<Vec<Binary>> {
    let name = Some(suite.resolved.plan.name.as_str());
    let mut binaries = Vec::new();
    for answer in answers {
        match answer {
            Err(Unlistable { message, is_the_machines_fault }) => {
                let kind =
                    if is_the_machines_fault { TroubleKind::Machine } else { TroubleKind::Binary };
                recorder.trouble(kind, name, &message)?;
            }
            Ok(binary) if was_listed_otherwise(&binary.listing, recorder.backlog()) => {
                recorder.trouble(
                    TroubleKind::Binary,
                    name,
                    &has_changed(&binary.listing.binary),
                )?;
            }
            Ok(binary) => {
                recorder.record(Event::Listed(binary.listing.clone()))?;
                binaries.push(binary);
            }
        }
    }
    for Binary { listing, notes, .. } in &binaries {
        for note in notes {
            recorder.note(&format!("{}: {note}", listing.binary))?;
        }
        if listing.tests.is_empty()
            && !binaries.iter().any(|other| other.listing.is_inside(listing))
        {
            recorder.note(&format!("{} lists no test", listing.binary))?;
        }
    }
    Ok(binaries)
}

fn has_changed(what: &str) -> String {
    format!(
        "{what} has changed since the results that are being kept; run without --resume or --failed"
    )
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

/// Whether the journal has other tests for this binary, and so is of another build.
fn was_listed_otherwise(now: &Listing, events: &[Event]) -> bool {
    events.iter().any(|event| match event {
        Event::Listed(before) if before.is_counterpart_of(now) => {
            !before.tests.iter().map(|test| &test.name).eq(now.tests.iter().map(|test| &test.name))
        }
        _ => false,
    })
}

/// Why a shard that was not stopped has fallen short.
fn machines_fault(dispatcher: &Dispatcher, timings: &Progress) -> Option<String> {
    let schedule = &dispatcher.schedule;
    let executor = dispatcher.executor;
    let working = schedule.health().working().count();
    let declared = executor.site.runner.gpus as usize;
    let has_skips =
        (0..executor.workload.count()).any(|test| schedule.status(test) == Some(Status::Skipped));
    if dispatcher.is_exhausted {
        // That has been said.
        None
    } else if !schedule.is_done() && working == 0 {
        Some("no working device is left; the machine is at fault, not the tests".to_owned())
    } else if let Some(test) = schedule.withheld().next() {
        let test = executor.workload.key(test).title();
        Some(format!(
            "a device was sick after each of two skips of {test}, so it was not run again"
        ))
    } else if !schedule.is_done() && working < schedule.health().count() {
        let tests = counted(schedule.unsettled(), "test");
        Some(format!(
            "{tests} could not run without a GPU that was retired; the machine is at fault"
        ))
    } else if *timings == Progress::CutShort {
        Some("no device was left on which to measure a suspected slowdown again".to_owned())
    } else if has_skips && working < declared {
        Some(format!(
            "tests skipped with only {working} of the runner's {declared} GPUs left working"
        ))
    } else if let Some(test) = schedule.skip_that_lost_its_chance() {
        let test = executor.workload.key(test).title();
        Some(format!(
            "{test} skipped with one GPU, and the others were lost before it could have them"
        ))
    } else {
        None
    }
}
