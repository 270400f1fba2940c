//! What one test must have, from all that can say: config, manifests, its binary and history.

use super::schedule::Devices;
use super::suite::PreparedSuite;
use crate::framework::Demands;
use crate::inventory::Binary;
use crate::model::{Cards, Gpus, Listed, Needs, Past, Runner, says_multi_process};
use crate::plan::PlannedTest;

pub struct Requirements<'a> {
    pub suite: &'a PreparedSuite<'a>,
    pub binary: &'a Binary,
    pub test: &'a Listed,
    pub gpus: Option<Gpus>,
    pub entry: Option<&'a PlannedTest>,
    pub needs: Needs<'a>,
    pub demands: Demands,
    pub past: Option<&'a Past>,
}

impl Requirements<'_> {
    /// A resumed run may have fewer GPUs `present` than `cards` counts.
    pub fn devices(&self, cards: &Cards, present: usize) -> Devices {
        let most = cards.count.unwrap_or(present);
        match self.gpus {
            // On a machine without GPUs there is no turn to be spared.
            Some(Gpus::Count(0)) if present > 0 => Devices::None,
            Some(Gpus::Count(count)) if count > 1 => Devices::Own(count),
            Some(Gpus::Count(1)) if present > 0 && self.has_resource_groups() => Devices::Own(1),
            Some(Gpus::All) if most > present => Devices::Own(most),
            Some(Gpus::All) => Devices::All,
            Some(Gpus::Count(_)) | None => Devices::Shared,
        }
    }

    /// CTest gives such a test's GPU to no other.
    fn has_resource_groups(&self) -> bool {
        self.needs.gpus.is_none() && self.test.properties().is_some_and(|own| own.gpus.is_some())
    }

    pub fn may_need_more_gpus(&self) -> bool {
        self.gpus.is_none() && !self.demands.is_unpinned && self.suite.own_devices().is_none()
    }

    pub fn locks(&self) -> impl Iterator<Item = &str> {
        let of_tree = self.test.properties().into_iter().flat_map(|properties| &properties.locks);
        self.needs.locks.iter().copied().chain(of_tree.map(String::as_str))
    }

    pub fn prepares_for_others(&self) -> bool {
        self.test.properties().is_some_and(|own| !own.sets_up.is_empty() || own.has_dependants)
    }

    pub fn is_serial(&self) -> bool {
        self.demands.serial || self.suite.resolved.settings.serializes(self.test)
    }

    /// Whether the ledger could excuse its failure, or that of one of its cases.
    pub fn may_be_excused(&self, runner: &Runner, cards: &Cards) -> bool {
        let excuses = &self.suite.resolved.plan.excuses;
        if excuses.is_empty() {
            return false;
        }
        let quarantine = excuses.quarantine_of(self.test.names(), runner, &cards.archs);
        self.test.reports_cases
            || excuses.known.contains_key(&*self.test.name)
            || quarantine.is_some_and(|item| !item.expired)
    }

    pub fn own_process(&self) -> bool {
        let (name, suite) = (&*self.test.name, &self.suite.resolved);
        let is_order_dependent =
            suite.plan.alone.contains(name) || self.past.is_some_and(|past| past.order_dependent);
        self.test.ordinal.is_some()
            || is_order_dependent
            || self.demands.alone
            || self.binary.framework.room_for_names() == 0
            || suite.settings.isolates(self.test)
            || suite.settings.profiles(name)
            || self.is_multi_process() && !suite.settings.refuses_isolation()
    }

    fn is_multi_process(&self) -> bool {
        self.test.multi_process
            || says_multi_process(&self.binary.listing.binary)
            || self.entry.is_some_and(|entry| says_multi_process(&entry.group))
    }
}
