//! The loop that owns the schedule and the journal. Executors only run processes and send word.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::executor::Executor;
use super::record::Recorder;
use super::schedule::{Health, Job, Record, Schedule, TestId};
use super::watch::{End, Observed, Report};
use crate::error::Result;
use crate::journal::{Event, Retirement};
use crate::model::{Hardware, Metric, Outcome, counted};
use crate::process;

/// What a passing test measured, and on what.
pub struct Measured {
    pub test: TestId,
    pub metrics: Vec<Metric>,
    pub hardware: Hardware,
}

enum Message {
    Passes(usize, Vec<Observed>),
    Finished(Job, Report, Health),
}

pub async fn run(
    executor: &Executor<'_>,
    schedule: &mut Schedule,
    recorder: &mut Recorder<'_>,
    max_failures: Option<usize>,
) -> Result<Vec<Measured>> {
    let (sender, mut messages) = unbounded_channel();
    let mut running = FuturesUnordered::new();
    let mut scribe = Scribe { executor, recorder, measured: Vec::new() };
    loop {
        if schedule.is_idle() {
            process::kill_strays();
        }
        if let Some(most) = max_failures.filter(|&most| schedule.failures >= most) {
            executor.stop.request(format!("stopped after {}", counted(most, "failure")));
        }
        if executor.stop.reason().is_none() {
            running.extend(
                std::iter::from_fn(|| schedule.next()).map(|it| work(executor, it, &sender)),
            );
        }
        if schedule.is_idle() {
            return Ok(scribe.measured);
        }
        let message = loop {
            tokio::select! {
                biased;
                Some(message) = messages.recv() => break message,
                Some(()) = running.next() => {}
            }
        };
        match message {
            Message::Passes(worker, passes) => {
                passes.into_iter().try_for_each(|pass| scribe.attempt(worker, pass))?;
            }
            Message::Finished(job, report, health) => {
                for record in schedule.finish(&job, report, health) {
                    scribe.record(job.worker, record)?;
                }
            }
        }
        scribe.recorder.flush()?;
    }
}

async fn work(executor: &Executor<'_>, job: Job, sender: &UnboundedSender<Message>) {
    let tell = |passes: Vec<_>| {
        if !passes.is_empty() {
            _ = sender.send(Message::Passes(job.worker, passes));
        }
    };
    let report = executor.run(&job, tell).await;
    let health = executor.stop.unless_requested(examine(executor, &job, &report)).await;
    _ = sender.send(Message::Finished(job, report, health.unwrap_or(Health::Unprobed)));
}

async fn examine(executor: &Executor<'_>, job: &Job, report: &Report) -> Health {
    if report.stuck {
        let reason = "a process on it could not be killed";
        return Health::Probed(job.devices.iter().map(|&it| (it, reason.to_owned())).collect());
    }
    let worrying = match &report.end {
        End::Result(result) if result.outcome == Outcome::Failed => job.wary,
        End::Result(result) => result.outcome.is_failure(),
        End::Broke(_) => true,
        End::Clean | End::Cancelled => false,
    };
    let site = executor.site;
    if !worrying || !site.machine.can_probe() {
        return Health::Unprobed;
    }
    let mut sick = Vec::new();
    for &device in &job.devices {
        sick.extend(
            site.machine.probe(site.devices.get(device)).await.err().map(|it| (device, it)),
        );
    }
    Health::Probed(sick)
}

/// Turns the schedule's records into events.
struct Scribe<'a, 'b, 'c> {
    executor: &'a Executor<'b>,
    recorder: &'a mut Recorder<'c>,
    measured: Vec<Measured>,
}

impl Scribe<'_, '_, '_> {
    fn attempt(&mut self, worker: usize, observed: Observed) -> Result<()> {
        if observed.outcome == Outcome::Passed && !observed.detail.metrics.is_empty() {
            let profiled = observed.profile.as_ref().map_or(&[][..], |profile| &profile.machines);
            self.measured.push(Measured {
                test: observed.test,
                metrics: observed.detail.metrics.clone(),
                hardware: Hardware::of(profiled, self.executor.site.devices),
            });
        }
        self.recorder.attempt(self.executor.workload, worker, observed)
    }

    fn record(&mut self, worker: usize, record: Record) -> Result<()> {
        let (workload, site) = (self.executor.workload, self.executor.site);
        match record {
            Record::Attempt(observed) => self.attempt(worker, *observed),
            Record::BadExit(last, detail) => self.recorder.bad_exit(workload, last, *detail),
            Record::Retired { device, reason, void } => {
                let device = site.devices.get(device).map(|it| format!("GPU {}, {it},", it.id));
                let device = device.unwrap_or_else(|| "the machine".to_owned());
                let reason = site.secrets.mask(&reason);
                self.recorder.record(Event::Retired(Retirement { device, reason, void }))
            }
        }
    }
}
