//! rocprofv3's kernel and memory-copy traces, and rocprof-compute's counters and `sysinfo.csv`.

use std::collections::HashSet;
use std::path::Path;

use super::table::{Row, Table};
use super::{Dispatch, Sink, Transfer, UNNAMED, elapsed};
use crate::model::Hardware;

enum Content {
    Kernels(usize),
    Copies(usize),
    Machine,
}

fn content(table: &Table) -> Option<Content> {
    (table.column("kernel_name").map(Content::Kernels))
        .or(table.column("direction").map(Content::Copies))
        .or(table.column("gpu_arch").map(|_| Content::Machine))
}

pub fn is_readable(path: &Path) -> bool {
    Table::open(path).is_ok_and(|table| content(&table).is_some())
}

pub fn is_sysinfo(path: &Path) -> bool {
    Table::open(path).is_ok_and(|table| matches!(content(&table), Some(Content::Machine)))
}

pub fn read(path: &Path, sink: &mut impl Sink) -> Result<(), String> {
    let mut table = Table::open(path)?;
    match content(&table).ok_or("it has neither a Kernel_Name nor a Direction column")? {
        Content::Kernels(name) => kernels(&mut table, name, sink),
        Content::Copies(direction) => timed_rows(&mut table, None, |row, start, end| {
            let direction = row.text(direction).to_uppercase();
            if direction.is_empty() {
                return Err("it has no direction; is it a row of totals?".to_owned());
            }
            let direction = direction.trim_start_matches("MEMORY_COPY_");
            sink.transfer(&Transfer { direction, start, end, bytes: None })
        }),
        Content::Machine => machine(&mut table).map(|hardware| sink.machine(hardware)),
    }
}

fn kernels(table: &mut Table, name: usize, sink: &mut impl Sink) -> Result<(), String> {
    let columns = [
        &["queue_id"][..],
        &["stream_id"],
        &["grid_size_x", "grid_size"],
        &["grid_size_y"],
        &["grid_size_z"],
        &["workgroup_size_x", "workgroup_size"],
        &["workgroup_size_y"],
        &["workgroup_size_z"],
        &["vgpr_count", "arch_vgpr"],
        &["sgpr_count", "sgpr"],
        &["lds_block_size", "group_segment_size", "lds_per_workgroup"],
        &["scratch_size", "private_segment_size", "scratch_per_workitem"],
    ]
    .map(|names| names.iter().find_map(|name| table.column(name)));
    let kind = table.column("kind");
    // Counter files repeat each dispatch once for every counter.
    let mut counted = table.column("counter_name").map(|_| HashSet::new());
    timed_rows(table, Some(name), |row, start, end| {
        if counted.as_mut().is_some_and(|counted| !counted.insert((start, end))) {
            return Ok(());
        }
        let name = row.text(name);
        if name.is_empty() && kind.is_none_or(|kind| row.cell(kind) != b"KERNEL_DISPATCH") {
            return Err("it names no kernel; is it a row of totals?".to_owned());
        }
        let mut values = [None; 12];
        for (value, column) in values.iter_mut().zip(columns) {
            *value = row.optional(column)?;
        }
        let [queue, stream, gx, gy, gz, wx, wy, wz, vector, scalar, lds, scratch] = values;
        sink.dispatch(&Dispatch {
            name: if name.is_empty() { UNNAMED } else { &name },
            start,
            end,
            queue,
            stream,
            grid: [gx, gy, gz],
            workgroup: [wx, wy, wz],
            vector_registers: vector,
            scalar_registers: scalar,
            lds,
            scratch,
        })
    })
}

fn timed_rows(
    table: &mut Table,
    elastic: Option<usize>,
    mut each: impl FnMut(&Row, u64, u64) -> Result<(), String>,
) -> Result<(), String> {
    let column = |name| table.column(name).ok_or_else(|| format!("it has no {name} column"));
    let (start, end) = (column("start_timestamp")?, column("end_timestamp")?);
    // A spreadsheet keeps 15 digits and writes zeros for the rest.
    let looks_rounded = |time: u64| time >= 10_u64.pow(15) && time.is_multiple_of(10);
    let mut rounded = None;
    while let Some(row) = table.next(elastic)? {
        let on_line = |cause| format!("line {}: {cause}", row.line);
        let (start, end) =
            (row.timestamp(start).map_err(on_line)?, row.timestamp(end).map_err(on_line)?);
        *rounded.get_or_insert(true) &= looks_rounded(start) && looks_rounded(end);
        elapsed(start, end).and_then(|_| each(&row, start, end)).map_err(on_line)?;
    }
    if table.resaved && rounded == Some(true) {
        return Err(
            "a spreadsheet rounded its timestamps to 15 digits; use the profiler's own file".into(),
        );
    }
    Ok(())
}

fn machine(table: &mut Table) -> Result<Hardware, String> {
    let columns = [
        "gpu_model",
        "gpu_arch",
        "gpu_chip_id",
        "cu_per_gpu",
        "num_xcd",
        "compute_partition",
        "memory_partition",
        "rocm_version",
        "amd_gpu_kernel_version",
        "max_sclk",
        "max_mclk",
    ]
    .map(|name| table.column(name));
    let row = table.next(None)?.ok_or("it has a header and no row")?;
    let value = |column: Option<usize>| {
        let text = row.text(column?);
        // Whole numbers are sometimes written as floats.
        let whole = text.strip_suffix(".0").filter(|it| it.parse::<u64>().is_ok());
        Some(whole.unwrap_or(&text).to_owned())
            .filter(|it| !["", "NA", "N/A", "0"].contains(&&**it))
    };
    let [model, arch, chip_id, units, dies, compute, memory, rocm, driver, shader, memory_clock] =
        columns.map(value);
    if arch.is_none() {
        return Err(format!("line {}: it has no gpu_arch", row.line));
    }
    Ok(Hardware {
        model,
        arch,
        chip_id,
        compute_units: units,
        dies,
        compute_partition: compute,
        memory_partition: memory,
        rocm_version: rocm,
        driver_version: driver,
        shader_clock: shader,
        memory_clock,
    })
}
