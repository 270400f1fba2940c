use std::path::{Path, PathBuf};

use super::evidence::DEFAULT_RESULTS;
use super::terminal::{self, Format};
use crate::compare::{self, Side};
use crate::error::{Error, Result};
use crate::journal::Results;
use crate::ledger::{Difference, Ledger};
use crate::model::Verdict;
use crate::report::{differences, text};

/// Show what changed between two runs, or two runners of one. Exits 1 if anything is worse
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate compare old-driver new-driver")]
pub struct Args {
    /// A folder of results, or a runner
    #[arg(value_name = "A")]
    from: String,
    /// Another of the same sort
    #[arg(value_name = "B")]
    to: String,
    /// The results that hold the two runners [default: wavegate-results]
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn execute(self) -> Result<Verdict> {
        let [from, to] = [&self.from, &self.to].map(Path::new);
        let changes = if self.results.is_none() && (from.is_dir() || to.is_dir()) {
            let (from, to) = (&ledger_of(from)?, &ledger_of(to)?);
            compare::changes(Side { ledger: from, runner: None }, Side { ledger: to, runner: None })
        } else {
            let ledger = ledger_of(self.results.as_deref().unwrap_or(DEFAULT_RESULTS.as_ref()))?;
            compare::changes(runner_of(&ledger, &self.from)?, runner_of(&ledger, &self.to)?)
        };
        match self.format {
            Format::Json => terminal::print_object(serde_json::json!({ "changes": changes }))?,
            Format::Text => terminal::print(&describe(&changes))?,
        }
        Ok(if changes.iter().any(compare::is_worse) { Verdict::Failed } else { Verdict::Passed })
    }
}

fn ledger_of(folder: &Path) -> Result<Ledger> {
    let results = &Results::find(&[folder.to_owned()], None, None)?;
    if let Err(why) = &results.plan {
        return Err(Error::input(why).help("give two folders of results, or two runners"));
    }
    let ledger = Ledger::of_results(results);
    if ledger.rows.iter().all(|row| row.attempts.is_empty()) {
        return Err(Error::infrastructure(format!("no test ran in {}", folder.display())));
    }
    let mut problems = ledger.problems.iter();
    if let Some(problem) = problems.find(|it| it.kind.verdict() == Verdict::Incomplete) {
        terminal::warn(format!("{} is incomplete: {}", folder.display(), problem.message));
    }
    Ok(ledger)
}

fn runner_of<'a>(ledger: &'a Ledger, name: &'a str) -> Result<Side<'a>> {
    let runners = ledger.shards.iter().map(|shard| &*shard.id.runner);
    if !runners.clone().any(|runner| runner == name) {
        return Err(Error::unknown("folder or runner", name, runners));
    }
    Ok(Side { ledger, runner: Some(name) })
}

fn describe(changes: &[Difference]) -> String {
    let mut parts = Vec::from_iter(differences::lists(changes).iter().filter_map(text::sentences));
    let counts = differences::counts(changes.iter()).join(", ");
    parts.push(if changes.is_empty() { "no change".to_owned() } else { counts });
    parts.join("\n\n") + "\n"
}
