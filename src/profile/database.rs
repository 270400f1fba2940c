//! Every profile as a database with rocpd's `kernels` and `memory_copies` views.
//!
//! rocpd files bring their own, nsys exports get them as temporary views, and CSV traces are
//! loaded into tables of those names. Summaries and rules then need to know only one schema.

use std::path::Path;

use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, OpenFlags};

use crate::input::file;

/// Empty stand-ins for whichever of the two views is missing, and rocpd's `top_kernels`.
const TABLES: &str = "
    CREATE TEMP TABLE IF NOT EXISTS kernels (
        id INTEGER PRIMARY KEY, category DEFAULT 'rocm_kernel_dispatch', name, start, end,
        duration AS (end - start), queue, stream, grid_x, grid_y, grid_z,
        workgroup_x, workgroup_y, workgroup_z, vgpr_count, sgpr_count, lds_size, scratch_size);
    CREATE TEMP TABLE IF NOT EXISTS memory_copies (
        id INTEGER PRIMARY KEY, category DEFAULT 'rocm_memory_copy', name, start, end,
        duration AS (end - start), size);
    CREATE TEMP VIEW top_kernels AS
        SELECT name, count(*) AS total_calls, sum(duration) / 1000.0 AS total_duration,
            avg(duration) / 1000.0 AS average,
            100.0 * sum(duration) / (SELECT sum(duration) FROM kernels) AS percentage
        FROM kernels GROUP BY name ORDER BY total_duration DESC;";

const NSYS_KERNELS: &str = "
    CREATE TEMP VIEW kernels AS
        SELECT k.rowid AS id, 'rocm_kernel_dispatch' AS category, s.value AS name, start, end,
            end - start AS duration, contextId AS queue, streamId AS stream,
            gridX * blockX AS grid_x, gridY * blockY AS grid_y, gridZ * blockZ AS grid_z,
            blockX AS workgroup_x, blockY AS workgroup_y, blockZ AS workgroup_z,
            registersPerThread AS vgpr_count, NULL AS sgpr_count,
            staticSharedMemory + dynamicSharedMemory AS lds_size,
            localMemoryPerThread AS scratch_size
        FROM CUPTI_ACTIVITY_KIND_KERNEL k LEFT JOIN StringIds s ON s.id = k.demangledName";

const NSYS_COPIES: &str = "
    CREATE TEMP VIEW memory_copies AS
        SELECT rowid AS id, 'rocm_memory_copy' AS category,
            'MEMORY_COPY_' || CASE
                WHEN copyKind IN (1, 3, 11) THEN 'HOST_TO_DEVICE'
                WHEN copyKind IN (2, 4, 12) THEN 'DEVICE_TO_HOST'
                WHEN copyKind IN (5, 6, 7, 8, 10, 13) THEN 'DEVICE_TO_DEVICE'
                WHEN copyKind = 9 THEN 'HOST_TO_HOST'
                ELSE 'NONE' END AS name,
            start, end, end - start AS duration, bytes AS size
        FROM CUPTI_ACTIVITY_KIND_MEMCPY";

/// Every table and view.
pub fn names(database: &Connection) -> rusqlite::Result<Vec<String>> {
    let query =
        "SELECT name FROM (SELECT * FROM sqlite_master UNION SELECT * FROM sqlite_temp_master)
                 WHERE type IN ('table', 'view') ORDER BY name";
    database.prepare(query)?.query_map([], |row| row.get(0))?.collect()
}

pub fn quote(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

pub fn columns(database: &Connection, table: &str) -> rusqlite::Result<Vec<String>> {
    let statement = database.prepare(&format!("SELECT * FROM {}", quote(table)))?;
    Ok(statement.column_names().map(str::to_owned).collect())
}

/// Opens a rocpd database or an nsys export, read-only.
pub fn open(path: &Path) -> Result<Connection, String> {
    file::note_reading(path);
    let database =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(describe)?;
    add_sqrt(&database).map_err(describe)?;
    let names = names(&database).map_err(describe)?;
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let is_rocpd = has("kernels") || has("rocpd_metadata");
    if is_rocpd {
        return Ok(database);
    }
    let is_nsys_export = has("StringIds") || has("META_DATA_EXPORT");
    if !is_nsys_export {
        return Err("it is SQLite, but neither rocpd nor an nsys export".into());
    }
    // nsys makes a table only when it has rows for it.
    if has("CUPTI_ACTIVITY_KIND_KERNEL") {
        database.execute_batch(NSYS_KERNELS).map_err(describe)?;
    }
    if has("CUPTI_ACTIVITY_KIND_MEMCPY") {
        database.execute_batch(NSYS_COPIES).map_err(describe)?;
    }
    database.execute_batch(TABLES).map_err(describe)?;
    Ok(database)
}

/// An empty database in memory, with tables in place of the views.
pub fn empty() -> rusqlite::Result<Connection> {
    let database = Connection::open_in_memory()?;
    add_sqrt(&database)?;
    database.execute_batch(TABLES)?;
    Ok(database)
}

/// Some of rocpd's views need it, and the bundled SQLite has no maths functions.
fn add_sqrt(database: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_INNOCUOUS;
    database.create_scalar_function("sqrt", 1, flags, |call| {
        let argument: Option<f64> = call.get(0)?;
        Ok(argument.map(f64::sqrt))
    })
}

pub fn describe(error: rusqlite::Error) -> String {
    match error.sqlite_error_code() {
        Some(rusqlite::ErrorCode::DatabaseCorrupt) => "it is damaged or cut short".to_owned(),
        _ => error.to_string(),
    }
}
