//! Running one shard: check the machine, list the binaries, run the tests, then look into what
//! was strange. All that is learnt goes into the journal, and nothing is judged here.

mod blame;
mod dispatch;
mod executor;
mod faults;
mod folder;
mod profiling;
mod record;
mod remeasure;
mod schedule;
mod stop;
mod suite;
mod watch;
mod workload;

use std::path::PathBuf;
use std::time::Duration;

pub use stop::Stop;
pub use suite::Suite;

use self::executor::Executor;
use self::folder::Folder;
use self::record::Recorder;
use self::schedule::Schedule;
use self::workload::Workload;
use crate::device::Machine;
use crate::error::{Error, Result};
use crate::input::Variables;
use crate::journal::{Event, TroubleKind};
use crate::model::{Device, History};
use crate::plan::{Plan, Roster, RunnerPlan, ShardPlan};
use crate::process::{self, Secrets};

#[derive(Debug)]
pub struct Options {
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
}

pub struct Run<'a> {
    pub plan: &'a Plan,
    pub runner: &'a RunnerPlan,
    pub history: &'a History,
    pub options: &'a Options,
    pub stop: &'a Stop,
}

impl Run<'_> {
    /// Runs a shard, showing each event to `observer`, and returns the journal's path.
    pub async fn shard(
        &self,
        shard: &ShardPlan,
        observer: &mut dyn FnMut(&Event),
    ) -> Result<PathBuf> {
        let runner = &self.runner.runner;
        let variables = Variables::new(&self.options.config_dir);
        let inspect = Machine::inspect(runner, &variables);
        let machine = self.stop.unless_requested(inspect).await.transpose()?;
        let devices = machine.as_ref().map(Machine::devices).unwrap_or_default();
        let shortfall = machine.as_ref().and_then(Machine::shortfall);
        // Resolved before the folder is replaced, so that bad input costs no earlier results.
        let plans = self.runner.suites.iter().filter(|_| machine.is_some() && shortfall.is_none());
        let suites = plans.map(|plan| Suite::resolve(plan, runner, &devices, variables.clone()));
        let suites: Vec<Suite> = suites.collect::<Result<_>>()?;
        let layered = suites.iter().flat_map(|suite| suite.variables.layered().clone());
        let secrets = Secrets::among(Secrets::inherited().chain(layered).chain(runner.env.clone()));

        let folder = Folder::prepare(self.plan, shard, self.options)?;
        let mut recorder = Recorder::begin(&folder, &secrets, observer)?;
        recorder.record(Event::Machine { devices: devices.clone() })?;
        let stopped = match (machine, shortfall) {
            (Some(machine), None) => {
                let site = Site {
                    folder: &folder,
                    machine: &machine,
                    devices: &devices,
                    secrets: &secrets,
                };
                let outcome = self.tests(shard, &suites, site, &mut recorder).await;
                process::kill_strays();
                outcome?
            }
            (_, Some(shortfall)) => {
                recorder.trouble(TroubleKind::Machine, None, shortfall)?;
                None
            }
            (None, None) => self.stop.reason(),
        };
        recorder.record(Event::Finished { stopped })?;
        Ok(folder.journal())
    }

    /// Returns why it stopped, if tests were left.
    async fn tests(
        &self,
        shard: &ShardPlan,
        suites: &[Suite<'_>],
        site: Site<'_>,
        recorder: &mut Recorder<'_>,
    ) -> Result<Option<String>> {
        let scratch = scratch()?;
        let runner = &self.runner.runner;
        let cards = Device::cards(site.devices);
        let mut workload = Workload::default();
        for suite in suites {
            let name = Some(suite.plan.name.as_str());
            if let Some(missing) = suite.missing_profiler() {
                recorder.trouble(TroubleKind::Profile, name, missing)?;
            }
            let roster = Roster::new(self.plan, runner, suite.plan);
            let listing = suite
                .list(scratch.path(), |it| site.machine.pin(it, &Vec::from_iter(site.devices)));
            let Some(binaries) = self.stop.unless_requested(listing).await else {
                return Ok(self.stop.reason());
            };
            for binary in binaries {
                match binary {
                    Ok(binary) if site.folder.was_listed_otherwise(&binary.listing) => {
                        let message = format!(
                            "{} has changed since the results that are being resumed; run without --resume",
                            binary.listing.binary
                        );
                        recorder.trouble(TroubleKind::Binary, name, message)?;
                    }
                    Ok(binary) => {
                        if binary.listing.tests.is_empty() {
                            recorder.record(Event::Note(format!(
                                "{} lists no test",
                                binary.listing.binary
                            )))?;
                        }
                        recorder.record(Event::Listed(binary.listing.clone()))?;
                        workload.add(suite, binary, &roster, shard.shard.index, &cards);
                    }
                    Err(message) => recorder.trouble(TroubleKind::Binary, name, message)?,
                }
            }
        }
        workload.adjust(self, site.folder.earlier.as_ref());

        let per_gpu = if site.devices.is_empty() { 1 } else { runner.jobs_per_gpu as usize };
        let workers = self.options.jobs.unwrap_or(site.devices.len().max(1) * per_gpu);
        let (retries, repeats) = (self.options.retries, self.plan.audit.unwrap_or(1));
        let mut schedule =
            Schedule::new(&workload.tests, site.devices.len(), workers, retries, repeats);
        recorder.record(Event::Scheduled { tests: workload.tests.len(), workers })?;
        let executor = Executor::new(&workload, site, scratch.path(), self.stop);
        let measured =
            dispatch::run(&executor, &mut schedule, recorder, self.options.max_failures).await?;

        if !schedule.has_devices() {
            let message = "no working device is left; the machine is at fault, not the tests";
            recorder.trouble(TroubleKind::Machine, None, message.to_owned())?;
        } else if schedule.is_done() {
            let (left, declared) = (schedule.healthy().count(), runner.gpus as usize);
            if left < declared && schedule.has_skips() {
                let message = format!(
                    "tests skipped with only {left} of the runner's {declared} GPUs left working"
                );
                recorder.trouble(TroubleKind::Machine, None, message)?;
            }
            remeasure::run(&executor, &schedule, recorder, self, &measured).await?;
            blame::run(&executor, &schedule, recorder, self.options.blame_time).await?;
        }
        Ok(self.stop.reason().filter(|_| !schedule.is_done()))
    }
}

/// A temporary folder, removed when it is dropped.
pub fn scratch() -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("wavegate-").tempdir();
    folder.map_err(|cause| Error::writing(&std::env::temp_dir(), cause))
}

/// Where a shard's processes run, and where their output goes.
#[derive(Clone, Copy)]
struct Site<'a> {
    folder: &'a Folder,
    machine: &'a Machine,
    devices: &'a [Device],
    secrets: &'a Secrets,
}
