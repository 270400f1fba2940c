//! A shard's events as they happen: a bar on a terminal, and plain lines anywhere else.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal;
use crate::journal::{Attempt, Event};
use crate::model::{Device, JobId, Outcome, Status, counted};
use crate::report::plain;
use crate::report::text::{BOLD, style};

pub struct Progress {
    label: String,
    bar: Option<ProgressBar>,
    devices: String,
    /// Hashes of the tests that have a result, so that one which runs again is counted once.
    done: HashSet<u64>,
    total: usize,
}

impl Progress {
    pub fn new(job: &JobId) -> Self {
        Self {
            label: job.to_string(),
            bar: None,
            devices: String::new(),
            done: HashSet::new(),
            total: 0,
        }
    }

    pub fn show(&mut self, event: &Event) {
        match event {
            Event::Machine { devices } => {
                self.devices = plain::line(&Device::describe_all(devices), 200)
            }
            &Event::Scheduled { tests, workers } => self.begin(tests, workers),
            Event::Attempt(attempt) => self.attempt(attempt),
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
        let (label, tests_word, workers) =
            (&self.label, counted(tests, "test"), counted(workers, "worker"));
        terminal::say(&format!("{BOLD}{label}{BOLD:#}: {tests_word}, {workers}, {}", self.devices));
        if std::io::stderr().is_terminal() {
            let style =
                ProgressStyle::with_template("{elapsed_precise} {bar:30} {pos}/{len} {wide_msg}");
            let bar = ProgressBar::new(tests as u64).with_style(style.expect("a valid template"));
            bar.enable_steady_tick(Duration::from_millis(250));
            self.bar = Some(bar);
        }
    }

    fn attempt(&mut self, attempt: &Attempt) {
        let unconfirmed = attempt.outcome.is_failure() && !attempt.alone;
        if !unconfirmed {
            self.done.insert(self.done.hasher().hash_one(attempt.key()));
        }
        let (done, name) = (self.done.len(), plain::line(&attempt.key().title(), 300));
        if let Some(bar) = &self.bar {
            bar.set_position(done as u64);
            bar.set_message(name.clone());
            if matches!(attempt.outcome, Outcome::Passed | Outcome::Skipped) {
                return;
            }
        }
        let status = Status::from(attempt.outcome);
        let (style, width) = (style(status), self.total.to_string().len());
        let next = if unconfirmed { " (in a shared process; trying it alone)" } else { "" };
        let line = format!(
            "[{done:width$}/{}] {style}{status:9}{style:#} {:8.3}s  {} {name}{next}",
            self.total, attempt.duration_s, attempt.suite
        );
        self.aside(|| terminal::say(&line));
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

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
