//! Totals for each kernel and each direction of copy.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::record::{Dimensions, Dispatch, Sink, Transfer, elapsed};
use crate::model::{Hardware, Metric};

/// How many distinct launch sizes are remembered for a kernel.
const LAUNCHES_KEPT: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub dispatches: u64,
    pub total_ns: u64,
    /// The most time first.
    pub kernels: Vec<Kernel>,
    pub copies: AllCopies,
    pub machines: Vec<Hardware>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    pub calls: u64,
    pub total_ns: u64,
    pub mean_ns: f64,
    pub stddev_ns: f64,
    pub min_ns: u64,
    pub max_ns: u64,
    /// Of the time of all kernels, from 0 to 1.
    pub share: f64,
    pub launches: BTreeSet<Launch>,
    // The greatest of each, where the profiler records it.
    pub vector_registers: Option<u64>,
    pub scalar_registers: Option<u64>,
    pub lds_bytes: Option<u64>,
    pub scratch_bytes: Option<u64>,
}

/// Both in work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Launch {
    pub grid: [u64; 3],
    pub workgroup: [u64; 3],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AllCopies {
    #[serde(flatten)]
    pub total: Copies,
    pub directions: BTreeMap<String, Copies>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Copies {
    pub count: u64,
    pub total_ns: u64,
    /// CSV traces do not record it.
    pub bytes: Option<u64>,
}

impl Copies {
    fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.total_ns = self.total_ns.saturating_add(other.total_ns);
        if let Some(bytes) = other.bytes {
            self.bytes = Some(self.bytes.unwrap_or(0).saturating_add(bytes));
        }
    }
}

impl AllCopies {
    fn absorb(&mut self, direction: &str, copies: Copies) {
        self.total.absorb(copies);
        self.directions.entry(direction.to_owned()).or_default().absorb(copies);
    }
}

impl Kernel {
    fn absorb(&mut self, other: &Self) {
        // Pooled from deviations, since sums of squared nanoseconds lose all precision.
        let our_calls = self.calls as f64;
        let their_calls = other.calls as f64;
        let squared_deviations = our_calls * self.stddev_ns.powi(2)
            + their_calls * other.stddev_ns.powi(2)
            + (other.mean_ns - self.mean_ns).powi(2) * our_calls * their_calls
                / (our_calls + their_calls);
        self.min_ns = if self.calls == 0 { other.min_ns } else { self.min_ns.min(other.min_ns) };
        self.max_ns = self.max_ns.max(other.max_ns);
        self.calls += other.calls;
        self.total_ns = self.total_ns.saturating_add(other.total_ns);
        self.mean_ns = self.total_ns as f64 / self.calls as f64;
        self.stddev_ns = (squared_deviations / self.calls as f64).sqrt();
        self.vector_registers = self.vector_registers.max(other.vector_registers);
        self.scalar_registers = self.scalar_registers.max(other.scalar_registers);
        self.lds_bytes = self.lds_bytes.max(other.lds_bytes);
        self.scratch_bytes = self.scratch_bytes.max(other.scratch_bytes);
        for &launch in &other.launches {
            self.remember(launch);
        }
    }

    fn remember(&mut self, launch: Launch) {
        if self.launches.len() < LAUNCHES_KEPT {
            self.launches.insert(launch);
        }
    }
}

impl Summary {
    pub fn absorb(&mut self, other: &Self) {
        let mut kernels: IndexMap<String, Kernel> = std::mem::take(&mut self.kernels)
            .into_iter()
            .map(|kernel| (kernel.name.clone(), kernel))
            .collect();
        for kernel in &other.kernels {
            kernels.entry(kernel.name.clone()).or_default().absorb(kernel);
        }
        self.set_kernels(kernels);
        for (direction, &copies) in &other.copies.directions {
            self.copies.absorb(direction, copies);
        }
        for machine in &other.machines {
            self.add_machine(machine);
        }
    }

    pub fn add_machine(&mut self, machine: &Hardware) {
        if !self.machines.contains(machine) {
            self.machines.push(machine.clone());
        }
    }

    /// Each kernel's mean time.
    pub fn metrics(&self) -> impl Iterator<Item = Metric> {
        let timed = self.kernels.iter().filter(|kernel| kernel.total_ns > 0);
        timed.map(|kernel| Metric {
            name: kernel.name.clone(),
            unit: "ns".to_owned(),
            value: kernel.mean_ns,
        })
    }

    fn set_kernels(&mut self, kernels: IndexMap<String, Kernel>) {
        self.dispatches = kernels.values().map(|kernel| kernel.calls).sum();
        self.total_ns = kernels.values().map(|kernel| kernel.total_ns).fold(0, u64::saturating_add);
        let whole = self.total_ns.max(1) as f64;
        self.kernels = kernels
            .into_iter()
            .map(|(name, kernel)| Kernel { name, share: kernel.total_ns as f64 / whole, ..kernel })
            .collect();
        self.kernels.sort_by(|a, b| b.total_ns.cmp(&a.total_ns).then_with(|| a.name.cmp(&b.name)));
    }
}

#[derive(Default)]
pub(super) struct Summarizer {
    kernels: IndexMap<String, Kernel>,
    summary: Summary,
}

impl Summarizer {
    pub fn finish(mut self) -> Summary {
        self.summary.set_kernels(self.kernels);
        self.summary
    }
}

impl Sink for Summarizer {
    fn dispatch(&mut self, dispatch: &Dispatch) -> Result<(), String> {
        let time = elapsed(dispatch.start, dispatch.end)?;
        // rocprof-sys names the kernel's descriptor, and rocprofv3 the kernel.
        let name = dispatch.name.trim_end_matches(" [clone .kd]").trim_end_matches(".kd");
        // Looked up first, because `entry` needs a copy of the name.
        let kernel = match self.kernels.get_index_of(name) {
            Some(index) => &mut self.kernels[index],
            None => self.kernels.entry(name.to_owned()).or_default(),
        };
        kernel.absorb(&Kernel {
            calls: 1,
            total_ns: time,
            mean_ns: time as f64,
            min_ns: time,
            max_ns: time,
            vector_registers: dispatch.vector_registers,
            scalar_registers: dispatch.scalar_registers,
            lds_bytes: dispatch.lds,
            scratch_bytes: dispatch.scratch,
            ..Kernel::default()
        });
        if dispatch.grid.x.is_some() {
            kernel.remember(Launch {
                grid: sizes(dispatch.grid),
                workgroup: sizes(dispatch.workgroup),
            });
        }
        Ok(())
    }

    fn transfer(&mut self, transfer: &Transfer) -> Result<(), String> {
        let total_ns = elapsed(transfer.start, transfer.end)?;
        let copy = Copies { count: 1, total_ns, bytes: transfer.bytes };
        self.summary.copies.absorb(transfer.direction, copy);
        Ok(())
    }

    fn machine(&mut self, hardware: Hardware) {
        self.summary.add_machine(&hardware);
    }
}

fn sizes(Dimensions { x, y, z }: Dimensions) -> [u64; 3] {
    [x.unwrap_or(1), y.unwrap_or(1), z.unwrap_or(1)]
}
