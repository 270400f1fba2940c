//! Every profile as a database with rocpd's `kernels` and `memory_copies` views.
//!
//! rocpd files bring their own, nsys exports get them as temporary views, and CSV traces are
//! loaded into tables of those names. Summaries and rules then need to know only one schema.

use std::path::{Path, PathBuf};

use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, OpenFlags, params};

use super::{Dispatch, Sink, Transfer, UNNAMED, trace};
use crate::error::{Error, Result};
use crate::model::Hardware;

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
    let open = || -> rusqlite::Result<Option<Connection>> {
        let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        add_sqrt(&database)?;
        let names = names(&database)?;
        let has = |name: &str| names.iter().any(|it| it == name);
        if has("kernels") || has("rocpd_metadata") {
            return Ok(Some(database));
        }
        if !has("StringIds") && !has("META_DATA_EXPORT") {
            return Ok(None);
        }
        // nsys makes a table only when it has rows for it.
        for (table, view) in [("KERNEL", NSYS_KERNELS), ("MEMCPY", NSYS_COPIES)] {
            if has(&format!("CUPTI_ACTIVITY_KIND_{table}")) {
                database.execute_batch(view)?;
            }
        }
        database.execute_batch(TABLES)?;
        Ok(Some(database))
    };
    open().map_err(describe)?.ok_or("it is SQLite, but neither rocpd nor an nsys export".into())
}

/// Some of rocpd's views need it, and the bundled SQLite has no maths functions.
fn add_sqrt(database: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_INNOCUOUS;
    database
        .create_scalar_function("sqrt", 1, flags, |it| Ok(it.get::<Option<f64>>(0)?.map(f64::sqrt)))
}

pub fn describe(error: rusqlite::Error) -> String {
    match error.sqlite_error_code() {
        Some(rusqlite::ErrorCode::DatabaseCorrupt) => "it is damaged or cut short".to_owned(),
        _ => error.to_string(),
    }
}

pub fn read(path: &Path, sink: &mut impl Sink) -> Result<(), String> {
    let database = open(path)?;
    let grid = ["grid_x", "grid_y", "grid_z", "workgroup_x", "workgroup_y", "workgroup_z"];
    let resources = ["vgpr_count", "sgpr_count", "lds_size", "scratch_size"];
    each_row(&database, "kernels", &[&grid[..], &resources].concat(), |name, start, end, more| {
        sink.dispatch(&Dispatch {
            name,
            start,
            end,
            grid: [more[0], more[1], more[2]],
            workgroup: [more[3], more[4], more[5]],
            vector_registers: more[6],
            scalar_registers: more[7],
            lds: more[8],
            scratch: more[9],
            ..Dispatch::default()
        })
    })?;
    each_row(&database, "memory_copies", &["size"], |name, start, end, more| {
        let direction = name.trim_start_matches("MEMORY_COPY_");
        sink.transfer(&Transfer { direction, start, end, bytes: more[0] })
    })?;
    machines(&database).map_err(describe)?.into_iter().for_each(|machine| sink.machine(machine));
    Ok(())
}

/// Calls `each` with a row's name, start, end and `optional` columns, which some writers lack.
fn each_row(
    database: &Connection,
    view: &str,
    optional: &[&str],
    mut each: impl FnMut(&str, u64, u64, &[Option<u64>]) -> Result<(), String>,
) -> Result<(), String> {
    let present = columns(database, view).map_err(describe)?;
    let known =
        |name: &&str| if present.iter().any(|it| it == name) { quote(name) } else { "NULL".into() };
    let more: Vec<_> = optional.iter().map(known).collect();
    let query = format!("SELECT name, start, end, {} FROM {view}", more.join(", "));
    let mut statement = database.prepare(&query).map_err(describe)?;
    let mut rows = statement.query([]).map_err(describe)?;
    while let Some(row) = rows.next().map_err(describe)? {
        let number = |at| u64::try_from(row.get_ref_unwrap(at).as_i64().ok()?).ok();
        let name = row.get_ref_unwrap(0).as_str().unwrap_or(UNNAMED);
        let (start, end) =
            number(1).zip(number(2)).ok_or_else(|| format!("a row of {view} has no times"))?;
        each(name, start, end, &Vec::from_iter((3..3 + optional.len()).map(number)))?;
    }
    Ok(())
}

fn machines(database: &Connection) -> rusqlite::Result<Vec<Hardware>> {
    let names = names(database)?;
    let query = if names.iter().any(|name| name == "rocpd_info_agent") {
        "SELECT DISTINCT product_name, name, CASE WHEN json_valid(extdata)
            THEN CAST(json_extract(extdata, '$.cu_count') AS TEXT) END
         FROM rocpd_info_agent WHERE type = 'GPU'"
    } else if names.iter().any(|name| name == "TARGET_INFO_GPU") {
        "SELECT DISTINCT name, NULL, NULL FROM TARGET_INFO_GPU"
    } else {
        return Ok(Vec::new());
    };
    let machine = |row: &rusqlite::Row| {
        let (model, arch, compute_units) = row.try_into()?;
        Ok(Hardware { model, arch, compute_units, ..Hardware::default() })
    };
    database.prepare(query)?.query_map([], machine)?.collect()
}

/// A scratch database holding all of these CSV traces.
pub fn load(traces: &[PathBuf]) -> Result<Connection> {
    let failed = |error| Error::infrastructure(format!("cannot make a scratch database: {error}"));
    let mut database = Connection::open_in_memory().map_err(failed)?;
    add_sqrt(&database).map_err(failed)?;
    database.execute_batch(&format!("{TABLES} BEGIN;")).map_err(failed)?;
    for path in traces {
        trace::read(path, &mut database).map_err(|cause| Error::reading(path, cause))?;
    }
    database.execute_batch("COMMIT").map_err(failed)?;
    Ok(database)
}

fn signed(value: impl Into<Option<u64>>) -> Option<i64> {
    value.into().map(u64::cast_signed)
}

impl Sink for Connection {
    fn dispatch(&mut self, it: &Dispatch) -> Result<(), String> {
        let insert = "INSERT INTO kernels (name, start, end, queue, stream, grid_x, grid_y, grid_z,
            workgroup_x, workgroup_y, workgroup_z, vgpr_count, sgpr_count, lds_size, scratch_size)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let numbers = [Some(it.start), Some(it.end), it.queue, it.stream].into_iter();
        let numbers = numbers.chain(it.grid).chain(it.workgroup);
        let numbers = numbers.chain([it.vector_registers, it.scalar_registers, it.lds, it.scratch]);
        let name = rusqlite::types::Value::from(it.name.to_owned());
        let values = std::iter::once(name).chain(numbers.map(|number| signed(number).into()));
        let inserted = self
            .prepare_cached(insert)
            .and_then(|mut statement| statement.execute(rusqlite::params_from_iter(values)));
        inserted.map(drop).map_err(describe)
    }

    fn transfer(&mut self, it: &Transfer) -> Result<(), String> {
        let insert = "INSERT INTO memory_copies (name, start, end, size)
                      VALUES ('MEMORY_COPY_' || ?, ?, ?, ?)";
        let values = params![it.direction, signed(it.start), signed(it.end), signed(it.bytes)];
        let inserted =
            self.prepare_cached(insert).and_then(|mut statement| statement.execute(values));
        inserted.map(drop).map_err(describe)
    }

    fn machine(&mut self, _: Hardware) {}
}
