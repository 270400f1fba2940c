//! What a shard's results say about its GPUs. None of it weighs in the verdict.

use std::collections::{BTreeMap, BTreeSet};

use super::shard::ShardEvidence;
use crate::journal::attempts::Tried;
use crate::journal::{Journal, Sickness};
use crate::model::{Outcome, TestKey, portable};

/// Failures keep to a device if it has at least this many of them, and this share.
const LEAST_FAILURES: usize = 2;
const LEAST_SHARE: f64 = 0.8;

/// `journals` are those of the whole run.
pub fn notes(shard: &ShardEvidence, journals: &[Journal]) -> Vec<String> {
    let Some(journal) = shard.journal else { return Vec::new() };
    let mut notes = Vec::new();
    for retired in &journal.facts.retirements {
        let mut note = format!("{} was retired: {}", retired.device, story(retired, journal));
        if retired.is_at_fault {
            note += "; that test has brought down two GPUs, so its failure stands";
        }
        notes.push(note);
    }
    for recovered in &journal.facts.recoveries {
        notes.push(format!(
            "{} was sick and recovered: {}",
            recovered.device,
            story(recovered, journal)
        ));
    }
    notes.extend(failures_keep_to_one(shard, journals));
    notes.iter().map(|note| format!("{}: {note}", shard.plan.id)).collect()
}

fn story(sickness: &Sickness, journal: &Journal) -> String {
    let mut story = sickness.reason.clone();
    if let Some(test) = &sickness.after {
        story += &format!(", after {}", test.borrowed().title());
    }
    if let Some(log) = &sickness.log {
        story += &format!(" ({})", portable(&journal.folder.join(log)));
    }
    story
}

fn failures_keep_to_one(shard: &ShardEvidence, journals: &[Journal]) -> Option<String> {
    let mut failed_only_on = BTreeMap::<&str, BTreeSet<TestKey<&str>>>::new();
    let mut passed_on = BTreeSet::new();
    for attempts in shard.evidence.by_test() {
        let mut failed_on = BTreeSet::new();
        for attempt in attempts {
            match Tried::of(attempt).outcome {
                Outcome::Passed => passed_on.extend(attempt.devices.iter().map(String::as_str)),
                outcome if outcome.is_failure() => failed_on.extend(&*attempt.devices),
                _ => {}
            }
        }
        // A test that failed on two devices says nothing against either, and nor does one whose
        // failure was taken as it was.
        let is_confirmed = attempts.iter().any(|attempt| attempt.alone && !attempt.crowded);
        if is_confirmed && let [device] = Vec::from_iter(failed_on)[..] {
            failed_only_on.entry(device).or_default().insert(attempts[0].key());
        }
    }
    let total: usize = failed_only_on.values().map(BTreeSet::len).sum();
    let (device, tests) = failed_only_on.into_iter().max_by_key(|(_, tests)| tests.len())?;
    let count = tests.len();
    let others_work = passed_on.iter().any(|&other| other != device);
    if count < LEAST_FAILURES || (count as f64) < LEAST_SHARE * total as f64 || !others_work {
        return None;
    }
    // Then the change is the likelier cause.
    let others = journals.iter().filter(|other| other.header.id.runner != shard.plan.id.runner);
    let mut elsewhere = others.flat_map(|other| &other.facts.attempts);
    if elsewhere.any(|attempt| attempt.outcome.is_failure() && tests.contains(&attempt.key())) {
        return None;
    }
    Some(format!(
        "{count} of the {total} tests that failed on just one GPU did so on GPU {device}, \
         while others passed their tests; that device may be faulty"
    ))
}
