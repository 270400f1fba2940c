//! The slots of each resource that are not in use.

use super::task::{Request, Spec};
use crate::model::{Share, allot};

pub struct Stock {
    requests: Vec<Request>,
    specs: Vec<Spec>,
    /// By spec, for each of its resources.
    in_use: Vec<Vec<u32>>,
}

/// What a request is given.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// For each want, a position in the spec.
    pub resources: Vec<usize>,
    /// What those come to on each GPU that any of them is.
    pub loads: Vec<Load>,
}

#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub device: usize,
    pub share: Share,
}

impl Stock {
    pub fn new(requests: Vec<Request>, specs: Vec<Spec>) -> Self {
        let in_use = specs.iter().map(|spec| vec![0; spec.resources.len()]).collect();
        Self { requests, specs, in_use }
    }

    /// For a spec that a set-up has written. Its users come after that, so none holds anything.
    pub fn replace(&mut self, position: usize, spec: Spec) {
        self.in_use[position] = vec![0; spec.resources.len()];
        self.specs[position] = spec;
    }

    /// `None` unless all its wants can be met now. `room` is what each GPU has left for it.
    pub fn offer(&self, request: u32, room: impl Fn(usize) -> Share) -> Option<Offer> {
        let request = &self.requests[request as usize];
        self.offer_beside(request, &self.in_use[request.spec], room)
    }

    pub fn can_ever_meet(&self, request: u32) -> bool {
        let request = &self.requests[request as usize];
        let unused = vec![0; self.in_use[request.spec].len()];
        self.offer_beside(request, &unused, |_| Share::WHOLE).is_some()
    }

    fn offer_beside(
        &self,
        Request { wants, spec }: &Request,
        in_use: &[u32],
        room: impl Fn(usize) -> Share,
    ) -> Option<Offer> {
        let spec = &self.specs[*spec];
        let mut free = Vec::new();
        for ((resource, device), in_use) in spec.resources.iter().zip(&spec.devices).zip(in_use) {
            // Tests of other suites use the GPU too, and take none of its slots.
            let most = device.map_or(u32::MAX, |device| room(device).in_slots(resource.slots));
            free.push(most.min(resource.slots - in_use));
        }
        let mut offer = Offer { resources: allot(wants, &spec.resources, &free)?, loads: vec![] };
        for (want, &position) in wants.iter().zip(&offer.resources) {
            let Some(device) = spec.devices[position] else { continue };
            let share = Share::of(want.slots, spec.resources[position].slots);
            match offer.loads.iter_mut().find(|load| load.device == device) {
                Some(load) => load.share = load.share + share,
                None => offer.loads.push(Load { device, share }),
            }
        }
        // A spec may list one GPU under two kinds.
        offer.loads.iter().all(|load| load.share <= room(load.device)).then_some(offer)
    }

    /// What the test knows the resources by.
    pub fn ids(&self, request: u32, resources: &[usize]) -> Vec<String> {
        let spec = &self.specs[self.requests[request as usize].spec];
        resources.iter().map(|&position| spec.resources[position].id.clone()).collect()
    }

    pub fn take(&mut self, request: u32, resources: &[usize]) {
        let Request { wants, spec } = &self.requests[request as usize];
        for (want, &position) in wants.iter().zip(resources) {
            self.in_use[*spec][position] += want.slots;
        }
    }

    pub fn put_back(&mut self, request: u32, resources: &[usize]) {
        let Request { wants, spec } = &self.requests[request as usize];
        for (want, &position) in wants.iter().zip(resources) {
            self.in_use[*spec][position] -= want.slots;
        }
    }
}
