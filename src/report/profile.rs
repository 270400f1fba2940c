//! What the `profile` commands print for a terminal.

use super::figures::nanoseconds;
use super::plain;
use super::text::{list, table};
use crate::model::{Percent, counted};
use crate::profile::{Checked, Comparison, Kernel, KernelChange, Summary};

const BLANK: &str = "-";

pub fn summary(summary: &Summary) -> String {
    let mut parts = Vec::new();
    if !summary.kernels.is_empty() {
        parts.push(times_table(&summary.kernels));
        parts.push(resources_table(&summary.kernels));
    }
    if summary.copies.total.count > 0 {
        parts.push(copies_table(summary));
    }
    parts.extend(list("Machine", summary.machines.iter().map(ToString::to_string)));
    parts.push(totals(summary));
    parts.join("\n\n") + "\n"
}

fn times_table(kernels: &[Kernel]) -> String {
    let rows = kernels.iter().map(|kernel| {
        vec![
            kernel.name.clone(),
            kernel.calls.to_string(),
            nanoseconds(kernel.total_ns as f64),
            nanoseconds(kernel.mean_ns),
            format!("± {}", nanoseconds(kernel.stddev_ns)),
            format!("{:.1}%", kernel.share * 100.0),
        ]
    });
    table(&["kernel", "calls", "total", "mean", "spread", "share"], 1, rows)
}

fn resources_table(kernels: &[Kernel]) -> String {
    let rows = kernels.iter().map(|kernel| {
        vec![
            kernel.name.clone(),
            launches(kernel),
            number_or_blank(kernel.vector_registers),
            number_or_blank(kernel.scalar_registers),
            number_or_blank(kernel.lds_bytes),
            number_or_blank(kernel.scratch_bytes),
        ]
    });
    table(&["kernel", "grid / workgroup", "VGPR", "SGPR", "LDS", "scratch"], 2, rows)
}

fn copies_table(summary: &Summary) -> String {
    let rows = summary.copies.directions.iter().map(|(direction, copies)| {
        vec![
            direction.to_lowercase().replace('_', " "),
            copies.count.to_string(),
            nanoseconds(copies.total_ns as f64),
            number_or_blank(copies.bytes),
        ]
    });
    table(&["copies", "count", "total", "bytes"], 1, rows)
}

fn totals(summary: &Summary) -> String {
    if summary.kernels.is_empty() {
        return "no kernel dispatches".to_owned();
    }
    let dispatches = counted(summary.dispatches as usize, "dispatch");
    let kernels = counted(summary.kernels.len(), "kernel");
    format!("{dispatches} of {kernels} in {}", nanoseconds(summary.total_ns as f64))
}

fn launches(kernel: &Kernel) -> String {
    let size = |[x, y, z]: [u64; 3]| format!("{x}×{y}×{z}");
    let Some(first) = kernel.launches.first() else { return BLANK.to_owned() };
    let more = if kernel.launches.len() > 1 { ", …" } else { "" };
    format!("{} / {}{more}", size(first.grid), size(first.workgroup))
}

fn number_or_blank(number: Option<u64>) -> String {
    number.map_or(BLANK.to_owned(), |number| number.to_string())
}

pub fn checked(checked: &Checked) -> String {
    let Checked { file, passed, skipped, failures } = checked;
    let mut text = String::new();
    for failure in failures {
        text += &format!("broken: {failure}\n\n");
    }
    text += &format!("{file}: {} broken, {passed} held, {skipped} skipped", failures.len());
    plain::block(&text) + "\n"
}

pub fn comparison(comparison: &Comparison, threshold: Percent) -> String {
    let mut parts = Vec::new();
    if comparison.kernels.is_empty() {
        parts.push("neither profile has a kernel dispatch".to_owned());
    } else {
        let rows = comparison.kernels.iter().map(|kernel| change_row(kernel, threshold));
        parts.push(table(&["kernel", "", "base mean", "head mean", "change"], 2, rows));
    }
    let obstacles = comparison.obstacles.iter().cloned();
    parts.extend(list("Times are not compared, as the hardware differs", obstacles));
    parts.extend(list("The machines differ a little", comparison.caveats.iter().cloned()));
    parts.join("\n\n") + "\n"
}

fn change_row(kernel: &KernelChange, threshold: Percent) -> Vec<String> {
    let mean = |side: &Option<Kernel>| match side {
        Some(kernel) => nanoseconds(kernel.mean_ns),
        None => BLANK.to_owned(),
    };
    let change = match kernel.change {
        Some(change) => format!("{:+.1}%", change * 100.0),
        None => BLANK.to_owned(),
    };
    let remarks = kernel.remarks(threshold).join(", ");
    vec![kernel.name.clone(), remarks, mean(&kernel.base), mean(&kernel.head), change]
}
