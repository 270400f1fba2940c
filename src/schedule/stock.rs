//! The slots of each resource that are not in use.

use std::sync::Arc;

use indexmap::IndexMap;

use super::task::{Demand, Request};
use crate::model::{Resource, all_slots, allot};

pub struct Stock {
    requests: Vec<Request>,
    /// By spec, for each of its resources.
    free: IndexMap<Arc<[Resource]>, Vec<u32>>,
}

impl Stock {
    pub fn new(requests: Vec<Request>) -> Self {
        let free = requests
            .iter()
            .map(|request| (request.spec.clone(), all_slots(&request.spec)))
            .collect();
        Self { requests, free }
    }

    /// A position in the spec for each of a demand's wants, if all can be met now.
    pub fn offer(&self, demand: Demand) -> Option<Vec<usize>> {
        let Some(request) = demand.request else { return Some(Vec::new()) };
        let Request { wants, spec } = &self.requests[request as usize];
        allot(wants, spec, &self.free[spec])
    }

    pub fn take(&mut self, demand: Demand, offered: &[usize]) {
        self.change(demand, offered, |free, slots| free - slots);
    }

    pub fn put_back(&mut self, demand: Demand, taken: &[usize]) {
        self.change(demand, taken, |free, slots| free + slots);
    }

    fn change(&mut self, demand: Demand, resources: &[usize], new_free: fn(u32, u32) -> u32) {
        let Some(request) = demand.request else { return };
        let Request { wants, spec } = &self.requests[request as usize];
        let free = &mut self.free[spec];
        for (want, &resource) in wants.iter().zip(resources) {
            free[resource] = new_free(free[resource], want.slots);
        }
    }
}
