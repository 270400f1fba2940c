//! A shard's events as they happen: a bar on a terminal, and plain lines anywhere else.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::{terminal, verbose};
use crate::journal::{Attempt, Event, StillRunning, Trouble};
use crate::model::{Cause, Device, ShardId, Status, counted};
use crate::plan::{JobPlan, Plan};
use crate::report::plain;
use crate::report::text::{BOLD, YELLOW, style};

/// A log has a line for each of up to this many tests. Of more, it has only the notable ones.
const MOST_TO_NAME: usize = 1000;
const SLOW_S: f64 = 10.0;
/// Such a log gives a count this many times in a run, and whenever it has been quiet for so long.
const COUNTS: usize = 10;
const LONGEST_QUIET: Duration = Duration::from_secs(30);

pub struct Progress<'a> {
    job: Option<&'a JobPlan>,
    label: String,
    bar: Option<ProgressBar>,
    devices: String,
    /// By the hash of each test that has a result, how often it has run.
    done: HashMap<u64, u32>,
    total: usize,
    last_line: Instant,
}

impl<'a> Progress<'a> {
    pub fn new(plan: &'a Plan, shard: &ShardId) -> Self {
        Self {
            job: plan.job_of(shard),
            label: shard.to_string(),
            bar: None,
            devices: String::new(),
            done: HashMap::new(),
            total: 0,
            last_line: Instant::now(),
        }
    }

    pub fn show(&mut self, event: &Event) {
        match event {
            Event::Machine { devices, .. } => {
                self.devices = plain::line(&Device::describe_all(devices), 200)
            }
            Event::SettingUp { suite, command } => {
                let label = &self.label;
                let command = plain::line(command, 300);
                terminal::say(&format!("{BOLD}{label}{BOLD:#}: setting up {suite}: {command}"));
            }
            &Event::Scheduled { tests, workers } => self.begin(tests, workers),
            Event::StillRunning(StillRunning { suite, what, elapsed, limit }) => {
                let what = plain::line(what, 300);
                self.say(&format!(
                    "{YELLOW}slow{YELLOW:#}: {suite} {what} is still running after {elapsed}; its limit is {limit}"
                ));
            }
            Event::Attempt(attempt) => self.attempt(attempt),
            Event::Trouble(Trouble { suite: Some(suite), message, .. }) => {
                self.warn(&format!("suite {suite}: {message}"));
            }
            Event::Trouble(trouble) => self.warn(&trouble.message),
            Event::Retired(sick) => {
                self.warn(&format!("{} is retired: {}", sick.device, sick.reason))
            }
            Event::Recovered(sick) => {
                self.warn(&format!("{} was sick and recovered: {}", sick.device, sick.reason));
            }
            _ => {}
        }
    }

    fn begin(&mut self, tests: usize, workers: usize) {
        self.total = tests;
        let label = &self.label;
        let tests_word = counted(tests, "test");
        let workers = counted(workers, "worker");
        terminal::say(&format!("{BOLD}{label}{BOLD:#}: {tests_word}, {workers}, {}", self.devices));
        // Verbose lines would tear the bar.
        if std::io::stderr().is_terminal() && !verbose::is_on() {
            let style =
                ProgressStyle::with_template("{elapsed_precise} {bar:30} {pos}/{len} {wide_msg}");
            let bar = ProgressBar::new(tests as u64).with_style(style.expect("a valid template"));
            bar.enable_steady_tick(Duration::from_millis(250));
            self.bar = Some(bar);
        } else if tests > MOST_TO_NAME {
            terminal::say(&format!(
                "passes and skips are only counted, unless they take {SLOW_S} s or more"
            ));
        }
    }

    fn attempt(&mut self, attempt: &Attempt) {
        let is_final =
            attempt.detail.as_ref().is_some_and(|detail| detail.cause == Some(Cause::Exit));
        let is_unconfirmed = attempt.outcome.is_failure() && !attempt.alone && !is_final;
        let runs = self.done.entry(self.done.hasher().hash_one(attempt.key())).or_default();
        *runs += 1;
        let (runs, is_new) = (*runs, *runs == 1);
        let is_expected = attempt.outcome.is_failure() && self.is_expected(attempt);
        let went_well = attempt.outcome.went_well() || is_expected;
        let remark = match (is_expected, is_unconfirmed) {
            (true, _) => " (as expected)",
            (false, true) => " (in a shared process)",
            (false, false) if is_new => "",
            (false, false) => &format!(" (run {runs})"),
        };
        let done = self.done.len();
        if let Some(bar) = &self.bar {
            bar.set_position(done as u64);
            bar.set_message(name(attempt));
        }
        let is_named = self.total <= MOST_TO_NAME || attempt.duration_s >= SLOW_S;
        if !went_well || self.bar.is_none() && is_named {
            self.say(&describe(attempt, remark));
        } else if self.bar.is_none() && is_new && self.is_time_for_a_count() {
            self.say(&format!("{}% done", done * 100 / self.total));
        }
    }

    /// By its name and signature. The gate goes by the rest of its identity too.
    fn is_expected(&self, attempt: &Attempt) -> bool {
        let suite = self.job.and_then(|job| job.suite(&attempt.suite));
        let lines = suite.and_then(|suite| suite.excuses.expected.as_ref());
        let mut own = lines.into_iter().flat_map(|lines| lines.named(&attempt.name));
        own.any(|line| line.result == attempt.signature())
    }

    fn is_time_for_a_count(&self) -> bool {
        self.done.len().is_multiple_of(self.total / COUNTS)
            || self.last_line.elapsed() >= LONGEST_QUIET
    }

    fn say(&mut self, news: &str) {
        let done = self.done.len();
        let total = self.total;
        let width = self.total.to_string().len();
        self.aside(|| terminal::say(&format!("[{done:width$}/{total}] {news}")));
        self.last_line = Instant::now();
    }

    fn warn(&self, message: &str) {
        self.aside(|| terminal::warn(message));
    }

    /// Prints above the bar.
    fn aside(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

fn name(attempt: &Attempt) -> String {
    plain::line(&attempt.key().title(), 300)
}

pub fn describe(attempt: &Attempt, remark: &str) -> String {
    let status = Status::from(attempt.outcome);
    let (style, name) = (style(status), name(attempt));
    format!(
        "{style}{status:9}{style:#} {:8.3}s  {} {name}{remark}",
        attempt.duration_s, attempt.suite
    )
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
