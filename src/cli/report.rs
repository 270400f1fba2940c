use std::path::PathBuf;

use super::history::HistoryFile;
use super::terminal;
use crate::config::DEFAULT_NAME;
use crate::error::Result;
use crate::github::{Context, runner};
use crate::journal::Results;
use crate::ledger::{Ledger, Problem, Scope};
use crate::model::{History, Status, Verdict, portable};
use crate::plan::Plan;
use crate::report::markdown::Markdown;
use crate::report::{html, junit, text};

pub const DEFAULT_RESULTS: &str = "wavegate-results";

/// Reconcile results with their plan, and print the verdict
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate report wavegate-results --format junit > junit.xml")]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    evidence: Evidence,
    #[command(flatten)]
    history: HistoryFile,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Markdown,
    Json,
    Junit,
    Html,
}

/// Where the results are.
#[derive(clap::Args)]
pub struct Evidence {
    /// Folders that hold results, at any depth
    #[arg(value_name = "DIR", default_value = DEFAULT_RESULTS)]
    pub folders: Vec<PathBuf>,
    /// The plan to judge by [default: the newest among the results]
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
}

impl Args {
    pub fn execute(self) -> Result<Verdict> {
        let ledger =
            self.evidence.ledger(&Context::from_env()?, &self.history.load(), DEFAULT_NAME)?;
        conclude(&ledger, self.format)
    }
}

impl Evidence {
    /// `name` is what the ledger is called if there is no plan to say.
    pub fn ledger(&self, context: &Context, history: &History, name: &str) -> Result<Ledger> {
        let plan = self.plan.as_deref().map(Plan::read).transpose()?;
        let results = Results::find(&self.folders, plan, context.origin().as_ref())?;
        let mut ledger = match &results.plan {
            Some(plan) => Ledger::new(plan, &results.journals, history, Scope::Plan),
            None if context.origin().is_some() => Ledger::without_plan(
                name,
                "the plan of this run is missing: its job failed or never ran",
            ),
            None => {
                let folders: Vec<_> = self.folders.iter().map(|folder| portable(folder)).collect();
                Ledger::without_plan(
                    name,
                    &format!("there are no results in {}", folders.join(", ")),
                )
            }
        };
        results.planned_apart.iter().for_each(|it| ledger.add_problem(Problem::planned_apart(it)));
        ledger.notes.extend(results.ignored.iter().map(|what| format!("ignored {what}")));
        Ok(ledger)
    }
}

/// Prints a ledger, tells Actions of it, and returns its verdict.
pub fn conclude(ledger: &Ledger, format: Format) -> Result<Verdict> {
    set_outputs(ledger)?;
    match format {
        Format::Text => terminal::print(&text::render(ledger)),
        Format::Markdown => terminal::print(
            &Markdown { ledger, review: None, links: &() }.render(runner::SUMMARY_LIMIT),
        ),
        Format::Json => terminal::print_json(ledger),
        Format::Junit => terminal::print_verbatim(&junit::render(ledger)?),
        Format::Html => terminal::print_verbatim(&html::render(ledger)),
    }?;
    Ok(ledger.verdict)
}

fn set_outputs(ledger: &Ledger) -> Result<()> {
    let counts = Status::ALL.map(|status| (status.word(), ledger.counts.get(status).to_string()));
    runner::set_outputs([("verdict", ledger.verdict.to_string())].into_iter().chain(counts))
}
