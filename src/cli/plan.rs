use std::path::PathBuf;

use super::evidence::HistoryFile;
use super::selection::{self, Selectors};
use super::source::SourceFlags;
use super::terminal;
use crate::error::Result;
use crate::github::{Context, check_checkout, runner};
use crate::input::stored;
use crate::model::Os;
use crate::plan::{self, Plan};
use crate::report;

/// Show what would run on each runner, without running it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate plan --tier quick --out plan.json")]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also store the plan, for `run --plan`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    history: HistoryFile,
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    source: SourceFlags,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "text")]
    Table,
    Json,
    Matrix,
}

impl Args {
    pub fn execute(self) -> Result<()> {
        let project = self.source.project()?;
        check_checkout(&Context::from_env()?, &project.config.dir)?;
        let options = self.selectors.options(&project)?;
        let warnings = plan::exclusions_of_no_entry(&project, &options);
        let plan = selection::plan(&project, options, &self.history.load())?;
        warnings.iter().for_each(terminal::warn);
        if let Some(out) = &self.out {
            stored::write(out, &plan)?;
        }
        let matrix = plan::matrix(&plan);
        runner::set_outputs([
            ("matrix", matrix.to_string()),
            ("has-jobs", (!plan.shards.is_empty()).to_string()),
            ("runners", plan::runners_matrix(&plan).to_string()),
            ("has-windows", has_windows(&plan).to_string()),
        ])?;
        match self.format {
            Format::Table => terminal::print(&report::plan::render(&plan)),
            Format::Json => terminal::print_json(&plan),
            Format::Matrix => terminal::print_json(&matrix),
        }
    }
}

fn has_windows(plan: &Plan) -> bool {
    plan.jobs.iter().any(|job| job.runner.platform.os == Os::Windows && !job.suites.is_empty())
}
