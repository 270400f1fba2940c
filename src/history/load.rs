use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};

use super::{AddedColumn, columns_missing_from, format_of, status_of};
use crate::error::{Error, Result};
use crate::input::file;
use crate::journal::Results;
use crate::ledger::HistoryFilter;
use crate::model::{Baseline, History, Past, PastTest, Status, SuiteHistory};
use crate::profile::slowdown::BASELINE_RUNS;

pub fn load(path: &Path) -> Result<History> {
    load_only(path, |_| true)
}

/// Without the tests whose pasts can make no difference to the ledger of `results`.
pub fn load_for(path: &Path, results: &Results) -> Result<History> {
    let pasts = HistoryFilter::to(results);
    load_only(path, |test| pasts.include(test))
}

fn load_only(path: &Path, wanted: impl Fn(&PastTest) -> bool) -> Result<History> {
    path.metadata().map_err(|cause| Error::reading(path, cause))?;
    file::note_reading(path);
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY);
    let database = database.map_err(|cause| Error::reading(path, cause))?;
    let mut columns = vec!["*".to_owned()];
    for AddedColumn { name, default, .. } in columns_missing_from(format_of(&database, path)?) {
        columns.push(format!("{default} AS {name}"));
    }
    let tests = format!("SELECT {} FROM tests", columns.join(", "));
    read(&database, &tests, wanted).map_err(|cause| Error::reading(path, cause))
}

const BASELINES: &str = "
    SELECT baselines.*, baselines.run = tests.run AS measured_last_time
    FROM baselines LEFT JOIN tests USING (runner, suite, name)
    WHERE json_array_length(samples) > 0";

fn read(
    database: &Connection,
    tests: &str,
    wanted: impl Fn(&PastTest) -> bool,
) -> rusqlite::Result<History> {
    let mut history = History::default();
    if database.table_exists(None, "jobs")? {
        for_each_row(database, "SELECT * FROM jobs", |row| {
            history.setups_s.insert(row.get("job")?, row.get("setup_s")?);
            Ok(())
        })?;
    }
    for_each_row(database, "SELECT * FROM suites", |row| {
        suite_of(row, &mut history)?.startup_s = row.get("startup_s")?;
        Ok(())
    })?;
    for_each_row(database, tests, |row| {
        let (runner, suite): (String, String) = (row.get("runner")?, row.get("suite")?);
        let (name, past): (String, Past) = (row.get("name")?, past(row)?);
        let is_wanted =
            wanted(&PastTest { runner: &runner, suite: &suite, name: &name, past: &past });
        let suite = history.runners.entry(runner).or_default().entry(suite).or_default();
        if is_wanted {
            suite.tests.insert(name, past);
        }
        Ok(())
    })?;
    for_each_row(database, BASELINES, |row| add_baseline(suite_of(row, &mut history)?, row))?;
    Ok(history)
}

fn for_each_row(
    database: &Connection,
    query: &str,
    mut each: impl FnMut(&Row) -> rusqlite::Result<()>,
) -> rusqlite::Result<()> {
    let mut statement = database.prepare(query)?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        each(row)?;
    }
    Ok(())
}

fn suite_of<'a>(row: &Row, history: &'a mut History) -> rusqlite::Result<&'a mut SuiteHistory> {
    let suites = history.runners.entry(row.get("runner")?).or_default();
    Ok(suites.entry(row.get("suite")?).or_default())
}

fn past(row: &Row) -> rusqlite::Result<Past> {
    Ok(Past {
        recent: row.get::<_, String>("recent")?.chars().filter_map(status_of).collect(),
        duration_s: row.get("duration_s")?,
        failing_since: row.get("failing_since")?,
        failing_runs: row.get("failing_runs")?,
        order_dependent: row.get::<_, u32>("alone_for")? > 0,
        failures: if row.get_ref("failures")? == ValueRef::Null {
            None
        } else {
            json(row, "failures")?
        },
        passes_ms: json(row, "passes_ms")?,
        slots: row.get::<_, Option<String>>("slots")?.and_then(|share| share.parse().ok()),
    })
}

fn add_baseline(suite: &mut SuiteHistory, row: &Row) -> rusqlite::Result<()> {
    let name: String = row.get("name")?;
    let measured_last_time: Option<bool> = row.get("measured_last_time")?;
    let had_no_chance =
        suite.tests.get(&name).and_then(Past::latest).is_some_and(Status::is_failure);
    let baseline = Baseline {
        metric: row.get("metric")?,
        unit: row.get("unit")?,
        hardware: json(row, "hardware")?,
        values: json::<Vec<f64>>(row, "samples")?.into_iter().take(BASELINE_RUNS).collect(),
        is_current: measured_last_time == Some(true) || had_no_chance,
    };
    suite.baselines.entry(name).or_default().push(baseline);
    Ok(())
}

fn json<T: serde::de::DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::types::FromSqlError::Other(error.into()).into())
}
