//! Adds a ledger to history, in one transaction and at most once.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior, named_params, params};

use super::{APPLICATION_ID, LETTERS, SCHEMA, check_identity};
use crate::error::{Error, Result};
use crate::ledger::{Ledger, Row};
use crate::model::{Cause, FORMAT, Status};

/// How many statuses a test keeps, and how many values a baseline.
const WINDOW: u32 = 30;
/// Whatever no recording has mentioned for this long is forgotten.
const FORGET_AFTER: i64 = 200;
/// For how many runs an order-dependent test runs alone, before it shows whether it still has to.
/// Less than the window, so that it is then still a known flake and `fail-new` lets it by.
const ALONE_FOR: u32 = 20;
const MOST_ROWS: u32 = 1_000_000;

const ADD_TEST: &str = "
    INSERT INTO tests VALUES (
        :runner, :suite, :name, :letter, :duration, iif(:failed, :commit, NULL), :failed,
        :alone_for, :run)
    ON CONFLICT DO UPDATE SET
        recent = substr(recent || :letter, -:window),
        duration_s = (coalesce(duration_s, :duration) + :duration) / 2,
        failing_since = iif(:failed, iif(failing_runs > 0, failing_since, :commit), NULL),
        failing_runs = iif(:failed, failing_runs + 1, 0),
        alone_for = max(:alone_for, alone_for - 1),
        run = :run";

const ADD_SAMPLE: &str = "
    INSERT INTO baselines VALUES (?1, ?2, ?3, ?4, ?5, ?6, json_array(?7), ?8)
    ON CONFLICT DO UPDATE SET
        samples = json_insert(
            iif(json_array_length(samples) < ?9, samples, json_remove(samples, '$[0]')), '$[#]', ?7),
        run = ?8";

#[derive(Debug, Default)]
pub struct Recorded {
    /// Those that were new to it.
    pub shards: usize,
    pub tests: usize,
    /// Where a damaged file was moved.
    pub set_aside: Option<PathBuf>,
}

pub fn record(path: &Path, ledger: &Ledger, commit: Option<&str>) -> Result<Recorded> {
    let unwritable = |cause| Error::writing(path, cause);
    let mut set_aside = None;
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|cause| Error::writing(path, cause))?;
    }
    if is_damaged(path) {
        let aside = set_aside.insert(path.with_added_extension("damaged"));
        std::fs::rename(path, aside).map_err(|cause| Error::writing(path, cause))?;
    }
    let mut database = Connection::open(path).map_err(unwritable)?;
    // Setting this is a write, and the file may yet turn out not to be ours.
    if path.metadata().is_ok_and(|file| file.len() == 0) {
        database.pragma_update(None, "auto_vacuum", "FULL").map_err(unwritable)?;
    }
    let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate);
    let transaction = transaction.map_err(unwritable)?;
    initialize(&transaction).map_err(unwritable)?;
    check_identity(&transaction, path)?;
    let recorded = add(&transaction, ledger, commit).map_err(unwritable)?;
    transaction.commit().map_err(unwritable)?;
    Ok(Recorded { set_aside, ..recorded })
}

fn is_damaged(path: &Path) -> bool {
    let check = Connection::open(path)
        .and_then(|it| it.pragma_query_value(None, "quick_check", |row| row.get::<_, String>(0)));
    check.map_or_else(
        |it| {
            matches!(
                it.sqlite_error_code(),
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
            )
        },
        |answer| answer != "ok",
    )
}

fn initialize(database: &Transaction) -> rusqlite::Result<()> {
    if database.prepare("SELECT 1 FROM sqlite_master")?.exists([])? {
        return Ok(());
    }
    database.pragma_update(None, "application_id", APPLICATION_ID)?;
    database.pragma_update(None, "user_version", FORMAT)?;
    database.execute_batch(SCHEMA)
}

fn add(
    database: &Transaction,
    ledger: &Ledger,
    commit: Option<&str>,
) -> rusqlite::Result<Recorded> {
    let run: i64 =
        database.query_one("SELECT coalesce(max(run), 0) + 1 FROM journals", [], |it| it.get(0))?;
    // Journal by journal, so that after "re-run failed jobs" only the repeated shards are added.
    let mut fresh = HashSet::new();
    for shard in &ledger.shards {
        let (Some(plan), Some(started)) = (&ledger.plan, shard.started) else { continue };
        let id = format!("{plan}/{}/{started}", shard.shard.id(&shard.runner));
        if database.execute("INSERT OR IGNORE INTO journals VALUES (?, ?)", params![id, run])? == 1
        {
            fresh.insert((&*shard.runner, Some(shard.shard)));
            for (suite, startup) in &shard.startup_s {
                let insert = "INSERT OR REPLACE INTO suites VALUES (?, ?, ?, ?)";
                database.execute(insert, params![shard.runner, suite, startup, run])?;
            }
        }
    }

    if fresh.is_empty() {
        return Ok(Recorded::default());
    }

    let mut tests = BTreeMap::<(&str, &str, &str), (Status, Option<&Row>)>::new();
    let gone = ledger.vanished.iter().filter(|it| it.status == Status::Absent);
    tests.extend(gone.map(|it| ((&*it.runner, &*it.suite, &*it.name), (it.status, None))));
    for row in ledger.rows.iter().filter(|row| fresh.contains(&(&*row.runner, row.shard))) {
        // Of two binaries with a test of one name, a failure is what must be remembered.
        let kept =
            tests.entry((&row.runner, &row.suite, &row.name)).or_insert((row.status, Some(row)));
        if row.status.is_failure() {
            *kept = (row.status, Some(row));
        }
    }
    let mut recorded = Recorded { shards: fresh.len(), ..Recorded::default() };
    for ((runner, suite, name), (status, row)) in tests {
        let cause = row.and_then(|row| row.cause).filter(|_| status == Status::Flaky);
        let status = if cause == Some(Cause::Reporter) { Status::Passed } else { status };
        let Some((letter, _)) = LETTERS.iter().find(|it| it.1 == status) else { continue };
        recorded.tests += database.prepare_cached(ADD_TEST)?.execute(named_params! {
            ":runner": runner, ":suite": suite, ":name": name, ":letter": letter.to_string(),
            ":duration": row.and_then(|row| row.duration_s), ":failed": status.is_failure(),
            ":alone_for": if matches!(cause, Some(Cause::Order | Cause::Reporter)) { ALONE_FOR } else { 0 },
            ":commit": commit, ":run": run, ":window": WINDOW,
        })?;
        let Some(measured) = row.and_then(|row| row.measured.as_ref()) else { continue };
        let hardware = serde_json::json!(measured.hardware).to_string();
        for it in &measured.metrics {
            let values =
                params![runner, suite, name, it.name, it.unit, hardware, it.value, run, WINDOW];
            database.prepare_cached(ADD_SAMPLE)?.execute(values)?;
        }
    }

    forget(database, run).map(|()| recorded)
}

fn forget(database: &Transaction, run: i64) -> rusqlite::Result<()> {
    for table in ["journals", "suites", "tests", "baselines"] {
        let oldest_kept =
            format!("SELECT run FROM {table} ORDER BY run DESC LIMIT 1 OFFSET {MOST_ROWS}");
        let forget =
            format!("DELETE FROM {table} WHERE run <= ?1 OR run <= ({oldest_kept}) AND run < ?2");
        database.execute(&forget, [run - FORGET_AFTER, run])?;
    }
    Ok(())
}
