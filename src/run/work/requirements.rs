//! What one test must have, from all that can say: config, manifests, its binary and history.

use crate::framework::Demands;
use crate::inventory::Binary;
use crate::model::{
    Cards, Excuses, Expectation, FlakyPolicy, Gpus, Listed, Naming, Needs, Past, Runner, Share,
    lasting_name, says_multi_process,
};
use crate::plan::PlannedTest;
use crate::run::prepare::suite::PreparedSuite;
use crate::schedule::{Devices, Excusal, Isolation};

/// Beside a test of this many seconds, a start-up costs next to nothing.
const LONG_S: f64 = 10.0;

pub struct Requirements<'a, 'b> {
    pub suite: &'a PreparedSuite<'a>,
    pub binary: &'b Binary,
    pub test: &'b Listed,
    pub gpus: Option<Gpus>,
    pub entry: Option<&'a PlannedTest>,
    pub needs: Needs<'a>,
    pub demands: Demands,
    pub past: Option<&'a Past>,
}

impl<'a> Requirements<'a, '_> {
    /// A resumed run may have fewer GPUs `present` than `cards` counts.
    pub fn devices(&self, cards: &Cards, present: usize) -> Devices {
        let most = cards.count.unwrap_or(present);
        if present > 0 && self.demands.takes_gpus_by_spec() {
            // Nothing pins it, so only all the GPUs are sure to hold the several that `needs` gives it.
            let needs_several = matches!(self.needs.gpus, Some(Gpus::All | Gpus::Count(2..)));
            return if needs_several { Devices::All } else { Devices::BySpec };
        }
        match self.gpus {
            // On a machine without GPUs there is no turn to be spared.
            Some(Gpus::Count(0)) if present > 0 => Devices::None,
            Some(Gpus::Count(count)) if count > 1 => Devices::Count(count),
            Some(Gpus::All) if most > present => Devices::Count(most),
            Some(Gpus::All) => Devices::All,
            Some(Gpus::Count(_)) | None => Devices::ONE,
        }
    }

    /// Of each of its `devices`.
    pub fn share(&self, devices: Devices, default: Share) -> Share {
        match devices {
            Devices::BySpec => self.needs.share.unwrap_or(Share::NOTHING),
            Devices::ONE if self.demands.is_timed => Share::WHOLE,
            Devices::ONE if self.declares_whole_gpus() => self.needs.share.unwrap_or(Share::WHOLE),
            Devices::ONE | Devices::None => self.needs.share.unwrap_or(default),
            Devices::Count(_) | Devices::Working | Devices::All => Share::WHOLE,
        }
    }

    fn declares_whole_gpus(&self) -> bool {
        self.needs.gpus.is_none() && self.test.declared().is_some_and(|own| own.gpus.is_some())
    }

    pub fn may_need_more_gpus(&self) -> bool {
        self.gpus.is_none() && !self.demands.is_unpinned && self.suite.own_devices().is_none()
    }

    pub fn locks(&self) -> impl Iterator<Item = &str> {
        let declared = self.test.declared().into_iter().flat_map(|declared| &declared.locks);
        self.needs.locks.iter().copied().chain(declared.map(String::as_str))
    }

    pub fn is_serial(&self, cards: &Cards) -> bool {
        let has_gpus = cards.count.is_some_and(|count| count > 0);
        self.demands.serial
            || self.demands.is_timed && !has_gpus
            || self.suite.resolved.settings.serializes(self.test)
    }

    /// How the gate could excuse its failure, or that of one of its cases.
    pub fn excusal(&self, runner: &Runner, cards: &Cards) -> Option<Excusal<'a>> {
        let plan = self.suite.resolved.plan;
        let Excuses { quarantine, known, expected } = &plan.excuses;
        let has_lines = expected.as_ref().is_some_and(|lines| lines.all().next().is_some());
        if quarantine.is_empty() && known.is_empty() && !has_lines {
            return None;
        }
        let names = Naming::of(self.test, !plan.kind.has_binaries());
        if plan.excuses.quarantine_of(names, runner, &cards.archs).is_some_and(|it| !it.expired) {
            return Some(Excusal::Quarantined);
        }
        let is_own = |line: &&Expectation| {
            let is_here =
                |arch: &String| cards.archs.iter().any(|it| arch.contains(&it.to_string()));
            line.test.binary == self.binary.listing.binary
                && line.result.status.is_failure()
                && line.test.arch.as_ref().is_none_or(is_here)
        };
        let mut lines = expected.iter().flat_map(|lines| lines.named(&self.test.name));
        if let Some(line) = lines.find(is_own) {
            return Some(Excusal::Expected(&line.result));
        }
        let is_known = known.contains_key(&*lasting_name(&self.test.name));
        (self.test.reports_cases || is_known).then_some(Excusal::Perhaps)
    }

    /// As far as the test itself, its suite and its past say.
    pub fn isolation(&self) -> Isolation {
        let settings = &self.suite.resolved.settings;
        let must_be_alone = self.test.ordinal.is_some()
            || self.test.obstacle().is_some()
            || self.demands.alone
            || self.binary.framework.room_for_names() == 0
            || settings.profiles(&self.test.name);
        if must_be_alone {
            Isolation::Alone
        } else if settings.isolates(self.test)
            || self.is_multi_process() && !settings.refuses_isolation()
            || self.is_spared_a_known_flake()
            || self.is_spared_a_slow_reporter()
        {
            Isolation::Bundle
        } else {
            Isolation::None
        }
    }

    /// An earlier test is known to break it, and that failure would not have failed the run.
    fn is_spared_a_known_flake(&self) -> bool {
        let suite = &self.suite.resolved;
        let is_order_dependent = suite.plan.alone.contains(&*self.test.name)
            || self.past.is_some_and(|past| past.order_dependent);
        is_order_dependent
            && match suite.settings.flaky {
                None => self.binary.framework.is_shared_by_us(),
                Some(FlakyPolicy::Warn | FlakyPolicy::FailNew) => true,
                Some(FlakyPolicy::Fail) => false,
            }
    }

    fn is_spared_a_slow_reporter(&self) -> bool {
        let framework = &self.binary.framework;
        let seconds = self.past.and_then(|past| past.duration_s).unwrap_or_default();
        seconds >= LONG_S
            && framework.reporter_intrudes()
            && framework.is_shared_by_us()
            && self.suite.resolved.settings.allows_parting_for_speed()
    }

    fn is_multi_process(&self) -> bool {
        self.test.multi_process
            || says_multi_process(&self.binary.listing.binary)
            || self.entry.is_some_and(|entry| says_multi_process(&entry.group))
    }
}
