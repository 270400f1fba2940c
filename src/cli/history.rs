use std::path::{Path, PathBuf};

use super::evidence::ResultFolders;
use super::terminal::{self, Format};
use crate::error::Result;
use crate::history::{self, Ranked, Rankings, Recorded};
use crate::ledger::Ledger;
use crate::model::counted;
use crate::report::figures::seconds;
use crate::report::text;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a run's results. Adding them again changes nothing
    #[command(
        after_help = "Example:\n  wavegate history record wavegate-results --history history.db"
    )]
    Record {
        #[command(flatten)]
        results: ResultFolders,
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
            Self::Record { results, history, commit } => {
                // Only to notice tests that have gone. `record` deals with a file that is amiss.
                let ledger = results
                    .ledger(|found| history::load_for(&history, found).unwrap_or_default())?;
                record(&history, &ledger, commit.as_deref()).map(drop)
            }
            Self::Show { history, top, format } => {
                let history = history::load(&history)?;
                let rankings = Rankings::of(&history, top);
                match format {
                    Format::Json => terminal::print_object(rankings),
                    Format::Text => terminal::print(&describe(&rankings)),
                }
            }
        }
    }
}

/// Returns how many shards were new to it.
pub fn record(path: &Path, ledger: &Ledger, commit: Option<&str>) -> Result<usize> {
    let Recorded { shards, tests, dropped, set_aside } = history::record(path, ledger, commit)?;
    if let Some(aside) = set_aside {
        let aside = aside.display();
        terminal::warn(format!("the history was damaged; it is now {aside}, and a new one begins"));
    }
    if dropped > 0 {
        terminal::warn(format!(
            "history holds at most {} tests, so it dropped the {dropped} that ran longest ago",
            history::MOST_TESTS
        ));
    }
    if shards == 0 {
        terminal::say("these results are already in the history, or those of a later run are");
    } else {
        terminal::say(&format!(
            "recorded {} of {}",
            counted(tests, "test"),
            counted(shards, "shard")
        ));
    }
    Ok(shards)
}

fn describe(rankings: &Rankings) -> String {
    let duration = |test: &Ranked| seconds(test.duration_s.unwrap_or_default());
    let flakes = |test: &Ranked| format!("{} of {}", test.flakes, counted(test.runs, "run"));
    let failing = |test: &Ranked| {
        let runs = counted(test.failing_runs as usize, "run");
        match test.failing_since {
            Some(commit) => format!("{runs}, since {commit:.7}"),
            None => runs,
        }
    };
    let tables = [
        table("slowest", &rankings.slowest, "duration", duration),
        table("flakiest", &rankings.flakiest, "flaky", flakes),
        table("longest broken", &rankings.longest_broken, "failing", failing),
    ];
    tables.join("\n")
}

fn table(title: &str, tests: &[Ranked], column: &str, figure: fn(&Ranked) -> String) -> String {
    if tests.is_empty() {
        return format!("{title}: none\n");
    }
    let row =
        |test: &Ranked| vec![test.name.into(), test.suite.into(), test.runner.into(), figure(test)];
    text::table(&[title, "suite", "runner", column], 3, tests.iter().map(row)) + "\n"
}
