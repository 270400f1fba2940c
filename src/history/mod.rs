//! History: one SQLite file of durations, recent statuses and baselines.
//!
//! It holds a fixed-size summary of each test rather than every run, which is what bounds it.

mod load;
mod ranking;
mod record;

use std::path::Path;

use rusqlite::Connection;

pub use load::{load, load_for};
pub use ranking::{Ranked, Rankings};
pub use record::{MOST_TESTS, Recorded, record};

use crate::error::{Error, Result};
use crate::input::stored;
use crate::model::{FORMAT, Status};

/// "wave", which tells our files from other SQLite files.
const APPLICATION_ID: u32 = 0x7761_7665;

/// Those of format 1.
const SCHEMA: &str = "
    CREATE TABLE journals (id TEXT PRIMARY KEY, run INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE suites (
        runner TEXT, suite TEXT, startup_s REAL NOT NULL, run INTEGER NOT NULL,
        PRIMARY KEY (runner, suite)) WITHOUT ROWID;
    CREATE TABLE tests (
        runner TEXT, suite TEXT, name TEXT, recent TEXT NOT NULL, duration_s REAL,
        failing_since TEXT, failing_runs INTEGER NOT NULL, alone_for INTEGER NOT NULL,
        run INTEGER NOT NULL, PRIMARY KEY (runner, suite, name)) WITHOUT ROWID;
    CREATE TABLE baselines (
        runner TEXT, suite TEXT, name TEXT, metric TEXT, unit TEXT, hardware TEXT,
        samples TEXT NOT NULL, run INTEGER NOT NULL,
        PRIMARY KEY (runner, suite, name, metric, unit, hardware)) WITHOUT ROWID;";

/// Since format 3.
const JOBS: &str = "
    CREATE TABLE jobs (
        job TEXT PRIMARY KEY, setup_s REAL NOT NULL, run INTEGER NOT NULL,
        workflow_run INTEGER) WITHOUT ROWID";

/// A column that `tests` has gained since.
struct AddedColumn {
    format: u32,
    name: &'static str,
    kind: &'static str,
    /// For the rows of older formats.
    default: &'static str,
}

const ADDED_COLUMNS: [AddedColumn; 3] = [
    // These two hold JSON. A `failures` of null means that they are not known.
    AddedColumn { format: 2, name: "failures", kind: "TEXT", default: "NULL" },
    AddedColumn { format: 2, name: "passes_ms", kind: "TEXT NOT NULL", default: "'[]'" },
    AddedColumn { format: 3, name: "slots", kind: "TEXT", default: "NULL" },
];

fn columns_missing_from(format: u32) -> impl Iterator<Item = &'static AddedColumn> {
    ADDED_COLUMNS.iter().filter(move |column| column.format > format)
}

/// How `tests.recent` spells each status. Others say nothing about the test, and are not kept.
const LETTERS: [(char, Status); 7] = [
    ('p', Status::Passed),
    ('f', Status::Failed),
    ('c', Status::Crashed),
    ('t', Status::TimedOut),
    ('k', Status::Flaky),
    ('s', Status::Skipped),
    ('a', Status::Absent),
];

fn letter_of(status: Status) -> Option<char> {
    LETTERS.into_iter().find_map(|(letter, spelt)| (spelt == status).then_some(letter))
}

fn status_of(letter: char) -> Option<Status> {
    LETTERS.into_iter().find_map(|(spelling, status)| (spelling == letter).then_some(status))
}

/// Refuses another program's database, and a newer format.
fn format_of(database: &Connection, path: &Path) -> Result<u32> {
    let pragma = |name| {
        let value = database.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
        value.map_err(|cause| Error::reading(path, cause))
    };
    if pragma("application_id")? != APPLICATION_ID {
        return Err(Error::reading(path, "it is not a wavegate history"));
    }
    let format = pragma("user_version")?;
    stored::check_format(path, format, FORMAT)?;
    Ok(format)
}
