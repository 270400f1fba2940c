//! Follows a CTS program. Its lines are read as they come, so that a crash can be traced to a test,
//! and its results file must then bear them out.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::results;
use crate::framework::lines::Lines;
use crate::framework::parser::{TEXT_LIMIT, append};
use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Check, Detail, Location, Outcome};
use crate::process::{Exit, Tail};

/// What follows the name of a test that has skipped.
const SKIPS: [&str; 4] = [
    "test not supported",
    "skipped (requires",
    "test currently not implemented",
    "tests is not supported in offline",
];

/// The harness fails a test with these, in place of its verdict or after it.
const HARNESS_FAILURES: [&str; 2] = ["ERROR: Unable to create testing ", "clFinish failed: "];

/// What it prints before any test when it cannot do as asked; and our words for that.
const REFUSALS: [(&str, &str); 7] = [
    ("clGetPlatformIDs failed", "there is no OpenCL platform"),
    ("platform index out of range", "there is no such OpenCL platform"),
    ("clGetDeviceIDs failed", "there is no OpenCL device of that type"),
    ("device index out of range", "there is no such OpenCL device"),
    (
        "did not match any test names",
        "it took an argument for the name of a test, and has no such test",
    ),
    ("has already been selected", "one of its arguments names a test"),
    ("Test names:", "it printed its help; check the suite's `args`"),
];

pub struct Output {
    lines: Lines,
    run: Run,
    results: PathBuf,
}

#[derive(Default)]
struct Run {
    /// The wanted tests, with the verdicts that have been told for them.
    told: IndexMap<String, Option<Outcome>>,
    /// The latest to have started.
    test: Option<Test>,
    /// The last thing that it has said before any test.
    preamble: String,
    /// What it made of all its tests as it started, and why.
    whole: Option<(Outcome, String)>,
    has_summed_up: bool,
}

struct Test {
    name: String,
    /// It stands only once the harness has moved on.
    verdict: Option<Outcome>,
    /// Why it would have skipped.
    reason: String,
    errors: Detail,
    output: Tail,
}

impl Output {
    pub fn new<'a>(wanted: impl Iterator<Item = &'a str>, results: PathBuf) -> Self {
        let told = wanted.map(|name| (name.to_owned(), None)).collect();
        Self { lines: Lines::default(), run: Run { told, ..Run::default() }, results }
    }
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.run.line(line, events));
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        let run = &mut self.run;
        self.lines.finish(|line| run.line(line, events));
        if let Some((outcome, reason)) = &run.whole {
            let result =
                |name: &String| Event::Reported(name.clone(), Ended::saying(*outcome, reason));
            events.extend(run.told.keys().map(result));
            events.push(Event::Closed(GoodExit::Zero));
            return;
        }
        let written = results::read(&self.results);
        if let Some(test) = run.test.as_mut() {
            let word = written.as_ref().and_then(|written| written.get(&test.name));
            test.verdict = test.verdict.or(word.copied());
            if word.is_none() && !run.has_summed_up && test.verdict != Some(Outcome::Failed) {
                events.push(Event::Unfinished(test.failure()));
                return;
            }
        }
        run.end_test(events);
        match written {
            Some(written) => run.confirm(&written, events),
            None if run.has_summed_up && exit == Some(&Exit::SUCCESS) => {
                events.push(Event::ProcessError("its program wrote no results file".to_owned()));
            }
            None => {}
        }
    }

    fn is_in_step_with_output(&self) -> bool {
        true
    }

    fn without_own_words<'l>(&self, line: &'l str) -> Option<&'l str> {
        let is_a_verdict =
            self.run.test.as_ref().is_some_and(|test| test.verdict_in(line).is_some());
        (!is_a_verdict && self.run.start_in(line).is_none()).then_some(line)
    }
}

impl Run {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        if let Some(name) = self.start_in(line) {
            self.end_test(events);
            self.test = Some(Test::new(name));
            events.push(Event::Started(name.to_owned()));
        } else if let Some(test) = &mut self.test {
            let is_a_total = line.starts_with("PASSED ") || line.starts_with("FAILED ");
            self.has_summed_up = test.verdict.is_some() && (is_a_total || self.has_summed_up);
            if !self.has_summed_up {
                test.line(line);
            }
        } else {
            self.before_any_test(line, events);
        }
    }

    /// Tests print lines of their own that end in dots, so one counts only between tests.
    fn start_in<'l>(&self, line: &'l str) -> Option<&'l str> {
        let name = line.strip_suffix("...")?;
        let is_between_tests =
            self.test.as_ref().is_none_or(|test| test.verdict.is_some() && test.name != name);
        (is_between_tests && self.told.get(name) == Some(&None)).then_some(name)
    }

    fn before_any_test(&mut self, line: &str, events: &mut Vec<Event>) {
        if let Some((_, refusal)) = REFUSALS.iter().find(|(phrase, _)| line.contains(phrase)) {
            events.push(Event::Refused(refusal));
        } else if line.ends_with("Test skipped while initialization") {
            self.whole = Some((Outcome::Skipped, self.about_the_whole("skipped")));
        } else if line.ends_with("Test failed while initialization") {
            self.whole = Some((Outcome::Failed, self.about_the_whole("failed")));
        } else if line.starts_with("sizeof( void*)") {
            // The description of the device ends here.
            self.preamble.clear();
        } else if !line.trim().is_empty() && !line.starts_with("Saving results to") {
            line.trim().clone_into(&mut self.preamble);
        }
    }

    fn about_the_whole(&self, verb: &str) -> String {
        let why =
            if self.preamble.is_empty() { String::new() } else { format!(": {}", self.preamble) };
        format!("its whole program {verb} as it started{why}")
    }

    fn end_test(&mut self, events: &mut Vec<Event>) {
        let Some(test) = self.test.take() else { return };
        let outcome = test.verdict.unwrap_or(Outcome::Failed);
        let detail = match outcome {
            Outcome::Passed => Detail::default(),
            Outcome::Skipped => Detail::saying(&test.reason),
            _ => test.failure(),
        };
        self.told.insert(test.name, Some(outcome));
        events.push(Event::Ended(Ended { outcome, seconds: None, detail }));
    }

    /// Tells what the file knows and the lines did not. The run is closed only if it has every test.
    fn confirm(&self, written: &IndexMap<String, Outcome>, events: &mut Vec<Event>) {
        let mut is_whole = true;
        for (name, &told) in &self.told {
            match written.get(name) {
                None => is_whole &= told.is_none(),
                Some(&outcome) if told == Some(outcome) => {}
                Some(Outcome::Passed) => {
                    events.push(Event::Reported(name.clone(), Ended::plain(Outcome::Passed)));
                }
                Some(&outcome) => {
                    let ended = Ended::saying(outcome, "its results file says so");
                    events.push(Event::Reported(name.clone(), ended));
                }
            }
        }
        if is_whole {
            events.push(Event::Closed(GoodExit::Zero));
        }
    }
}

impl Test {
    fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            verdict: None,
            reason: String::new(),
            errors: Detail::default(),
            output: Tail::new(TEXT_LIMIT),
        }
    }

    /// The test's own last line may lack its newline.
    fn verdict_in(&self, line: &str) -> Option<Outcome> {
        for (at, name) in line.match_indices(&*self.name) {
            let Some(rest) = line[at + name.len()..].strip_prefix(' ') else { continue };
            match rest {
                "passed" => return Some(Outcome::Passed),
                "FAILED" => return Some(Outcome::Failed),
                _ if SKIPS.iter().any(|skip| rest.starts_with(skip)) => {
                    return Some(Outcome::Skipped);
                }
                _ => {}
            }
        }
        None
    }

    fn line(&mut self, line: &str) {
        self.output.push_line(line);
        if let Some(verdict) = self.verdict_in(line) {
            self.verdict = Some(verdict);
            if self.reason.is_empty() || !line.ends_with("test not supported") {
                line.clone_into(&mut self.reason);
            }
            return;
        }
        let is_a_harness_failure = HARNESS_FAILURES.iter().any(|start| line.starts_with(start));
        if is_a_harness_failure {
            self.verdict = Some(Outcome::Failed);
        }
        if is_a_harness_failure || line.contains("ERROR") {
            append(&mut self.errors.message, line.trim());
            let place = place_in(line);
            self.errors.failed_checks.add(Check::new(place.as_ref(), "", line));
            self.errors.location = self.errors.location.take().or(place);
        } else if self.verdict.is_none() && !line.trim().is_empty() {
            line.trim().clone_into(&mut self.reason);
        }
    }

    fn failure(&self) -> Detail {
        let mut detail = Detail { output: self.output.text(), ..self.errors.clone() };
        if detail.message.is_none() && self.verdict == Some(Outcome::Failed) {
            detail.message = Some(format!("{} FAILED", self.name));
        }
        detail
    }
}

/// As in `ERROR: Unable to map! (CL_INVALID_VALUE from test_map.cpp:42)`.
fn place_in(line: &str) -> Option<Location> {
    let (_, place) = line.trim_end().strip_suffix(')')?.rsplit_once(" from ")?;
    Location::parse(place)
}
