//! `run --failed`: from earlier results to a selection.

use std::path::Path;

use super::terminal;
use crate::error::{Error, Result};
use crate::journal::Results;
use crate::ledger::{Ledger, to_run_again};
use crate::model::{portable, some_of};
use crate::plan::Options;
use crate::project::Project;

const MOST_NAMED: usize = 8;

/// Narrows `options` to what went wrong in the results in `folder`. Those of `runner` count, or all
/// if the results know no such runner.
pub fn narrow(options: Options, folder: &Path, runner: &str, project: &Project) -> Result<Options> {
    let results = &Results::find(&[folder.to_owned()], None, None)?;
    let folder = portable(folder);
    let plan = results.plan.as_ref().map_err(|why| {
        Error::input(why).help("give --failed a run's results, or the folder of its artifacts")
    })?;
    let ledger = Ledger::of_results(results);

    let is_known = plan.runners().any(|planned| planned.runner().name == runner);
    if !is_known {
        terminal::say(&format!("{folder} has no runner {runner}, so those of every runner count"));
    }
    let rerun = to_run_again(&ledger, plan, is_known.then_some(runner));
    if rerun.is_empty() && !options.allow_empty {
        let elsewhere =
            ledger.rows.iter().filter(|row| row.status.is_failure() && row.excused.is_none());
        let mut elsewhere = Vec::from_iter(elsewhere.map(|row| &*row.runner));
        elsewhere.dedup();
        let help = if elsewhere.is_empty() {
            "run without --failed, or pass --allow-empty".to_owned()
        } else {
            format!("tests failed on {}; choose with --runner", some_of(&elsewhere, MOST_NAMED))
        };
        let message = format!("in {folder}, no test failed or was left unrun on {runner}");
        return Err(Error::input(message).help(help));
    }
    let suites = Vec::from_iter(project.config.suites.iter().map(|suite| &*suite.name));
    let with_failures = rerun.suites();
    if let Some(unknown) = with_failures.iter().find(|suite| !suites.contains(suite)) {
        return Err(Error::input(format!(
            "{folder} is of a suite {unknown}, which the config lacks"
        ))
        .help("check out the commit that was tested, or pass its config with --config"));
    }

    if let Some(suite) =
        options.suites_not_for_its_runners(project).find(|name| with_failures.contains(name))
    {
        let message =
            format!("suite {suite} has failures in {folder}, and does not run on {runner}");
        return Err(Error::input(message).help("choose the other suites with --suite"));
    }

    let mut selection = options.selection;
    // A tier can change what tests there are, and what they do.
    let earlier_tier = plan.suites().find_map(|suite| suite.rules.asked.selection.tier.clone());
    selection.tier = selection.tier.or(earlier_tier);
    let seed = Some(ledger.seed_of_a_failure(plan, |row| !is_known || row.runner == runner));
    let shards = options.shards.or(Some(1));
    Ok(Options { selection, rerun: Some(rerun), seed, shards, ..options })
}
