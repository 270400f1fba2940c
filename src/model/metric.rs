use std::fmt;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use self::Quantity::{Bytes, Count, Operations, Time, TimeOfADispatch};
use super::Device;

/// A measured value: a kernel's mean time, or what a benchmark printed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub name: String,
    pub unit: String,
    pub value: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Time,
    TimeOfADispatch,
    /// This and the others are per second.
    Count,
    Bytes,
    Operations,
}

#[derive(Clone, Copy)]
struct Unit {
    name: &'static str,
    of: Quantity,
    size: f64,
}

const KIB: f64 = 1024.0;
const UNITS: [Unit; 25] = [
    Unit::new("ns", Time, 1.0),
    Unit::new("us", Time, 1e3),
    Unit::new("µs", Time, 1e3),
    Unit::new("ms", Time, 1e6),
    Unit::new("s", Time, 1e9),
    Unit::new("us/disp", TimeOfADispatch, 1.0),
    Unit::new("1/s", Count, 1.0),
    Unit::new("MH/s", Count, 1e6),
    Unit::new("Mdisp/s", Count, 1e6),
    Unit::new("B/s", Bytes, 1.0),
    Unit::new("KB/s", Bytes, 1e3),
    Unit::new("MB/s", Bytes, 1e6),
    Unit::new("GB/s", Bytes, 1e9),
    Unit::new("TB/s", Bytes, 1e12),
    Unit::new("KiB/s", Bytes, KIB),
    Unit::new("MiB/s", Bytes, KIB * KIB),
    Unit::new("GiB/s", Bytes, KIB * KIB * KIB),
    Unit::new("TiB/s", Bytes, KIB * KIB * KIB * KIB),
    Unit::new("MBytes/sec", Bytes, 1e6),
    Unit::new("GBytes/sec", Bytes, 1e9),
    Unit::new("MiBytes/sec", Bytes, KIB * KIB),
    Unit::new("GiBytes/sec", Bytes, KIB * KIB * KIB),
    Unit::new("MFLOPS", Operations, 1e6),
    Unit::new("GFLOPS", Operations, 1e9),
    Unit::new("TFLOPS", Operations, 1e12),
];

impl Unit {
    const fn new(name: &'static str, of: Quantity, size: f64) -> Self {
        Self { name, of, size }
    }

    fn named(name: &str) -> Option<Self> {
        UNITS.into_iter().find(|unit| unit.name == name)
    }
}

impl Metric {
    /// The name of a benchmark's own result. Others are those of kernels and counters.
    pub const PRINTED: &str = "result";

    pub fn is_unit(word: &str) -> bool {
        Unit::named(word).is_some()
    }

    pub fn is_rate(unit: &str) -> bool {
        Unit::named(unit).is_some_and(|unit| !matches!(unit.of, Time | TimeOfADispatch))
    }

    pub fn units() -> String {
        UNITS.map(|unit| unit.name).join(", ")
    }

    /// `None` if that is a unit of something else. Tools choose their unit by the value.
    pub fn in_unit(&self, name: &str) -> Option<Self> {
        let (from, to) = (Unit::named(&self.unit)?, Unit::named(name)?);
        let value = self.value * (from.size / to.size);
        (from.of == to.of).then(|| Self { name: self.name.clone(), unit: name.to_owned(), value })
    }

    /// Zero means unset, and infinity an elapsed time of 0.
    pub fn is_usable(value: f64) -> bool {
        value.is_normal() && value > 0.0
    }

    /// Turns a value into one that grows as things get slower, and back again.
    pub fn cost(unit: &str, value: f64) -> f64 {
        if Self::is_rate(unit) { value.recip() } else { value }
    }
}

/// The machine behind a measurement, as far as it is known.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hardware {
    pub model: Option<String>,
    pub arch: Option<String>,
    pub chip_id: Option<String>,
    pub compute_units: Option<String>,
    pub dies: Option<String>,
    pub compute_partition: Option<String>,
    pub memory_partition: Option<String>,
    pub rocm_version: Option<String>,
    pub driver_version: Option<String>,
    pub shader_clock: Option<String>,
    pub memory_clock: Option<String>,
}

impl Hardware {
    /// What a profile says of the machine, or else what the vendor's tool did.
    pub fn of(profiled: &[Self], devices: &[Device]) -> Self {
        if let Some(hardware) = profiled.first() {
            hardware.clone()
        } else if let Some(device) = devices.first() {
            Self::from(device)
        } else {
            Self::default()
        }
    }

    /// How `other` differs in ways that make timings incomparable.
    pub fn obstacles(&self, other: &Self) -> Vec<String> {
        let mut found = Vec::new();
        note_difference(&mut found, "architecture", &self.arch, &other.arch);
        note_difference(&mut found, "chip", &self.chip_id, &other.chip_id);
        note_difference(&mut found, "compute units", &self.compute_units, &other.compute_units);
        note_difference(&mut found, "dies", &self.dies, &other.dies);
        note_difference(
            &mut found,
            "compute partition",
            &self.compute_partition,
            &other.compute_partition,
        );
        note_difference(
            &mut found,
            "memory partition",
            &self.memory_partition,
            &other.memory_partition,
        );
        if !self.knows_chips(other) {
            note_difference(&mut found, "model", &self.model, &other.model);
        }
        found
    }

    /// How `other` differs in ways that may move timings a little.
    pub fn caveats(&self, other: &Self) -> Vec<String> {
        let mut found = Vec::new();
        note_difference(&mut found, "ROCm", &self.rocm_version, &other.rocm_version);
        note_difference(&mut found, "driver", &self.driver_version, &other.driver_version);
        note_difference(&mut found, "shader clock", &self.shader_clock, &other.shader_clock);
        note_difference(&mut found, "memory clock", &self.memory_clock, &other.memory_clock);
        if self.knows_chips(other) && self.chip_id == other.chip_id {
            note_difference(&mut found, "model", &self.model, &other.model);
        }
        found
    }

    /// Without chip ids, the model is what tells two cards of one architecture apart.
    fn knows_chips(&self, other: &Self) -> bool {
        self.chip_id.is_some() && other.chip_id.is_some()
    }
}

/// An aspect that either side does not know is no difference.
fn note_difference(
    found: &mut Vec<String>,
    aspect: &str,
    ours: &Option<String>,
    theirs: &Option<String>,
) {
    if let (Some(ours), Some(theirs)) = (ours, theirs)
        && ours != theirs
    {
        found.push(format!("{aspect} {ours} against {theirs}"));
    }
}

impl From<&Device> for Hardware {
    fn from(device: &Device) -> Self {
        Self {
            model: if device.name.is_empty() { None } else { Some(device.name.clone()) },
            arch: device.arch.as_ref().map(ToString::to_string),
            compute_units: device.compute_units.map(|units| units.to_string()),
            ..Self::default()
        }
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = self.compute_units.as_ref().map(|units| format!("{units} compute units"));
        let rocm = self.rocm_version.as_ref().map(|version| format!("ROCm {version}"));
        let parts = [&self.model, &self.arch, &units, &self.compute_partition, &rocm];
        let known: Vec<&str> = parts.into_iter().filter_map(Option::as_deref).collect();
        if known.is_empty() { f.write_str("no known GPU") } else { f.write_str(&known.join(", ")) }
    }
}
