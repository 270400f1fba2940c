use serde_json::json;

use super::selection::Selectors;
use super::source::SourceFlags;
use super::terminal::{self, Format};
use crate::error::{Error, Result};
use crate::github::in_actions;
use crate::list::List;
use crate::model::{History, Shard};

/// Print the names selected for a runner, one to a line
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate list --runner amd_windows --level 2")]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Only this shard, such as 1/4
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    source: SourceFlags,
}

impl Args {
    pub async fn execute(mut self) -> Result<()> {
        self.selectors.shards = self.shard.map(|shard| shard.count).or(self.selectors.shards);
        let plan = self.selectors.plan(&self.source.project()?, &History::default())?;
        let [planned] = &plan.runners[..] else {
            let names: Vec<_> = plan.runners.iter().map(|planned| &*planned.runner.name).collect();
            return Err(Error::input("a list is of one runner")
                .help(format!("pass --runner with one of {}", names.join(", "))));
        };
        let list = List::of(&plan, planned, self.shard.map(|shard| shard.index)).await;
        list.unasked.iter().for_each(terminal::warn);
        match self.format {
            Format::Json => {
                terminal::print_object(
                    json!({ "runner": planned.runner.name, "tests": list.tests }),
                )?;
            }
            Format::Text => {
                let lines: String = list.tests.iter().map(|test| test.title() + "\n").collect();
                if in_actions() {
                    terminal::print(&lines)?
                } else {
                    terminal::print_verbatim(&lines)?
                }
            }
        }
        match list.gaps.first() {
            Some(gap) => Err(Error::input(gap.to_string())),
            None => Ok(()),
        }
    }
}
