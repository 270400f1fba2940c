//! The flags that say where results and history are.

use std::path::PathBuf;

use super::terminal;
use crate::error::{Error, Result};
use crate::github::Context;
use crate::history;
use crate::journal::Results;
use crate::ledger::{Evidence, Ledger, Scope, Workflow};
use crate::model::History;

pub const DEFAULT_RESULTS: &str = "wavegate-results";

#[derive(clap::Args)]
pub struct ResultFolders {
    /// Folders that hold results, at any depth
    #[arg(value_name = "DIR", default_value = DEFAULT_RESULTS)]
    pub folders: Vec<PathBuf>,
    /// The plan to judge by [default: the newest among the results]
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
}

impl ResultFolders {
    pub fn find(&self, context: &Context) -> Result<Results> {
        Results::find(&self.folders, self.plan.as_deref(), context.origin().as_ref())
    }

    /// `history` is asked for once the results are known.
    pub fn ledger(&self, history: impl FnOnce(&Results) -> History) -> Result<Ledger> {
        let context = Context::from_env()?;
        let results = &self.find(&context)?;
        let history = &history(results);
        let workflow = Workflow { base_branch: context.default_branch(), ..Workflow::default() };
        Ok(Ledger::new(&Evidence { results, history, scope: Scope::Plan, workflow }))
    }
}

#[derive(clap::Args)]
pub struct HistoryFile {
    /// Earlier runs' durations, failures and baselines
    #[arg(long = "history", value_name = "FILE")]
    history: Option<PathBuf>,
}

impl HistoryFile {
    pub fn load(&self) -> History {
        let Some(path) = &self.history else { return History::default() };
        history::load(path).unwrap_or_else(go_on_without)
    }

    /// Only as much as a ledger of `results` needs.
    pub fn load_for(&self, results: &Results) -> History {
        let Some(path) = &self.history else { return History::default() };
        history::load_for(path, results).unwrap_or_else(go_on_without)
    }
}

/// History only adds to a run, so a missing or damaged file is no error.
fn go_on_without(error: Error) -> History {
    terminal::warn(format!("going on without history: {error}"));
    History::default()
}
