//! Who holds which workers, shares of devices, locks and resources, and what can start beside them.
//!
//! Later lanes may start while an earlier one waits. So that they cannot starve a lane that is
//! urgent, the first such lane to wait for whole devices reserves some, and likewise for locks.

use std::collections::HashSet;

use super::health::Health;
use super::lane::Lane;
use super::stock::{Load, Offer, Stock};
use super::task::{Demand, Devices, Limits, Pool, Spec};
use crate::model::Share;

pub struct Allocator {
    /// By worker. The spare workers come last.
    holdings: Vec<Option<Holding>>,
    limits: Limits,
    /// By device, the sum of the shares of the processes on it.
    loads: Vec<Share>,
    lock_sets: Vec<Vec<usize>>,
    held_locks: HashSet<usize>,
    stock: Stock,
}

struct Holding {
    process: u32,
    demand: Demand,
    placement: Placement,
    /// Another process has been on one of its devices.
    crowded: bool,
}

/// Where a process runs.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// By ascending device.
    loads: Vec<Load>,
    /// For each want of its request, a position in the spec.
    resources: Vec<usize>,
}

impl Placement {
    pub fn devices(&self) -> Vec<usize> {
        self.loads.iter().map(|load| load.device).collect()
    }

    /// The most that it takes of any one device.
    pub fn share(&self) -> Share {
        self.loads.iter().map(|load| load.share).max().unwrap_or_default()
    }

    /// In devices.
    pub fn size(&self) -> f64 {
        self.loads.iter().map(|load| load.share.fraction()).sum()
    }

    fn is_on(&self, device: usize) -> bool {
        self.loads.iter().any(|load| load.device == device)
    }
}

/// What lanes that cannot start yet deny to those behind them.
#[derive(Default)]
struct Reserved {
    devices: Vec<usize>,
    locks: Vec<usize>,
}

impl Allocator {
    pub fn new(limits: Limits, devices: usize, lock_sets: Vec<Vec<usize>>, stock: Stock) -> Self {
        let workers = limits.workers + limits.spare_workers;
        Self {
            holdings: std::iter::repeat_with(|| None).take(workers).collect(),
            limits,
            loads: vec![Share::NOTHING; devices],
            lock_sets,
            held_locks: HashSet::new(),
            stock,
        }
    }

    pub fn replace_spec(&mut self, position: usize, spec: Spec) {
        self.stock.replace(position, spec);
    }

    pub fn is_idle(&self) -> bool {
        self.running().next().is_none()
    }

    pub fn is_running(&self, process: u32) -> bool {
        self.running().any(|holding| holding.process == process)
    }

    pub fn processes_on(&self, device: usize) -> Vec<u32> {
        let own = self.running().filter(|holding| holding.placement.is_on(device));
        own.map(|holding| holding.process).collect()
    }

    pub fn is_crowded(&self, worker: usize) -> bool {
        self.holdings[worker].as_ref().is_some_and(|holding| holding.crowded)
    }

    pub fn resource_ids(&self, demand: Demand, placement: &Placement) -> Vec<String> {
        demand.request.map_or(Vec::new(), |request| self.stock.ids(request, &placement.resources))
    }

    /// The first of `lanes` that can start now.
    pub fn choose(
        &self,
        lanes: impl Iterator<Item = Lane>,
        pools: &[Pool],
        health: &Health,
    ) -> Option<(Lane, Placement)> {
        if self.holdings.iter().all(Option::is_some)
            || self.running().any(|holding| holding.demand.serial)
        {
            return None;
        }
        let mut reserved = Reserved::default();
        for lane in lanes.filter(|&lane| self.may_start(lane, health)) {
            let pool = &pools[lane.pool];
            let unreserved = |device| {
                // No other device is kept idle for one that may never come.
                let is_lacking =
                    reserved.devices.contains(&device) || health.has_yet_to_answer(device);
                if is_lacking { Share::NOTHING } else { Share::WHOLE }
            };
            let Some(once_free) = self.place(lane, pool, health, unreserved) else { continue };
            if !self.can_have_locks(lane.demand, &mut reserved.locks) {
                continue;
            }
            let room = |device| {
                if health.is_ready(device) {
                    unreserved(device) - self.loads[device]
                } else {
                    Share::NOTHING
                }
            };
            if let Some(placement) = self.place(lane, pool, health, room) {
                return Some((lane, placement));
            }
            if lane.reserves_devices()
                && reserved.devices.is_empty()
                && !self.will_free(once_free.loads.len(), &candidates(lane, pool, health))
            {
                reserved.devices = once_free.devices();
            }
        }
        None
    }

    /// For a process that runs while nothing else does. `None` if too few devices work.
    pub fn place_alone(&self, lane: Lane, pool: &Pool, health: &Health) -> Option<Placement> {
        self.place(lane, pool, health, |_| Share::WHOLE)
    }

    /// `room` is what each device has left. The device of the lane's last failure is passed over
    /// if the others would do on an idle machine.
    fn place(
        &self,
        lane: Lane,
        pool: &Pool,
        health: &Health,
        room: impl Fn(usize) -> Share,
    ) -> Option<Placement> {
        let mut among = candidates(lane, pool, health);
        let count = match (lane.demand.devices, &pool.own_devices) {
            (Devices::BySpec, _) => 0,
            (_, Some(own)) => own.len(),
            (Devices::None, None) => 0,
            (Devices::Count(count), None) => count,
            (Devices::Working, None) => among.len().max(1),
            (Devices::All, None) => health.allowed(lane.demand.barred).count(),
        };
        if let Some(failed_on) = lane.failed_on {
            let is_another = |&it: &usize| it != failed_on && !health.has_yet_to_answer(it);
            let others = Vec::from_iter(among.iter().copied().filter(is_another));
            if self.place_among(lane.demand, count, others.clone(), |_| Share::WHOLE).is_some() {
                among = others;
            }
        }
        self.place_among(lane.demand, count, among, room)
    }

    /// On the `count` least loaded devices, and on any that the spec gives it.
    fn place_among(
        &self,
        demand: Demand,
        count: usize,
        mut among: Vec<usize>,
        room: impl Fn(usize) -> Share,
    ) -> Option<Placement> {
        among.retain(|&device| room(device) >= demand.share);
        let room = |device| if among.contains(&device) { room(device) } else { Share::NOTHING };
        let Offer { resources, mut loads } = self.offer(demand, room)?;
        among.sort_by_key(|&device| self.loads[device]);
        for &device in among.get(..count)? {
            if loads.iter().all(|load| load.device != device) {
                loads.push(Load { device, share: demand.share });
            }
        }
        for load in &mut loads {
            load.share = load.share.max(demand.share);
        }
        loads.sort_by_key(|load| load.device);
        Some(Placement { loads, resources })
    }

    /// A request that can never be met is given nothing at once, and its test then says why it
    /// cannot start.
    fn offer(&self, demand: Demand, room: impl Fn(usize) -> Share) -> Option<Offer> {
        let Some(request) = demand.request else { return Some(Offer::default()) };
        match self.stock.offer(request, room) {
            None if !self.stock.can_ever_meet(request) => Some(Offer::default()),
            offer => offer,
        }
    }

    /// The first lane that must wait for locks reserves them.
    fn can_have_locks(&self, demand: Demand, reserved: &mut Vec<usize>) -> bool {
        let locks = &self.lock_sets[demand.lock_set];
        let is_held = |lock: &usize| self.held_locks.contains(lock);
        if !locks.iter().any(|lock| is_held(lock) || reserved.contains(lock)) {
            return true;
        }
        // With all of them held there is nothing to reserve yet, and a later lane may have the chance.
        if reserved.is_empty() && !locks.iter().all(is_held) {
            reserved.clone_from(locks);
        }
        false
    }

    /// How many batches like this one could run at a time on an idle machine.
    pub fn places(&self, lane: Lane, placement: &Placement, pool: &Pool, health: &Health) -> usize {
        if lane.demand.serial || lane.demand.has_locks() {
            return 1;
        }
        let workers = self.workers_for(lane.demand).len() / self.weight(lane.demand);
        match candidates(lane, pool, health).len().checked_div(placement.loads.len()) {
            Some(sets) => workers.min(sets * placement.share().per_gpu()),
            None => workers,
        }
    }

    /// For what `choose` has just given. Returns its worker.
    pub fn start(&mut self, process: u32, demand: Demand, placement: Placement) -> usize {
        let mut crowded = false;
        for other in self.holdings.iter_mut().flatten() {
            if placement.loads.iter().any(|load| other.placement.is_on(load.device)) {
                other.crowded = true;
                crowded = true;
            }
        }
        // Each device keeps to its own workers, as far as it can.
        let per_device = self.limits.workers.div_ceil(self.loads.len());
        let free = self.workers_for(demand).filter(|&worker| self.holdings[worker].is_none());
        let worker = free.min_by_key(|worker| !placement.is_on(worker / per_device));
        let worker = worker.expect("a worker is free");

        for load in &placement.loads {
            self.loads[load.device] = self.loads[load.device] + load.share;
        }
        if let Some(request) = demand.request {
            self.stock.take(request, &placement.resources);
        }
        self.held_locks.extend(&self.lock_sets[demand.lock_set]);
        self.holdings[worker] = Some(Holding { process, demand, placement, crowded });
        worker
    }

    pub fn finish(&mut self, worker: usize) {
        let Holding { demand, placement, .. } =
            self.holdings[worker].take().expect("the worker was started");
        for load in &placement.loads {
            self.loads[load.device] = self.loads[load.device] - load.share;
        }
        if let Some(request) = demand.request {
            self.stock.put_back(request, &placement.resources);
        }
        for lock in &self.lock_sets[demand.lock_set] {
            self.held_locks.remove(lock);
        }
    }

    fn running(&self) -> impl Iterator<Item = &Holding> {
        self.holdings.iter().flatten()
    }

    fn workers_for(&self, demand: Demand) -> std::ops::Range<usize> {
        if demand.devices == Devices::None && self.limits.spare_workers > 0 {
            self.limits.workers..self.holdings.len()
        } else {
            0..self.limits.workers
        }
    }

    /// How many workers it takes.
    fn weight(&self, demand: Demand) -> usize {
        (1 + usize::from(demand.extra_workers)).min(self.workers_for(demand).len())
    }

    fn has_workers_for(&self, demand: Demand) -> bool {
        let workers = &self.holdings[self.workers_for(demand)];
        let taken: usize =
            workers.iter().flatten().map(|holding| self.weight(holding.demand)).sum();
        taken + self.weight(demand) <= workers.len()
    }

    /// Apart from its devices, locks and resources.
    fn may_start(&self, lane: Lane, health: &Health) -> bool {
        // Until it is known whether the test brought that device down, it gets no other.
        let awaits_a_probe = health
            .working()
            .any(|device| Some(device) == lane.failed_on && !health.is_ready(device));
        let awaits_the_machine = lane.demand.serial && !self.is_idle();
        !awaits_a_probe && !awaits_the_machine && self.has_workers_for(lane.demand)
    }

    /// Whether one running process will leave that many idle, so that reserving others would waste them.
    fn will_free(&self, count: usize, among: &[usize]) -> bool {
        self.running().any(|holding| {
            let loads = holding.placement.loads.iter();
            loads.filter(|load| load.share.is_whole() && among.contains(&load.device)).count()
                >= count
        })
    }
}

/// The working devices that a lane may be given.
fn candidates(lane: Lane, pool: &Pool, health: &Health) -> Vec<usize> {
    let is_allowed =
        |device: &usize| pool.own_devices.as_ref().is_none_or(|own| own.contains(device));
    health.usable(lane.demand.barred).filter(is_allowed).collect()
}
