//! `--changed`, and the action's `changed: true`.

use super::terminal;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::github::{Context, base_of_checkout};
use crate::repository::Repository;
use crate::select::Impact;

pub fn since(revision: &str, config: &Config) -> Result<Impact> {
    let changes = Repository::around(config).and_then(|own| own.changes_in_work_tree(revision));
    let changes = changes.map_err(|why| {
        Error::input(format!("cannot compare with `{revision}`: {why}"))
            .help("name a branch or commit that git can find or fetch, such as origin/main")
    })?;
    Ok(Impact::of(&changes, config))
}

/// `None` for an event under which everything runs.
pub fn of_event(context: &Context, config: &Config) -> Option<Impact> {
    if !context.tests_a_proposal() {
        return None;
    }
    let changes = Repository::around(config)
        .and_then(|own| own.changes_in_commit(&base_of_checkout(context, &own.root)?));
    let mut impact = match changes {
        Ok(changes) => Impact::of(&changes, config),
        Err(why) => {
            terminal::warn(format!("every suite runs, as the base was not found: {why}"));
            Impact::unknown(why, config)
        }
    };
    for label in context.labels() {
        if let Err(why) = impact.add_label(label) {
            terminal::warn(why);
        }
    }
    Some(impact)
}
