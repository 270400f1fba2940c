//! The nodes that shards of formats 1 and 2 went by, and did not write down.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::events::Ways;
use super::is_old;
use super::repeats::Repeats;
use crate::journal::{Ending, Event, Journal, Probed, ProcessEnd};
use crate::model::{Cards, Detail, Disposition, Listed, Listing, Outcome, Resolved};
use crate::plan::{JobPlan, Plan, SuitePlan};
use crate::resolve::Roster;

pub fn journals(plan: &Plan, journals: &mut [Journal], ways: &Ways) {
    let mut resolved = HashMap::new();
    for journal in journals {
        let is_old = is_old(journal.header.format);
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
                add_nodes(plan, job, suite, journal, ways, &mut resolved);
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
    /// Only tests with ties of their own may be in several shards, and be another variant in each.
    shard: Option<u32>,
}

fn add_nodes(
    plan: &Plan,
    job: &JobPlan,
    suite: &SuitePlan,
    journal: &mut Journal,
    ways: &Ways,
    answers: &mut HashMap<Question, Vec<Arc<Resolved>>>,
) {
    let shard = journal.header.id.shard.index;
    let lists = Vec::from_iter(journal.session.lists_of(&suite.name).map(|(_, list)| list));
    let listings = Vec::from_iter(lists.iter().flat_map(|list| &list.listings).cloned());
    let roster = Roster::new(plan, job, suite, &listings);
    let has_ties = |test: &Listed| test.declared().is_some_and(|own| !own.ties.is_empty());
    let question = Question {
        runner: job.runner.name.clone(),
        listings: listings.iter().map(Arc::as_ptr).collect(),
        cards: journal.cards.clone(),
        shard: listings.iter().flat_map(|listing| &listing.tests).any(has_ties).then_some(shard),
    };
    let answer = answers.entry(question).or_insert_with(|| {
        let repeats = Repeats { roster: &roster, cards: &journal.cards, ways, own_shard: shard };
        let mut each = Vec::new();
        for list in &lists {
            let (mut resolved, _) = roster.resolve(&journal.cards, &list.listings, shard);
            repeats.mark(&list.listings, &mut resolved);
            each.push(Arc::new(resolved));
        }
        each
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
        // A bare `not-run` cancelled an earlier pass.
        if attempt.outcome == Outcome::NotRun && attempt.detail.is_none() {
            attempt.detail = Some(Detail::saying("its shard has no result for it").into());
        }
    }
    for &process in &processes {
        let end = ProcessEnd { process, devices: Vec::new(), ending: Ending::Well };
        journal.processes.learn(&Event::Ended(end));
    }
    let ids = journal.session.devices.iter().map(|device| Some(device.id.clone()));
    for device in ids.chain([None]) {
        let probe = Probed { device, processes: Vec::from_iter(processes.clone()) };
        journal.processes.learn(&Event::Probed(probe));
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
