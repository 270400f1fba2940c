//! From the resource specs that tests name to the numbered specs and requests that the schedule
//! goes by.

use indexmap::IndexSet;

use crate::framework::{Resources, Supply};
use crate::model::Share;
use crate::run::prepare::suite::PreparedSuite;
use crate::run::site::Site;
use crate::schedule::{Request, Spec};

#[derive(Default)]
pub struct Specs {
    /// With the devices that its suite asks for, among which its ids then count.
    supplies: IndexSet<(Supply, Option<Vec<usize>>)>,
    requests: IndexSet<Request>,
}

impl Specs {
    /// Returns the number of the request.
    pub fn add(&mut self, wanted: &Resources, suite: &PreparedSuite) -> u32 {
        let (spec, _) = self.supplies.insert_full((wanted.supply.clone(), suite.own_devices()));
        self.requests.insert_full(Request { wants: wanted.wants.clone(), spec }).0 as u32
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.iter().cloned().collect()
    }

    /// A spec that has yet to be written is empty.
    pub fn all(&self, site: Site) -> Vec<Spec> {
        (0..self.supplies.len()).map(|position| self.spec(position, site)).collect()
    }

    /// The positions of the specs that come from this supply.
    pub fn from(&self, supply: &Supply) -> Vec<usize> {
        (0..self.supplies.len()).filter(|&at| self.supplies[at].0 == *supply).collect()
    }

    /// Without the GPUs that the job does not have.
    pub fn spec(&self, position: usize, site: Site) -> Spec {
        let (supply, own_devices) = &self.supplies[position];
        let resources = supply.resources().unwrap_or_default();
        let gpus = resources.iter().filter(|resource| resource.is_a_gpu());
        let ids: IndexSet<&str> = gpus.map(|gpu| &*gpu.id).collect();
        let named =
            site.machine.devices_named(&Vec::from_iter(ids.clone()), own_devices.as_deref());
        let mut spec = Spec::default();
        for resource in resources.iter() {
            let mut device = None;
            if resource.is_a_gpu() && !site.devices.is_empty() {
                device = ids.get_index_of(&*resource.id).and_then(|at| named[at]);
                if device.is_none() {
                    continue;
                }
            }
            spec.resources.push(resource.clone());
            spec.devices.push(device);
        }
        spec
    }

    /// The least that any request may come to on a GPU.
    pub fn smallest_share(&self) -> Share {
        let mut smallest = Share::WHOLE;
        for Request { wants, spec } in &self.requests {
            for want in wants.iter().filter(|want| want.is_of_a_gpu()) {
                smallest = smallest.min(match &self.supplies[*spec].0 {
                    Supply::Listed(resources) => want.share_of(resources).unwrap_or_default(),
                    Supply::Generated(_) => Share::ONE_PERCENT,
                });
            }
        }
        smallest
    }
}
