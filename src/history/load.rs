use std::path::Path;

use rusqlite::{Connection, OpenFlags, Row};

use super::{LETTERS, check_identity};
use crate::error::{Error, Result};
use crate::model::{Baseline, History, Past, SuiteHistory};

pub fn load(path: &Path) -> Result<History> {
    path.metadata().map_err(|cause| Error::reading(path, cause))?;
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY);
    let database = database.map_err(|cause| Error::reading(path, cause))?;
    check_identity(&database, path)?;
    read(&database).map_err(|cause| Error::reading(path, cause))
}

fn read(database: &Connection) -> rusqlite::Result<History> {
    let mut history = History::default();
    let mut each =
        |query: &str, apply: &dyn Fn(&mut SuiteHistory, &Row) -> rusqlite::Result<()>| {
            let mut statement = database.prepare(query)?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                let suites = history.runners.entry(row.get("runner")?).or_default();
                apply(suites.entry(row.get("suite")?).or_default(), row)?;
            }
            Ok::<_, rusqlite::Error>(())
        };
    each("SELECT * FROM suites", &|suite, row| {
        suite.startup_s = row.get("startup_s")?;
        Ok(())
    })?;
    each("SELECT * FROM tests", &|suite, row| {
        let status = |letter| LETTERS.iter().find(|it| it.0 == letter).map(|it| it.1);
        let past = Past {
            recent: row.get::<_, String>("recent")?.chars().filter_map(status).collect(),
            duration_s: row.get("duration_s")?,
            failing_since: row.get("failing_since")?,
            failing_runs: row.get("failing_runs")?,
            order_dependent: row.get::<_, u32>("alone_for")? > 0,
        };
        suite.tests.insert(row.get("name")?, past);
        Ok(())
    })?;
    each("SELECT * FROM baselines WHERE json_array_length(samples) > 0", &|suite, row| {
        let baseline = Baseline {
            metric: row.get("metric")?,
            unit: row.get("unit")?,
            hardware: json(row, "hardware")?,
            values: json(row, "samples")?,
        };
        suite.baselines.entry(row.get("name")?).or_default().push(baseline);
        Ok(())
    })?;
    Ok(history)
}

fn json<T: serde::de::DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::types::FromSqlError::Other(error.into()).into())
}
