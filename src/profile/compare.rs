//! What changed between two profiles.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{Kernel, Summary};
use crate::model::Percent;

#[derive(Debug, Serialize)]
pub struct Comparison {
    /// Differences in hardware that make the times incomparable.
    pub obstacles: Vec<String>,
    pub caveats: Vec<String>,
    pub kernels: Vec<KernelChange>,
}

#[derive(Debug, Serialize)]
pub struct KernelChange {
    pub name: String,
    pub presence: Presence,
    pub base: Option<Kernel>,
    pub head: Option<Kernel>,
    /// Of the mean time: 0.25 is a quarter slower. Left out on incomparable hardware.
    pub change: Option<f64>,
    /// Changes in dispatch count, registers, LDS or scratch.
    pub differences: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    New,
    Vanished,
    Kept,
}

impl KernelChange {
    /// What is worth saying of it. A change in time within `threshold` is not.
    pub fn remarks(&self, threshold: Percent) -> Vec<&str> {
        let change = self.change.unwrap_or(0.0);
        let mut remarks = Vec::new();
        match self.presence {
            Presence::New => remarks.push("new"),
            Presence::Vanished => remarks.push("vanished"),
            Presence::Kept if change > threshold.fraction() => remarks.push("slower"),
            Presence::Kept if change < -threshold.fraction() => remarks.push("faster"),
            Presence::Kept => {}
        }
        remarks.extend(self.differences.iter().map(String::as_str));
        remarks
    }

    fn added(head: &Kernel) -> Self {
        Self {
            name: head.name.clone(),
            presence: Presence::New,
            base: None,
            head: Some(head.clone()),
            change: None,
            differences: Vec::new(),
        }
    }

    fn vanished(base: &Kernel) -> Self {
        Self {
            name: base.name.clone(),
            presence: Presence::Vanished,
            base: Some(base.clone()),
            head: None,
            change: None,
            differences: Vec::new(),
        }
    }

    fn kept(base: &Kernel, head: &Kernel, times_are_comparable: bool) -> Self {
        let change = if times_are_comparable && base.total_ns > 0 {
            Some(head.mean_ns / base.mean_ns - 1.0)
        } else {
            None
        };
        Self {
            name: head.name.clone(),
            presence: Presence::Kept,
            base: Some(base.clone()),
            head: Some(head.clone()),
            change,
            differences: differences(base, head),
        }
    }
}

pub fn compare(base: &Summary, head: &Summary) -> Comparison {
    let mut obstacles = Vec::new();
    let mut caveats = Vec::new();
    if let (Some(base), Some(head)) = (base.machines.first(), head.machines.first()) {
        obstacles = base.obstacles(head);
        caveats = base.caveats(head);
    }
    let times_are_comparable = obstacles.is_empty();

    let base_kernels: HashMap<&str, &Kernel> =
        base.kernels.iter().map(|kernel| (kernel.name.as_str(), kernel)).collect();
    let head_names: HashSet<&str> =
        head.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    let mut kernels = Vec::new();
    for kernel in &head.kernels {
        kernels.push(match base_kernels.get(kernel.name.as_str()) {
            Some(before) => KernelChange::kept(before, kernel, times_are_comparable),
            None => KernelChange::added(kernel),
        });
    }
    for kernel in &base.kernels {
        if !head_names.contains(kernel.name.as_str()) {
            kernels.push(KernelChange::vanished(kernel));
        }
    }
    Comparison { obstacles, caveats, kernels }
}

fn differences(base: &Kernel, head: &Kernel) -> Vec<String> {
    let mut differences = Vec::new();
    let mut compare = |what: &str, before: Option<u64>, after: Option<u64>| {
        if let (Some(before), Some(after)) = (before, after)
            && before != after
        {
            differences.push(format!("{what} {before} → {after}"));
        }
    };
    compare("calls", Some(base.calls), Some(head.calls));
    compare("vector registers", base.vector_registers, head.vector_registers);
    compare("scalar registers", base.scalar_registers, head.scalar_registers);
    compare("LDS", base.lds_bytes, head.lds_bytes);
    compare("scratch", base.scratch_bytes, head.scratch_bytes);
    differences
}
