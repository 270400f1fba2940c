//! What is running where, and where more can.

use super::health::Health;
use super::queue::Lane;
use super::task::{Access, Pool};

pub struct Workers {
    slots: Vec<Option<Running>>,
    /// How many processes one device takes at a time.
    per_device: usize,
}

struct Running {
    process: u32,
    access: Access,
    devices: Vec<usize>,
    /// Another process has been on one of its devices.
    crowded: bool,
}

impl Workers {
    pub fn new(count: usize, devices: usize) -> Self {
        let slots = std::iter::repeat_with(|| None).take(count).collect();
        Self { slots, per_device: count.div_ceil(devices) }
    }

    fn running(&self) -> impl Iterator<Item = &Running> {
        self.slots.iter().flatten()
    }

    fn running_on(&self, device: usize) -> impl Iterator<Item = &Running> {
        self.running().filter(move |running| running.devices.contains(&device))
    }

    pub fn are_idle(&self) -> bool {
        self.running().next().is_none()
    }

    pub fn is_running(&self, process: u32) -> bool {
        self.running().any(|running| running.process == process)
    }

    pub fn processes_on(&self, device: usize) -> Vec<u32> {
        self.running_on(device).map(|running| running.process).collect()
    }

    pub fn is_crowded(&self, worker: usize) -> bool {
        self.slots[worker].as_ref().is_some_and(|running| running.crowded)
    }

    /// Whether any batch at all could start.
    pub fn have_room(&self) -> bool {
        self.slots.iter().any(Option::is_none)
            && !self.running().any(|running| running.access.takes_the_machine())
    }

    /// The devices for a batch of this lane, if it can start now.
    pub fn place(&self, lane: Lane, pool: &Pool, health: &Health) -> Option<Vec<usize>> {
        if lane.access.takes_the_machine() && !self.are_idle() {
            return None;
        }
        // Until it is known whether the test brought that device down, it gets no other.
        if health.working().any(|device| Some(device) == lane.failed_on && !health.is_ready(device))
        {
            return None;
        }
        if pool.own_devices.is_some() || lane.access >= Access::WorkingDevices {
            let devices = fixed_devices(lane.access, pool, health)?;
            let are_free = devices.iter().all(|&device| self.is_free(device, lane.access, health));
            return are_free.then_some(devices);
        }
        let mut candidates: Vec<usize> = health.working().collect();
        if candidates.len() > 1 {
            candidates.retain(|&device| Some(device) != lane.failed_on);
        }
        candidates.retain(|&device| self.is_free(device, lane.access, health));
        let least_loaded = candidates.into_iter().min_by_key(|&device| self.load(device))?;
        Some(vec![least_loaded])
    }

    fn load(&self, device: usize) -> usize {
        self.running_on(device).count()
    }

    fn is_free(&self, device: usize, access: Access, health: &Health) -> bool {
        let most = if access == Access::WholeDevice { 1 } else { self.per_device };
        let is_held = self.running_on(device).any(|other| other.access == Access::WholeDevice);
        health.is_ready(device) && self.load(device) < most && !is_held
    }

    /// Returns its worker. Call it only while they `have_room`.
    pub fn start(&mut self, process: u32, access: Access, devices: &[usize]) -> usize {
        let mut crowded = false;
        for other in self.slots.iter_mut().flatten() {
            if other.devices.iter().any(|device| devices.contains(device)) {
                other.crowded = true;
                crowded = true;
            }
        }
        // While there is a worker for each device, each keeps to its own.
        let free = (0..self.slots.len()).filter(|&worker| self.slots[worker].is_none());
        let is_of_another_device =
            |worker: &usize| devices.first() != Some(&(worker / self.per_device));
        let worker = free.min_by_key(is_of_another_device).expect("a worker is free");
        self.slots[worker] = Some(Running { process, access, devices: devices.to_vec(), crowded });
        worker
    }

    pub fn finish(&mut self, worker: usize) {
        self.slots[worker] = None;
    }
}

/// The devices of a test that has no choice of them, or else the first that works.
pub fn fixed_devices(access: Access, pool: &Pool, health: &Health) -> Option<Vec<usize>> {
    let devices: Vec<usize> = match (&pool.own_devices, access) {
        (Some(own), _) => return Some(own.clone()),
        (None, Access::AllDevices) => (0..health.count()).collect(),
        (None, Access::WorkingDevices) => health.working().collect(),
        (None, _) => health.working().take(1).collect(),
    };
    if devices.is_empty() { None } else { Some(devices) }
}
