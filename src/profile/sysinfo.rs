//! rocprof-compute's `sysinfo.csv`: one row that describes the machine.

use super::table::Table;
use crate::model::Hardware;

/// What is written for a value that could not be found out.
const UNKNOWN: [&str; 4] = ["", "NA", "N/A", "0"];

pub fn read(table: &mut Table) -> Result<Hardware, String> {
    let row = table.next_row(None)?.ok_or("it has a header and no row")?;
    let value = |name| known_value(&row.text(row.column(name)?));
    let Some(arch) = value("gpu_arch") else {
        return Err(format!("line {}: it has no gpu_arch", row.line));
    };
    Ok(Hardware {
        model: value("gpu_model"),
        arch: Some(arch),
        chip_id: value("gpu_chip_id"),
        compute_units: value("cu_per_gpu"),
        dies: value("num_xcd"),
        compute_partition: value("compute_partition"),
        memory_partition: value("memory_partition"),
        rocm_version: value("rocm_version"),
        driver_version: value("amd_gpu_kernel_version"),
        shader_clock: value("max_sclk"),
        memory_clock: value("max_mclk"),
    })
}

fn known_value(cell: &str) -> Option<String> {
    // Whole numbers are sometimes written as floats.
    let value = match cell.strip_suffix(".0") {
        Some(whole) if whole.parse::<u64>().is_ok() => whole,
        _ => cell,
    };
    if UNKNOWN.contains(&value) { None } else { Some(value.to_owned()) }
}
