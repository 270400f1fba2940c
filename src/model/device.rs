use std::fmt;

use serde::{Deserialize, Serialize};

use super::Arch;

/// A GPU inside the allocation that the job inherited.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// What the vendor's visibility variable takes to select this device.
    pub id: String,
    pub name: String,
    pub arch: Option<Arch>,
    pub compute_units: Option<u32>,
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.name.as_str(), &self.arch) {
            ("", None) => f.write_str("unnamed GPU"),
            ("", Some(arch)) => write!(f, "{arch}"),
            (name, None) => f.write_str(name),
            (name, Some(arch)) => write!(f, "{name} ({arch})"),
        }
    }
}

impl Device {
    /// Such as `2 × AMD Instinct MI300X (gfx942)`.
    pub fn describe_all(devices: &[Self]) -> String {
        let mut kinds = indexmap::IndexMap::<String, usize>::new();
        for device in devices {
            *kinds.entry(device.to_string()).or_default() += 1;
        }
        let kinds: Vec<_> = kinds.iter().map(|(kind, count)| format!("{count} × {kind}")).collect();
        if kinds.is_empty() { "no GPU".to_owned() } else { kinds.join(", ") }
    }
}

/// A machine's GPUs, as far as rules go by them.
#[derive(Clone, Debug, Default)]
pub struct Cards {
    pub archs: Vec<Arch>,
    /// `None` until a run has found them. A resumed run counts the most that it has ever had, so
    /// that losing one excludes nothing.
    pub count: Option<usize>,
}

impl Cards {
    pub const UNKNOWN: &Self = &Self { archs: Vec::new(), count: None };

    pub fn of(devices: &[Device]) -> Self {
        let archs = devices.iter().filter_map(|device| device.arch.clone()).collect();
        Self { archs, count: Some(devices.len()) }
    }
}
