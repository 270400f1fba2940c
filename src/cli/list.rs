use serde_json::json;

use super::part::Part;
use super::selection::{self, Selectors};
use super::source::SourceFlags;
use super::terminal::{self, Format};
use crate::error::{Error, Result};
use crate::list::List;
use crate::model::History;
use crate::plan::Options;

/// Print the names selected for a runner, one to a line
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate list --runner amd_windows --level 2")]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    part: Part,
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    source: SourceFlags,
}

impl Args {
    pub async fn execute(self) -> Result<()> {
        let project = self.source.project()?;
        let options =
            Options { resharding: self.part.resharding(), ..self.selectors.options(&project)? };
        let plan = selection::plan(&project, options, &History::default())?;
        let [planned] = Vec::from_iter(plan.runners())[..] else {
            let names: Vec<_> = plan.runners().map(|planned| &*planned.runner().name).collect();
            return Err(Error::input("a list is of one runner")
                .help(format!("pass --runner with one of {}", names.join(", "))));
        };
        let jobs = self.part.jobs(&plan, planned)?;
        let list = List::of(&plan, &jobs, self.part.shard.map(|shard| shard.index)).await;
        list.unasked.iter().chain(&list.warnings).for_each(terminal::warn);
        match self.format {
            Format::Json => {
                terminal::print_object(
                    json!({ "runner": planned.runner().name, "tests": list.tests }),
                )?;
            }
            Format::Text => {
                let lines: String = list.tests.iter().map(|test| test.title() + "\n").collect();
                terminal::print(&lines)?;
            }
        }
        match list.gaps.first() {
            Some(gap) => Err(Error::input(gap.to_string())),
            None => Ok(()),
        }
    }
}
