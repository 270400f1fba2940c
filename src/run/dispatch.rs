//! The loop that owns the schedule and the journal. Executors only run processes and send word.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::future::Either::{Left, Right};
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;

use super::execute::executor::Executor;
use super::execute::leftovers::Leftovers;
use super::execute::report::{self, Delay, Mishap, News, Observed, Report};
use super::execute::runtimes;
use super::investigate::backtrace::Crashes;
use super::investigate::timings::Timings;
use super::probe;
use super::record::Recorder;
use crate::device::Condition;
use crate::error::Result;
use crate::framework::Mode;
use crate::journal::attempts::Tried;
use crate::journal::{
    Attempt, BadExit, Doubt, Ending, Event, ProcessEnd, Runtime, StillRunning, TroubleKind,
    Unreported, Void,
};
use crate::model::{Outcome, Share, TestKey, Time, counted};
use crate::process;
use crate::schedule::{Batch, Probe, Schedule, Task, TestId};

pub struct Dispatcher<'a, 'r> {
    pub executor: Executor<'a>,
    pub schedule: Schedule<'a>,
    pub timings: Timings,
    pub crashes: Crashes,
    pub recorder: &'a mut Recorder<'r>,
    /// The machine has run out of something, so nothing more is started.
    pub is_exhausted: bool,
    /// The run has been stopped by `--max-failures`, and for nothing else.
    pub has_enough_failures: bool,
    /// By device, the complaint of one that was sick before the first test and has yet to be waited for.
    pub doubted: HashMap<usize, String>,
    /// When its job's `timeout` will stop the shard.
    pub job_ends: Option<Instant>,
    leftovers: Leftovers,
    told_runtimes: HashSet<Runtime>,
}

/// Where and how an attempt was made.
#[derive(Clone)]
pub struct Setting {
    pub process: u32,
    worker: usize,
    pub devices: Arc<Vec<String>>,
    share: Share,
    alone: bool,
    crowded: bool,
    is_a_retry: bool,
}

enum Message {
    /// With some test of the batch.
    News(Setting, TestId, Box<News>),
    Finished(Batch, Box<Report>),
    /// Without a condition if the run was stopped first.
    Probed(Probe, Option<Condition>),
}

impl<'a, 'r> Dispatcher<'a, 'r> {
    /// Brings the schedule up to date with the journal.
    pub fn new(
        executor: Executor<'a>,
        schedule: Schedule<'a>,
        recorder: &'a mut Recorder<'r>,
    ) -> Self {
        let backlog = recorder.take_backlog();
        let mut dispatcher = Self {
            executor,
            schedule,
            timings: Timings::default(),
            crashes: Crashes::default(),
            recorder,
            is_exhausted: false,
            has_enough_failures: false,
            doubted: HashMap::new(),
            job_ends: None,
            leftovers: Leftovers::default(),
            told_runtimes: HashSet::new(),
        };
        for event in &backlog {
            dispatcher.learn(event);
        }
        dispatcher
    }

    /// Until nothing is running, and nothing more can or may start.
    pub async fn run(&mut self, max_failures: Option<usize>) -> Result<()> {
        let executor = self.executor;
        let stop = self.executor.stop;
        let (sender, mut messages) = unbounded_channel();
        let enough = &CancellationToken::new();
        let mut running = FuturesUnordered::new();
        let mut unfinished = 0;
        loop {
            if unfinished == 0
                && !executor.workload.may_have_servers()
                && let Some(note) = self.leftovers.after_a_sweep(&process::kill_strays())
            {
                self.recorder.note(&note)?;
            }
            if let Some(most) = max_failures.filter(|&most| self.schedule.failures() >= most) {
                self.has_enough_failures |= stop.reason().is_none();
                stop.request(format!("stopped after {}", counted(most, "failure")));
            }
            self.stop_if_too_slow()?;
            while stop.reason().is_none()
                && !self.is_exhausted
                && let Some(task) = self.schedule.next(self.recorder.time_of(Instant::now()))
            {
                match task {
                    Task::Batch(batch) => running.push(Left(run_batch(executor, batch, &sender))),
                    Task::Probe(probe) => {
                        let complaint = self.doubted.remove(&probe.device);
                        running.push(Right(run_probe(executor, probe, complaint, enough, &sender)));
                    }
                    Task::Examine(flake) => {
                        self.examine(&flake).await?;
                        continue;
                    }
                }
                unfinished += 1;
            }
            if unfinished == 0 {
                return Ok(());
            }
            if self.schedule.waits_at_most_for_unused_devices() && self.schedule.is_done() {
                enough.cancel();
            }
            let message = loop {
                tokio::select! {
                    biased;
                    Some(message) = messages.recv() => break message,
                    Some(()) = running.next() => {}
                }
            };
            if !matches!(message, Message::News(..)) {
                unfinished -= 1;
            }
            self.receive(message)?;
            self.recorder.flush()?;
        }
    }

    /// The sooner it gives up, the sooner a retry can go elsewhere.
    fn stop_if_too_slow(&mut self) -> Result<()> {
        let stop = self.executor.stop;
        let Some(job_ends) = self.job_ends.filter(|_| stop.reason().is_none()) else {
            return Ok(());
        };
        let time_left = job_ends.saturating_duration_since(Instant::now());
        let Some(factor) = self.schedule.hopeless_slowness(time_left) else { return Ok(()) };
        stop.request("stopped, as the machine is too slow".to_owned());
        let message = format!(
            "tests take {factor:.1} times as long as usual, so the rest cannot end within the job's \
             `timeout`; the machine is at fault, unless this change slows every test"
        );
        self.recorder.trouble(TroubleKind::Machine, None, &message)
    }

    /// Whatever goes into the journal goes into the schedule.
    pub fn record(&mut self, event: &Event) -> Result<()> {
        self.learn(event);
        self.recorder.buffer(event)
    }

    pub fn record_attempt(&mut self, setting: &Setting, observed: Observed) -> Result<()> {
        let seconds = |duration: Duration| duration.as_micros() as f64 / 1e6;
        let key = self.executor.workload.key(observed.test);
        let has_detail = !observed.detail.is_empty();
        let is_shared_by_us =
            self.executor.workload.binary(observed.test).framework.is_shared_by_us();
        let mut attempt = Attempt {
            suite: key.suite.into(),
            binary: key.binary.into(),
            name: key.name.into(),
            variant: key.variant.map(Into::into),
            outcome: observed.outcome,
            at_s: seconds(self.recorder.time_of(observed.began)),
            duration_s: seconds(observed.duration),
            startup_s: observed.startup.map(|time| time.as_secs_f32()),
            process: setting.process,
            worker: setting.worker as u32,
            devices: setting.devices.clone(),
            share: setting.share,
            by_its_slots: self.executor.workload.demands(observed.test).takes_gpus_by_spec(),
            alone: setting.alone,
            crowded: setting.crowded,
            retry: setting.is_a_retry,
            skipped_after_a_run: observed.outcome == Outcome::Skipped
                && observed.follows_a_run
                && is_shared_by_us,
            had_fewer_gpus: false,
            detail: has_detail.then(|| observed.detail.into()),
            profile: observed.profile,
        };
        attempt.had_fewer_gpus = Tried::of(&attempt).has_a_skip()
            && self.schedule.could_have_more_gpus(observed.test, setting.devices.len());
        self.record(&Event::Attempt(attempt))
    }

    /// Why a suite's results say nothing of the runner's GPUs, if its libraries show that.
    pub fn why_not_on_the_gpu(&self, suite: &str) -> Option<String> {
        let Executor { workload, site, .. } = self.executor;
        if site.devices.is_empty() || !workload.has_tests_with_gpus(suite) {
            return None;
        }
        let own = self.told_runtimes.iter().filter(|runtime| runtime.suite == suite);
        let driver = runtimes::only_for_the_cpu(own.map(|runtime| &*runtime.library))?;
        Some(format!(
            "its tests loaded {driver} and no GPU's driver, so their kernels ran on the CPU; \
         install the vendor's OpenCL driver, or give the suite `needs: [{{ gpus: 0 }}]`"
        ))
    }

    fn learn(&mut self, event: &Event) {
        if let Event::Loaded(runtime) = event {
            self.told_runtimes.insert(runtime.clone());
        }
        self.schedule.learn(event);
        self.crashes.learn(event, &self.schedule);
        self.timings.learn(event, &self.schedule, self.executor.site.devices);
    }

    fn receive(&mut self, message: Message) -> Result<()> {
        match message {
            Message::News(mut setting, test, news) => {
                setting.crowded = self.schedule.is_crowded(setting.worker);
                for observed in news.results {
                    self.record_attempt(&setting, observed)?;
                }
                if let Some(delay) = news.delay {
                    self.record_delay(test, &delay)?;
                }
                if let Some(detail) = news.failure_outside {
                    self.record_bad_exit(
                        setting.process,
                        test,
                        report::BadExit { detail, after: None },
                    )?;
                }
            }
            Message::Finished(batch, report) => self.finish(&batch, *report)?,
            Message::Probed(probe, Some(condition)) => {
                let health = self.schedule.health();
                let site = self.executor.site;
                // A process that would not die may have had it retired meanwhile.
                if health.working().any(|device| device == probe.device) {
                    let running = self.schedule.processes_on(probe.device);
                    for event in probe::events(probe, condition, health, &running, site) {
                        self.record(&event)?;
                    }
                }
            }
            Message::Probed(_, None) => {}
        }
        Ok(())
    }

    fn finish(&mut self, batch: &Batch, report: Report) -> Result<()> {
        let Report {
            last,
            ending,
            bad_exit,
            hid_a_skip,
            was_cheaper_alone,
            unclear,
            mishap,
            left_behind,
            runtimes,
        } = report;
        let setting = Setting {
            crowded: self.schedule.is_crowded(batch.worker),
            ..Setting::of(batch, self.executor)
        };
        let Executor { workload, site, .. } = self.executor;
        if let Some(supply) = workload.demands(batch.tests[0]).generates {
            for position in workload.specs().from(&supply) {
                self.schedule.replace_spec(position, workload.specs().spec(position, site));
            }
        }
        // First, so that a journal that is cut here cannot have the end without what went wrong.
        if let Some(bad_exit) = bad_exit {
            self.record_bad_exit(batch.process, batch.tests[0], bad_exit)?;
        }
        if let Some(Mishap::Profile(gap)) = &mishap {
            let suite = self.executor.workload.key(batch.tests[0]).suite;
            self.recorder.trouble(TroubleKind::Profile, Some(suite), gap)?;
        }
        if let Some(last) = last {
            self.record_attempt(&setting, last)?;
        }
        if batch.mode == Mode::Shared {
            let test = batch.tests[0];
            let ended_early = ending == Ending::Early;
            for (holds, why) in [
                (hid_a_skip, Doubt::HiddenSkip),
                (ended_early && workload.may_lose_a_printed_skip(test), Doubt::LostOutput),
                (ended_early && workload.suite(test).wrapper().is_some(), Doubt::UnheardWrapper),
            ] {
                if holds {
                    self.record(&Event::Void(Void { processes: vec![batch.process], why }))?;
                }
            }
            let devices = setting.devices.to_vec();
            self.record(&Event::Ended(ProcessEnd { process: batch.process, devices, ending }))?;
        }
        if let Some(mishap) = mishap {
            self.record_mishap(batch, mishap)?;
        }
        self.schedule.finish(batch, &unclear);
        if was_cheaper_alone {
            self.schedule.put_off_sharing(batch);
        }
        if let Some(note) = self.leftovers.after(batch, &left_behind, workload) {
            self.recorder.note(&note)?;
        }
        for library in runtimes {
            let runtime = Runtime { suite: workload.key(batch.tests[0]).suite.to_owned(), library };
            if !self.told_runtimes.contains(&runtime) {
                self.record(&Event::Loaded(runtime))?;
            }
        }
        Ok(())
    }

    /// `test` is any of the process's.
    fn record_delay(&mut self, test: TestId, delay: &Delay) -> Result<()> {
        let key = self.executor.workload.key(delay.test.unwrap_or(test));
        self.record(&Event::StillRunning(StillRunning {
            suite: key.suite.to_owned(),
            what: if delay.test.is_some() { key.title() } else { key.binary.to_owned() },
            elapsed: Time(delay.elapsed),
            limit: Time(delay.limit),
        }))
    }

    /// `test` is any of the process's.
    fn record_bad_exit(
        &mut self,
        process: u32,
        test: TestId,
        bad_exit: report::BadExit,
    ) -> Result<()> {
        let workload = self.executor.workload;
        let key = workload.key(test);
        let mut detail = bad_exit.detail;
        let binary = key.binary;
        let how = detail.message.take().unwrap_or_default();
        detail.message = Some(match bad_exit.after {
            Some(test) => format!("{binary} {how} after {} ended", workload.key(test).title()),
            None => format!("in {binary}, {how}"),
        });
        let suite = key.suite.to_owned();
        let binary = binary.to_owned();
        let bad_exit = BadExit { suite, binary, process, always: false, detail };
        self.record(&Event::BadExit(bad_exit.into()))
    }

    pub fn record_mishap(&mut self, batch: &Batch, mishap: Mishap) -> Result<()> {
        match mishap {
            Mishap::Stuck => {
                for &device in &batch.devices {
                    let health = self.schedule.health();
                    let running = self.schedule.processes_on(device);
                    if health.working().any(|working| working == device) {
                        let reason = "a process on it could not be killed".to_owned();
                        let site = self.executor.site;
                        for event in probe::retirement(device, reason, health, &running, site) {
                            self.record(&event)?;
                        }
                    }
                }
            }
            Mishap::Exhaustion(cause) if !self.is_exhausted => {
                self.is_exhausted = true;
                let message = format!(
                    "the machine ran short ({cause}); it is at fault, not the tests. \
                     Free some temporary space, raise its limits, or use fewer --jobs"
                );
                self.recorder.trouble(TroubleKind::Machine, None, &message)?;
            }
            Mishap::DiedWithNoTestToBlame(how) => {
                let TestKey { suite, binary, .. } =
                    self.executor.workload.key(batch.tests[0]).owned();
                self.record(&Event::Unreported(Unreported {
                    suite,
                    binary,
                    process: batch.process,
                    how,
                }))?;
            }
            Mishap::Exhaustion(_) | Mishap::Profile(_) => {}
        }
        Ok(())
    }
}

impl Setting {
    pub fn of(batch: &Batch, executor: Executor) -> Self {
        Self {
            process: batch.process,
            worker: batch.worker,
            devices: executor.site.ids_at(&batch.devices).into(),
            share: batch.share,
            alone: batch.mode == Mode::Alone,
            crowded: false,
            is_a_retry: batch.is_a_retry,
        }
    }
}

async fn run_batch(executor: Executor<'_>, batch: Batch, sender: &UnboundedSender<Message>) {
    let setting = Setting::of(&batch, executor);
    let tell =
        |news| _ = sender.send(Message::News(setting.clone(), batch.tests[0], Box::new(news)));
    let report = executor.run(&batch, tell).await;
    _ = sender.send(Message::Finished(batch, report.into()));
}

/// A device that has a `complaint` from before the first test is waited for only until `enough`.
async fn run_probe(
    executor: Executor<'_>,
    probe: Probe,
    complaint: Option<String>,
    enough: &CancellationToken,
    sender: &UnboundedSender<Message>,
) {
    let machine = executor.site.machine;
    let device = executor.site.devices.get(probe.device);
    let examination = async {
        let Some(complaint) = complaint else { return machine.examine(device).await };
        let recovery = machine.await_recovery(device, complaint.clone());
        enough.run_until_cancelled(recovery).await.unwrap_or(Condition::Sick(complaint))
    };
    let condition = executor.stop.unless_requested(examination).await;
    _ = sender.send(Message::Probed(probe, condition));
}
