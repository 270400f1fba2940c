use std::path::PathBuf;

use super::source::SourceFlags;
use super::terminal;
use crate::device::local_platform;
use crate::error::{Error, Result};
use crate::model::counted;
use crate::project::{Creation, Starter};

/// Write a config and a workflow for a tree. Nothing is overwritten
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate init")]
pub struct Args {
    /// The tree, best with its tests built
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Args {
    pub fn execute(self) -> Result<()> {
        std::env::set_current_dir(&self.dir).map_err(|cause| Error::reading(&self.dir, cause))?;
        let Starter { suites, files } = Starter::survey(&local_platform())?;
        if suites.is_empty() {
            terminal::warn("found no tests; build them first, or edit the config");
        } else {
            terminal::say(&format!(
                "found {}: {}",
                counted(suites.len(), "suite"),
                suites.join(", ")
            ));
        }
        for file in &files {
            let path = file.path.display();
            match file.create()? {
                Creation::Written => terminal::say(&format!("wrote {path}")),
                Creation::LeftAlone => {
                    terminal::warn(format!("{path} exists, and is left as it is"))
                }
            }
        }
        if let Err(error) = SourceFlags::default().project() {
            terminal::warn(error);
        }
        terminal::say(
            "next: `wavegate plan`, then `wavegate run`; in the workflow, fill in OWNER and your build",
        );
        Ok(())
    }
}
