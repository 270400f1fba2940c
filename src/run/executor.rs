//! Runs one process and reports on it. It decides nothing about what runs next.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::schedule::Job;
use super::watch::{Death, End, Observed, Report, Watch};
use super::workload::Workload;
use super::{Site, Stop, faults};
use crate::framework::{Event, Invocation, Mode, Parser, Scratch};
use crate::model::{Detail, Device, Outcome};
use crate::process::{Activity, Exit, Log, Process, Tail};

/// How often a report file is looked at. A file cannot be waited on as a pipe can.
const POLL: Duration = Duration::from_millis(10);
const CHUNK: usize = 64 << 10;
/// How much of a message or of output goes into the journal.
const EXCERPT: usize = 4 << 10;

pub struct Executor<'a> {
    pub workload: &'a Workload<'a>,
    pub site: Site<'a>,
    pub stop: &'a Stop,
    scratch: &'a Path,
    last_process: Cell<u32>,
}

impl<'a> Executor<'a> {
    pub fn new(workload: &'a Workload, site: Site<'a>, scratch: &'a Path, stop: &'a Stop) -> Self {
        let last_process = site.folder.earlier.as_ref().map_or(0, |journal| journal.last_process);
        Self { workload, site, stop, scratch, last_process: last_process.into() }
    }

    /// A shared process's passes go to `on_passes` as they come, so that a kill loses none.
    pub async fn run(&self, job: &Job, mut on_passes: impl FnMut(Vec<Observed>)) -> Report {
        self.last_process.update(|last| last + 1);
        let (workload, process, first) = (self.workload, self.last_process.get(), job.tests[0]);
        let scratch = Scratch(self.scratch.join(process.to_string()));
        let (binary, suite) = (workload.binary(first), workload.suite(first));
        let positions: Vec<usize> =
            job.tests.iter().map(|&it| workload.tests[it].position).collect();
        let (mut invocation, parser) =
            binary.framework.invoke(&binary.listing.tests, &positions, job.mode, &scratch);
        let devices: Vec<&Device> =
            job.devices.iter().filter_map(|&it| self.site.devices.get(it)).collect();
        invocation.command =
            self.site.machine.pin(invocation.command.args(workload.args(first)), &devices);
        let profiling =
            suite.profiling.as_ref().filter(|_| suite.settings.profiles(workload.name(first)));
        if let Some(profiling) = profiling {
            invocation.command = profiling.wrap(invocation.command, &scratch.0);
        }

        let log = format!("logs/{process}.log");
        let wanted = job.tests.iter().map(|&test| (workload.name(test), test)).collect();
        let mut session = Session {
            parser,
            watch: Watch::new(wanted, process, job.mode == Mode::Alone),
            events: Vec::new(),
            log: Log::new(self.site.folder.path.join(&log), self.site.secrets),
            tail: Tail::new(8 * EXCERPT),
            report: invocation.report.clone().map(|path| (path, None)),
        };
        let (death, stuck) = match start(&invocation) {
            Ok(child) => {
                session.follow(child, workload.timeout(first), self.stop, &mut on_passes).await
            }
            Err(why) => (Death::Unstarted(why), false),
        };
        let Session { mut watch, log: written, tail, .. } = session;
        on_passes(std::mem::take(&mut watch.passes));
        let mut report = watch.conclude(death, stuck);
        for path in invocation.input.iter().map(|(path, _)| path).chain(&invocation.report) {
            _ = fs::remove_file(path);
        }

        let log = written.finish().unwrap_or(false).then_some(log);
        if let (Some(profiling), End::Result(result)) = (profiling, &mut report.end) {
            let name = workload.name(first);
            let harvest = profiling.harvest(result, name, scratch.0, self.site);
            if self.stop.unless_requested(harvest).await.is_none() {
                report.end = End::Cancelled;
            }
        }
        report.skips.iter_mut().for_each(|skip| self.tidy(&mut skip.detail));
        match &mut report.end {
            End::Result(result) if matches!(result.outcome, Outcome::Passed | Outcome::Skipped) => {
                self.tidy(&mut result.detail);
            }
            End::Result(result) => {
                result.detail.reproduce = Some(workload.reproduce(&[result.test]));
                self.describe(&mut result.detail, &tail, log);
            }
            End::Broke(detail) => self.describe(detail, &tail, log),
            End::Clean | End::Cancelled => {}
        }
        report
    }

    /// Completes the account of something that went wrong.
    fn describe(&self, detail: &mut Detail, tail: &Tail, log: Option<String>) {
        detail.output = detail.output.take().or_else(|| tail.text());
        let texts = [&detail.message, &detail.output].into_iter().flatten();
        detail.cause = detail.cause.or_else(|| faults::recognise(texts.map(String::as_str)));
        detail.log = log;
        self.tidy(detail);
    }

    /// Masks before it cuts, so that no part of a secret is left at an edge.
    fn tidy(&self, detail: &mut Detail) {
        let texts = [&mut detail.message, &mut detail.output, &mut detail.reproduce];
        texts.into_iter().flatten().for_each(|text| *text = self.site.secrets.mask(text));
        if let Some(message) = detail.message.as_mut().filter(|message| message.len() > EXCERPT) {
            message.replace_range(message.floor_char_boundary(EXCERPT).., "…");
        }
        if let Some(output) = detail.output.as_mut().filter(|output| output.len() > EXCERPT) {
            output.replace_range(..output.ceil_char_boundary(output.len() - EXCERPT), "…");
        }
    }
}

fn start(Invocation { command, input, .. }: &Invocation) -> Result<Process, String> {
    let written = input.iter().try_for_each(|(path, content)| fs::write(path, content));
    written.and_then(|()| command.spawn()).map_err(|cause| {
        match command.dir.as_ref().filter(|dir| !dir.is_dir()) {
            Some(dir) => format!("the working directory {} is missing", dir.display()),
            None => format!("{} could not be started: {cause}", command.program.display()),
        }
    })
}

/// Everything that listens to one process.
struct Session<'a> {
    parser: Box<dyn Parser>,
    watch: Watch<'a>,
    events: Vec<Event>,
    log: Log<'a>,
    tail: Tail,
    /// Opened once the process has made it.
    report: Option<(PathBuf, Option<File>)>,
}

impl Session<'_> {
    /// Returns how the process ended, and whether it had to be abandoned.
    async fn follow(
        &mut self,
        mut process: Process,
        limit: Duration,
        stop: &Stop,
        on_passes: &mut impl FnMut(Vec<Observed>),
    ) -> (Death, bool) {
        let mut buffer = vec![0; CHUNK];
        let mut next_poll = Instant::now() + POLL;
        let death = loop {
            let deadline = Instant::from_std(self.watch.progressed + limit);
            tokio::select! {
                biased;
                () = stop.requested() => break Death::Cancelled,
                () = sleep_until(next_poll), if self.report.is_some() => {
                    let more = self.read_report(&mut buffer);
                    next_poll = Instant::now() + if more { POLL / 10 } else { POLL };
                }
                () = sleep_until(deadline) => break Death::TimedOut(limit),
                activity = process.next(&mut buffer) => match activity {
                    Activity::Output(count) => self.output(&buffer[..count]),
                    Activity::Ended(exit) => {
                        let clean = self.finish(&exit, &mut buffer);
                        return (Death::Exited { exit, clean }, false);
                    }
                },
            }
            if !self.watch.passes.is_empty() {
                on_passes(std::mem::take(&mut self.watch.passes));
            }
            if self.watch.is_spoilt() {
                break Death::Cancelled;
            }
        };
        let exit = process.kill(&mut buffer, |chunk| self.output(chunk)).await;
        self.finish(&Exit::Crash("a kill".to_owned()), &mut buffer);
        (death, exit.is_none())
    }

    fn output(&mut self, chunk: &[u8]) {
        // A full disk is reported by the journal's next write.
        _ = self.log.write(chunk);
        self.tail.push(chunk);
        self.parser.output(chunk, &mut self.events);
        self.deliver();
    }

    /// Reads a bounded amount, so that a flood cannot hold off a signal. Says whether more waits.
    fn read_report(&mut self, buffer: &mut [u8]) -> bool {
        let Some((path, file)) = &mut self.report else { return false };
        if file.is_none() {
            *file = File::open(path).ok();
        }
        let more = (0..256).all(|_| {
            let count = file.as_mut().and_then(|file| file.read(buffer).ok()).unwrap_or(0);
            self.parser.report(&buffer[..count], &mut self.events);
            count > 0
        });
        self.deliver();
        more
    }

    fn finish(&mut self, exit: &Exit, buffer: &mut [u8]) -> bool {
        while self.read_report(buffer) && !self.watch.is_spoilt() {}
        let clean = self.parser.finish(exit, &mut self.events);
        self.deliver();
        clean
    }

    fn deliver(&mut self) {
        self.events.drain(..).for_each(|event| self.watch.take(event));
    }
}
