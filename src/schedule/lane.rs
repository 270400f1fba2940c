use super::task::{Demand, Devices};

/// What waiting tests must have in common to share a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    pub demand: Demand,
    /// The most tests in one process.
    pub most: usize,
    /// A test brings the rest of its bundle, and they count as one.
    pub joins_bundles: bool,
    pub pool: usize,
    pub round: Round,
    /// Its failure may leave the run green, and must cost no other test its proof.
    pub may_be_excused: bool,
    /// It has gone wrong, or is suspected of harming a device.
    pub is_in_question: bool,
    /// Other tests come after it.
    pub is_awaited: bool,
    pub confirms_a_hang: bool,
    pub is_a_retry: bool,
    /// The device of its last failure, which it keeps away from if there is another.
    pub failed_on: Option<usize>,
    /// Its devices must have been found healthy since anything last ran on them.
    pub after_a_probe: bool,
}

/// Keeps tests that run again for one reason apart from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Round {
    Usual,
    /// To see how their process ends.
    ForItsExit,
    /// To see whether they skip with no test running before them.
    Skips,
    /// Under `--repeat`, beside a copy of themselves.
    Copy,
}

/// In the order that lanes are served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    /// A failure is settled before the rest go on.
    InQuestion,
    /// Several devices or workers are free together at the start, and seldom later.
    SeveralDevices,
    /// What runs one after another must start early to end with the rest.
    HoldsOthersUp,
    Usual,
    /// Different tests are likelier to get on with each other.
    Copy,
    // What takes the machine comes last, when the machine drains anyway.
    Serial,
    WorkingDevices,
    AllDevices,
}

impl Lane {
    pub fn turn(self) -> Turn {
        match self.demand.devices {
            Devices::All => Turn::AllDevices,
            Devices::Working => Turn::WorkingDevices,
            _ if self.demand.serial => Turn::Serial,
            _ if self.round == Round::Copy => Turn::Copy,
            _ if self.is_in_question => Turn::InQuestion,
            Devices::Count(2..) => Turn::SeveralDevices,
            _ if self.demand.extra_workers > 0 => Turn::SeveralDevices,
            _ if self.is_awaited || self.demand.has_locks() => Turn::HoldsOthersUp,
            _ => Turn::Usual,
        }
    }

    /// With no more than this many tests in one process, whatever their bundles.
    pub fn at_most(self, most: usize) -> Self {
        Self { most: self.most.min(most), joins_bundles: false, ..self }
    }

    /// Whether whole devices are kept for it as they come free. Any other lane waits for a gap, so
    /// that no GPU stands half idle while there is work that would fill it.
    pub fn reserves_devices(self) -> bool {
        self.demand.share.is_whole() && !matches!(self.turn(), Turn::Usual | Turn::Copy)
    }

    /// Whether it needs nothing but some of a GPU.
    pub fn is_ordinary(self) -> bool {
        let Demand { devices, share, request, .. } = self.demand;
        let is_one_gpu = devices == Devices::ONE && request.is_none() || devices == Devices::BySpec;
        is_one_gpu && self.demand == Demand { devices, share, request, ..Demand::default() }
    }
}
