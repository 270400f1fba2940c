//! Whether the checkout holds the commit that the check will be posted on.

use std::path::Path;

use super::context::{Context, variable};
use crate::error::{Error, Result};
use crate::git;

/// Under these, `actions/checkout` takes the default branch unless it is told otherwise.
const EVENTS: [&str; 2] = ["pull_request_target", "workflow_run"];

/// The commit that is checked out.
struct Checkout {
    commit: String,
    parents: Vec<String>,
}

/// Refuses unless the checkout around `config_dir`, or else the workspace, is the head or a merge
/// of it.
pub fn check_checkout(context: &Context, config_dir: &Path) -> Result<()> {
    let Some(event) = variable("GITHUB_EVENT_NAME").filter(|event| EVENTS.contains(&&**event))
    else {
        return Ok(());
    };
    let Some(origin) = context.origin() else { return Ok(()) };
    let head = &origin.commit;
    let folders = [Path::new(".").join(config_dir), context.workspace.clone()];
    let checkouts: Vec<_> = folders.iter().map(|folder| Checkout::around(folder)).collect();
    if checkouts.iter().flatten().any(|checkout| checkout.tests(head)) {
        return Ok(());
    }
    let found = match &checkouts[0] {
        Ok(checkout) => format!("{:.7} is checked out", checkout.commit),
        Err(why) => format!("git cannot say what is checked out ({why})"),
    };
    Err(Error::input(format!("under `{event}` the check is for commit {head:.7}, and {found}")).help(
        format!("use the `pull_request` event, or give actions/checkout `ref: {head}` if you trust that code"),
    ))
}

impl Checkout {
    fn around(folder: &Path) -> Result<Self, String> {
        let commit = git::text(folder, &["rev-parse", "HEAD"])?;
        // Other commands hide the parents that a shallow clone lacks.
        let object = git::text(folder, &["cat-file", "commit", &commit])?;
        let headers = object.lines().take_while(|line| !line.is_empty());
        let parents = headers.filter_map(|line| line.strip_prefix("parent ")).map(str::to_owned);
        Ok(Self { commit, parents: parents.collect() })
    }

    fn tests(&self, head: &str) -> bool {
        if self.commit == head {
            return true;
        }
        let is_merge = self.parents.len() > 1 && self.parents.iter().any(|parent| parent == head);
        // The default branch may have moved on from the head, by merging something else into it.
        let is_default_branch = variable("GITHUB_SHA").as_ref() == Some(&self.commit);
        is_merge && !(is_default_branch && self.parents[0] == head)
    }
}
