//! Loads CSV traces into a database in memory, so that rules can query them.

use std::path::PathBuf;

use rusqlite::{Connection, ToSql, params};

use super::record::{Dispatch, Sink, Transfer};
use super::{database, trace};
use crate::error::{Error, Result};
use crate::model::Hardware;

/// A scratch database holding all of these CSV traces.
pub fn load(traces: &[PathBuf]) -> Result<Connection> {
    let failed = |error| Error::infrastructure(format!("cannot make a scratch database: {error}"));
    let mut database = database::empty().map_err(failed)?;
    database.execute_batch("BEGIN").map_err(failed)?;
    for path in traces {
        trace::read(path, &mut database).map_err(|cause| Error::reading(path, cause))?;
    }
    database.execute_batch("COMMIT").map_err(failed)?;
    Ok(database)
}

impl Sink for Connection {
    fn dispatch(&mut self, dispatch: &Dispatch) -> Result<(), String> {
        let sql = "INSERT INTO kernels (name, start, end, queue, stream, grid_x, grid_y, grid_z,
            workgroup_x, workgroup_y, workgroup_z, vgpr_count, sgpr_count, lds_size, scratch_size)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let values = params![
            dispatch.name,
            dispatch.start.cast_signed(),
            dispatch.end.cast_signed(),
            signed(dispatch.queue),
            signed(dispatch.stream),
            signed(dispatch.grid.x),
            signed(dispatch.grid.y),
            signed(dispatch.grid.z),
            signed(dispatch.workgroup.x),
            signed(dispatch.workgroup.y),
            signed(dispatch.workgroup.z),
            signed(dispatch.vector_registers),
            signed(dispatch.scalar_registers),
            signed(dispatch.lds),
            signed(dispatch.scratch),
        ];
        insert(self, sql, values)
    }

    fn transfer(&mut self, transfer: &Transfer) -> Result<(), String> {
        let sql = "INSERT INTO memory_copies (name, start, end, size)
                   VALUES ('MEMORY_COPY_' || ?, ?, ?, ?)";
        let values = params![
            transfer.direction,
            transfer.start.cast_signed(),
            transfer.end.cast_signed(),
            signed(transfer.bytes),
        ];
        insert(self, sql, values)
    }

    fn machine(&mut self, _: Hardware) {}
}

fn insert(database: &Connection, sql: &str, values: &[&dyn ToSql]) -> Result<(), String> {
    let mut statement = database.prepare_cached(sql).map_err(database::describe)?;
    statement.execute(values).map_err(database::describe)?;
    Ok(())
}

/// SQLite has no unsigned integers.
fn signed(value: Option<u64>) -> Option<i64> {
    value.map(u64::cast_signed)
}
