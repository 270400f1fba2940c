//! Adds a ledger to history, in one transaction and at most once.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior, named_params, params};

use super::{
    APPLICATION_ID, AddedColumn, JOBS, SCHEMA, columns_missing_from, format_of, letter_of,
};
use crate::error::{Error, Result};
use crate::input::file;
use crate::journal::AllSlow;
use crate::ledger::{Ledger, OnRunner, Row};
use crate::model::{Cause, FORMAT, Metric, PastFailure, Rule, ShardId, Status, entry_names};
use crate::profile::slowdown::{self, Finding};

/// How many statuses a test keeps.
const WINDOW: u32 = 30;
/// How many durations of passes.
const TIMED_PASSES: u32 = 10;
/// Whatever no recording has mentioned for this long is forgotten.
const FORGET_AFTER: i64 = 200;
/// For how many runs an order-dependent test runs alone, before it shows whether it still has to.
/// Less than the window, so that it is then still a known flake and `fail-new` lets it by.
const ALONE_FOR: u32 = 20;
/// Counted once for each runner, and exceeded only by one recording of more. Baselines likewise.
pub const MOST_TESTS: u32 = 1_000_000;

const ADD_TEST: &str = "
    INSERT INTO tests VALUES (
        :runner, :suite, :name, :letter, :duration, iif(:failed, :commit, NULL), :failed,
        :alone_for, :run, :failures, iif(:pass_ms IS NULL, '[]', json_array(:pass_ms)), :slots)
    ON CONFLICT DO UPDATE SET
        recent = substr(recent || :letter, -:window),
        duration_s = (coalesce(duration_s, :duration) + :duration) / 2,
        failing_since = iif(:failed, iif(failing_runs > 0, failing_since, :commit), NULL),
        failing_runs = iif(:failed, failing_runs + 1, 0),
        alone_for = max(:alone_for, alone_for - 1),
        failures = :failures,
        slots = :slots,
        passes_ms = iif(:pass_ms IS NULL, passes_ms, json_insert(
            iif(json_array_length(passes_ms) < :timed, passes_ms, json_remove(passes_ms, '$[0]')),
            '$[#]', :pass_ms)),
        run = :run";

const FORGET_FAILURES: &str = "
    UPDATE tests SET failures = '[]' WHERE runner = ? AND suite = ? AND name = ?";
const FAILING_TESTS: &str = "SELECT runner, suite, name FROM tests WHERE failing_runs > 0";

const SAMPLES: &str = "
    SELECT unit, samples FROM baselines
    WHERE (runner, suite, name, metric, hardware) = (?, ?, ?, ?, ?)";
const SET_SAMPLES: &str = "INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?, ?, ?, ?, ?)";

#[derive(Debug, Default)]
pub struct Recorded {
    /// Those that were new to it.
    pub shards: usize,
    pub tests: usize,
    /// Older tests that had to make room.
    pub dropped: usize,
    /// Where a damaged file was moved.
    pub set_aside: Option<PathBuf>,
}

/// What history goes by. A test keeps its past when it moves to another binary.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    runner: &'a str,
    suite: &'a str,
    name: &'a str,
}

/// `commit` is the one that was tested, if not the plan's.
pub fn record(path: &Path, ledger: &Ledger, commit: Option<&str>) -> Result<Recorded> {
    let refusal = |why| Error::input(why).help("pass the folder of an ordinary run");
    if !ledger.policy.may_be_recorded() {
        return Err(refusal("an audit's results are not recorded, nor those of --repeat"));
    }
    if ledger.shards.iter().all(|shard| shard.started.is_none()) {
        return Err(refusal("there are no results to record"));
    }
    let commit = commit.or(ledger.origin.as_ref().map(|origin| &*origin.commit));
    let unwritable = |cause| Error::writing(path, cause);
    let mut set_aside = None;
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|cause| Error::writing(path, cause))?;
    }
    if is_damaged(path) {
        let aside = set_aside.insert(path.with_added_extension("damaged"));
        std::fs::rename(path, aside).map_err(|cause| Error::writing(path, cause))?;
    }
    file::note_reading(path);
    let mut database = Connection::open(path).map_err(unwritable)?;
    // Setting this is a write, and the file may yet turn out not to be ours.
    if path.metadata().is_ok_and(|file| file.len() == 0) {
        database.pragma_update(None, "auto_vacuum", "FULL").map_err(unwritable)?;
    }
    let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate);
    let transaction = transaction.map_err(unwritable)?;
    initialize(&transaction).map_err(unwritable)?;
    migrate(&transaction, format_of(&transaction, path)?).map_err(unwritable)?;
    let recorded = add(&transaction, ledger, commit).map_err(unwritable)?;
    transaction.commit().map_err(unwritable)?;
    Ok(Recorded { set_aside, ..recorded })
}

fn is_damaged(path: &Path) -> bool {
    let check = |database: Connection| {
        database.pragma_query_value(None, "quick_check", |row| row.get::<_, String>(0))
    };
    match Connection::open(path).and_then(check) {
        Ok(answer) => answer != "ok",
        Err(error) => matches!(
            error.sqlite_error_code(),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
        ),
    }
}

fn initialize(database: &Transaction) -> rusqlite::Result<()> {
    if database.prepare("SELECT 1 FROM sqlite_master")?.exists([])? {
        return Ok(());
    }
    database.pragma_update(None, "application_id", APPLICATION_ID)?;
    database.pragma_update(None, "user_version", 1)?;
    database.execute_batch(SCHEMA)
}

fn migrate(database: &Transaction, from: u32) -> rusqlite::Result<()> {
    for AddedColumn { name, kind, default, .. } in columns_missing_from(from) {
        database.execute_batch(&format!(
            "ALTER TABLE tests ADD COLUMN {name} {kind} DEFAULT {default}"
        ))?;
    }
    if !database.table_exists(None, "jobs")? {
        database.execute_batch(JOBS)?;
    }
    if from < FORMAT {
        database.pragma_update(None, "user_version", FORMAT)?;
    }
    Ok(())
}

fn add(
    database: &Transaction,
    ledger: &Ledger,
    commit: Option<&str>,
) -> rusqlite::Result<Recorded> {
    let next_run = "SELECT coalesce(max(run), 0) + 1 FROM journals";
    let run = database.query_one(next_run, [], |row| row.get(0))?;
    let recording = Recording { database, run, commit };
    let fresh = recording.add_shards(ledger)?;
    let mut recorded = Recorded { shards: fresh.len(), ..Recorded::default() };
    if fresh.is_empty() {
        return Ok(recorded);
    }
    recording.forget_failures_of_the_disabled(ledger)?;
    let rows = rows_to_record(ledger, &fresh);
    for gone in ledger.vanished.iter().filter(|test| test.status == Status::Absent) {
        let key = Key { runner: &gone.runner, suite: &gone.suite, name: &gone.name };
        if rows.binary_search_by(|row| Key::of(row).cmp(&key)).is_err() {
            recorded.tests += recording.add_test(&key, Status::Absent, &[])?;
        }
    }
    for namesakes in rows.chunk_by(|a, b| Key::of(a) == Key::of(b)) {
        let telling = namesakes[0];
        recorded.tests += recording.add_test(&Key::of(telling), telling.status, namesakes)?;
        recording.add_measurements(telling, ledger)?;
    }
    forget_the_stale(database, run)?;
    recorded.dropped = drop_the_oldest(database, "tests", "runner, suite, name", run)?;
    drop_the_oldest(database, "baselines", "runner, suite, name, metric, unit, hardware", run)?;
    Ok(recorded)
}

impl<'a> Key<'a> {
    fn of(row: &'a Row) -> Self {
        Self { runner: &row.runner, suite: &row.suite, name: &row.name }
    }
}

/// By key. The first of each is the one that is remembered: a failure, if there is any.
fn rows_to_record<'a>(ledger: &'a Ledger, jobs: &[&ShardId]) -> Vec<&'a Row> {
    let mut rows = Vec::from_iter(ledger.rows.iter().chain(&ledger.commands));
    rows.retain(|row| letter_of(row.status).is_some() && jobs.iter().any(|job| row.is_of(job)));
    rows.sort_by_key(|row| (Key::of(row), Reverse(row.status.is_failure())));
    rows
}

fn failures(namesakes: &[&Row]) -> Vec<PastFailure> {
    let failure = |row: &&Row| {
        let test = row.identity.as_deref()?.clone();
        Some(PastFailure::Exact { test, signature: row.result().signature() })
    };
    namesakes.iter().filter_map(failure).collect()
}

struct Recording<'a> {
    database: &'a Transaction<'a>,
    /// Its number among all recordings.
    run: i64,
    commit: Option<&'a str>,
}

impl Recording<'_> {
    /// Returns those that are new. After "re-run failed jobs", only the repeated shards are.
    fn add_shards<'l>(&self, ledger: &'l Ledger) -> rusqlite::Result<Vec<&'l ShardId>> {
        let mut fresh = Vec::new();
        let workflow_run = ledger.origin.as_ref().and_then(|origin| origin.run.parse::<i64>().ok());
        for shard in &ledger.shards {
            let (Some(plan), Some(started)) = (&ledger.plan, shard.started) else { continue };
            let job = ShardId::stem(&shard.id.runner, shard.id.name.as_deref());
            // Runs end in any order, and an old one can be run again. Its failures may be mended by now.
            let later = "SELECT 1 FROM jobs WHERE job = ? AND workflow_run > ?";
            if self.database.prepare_cached(later)?.exists(params![job, workflow_run])? {
                continue;
            }
            let id = format!("{plan}/{}/{started}", shard.id.slug());
            let insert = "INSERT OR IGNORE INTO journals VALUES (?, ?)";
            if self.database.execute(insert, params![id, self.run])? == 0 {
                continue;
            }
            fresh.push(&shard.id);
            let insert = "INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?)";
            self.database.execute(insert, params![job, shard.setup_s, self.run, workflow_run])?;
            for (suite, startup) in &shard.startup_s {
                let insert = "INSERT OR REPLACE INTO suites VALUES (?, ?, ?, ?)";
                self.database
                    .execute(insert, params![shard.id.runner, suite, startup, self.run])?;
            }
        }
        Ok(fresh)
    }

    /// Otherwise a change that turns one on again, still broken, would be excused.
    fn forget_failures_of_the_disabled(&self, ledger: &Ledger) -> rusqlite::Result<()> {
        let disabled = ledger.rows.iter().filter(|row| row.rule.is_some_and(Rule::turns_off));
        let disabled: BTreeSet<Key> = disabled.map(Key::of).collect();
        let mut query = self.database.prepare(FAILING_TESTS)?;
        let failing = query.query_map([], |row| <(String, String, String)>::try_from(row))?;
        for (runner, suite, name) in &failing.collect::<rusqlite::Result<Vec<_>>>()? {
            let mut entries = entry_names(name).chain(["*"]);
            if entries.any(|name| disabled.contains(&Key { runner, suite, name })) {
                self.database.execute(FORGET_FAILURES, [runner, suite, name])?;
            }
        }
        Ok(())
    }

    /// Returns how many rows changed.
    fn add_test(&self, key: &Key, status: Status, namesakes: &[&Row]) -> rusqlite::Result<usize> {
        let row = namesakes.first();
        let duration_s = row.and_then(|row| row.duration_s);
        let pass_s = if status.ended_in_a_pass() { duration_s } else { None };
        let cause = row.and_then(|row| row.cause);
        let must_run_alone = matches!(cause, Some(Cause::Order | Cause::Reporter));
        self.database.prepare_cached(ADD_TEST)?.execute(named_params! {
            ":runner": key.runner,
            ":suite": key.suite,
            ":name": key.name,
            ":letter": letter_of(status).map(String::from),
            ":duration": duration_s,
            ":failed": status.is_failure(),
            ":failures": serde_json::json!(failures(namesakes)).to_string(),
            ":pass_ms": pass_s.map(|seconds| (seconds * 1e3).round() as u32),
            ":slots": row.and_then(|row| row.slots).map(|share| share.to_string()),
            ":timed": TIMED_PASSES,
            ":alone_for": if must_run_alone { ALONE_FOR } else { 0 },
            ":commit": self.commit,
            ":run": self.run,
            ":window": WINDOW,
        })
    }

    fn add_measurements(&self, row: &Row, ledger: &Ledger) -> rusqlite::Result<()> {
        let Some(measured) = &row.measured else { return Ok(()) };
        let hardware = serde_json::json!(measured.hardware).to_string();
        let Key { runner, suite, name } = Key::of(row);
        for metric in &measured.metrics {
            let mut query = self.database.prepare_cached(SAMPLES)?;
            let key = (runner, suite, name, &metric.name, &hardware);
            let rows = query.query_map(key, |row| <(String, String)>::try_from(row))?;
            let rows = rows.collect::<rusqlite::Result<Vec<_>>>()?;
            // A baseline keeps its first unit.
            let known = rows.iter().find_map(|(unit, samples)| {
                Some((metric.in_unit(unit)?, serde_json::from_str::<Vec<f64>>(samples).ok()?))
            });
            let (metric, values) = &known.unwrap_or((metric.clone(), Vec::new()));
            let Metric { unit, value, .. } = metric;
            let mut costs = Vec::from_iter(values.iter().map(|&it| Metric::cost(unit, it)));
            slowdown::record(&mut costs, Metric::cost(unit, *value), finding(row, metric, ledger));
            let values = Vec::from_iter(costs.into_iter().map(|cost| Metric::cost(unit, cost)));
            let samples = serde_json::json!(values).to_string();
            let row = params![runner, suite, name, metric.name, unit, hardware, samples, self.run];
            self.database.prepare_cached(SET_SAMPLES)?.execute(row)?;
        }
        Ok(())
    }
}

fn finding(row: &Row, metric: &Metric, ledger: &Ledger) -> Finding {
    let own = ledger.slowdowns.iter().find(|OnRunner { runner, found }| {
        (&**runner, &*found.suite, &*found.name) == (&*row.runner, &*row.suite, &*row.name)
            && (&found.metric, &found.unit) == (&metric.name, &metric.unit)
    });
    let is_of_its_suite =
        |slow: &OnRunner<AllSlow>| slow.runner == row.runner && slow.found.suite == *row.suite;
    match own {
        Some(slowdown) => Finding::Confirmed(Metric::cost(&metric.unit, slowdown.found.value)),
        None if ledger.all_slow.iter().any(is_of_its_suite) => Finding::AllWereSlow,
        None => Finding::Nothing,
    }
}

fn forget_the_stale(database: &Transaction, run: i64) -> rusqlite::Result<()> {
    for table in ["journals", "jobs", "suites", "tests", "baselines"] {
        database.execute(&format!("DELETE FROM {table} WHERE run <= ?"), [run - FORGET_AFTER])?;
    }
    Ok(())
}

/// Returns how many rows it dropped. `key` is the table's columns of that.
fn drop_the_oldest(
    database: &Transaction,
    table: &str,
    key: &str,
    run: i64,
) -> rusqlite::Result<usize> {
    let excess = format!("max(0, (SELECT count(*) FROM {table}) - {MOST_TESTS})");
    let oldest = format!("SELECT {key} FROM {table} WHERE run < ? ORDER BY run LIMIT {excess}");
    database.execute(&format!("DELETE FROM {table} WHERE ({key}) IN ({oldest})"), [run])
}
