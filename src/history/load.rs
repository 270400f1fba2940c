use std::path::Path;

use rusqlite::{Connection, OpenFlags, Row};

use super::{check_identity, status_of};
use crate::error::{Error, Result};
use crate::model::{Baseline, History, Past, Status, SuiteHistory};

pub fn load(path: &Path) -> Result<History> {
    path.metadata().map_err(|cause| Error::reading(path, cause))?;
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY);
    let database = database.map_err(|cause| Error::reading(path, cause))?;
    check_identity(&database, path)?;
    read(&database).map_err(|cause| Error::reading(path, cause))
}

const BASELINES: &str = "
    SELECT baselines.*, baselines.run = tests.run AS measured_last_time
    FROM baselines LEFT JOIN tests USING (runner, suite, name)
    WHERE json_array_length(samples) > 0";

type AddRow = fn(&mut SuiteHistory, &Row) -> rusqlite::Result<()>;

fn read(database: &Connection) -> rusqlite::Result<History> {
    let mut history = History::default();
    let mut read_each = |query: &str, add: AddRow| -> rusqlite::Result<()> {
        let mut statement = database.prepare(query)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let suites = history.runners.entry(row.get("runner")?).or_default();
            add(suites.entry(row.get("suite")?).or_default(), row)?;
        }
        Ok(())
    };
    read_each("SELECT * FROM suites", add_startup)?;
    read_each("SELECT * FROM tests", add_test)?;
    read_each(BASELINES, add_baseline)?;
    Ok(history)
}

fn add_startup(suite: &mut SuiteHistory, row: &Row) -> rusqlite::Result<()> {
    suite.startup_s = row.get("startup_s")?;
    Ok(())
}

fn add_test(suite: &mut SuiteHistory, row: &Row) -> rusqlite::Result<()> {
    let past = Past {
        recent: row.get::<_, String>("recent")?.chars().filter_map(status_of).collect(),
        duration_s: row.get("duration_s")?,
        failing_since: row.get("failing_since")?,
        failing_runs: row.get("failing_runs")?,
        order_dependent: row.get::<_, u32>("alone_for")? > 0,
    };
    suite.tests.insert(row.get("name")?, past);
    Ok(())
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
        values: json(row, "samples")?,
        is_current: measured_last_time == Some(true) || had_no_chance,
    };
    suite.baselines.entry(name).or_default().push(baseline);
    Ok(())
}

fn json<T: serde::de::DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::types::FromSqlError::Other(error.into()).into())
}
