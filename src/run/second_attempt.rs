//! Whether a shard's earlier results can be mended, so that only what they lack runs again.

use std::path::Path;

use indexmap::IndexSet;

use super::folder::Folder;
use crate::error::Result;
use crate::journal::attempts::Tried;
use crate::journal::{self, Header, Journal, PLAN_FILE, Reader, Results, TroubleKind};
use crate::model::{Cards, Cause, Device, FlakyPolicy, holds_an_address, some_of};
use crate::plan::{JobPlan, Plan};

const MOST_NAMED: usize = 5;

/// Puts the shard's latest results from `results` into `folder`, or says why it must run whole.
pub fn take_over(
    results: &Path,
    plan: &Plan,
    job: &JobPlan,
    now: &Header,
    devices: &[Device],
    folder: &Folder,
) -> Result<Result<(), String>> {
    let Some(earlier) = latest(results, plan, now)? else {
        return Ok(Err("it has no earlier results of this plan".to_owned()));
    };
    if let Some(why) = obstacle(&earlier, plan, job, now, &Cards::of(devices)) {
        return Ok(Err(why + &failures_in(&earlier)));
    }
    folder.copy_from(&earlier.folder)?;
    Ok(Ok(()))
}

/// Its results are about to be replaced, and these must not go without trace.
fn failures_in(earlier: &Journal) -> String {
    let attempts = earlier.facts.attempts.iter();
    let failed = attempts.filter(|attempt| attempt.outcome.is_failure());
    let names = IndexSet::<String>::from_iter(failed.map(|attempt| attempt.key().title()));
    if names.is_empty() {
        String::new()
    } else {
        format!("; {} had failed", some_of(&names, MOST_NAMED))
    }
}

fn latest(results: &Path, plan: &Plan, now: &Header) -> Result<Option<Journal>> {
    let mut own = Vec::new();
    for path in Results::files(&[results.to_owned()], journal::FILE) {
        let is_own = |header: Header| header.plan == plan.id && header.id == now.id;
        // A plan that is made again has the same id. "Re-run all jobs" does that, and means all.
        let is_this_one = |stored: Plan| stored.created == plan.created;
        if Reader::header(&path)?.is_some_and(is_own)
            && journal::read_plan(&path.with_file_name(PLAN_FILE)).is_ok_and(is_this_one)
        {
            own.extend(Journal::read(&path)?);
        }
    }
    Ok(own.into_iter().max_by_key(|it| (it.header.attempt, it.header.time, it.length)))
}

fn obstacle(
    earlier: &Journal,
    plan: &Plan,
    job: &JobPlan,
    now: &Header,
    cards: &Cards,
) -> Option<String> {
    let accepts_no_retry = job.suites.iter().find(|suite| {
        let flaky = suite.settings_for(&job.runner, cards).flaky;
        matches!(flaky, Some(FlakyPolicy::Fail | FlakyPolicy::FailNew))
    });
    if let Some(suite) = accepts_no_retry {
        let name = &suite.name;
        return Some(format!("the `flaky` of suite {name} accepts no pass after a failure"));
    }
    // A machine that has lost its GPUs runs nothing, and must not cost the passes.
    let has_gpus = !cards.archs.is_empty();
    let why = if !plan.policy().failures_gate {
        "it is an audit"
    } else if earlier.header.format != now.format || earlier.damaged_line.is_some() {
        "its journal cannot be continued"
    } else if earlier.header.flags != now.flags {
        "it ran under other flags"
    } else if has_gpus && !earlier.facts.archs.is_empty() && earlier.facts.archs != cards.archs {
        "it ran on another architecture"
    } else if has_changing_names(earlier) {
        "some of its tests have other names each time"
    } else if has_lasting_trouble(earlier) {
        "something went wrong that no test's pass would make up for"
    } else {
        return None;
    };
    Some(why.to_owned())
}

fn has_changing_names(earlier: &Journal) -> bool {
    let listings = earlier.session.lists.values().flat_map(|list| &list.listings);
    let mut names = listings.flat_map(|listing| &listing.tests).map(|test| &*test.name);
    let mut details = earlier.facts.attempts.iter().filter_map(|attempt| attempt.detail.as_ref());
    names.any(holds_an_address) || details.any(|detail| detail.was_renamed)
}

fn has_lasting_trouble(earlier: &Journal) -> bool {
    let facts = &earlier.facts;
    let lasts = |kind: TroubleKind| kind.is_about_results() || kind == TroubleKind::Binary;
    let mut sicknesses = facts.recoveries.iter().chain(&facts.retirements);
    !facts.bad_exits.is_empty()
        || !facts.unreported.is_empty()
        || !facts.slowdowns.is_empty()
        || !facts.all_slow.is_empty()
        || earlier.troubles().any(|trouble| lasts(trouble.kind))
        || sicknesses.any(|sickness| sickness.is_at_fault)
        || facts.attempts.iter().any(|attempt| Tried::of(attempt).cause == Some(Cause::Exit))
}
