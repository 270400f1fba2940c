//! Follows a GoogleTest process. What it prints is read as it comes, so that a crash can be traced
//! to a test; the report at the end settles whatever its listeners left unsaid.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::printed::{Banner, BannerLine, Messages, TestText};
use super::ranks::Ranks;
use super::report::{self, Case};
use crate::framework::lines::Lines;
use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Detail, Outcome};
use crate::process::Exit;

pub struct Output {
    lines: Lines,
    reader: Reader,
    report: Option<PathBuf>,
    printer: Rc<Cell<Printer>>,
}

enum Reader {
    OneRank(Box<Run>),
    /// From the first line that shows that there are several.
    Ranks(Ranks),
}

/// What a binary's processes have shown of its printer so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Printer {
    #[default]
    Unknown,
    TellsAll,
    /// A report has told something that it had not.
    Omits,
}

#[derive(Default)]
struct Run {
    /// The wanted tests, with the verdicts that have been printed for them.
    verdicts: HashMap<String, Option<Outcome>>,
    test: Option<Test>,
    /// What has been printed outside any test, since the last banner.
    outside: Messages,
    /// Whether the printer announces tests. If not, any failure seems to be outside them.
    announces: bool,
    /// A failure that was printed before any test was announced.
    unplaced_failure: Option<Detail>,
    has_failed_outside: bool,
    /// The reason of a skip outside any test.
    skipped_outside: Option<String>,
    opened: bool,
    closed: bool,
    may_have_ranks: bool,
}

struct Test {
    name: String,
    /// A test can print anything, so a verdict stands only once the framework has moved on.
    verdict: Option<Outcome>,
    seconds: Option<f64>,
    text: TestText,
    /// What follows the verdict, which may be its suite's tear-down.
    afterwards: Messages,
}

impl Output {
    pub fn new<'a>(
        wanted: impl Iterator<Item = &'a str>,
        report: Option<PathBuf>,
        printer: Rc<Cell<Printer>>,
        may_have_ranks: bool,
    ) -> Self {
        let verdicts = wanted.map(|name| (name.to_owned(), None)).collect();
        let run = Run { verdicts, may_have_ranks, ..Run::default() };
        Self { lines: Lines::default(), reader: Reader::OneRank(run.into()), report, printer }
    }
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.reader.line(line, events));
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        self.lines.finish(|line| self.reader.line(line, events));
        let run = match &mut self.reader {
            Reader::OneRank(run) => run,
            // They have all written to the one report, over each other.
            Reader::Ranks(ranks) => return ranks.finish(events),
        };
        run.end_test(events);
        run.end_stretch_outside(events);
        // A process that hangs on its way out has written its report too.
        match self.report.as_deref().and_then(report::read) {
            Some(cases) => {
                let told_before = events.len();
                let had_closed = run.closed;
                run.settle(cases, events);
                if events.len() > told_before || !had_closed {
                    self.printer.set(Printer::Omits);
                } else if run.announces && self.printer.get() == Printer::Unknown {
                    self.printer.set(Printer::TellsAll);
                }
            }
            None if run.closed && exit.is_some() => run.place_failure_outside(events),
            None => {}
        }
        if run.closed {
            events.push(Event::Closed(GoodExit::Zero));
        }
    }

    fn is_in_step_with_output(&self) -> bool {
        matches!(self.reader, Reader::OneRank(_))
    }

    fn without_own_words<'l>(&self, line: &'l str) -> Option<&'l str> {
        if line.starts_with("Note: Google Test filter") {
            return None;
        }
        Some(BannerLine::parse(line).map_or(line, |banner| banner.before))
    }
}

impl Reader {
    fn line(&mut self, text: &str, events: &mut Vec<Event>) {
        if let Self::OneRank(run) = self
            && run.is_another_ranks(text)
        {
            *self = Self::Ranks(run.hand_over(events));
        }
        match self {
            Self::OneRank(run) => run.line(text, events),
            Self::Ranks(ranks) => ranks.line(text, events),
        }
    }
}

impl Run {
    /// Whether a line begins the run, or a test, for the second time.
    fn is_another_ranks(&self, text: &str) -> bool {
        if !self.may_have_ranks {
            return false;
        }
        let Some(line) = BannerLine::parse(text) else { return false };
        let has_started = self.test.as_ref().is_some_and(|test| test.name == line.rest)
            || self.verdicts.get(line.rest).is_some_and(Option::is_some);
        self.opened && line.opens_a_run() || has_started && line.banner == Banner::Run
    }

    fn hand_over(&mut self, events: &mut Vec<Event>) -> Ranks {
        let running = self.test.take_if(|test| test.verdict.is_none());
        self.end_test(events);
        Ranks::new(!self.closed, running.map(|test| (test.name, test.text)), events)
    }

    fn line(&mut self, text: &str, events: &mut Vec<Event>) {
        let Some(line) = BannerLine::parse(text) else { return self.text(text) };
        let running = self.test.as_mut().filter(|test| test.verdict.is_none());
        match (line.banner, running) {
            (Banner::Verdict(outcome), _) => self.verdict(outcome, &line, text),
            // Some listeners announce each test and print no verdict.
            (Banner::Run, Some(test))
                if test.name != line.rest && self.verdicts.get(line.rest) == Some(&None) =>
            {
                self.start_test(line.rest, events);
            }
            (_, Some(test)) => test.text(text),
            (Banner::Run, None) => {
                self.end_test(events);
                self.start_test(line.rest, events);
            }
            (Banner::Divider | Banner::Frame, None) => {
                self.end_test(events);
                self.end_stretch_outside(events);
                self.opened |= line.opens_a_run();
                self.closed |= line.closes_a_run();
            }
        }
    }

    fn text(&mut self, text: &str) {
        match &mut self.test {
            Some(test) => test.text(text),
            None => self.outside.line(text),
        }
    }

    fn verdict(&mut self, outcome: Outcome, line: &BannerLine, text: &str) {
        match &mut self.test {
            Some(test) if line.is_about(&test.name) => {
                test.text.output.push(line.before.as_bytes());
                (test.verdict, test.seconds) = (Some(outcome), line.seconds());
                test.afterwards = Messages::default();
            }
            // A listener that keeps failures' messages to itself may still print this summary.
            None if line.rest.ends_with("SetUpTestSuite or TearDownTestSuite")
                && !self.has_failed_outside
                && self.unplaced_failure.is_none() =>
            {
                self.unplaced_failure = Some(Detail::saying(format!("{} failed", line.rest)));
            }
            _ => self.text(text),
        }
    }

    fn start_test(&mut self, name: &str, events: &mut Vec<Event>) {
        self.announces = true;
        self.place_failure_outside(events);
        self.end_stretch_outside(events);
        events.push(Event::Started(name.to_owned()));
        self.test = Some(Test {
            name: name.to_owned(),
            verdict: None,
            seconds: None,
            text: TestText::default(),
            afterwards: Messages::default(),
        });
    }

    fn end_test(&mut self, events: &mut Vec<Event>) {
        let Some(test) = self.test.take() else { return };
        let Some(mut outcome) = test.verdict else {
            return events.push(Event::Unfinished(test.text.detail()));
        };
        if let Some(verdict) = self.verdicts.get_mut(&test.name) {
            // A `main` may run its tests again. That a later round skips one takes no pass away.
            if *verdict == Some(Outcome::Passed) && outcome == Outcome::Skipped {
                outcome = Outcome::Passed;
            }
            *verdict = Some(outcome);
        }
        events.push(Event::Ended(test.text.ended(outcome, test.seconds)));
        self.outside = test.afterwards;
    }

    fn end_stretch_outside(&mut self, events: &mut Vec<Event>) {
        let messages = std::mem::take(&mut self.outside);
        if messages.has_failure {
            self.unplaced_failure.get_or_insert(messages.detail());
        } else if self.skipped_outside.is_none() {
            self.skipped_outside = messages.detail().message;
        }
        if self.announces {
            self.place_failure_outside(events);
        }
    }

    fn place_failure_outside(&mut self, events: &mut Vec<Event>) {
        if let Some(failure) = self.unplaced_failure.take() {
            events.push(Event::FailedOutside(failure));
            self.has_failed_outside = true;
        }
    }

    /// Tells what the report knows and the output did not. Failures come last, because nothing
    /// that follows one is listened to.
    fn settle(&mut self, cases: Vec<Case>, events: &mut Vec<Event>) {
        self.closed = true;
        let some_test_failed = cases.iter().any(|case| case.failed && case.name.is_some());
        if some_test_failed {
            self.unplaced_failure = None;
        }
        if !self.has_failed_outside {
            if let Some(case) = cases.iter().find(|case| case.failed && case.name.is_none()) {
                self.unplaced_failure = Some(case.detail.clone());
            }
            self.place_failure_outside(events);
        }
        let mut failures = Vec::new();
        for case in cases {
            let Some(name) = case.name.clone() else { continue };
            let printed = self.verdicts.get(&name).copied().flatten();
            let is_news = printed.is_none() || case.failed && printed != Some(Outcome::Failed);
            // It may be a failed set-up that kept it from starting, and that cannot be told here.
            let is_unclear = !case.started && some_test_failed;
            if !is_news || is_unclear {
                continue;
            }
            let result = self.result_of(case);
            if result.outcome.is_failure() {
                failures.push(Event::Reported(name, result));
            } else {
                events.push(Event::Reported(name, result));
            }
        }
        events.extend(failures);
    }

    fn result_of(&self, case: Case) -> Ended {
        if case.failed {
            return ended(Outcome::Failed, case.seconds, case.detail);
        }
        if case.started {
            let outcome = if case.skipped { Outcome::Skipped } else { Outcome::Passed };
            return ended(outcome, case.seconds, case.detail);
        }
        // GoogleTest prints an environment's reason twice.
        let reason = self.skipped_outside.as_deref().and_then(|said| said.lines().next());
        let detail = Detail::saying(reason.unwrap_or("its environment skipped it"));
        ended(Outcome::Skipped, case.seconds, detail)
    }
}

fn ended(outcome: Outcome, seconds: Option<f64>, detail: Detail) -> Ended {
    let detail = if outcome == Outcome::Passed { Detail::default() } else { detail };
    Ended { outcome, seconds, detail }
}

impl Test {
    fn text(&mut self, line: &str) {
        self.text.line(line);
        if self.verdict.is_some() {
            self.afterwards.line(line);
        }
    }
}
