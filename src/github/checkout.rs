//! How the checkout relates to the event: whether it holds the commit that the check will be posted
//! on, and what that is to be compared with.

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

/// The commit from which a pull request or merge group differs by all that merging it would bring.
pub fn base_of_checkout(context: &Context, root: &Path) -> Result<String, String> {
    // Not `base_sha`, which has the entries ahead in the queue. Those may be merged on this one's pass.
    if let Some(branch) = context.text("/merge_group/base_ref") {
        return git::merge_base(root, &git::fetch_commit(root, branch)?);
    }
    let Some(base) = context.text("/pull_request/base/sha") else {
        return Err("the event names no base".to_owned());
    };
    // The event's base can be older than the one that GitHub merged into.
    match &Checkout::around(root)?.parents[..] {
        [first, second] if Some(second) == context.commit.as_ref() => Ok(first.clone()),
        _ => git::merge_base(root, base),
    }
}

impl Checkout {
    fn around(folder: &Path) -> Result<Self, String> {
        let commit = git::text(folder, &["rev-parse", "HEAD"])?;
        Ok(Self { parents: git::parents(folder, &commit)?, commit })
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
