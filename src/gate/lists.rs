//! Whether a suite's list of tests is the same on every shard, and has every planned entry.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Discrepancy, Finding, Job, Suite};
use crate::journal::Session;
use crate::model::{NodeList, Settings, entry_names};

/// Of the groups that may not be absent.
pub struct Absences<'a> {
    /// Those of which no binary has any test, with the number of their entries.
    pub missing_groups: BTreeMap<&'a str, usize>,
    pub absent: usize,
    pub selected: usize,
    /// Whether that is more than `max-absent` allows.
    pub is_over_the_limit: bool,
}

/// `find` is also given the position of the shard, where a finding is about one.
pub(super) fn check<'a>(
    job: &'a Job<'a>,
    suite: &'a Suite<'a>,
    find: &mut impl FnMut(Option<usize>, Finding<'a>),
) {
    // A shard that could not list everything is red for that already, and is not compared.
    let mut complete = Vec::new();
    for (position, shard) in job.shards.iter().enumerate() {
        if let Some(journal) = shard.journal
            && shard.listed_all(suite.name)
        {
            complete.push((position, &journal.session));
        }
    }
    let mut differing = BTreeSet::new();
    for &(position, session) in &complete {
        differing.extend(differing_binaries(suite, complete[0].1, session));
        if suite.discovers && session.lists_of(suite.name).next().is_none() {
            let nothing = Discrepancy::NothingListed { suite: suite.name };
            find(Some(position), Finding::Discrepancy(nothing));
        }
    }
    for binary in differing {
        find(None, Finding::ListsDiffer { binary });
    }

    let found = found_entries(job, suite);
    let mut absent = Vec::new();
    for (position, shard) in job.shards.iter().enumerate() {
        let is_own = |name: &&str| suite.entries[name].shard == Some(shard.id.shard.index);
        for entry in suite.entries.keys().copied().filter(is_own) {
            if found.contains(entry) {
                continue;
            }
            let session = shard.journal.map(|journal| &journal.session);
            if let Some(reason) = session.and_then(|session| session.turned_off(suite.name, entry))
            {
                find(Some(position), Finding::TurnedOff { entry, reason });
                continue;
            }
            if complete.is_empty() {
                find(Some(position), Finding::NotListed { entry });
            } else {
                find(Some(position), Finding::Absent { entry });
                absent.push(entry);
            }
        }
    }
    if let Some(&(position, _)) = complete.first()
        && job.is_whole
        && job.policy.judges_suites
    {
        let absences = absences(suite, &suite.settings[position], &absent, &found);
        if absences.is_over_the_limit || !absences.missing_groups.is_empty() {
            find(None, Finding::TooManyAbsent(absences));
        }
    }
}

/// Those for which two shards differ in their tests, or in which shard answers for one.
fn differing_binaries<'a>(suite: &Suite, one: &'a Session, other: &'a Session) -> Vec<&'a str> {
    let ones = BTreeMap::from_iter(one.lists_of(suite.name));
    let others = BTreeMap::from_iter(other.lists_of(suite.name));
    let agree = |binary: &&str| match (ones.get(binary), others.get(binary)) {
        (Some(a), Some(b)) => a.is_identical_to(b) || division(suite, a) == division(suite, b),
        _ => false,
    };
    ones.keys().chain(others.keys()).copied().filter(|binary| !agree(binary)).collect()
}

/// What must be the same on every shard, or a test could fall between them.
#[derive(PartialEq, Eq, Hash)]
struct Assignment<'a> {
    name: &'a str,
    ordinal: Option<u32>,
    is_passed_over: bool,
    shards: &'a [u32],
}

fn division<'a>(suite: &Suite, list: &'a NodeList) -> HashSet<Assignment<'a>> {
    let mut all = HashSet::new();
    for node in list.nodes() {
        all.insert(Assignment {
            name: (suite.stable_part_of)(&node.test.name).unwrap_or(&node.test.name),
            ordinal: node.test.ordinal,
            is_passed_over: node.test.is_passed_over(),
            shards: &node.resolution.shards,
        });
    }
    all
}

/// Those for which some shard listed a test, whether or not they were selected.
fn found_entries<'a>(job: &'a Job<'a>, suite: &Suite) -> HashSet<&'a str> {
    let mut found = HashSet::new();
    if suite.entries.is_empty() {
        return found;
    }
    let mut seen: Vec<&NodeList> = Vec::new();
    for journal in job.shards.iter().filter_map(|shard| shard.journal) {
        for (_, list) in journal.session.lists_of(suite.name) {
            if seen.iter().any(|earlier| earlier.is_identical_to(list)) {
                continue;
            }
            seen.push(list);
            for test in list.tests() {
                found.extend(entry_names(&test.name).find(|name| suite.entries.contains_key(name)));
            }
        }
    }
    found
}

fn absences<'a>(
    suite: &Suite<'a>,
    settings: &Settings,
    absent: &[&str],
    found: &HashSet<&str>,
) -> Absences<'a> {
    let may_be_absent = settings.may_be_absent.as_deref().unwrap_or_default();
    let counts = |group: &&str| !may_be_absent.iter().any(|allowed| allowed == group);
    let found_groups: HashSet<&str> = found.iter().map(|name| suite.entries[name].group).collect();

    let absent = Vec::from_iter(absent.iter().map(|name| suite.entries[name].group).filter(counts));
    let mut missing_groups = BTreeMap::new();
    for group in absent.iter().filter(|group| !found_groups.contains(*group)) {
        *missing_groups.entry(*group).or_default() += 1;
    }
    let planned = suite.entries.values().filter(|entry| entry.shard.is_some());
    let selected = planned.map(|entry| entry.group).filter(counts).count();
    let is_over_the_limit = !settings.max_absent().permits(absent.len(), selected);
    Absences { missing_groups, absent: absent.len(), selected, is_over_the_limit }
}
