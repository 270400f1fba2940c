use std::fmt;
use std::ops::Not;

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
    /// It is a MIG instance, and a process can use only one of those.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_a_slice: bool,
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
    /// How many of them one test can have.
    pub fn count_for_a_test(devices: &[Self]) -> usize {
        if devices.iter().any(|device| device.is_a_slice) { 1 } else { devices.len() }
    }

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
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cards {
    pub archs: Vec<Arch>,
    /// How many one test can have; `None` until a run has found them. A resumed run counts the most that it has ever had, so
    /// that losing one excludes nothing.
    pub count: Option<usize>,
    /// If they are of several architectures, those of each.
    pub kinds: Vec<Self>,
}

/// Some of a machine's kinds of GPU, by their positions among `Cards::kinds`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kinds(u32);

impl Kinds {
    pub fn insert(&mut self, kind: usize) {
        self.0 |= 1 << kind;
    }

    pub fn has(self, kind: usize) -> bool {
        self.0 >> kind & 1 == 1
    }
}

impl Cards {
    pub const UNKNOWN: &Self = &Self { archs: Vec::new(), count: None, kinds: Vec::new() };

    pub fn of(devices: &[Device]) -> Self {
        let archs: Vec<Arch> = devices.iter().filter_map(|device| device.arch.clone()).collect();
        let mut kinds = Vec::<Self>::new();
        for arch in &archs {
            match kinds.iter_mut().find(|kind| kind.archs[0] == *arch) {
                Some(kind) => kind.archs.push(arch.clone()),
                None => kinds.push(Self { archs: vec![arch.clone()], ..Self::default() }),
            }
        }
        if kinds.len() == 1 {
            kinds.clear();
        }
        Self { archs, count: Some(Device::count_for_a_test(devices)), kinds }
    }

    pub fn is_mixed(&self) -> bool {
        !self.kinds.is_empty()
    }

    /// There is at least one.
    pub fn each_kind(&self) -> impl Iterator<Item = &Self> {
        if self.is_mixed() { self.kinds.iter() } else { std::slice::from_ref(self).iter() }
    }

    pub fn kind_of(&self, device: &Device) -> usize {
        self.kinds.iter().position(|kind| kind.archs.first() == device.arch.as_ref()).unwrap_or(0)
    }

    /// Whether something holds for some of their kinds and not for others.
    pub fn differ_in(&self, holds: impl Fn(&[Arch]) -> bool) -> bool {
        let count = self.kinds.iter().filter(|kind| holds(&kind.archs)).count();
        0 < count && count < self.kinds.len()
    }
}
