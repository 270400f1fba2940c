//! Runs rules against profiles. A query can only read, and only for so long.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use serde::Serialize;
use serde_json::Value;

use super::rules::{GpuCategory, QueryRule, Rules, TableRule};
use super::{database, is_database, trace};
use crate::error::{Error, Result};
use crate::model::portable;

#[derive(Clone, Debug)]
pub struct Checker {
    pub rules: Rules,
    /// What the GPU is known to be. Where nothing is known, nothing is skipped.
    pub categories: Vec<GpuCategory>,
    pub unavailable: Vec<String>,
    /// For each query.
    pub time_limit: Duration,
}

#[derive(Debug, Default, Serialize)]
pub struct Checked {
    pub file: String,
    pub passed: usize,
    pub skipped: usize,
    pub failures: Vec<Failure>,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub description: String,
    pub message: Option<String>,
    pub query: Option<String>,
    pub expected: String,
    pub actual: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)?;
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))?;
        self.query.iter().try_for_each(|query| write!(f, "\n  query:    {query}"))?;
        write!(f, "\n  expected: {}\n  actual:   {}", self.expected, self.actual)
    }
}

impl Checked {
    fn expect(
        &mut self,
        holds: bool,
        description: String,
        expected: String,
        actual: String,
    ) -> bool {
        if holds {
            self.passed += 1;
        } else {
            self.failures.push(Failure {
                description,
                message: None,
                query: None,
                expected,
                actual,
            });
        }
        holds
    }
}

impl Checker {
    pub const TIME_LIMIT: Duration = Duration::from_secs(30);

    /// Each database is checked by itself. The CSV files are checked together, since kernels and
    /// copies come in separate ones.
    pub fn check(&self, files: &[PathBuf]) -> Vec<Result<Checked>> {
        let (databases, traces): (Vec<_>, Vec<_>) = files
            .iter()
            .filter(|it| !trace::is_sysinfo(it))
            .cloned()
            .partition(|it| is_database(it));
        let run = |paths: &[PathBuf], mut database: Connection| {
            let file = paths.iter().map(|path| portable(path)).collect::<Vec<_>>().join(", ");
            let checked = self.run(&mut database, file);
            checked.map_err(|cause| Error::reading(&paths[0], database::describe(cause)))
        };
        let mut results = Vec::new();
        for path in databases {
            let opened = database::open(&path).map_err(|cause| Error::reading(&path, cause));
            results.push(opened.and_then(|database| run(&[path], database)));
        }
        if !traces.is_empty() {
            results.push(database::load(&traces).and_then(|database| run(&traces, database)));
        }
        if let ([], Some(sysinfo)) = (&results[..], files.first()) {
            results
                .push(Err(Error::reading(sysinfo, "it describes a machine, and holds no trace")));
        }
        results
    }

    fn run(&self, database: &mut Connection, file: String) -> rusqlite::Result<Checked> {
        let names = database::names(database)?;
        database.set_limit(Limit::SQLITE_LIMIT_LENGTH, 64 << 20)?;
        database.authorizer(Some(|context: AuthContext| match context.action {
            AuthAction::Select
            | AuthAction::Read { .. }
            | AuthAction::Function { .. }
            | AuthAction::Recursive => Authorization::Allow,
            _ => Authorization::Deny,
        }))?;
        let mut checked = Checked { file, ..Checked::default() };
        for rule in &self.rules.required_tables {
            let prefix = rule.name_prefix.as_deref();
            let matches =
                |it: &&String| prefix.map_or(rule.name.as_ref() == Some(it), |p| it.starts_with(p));
            let tables: Vec<&String> = names.iter().filter(matches).collect();
            if tables.is_empty() {
                let wanted =
                    rule.name.clone().unwrap_or_else(|| format!("{}*", prefix.unwrap_or("")));
                checked.expect(
                    false,
                    format!("table {wanted}"),
                    "present".into(),
                    "missing".into(),
                );
            }
            for table in tables {
                if self.shape(database, rule, table, &mut checked)? {
                    for query in &rule.validation_queries {
                        self.query(database, query, table, &mut checked);
                    }
                }
            }
        }
        Ok(checked)
    }

    /// As upstream, wrong columns or too few rows are one failure, and spare the table's queries.
    fn shape(
        &self,
        database: &mut Connection,
        rule: &TableRule,
        table: &str,
        checked: &mut Checked,
    ) -> rusqlite::Result<bool> {
        let columns = database::columns(database, table)?;
        let mut missing = rule.required_columns.clone();
        missing.retain(|column| !columns.contains(column));
        let (wanted, lacking) = (rule.required_columns.join(", "), missing.join(", "));
        let about = |what| format!("{what} of {table}");
        if !checked.expect(missing.is_empty(), about("columns"), wanted, format!("no {lacking}")) {
            return Ok(false);
        }
        let least = rule.min_rows.unwrap_or(1);
        let rows =
            self.value(database, &format!("SELECT count(*) FROM {}", database::quote(table)))?;
        let enough = rows.as_i64() >= Some(least);
        Ok(checked.expect(enough, about("rows"), format!("at least {least}"), rows.to_string()))
    }

    fn query(
        &self,
        database: &mut Connection,
        rule: &QueryRule,
        table: &str,
        checked: &mut Checked,
    ) {
        if rule.requires.as_ref().is_some_and(|metric| self.unavailable.contains(metric))
            || rule.gpu_category_to_skip.iter().any(|category| self.categories.contains(category))
        {
            checked.skipped += 1;
            return;
        }
        let query = rule.query.replace("{table_name}", table);
        let actual = match self.value(database, &query) {
            Ok(value) if rule.accepts(&value) => return checked.passed += 1,
            Ok(value) => value.to_string(),
            Err(error) => match error.sqlite_error_code() {
                Some(rusqlite::ErrorCode::OperationInterrupted) => {
                    format!("no answer in {}", humantime::format_duration(self.time_limit))
                }
                Some(rusqlite::ErrorCode::AuthorizationForStatementDenied) => {
                    "refused, because a query may only read".to_owned()
                }
                _ => format!("an error: {error}"),
            },
        };
        checked.failures.push(Failure {
            description: rule.description.clone(),
            message: Some(rule.error_message.clone()).filter(|message| !message.is_empty()),
            query: Some(query),
            expected: rule.expectation(),
            actual,
        });
    }

    /// Of the first row, the column named `count`, or else the first.
    fn value(&self, database: &mut Connection, query: &str) -> rusqlite::Result<Value> {
        let until = Instant::now() + self.time_limit;
        database.progress_handler(1000, Some(move || Instant::now() > until))?;
        let mut statement = database.prepare(query)?;
        let column = statement.column_names().position(|name| name == "count");
        let mut rows = statement.query([])?;
        let Some(row) = rows.next()? else { return Ok(Value::Null) };
        Ok(match row.get_ref(column.unwrap_or(0))? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
        })
    }
}
