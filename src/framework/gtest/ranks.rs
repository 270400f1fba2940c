//! The output of several ranks that run the same tests, each at its own pace.
//!
//! Only the banners say which test a line is about, so other text goes to every running test.

use std::collections::HashMap;

use super::printed::{Banner, BannerLine, TestText};
use crate::framework::running::Running;
use crate::framework::{Event, GoodExit};
use crate::model::{Detail, Outcome};

pub struct Ranks {
    running: Running,
    texts: HashMap<String, TestText>,
    /// How many ranks have begun their run and not ended it.
    open_runs: usize,
    has_a_closed_run: bool,
}

impl Ranks {
    /// Takes over from a reader of one rank, which may be in its run and in a test.
    pub fn new(
        is_in_a_run: bool,
        test: Option<(String, TestText)>,
        events: &mut Vec<Event>,
    ) -> Self {
        let mut running = Running::default();
        if let Some((name, _)) = &test {
            running.start(name, events);
        }
        Self {
            running,
            texts: HashMap::from_iter(test),
            open_runs: usize::from(is_in_a_run),
            has_a_closed_run: !is_in_a_run,
        }
    }

    pub fn line(&mut self, text: &str, events: &mut Vec<Event>) {
        let Some(line) = BannerLine::parse(text) else {
            return self.texts.values_mut().for_each(|of_test| of_test.line(text));
        };
        match line.banner {
            Banner::Frame if line.opens_a_run() => self.open_runs += 1,
            Banner::Frame if line.closes_a_run() => {
                self.open_runs = self.open_runs.saturating_sub(1);
                self.has_a_closed_run = true;
            }
            Banner::Frame | Banner::Divider => {}
            Banner::Run => {
                self.running.start(line.rest, events);
                self.texts.entry(line.rest.to_owned()).or_default();
            }
            // A rank that has ended lists its failures and skips again, without their times.
            Banner::Verdict(Outcome::Failed | Outcome::Skipped)
                if self.has_a_closed_run && line.seconds().is_none() => {}
            Banner::Verdict(outcome) => {
                let Some((name, of_test)) = self.texts.iter().find(|(name, _)| line.is_about(name))
                else {
                    return;
                };
                let name = name.clone();
                self.running.end(&name, of_test.ended(outcome, line.seconds()), events);
                if !self.running.has(&name) {
                    self.texts.remove(&name);
                }
            }
        }
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        let detail =
            |name: &str| self.texts.get(name).map_or_else(Detail::default, TestText::detail);
        self.running.finish(detail, events);
        if self.open_runs == 0 {
            events.push(Event::Closed(GoodExit::Zero));
        }
    }
}
