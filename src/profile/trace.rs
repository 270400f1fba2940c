//! CSV profiles: rocprofv3's kernel and memory-copy traces, and rocprof-compute's counters.

use std::collections::HashSet;
use std::path::Path;

use super::record::{Dimensions, Dispatch, Sink, Transfer, UNNAMED, elapsed};
use super::sysinfo;
use super::table::{Row, Table};

enum Content {
    Kernels { name_column: usize },
    Copies { direction_column: usize },
    Machine,
}

fn content(table: &Table) -> Option<Content> {
    if let Some(name_column) = table.column("kernel_name") {
        Some(Content::Kernels { name_column })
    } else if let Some(direction_column) = table.column("direction") {
        Some(Content::Copies { direction_column })
    } else if table.column("gpu_arch").is_some() {
        Some(Content::Machine)
    } else {
        None
    }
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
        Content::Kernels { name_column } => read_kernels(&mut table, name_column, sink),
        Content::Copies { direction_column } => read_copies(&mut table, direction_column, sink),
        Content::Machine => {
            sink.machine(sysinfo::read(&mut table)?);
            Ok(())
        }
    }
}

/// Where a kernel trace keeps the values that not every profiler records.
struct KernelColumns {
    kind: Option<usize>,
    queue: Option<usize>,
    stream: Option<usize>,
    grid: DimensionColumns,
    workgroup: DimensionColumns,
    vector_registers: Option<usize>,
    scalar_registers: Option<usize>,
    lds: Option<usize>,
    scratch: Option<usize>,
}

struct DimensionColumns {
    x: Option<usize>,
    y: Option<usize>,
    z: Option<usize>,
}

impl KernelColumns {
    fn find(table: &Table) -> Self {
        let first_of = |names: &[&str]| names.iter().find_map(|name| table.column(name));
        Self {
            kind: table.column("kind"),
            queue: table.column("queue_id"),
            stream: table.column("stream_id"),
            grid: DimensionColumns {
                x: first_of(&["grid_size_x", "grid_size"]),
                y: table.column("grid_size_y"),
                z: table.column("grid_size_z"),
            },
            workgroup: DimensionColumns {
                x: first_of(&["workgroup_size_x", "workgroup_size"]),
                y: table.column("workgroup_size_y"),
                z: table.column("workgroup_size_z"),
            },
            vector_registers: first_of(&["vgpr_count", "arch_vgpr"]),
            scalar_registers: first_of(&["sgpr_count", "sgpr"]),
            lds: first_of(&["lds_block_size", "group_segment_size", "lds_per_workgroup"]),
            scratch: first_of(&["scratch_size", "private_segment_size", "scratch_per_workitem"]),
        }
    }

    fn is_marked_as_dispatch(&self, row: &Row) -> bool {
        self.kind.is_some_and(|kind| row.cell(kind) == b"KERNEL_DISPATCH")
    }
}

impl DimensionColumns {
    fn read(&self, row: &Row) -> Result<Dimensions, String> {
        Ok(Dimensions {
            x: row.optional_integer(self.x)?,
            y: row.optional_integer(self.y)?,
            z: row.optional_integer(self.z)?,
        })
    }
}

fn read_kernels(table: &mut Table, name_column: usize, sink: &mut impl Sink) -> Result<(), String> {
    let columns = KernelColumns::find(table);
    // Counter files repeat each dispatch once for every counter.
    let repeats_dispatches = table.column("counter_name").is_some();
    let mut seen = HashSet::new();
    for_each_timed_row(table, Some(name_column), |row, start, end| {
        if repeats_dispatches && !seen.insert((start, end)) {
            return Ok(());
        }
        let name = row.text(name_column);
        if name.is_empty() && !columns.is_marked_as_dispatch(row) {
            return Err("it names no kernel; is it a row of totals?".to_owned());
        }
        sink.dispatch(&Dispatch {
            name: if name.is_empty() { UNNAMED } else { &name },
            start,
            end,
            queue: row.optional_integer(columns.queue)?,
            stream: row.optional_integer(columns.stream)?,
            grid: columns.grid.read(row)?,
            workgroup: columns.workgroup.read(row)?,
            vector_registers: row.optional_integer(columns.vector_registers)?,
            scalar_registers: row.optional_integer(columns.scalar_registers)?,
            lds: row.optional_integer(columns.lds)?,
            scratch: row.optional_integer(columns.scratch)?,
        })
    })
}

fn read_copies(
    table: &mut Table,
    direction_column: usize,
    sink: &mut impl Sink,
) -> Result<(), String> {
    for_each_timed_row(table, None, |row, start, end| {
        let direction = row.text(direction_column).to_uppercase();
        if direction.is_empty() {
            return Err("it has no direction; is it a row of totals?".to_owned());
        }
        let direction = direction.trim_start_matches("MEMORY_COPY_");
        sink.transfer(&Transfer { direction, start, end, bytes: None })
    })
}

/// Calls `visit` with each row, its start and its end.
fn for_each_timed_row(
    table: &mut Table,
    name_column: Option<usize>,
    mut visit: impl FnMut(&Row, u64, u64) -> Result<(), String>,
) -> Result<(), String> {
    let required = |name| table.column(name).ok_or_else(|| format!("it has no {name} column"));
    let start_column = required("start_timestamp")?;
    let end_column = required("end_timestamp")?;
    let mut has_rows = false;
    let mut all_look_rounded = true;
    while let Some(row) = table.next_row(name_column)? {
        let on_line = |cause| format!("line {}: {cause}", row.line);
        let start = row.timestamp(start_column).map_err(on_line)?;
        let end = row.timestamp(end_column).map_err(on_line)?;
        has_rows = true;
        all_look_rounded &= looks_rounded(start) && looks_rounded(end);
        elapsed(start, end).map_err(on_line)?;
        visit(&row, start, end).map_err(on_line)?;
    }
    if table.resaved && has_rows && all_look_rounded {
        return Err(
            "a spreadsheet rounded its timestamps to 15 digits; use the profiler's own file".into(),
        );
    }
    Ok(())
}

/// A spreadsheet keeps 15 digits and writes zeros for the rest.
fn looks_rounded(timestamp: u64) -> bool {
    timestamp >= 10_u64.pow(15) && timestamp.is_multiple_of(10)
}
