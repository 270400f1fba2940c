//! Runs one process and reports on it. It decides nothing about what runs next.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use indexmap::IndexSet;

use super::describe::{Aftermath, EXCERPT, complete_news};
use super::foreground::Foreground;
use super::listen::{Children, Limits, Listener, ReportFile};
use super::profiling::Profiling;
use super::report::{Mishap, News, Observed, Report};
use super::runtimes::{self, LibraryPoller};
use super::time_limit::TimeLimit;
use super::watch::{Death, Watch};
use crate::framework::{Checkers, Invocation, Launch, Mode, Parser, PrintedSkips};
use crate::inventory::{Inquirer, Turns};
use crate::journal::{Ending, log_of};
use crate::model::{Detail, Outcome};
use crate::process::{Command, Exit, Log, Process, Scratch, Tail, is_exhaustion};
use crate::run::site::Site;
use crate::run::stop::Stop;
use crate::run::work::workload::Workload;
use crate::schedule::{AtAFailure, Batch};

#[derive(Clone, Copy)]
pub struct Executor<'a> {
    pub workload: &'a Workload<'a>,
    pub site: Site<'a>,
    pub stop: &'a Stop,
    pub foreground: Option<&'a Foreground>,
}

impl Executor<'_> {
    pub async fn run(&self, batch: &Batch, mut tell: impl FnMut(News)) -> Report {
        if let Some(foreground) = self.foreground
            && foreground.wanted.has_the_name_of(self.workload.key(batch.tests[0]).name)
        {
            return self.run_in_the_foreground(batch, foreground).await;
        }
        let scratch = Scratch::new(self.site.scratch.join(batch.process.to_string()));
        let (mut invocation, mut listener) = self.prepare(batch, &scratch);
        if invocation.obstacle.is_none() && self.workload.demands(batch.tests[0]).lists_again {
            match self.stop.unless_requested(self.confirm_listing(batch)).await {
                Some(confirmed) => invocation.obstacle = confirmed.err(),
                None => return Report::new(Ending::Cancelled),
            }
        }
        let profiling = self.workload.profiling(batch.tests[0]);
        let mut is_stuck = false;
        let mut left_behind = Vec::new();
        let mut lingered = Duration::ZERO;
        let unwrapped = invocation.command.without_args();
        let death = match self.start(batch, &mut invocation, &listener, &scratch) {
            Err(Unstarted::Obstacle(why)) => Death::Unstarted(why),
            Err(Unstarted::Error(cause)) if is_exhaustion(&cause) => {
                return Report::of_exhaustion(&cause);
            }
            Err(Unstarted::Error(cause)) => Death::Unstarted(why_unstarted(&invocation, &cause)),
            Ok(mut process) => {
                if batch.tests.iter().any(|&test| self.workload.may_leave_a_server(test)) {
                    process.spare_children();
                }
                let limits = Limits {
                    last_warning: self.workload.demands(batch.tests[0]).last_warning,
                    each_test: TimeLimit::of(batch, self.workload),
                    time_left: batch.time_left,
                    recovery: self.site.runner.recovery_time(),
                    stop: self.stop,
                    variables: &self.workload.suite(batch.tests[0]).resolved.variables,
                    known_stacks: match batch.tests[..] {
                        [only] => self.workload.stacks_of(only),
                        _ => None,
                    },
                };
                let mut tell_tidily = |mut news: News| {
                    complete_news(&mut news, batch, self.workload, self.site);
                    if !news.is_empty() {
                        tell(news);
                    }
                };
                let death = listener.follow(&mut process, &limits, &mut tell_tidily).await;
                is_stuck = !process.has_ended() && self.stop.reason().is_none();
                left_behind = std::mem::take(&mut process.left_behind);
                lingered = process.since_its_end();
                death
            }
        };

        let Listener { watch, log, tail, report: report_file, poller, hang, .. } = listener;
        let log = match log.finish() {
            Ok(Some(_file)) => Some(log_of(batch.process)),
            Ok(None) | Err(_) => None,
        };
        let is_judged_by_status = watch.is_judged_by_status();
        let mut report = watch.conclude(&death);
        if let Some(last) = &mut report.last {
            last.duration = last.duration.saturating_sub(lingered);
            if is_judged_by_status {
                self.doubt_a_ranks_skip(last, &death);
            }
        }
        let went_wrong = report.ending != Ending::Well
            || report.outcome().is_some_and(|outcome| !outcome.went_well());
        if went_wrong && report.ending != Ending::Cancelled {
            let unreadable = report_file.and_then(|file| file.exhaustion);
            if let Some(cause) = unreadable.or_else(|| scratch.exhaustion()) {
                return Report::of_exhaustion(&cause);
            }
        }
        if let Some(profiling) = profiling {
            self.add_profile(profiling, batch, &scratch, &mut report).await;
        }
        if is_stuck {
            report.mishap = Some(Mishap::Stuck);
        }
        let aftermath = Aftermath { batch, death: &death, tail: &tail, log, hang };
        aftermath.add_to(&mut report, self.workload, self.site);
        if let Some(poller) = poller {
            report.runtimes = self.runtimes(batch, poller, &unwrapped).await;
        }
        Report { left_behind, ..report }
    }

    /// A launcher ends the other ranks at the first that exits with an error, whatever they had found.
    fn doubt_a_ranks_skip(&self, result: &mut Observed, death: &Death) {
        let wrapper = self.workload.suite(result.test).wrapper();
        if wrapper.is_some_and(|wrapper| wrapper.starts_ranks)
            && result.outcome == Outcome::Skipped
            && !matches!(death, Death::Exited(Exit::SUCCESS))
        {
            result.outcome = Outcome::NotRun;
            result.detail = Detail::saying(
                "a rank exited with the skip code, which would hide another's failure; \
             have it print a phrase for `output.skip`, and exit 0",
            );
        }
    }

    async fn runtimes(
        &self,
        batch: &Batch,
        poller: LibraryPoller,
        command: &Command,
    ) -> BTreeSet<String> {
        let test = batch.tests[0];
        let mut found = poller.found;
        let suite = self.workload.suite(test);
        if found.is_empty() && suite.may_ask_for_libraries_of(&command.program) {
            let linked = runtimes::linked_to(command);
            found = self.stop.unless_requested(linked).await.unwrap_or_default();
        } else if !found.is_empty() && batch.mode == Mode::Shared {
            self.workload.has_shown_its_runtime(test).set(true);
        }
        found
    }

    /// A test that a fixture has added would be in no plan, and nobody would miss it.
    async fn confirm_listing(&self, batch: &Batch) -> Result<(), String> {
        let test = batch.tests[0];
        let suite = self.workload.suite(test);
        let turns = Turns::new(self.site.scratch.join(format!("before-{}", batch.process)), 1);
        // A case that needs a second GPU would not be listed with just the batch's.
        let all = Vec::from_iter(0..self.site.devices.len());
        let devices = [batch.devices.clone(), all].concat().into_iter().collect::<IndexSet<_>>();
        let devices = Vec::from_iter(devices);
        let inquirer = Inquirer {
            turns: &turns,
            replies: None,
            limit: suite.resolved.settings.list_timeout(),
            pin: |command, sight| suite.pin_for_listing(command, sight, &devices, self.site),
        };
        let ask = || inquirer.confirm(self.workload.binary(test));
        self.workload.second_listing(test).get_or_init(ask).await.clone()
    }

    /// Pinned, and not yet under a profiler or wrapper.
    pub(super) fn invoke(&self, batch: &Batch, scratch: &Scratch) -> (Invocation, Box<dyn Parser>) {
        let workload = self.workload;
        let first = batch.tests[0];
        let (suite, binary) = (workload.suite(first), workload.binary(first));
        let is_wrapped = suite.wrapper().is_some();
        let card = suite.card(&batch.devices, self.site);
        let launch = Launch {
            mode: batch.mode,
            scratch,
            is_wrapped,
            card,
            resources: &batch.resources,
            worker: batch.worker,
            has_whole_bundles: workload.has_whole_bundles(batch),
            only_cases: &batch.only_cases,
            ends_at_a_failure: batch.mode == Mode::Shared
                && batch.at_a_failure == AtAFailure::Stop
                && binary.framework.is_shared_by_us(),
        };
        let mut positions = workload.positions(&[&batch.tests[..], &batch.escort].concat());
        positions.sort_unstable();
        let (mut invocation, parser) = binary.framework.invoke(binary.tests(), &positions, &launch);
        if let Some(obstacle) = workload.listed(first).obstacle() {
            invocation.obstacle = Some(obstacle.to_owned());
        }
        let seeded = binary.framework.seed_the_data(invocation.command, batch.seed_offset);
        invocation.command = self.pin(seeded, batch);
        if workload.demands(first).takes_gpus_by_spec() && batch.resources.is_empty() {
            let why = "its resource spec names GPUs that this job does not have";
            invocation.obstacle.get_or_insert(why.to_owned());
        }
        (invocation, parser)
    }

    fn prepare(&self, batch: &Batch, scratch: &Scratch) -> (Invocation, Listener<'_>) {
        let workload = self.workload;
        let first = batch.tests[0];
        let (suite, binary) = (workload.suite(first), workload.binary(first));
        let (invocation, mut parser) = self.invoke(batch, scratch);
        let rules = &suite.resolved.output;
        if !rules.skip.is_empty() && !binary.framework.applies_output_rules() {
            parser = Box::new(PrintedSkips::new(parser, rules));
        }
        // Outermost, as the other asks questions of the framework's own parser.
        parser =
            Box::new(Checkers::new(parser, suite.wrapper().and_then(|wrapper| wrapper.checker)));

        let wanted = batch.tests.iter().map(|&test| (workload.own_name(test), test)).collect();
        let escort = batch.escort.iter().map(|&test| workload.own_name(test)).collect();
        let may_break_children = batch.mode == Mode::Shared && binary.framework.reporter_intrudes();
        let listener = Listener {
            parser,
            watch: Watch::new(wanted, escort, batch.mode, batch.at_a_failure),
            log: Log::new(self.site.folder.join(log_of(batch.process)), self.site.secrets),
            tail: Tail::new(8 * EXCERPT),
            report: invocation.report.clone().map(ReportFile::new),
            relay: workload.profiling(first).and_then(|profiling| profiling.relay(scratch.stem())),
            python_frames: invocation.python_frames.clone(),
            is_wrapped: suite.wrapper().is_some(),
            children: may_break_children.then(Children::default),
            poller: (!workload.has_shown_its_runtime(first).get()).then(LibraryPoller::new),
            hang: None,
        };
        (invocation, listener)
    }

    fn start(
        &self,
        batch: &Batch,
        invocation: &mut Invocation,
        listener: &Listener,
        scratch: &Scratch,
    ) -> Result<Process, Unstarted> {
        if let Some(why) = invocation.obstacle.take() {
            return Err(Unstarted::Obstacle(why));
        }
        invocation.write_inputs()?;
        if let Some(profiling) = self.workload.profiling(batch.tests[0]) {
            invocation.command = profiling.wrap(invocation.command.clone(), scratch.stem())?;
        }
        // Outside the profiler, so that each rank has its own.
        if let Some(wrapper) = self.workload.suite(batch.tests[0]).wrapper() {
            invocation.command = invocation.command.clone().under(&wrapper.command);
        }
        let mut process = invocation.command.spawn()?;
        if listener.children.is_some() {
            process.watch_children()?;
        }
        Ok(process)
    }

    fn pin(&self, command: Command, batch: &Batch) -> Command {
        let demands = self.workload.demands(batch.tests[0]);
        let suite = self.workload.suite(batch.tests[0]);
        if demands.is_unpinned {
            command
        } else if demands.takes_gpus_by_spec() || demands.generates.is_some() {
            suite.without_pinning(command)
        } else {
            suite.pin(command, &batch.devices, self.site)
        }
    }

    async fn add_profile(
        &self,
        profiling: &Profiling,
        batch: &Batch,
        scratch: &Scratch,
        report: &mut Report,
    ) {
        let name = self.workload.key(batch.tests[0]).name;
        let harvest = profiling.harvest(name, batch.process, scratch.stem(), self.site);
        let Some(harvest) = self.stop.unless_requested(harvest).await else {
            if report.outcome() == Some(Outcome::Passed) {
                *report = Report::new(Ending::Cancelled);
            }
            return;
        };
        if let (Some(harvest), Some(last)) = (harvest, &mut report.last)
            && last.outcome == Outcome::Passed
        {
            report.mishap = harvest.gap(name).map(Mishap::Profile);
            harvest.add_to(last);
        }
    }
}

enum Unstarted {
    Obstacle(String),
    Error(io::Error),
}

impl From<io::Error> for Unstarted {
    fn from(cause: io::Error) -> Self {
        Self::Error(cause)
    }
}

fn why_unstarted(Invocation { command, .. }: &Invocation, cause: &io::Error) -> String {
    match &command.dir {
        Some(dir) if !dir.is_dir() => format!("the working directory {} is missing", dir.display()),
        _ => format!("{} could not be started: {cause}", command.program.display()),
    }
}
