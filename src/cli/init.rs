use std::path::{Path, PathBuf};

use super::source::SourceFlags;
use super::terminal;
use crate::config::{Config, Suite};
use crate::device::local_platform;
use crate::error::{Error, Result};
use crate::model::{History, Verdict, counted, portable};
use crate::plan::{self, Options};
use crate::project::{
    Action, Creation, Freshness, Project, Reusable, Starter, Survey, default_config,
};
use crate::select::most_fit_for_tiers;
use crate::{git, inventory};

/// Write a config and workflows for a tree. Only --update overwrites anything
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate init --action my-org/wavegate@v0.2.0")]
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
    pub async fn execute(self) -> Result<Verdict> {
        std::env::set_current_dir(&self.dir).map_err(|cause| Error::reading(&self.dir, cause))?;
        let action = self.action.unwrap_or_else(Action::in_use);
        let reusable = Reusable::all(&action)?;
        let mut complaints = Vec::new();
        let mut next = None;
        if self.check {
            complaints.extend(reusable.iter().filter_map(complaint));
        } else if self.update {
            update(&reusable, &action)?;
        } else {
            next = Some(start(&reusable).await?);
        }
        complaints.extend(why_github_would_refuse(&action));
        complaints.iter().for_each(terminal::warn);
        if self.check && !complaints.is_empty() {
            return Ok(Verdict::Failed);
        }
        if self.check {
            terminal::say("the workflows are current");
        }
        if let Some(next) = next {
            terminal::say(&format!("next: {}", from_where_it_was_typed(next, &self.dir)));
        }
        Ok(Verdict::Passed)
    }
}

/// Returns the command to type next.
async fn start(reusable: &[Reusable]) -> Result<&'static str> {
    let survey = Survey::of_tree(Path::new("."))?;
    tell_of(&survey);
    let starter = Starter::new(&survey, &tiers_from_tags(&survey).await?, &local_platform());
    for file in starter.files.iter().chain(reusable.iter().map(|each| &each.file)) {
        let path = file.path.display();
        match file.create()? {
            Creation::Written => terminal::say(&format!("wrote {path}")),
            Creation::LeftAlone => terminal::warn(format!("{path} exists, and is left as it is")),
        }
    }
    warn_if_github_will_not_see(&starter);
    let left_alone = reusable.iter().filter(|each| each.freshness != Freshness::Missing);
    left_alone.filter_map(complaint).for_each(terminal::warn);
    if let Err(error) = SourceFlags::default().project() {
        terminal::warn(error);
    }
    terminal::say("before you push, check that `build` in gpu-tests.yml builds your tests");
    let can_run_here = !survey.suites.is_empty() && !starter.has_several_runners;
    Ok(if can_run_here { "wavegate run" } else { "wavegate plan" })
}

fn warn_if_github_will_not_see(starter: &Starter) {
    let here = Path::new(".");
    if git::text(here, &["rev-parse", "--show-prefix"]).is_ok_and(|path| !path.is_empty()) {
        terminal::warn(
            "GitHub reads workflows only at the top of a repository; \
             move .github there, and in gpu-tests.yml give the config's path as `config`",
        );
    }
    for path in starter.files.iter().map(|file| portable(&file.path)) {
        if git::text(here, &["check-ignore", "--quiet", &path]).is_ok() {
            terminal::warn(format!(
                "git ignores {path}; add what init wrote with `git add --force`"
            ));
        }
    }
}

fn tell_of(survey: &Survey) {
    let names = Vec::from_iter(survey.suites.iter().map(|suite| &*suite.name));
    if names.is_empty() {
        terminal::warn(
            "found no tests; build them first, or edit the config. \
             --verbose tells why each file was passed over",
        );
    } else {
        terminal::say(&format!("found {}: {}", counted(names.len(), "suite"), names.join(", ")));
    }
    for tree in &survey.unused_trees {
        terminal::warn(format!(
            "the suites follow the manifests, so they lack any other CTest entries of {tree}, and \
             all its properties; for those, add a suite of `kind: ctest` with `binaries: {tree}`"
        ));
    }
    for file in &survey.unpaired {
        terminal::warn(format!(
            "{} is left out, as no binary has its library's name; \
             add it to the `manifests` of the suite that it is for",
            portable(file)
        ));
    }
}

/// Only a listing can tell a suite's tags.
async fn tiers_from_tags(survey: &Survey) -> Result<Vec<String>> {
    let Some((suite, could_be_a_tier)) =
        survey.suites.iter().find_map(|suite| Some((suite, suite.kind.could_be_a_tier?)))
    else {
        return Ok(Vec::new());
    };
    let alone = Suite::new(&suite.name, suite.kind, suite.base.clone());
    let project = Project::load(Config::of(vec![alone]))?;
    let plan = plan::draft(&project, &Options::default(), &History::default());
    let mut listings = Vec::new();
    for holdings in inventory::look(&plan, plan.jobs.iter().take(1), |_| true).await {
        match holdings.listings {
            Ok(found) => listings.extend(found),
            Err(why) => terminal::warn(format!("no tiers are written, because {why}")),
        }
    }
    let tags = listings.iter().flat_map(|listing| &listing.tests).flat_map(|test| &test.tags);
    Ok(most_fit_for_tiers(tags.filter(|tag| could_be_a_tier(tag))))
}

fn from_where_it_was_typed(command: &str, dir: &Path) -> String {
    if dir == Path::new(".") {
        return command.to_owned();
    }
    let config = portable(&dir.join(default_config()));
    format!("{command} --config {}", shlex::try_quote(&config).unwrap_or_default())
}

fn why_github_would_refuse(action: &Action) -> Vec<Error> {
    const NAME_IT: &str = "run `wavegate init --update --action OWNER/wavegate@REF`";
    let mut errors = Vec::from_iter(action.flaw().map(|flaw| Error::input(flaw).help(NAME_IT)));
    for caller in Reusable::callers_without_packages() {
        let message = format!("GitHub will not start {}", portable(&caller));
        errors.push(Error::input(message).help("add `packages: read` to its permissions"));
    }
    errors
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
