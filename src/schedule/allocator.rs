//! Who holds which workers, devices, locks and resources, and what can start beside them.
//!
//! Later lanes may start while an earlier one waits. So that they cannot keep it waiting for ever,
//! the first to wait for several devices has some kept for it, and likewise for locks.

use std::collections::HashSet;

use super::health::Health;
use super::lane::Lane;
use super::stock::Stock;
use super::task::{Demand, Devices, Limits, Pool, Request};

pub struct Allocator {
    /// The spare workers come last.
    slots: Vec<Option<Holding>>,
    limits: Limits,
    /// How many processes one device takes at a time.
    per_device: usize,
    lock_sets: Vec<Vec<usize>>,
    held_locks: HashSet<usize>,
    stock: Stock,
}

struct Holding {
    process: u32,
    demand: Demand,
    devices: Vec<usize>,
    resources: Vec<usize>,
    /// Another process has been on one of its devices.
    crowded: bool,
}

/// What lanes that cannot start yet deny to those behind them.
#[derive(Default)]
struct Kept {
    devices: Vec<usize>,
    locks: Vec<usize>,
}

/// The devices that a lane can choose from, and how many it takes.
pub struct Choice {
    pub among: Vec<usize>,
    pub count: usize,
}

impl Choice {
    /// `None` if too few of them work.
    pub fn of(lane: Lane, pool: &Pool, health: &Health) -> Option<Self> {
        let mut among: Vec<usize> = health.usable(lane.demand.barred).collect();
        let count = match (lane.demand.devices, &pool.own_devices) {
            (_, Some(own)) => {
                among.retain(|device| own.contains(device));
                own.len()
            }
            (Devices::None, None) => 0,
            (Devices::Shared, None) => 1,
            (Devices::Own(count), None) => count,
            (Devices::Working, None) => among.len().max(1),
            (Devices::All, None) => health.allowed(lane.demand.barred).count(),
        };
        if among.len() > count {
            among.retain(|&device| Some(device) != lane.failed_on);
        }
        (among.len() >= count).then_some(Self { among, count })
    }
}

impl Allocator {
    pub fn new(
        limits: Limits,
        devices: usize,
        lock_sets: Vec<Vec<usize>>,
        requests: Vec<Request>,
    ) -> Self {
        Self {
            slots: std::iter::repeat_with(|| None)
                .take(limits.workers + limits.spare_workers)
                .collect(),
            limits,
            per_device: limits.workers.div_ceil(devices),
            lock_sets,
            held_locks: HashSet::new(),
            stock: Stock::new(requests),
        }
    }

    pub fn is_idle(&self) -> bool {
        self.holdings().next().is_none()
    }

    pub fn is_running(&self, process: u32) -> bool {
        self.holdings().any(|holding| holding.process == process)
    }

    pub fn processes_on(&self, device: usize) -> Vec<u32> {
        self.holdings_of(device).map(|holding| holding.process).collect()
    }

    pub fn is_crowded(&self, worker: usize) -> bool {
        self.slots[worker].as_ref().is_some_and(|holding| holding.crowded)
    }

    pub fn resources_of(&self, worker: usize) -> Vec<usize> {
        self.slots[worker].as_ref().map(|holding| holding.resources.clone()).unwrap_or_default()
    }

    /// The first of `lanes` that can start now, with its devices.
    pub fn choose(
        &self,
        lanes: impl Iterator<Item = Lane>,
        pools: &[Pool],
        health: &Health,
    ) -> Option<(Lane, Vec<usize>)> {
        if self.slots.iter().all(Option::is_some)
            || self.holdings().any(|holding| holding.demand.serial)
        {
            return None;
        }
        let mut kept = Kept::default();
        for lane in lanes.filter(|&lane| self.may_start(lane, health)) {
            let Some(choice) = Choice::of(lane, &pools[lane.pool], health) else { continue };
            if self.can_have_locks(lane.demand, &mut kept)
                && let Some(devices) = self.devices_for(lane.demand, choice, health, &mut kept)
            {
                return Some((lane, devices));
            }
        }
        None
    }

    /// If not, it may keep them.
    fn can_have_locks(&self, demand: Demand, kept: &mut Kept) -> bool {
        let locks = &self.lock_sets[demand.lock_set];
        let is_held = |lock: &usize| self.held_locks.contains(lock);
        if !locks.iter().any(|lock| is_held(lock) || kept.locks.contains(lock)) {
            return true;
        }
        // With all of them held there is nothing to keep yet, and a later lane may have the chance.
        if kept.locks.is_empty() && !locks.iter().all(is_held) {
            kept.locks.clone_from(locks);
        }
        false
    }

    /// The least loaded. If too few are free, it may keep some.
    fn devices_for(
        &self,
        demand: Demand,
        choice: Choice,
        health: &Health,
        kept: &mut Kept,
    ) -> Option<Vec<usize>> {
        let Choice { mut among, count } = choice;
        among.retain(|device| !kept.devices.contains(device));
        among.sort_by_key(|&device| self.holdings_of(device).count());
        let free = among.iter().copied().filter(|&device| self.is_free(device, demand, health));
        let mut devices: Vec<usize> = free.take(count).collect();
        if devices.len() == count {
            devices.sort_unstable();
            return Some(devices);
        }
        if kept.devices.is_empty() && demand.devices.are_its_own() && !self.will_free(count, &among)
        {
            kept.devices = among[..count].to_vec();
        }
        None
    }

    /// How many of a lane's batches could run at a time on an idle machine.
    pub fn places(&self, lane: Lane, pool: &Pool, health: &Health) -> usize {
        let Some(Choice { among, count }) = Choice::of(lane, pool, health) else { return 0 };
        let workers = self.workers_for(lane.demand).len() / self.weight(lane.demand);
        if lane.demand.serial || lane.demand.has_locks() {
            return 1;
        }
        let each = if lane.demand.devices.are_its_own() { 1 } else { self.per_device };
        among.len().checked_div(count).map_or(workers, |sets| workers.min(sets * each))
    }

    /// For what `choose` has just given. Returns its worker.
    pub fn start(&mut self, process: u32, demand: Demand, devices: &[usize]) -> usize {
        let mut crowded = false;
        for other in self.slots.iter_mut().flatten() {
            if other.devices.iter().any(|device| devices.contains(device)) {
                other.crowded = true;
                crowded = true;
            }
        }
        // While there is a worker for each device, each keeps to its own.
        let is_of_another_device =
            |worker: &usize| devices.first() != Some(&(worker / self.per_device));
        let worker =
            self.free_workers(demand).min_by_key(is_of_another_device).expect("a worker is free");
        let resources = self.stock.offer(demand).expect("its resources are free");
        self.stock.take(demand, &resources);
        self.slots[worker] =
            Some(Holding { process, demand, devices: devices.to_vec(), resources, crowded });
        self.held_locks.extend(&self.lock_sets[demand.lock_set]);
        worker
    }

    pub fn finish(&mut self, worker: usize) {
        let holding = self.slots[worker].take().expect("the worker was started");
        self.stock.put_back(holding.demand, &holding.resources);
        for lock in &self.lock_sets[holding.demand.lock_set] {
            self.held_locks.remove(lock);
        }
    }

    fn holdings(&self) -> impl Iterator<Item = &Holding> {
        self.slots.iter().flatten()
    }

    fn holdings_of(&self, device: usize) -> impl Iterator<Item = &Holding> {
        self.holdings().filter(move |holding| holding.devices.contains(&device))
    }

    fn workers_for(&self, demand: Demand) -> std::ops::Range<usize> {
        if demand.devices == Devices::None && self.limits.spare_workers > 0 {
            self.limits.workers..self.slots.len()
        } else {
            0..self.limits.workers
        }
    }

    fn free_workers(&self, demand: Demand) -> impl Iterator<Item = usize> {
        self.workers_for(demand).filter(|&worker| self.slots[worker].is_none())
    }

    /// How many workers it takes.
    fn weight(&self, demand: Demand) -> usize {
        (1 + usize::from(demand.extra_workers)).min(self.workers_for(demand).len())
    }

    fn has_workers_for(&self, demand: Demand) -> bool {
        let workers = &self.slots[self.workers_for(demand)];
        let taken: usize =
            workers.iter().flatten().map(|holding| self.weight(holding.demand)).sum();
        taken + self.weight(demand) <= workers.len()
    }

    /// Apart from its devices and locks.
    fn may_start(&self, lane: Lane, health: &Health) -> bool {
        // Until it is known whether the test brought that device down, it gets no other.
        let awaits_a_probe = health
            .working()
            .any(|device| Some(device) == lane.failed_on && !health.is_ready(device));
        let awaits_the_machine = lane.demand.serial && !self.is_idle();
        !awaits_a_probe
            && !awaits_the_machine
            && self.has_workers_for(lane.demand)
            && self.stock.offer(lane.demand).is_some()
    }

    fn is_free(&self, device: usize, demand: Demand, health: &Health) -> bool {
        let most = if demand.devices.are_its_own() { 1 } else { self.per_device };
        let is_held = self.holdings_of(device).any(|other| other.demand.devices.are_its_own());
        health.is_ready(device) && self.holdings_of(device).count() < most && !is_held
    }

    /// Whether one running process will leave that many idle, so that keeping others would waste them.
    fn will_free(&self, count: usize, among: &[usize]) -> bool {
        self.holdings().any(|holding| {
            let useful = holding.devices.iter().filter(|device| among.contains(device));
            holding.demand.devices.are_its_own() && useful.count() >= count
        })
    }
}
