//! What changed between two profiles.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{Kernel, Summary};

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
    /// `new`, `vanished` or `kept`.
    pub presence: &'static str,
    pub base: Option<Kernel>,
    pub head: Option<Kernel>,
    /// Of the mean time: 0.25 is a quarter slower. Left out on incomparable hardware.
    pub change: Option<f64>,
    /// Changes in dispatch count, registers, LDS or scratch.
    pub differences: Vec<String>,
}

pub fn compare(base: &Summary, head: &Summary) -> Comparison {
    let machines = base.machines.first().zip(head.machines.first());
    let (obstacles, caveats) =
        machines.map(|(base, head)| (base.obstacles(head), base.caveats(head))).unwrap_or_default();
    let change = |name: &str, base: Option<&Kernel>, head: Option<&Kernel>| KernelChange {
        name: name.to_owned(),
        presence: match (base, head) {
            (None, _) => "new",
            (_, None) => "vanished",
            _ => "kept",
        },
        change: (base.zip(head))
            .filter(|(base, _)| obstacles.is_empty() && base.total_ns > 0)
            .map(|(base, head)| head.mean_ns / base.mean_ns - 1.0),
        differences: base.zip(head).map(|(base, head)| differences(base, head)).unwrap_or_default(),
        base: base.cloned(),
        head: head.cloned(),
    };
    let before: HashMap<&str, &Kernel> = base.kernels.iter().map(|it| (&*it.name, it)).collect();
    let after: HashSet<&str> = head.kernels.iter().map(|kernel| &*kernel.name).collect();
    let present =
        head.kernels.iter().map(|it| change(&it.name, before.get(&*it.name).copied(), Some(it)));
    let vanished = base.kernels.iter().filter(|kernel| !after.contains(&*kernel.name));
    let kernels = present.chain(vanished.map(|it| change(&it.name, Some(it), None))).collect();
    Comparison { obstacles, caveats, kernels }
}

fn differences(base: &Kernel, head: &Kernel) -> Vec<String> {
    let differs = |(what, base, head): (&str, Option<u64>, Option<u64>)| {
        base.zip(head).filter(|(base, head)| base != head).map(|(a, b)| format!("{what} {a} → {b}"))
    };
    [
        ("calls", Some(base.calls), Some(head.calls)),
        ("vector registers", base.vector_registers, head.vector_registers),
        ("scalar registers", base.scalar_registers, head.scalar_registers),
        ("LDS", base.lds_bytes, head.lds_bytes),
        ("scratch", base.scratch_bytes, head.scratch_bytes),
    ]
    .into_iter()
    .filter_map(differs)
    .collect()
}
