use super::conclusion::{ReportFormat, conclude};
use super::evidence::{HistoryFile, ResultFolders};
use crate::error::Result;
use crate::model::Verdict;

/// Reconcile results with their plan, and print the verdict
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate report wavegate-results --format junit > junit.xml")]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
    #[command(flatten)]
    results: ResultFolders,
    #[command(flatten)]
    history: HistoryFile,
}

impl Args {
    pub fn execute(self) -> Result<Verdict> {
        conclude(&self.results.ledger(|results| self.history.load_for(results))?, self.format)
    }
}
