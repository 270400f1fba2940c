//! Runs one process and reports on it. It decides nothing about what runs next.

use std::io;

use super::faults;
use super::listen::{Children, Limits, Listener, ReportFile};
use super::profiling::Profiling;
use super::report::{Mishap, News, Report};
use super::reproduce::reproduce;
use super::schedule::Batch;
use super::site::Site;
use super::stop::Stop;
use super::time_limit::TimeLimit;
use super::watch::{Death, Watch};
use super::workload::Workload;
use crate::framework::{ErrorSummary, Invocation, Launch, Mode, PrintedSkips, Resources};
use crate::inventory::{Inquirer, Turns};
use crate::journal::{Ending, log_of};
use crate::model::{Detail, Outcome};
use crate::process::{Command, Log, Process, Scratch, Tail, is_exhaustion};

/// How much of a message or of output goes into the journal.
const EXCERPT: usize = 4 << 10;

#[derive(Clone, Copy)]
pub struct Executor<'a> {
    pub workload: &'a Workload<'a>,
    pub site: Site<'a>,
    pub stop: &'a Stop,
}

impl Executor<'_> {
    pub async fn run(&self, batch: &Batch, mut tell: impl FnMut(News)) -> Report {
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
                    recovery: self.site.runner.recovery_time(),
                    stop: self.stop,
                };
                let mut tell_tidily = |mut news: News| {
                    let of_results = news.results.iter_mut().map(|result| &mut result.detail);
                    for detail in of_results.chain(&mut news.failure_outside) {
                        self.tidy(detail);
                    }
                    if !news.results.is_empty() || news.failure_outside.is_some() {
                        tell(news);
                    }
                };
                let death = listener.follow(&mut process, &limits, &mut tell_tidily).await;
                is_stuck = !process.has_ended() && self.stop.reason().is_none();
                death
            }
        };

        let Listener { watch, log, tail, report: report_file, .. } = listener;
        let log = match log.finish() {
            Ok(Some(_file)) => Some(log_of(batch.process)),
            Ok(None) | Err(_) => None,
        };
        let mut report = watch.conclude(&death);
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
        self.describe(&mut report, &tail, log);
        report
    }

    /// A test that a fixture has added would be in no plan, and nobody would miss it.
    async fn confirm_listing(&self, batch: &Batch) -> Result<(), String> {
        let test = batch.tests[0];
        let suite = self.workload.suite(test);
        let turns = Turns::new(self.site.scratch.join(format!("before-{}", batch.process)), 1);
        let inquirer = Inquirer {
            turns: &turns,
            limit: suite.resolved.settings.list_timeout(),
            pin: |command| suite.pin(command, &batch.devices, self.site),
        };
        let ask = || inquirer.confirm(self.workload.binary(test));
        self.workload.second_listing(test).get_or_init(ask).await.clone()
    }

    fn prepare(&self, batch: &Batch, scratch: &Scratch) -> (Invocation, Listener<'_>) {
        let (workload, first) = (self.workload, batch.tests[0]);
        let (suite, binary) = (workload.suite(first), workload.binary(first));
        let is_wrapped = suite.wrapper().is_some();
        let card = suite.card(&batch.devices, self.site);
        let launch = Launch { mode: batch.mode, scratch, is_wrapped, card };
        let (mut invocation, mut parser) = binary.framework.invoke(
            &binary.listing.tests,
            &workload.positions(&batch.tests),
            &launch,
        );
        let rules = &suite.resolved.output;
        if !rules.skip.is_empty() && !binary.framework.applies_output_rules() {
            parser = Box::new(PrintedSkips::new(parser, rules));
        }
        // Outermost, as the other asks questions of the framework's own parser.
        if let Some(wrapper) = suite.wrapper() {
            parser = Box::new(ErrorSummary::new(parser, wrapper.has_valgrind));
        }
        invocation.command = self.equip(invocation.command, batch);

        let wanted = batch.tests.iter().map(|&test| (workload.key(test).name, test)).collect();
        let may_break_children = batch.mode == Mode::Shared && binary.framework.reporter_intrudes();
        let listener = Listener {
            parser,
            watch: Watch::new(wanted, batch.mode),
            log: Log::new(self.site.folder.join(log_of(batch.process)), self.site.secrets),
            tail: Tail::new(8 * EXCERPT),
            report: invocation.report.clone().map(ReportFile::new),
            is_wrapped,
            children: may_break_children.then(Children::default),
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

    /// Tells a command which GPUs and other resources it has.
    fn equip(&self, mut command: Command, batch: &Batch) -> Command {
        let demands = self.workload.demands(batch.tests[0]);
        if let Some(Resources { groups, spec }) =
            demands.resources.filter(|_| !batch.resources.is_empty())
        {
            for (name, value) in groups.variables(&spec, &batch.resources) {
                command = command.env(&name, value);
            }
        }
        if demands.is_unpinned {
            return command;
        }
        self.workload.suite(batch.tests[0]).pin(command, &batch.devices, self.site)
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

    /// Completes the account of whatever went wrong.
    fn describe(&self, report: &mut Report, tail: &Tail, log: Option<String>) {
        let add_output = |detail: &mut Detail| {
            if detail.output.is_none() {
                detail.output = tail.text();
            }
            if detail.cause.is_none() && detail.broken_rules.is_empty() {
                let texts = [&detail.message, &detail.output].into_iter().flatten();
                detail.cause = faults::recognise(texts.map(String::as_str));
            }
            detail.log = log.clone();
        };
        if let Some(last) = &mut report.last {
            if !last.outcome.went_well() || !last.detail.broken_rules.is_empty() {
                last.detail.reproduce = Some(reproduce(self.workload, &[last.test]));
                add_output(&mut last.detail);
            }
            self.tidy(&mut last.detail);
        }
        if let Some(bad_exit) = &mut report.bad_exit {
            add_output(&mut bad_exit.detail);
            self.tidy(&mut bad_exit.detail);
        }
    }

    /// Masks before it cuts, so that no part of a secret is left at an edge.
    fn tidy(&self, detail: &mut Detail) {
        let texts = [&mut detail.message, &mut detail.output, &mut detail.reproduce];
        for text in texts.into_iter().flatten().chain(&mut detail.broken_rules) {
            *text = self.site.secrets.mask(text);
        }
        for text in detail.message.iter_mut().chain(&mut detail.broken_rules) {
            if text.len() > EXCERPT {
                text.replace_range(text.floor_char_boundary(EXCERPT).., "…");
            }
        }
        if let Some(output) = detail.output.as_mut().filter(|output| output.len() > EXCERPT) {
            output.replace_range(..output.ceil_char_boundary(output.len() - EXCERPT), "…");
        }
        for case in &mut detail.cases {
            case.name = self.site.secrets.mask(&case.name);
            self.tidy(&mut case.detail);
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
