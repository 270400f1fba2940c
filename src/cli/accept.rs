use std::path::PathBuf;

use super::evidence::ResultFolders;
use super::source::SourceFlags;
use super::terminal;
use crate::accept::{Accepted, accept};
use crate::error::Result;
use crate::journal::Results;
use crate::model::counted;
use crate::report::{differences, text};

/// Make a run's results the expected ones
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate accept && git diff")]
pub struct Args {
    #[command(flatten)]
    results: ResultFolders,
    /// The config file [default: wavegate.yml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Args {
    pub fn execute(self) -> Result<()> {
        let project = SourceFlags { config: self.config, ..SourceFlags::default() }.project()?;
        // They may be of any run, even in Actions.
        let results = Results::find(&self.results.folders, self.results.plan.as_deref(), None)?;
        let Accepted { changes, written, left } = accept(&project, results)?;
        let mut parts = text::short_lists(&differences::lists(&changes));
        parts.extend(text::list("Not accepted", left.into_iter()));
        parts.push(match changes.len() {
            0 => "nothing to accept\n".to_owned(),
            count => {
                format!("accepted {}; commit {}\n", counted(count, "change"), written.join(", "))
            }
        });
        terminal::print(&parts.join("\n\n"))
    }
}
