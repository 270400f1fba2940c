use std::path::{Path, PathBuf};

use super::source::SourceFlags;
use super::terminal;
use crate::device::local_platform;
use crate::error::{Error, Result};
use crate::git;
use crate::model::{Verdict, counted};
use crate::project::{Action, Creation, Freshness, Reusable, Starter};

/// Write a config and workflows for a tree. Only --update overwrites anything
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate init --action my-org/wavegate@v0.1.0")]
pub struct Args {
    /// The tree, best with its tests built
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Where the workflows find wavegate [default: where they do now]
    #[arg(long, value_name = "OWNER/REPO@REF")]
    action: Option<Action>,
    /// Only say whether the workflow files that wavegate owns are current, and exit 1 if not
    #[arg(long, conflicts_with = "update")]
    check: bool,
    /// Only write those files again
    #[arg(long)]
    update: bool,
}

impl Args {
    pub fn execute(self) -> Result<Verdict> {
        std::env::set_current_dir(&self.dir).map_err(|cause| Error::reading(&self.dir, cause))?;
        let action = self.action.unwrap_or_else(Action::in_use);
        let reusable = Reusable::all(&action)?;
        let mut verdict = Verdict::Passed;
        if self.check {
            verdict = check(&reusable);
        } else if self.update {
            update(&reusable, &action)?;
        } else {
            start(&reusable)?;
        }
        if action.is_placeholder() {
            terminal::warn(
                "the workflows do not yet say where wavegate is; \
                 run `wavegate init --update --action OWNER/wavegate@REF`",
            );
        }
        Ok(verdict)
    }
}

fn start(reusable: &[Reusable]) -> Result<()> {
    let Starter { suites, files } = Starter::survey(&local_platform())?;
    if suites.is_empty() {
        terminal::warn("found no tests; build them first, or edit the config");
    } else {
        terminal::say(&format!("found {}: {}", counted(suites.len(), "suite"), suites.join(", ")));
    }
    for file in files.iter().chain(reusable.iter().map(|each| &each.file)) {
        let path = file.path.display();
        match file.create()? {
            Creation::Written => terminal::say(&format!("wrote {path}")),
            Creation::LeftAlone => terminal::warn(format!("{path} exists, and is left as it is")),
        }
    }
    if git::text(Path::new("."), &["rev-parse", "--show-prefix"]).is_ok_and(|path| !path.is_empty())
    {
        terminal::warn(
            "GitHub reads workflows only at the top of a repository; \
             move .github there, and in gpu-tests.yml give the config's path as `config`",
        );
    }
    let left_alone = reusable.iter().filter(|each| each.freshness != Freshness::Missing);
    left_alone.filter_map(complaint).for_each(terminal::warn);
    if let Err(error) = SourceFlags::default().project() {
        terminal::warn(error);
    }
    terminal::say(
        "next: `wavegate plan`, then `wavegate run`; in gpu-tests.yml, fill in your build",
    );
    Ok(())
}

fn check(reusable: &[Reusable]) -> Verdict {
    let complaints = Vec::from_iter(reusable.iter().filter_map(complaint));
    if complaints.is_empty() {
        terminal::say("the workflows are current");
        return Verdict::Passed;
    }
    complaints.iter().for_each(terminal::warn);
    Verdict::Failed
}

fn update(reusable: &[Reusable], action: &Action) -> Result<()> {
    let taken = reusable.iter().find(|each| each.freshness == Freshness::Taken);
    if let Some(error) = taken.and_then(complaint) {
        return Err(error);
    }
    for each in reusable.iter().filter(|each| each.freshness != Freshness::Current) {
        each.overwrite()?;
        terminal::say(&format!("wrote {}", each.file.path.display()));
    }
    terminal::say(&format!("the workflows are current, and use {action}; --action changes that"));
    Ok(())
}

fn complaint(reusable: &Reusable) -> Option<Error> {
    const UPDATE: &str = "run `wavegate init --update`";
    let (state, help) = match reusable.freshness {
        Freshness::Current => return None,
        Freshness::Missing => ("is missing", UPDATE),
        Freshness::Outdated => ("differs from what this wavegate writes", UPDATE),
        Freshness::Taken => (
            "is a workflow that wavegate did not write",
            "give it another name, then run `wavegate init --update`",
        ),
    };
    Some(Error::input(format!("{} {state}", reusable.file.path.display())).help(help))
}
