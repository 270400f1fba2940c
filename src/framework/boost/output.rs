//! The log at the level `test_suite`. The exit status will not do: where some failures are
//! expected, Boost counts a fixture's among them, and exits 0.

use std::collections::BTreeMap;
use std::path::Path;

use crate::framework::lines::Lines;
use crate::framework::parser::{TEXT_LIMIT, append};
use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Check, Detail, Location, Outcome};
use crate::process::{Exit, Tail};

/// After an exception, and after a failed check.
const FAILURE_STATUSES: [i32; 2] = [200, 201];
const TIMEOUT: &str = "timeout while executing function";
const CONTEXT: &str = "Failure occurred in a following context:";

pub struct Output {
    lines: Lines,
    run: Run,
}

struct Run {
    /// With how many of its checks each may fail.
    wanted: BTreeMap<String, usize>,
    suites: Vec<String>,
    case: Option<Running>,
    /// The cases that failed, and the units that were skipped for that. They may not be wanted.
    broken: Vec<String>,
}

struct Running {
    path: String,
    errors: usize,
    is_aborted: bool,
    detail: Detail,
    /// The last one, which its context may yet follow.
    check: Option<Check>,
    is_in_a_context: bool,
    output: Tail,
}

/// `file(3): error: in "suite/case": message`.
pub struct LoggedError<'a> {
    place: Option<Location>,
    is_fatal: bool,
    pub unit: &'a str,
    message: &'a str,
}

/// One of Boost's own lines about a case, a suite or the module.
enum Progress<'a> {
    EnteredSuite(&'a str),
    LeftSuite,
    EnteredCase(&'a str),
    LeftCase { microseconds: Option<f64> },
    Skipped { unit: &'a str, reason: &'a str },
    LeftModule,
}

impl Output {
    pub fn new(wanted: BTreeMap<String, usize>) -> Self {
        let run = Run { wanted, suites: Vec::new(), case: None, broken: Vec::new() };
        Self { lines: Lines::default(), run }
    }
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.run.line(line, events));
    }

    fn finish(&mut self, _: Option<&Exit>, events: &mut Vec<Event>) {
        self.lines.finish(|line| self.run.line(line, events));
        events.extend(self.run.case.take().map(|case| Event::Unfinished(case.into_detail())));
    }

    fn is_in_step_with_output(&self) -> bool {
        true
    }

    fn without_own_words<'l>(&self, line: &'l str) -> Option<&'l str> {
        match Progress::parse(line) {
            Some(_) => None,
            None => Some(line).filter(|line| !line.starts_with("Test case ")),
        }
    }
}

impl Run {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        match (Progress::parse(line), &mut self.case) {
            (Some(Progress::LeftCase { microseconds }), _) => {
                let Some(case) = self.case.take() else { return };
                let allowed = self.wanted.get(&case.path).copied().unwrap_or(0);
                let seconds = microseconds.map(|time| time / 1e6);
                let path = case.path.clone();
                let ended = Ended { seconds, ..case.end(allowed) };
                self.broken.extend(ended.outcome.is_failure().then_some(path));
                events.push(Event::Ended(ended));
            }
            (Some(progress), None) => self.advance(progress, events),
            (_, Some(case)) => case.text(line),
            (None, None) => {
                let Some(error) = LoggedError::parse(line) else { return };
                let detail = Detail { location: error.place, ..Detail::saying(error.message) };
                events.push(Event::FailedOutside(detail));
            }
        }
    }

    fn advance(&mut self, progress: Progress, events: &mut Vec<Event>) {
        match progress {
            Progress::EnteredSuite(name) => self.suites.push(name.to_owned()),
            Progress::LeftSuite => _ = self.suites.pop(),
            Progress::EnteredCase(name) => {
                let path = Vec::from_iter(self.suites.iter().map(String::as_str).chain([name]));
                events.push(Event::Started(path.join("/")));
                self.case = Some(Running::new(path.join("/")));
            }
            Progress::Skipped { reason: "disabled", .. } | Progress::LeftCase { .. } => {}
            Progress::Skipped { unit, reason } => {
                let outcome = self.outcome_of_a_skip(reason);
                self.broken.extend((outcome == Outcome::NotRun).then(|| unit.to_owned()));
                let inside = self.wanted.range(format!("{unit}/")..format!("{unit}0"));
                for (path, _) in self.wanted.get_key_value(unit).into_iter().chain(inside) {
                    events.push(Event::Started(path.clone()));
                    events.push(Event::Ended(Ended::saying(outcome, reason)));
                }
            }
            Progress::LeftModule => {
                events.extend(FAILURE_STATUSES.map(Event::FailureStatus));
                events.push(Event::Closed(GoodExit::Zero));
            }
        }
    }

    /// Boost also skips for a failure, however far back, and for a suite that has run out of time.
    fn outcome_of_a_skip(&self, reason: &str) -> Outcome {
        let is_a_skip = match reason.strip_prefix("dependency test ") {
            Some(rest) => {
                let needed = rest.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
                let overlaps = |a: &str, b: &str| Path::new(a).starts_with(b);
                needed.is_some_and(|(needed, state)| {
                    !state.contains("failed")
                        && !self
                            .broken
                            .iter()
                            .any(|it| overlaps(it, needed) || overlaps(needed, it))
                })
            }
            None => reason.starts_with("precondition"),
        };
        if is_a_skip { Outcome::Skipped } else { Outcome::NotRun }
    }
}

impl Running {
    fn new(path: String) -> Self {
        Self {
            path,
            errors: 0,
            is_aborted: false,
            detail: Detail::default(),
            check: None,
            is_in_a_context: false,
            output: Tail::new(TEXT_LIMIT),
        }
    }

    fn text(&mut self, line: &str) {
        self.output.push_line(line);
        self.is_in_a_context = line == CONTEXT || self.is_in_a_context && line.starts_with("    ");
        if let Some(error) = LoggedError::parse(line).filter(|error| error.unit == self.path) {
            self.errors += 1;
            self.is_aborted |= error.is_fatal;
            append(&mut self.detail.message, error.message);
            self.detail.failed_checks.extend(self.check.replace(error.check()));
            self.detail.location = self.detail.location.take().or(error.place);
        } else if let Some((place, _)) = line.split_once(": last checkpoint") {
            self.detail.location = self.detail.location.take().or(location(place));
        } else if let Some(check) = self.check.as_mut().filter(|_| self.is_in_a_context)
            && line != CONTEXT
        {
            append(&mut self.detail.message, line);
            check.remark += line;
        }
    }

    fn end(self, allowed_errors: usize) -> Ended {
        if self.errors <= allowed_errors && !self.is_aborted {
            return Ended::plain(Outcome::Passed);
        }
        let detail = self.into_detail();
        let is_late = detail.message.as_ref().is_some_and(|message| message.contains(TIMEOUT));
        let outcome = if is_late { Outcome::TimedOut } else { Outcome::Failed };
        Ended { outcome, seconds: None, detail }
    }

    fn into_detail(mut self) -> Detail {
        self.detail.failed_checks.extend(self.check);
        Detail { output: self.output.text(), ..self.detail }
    }
}

impl<'a> LoggedError<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (before, rest) = line.split_once("error: in \"")?;
        let (unit, message) = rest.split_once("\": ")?;
        let (place, severity) = before.rsplit_once(": ")?;
        Some(Self { place: location(place), is_fatal: severity.contains("fatal"), unit, message })
    }

    fn check(&self) -> Check {
        // What follows is the values.
        match self.message.split_once(" has failed") {
            Some((source, _)) => Check::new(self.place.as_ref(), source, ""),
            None => Check::new(self.place.as_ref(), "", self.message),
        }
    }
}

/// From `file(3)`. An exception is at `unknown location(0)`.
fn location(place: &str) -> Option<Location> {
    let (file, line) = place.strip_suffix(')')?.rsplit_once('(')?;
    Some(Location::new(file, line.parse().ok().filter(|&line| line > 0)?))
}

impl<'a> Progress<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let after = |words: &str| Some(line.split_once(words)?.1);
        if let Some(rest) = after("): Entering test case \"") {
            Some(Self::EnteredCase(rest.strip_suffix('"')?))
        } else if let Some(rest) = after("): Leaving test case \"") {
            let time = rest.rsplit_once("; testing time: ").map(|(_, time)| time);
            Some(Self::LeftCase { microseconds: time.and_then(microseconds) })
        } else if let Some(rest) = after("): Entering test suite \"") {
            Some(Self::EnteredSuite(rest.strip_suffix('"')?))
        } else if after("): Leaving test suite \"").is_some() {
            Some(Self::LeftSuite)
        } else if after("Leaving test module \"").is_some() {
            Some(Self::LeftModule)
        } else {
            let rest = after("): Test case \"").or_else(|| after("): Test suite \""))?;
            let (unit, reason) = rest.split_once("\" is skipped because ")?;
            Some(Self::Skipped { unit, reason })
        }
    }
}

fn microseconds(time: &str) -> Option<f64> {
    match time.strip_suffix("ms") {
        Some(milliseconds) => Some(milliseconds.parse::<f64>().ok()? * 1e3),
        None => time.strip_suffix("us")?.parse().ok(),
    }
}
