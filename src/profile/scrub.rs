//! Moves profiler output among the results, without the secrets that it embeds.
//!
//! Profilers write to a scratch folder, so a run that is killed leaves nothing unscrubbed behind.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use rusqlite::functions::FunctionFlags;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, ToSql};
use walkdir::WalkDir;

use super::database;
use super::format::{is_database, unpacked};
use crate::process::Secrets;

/// These are compressed or are fragments of a database, so cannot be searched. They are dropped.
const OPAQUE: [&str; 9] =
    [".nsys-rep", ".qdrep", ".qdstrm", ".gz", ".zip", ".zst", "-wal", "-shm", "-journal"];

/// Where a profiler keeps its copy of the environment, and the SQL assignment that empties it.
struct Environment {
    table_prefix: &'static str,
    clear: &'static str,
}

/// These go whole, whatever their variables are called.
const ENVIRONMENTS: [Environment; 4] = [
    // nsys keeps whole copies here too, with a NUL after each variable.
    Environment {
        table_prefix: "StringIds",
        clear: "value = '' WHERE instr(CAST(value AS BLOB), x'00') AND instr(CAST(value AS BLOB), x'3d')",
    },
    Environment { table_prefix: "rocpd_info_process", clear: "environment = '{}'" },
    Environment {
        table_prefix: "META_DATA_CAPTURE",
        clear: "value = '' WHERE name LIKE '%ENVIRONMENT%'",
    },
    Environment {
        table_prefix: "TARGET_INFO_SYSTEM_ENV",
        clear: "value = '' WHERE name LIKE '%Environment%'",
    },
];

/// Returns why each file that should have been kept was not.
pub fn keep(from: &Path, to: &Path, secrets: &Secrets) -> Vec<String> {
    let entries = WalkDir::new(from).into_iter().flatten();
    let files: Vec<_> = entries.filter(|entry| entry.file_type().is_file()).collect();
    let mut lost = Vec::new();
    for file in files {
        let Ok(relative) = file.path().strip_prefix(from) else { continue };
        let name = relative.to_string_lossy();
        // An artifact cannot hold these characters, and one such name fails the whole upload.
        let target = to.join(name.replace(['"', ':', '<', '>', '|', '*', '?'], "_"));
        if let Err(cause) = keep_file(file.path(), &target, secrets) {
            lost.push(format!("cannot keep {name}: {cause}"));
        }
    }
    lost
}

fn keep_file(source: &Path, target: &Path, secrets: &Secrets) -> io::Result<()> {
    let name = source.to_string_lossy();
    let is_gzipped_csv = name.ends_with(".csv.gz");
    if !is_gzipped_csv && OPAQUE.iter().any(|suffix| name.ends_with(suffix)) {
        return Ok(());
    }
    if let Some(folder) = target.parent() {
        fs::create_dir_all(folder)?;
    }
    if is_gzipped_csv {
        copy_masked(unpacked(source)?, &target.with_extension(""), secrets)
    } else if is_database(source) {
        scrub_database(source, secrets).map_err(io::Error::other)?;
        fs::copy(source, target)?;
        Ok(())
    } else {
        copy_masked(File::open(source)?, target, secrets)
    }
}

fn copy_masked(mut source: impl Read, target: &Path, secrets: &Secrets) -> io::Result<()> {
    let mut target = File::create(target)?;
    let mut chunk = vec![0; 1 << 16];
    let mut held = Vec::new();
    let mut masked = Vec::new();
    loop {
        let count = source.read(&mut chunk)?;
        secrets.mask_stream(&mut held, &chunk[..count], &mut masked);
        target.write_all(&masked)?;
        masked.clear();
        if count == 0 {
            return Ok(());
        }
    }
}

/// Cell by cell, because SQLite splits long values across pages, where no search of the file's
/// bytes would find them. Rebuilding the file then drops the old pages.
fn scrub_database(path: &Path, secrets: &Secrets) -> rusqlite::Result<()> {
    let database = Connection::open(path)?;
    database.execute_batch(
        "PRAGMA journal_mode = OFF; PRAGMA foreign_keys = OFF; PRAGMA secure_delete = ON;
         PRAGMA ignore_check_constraints = ON",
    )?;
    add_masked_function(&database, secrets)?;
    let tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'";
    for table in query_strings(&database, tables, &[])? {
        clear_environment(&database, &table)?;
        mask_cells(&database, &table)?;
    }
    database.execute_batch("VACUUM")
}

/// In SQL, `masked(cell)` is the cell without its secrets, or NULL if it holds none.
fn add_masked_function(database: &Connection, secrets: &Secrets) -> rusqlite::Result<()> {
    let secrets = std::panic::AssertUnwindSafe(secrets.clone());
    database.create_scalar_function("masked", 1, FunctionFlags::SQLITE_UTF8, move |call| {
        Ok(match call.get_raw(0) {
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) if secrets.occur_in(bytes) => {
                Value::Text(secrets.mask(&String::from_utf8_lossy(bytes)))
            }
            _ => Value::Null,
        })
    })
}

fn clear_environment(database: &Connection, table: &str) -> rusqlite::Result<()> {
    for Environment { table_prefix, clear } in ENVIRONMENTS {
        if table.starts_with(table_prefix) {
            update(database, table, clear)?;
        }
    }
    Ok(())
}

fn mask_cells(database: &Connection, table: &str) -> rusqlite::Result<()> {
    let mut assignments = Vec::new();
    let mut conditions = Vec::new();
    // Whatever its declared type, any column can hold text.
    for column in query_strings(database, "SELECT name FROM pragma_table_info(?)", &[&table])? {
        let column = database::quote(&column);
        assignments.push(format!("{column} = coalesce(masked({column}), {column})"));
        conditions.push(format!("masked({column}) NOTNULL"));
    }
    let change = format!("{} WHERE {}", assignments.join(", "), conditions.join(" OR "));
    update(database, table, &change)
}

fn update(database: &Connection, table: &str, change: &str) -> rusqlite::Result<()> {
    database.execute(&format!("UPDATE OR REPLACE {} SET {change}", database::quote(table)), [])?;
    Ok(())
}

fn query_strings(
    database: &Connection,
    query: &str,
    params: &[&dyn ToSql],
) -> rusqlite::Result<Vec<String>> {
    database.prepare(query)?.query_map(params, |row| row.get(0))?.collect()
}
