//! Which devices work, which need a probe, and what a failed probe calls into question. Pure.
//!
//! A pass says nothing for a device, since not every test uses it. Only a probe does.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::task::{Probe, Test};
use crate::journal::attempts::Tried;
use crate::journal::{Attempt, Doubt, Ending, Event, Probed, Sickness, Void, log_of};
use crate::model::{Cards, Device, Kinds, Outcome, TestKey};

pub struct Health {
    /// The machine's own come first, and then any that only an earlier session had.
    devices: Vec<DeviceHealth>,
    present: usize,
    can_probe: bool,
    has_lost_a_device_in_use: bool,
    /// The processes that the latest sickness made void.
    last_struck_out: Vec<u32>,
    /// Processes that no probe had vouched for when an earlier session ended.
    left_unvouched: HashSet<u32>,
    /// By test, the processes in which it failed before a device was found sick.
    failed_before_sickness: HashMap<TestKey, Vec<u32>>,
    /// Likewise for skips, where no failure explains the sickness.
    skipped_before_sickness: HashMap<TestKey, HashSet<u32>>,
}

#[derive(Default)]
struct DeviceHealth {
    /// `None` for a machine without GPUs.
    id: Option<String>,
    kind: usize,
    description: String,
    is_retired: bool,
    probe_is_due: bool,
    probe_is_running: bool,
    /// In this session.
    has_been_healthy: bool,
    failures_in_a_row: usize,
    /// What has run on it since its last good probe, by process.
    unvouched: IndexMap<u32, Results>,
    /// Its last pass, or else the first of the attempts since that did not pass.
    last_activity: Option<Activity>,
}

#[derive(Default)]
struct Results {
    failure: Option<Failure>,
    skips: Vec<TestKey>,
    /// It failed a test, ended badly, or ended without starting its test.
    went_wrong: bool,
    /// Once it has ended, since no earlier probe could vouch for it.
    calls_for_a_probe: bool,
}

struct Failure {
    test: TestKey,
    /// Nothing else has run on the device since it was known to be healthy.
    by_itself: bool,
    is_crash_or_hang: bool,
}

struct Activity {
    test: TestKey,
    process: u32,
    passed: bool,
}

impl DeviceHealth {
    fn first_to_go_wrong(&self) -> Option<(&u32, &Results)> {
        self.unvouched.iter().find(|(_, results)| results.went_wrong)
    }

    /// The processes that a sickness may have touched.
    fn in_question(&self, running: &[u32]) -> Vec<u32> {
        let others = running.iter().filter(|process| !self.unvouched.contains_key(*process));
        self.unvouched.keys().chain(others).copied().collect()
    }

    fn failures(&self) -> impl Iterator<Item = (u32, &Failure)> {
        let processes = self.unvouched.iter();
        processes.filter_map(|(&process, results)| Some((process, results.failure.as_ref()?)))
    }

    fn learn_attempt(&mut self, attempt: &Attempt, tried: Tried) {
        let outcome = tried.outcome;
        let is_crash_or_hang = tried.is_crash_or_hang();
        let test = attempt.key().owned();
        let process = attempt.process;
        let by_itself = attempt.alone && !attempt.crowded && self.unvouched.is_empty();
        let results = self.unvouched.entry(process).or_default();
        results.went_wrong |= !outcome.went_well();
        if outcome.is_failure() {
            results.failure = Some(Failure { test: test.clone(), by_itself, is_crash_or_hang });
            self.failures_in_a_row += 1;
            // A probe costs as much as a short test, so a long run of plain failures gets few.
            results.calls_for_a_probe |=
                outcome != Outcome::Failed || self.failures_in_a_row.is_power_of_two();
            self.probe_is_due |= attempt.alone && results.calls_for_a_probe;
        } else if tried.has_a_skip() {
            results.skips.push(test.clone());
        } else if outcome == Outcome::Passed {
            self.failures_in_a_row = 0;
        }
        let passed = outcome == Outcome::Passed;
        if passed || self.last_activity.as_ref().is_none_or(|last| last.passed) {
            self.last_activity = Some(Activity { test, process, passed });
        }
    }
}

impl Health {
    pub fn new(devices: &[Device], can_probe: bool) -> Self {
        let cards = Cards::of(devices);
        let of_gpu = |device: &Device| DeviceHealth {
            kind: cards.kind_of(device),
            id: Some(device.id.clone()),
            description: format!("GPU {}, {device},", device.id),
            ..DeviceHealth::default()
        };
        let mut devices: Vec<DeviceHealth> = devices.iter().map(of_gpu).collect();
        if devices.is_empty() {
            devices.push(DeviceHealth {
                description: "the machine".into(),
                ..DeviceHealth::default()
            });
        }
        Self {
            present: devices.len(),
            devices,
            can_probe,
            has_lost_a_device_in_use: false,
            last_struck_out: Vec::new(),
            left_unvouched: HashSet::new(),
            failed_before_sickness: HashMap::new(),
            skipped_before_sickness: HashMap::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.present
    }

    pub fn has_gpus(&self) -> bool {
        self.devices[0].id.is_some()
    }

    pub fn id(&self, device: usize) -> Option<&String> {
        self.devices[device].id.as_ref()
    }

    pub fn working(&self) -> impl Iterator<Item = usize> {
        (0..self.present).filter(|&device| !self.devices[device].is_retired)
    }

    /// Those that a test may be given, whether or not they work.
    pub fn allowed(&self, barred: Kinds) -> impl Iterator<Item = usize> {
        (0..self.present).filter(move |&device| !barred.has(self.devices[device].kind))
    }

    pub fn usable(&self, barred: Kinds) -> impl Iterator<Item = usize> {
        self.allowed(barred).filter(|&device| !self.devices[device].is_retired)
    }

    /// Whether a test that skips with so many GPUs is to be tried with more.
    pub fn has_more_gpus_for(&self, test: &Test, had: usize) -> bool {
        test.may_need_more && self.usable(test.demand.barred).count() > had.max(1)
    }

    /// Whether it works, as far as is known, and no probe stands in the way.
    pub fn is_ready(&self, device: usize) -> bool {
        let device = &self.devices[device];
        !device.is_retired && !device.probe_is_due && !device.probe_is_running
    }

    /// One that was sick before anything ran on it does not count.
    pub fn has_lost_a_device_in_use(&self) -> bool {
        self.has_lost_a_device_in_use
    }

    pub fn last_struck_out(&self) -> &[u32] {
        &self.last_struck_out
    }

    pub fn is_probing(&self) -> bool {
        self.devices.iter().any(|device| device.probe_is_running)
    }

    /// Whether it has not passed any probe in this session.
    pub fn has_yet_to_answer(&self, device: usize) -> bool {
        self.can_probe && !self.devices[device].has_been_healthy
    }

    pub fn is_probing_a_device_in_use(&self) -> bool {
        self.devices.iter().any(|device| device.probe_is_running && device.has_been_healthy)
    }

    /// Calls for a probe if anything has run on the device since its last. Says whether so.
    pub fn probe_if_used(&mut self, device: usize) -> bool {
        let device = &mut self.devices[device];
        let is_used = !device.unvouched.is_empty();
        device.probe_is_due |= is_used;
        is_used
    }

    /// Starts a probe that is due. It cannot vouch for a process that `is_running`.
    pub fn next_probe(&mut self, is_running: impl Fn(u32) -> bool) -> Option<Probe> {
        let is_due = |device: &DeviceHealth| device.probe_is_due && !device.probe_is_running;
        let device = self.working().find(|&device| is_due(&self.devices[device]))?;
        let health = &mut self.devices[device];
        health.probe_is_due = false;
        health.probe_is_running = true;
        let processes = health.unvouched.keys().copied().filter(|&process| !is_running(process));
        Some(Probe { device, processes: processes.collect() })
    }

    /// Whether a skip or failure still waits for the probe that would let it count.
    pub fn has_unvouched_results(&self) -> bool {
        let mut results = self.working().flat_map(|device| self.devices[device].unvouched.values());
        results.any(|results| results.failure.is_some() || !results.skips.is_empty())
    }

    /// No later probe can vouch for such a process, since the machine may have been reset since.
    pub fn was_left_unvouched(&self, process: u32) -> bool {
        self.left_unvouched.contains(&process)
    }

    /// Whether a test has failed on a device that was then found sick, and has been let off for that.
    pub fn suspects(&self, test: TestKey<&str>) -> bool {
        !self.failed_before_sickness.is_empty()
            && self.failed_before_sickness.contains_key(&test.owned())
    }

    /// For a test whose process died on a device that was then retired.
    pub fn suspect(&mut self, test: TestKey<&str>) {
        self.failed_before_sickness.entry(test.owned()).or_default();
    }

    /// Whether a device was sick after each of two skips of a test. It may be what makes them so.
    pub fn distrusts(&self, test: TestKey<&str>) -> bool {
        !self.skipped_before_sickness.is_empty()
            && self.skipped_before_sickness.get(&test.owned()).is_some_and(|skips| skips.len() > 1)
    }

    /// What to record of a device that is lost, with these processes still `running` on it.
    pub fn retirement(&self, device: usize, reason: String, running: &[u32]) -> [Event; 2] {
        let health = &self.devices[device];
        let mut sickness = self.sickness(device, reason);
        for (process, failure) in health.failures() {
            let Some(before) = self.failed_before_sickness.get(&failure.test) else { continue };
            // It has done so again with nothing else to blame, or to two devices at once.
            if failure.by_itself || before.contains(&process) {
                let after = Some(failure.test.clone());
                let log = Some(log_of(process));
                sickness = Sickness { after, log, is_at_fault: true, ..sickness };
                break;
            }
        }
        [strike_out(health.in_question(running)), Event::Retired(sickness)]
    }

    /// What to record of a device that came back. What first went wrong on it stands, as the cause,
    /// unless that is a wrong answer which another test may have brought about.
    pub fn recovery(&self, device: usize, reason: String, running: &[u32]) -> [Event; 2] {
        let could_be_the_cause = |results: &Results| {
            results
                .failure
                .as_ref()
                .is_none_or(|failure| failure.is_crash_or_hang || failure.by_itself)
        };
        let first = self.devices[device].first_to_go_wrong();
        let (cause, results) = first.filter(|(_, results)| could_be_the_cause(results)).unzip();
        let mut void = self.devices[device].in_question(running);
        void.retain(|process| Some(process) != cause);
        let is_at_fault = results.is_some_and(|results| results.failure.is_some());
        let sickness = Sickness { is_at_fault, ..self.sickness(device, reason) };
        [strike_out(void), Event::Recovered(sickness)]
    }

    fn sickness(&self, device: usize, reason: String) -> Sickness {
        let health = &self.devices[device];
        let first_failure =
            health.failures().next().map(|(process, failure)| (process, &failure.test));
        let last_activity = health.last_activity.as_ref().map(|last| (last.process, &last.test));
        let (process, test) = first_failure.or(last_activity).unzip();
        // One that named no test still has a log.
        let process = process.or(health.first_to_go_wrong().map(|(&process, _)| process));
        Sickness {
            device: health.description.clone(),
            id: health.id.clone(),
            reason,
            after: test.cloned(),
            log: process.map(log_of),
            is_at_fault: false,
        }
    }

    pub fn learn(&mut self, event: &Event) {
        match event {
            Event::Started(_) => self.begin_session(),
            Event::Attempt(attempt) if self.can_probe => self.learn_attempt(attempt),
            Event::Ended(end) if self.can_probe && end.ending != Ending::Cancelled => {
                for device in self.positions(&end.devices) {
                    let device = &mut self.devices[device];
                    let has_results = device.unvouched.contains_key(&end.process);
                    let results = device.unvouched.entry(end.process).or_default();
                    results.went_wrong |=
                        end.ending == Ending::Badly || end.ending == Ending::Early && !has_results;
                    device.probe_is_due |=
                        end.ending == Ending::Badly || !has_results || results.calls_for_a_probe;
                }
            }
            // A failure pardons a test only if its device was well.
            Event::Replayed(replay) if self.can_probe => {
                for device in self.positions(&replay.devices) {
                    let device = &mut self.devices[device];
                    let went_wrong = !replay.outcome.went_well();
                    device
                        .unvouched
                        .insert(replay.process, Results { went_wrong, ..Results::default() });
                    device.probe_is_due |= went_wrong;
                }
            }
            Event::Probed(Probed { device, processes }) => {
                let device = self.position(device.as_ref());
                let device = &mut self.devices[device];
                let vouched = HashSet::<&u32>::from_iter(processes);
                device.unvouched.retain(|process, _| !vouched.contains(process));
                device.probe_is_running = false;
                device.has_been_healthy = true;
                if device.unvouched.is_empty() {
                    device.probe_is_due = false;
                    device.last_activity = None;
                }
            }
            Event::Void(Void { processes, why: Doubt::SickDevice }) => {
                self.last_struck_out.clone_from(processes)
            }
            Event::Recovered(sickness) => {
                let void = std::mem::take(&mut self.last_struck_out);
                let device = self.position(sickness.id.as_ref());
                self.note_skips(device);
                self.suspect_failures(device, |process| void.contains(&process));
                self.devices[device].failures_in_a_row = 0;
            }
            Event::Retired(sickness) => {
                let device = self.position(sickness.id.as_ref());
                self.retire(device);
            }
            _ => {}
        }
    }

    fn begin_session(&mut self) {
        for device in &mut self.devices {
            self.left_unvouched.extend(device.unvouched.keys());
            if device.is_retired {
                device.unvouched.clear();
                device.last_activity = None;
            }
            device.is_retired = false;
            device.has_been_healthy = false;
            device.probe_is_due = self.can_probe;
        }
    }

    fn learn_attempt(&mut self, attempt: &Attempt) {
        let tried = Tried::of(attempt);
        for device in self.positions(&attempt.devices) {
            let device = &mut self.devices[device];
            device.learn_attempt(attempt, tried);
            if device.is_retired && tried.outcome.is_failure() {
                let test = attempt.key().owned();
                self.failed_before_sickness.entry(test).or_default().push(attempt.process);
            }
        }
    }

    fn retire(&mut self, device: usize) {
        self.has_lost_a_device_in_use |= !self.devices[device].unvouched.is_empty();
        self.note_skips(device);
        self.suspect_failures(device, |_| true);
        self.devices[device].is_retired = true;
        self.devices[device].probe_is_running = false;
        // Whatever took it may have taken the others, and a test must not be blamed for that.
        for other in &mut self.devices {
            other.probe_is_due |= self.can_probe;
        }
    }

    fn suspect_failures(&mut self, device: usize, is_struck_out: impl Fn(u32) -> bool) {
        for (process, failure) in self.devices[device].failures() {
            if is_struck_out(process) {
                self.failed_before_sickness.entry(failure.test.clone()).or_default().push(process);
            }
        }
    }

    fn note_skips(&mut self, device: usize) {
        let device = &self.devices[device];
        if device.failures().next().is_some() {
            return;
        }
        // One sickness counts once against a test, however often that skipped before it.
        let mut last_skips = HashMap::new();
        for (&process, results) in &device.unvouched {
            last_skips.extend(results.skips.iter().map(|test| (test, process)));
        }
        for (test, process) in last_skips {
            self.skipped_before_sickness.entry(test.clone()).or_default().insert(process);
        }
    }

    fn positions(&mut self, ids: &[String]) -> Vec<usize> {
        if ids.is_empty() && !self.has_gpus() {
            return vec![0];
        }
        ids.iter().map(|id| self.position(Some(id))).collect()
    }

    fn position(&mut self, id: Option<&String>) -> usize {
        if let Some(position) = self.devices.iter().position(|device| device.id.as_ref() == id) {
            return position;
        }
        self.devices.push(DeviceHealth { id: id.cloned(), ..DeviceHealth::default() });
        self.devices.len() - 1
    }
}

fn strike_out(processes: Vec<u32>) -> Event {
    Event::Void(Void { processes, why: Doubt::SickDevice })
}
