//! A shard's events as they happen: a bar on a terminal, and plain lines anywhere else.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal;
use crate::journal::{Attempt, Event};
use crate::model::{Device, Outcome, Status, counted};
use crate::plan::ShardPlan;
use crate::report::plain;
use crate::report::text::{BOLD, style};

pub struct Progress {
    label: String,
    bar: Option<ProgressBar>,
    devices: String,
    done: usize,
    total: usize,
}

impl Progress {
    pub fn new(shard: &ShardPlan) -> Self {
        let label = format!("{} shard {}", shard.runner, shard.shard);
        Self { label, bar: None, devices: String::new(), done: 0, total: 0 }
    }

    pub fn show(&mut self, event: &Event) {
        match event {
            Event::Machine { devices } => {
                self.devices = plain::line(&Device::describe_all(devices), 200)
            }
            &Event::Scheduled { tests, workers } => self.begin(tests, workers),
            Event::Attempt(attempt) => self.attempt(attempt),
            Event::Trouble(trouble) => self.aside(|| terminal::warn(&trouble.message)),
            Event::Retired(it) => {
                self.aside(|| terminal::warn(format!("{} is retired: {}", it.device, it.reason)))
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
        // Retries would otherwise carry the count past its total.
        self.done = self.total.min(self.done + usize::from(!unconfirmed));
        let name = plain::line(&attempt.name, 300);
        if let Some(bar) = &self.bar {
            bar.set_position(self.done as u64);
            bar.set_message(name.clone());
            if matches!(attempt.outcome, Outcome::Passed | Outcome::Skipped) {
                return;
            }
        }
        let status = Status::from(attempt.outcome);
        let (style, width) = (style(status), self.total.to_string().len());
        let next = if unconfirmed { " (in a shared process; trying it alone)" } else { "" };
        let line = format!(
            "[{:width$}/{}] {style}{status:9}{style:#} {:8.3}s  {} {name}{next}",
            self.done, self.total, attempt.duration_s, attempt.suite
        );
        self.aside(|| terminal::say(&line));
    }

    fn aside(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
