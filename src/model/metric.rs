use std::fmt;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Device;

/// A measured value: a kernel's mean time, or what an ocltst benchmark printed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub name: String,
    pub unit: String,
    pub value: f64,
}

impl Metric {
    /// The name of a value that a benchmark printed. The others are kernels' names.
    pub const PRINTED: &str = "result";

    const TIMES: [&str; 5] = ["ns", "us", "ms", "s", "us/disp"];
    const RATES: [&str; 4] = ["GB/s", "GFLOPS", "MH/s", "Mdisp/s"];

    pub fn is_unit(word: &str) -> bool {
        Self::TIMES.contains(&word) || Self::RATES.contains(&word)
    }

    /// Turns a value into one that grows as things get slower, and back again.
    pub fn cost(unit: &str, value: f64) -> f64 {
        if Self::RATES.contains(&unit) { value.recip() } else { value }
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
