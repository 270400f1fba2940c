//! `--changed`, and the action's `changed: true`.

use super::terminal;
use crate::error::{Error, Result};
use crate::github::{Context, base_of_checkout};
use crate::model::Trigger;
use crate::project::Project;
use crate::repository::Repository;
use crate::select::Impact;

pub fn since(revision: &str, project: &Project) -> Result<Impact> {
    let changes = Repository::around(project).and_then(|own| own.changes_in_work_tree(revision));
    let changes = changes.map_err(|why| {
        Error::input(format!("cannot compare with `{revision}`: {why}"))
            .help("name a branch or commit that git can find or fetch, such as origin/main")
    })?;
    Ok(Impact::of(&changes, &project.config))
}

/// `None` for an event under which everything runs.
pub fn of_event(context: &Context, project: &Project) -> Option<Impact> {
    if !context.tests_a_proposal() {
        return None;
    }
    let config = &project.config;
    // A check belongs to a commit, and nothing runs again when its pull request is retargeted.
    if context.text("/pull_request/base/ref").is_some() && !context.is_based_on_default_branch() {
        return Some(Impact::everything(config, &Trigger::OtherBase));
    }
    let changes = Repository::around(project)
        .and_then(|own| own.changes_in_commit(&base_of_checkout(context, &own.root)?));
    let mut impact = match changes {
        Ok(changes) => Impact::of(&changes, config),
        Err(why) => {
            terminal::warn(format!("every suite runs, as the base was not found: {why}"));
            Impact::everything(config, &Trigger::NoBase { why })
        }
    };
    for label in context.labels() {
        if let Err(why) = impact.add_label(label) {
            terminal::warn(why);
        }
    }
    Some(impact)
}
