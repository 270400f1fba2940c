//! Everything that listens to one process, from its start until it has ended or been killed.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::report::{Delay, News};
use super::runtimes::LibraryPoller;
use super::stacks::{Stacks, debugger, python};
use super::time_limit::TimeLimit;
use super::watch::{Death, Watch};
use crate::framework::{Ended, Event, LastWarning, Parser};
use crate::input::Variables;
use crate::process::{
    Activity, Exit, KILL_WAIT, Log, Process, Tail, behind_a_wrapper, is_exhaustion,
};
use crate::profile::Relay;
use crate::run::stop::Stop;

/// How often a report file is looked at. A file cannot be waited on as a pipe can.
const POLL: Duration = Duration::from_millis(10);
const CHUNK: usize = 64 << 10;
/// Waking us for each line costs an empty test more than running it does. So after reading less
/// than this from a shared process, its lines are left to gather.
const TRICKLE: usize = CHUNK / 2;
const TIME_TO_GATHER: Duration = Duration::from_micros(500);
/// How much of a report is read at a time, so that a flood cannot hold off a signal.
const CHUNKS_AT_A_TIME: usize = 256;
/// We wake at least this often. A far longer gap means that we were held up, as by Ctrl-Z or a reader
/// of our log, and a test that had to wait for us is not charged for that.
const HEARTBEAT: Duration = Duration::from_millis(250);
const HELD_UP: Duration = Duration::from_secs(1);
/// Once a limit has passed, this long is spent reading what the process did in time.
const LAST_LOOK: Duration = Duration::from_millis(20);
/// A test is told of after this long or half its limit, and again each time that has doubled.
const LONG: Duration = Duration::from_secs(30);

pub struct Listener<'a> {
    pub parser: Box<dyn Parser>,
    pub watch: Watch<'a>,
    pub log: Log<'a>,
    pub tail: Tail,
    pub report: Option<ReportFile>,
    pub python_frames: Option<PathBuf>,
    /// Set where the process's own output and status are a profiler's, and not the test's.
    pub relay: Option<Relay>,
    /// Set where the reporter can break a forked child.
    pub children: Option<Children>,
    pub is_wrapped: bool,
    pub poller: Option<LibraryPoller>,
    /// Set once it has run out of time.
    pub hang: Option<Hang>,
}

pub struct Hang {
    pub stacks: Option<Stacks>,
    /// How long those took, which is not the test's time.
    pub paused: Duration,
}

pub struct ReportFile {
    path: PathBuf,
    /// Opened once the process has made it.
    file: Option<File>,
    /// Why it could not be.
    pub exhaustion: Option<io::Error>,
}

/// Tells, at each reading of the report, whether the process has had a child since the last.
#[derive(Default)]
pub struct Children {
    activity: u64,
    /// The last one may have belonged to a test that had not been read about yet.
    carries_over: bool,
}

pub struct Limits<'a> {
    pub each_test: TimeLimit,
    pub time_left: Option<Duration>,
    pub last_warning: Option<LastWarning>,
    /// For a killed process to go, which takes as long as its GPU's reset.
    pub recovery: Duration,
    pub stop: &'a Stop,
    /// For finding a debugger.
    pub variables: &'a Variables,
    /// From an earlier hang of its one test. They are not taken again.
    pub known_stacks: Option<Stacks>,
}

impl Children {
    /// Takes the process's activity `before` and `after` one reading of its report.
    fn had_any(&mut self, before: u64, after: u64, report_has_more: bool) -> bool {
        let had_any = after != self.activity || self.carries_over;
        let had_one_meanwhile = after != before;
        self.activity = after;
        self.carries_over = had_one_meanwhile || had_any && report_has_more;
        had_any
    }
}

impl ReportFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, exhaustion: None }
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        // Opening a FIFO would never return.
        if self.file.is_none() && self.path.is_file() {
            match File::open(&self.path) {
                Ok(file) => (self.file, self.exhaustion) = (Some(file), None),
                Err(cause) => self.exhaustion = Some(cause).filter(is_exhaustion),
            }
        }
        self.file.as_mut().and_then(|file| file.read(buffer).ok()).unwrap_or(0)
    }
}

impl Listener<'_> {
    /// If the process has not ended afterwards, it never will.
    pub async fn follow(
        &mut self,
        process: &mut Process,
        limits: &Limits<'_>,
        tell: &mut impl FnMut(News),
    ) -> Death {
        let mut buffer = vec![0; CHUNK];
        let mut death = self.until_death(process, limits, &mut buffer, tell).await;
        if let (Death::Exited(exit), Some(status)) =
            (&mut death, self.relay.as_ref().and_then(Relay::status))
        {
            *exit = behind_a_wrapper(Exit::Code(status));
        }
        if matches!(death, Death::TimedOut(_)) {
            // Held still, it cannot finish or begin another test meanwhile.
            process.pause();
            let began = Instant::now();
            let mut stacks = limits.known_stacks.clone();
            if stacks.is_none() {
                let taken = self.take_stacks(process, limits.variables, &mut buffer);
                stacks = limits.stop.unless_requested(taken).await.flatten();
            }
            self.hang = Some(Hang { stacks, paused: began.elapsed() });
        }
        if let (Death::TimedOut(_), Some(warning)) = (&death, &limits.last_warning) {
            process.unpause();
            process.signal(&warning.signal);
            let rest = timeout(warning.grace, self.rest_of_output(process, &mut buffer));
            limits.stop.unless_requested(rest).await;
        }
        let exit = match &death {
            Death::Exited(exit) => Some(exit),
            _ => {
                self.kill(process, limits, &mut buffer).await;
                None
            }
        };
        self.finish(process, exit, &mut buffer);
        tell(self.take_news());
        death
    }

    /// The process is paused.
    async fn take_stacks(
        &mut self,
        process: &Process,
        variables: &Variables,
        buffer: &mut [u8],
    ) -> Option<Stacks> {
        let native = debugger::attach(&process.members(), variables).await;
        let Some(file) = self.python_frames.take() else { return native };
        // It goes on in order to answer, and nothing that it does then may count.
        while self.read_report(process, buffer) {}
        self.report = None;
        let Some(mut stacks) = python::ask(process, &file).await else { return native };
        stacks.text.extend(native.map(|native| native.text));
        Some(stacks)
    }

    async fn until_death(
        &mut self,
        process: &mut Process,
        limits: &Limits<'_>,
        buffer: &mut [u8],
        tell: &mut impl FnMut(News),
    ) -> Death {
        let mut next_poll = Instant::now() + POLL;
        let mut last_notice = Instant::from_std(self.watch.progressed);
        let mut last_turn = Instant::now();
        let mut last_look_ends = None;
        loop {
            let now = Instant::now();
            let gap = now - std::mem::replace(&mut last_turn, now);
            if gap > HELD_UP {
                self.watch.progressed =
                    now.into_std().min(self.watch.progressed + (gap - HEARTBEAT));
            }
            let mut is_trickling = false;
            let limit = self.watch.new_limit.as_ref().unwrap_or(&limits.each_test).clone();
            let progressed = Instant::from_std(self.watch.progressed);
            let first_notice = LONG.min(limit.now / 2).max(Duration::from_secs(1));
            let delay = first_notice.max(2 * (last_notice - progressed));
            let mut alarm = now + HEARTBEAT;
            if process.has_ended() {
                // Only its children's output is awaited.
            } else if now >= progressed + limit.now {
                alarm = *last_look_ends.get_or_insert(now + LAST_LOOK);
                if now >= alarm {
                    return Death::TimedOut(limit);
                }
            } else {
                last_look_ends = None;
                if now >= progressed + delay {
                    last_notice = progressed + delay;
                    tell(self.news_of_a_delay(delay, limit.now));
                }
                alarm = alarm.min(progressed + limit.now.min(delay));
                if let Some(poller) = &mut self.poller {
                    if now >= poller.due {
                        poller.look(process);
                    }
                    alarm = alarm.min(poller.due);
                }
            }
            tokio::select! {
                            biased;
                reason = limits.stop.requested() => return Death::Cancelled(reason),
                () = sleep_until(next_poll), if self.report.is_some() => {
                    let has_more = self.read_report(process, buffer);
                    next_poll = Instant::now() + if has_more { POLL / 10 } else { POLL };
                }
                () = sleep_until(alarm) => {}
                activity = process.next(buffer) => match activity {
                    Activity::Output(count) => {
                        self.output(process, &buffer[..count]);
                        is_trickling = count < TRICKLE && self.watch.is_shared();
                    }
                    Activity::Ended(exit) if self.is_wrapped => {
                        return Death::Exited(behind_a_wrapper(exit));
                    }
                    Activity::Ended(exit) => return Death::Exited(exit),
                },
            }
            tell(self.take_news());
            if self.watch.is_spoilt() {
                return Death::KilledAtFailure;
            }
            if limits.time_left.is_some_and(|time| self.watch.will_outlast(time)) {
                return Death::Late;
            }
            if is_trickling {
                sleep(TIME_TO_GATHER).await;
            }
        }
    }

    fn take_news(&mut self) -> News {
        let mut news = self.watch.take_news();
        for result in &mut news.results {
            if result.outcome.is_failure() && result.detail.output.is_none() {
                result.detail.output = self.tail.text_after(result.earlier_output);
            }
        }
        news
    }

    fn news_of_a_delay(&mut self, elapsed: Duration, limit: Duration) -> News {
        let delay = Delay { test: self.watch.running_test(), elapsed, limit };
        News { delay: Some(delay), ..self.take_news() }
    }

    async fn kill(&mut self, process: &mut Process, limits: &Limits<'_>, buffer: &mut [u8]) {
        process.kill();
        let stopped = async {
            limits.stop.requested().await;
            sleep(KILL_WAIT).await;
        };
        tokio::select! {
            () = self.rest_of_output(process, buffer) => {}
            () = stopped => {}
            () = sleep(limits.recovery.max(KILL_WAIT)) => {}
        }
    }

    async fn rest_of_output(&mut self, process: &mut Process, buffer: &mut [u8]) {
        while let Activity::Output(count) = process.next(buffer).await {
            self.output(process, &buffer[..count]);
        }
    }

    fn finish(&mut self, process: &Process, exit: Option<&Exit>, buffer: &mut [u8]) {
        if let Some(relay) = self.relay.take() {
            let mut own_output = ReportFile::new(relay.output.clone());
            while let count @ 1.. = own_output.read(buffer) {
                self.output(process, &buffer[..count]);
            }
            _ = std::fs::remove_file(relay.output);
        }
        while self.read_report(process, buffer) && !self.watch.is_spoilt() {}
        self.deliver(|parser, events| parser.finish(exit, events));
    }

    fn output(&mut self, process: &Process, chunk: &[u8]) {
        // A full disk is reported by the journal's next write.
        _ = self.log.write(chunk);
        self.tail.push(chunk);
        if self.relay.is_some() {
            return;
        }
        self.deliver(|parser, events| parser.output(chunk, events));
        if self.report.is_none()
            && let Some(children) = &self.children
        {
            // The output is the report. It was read at some time since the last look.
            self.look_for_children(process, children.activity, chunk.len() == CHUNK);
        }
    }

    /// Says whether more waits.
    fn read_report(&mut self, process: &Process, buffer: &mut [u8]) -> bool {
        let activity_before = self.children.as_ref().map(|_| process.child_activity());
        let mut has_more = true;
        for _ in 0..CHUNKS_AT_A_TIME {
            let count = self.report.as_mut().map_or(0, |report| report.read(buffer));
            if count == 0 {
                has_more = false;
                break;
            }
            self.deliver(|parser, events| parser.report(&buffer[..count], events));
        }
        if !has_more {
            self.watch.earlier_output = self.tail.seen();
        }
        if let Some(before) = activity_before {
            self.look_for_children(process, before, has_more);
        }
        has_more
    }

    /// `before` is the process's activity before the report was last read.
    fn look_for_children(&mut self, process: &Process, before: u64, report_has_more: bool) {
        let Some(children) = &mut self.children else { return };
        if !self.watch.has_started_a_test() {
            // Those of the start-up belong to no test.
            children.activity = before;
        } else if children.had_any(before, process.child_activity(), report_has_more) {
            self.watch.doubt_recent();
        }
    }

    fn deliver(&mut self, parse: impl FnOnce(&mut dyn Parser, &mut Vec<Event>)) {
        let mut events = Vec::new();
        parse(&mut *self.parser, &mut events);
        for mut event in events {
            // Such a parser has all of a test's output, so none means that the test was silent.
            if let Event::Ended(Ended { detail, .. }) | Event::Unfinished(detail) = &mut event
                && self.parser.is_in_step_with_output()
            {
                detail.output.get_or_insert_default();
            }
            self.watch.take(event);
        }
    }
}
