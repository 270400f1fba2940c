//! What the journal's events have said so far about each test and process.

use std::collections::HashMap;
use std::sync::Arc;

use super::task::{Test, TestId};
use crate::gate::attempts::{Doubts, Tried};
use crate::journal::{Attempt, Ending, Event, Replay, Sickness};
use crate::model::{Outcome, TestKey};

/// A test that skips does so at once. One that has run for this many seconds did not.
const BRIEF: f64 = 1.0;
/// The same for a process's first test, which may have had to start the runtime.
const BRIEF_WITH_START_UP: f64 = 10.0;

pub struct Facts<'a> {
    ids: HashMap<TestKey<&'a str>, TestId>,
    pub tests: Vec<TestFacts<'a>>,
    pub processes: HashMap<u32, ProcessFacts>,
    pub last_process: u32,
    /// The last process of the sessions before this one.
    pub last_earlier_process: u32,
}

pub struct TestFacts<'a> {
    pub test: Test<'a>,
    attempts: Vec<AttemptFacts>,
    /// It has brought down two devices.
    pub is_culprit: bool,
    /// A device had to recover from it.
    pub has_hung_a_device: bool,
    pub replays: Vec<Replay>,
    /// The cases that skipped inside its last attempt, if they can be run by themselves.
    pub inner_skips: Vec<String>,
    /// The cause of its flake has been found.
    pub is_explained: bool,
    /// For a test that has to do with a fixture, the last process whose work no longer stands.
    pub undone_up_to: u32,
}

#[derive(Clone, Copy)]
pub struct AttemptFacts {
    pub tried: Tried,
    pub process: u32,
    pub alone: bool,
    pub crowded: bool,
    pub skipped_after_a_run: bool,
    /// Apart from starting the runtime, it took no time to speak of.
    pub is_brief: bool,
}

#[derive(Default)]
pub struct ProcessFacts {
    /// Those that it made an attempt at, in order.
    pub tests: Vec<TestId>,
    pub devices: Arc<[String]>,
    /// `None` while it runs, for one that was killed along with us, and for a test alone.
    pub ending: Option<Ending>,
    pub doubts: Doubts,
    pub may_have_lost_a_skip: bool,
    pub ended_before_its_wrapper_reported: bool,
}

impl TestFacts<'_> {
    /// Whether or not the attempt counts.
    pub fn was_attempted(&self) -> bool {
        !self.attempts.is_empty()
    }
}

impl<'a> Facts<'a> {
    pub fn new(tests: &[Test<'a>]) -> Self {
        let unknown = |&test| TestFacts {
            test,
            attempts: Vec::new(),
            is_culprit: false,
            has_hung_a_device: false,
            replays: Vec::new(),
            inner_skips: Vec::new(),
            is_explained: false,
            undone_up_to: 0,
        };
        let ids: HashMap<_, _> =
            tests.iter().enumerate().map(|(id, test)| (test.key, id)).collect();
        assert_eq!(ids.len(), tests.len(), "no attempt could ever be told from its twin's");
        Self {
            ids,
            tests: tests.iter().map(unknown).collect(),
            processes: HashMap::new(),
            last_process: 0,
            last_earlier_process: 0,
        }
    }

    pub fn id(&self, key: TestKey<&str>) -> Option<TestId> {
        // Borrowed like this, the map takes a key that lives less long than its own.
        let ids: &HashMap<TestKey<&str>, TestId> = &self.ids;
        ids.get(&key).copied()
    }

    /// A test's attempts that have not been struck out.
    pub fn counted(&self, test: TestId) -> Vec<AttemptFacts> {
        let facts = &self.tests[test];
        let counts = |attempt: &&AttemptFacts| {
            !self.processes[&attempt.process].doubts.strike(attempt.tried, facts.is_culprit)
        };
        let with_replays = |attempt: &AttemptFacts| AttemptFacts {
            tried: attempt.tried.after_replays(self.replays(test, attempt.process)),
            ..*attempt
        };
        facts.attempts.iter().filter(counts).map(with_replays).collect()
    }

    /// Those of a test's failure in one process that have not been struck out.
    pub fn replays(&self, test: TestId, failed_in: u32) -> impl Iterator<Item = &Replay> {
        self.tests[test].replays.iter().filter(move |replay| {
            replay.failed_in == failed_in && !self.processes[&replay.process].doubts.device_was_sick
        })
    }

    /// The tests that passed in a process, in order.
    pub fn passes_in(&self, process: u32) -> Vec<TestId> {
        let passed_here = |attempt: &AttemptFacts| {
            attempt.process == process && attempt.tried.outcome == Outcome::Passed
        };
        let tests = self.processes[&process].tests.iter().copied();
        tests.filter(|&test| self.tests[test].attempts.iter().any(passed_here)).collect()
    }

    /// Returns the tests that the event is news for.
    pub fn learn(&mut self, event: &Event) -> Vec<TestId> {
        match event {
            Event::Started(_) => {
                self.last_earlier_process = self.last_process;
                Vec::from_iter(0..self.tests.len())
            }
            Event::Attempt(attempt) => Vec::from_iter(self.learn_attempt(attempt)),
            Event::Ended(end) => {
                let process = self.process(end.process);
                process.ending = Some(end.ending);
                process.doubts.hid_a_skip = end.hid_a_skip;
                process.may_have_lost_a_skip = end.may_have_lost_a_skip;
                process.ended_before_its_wrapper_reported = end.ended_before_its_wrapper_reported;
                process.tests.clone()
            }
            Event::Replayed(replay) => {
                self.process(replay.process);
                if let Some(test) = self.id(replay.test.borrowed()) {
                    self.tests[test].replays.push(replay.clone());
                }
                Vec::new()
            }
            Event::Blame(blame) => {
                if let Some(test) = self.id(blame.test.borrowed()) {
                    self.tests[test].is_explained = true;
                }
                Vec::new()
            }
            Event::Recovered(sickness) => {
                if let Some(test) = self.learn_sickness(sickness) {
                    self.tests[test].has_hung_a_device = true;
                }
                Vec::from_iter(0..self.tests.len())
            }
            Event::Retired(sickness) => {
                if let Some(test) = self.learn_sickness(sickness) {
                    self.tests[test].is_culprit = true;
                }
                Vec::from_iter(0..self.tests.len())
            }
            _ => Vec::new(),
        }
    }

    fn process(&mut self, process: u32) -> &mut ProcessFacts {
        self.last_process = self.last_process.max(process);
        self.processes.entry(process).or_default()
    }

    fn learn_attempt(&mut self, attempt: &Attempt) -> Option<TestId> {
        let test = self.id(attempt.key());
        let process = self.process(attempt.process);
        let test = test?;
        let is_first = process.tests.is_empty();
        if is_first {
            process.devices = attempt.devices.clone();
        }
        process.tests.push(test);
        if let Some(names) = attempt.detail.as_ref().and_then(|detail| detail.inner_skips.as_ref())
        {
            self.tests[test].inner_skips.clone_from(names);
        }
        let attempts = &mut self.tests[test].attempts;
        attempts.reserve_exact(1);
        attempts.push(AttemptFacts {
            tried: Tried::of(attempt),
            process: attempt.process,
            alone: attempt.alone,
            crowded: attempt.crowded,
            skipped_after_a_run: attempt.skipped_after_a_run,
            is_brief: attempt.duration_s < if is_first { BRIEF_WITH_START_UP } else { BRIEF },
        });
        Some(test)
    }

    /// Returns the test that is at fault.
    fn learn_sickness(&mut self, sickness: &Sickness) -> Option<TestId> {
        for &process in &sickness.void {
            self.process(process).doubts.device_was_sick = true;
        }
        self.id(sickness.culprit()?)
    }
}
