//! What the events have said so far of each process, and so which attempts count. The schedule and
//! the gate both go by this, so that the one never takes for settled what the other will not.

use std::collections::{HashMap, HashSet};

use super::attempts::Tried;
use super::event::{Blame, Doubt, Ending, Event, Replay};
use crate::model::{Outcome, TestKey};

#[derive(Debug, Default)]
pub struct Processes {
    by_number: HashMap<u32, Process>,
    /// The tests that have each brought down two devices.
    culprits: HashSet<TestKey>,
    replays: HashMap<TestKey, Vec<Replay>>,
    blames: HashMap<TestKey, Blame>,
}

#[derive(Debug, Default)]
struct Process {
    ending: Option<Ending>,
    doubts: Vec<Doubt>,
    /// The devices that were healthy after it. `None` is a machine without GPUs.
    probed: Vec<Option<String>>,
}

impl Processes {
    pub fn learn(&mut self, event: &Event) {
        match event {
            Event::Ended(end) => {
                let ending = &mut self.by_number.entry(end.process).or_default().ending;
                // Of two ends for one process, a good one never replaces a bad one.
                if ending.is_none_or(|earlier| earlier == Ending::Well) {
                    *ending = Some(end.ending);
                }
            }
            Event::Void(void) => {
                for &process in &void.processes {
                    self.by_number.entry(process).or_default().doubts.push(void.why);
                }
            }
            Event::Probed(probe) => {
                for &process in &probe.processes {
                    self.by_number.entry(process).or_default().probed.push(probe.device.clone());
                }
            }
            Event::Retired(sickness) => {
                self.culprits.extend(sickness.culprit().map(TestKey::owned))
            }
            Event::Replayed(replay) => {
                self.replays.entry(replay.test.clone()).or_default().push(replay.clone());
            }
            Event::Blame(blame) => _ = self.blames.insert(blame.test.clone(), blame.clone()),
            _ => {}
        }
    }

    /// What an attempt that came to `tried` counts as, or `None` if it is struck out.
    ///
    /// A sick device makes tests fail or skip and gives no right answers, so a full pass on one
    /// stands. So does the failure of the test that made it sick.
    pub fn count(&self, test: TestKey<&str>, process: u32, tried: Tried) -> Option<Tried> {
        let is_a_full_pass = tried.outcome == Outcome::Passed && !tried.has_skipped_cases;
        let doubt = if is_a_full_pass { Doubt::HiddenSkip } else { Doubt::SickDevice };
        let is_a_failure = tried.outcome.is_failure();
        if self.is_in_doubt(process, doubt) && !(is_a_failure && self.is_a_culprit(test)) {
            return None;
        }
        Some(if is_a_failure { tried.after_replays(self.replays(test, process)) } else { tried })
    }

    /// `None` while it runs, for one that was killed along with us, and for a test alone.
    pub fn ending(&self, process: u32) -> Option<Ending> {
        self.by_number.get(&process)?.ending
    }

    pub fn is_in_doubt(&self, process: u32, why: Doubt) -> bool {
        self.by_number.get(&process).is_some_and(|process| process.doubts.contains(&why))
    }

    pub fn had_a_sick_device(&self, process: u32) -> bool {
        self.is_in_doubt(process, Doubt::SickDevice)
    }

    /// Those that did so on healthy devices.
    pub fn ended_badly(&self) -> impl Iterator<Item = u32> {
        let bad =
            self.by_number.iter().filter(|(_, process)| process.ending == Some(Ending::Badly));
        bad.map(|(&number, _)| number).filter(|&number| !self.had_a_sick_device(number))
    }

    /// Whether a device was found healthy after a process.
    pub fn was_probed(&self, process: u32, device: Option<&str>) -> bool {
        let probed = self.by_number.get(&process).into_iter().flat_map(|process| &process.probed);
        probed.map(Option::as_deref).any(|probed| probed == device)
    }

    pub fn is_a_culprit(&self, test: TestKey<&str>) -> bool {
        !self.culprits.is_empty() && self.culprits.contains(&test.owned())
    }

    /// Those of a test's failure in one process that ran on healthy devices.
    pub fn replays(&self, test: TestKey<&str>, failed_in: u32) -> impl Iterator<Item = &Replay> {
        let all = if self.replays.is_empty() { None } else { self.replays.get(&test.owned()) };
        let own = all.into_iter().flatten().filter(move |replay| replay.failed_in == failed_in);
        own.filter(|replay| !self.had_a_sick_device(replay.process))
    }

    /// The cause of a test's flake, if that has been found.
    pub fn blame(&self, test: TestKey<&str>) -> Option<&Blame> {
        if self.blames.is_empty() { None } else { self.blames.get(&test.owned()) }
    }
}
