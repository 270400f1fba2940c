//! Follows one process's events and says what they amount to. Pure, but for reading the clock.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::schedule::TestId;
use crate::framework::{Ended, Event};
use crate::model::{Cause, Detail, Outcome};
use crate::process::Exit;
use crate::profile::Summary;

/// One attempt at one test.
#[derive(Debug)]
pub struct Observed {
    pub test: TestId,
    pub outcome: Outcome,
    pub process: u32,
    pub alone: bool,
    pub began: Instant,
    pub duration: Duration,
    pub startup: Option<Duration>,
    pub detail: Detail,
    pub profile: Option<Box<Summary>>,
    /// Why its profile is not whole.
    pub trouble: Option<String>,
}

impl Observed {
    pub fn new(test: TestId, outcome: Outcome, process: u32, alone: bool) -> Self {
        Self {
            test,
            outcome,
            process,
            alone,
            began: Instant::now(),
            duration: Duration::ZERO,
            startup: None,
            detail: Detail::default(),
            profile: None,
            trouble: None,
        }
    }
}

/// What a process came to.
#[derive(Debug)]
pub struct Report {
    pub process: u32,
    /// The tests that passed or skipped in a shared process, in order. The passes are already told.
    pub ended: Vec<TestId>,
    /// Held back, because a failed set-up also looks like a skip until the process exits.
    pub skips: Vec<Observed>,
    pub end: End,
    /// One of its passes was really a skip.
    pub stray_skip: bool,
    /// It would not die.
    pub stuck: bool,
}

#[derive(Debug)]
pub enum End {
    Clean,
    /// A shared process's first failure, or any result of a test that ran alone.
    Result(Box<Observed>),
    /// A shared process ended badly while none of its tests was running.
    Broke(Box<Detail>),
    Cancelled,
}

/// How the process itself came to an end.
pub enum Death {
    /// `clean` is the framework's word that its run was whole.
    Exited {
        exit: Exit,
        clean: bool,
    },
    TimedOut(Duration),
    Unstarted(String),
    Cancelled,
}

pub struct Watch<'a> {
    wanted: HashMap<&'a str, TestId>,
    process: u32,
    alone: bool,
    spawned: Instant,
    /// When a test last started or ended. The time limit counts from here.
    pub progressed: Instant,
    current: Option<Observed>,
    seen: HashSet<TestId>,
    ended: Vec<TestId>,
    /// Passes in a shared process that have not been told yet.
    pub passes: Vec<Observed>,
    skips: Vec<Observed>,
    result: Option<Observed>,
    refusal: Option<&'static str>,
    stray_skip: bool,
}

impl<'a> Watch<'a> {
    pub fn new(wanted: HashMap<&'a str, TestId>, process: u32, alone: bool) -> Self {
        let now = Instant::now();
        Self {
            wanted,
            process,
            alone,
            spawned: now,
            progressed: now,
            current: None,
            seen: HashSet::new(),
            ended: Vec::new(),
            passes: Vec::new(),
            skips: Vec::new(),
            result: None,
            refusal: None,
            stray_skip: false,
        }
    }

    /// Whether nothing more that a shared process says may count.
    pub fn is_spoilt(&self) -> bool {
        !self.alone && self.result.is_some()
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::StraySkip => self.stray_skip = true,
            _ if self.is_spoilt() || self.refusal.is_some() => {}
            Event::Refused(reason) => self.refusal = Some(reason),
            Event::Started(name) => {
                let test = self.wanted.get(&*name).copied();
                // A test that is started over and over must not hold the time limit off for ever.
                if test.is_some_and(|test| !self.seen.contains(&test)) && !self.alone {
                    self.progressed = Instant::now();
                }
                let startup = (self.seen.is_empty() && !self.alone).then(|| self.spawned.elapsed());
                let observed =
                    |test| Observed::new(test, Outcome::Crashed, self.process, self.alone);
                self.current = test.map(|test| Observed { startup, ..observed(test) });
            }
            Event::Unfinished(detail) => {
                if let Some(current) = &mut self.current {
                    current.detail = detail;
                }
            }
            Event::Ended(ended) => self.end(ended),
        }
    }

    fn end(&mut self, Ended { outcome, seconds, detail }: Ended) {
        let Some(current) = self.current.take() else { return };
        let measured = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let duration = measured.unwrap_or(current.began.elapsed());
        let observed = Observed { outcome, duration, detail, ..current };
        // A forked child, or a profiler's second pass, repeats tests. Only a failure is news then.
        let first = self.seen.insert(observed.test);
        if outcome.is_failure() || first && self.alone {
            self.result = Some(observed);
        } else if first {
            self.progressed = Instant::now();
            self.ended.push(observed.test);
            if outcome == Outcome::Passed { &mut self.passes } else { &mut self.skips }
                .push(observed);
        }
    }

    pub fn conclude(mut self, death: Death, stuck: bool) -> Report {
        let (outcome, how) = match &death {
            Death::Exited { exit: exit @ Exit::Crash(_), .. } => {
                (Outcome::Crashed, exit.to_string())
            }
            Death::Exited { exit, .. } => (Outcome::Failed, exit.to_string()),
            Death::TimedOut(limit) => (
                Outcome::TimedOut,
                format!("timed out after {}", humantime::format_duration(*limit)),
            ),
            Death::Unstarted(why) => (Outcome::NotRun, why.clone()),
            Death::Cancelled => (Outcome::NotRun, String::new()),
        };
        let clean = matches!(death, Death::Exited { clean: true, .. });
        let mut end = match (self.result.take(), self.current.take()) {
            (Some(failure), _) if failure.outcome.is_failure() => End::Result(failure.into()),
            _ if matches!(death, Death::Cancelled) => End::Cancelled,
            (_, Some(mut cut_short)) => {
                let early = if outcome == Outcome::Failed { " before the test ended" } else { "" };
                cut_short.detail.lead_with(&format!("{how}{early}"));
                cut_short.outcome =
                    if outcome == Outcome::TimedOut { outcome } else { Outcome::Crashed };
                cut_short.duration = cut_short.began.elapsed();
                End::Result(cut_short.into())
            }
            (Some(mut result), None) => {
                if !clean {
                    let ending =
                        if result.outcome == Outcome::Skipped { "was skipped" } else { "passed" };
                    let detail =
                        Detail::saying(format!("the process {how} after the test {ending}"));
                    (result.outcome, result.detail) =
                        (outcome, Detail { cause: Some(Cause::Exit), ..detail });
                } else if self.stray_skip {
                    result.outcome = Outcome::Skipped;
                }
                End::Result(result.into())
            }
            (None, None) if self.alone => End::Result(self.never_started(outcome, &how).into()),
            (None, None) if clean => End::Clean,
            (None, None) => End::Broke(Detail::saying(how).into()),
        };
        if let (End::Result(result), true) = (&mut end, self.alone) {
            (result.began, result.duration) = (self.spawned, self.spawned.elapsed());
        }
        let Self { process, ended, skips, stray_skip, .. } = self;
        Report { process, ended, skips, end, stray_skip, stuck }
    }

    fn never_started(&self, outcome: Outcome, how: &str) -> Observed {
        let test = *self.wanted.values().next().expect("a job has a test");
        let message = match self.refusal {
            Some(refusal) => format!("the binary did not run it: {refusal}"),
            None if outcome == Outcome::NotRun => how.to_owned(),
            None => format!("the process {how} without starting the test"),
        };
        let outcome = if outcome == Outcome::Failed { Outcome::NotRun } else { outcome };
        Observed {
            detail: Detail::saying(message),
            ..Observed::new(test, outcome, self.process, true)
        }
    }
}
