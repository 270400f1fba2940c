//! Reads the dispatches, copies and machines of a rocpd database or an nsys export.

use std::path::Path;

use rusqlite::{Connection, Row};

use super::database::{self, describe};
use super::record::{Dimensions, Dispatch, Sink, Transfer, UNNAMED};
use crate::model::Hardware;

pub fn read(path: &Path, sink: &mut impl Sink) -> Result<(), String> {
    let database = database::open(path)?;
    read_kernels(&database, sink)?;
    read_copies(&database, sink)?;
    for machine in machines(&database).map_err(describe)? {
        sink.machine(machine);
    }
    Ok(())
}

fn read_kernels(database: &Connection, sink: &mut impl Sink) -> Result<(), String> {
    let mut select = Select::new(database, "kernels")?;
    let grid_x = select.add_optional("grid_x");
    let grid_y = select.add_optional("grid_y");
    let grid_z = select.add_optional("grid_z");
    let workgroup_x = select.add_optional("workgroup_x");
    let workgroup_y = select.add_optional("workgroup_y");
    let workgroup_z = select.add_optional("workgroup_z");
    let vector_registers = select.add_first_of(&["vgpr_count", "arch_vgpr_count"]);
    let scalar_registers = select.add_optional("sgpr_count");
    let lds = select.add_first_of(&["lds_size", "lds_block_size"]);
    let scratch = select.add_optional("scratch_size");
    select.for_each(|Record { name, start, end, row }| {
        sink.dispatch(&Dispatch {
            name,
            start,
            end,
            grid: Dimensions {
                x: number(row, grid_x),
                y: number(row, grid_y),
                z: number(row, grid_z),
            },
            workgroup: Dimensions {
                x: number(row, workgroup_x),
                y: number(row, workgroup_y),
                z: number(row, workgroup_z),
            },
            vector_registers: number(row, vector_registers),
            scalar_registers: number(row, scalar_registers),
            lds: number(row, lds),
            scratch: number(row, scratch),
            ..Dispatch::default()
        })
    })
}

fn read_copies(database: &Connection, sink: &mut impl Sink) -> Result<(), String> {
    let mut select = Select::new(database, "memory_copies")?;
    let size = select.add_optional("size");
    select.for_each(|Record { name, start, end, row }| {
        let direction = name.trim_start_matches("MEMORY_COPY_");
        sink.transfer(&Transfer { direction, start, end, bytes: number(row, size) })
    })
}

/// A query for each row's name, start and end, and for further columns that some writers lack.
struct Select<'a> {
    database: &'a Connection,
    view: &'a str,
    available: Vec<String>,
    selected: Vec<String>,
}

struct Record<'a> {
    name: &'a str,
    start: u64,
    end: u64,
    row: &'a Row<'a>,
}

impl<'a> Select<'a> {
    const NAME: usize = 0;
    const START: usize = 1;
    const END: usize = 2;

    fn new(database: &'a Connection, view: &'a str) -> Result<Self, String> {
        let available = database::columns(database, view).map_err(describe)?;
        let selected = vec!["name".to_owned(), "start".to_owned(), "end".to_owned()];
        Ok(Self { database, view, available, selected })
    }

    /// Returns the column's index in each row. It holds NULL where the view lacks it.
    fn add_optional(&mut self, column: &str) -> usize {
        self.add_first_of(&[column])
    }

    /// For a column that some version has renamed.
    fn add_first_of(&mut self, names: &[&str]) -> usize {
        let found =
            names.iter().find(|&name| self.available.iter().any(|available| available == name));
        self.selected.push(found.map_or("NULL".to_owned(), |name| database::quote(name)));
        self.selected.len() - 1
    }

    fn for_each(self, mut visit: impl FnMut(Record) -> Result<(), String>) -> Result<(), String> {
        let query = format!("SELECT {} FROM {}", self.selected.join(", "), self.view);
        let mut statement = self.database.prepare(&query).map_err(describe)?;
        let mut rows = statement.query([]).map_err(describe)?;
        while let Some(row) = rows.next().map_err(describe)? {
            let name = row.get_ref_unwrap(Self::NAME).as_str().unwrap_or(UNNAMED);
            let (Some(start), Some(end)) = (number(row, Self::START), number(row, Self::END))
            else {
                return Err(format!("a row of {} has no times", self.view));
            };
            visit(Record { name, start, end, row })?;
        }
        Ok(())
    }
}

fn number(row: &Row, column: usize) -> Option<u64> {
    let signed = row.get_ref_unwrap(column).as_i64().ok()?;
    u64::try_from(signed).ok()
}

fn machines(database: &Connection) -> rusqlite::Result<Vec<Hardware>> {
    let names = database::names(database)?;
    let query = if names.iter().any(|name| name == "rocpd_info_agent") {
        "SELECT DISTINCT product_name, name, CASE WHEN json_valid(extdata)
            THEN CAST(json_extract(extdata, '$.cu_count') AS TEXT) END
         FROM rocpd_info_agent WHERE type = 'GPU'"
    } else if names.iter().any(|name| name == "TARGET_INFO_GPU") {
        "SELECT DISTINCT name, NULL, NULL FROM TARGET_INFO_GPU"
    } else {
        return Ok(Vec::new());
    };
    let machine = |row: &Row| {
        let (model, arch, compute_units) = row.try_into()?;
        Ok(Hardware { model, arch, compute_units, ..Hardware::default() })
    };
    database.prepare(query)?.query_map([], machine)?.collect()
}
