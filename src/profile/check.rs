//! Runs rules against profiles. A query can only read, and only for so long.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use serde::Serialize;
use serde_json::Value;

use super::format::is_database;
use super::rules::{GpuCategory, QueryRule, Rules, TableRule};
use super::{database, scratch, trace};
use crate::error::{Error, Result};
use crate::model::{Verdict, portable};

#[derive(Clone, Debug)]
pub struct Checker {
    pub rules: Rules,
    /// What the GPU is known to be. Where nothing is known, nothing is skipped.
    pub categories: Vec<GpuCategory>,
    pub unavailable: Vec<String>,
    /// For each query.
    pub time_limit: Duration,
}

/// What came of checking several files.
#[derive(Debug, Default)]
pub struct Checks {
    pub files: Vec<Checked>,
    /// Why the others could not be checked.
    pub errors: Vec<Error>,
}

impl Checks {
    pub fn failure_count(&self) -> usize {
        self.files.iter().map(|checked| checked.failures.len()).sum()
    }

    pub fn verdict(&self) -> Verdict {
        if self.failure_count() > 0 {
            Verdict::Failed
        } else if self.errors.is_empty() {
            Verdict::Passed
        } else {
            Verdict::Incomplete
        }
    }

    fn add(&mut self, result: Result<Checked>) {
        match result {
            Ok(checked) => self.files.push(checked),
            Err(error) => self.errors.push(error),
        }
    }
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
        if let Some(message) = &self.message {
            write!(f, ": {message}")?;
        }
        if let Some(query) = &self.query {
            write!(f, "\n  query:    {query}")?;
        }
        write!(f, "\n  expected: {}\n  actual:   {}", self.expected, self.actual)
    }
}

impl Failure {
    /// Of a table's presence, columns or rows, which no query of the rule file's is behind.
    fn of_table(description: String, expected: String, actual: String) -> Self {
        Self { description, message: None, query: None, expected, actual }
    }
}

impl Checker {
    pub const TIME_LIMIT: Duration = Duration::from_secs(30);

    /// Each database is checked by itself. The CSV files are checked together, since kernels and
    /// copies come in separate ones.
    pub fn check(&self, files: &[PathBuf]) -> Checks {
        let (databases, traces): (Vec<_>, Vec<_>) = files
            .iter()
            .filter(|file| !trace::is_sysinfo(file))
            .cloned()
            .partition(|file| is_database(file));
        let mut checks = Checks::default();
        for database in &databases {
            checks.add(self.check_database(database));
        }
        if !traces.is_empty() {
            checks.add(self.check_traces(&traces));
        }
        if databases.is_empty()
            && traces.is_empty()
            && let Some(sysinfo) = files.first()
        {
            let error = Error::reading(sysinfo, "it describes a machine, and holds no trace");
            checks.errors.push(error);
        }
        checks
    }

    fn check_database(&self, path: &Path) -> Result<Checked> {
        let mut database = database::open(path).map_err(|cause| Error::reading(path, cause))?;
        self.run_rules(&mut database, portable(path))
            .map_err(|cause| Error::reading(path, database::describe(cause)))
    }

    fn check_traces(&self, traces: &[PathBuf]) -> Result<Checked> {
        let mut database = scratch::load(traces)?;
        let names: Vec<String> = traces.iter().map(|path| portable(path)).collect();
        self.run_rules(&mut database, names.join(", "))
            .map_err(|cause| Error::reading(&traces[0], database::describe(cause)))
    }

    fn run_rules(&self, database: &mut Connection, file: String) -> rusqlite::Result<Checked> {
        let names = database::names(database)?;
        restrict_queries(database)?;
        let mut checked = Checked { file, ..Checked::default() };
        for rule in &self.rules.required_tables {
            let tables: Vec<&String> = names.iter().filter(|name| rule.applies_to(name)).collect();
            if tables.is_empty() {
                let description = format!("table {}", rule.pattern());
                checked.failures.push(Failure::of_table(
                    description,
                    "present".into(),
                    "missing".into(),
                ));
            }
            for table in tables {
                self.check_table(database, rule, table, &mut checked)?;
            }
        }
        Ok(checked)
    }

    /// As upstream, wrong columns or too few rows are one failure, and spare the table's queries.
    fn check_table(
        &self,
        database: &mut Connection,
        rule: &TableRule,
        table: &str,
        checked: &mut Checked,
    ) -> rusqlite::Result<()> {
        if let Some(failure) = check_columns(database, rule, table)? {
            checked.failures.push(failure);
            return Ok(());
        }
        checked.passed += 1;

        if let Some(failure) = self.check_row_count(database, rule, table)? {
            checked.failures.push(failure);
            return Ok(());
        }
        checked.passed += 1;

        for query in &rule.validation_queries {
            if self.should_skip(query) {
                checked.skipped += 1;
            } else if let Some(failure) = self.check_query(database, query, table) {
                checked.failures.push(failure);
            } else {
                checked.passed += 1;
            }
        }
        Ok(())
    }

    fn check_row_count(
        &self,
        database: &mut Connection,
        rule: &TableRule,
        table: &str,
    ) -> rusqlite::Result<Option<Failure>> {
        let min_rows = rule.min_rows.unwrap_or(1);
        let query = format!("SELECT count(*) FROM {}", database::quote(table));
        let rows = self.query_value(database, &query)?;
        if rows.as_i64().is_some_and(|rows| rows >= min_rows) {
            return Ok(None);
        }
        let expected = format!("at least {min_rows}");
        Ok(Some(Failure::of_table(format!("rows of {table}"), expected, rows.to_string())))
    }

    fn should_skip(&self, rule: &QueryRule) -> bool {
        rule.requires.as_ref().is_some_and(|metric| self.unavailable.contains(metric))
            || rule.gpu_category_to_skip.iter().any(|category| self.categories.contains(category))
    }

    fn check_query(
        &self,
        database: &mut Connection,
        rule: &QueryRule,
        table: &str,
    ) -> Option<Failure> {
        let query = rule.query.replace("{table_name}", table);
        let actual = match self.query_value(database, &query) {
            Ok(value) if rule.accepts(&value) => return None,
            Ok(value) => value.to_string(),
            Err(error) => self.describe_query_error(&error),
        };
        let message =
            if rule.error_message.is_empty() { None } else { Some(rule.error_message.clone()) };
        Some(Failure {
            description: rule.description.clone(),
            message,
            query: Some(query),
            expected: rule.expectation(),
            actual,
        })
    }

    fn describe_query_error(&self, error: &rusqlite::Error) -> String {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::OperationInterrupted) => {
                format!("no answer in {}", humantime::format_duration(self.time_limit))
            }
            Some(rusqlite::ErrorCode::AuthorizationForStatementDenied) => {
                "refused, because a query may only read".to_owned()
            }
            _ => format!("an error: {error}"),
        }
    }

    /// Of the first row, the column named `count`, or else the first.
    fn query_value(&self, database: &mut Connection, query: &str) -> rusqlite::Result<Value> {
        let deadline = Instant::now() + self.time_limit;
        database.progress_handler(1000, Some(move || Instant::now() > deadline))?;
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

/// From here on, a query can only read, and cannot build a huge value.
fn restrict_queries(database: &mut Connection) -> rusqlite::Result<()> {
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, 64 << 20)?;
    database.authorizer(Some(|context: AuthContext| match context.action {
        AuthAction::Select
        | AuthAction::Read { .. }
        | AuthAction::Function { .. }
        | AuthAction::Recursive => Authorization::Allow,
        _ => Authorization::Deny,
    }))
}

fn check_columns(
    database: &Connection,
    rule: &TableRule,
    table: &str,
) -> rusqlite::Result<Option<Failure>> {
    let columns = database::columns(database, table)?;
    let mut missing = rule.required_columns.clone();
    missing.retain(|column| !columns.contains(column));
    if missing.is_empty() {
        return Ok(None);
    }
    let expected = rule.required_columns.join(", ");
    let actual = format!("no {}", missing.join(", "));
    Ok(Some(Failure::of_table(format!("columns of {table}"), expected, actual)))
}
