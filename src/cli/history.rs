use std::path::{Path, PathBuf};

use serde::Serialize;

use super::report::Evidence;
use super::{Format, terminal};
use crate::config::DEFAULT_NAME;
use crate::error::{Error, Result};
use crate::github::Context;
use crate::history;
use crate::ledger::Ledger;
use crate::model::{History, counted};
use crate::report::{seconds, text};

#[derive(clap::Args)]
pub struct HistoryFile {
    /// Earlier runs' durations, failures and baselines
    #[arg(long = "history", value_name = "FILE")]
    history: Option<PathBuf>,
}

impl HistoryFile {
    /// History only adds to a run, so a missing or damaged file is no error.
    pub fn load(&self) -> History {
        let loaded = self.history.as_deref().map(history::load).transpose();
        let warn = |error| terminal::warn(format!("going on without history: {error}"));
        loaded.map_err(warn).ok().flatten().unwrap_or_default()
    }
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a run's results. Adding them again changes nothing
    #[command(
        after_help = "Example:\n  wavegate history record wavegate-results --history history.db"
    )]
    Record {
        #[command(flatten)]
        evidence: Evidence,
        /// The file to update or create
        #[arg(long, value_name = "FILE")]
        history: PathBuf,
        /// The commit that was tested [default: the plan's, in Actions]
        #[arg(long)]
        commit: Option<String>,
    },
    /// Show the slowest, flakiest and longest broken tests
    #[command(after_help = "Example:\n  wavegate history show --history history.db --top 5")]
    Show {
        /// The file to read
        #[arg(long, value_name = "FILE")]
        history: PathBuf,
        /// How many of each
        #[arg(long, value_name = "N", default_value_t = 10)]
        top: usize,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

impl Command {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::Record { evidence, history, commit } => {
                let context = Context::from_env()?;
                // Only to notice tests that have gone. `record` deals with a file that is amiss.
                let before = history::load(&history).unwrap_or_default();
                let ledger = evidence.ledger(&context, &before, DEFAULT_NAME)?;
                record(&history, &ledger, commit.as_deref())
            }
            Self::Show { history, top, format } => show(&history::load(&history)?, top, format),
        }
    }
}

pub fn record(path: &Path, ledger: &Ledger, commit: Option<&str>) -> Result<()> {
    let refuse = |why| Err(Error::input(why).help("pass the folder of an ordinary run"));
    if ledger.audit {
        return refuse("an audit's results are not recorded");
    }
    if ledger.shards.iter().all(|shard| shard.started.is_none()) {
        return refuse("there are no results to record");
    }
    let recorded =
        history::record(path, ledger, commit.or(ledger.origin.as_ref().map(|it| &*it.commit)))?;
    if let Some(aside) = recorded.set_aside {
        terminal::warn(format!(
            "the history was damaged; it is now {}, and a new one begins",
            aside.display()
        ));
    }
    terminal::say(&match recorded.shards {
        0 => "these results are already in the history".to_owned(),
        shards => {
            format!("recorded {} of {}", counted(recorded.tests, "test"), counted(shards, "shard"))
        }
    });
    Ok(())
}

#[derive(Clone, Serialize)]
struct Line<'a> {
    runner: &'a str,
    suite: &'a str,
    name: &'a str,
    duration_s: Option<f64>,
    runs: usize,
    flakes: usize,
    failing_runs: u32,
    failing_since: Option<&'a str>,
}

fn show(history: &History, top: usize, format: Format) -> Result<()> {
    let lines = history.tests().map(|(runner, suite, name, past)| Line {
        runner,
        suite,
        name,
        duration_s: past.duration_s,
        runs: past.recent.len(),
        flakes: past.flakes(),
        failing_runs: past.failing_runs,
        failing_since: past.failing_since.as_deref(),
    });
    let lines: Vec<Line> = lines.collect();
    let rank = |score: fn(&Line) -> f64| {
        let mut ranked: Vec<&Line> = lines.iter().filter(|line| score(line) > 0.0).collect();
        ranked.sort_by(|a, b| score(b).total_cmp(&score(a)));
        ranked.truncate(top);
        ranked
    };
    let slowest = rank(|line| line.duration_s.unwrap_or_default());
    let flakiest = rank(|line| line.flakes as f64 / line.runs as f64);
    let broken = rank(|line| line.failing_runs.into());
    if format == Format::Json {
        let all = serde_json::json!({ "slowest": slowest, "flakiest": flakiest, "longest_broken": broken });
        return terminal::print_object(all);
    }
    let table = |title, column, lines: &[&Line], figure: fn(&Line) -> String| {
        let rows = lines
            .iter()
            .map(|it| vec![it.name.into(), it.suite.into(), it.runner.into(), figure(it)]);
        match lines.is_empty() {
            true => format!("{title}: none\n"),
            false => text::table(&[title, "suite", "runner", column], 3, rows) + "\n",
        }
    };
    let tables = [
        table("slowest", "duration", &slowest, |it| seconds(it.duration_s.unwrap_or_default())),
        table("flakiest", "flaky", &flakiest, |it| {
            format!("{} of {}", it.flakes, counted(it.runs, "run"))
        }),
        table("longest broken", "failing", &broken, |it| {
            let since = it.failing_since.map(|commit| format!(", since {commit:.7}"));
            counted(it.failing_runs as usize, "run") + &since.unwrap_or_default()
        }),
    ];
    terminal::print(&tables.join("\n"))
}
