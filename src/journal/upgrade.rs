//! What older formats left unsaid, spelt out as they are loaded. Nothing else knows of them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::event::{Ending, Probed, ProcessEnd};
use super::fold::Journal;
use crate::model::{Cards, Detail, Disposition, FORMAT, Listing, Outcome, Resolved};
use crate::plan::{JobPlan, Plan, SuitePlan};
use crate::resolve::Roster;

/// Whatever is not shaped as a plan is left for its reader to refuse.
pub fn plan(plan: &mut Value) {
    let Some(plan) = plan.as_object_mut() else { return };
    plan.insert("format".into(), FORMAT.into());
    if let Some(exact) = plan.remove("exact_config_dir") {
        plan.insert("config_dir".into(), exact);
    }
    let purpose = match plan.remove("audit") {
        None | Some(Value::Null) => json!("check"),
        Some(runs) => json!({ "audit": { "runs": runs } }),
    };
    plan.insert("purpose".into(), purpose);

    // A runner was its default job, with the named ones inside it.
    let Some(Value::Array(runners)) = plan.remove("runners") else { return };
    let mut jobs = Vec::new();
    for mut default in runners {
        let named = match default.as_object_mut().and_then(|job| job.remove("jobs")) {
            Some(Value::Array(named)) => named,
            _ => Vec::new(),
        };
        let (first, rest): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|job| job["first"] == true);
        jobs.extend(first.into_iter().chain([default]).chain(rest));
    }
    jobs.iter_mut().filter_map(Value::as_object_mut).for_each(keep_old_defaults);
    plan.insert("jobs".into(), jobs.into());
}

/// Results keep the verdict that their own release gave them.
fn keep_old_defaults(job: &mut Map<String, Value>) {
    job.insert("states_its_gpus".into(), true.into());
    job.entry("empty_tiers").or_insert(json!([]));
    for suite in job.get_mut("suites").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(settings) = suite.get_mut("settings").and_then(Value::as_object_mut) {
            settings.entry("flaky").or_insert("warn".into());
            settings.entry("max_absent").or_insert("10%".into());
        }
    }
}

pub fn journals(plan: &Plan, journals: &mut [Journal]) {
    let mut resolved = HashMap::new();
    for journal in journals {
        let is_old = journal.header.format < 3;
        if is_old {
            // A target was taken for the whole machine's if any of its GPUs had it.
            journal.cards.kinds.clear();
            // A skip beside a neighbour counted as it was.
            for attempt in &mut journal.facts.attempts {
                attempt.crowded &= attempt.outcome.is_failure();
            }
        }
        // A shard that was cut off while listing has no nodes either, and its report should name them.
        let lacks_nodes = is_old || journal.session.scheduled.is_none();
        if lacks_nodes && let Some(job) = plan.job_of(&journal.header.id) {
            for suite in &job.suites {
                add_nodes(plan, job, suite, journal, &mut resolved);
            }
        }
        if journal.header.format < 2 {
            from_format_1(journal);
        }
    }
}

/// All that a suite's list depends on. Shards mostly agree in it, and a list may have a million tests.
#[derive(PartialEq, Eq, Hash)]
struct Question {
    runner: String,
    listings: Vec<*const Listing>,
    cards: Cards,
    /// Only a tree's tests may be in several shards, and be another variant in each.
    shard: Option<u32>,
}

/// Those that the shard went by, and did not write down.
fn add_nodes(
    plan: &Plan,
    job: &JobPlan,
    suite: &SuitePlan,
    journal: &mut Journal,
    answers: &mut HashMap<Question, Vec<Arc<Resolved>>>,
) {
    let shard = journal.header.id.shard.index;
    let lists = Vec::from_iter(journal.session.lists_of(&suite.name).map(|(_, list)| list));
    let listings = Vec::from_iter(lists.iter().flat_map(|list| &list.listings).cloned());
    let roster = Roster::new(plan, job, suite, &listings);
    let question = Question {
        runner: job.runner.name.clone(),
        listings: listings.iter().map(Arc::as_ptr).collect(),
        cards: journal.cards.clone(),
        shard: suite.kind.has_trees().then_some(shard),
    };
    let answer = answers.entry(question).or_insert_with(|| {
        let each = lists.iter().map(|list| roster.resolve(&journal.cards, &list.listings, shard).0);
        each.map(Arc::new).collect()
    });
    let turned_off = roster.turned_off(&journal.cards, shard);
    for resolved in answer {
        journal.session.add_resolved(resolved.clone());
    }
    journal.session.turned_off.push(turned_off);
}

/// It has neither the ends of processes nor probes. Its own release believed in both.
fn from_format_1(journal: &mut Journal) {
    let facts = &mut journal.facts;
    let mut processes = BTreeSet::new();
    for attempt in &mut facts.attempts {
        processes.insert(attempt.process);
        // That is how it takes a pass back.
        if attempt.outcome == Outcome::NotRun && attempt.detail.is_none() {
            attempt.detail = Some(Detail::saying("its shard has no result for it").into());
        }
    }
    facts.ends.extend(processes.iter().map(|&process| ProcessEnd::plain(process, Ending::Well)));
    let ids = journal.session.devices.iter().map(|device| Some(device.id.clone()));
    for device in ids.chain([None]) {
        facts.probes.push(Probed { device, processes: Vec::from_iter(processes.clone()) });
    }

    // It knew no variants, so its count is not of nodes.
    let index = journal.header.id.shard.index;
    let nodes = journal.session.lists.values().flat_map(|list| list.nodes());
    let own = nodes.filter(|node| node.is_in_shard(index));
    let selected = own.filter(|node| matches!(node.resolution.disposition, Disposition::Runs(_)));
    let count = selected.count();
    if let Some(scheduled) = &mut journal.session.scheduled {
        *scheduled = count;
    }
}
