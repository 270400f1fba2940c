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

use super::{database, is_database, unpacked};
use crate::process::Secrets;

/// These are compressed or are fragments of a database, so cannot be searched. They are dropped.
const OPAQUE: [&str; 9] =
    [".nsys-rep", ".qdrep", ".qdstrm", ".gz", ".zip", ".zst", "-wal", "-shm", "-journal"];

/// The profilers' copies of the environment go whole, whatever its variables are called: how the
/// table's name begins, and how to empty it.
const ENVIRONMENTS: [(&str, &str); 3] = [
    ("rocpd_info_process", "environment = '{}'"),
    ("META_DATA_CAPTURE", "value = '' WHERE name LIKE '%ENVIRONMENT%'"),
    ("TARGET_INFO_SYSTEM_ENV", "value = '' WHERE name LIKE '%Environment%'"),
];

/// Returns why each file that should have been kept was not.
pub fn keep(from: &Path, to: &Path, secrets: &Secrets) -> Vec<String> {
    let entries = WalkDir::new(from).into_iter().flatten();
    let files: Vec<_> = entries.filter(|entry| entry.file_type().is_file()).collect();
    let lost = files.iter().filter_map(|file| {
        let name = file.path().strip_prefix(from).ok()?.to_string_lossy();
        // An artifact cannot hold these characters, and one such name fails the whole upload.
        let target = to.join(name.replace(['"', ':', '<', '>', '|', '*', '?'], "_"));
        let cause = keep_file(file.path(), &target, secrets).err()?;
        Some(format!("cannot keep {name}: {cause}"))
    });
    lost.collect()
}

fn keep_file(source: &Path, target: &Path, secrets: &Secrets) -> io::Result<()> {
    let name = source.to_string_lossy();
    let packed = name.ends_with(".csv.gz");
    if !packed && OPAQUE.iter().any(|suffix| name.ends_with(suffix)) {
        return Ok(());
    }
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    if packed {
        copy_masked(unpacked(source)?, &target.with_extension(""), secrets)
    } else if is_database(source) {
        scrub_database(source, secrets).map_err(io::Error::other)?;
        fs::copy(source, target).map(drop)
    } else {
        copy_masked(File::open(source)?, target, secrets)
    }
}

fn copy_masked(mut source: impl Read, target: &Path, secrets: &Secrets) -> io::Result<()> {
    let mut target = File::create(target)?;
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
    let strings = |query, params: &[&dyn ToSql]| -> rusqlite::Result<Vec<String>> {
        database.prepare(query)?.query_map(params, |row| row.get(0))?.collect()
    };
    let tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'";
    for table in strings(tables, &[])? {
        let update = format!("UPDATE OR REPLACE {} SET", database::quote(&table));
        for (_, change) in ENVIRONMENTS.iter().filter(|(prefix, _)| table.starts_with(prefix)) {
            database.execute(&format!("{update} {change}"), [])?;
        }
        // Whatever its declared type, any column can hold text.
        let columns = strings("SELECT name FROM pragma_table_info(?)", &[&table])?;
        let (changes, needs): (Vec<_>, Vec<_>) = (columns.iter().map(|it| database::quote(it)))
            .map(|it| {
                (format!("{it} = coalesce(masked({it}), {it})"), format!("masked({it}) NOTNULL"))
            })
            .unzip();
        database.execute(
            &format!("{update} {} WHERE {}", changes.join(", "), needs.join(" OR ")),
            [],
        )?;
    }
    database.execute_batch("VACUUM")
}
