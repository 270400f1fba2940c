//! Moves profiler output among the results, without the secrets that it embeds.
//!
//! Profilers write to a scratch folder, so a run that is killed leaves nothing unscrubbed behind.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::{Value, ValueRef};
use walkdir::WalkDir;

use super::{database, is_database};
use crate::process::Secrets;

/// These are compressed or are fragments of a database, so cannot be searched. They are dropped.
const OPAQUE: [&str; 9] =
    [".nsys-rep", ".qdrep", ".qdstrm", ".gz", ".zip", ".zst", "-wal", "-shm", "-journal"];

pub fn keep(from: &Path, to: &Path, secrets: &Secrets) -> io::Result<()> {
    let entries: Vec<_> = WalkDir::new(from).into_iter().collect::<Result<_, _>>()?;
    for entry in entries.iter().filter(|entry| entry.file_type().is_file()) {
        let (source, name) = (entry.path(), entry.file_name().to_string_lossy());
        if OPAQUE.iter().any(|suffix| name.ends_with(suffix)) {
            continue;
        }
        // An artifact cannot hold these characters, and one such name fails the whole upload.
        let relative = source.strip_prefix(from).unwrap_or(source).to_string_lossy();
        let target = to.join(relative.replace(['"', ':', '<', '>', '|', '*', '?'], "_"));
        fs::create_dir_all(target.parent().unwrap_or(to))?;
        if !is_database(source) {
            copy_masked(source, &target, secrets)?;
        } else if scrub_database(source, secrets).is_ok() {
            fs::copy(source, target)?;
        }
    }
    Ok(())
}

fn copy_masked(source: &Path, target: &Path, secrets: &Secrets) -> io::Result<()> {
    let (mut source, mut target) = (File::open(source)?, File::create(target)?);
    let (mut chunk, mut held, mut masked) = (vec![0; 1 << 16], Vec::new(), Vec::new());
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
    let secrets = std::panic::AssertUnwindSafe(secrets.clone());
    database.create_scalar_function("masked", 1, FunctionFlags::SQLITE_UTF8, move |call| {
        Ok(match call.get_raw(0) {
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) if secrets.occur_in(bytes) => {
                Value::Text(secrets.mask(&String::from_utf8_lossy(bytes)))
            }
            _ => Value::Null,
        })
    })?;
    let cells = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
                 WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%' AND c.type NOT LIKE '%INT%'";
    let cells: Vec<(String, String)> =
        database.prepare(cells)?.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    for (table, column) in cells {
        // rocpd's copy of the environment goes whole, whatever its variables are called.
        let whole = table.starts_with("rocpd_info_process") && column == "environment";
        let (table, column) = (database::quote(&table), database::quote(&column));
        let change = match whole {
            true => "'{}'".to_owned(),
            false => format!("masked({column}) WHERE masked({column}) IS NOT NULL"),
        };
        database.execute(&format!("UPDATE OR REPLACE {table} SET {column} = {change}"), [])?;
    }
    database.execute_batch("VACUUM")
}
