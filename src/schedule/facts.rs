//! The journal's attempts so far, by test and by process.

use std::collections::HashMap;
use std::sync::Arc;

use super::task::{Excusal, Test, TestId};
use crate::journal::attempts::Tried;
use crate::journal::{Attempt, Event, Processes};
use crate::model::{Outcome, TestKey};

/// A test that skips does so at once. One that has run for this many seconds did not.
const BRIEF: f64 = 1.0;
/// The same for a process's first test, which may have had to start the runtime.
const BRIEF_WITH_START_UP: f64 = 10.0;

pub struct Facts<'a> {
    ids: HashMap<TestKey<&'a str>, TestId>,
    pub tests: Vec<TestFacts<'a>>,
    pub processes: Processes,
    /// By process.
    pub batches: HashMap<u32, BatchFacts>,
    pub last_process: u32,
    /// The last process of the sessions before this one.
    pub last_earlier_process: u32,
    /// For each second attempt, the last process before it.
    second_attempts: Vec<u32>,
}

pub struct TestFacts<'a> {
    pub test: Test<'a>,
    attempts: Vec<AttemptFacts>,
    /// A device had to recover from it.
    pub has_hung_a_device: bool,
    /// The cases that skipped inside its last attempt, if they can be run by themselves.
    pub inner_skips: Vec<String>,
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
    pub had_fewer_gpus: bool,
    /// Apart from starting the runtime, it took no time to speak of.
    pub is_brief: bool,
    /// It failed with the signature that is expected of it.
    pub is_as_expected: bool,
}

#[derive(Default)]
pub struct BatchFacts {
    /// Those that it made an attempt at, in order.
    pub tests: Vec<TestId>,
    pub devices: Arc<Vec<String>>,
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
            has_hung_a_device: false,
            inner_skips: Vec::new(),
            undone_up_to: 0,
        };
        let ids: HashMap<_, _> =
            tests.iter().enumerate().map(|(id, test)| (test.key, id)).collect();
        assert_eq!(ids.len(), tests.len(), "no attempt could ever be told from its twin's");
        Self {
            ids,
            tests: tests.iter().map(unknown).collect(),
            processes: Processes::default(),
            batches: HashMap::new(),
            last_process: 0,
            last_earlier_process: 0,
            second_attempts: Vec::new(),
        }
    }

    pub fn id(&self, key: TestKey<&str>) -> Option<TestId> {
        // Borrowed like this, the map takes a key that lives less long than its own.
        let ids: &HashMap<TestKey<&str>, TestId> = &self.ids;
        ids.get(&key).copied()
    }

    /// A test's attempts that have not been struck out.
    pub fn counted(&self, test: TestId) -> Vec<AttemptFacts> {
        let count = |attempt: &AttemptFacts| {
            let tried = self.processes.count(self.key(test), attempt.process, attempt.tried)?;
            Some(AttemptFacts { tried, ..*attempt })
        };
        self.tests[test].attempts.iter().filter_map(count).collect()
    }

    pub fn second_attempts_since(&self, process: u32) -> usize {
        self.second_attempts.iter().filter(|&&last_before| last_before >= process).count()
    }

    pub fn key(&self, test: TestId) -> TestKey<&'a str> {
        self.tests[test].test.key
    }

    /// The tests that passed in a process, in order.
    pub fn passes_in(&self, process: u32) -> Vec<TestId> {
        let passed_here = |attempt: &AttemptFacts| {
            attempt.process == process && attempt.tried.outcome == Outcome::Passed
        };
        let tests = self.batches[&process].tests.iter().copied();
        tests.filter(|&test| self.tests[test].attempts.iter().any(passed_here)).collect()
    }

    /// Returns the tests that the event is news for.
    pub fn learn(&mut self, event: &Event) -> Vec<TestId> {
        self.processes.learn(event);
        match event {
            Event::Started(header) => {
                if header.is_a_second_attempt {
                    self.second_attempts.push(self.last_process);
                }
                self.last_earlier_process = self.last_process;
                Vec::from_iter(0..self.tests.len())
            }
            Event::Attempt(attempt) => Vec::from_iter(self.learn_attempt(attempt)),
            Event::Ended(end) => self.batch(end.process).tests.clone(),
            Event::Void(void) => void
                .processes
                .iter()
                .flat_map(|&process| self.batch(process).tests.clone())
                .collect(),
            Event::Replayed(replay) => self.batch(replay.process).tests.clone(),
            Event::Recovered(sickness) => {
                if let Some(test) = sickness.culprit().and_then(|key| self.id(key)) {
                    self.tests[test].has_hung_a_device = true;
                }
                Vec::from_iter(0..self.tests.len())
            }
            Event::Retired(_) => Vec::from_iter(0..self.tests.len()),
            _ => Vec::new(),
        }
    }

    /// No number that the journal has is used again.
    fn batch(&mut self, process: u32) -> &mut BatchFacts {
        self.last_process = self.last_process.max(process);
        self.batches.entry(process).or_default()
    }

    fn learn_attempt(&mut self, attempt: &Attempt) -> Option<TestId> {
        let test = self.id(attempt.key());
        let process = self.batch(attempt.process);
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
        let is_as_expected = match self.tests[test].test.excusal {
            Some(Excusal::Expected(result)) => *result == attempt.signature(),
            _ => false,
        };
        let attempts = &mut self.tests[test].attempts;
        attempts.reserve_exact(1);
        attempts.push(AttemptFacts {
            tried: Tried::of(attempt),
            is_as_expected,
            process: attempt.process,
            alone: attempt.alone,
            crowded: attempt.crowded,
            skipped_after_a_run: attempt.skipped_after_a_run,
            had_fewer_gpus: attempt.had_fewer_gpus,
            is_brief: attempt.duration_s < if is_first { BRIEF_WITH_START_UP } else { BRIEF },
        });
        Some(test)
    }
}
