//! Under `expected`, any result that differs from its line is red, and so is a line without a test.

use std::collections::{HashMap, HashSet};

use super::{Job, Judged, Suite, Waiver};
use crate::journal::Session;
use crate::model::{
    Cause, Contents, Disposition, Expectation, Expectations, Identity, Outcome, Signature, Sort,
    Status, entry_names, files_of, lasting_name,
};

pub struct Difference<'a> {
    pub sort: Sort,
    /// `None` if it was expected to pass.
    pub expected: Option<&'a Expectation>,
    pub found: Signature,
    /// No line can stand for a flake, or for a failure outside any test.
    pub can_be_expected: bool,
}

/// Gives a test its waiver, or its difference. `has_cases` is for a command that writes JUnit.
pub(super) fn compare<'a>(judged: &mut Judged<'a>, lines: &'a Expectations, has_cases: bool) {
    let (Some(test), Some(failure)) = (&judged.identity, judged.failure()) else { return };
    let expected = lines.of(test);
    let found = match (judged.waiver, judged.status) {
        _ if judged.quarantine.is_some_and(|item| !item.expired) => return,
        (Some(Waiver::JudgedByItsCases), _) => Signature::bare(Status::Passed),
        (_, Status::NotRun | Status::Excluded) => return,
        (_, Status::Flaky) if expected.is_none() => return,
        _ => failure.signature(),
    };
    let has_trouble_around = failure.cause == Some(Cause::Exit)
        || failure.detail.is_some_and(|detail| !detail.besides.is_empty());
    let is_outside_any_test = found.status.is_failure() && (has_cases || has_trouble_around);
    let can_be_expected = found.status != Status::Flaky && !is_outside_any_test;
    let passed = Signature::bare(Status::Passed);
    match Sort::of(expected.map_or(&passed, |line| &line.result), &found) {
        Some(sort) => {
            judged.difference = Some(Difference { sort, expected, found, can_be_expected }.into());
        }
        None if expected.is_some() && can_be_expected => judged.waiver = Some(Waiver::Expected),
        None => {}
    }
}

/// The lines whose tests would have run, had any binary still had them.
pub(super) fn gone<'a>(job: &'a Job<'a>, suite: &'a Suite<'a>) -> Vec<&'a Expectation> {
    let Some(lines) = &suite.excuses.expected else { return Vec::new() };
    let complete = job.shards.iter().filter(|shard| shard.listed_all(suite.name));
    let sessions = Vec::from_iter(complete.filter_map(|shard| Some(&shard.journal?.session)));
    let found = Found::in_lists(&sessions, suite.name, lines);
    let cases = reported_cases(job, suite.name);
    let had_its_arch = |test: &Identity| {
        let devices = sessions.iter().flat_map(|session| &session.devices);
        let archs = Vec::from_iter(devices.filter_map(|it| Some(it.arch.as_ref()?.to_string())));
        test.arch.iter().flat_map(|all| all.split('+')).all(|own| archs.iter().any(|it| it == own))
    };
    let is_gone = |Expectation { test, .. }: &&Expectation| {
        if found.commands.contains(&*test.binary) {
            let key = (test.name.clone(), test.variant.clone());
            return cases.get(&*test.binary).is_some_and(|cases| !cases.contains(&key));
        }
        let is_off = |session: &&Session| {
            entry_names(&test.name).any(|entry| session.turned_off(suite.name, entry).is_some())
        };
        // Every shard has the whole list, so the first speaks for them, of names that all share.
        let may_speak = job.is_whole
            || job.shards[0].id.shard.index == 1
                && (suite.stable_part_of)(&test.name).is_none_or(|part| part == test.name);
        may_speak && found.is_whole && !found.has(test) && !sessions.iter().any(is_off)
    };
    let selected = lines.all().filter(|line| line.is_selected && had_its_arch(&line.test));
    selected.filter(is_gone).collect()
}

/// What a suite's lists hold of the tests that have lines.
struct Found<'a> {
    /// Whether any test that they lack does not exist.
    is_whole: bool,
    /// A test that does not run has no variant to go by.
    running: HashSet<Identity>,
    others: HashSet<(String, String)>,
    commands: HashSet<&'a str>,
    /// Files that are listed in place of their tests, since they could not be loaded.
    unopened: HashSet<&'a str>,
}

impl<'a> Found<'a> {
    fn in_lists(sessions: &[&'a Session], suite: &str, lines: &Expectations) -> Self {
        let mut found = Self {
            is_whole: !sessions.is_empty(),
            running: HashSet::new(),
            others: HashSet::new(),
            commands: HashSet::new(),
            unopened: HashSet::new(),
        };
        let files = lines.all().flat_map(|line| files_of(&line.test.name));
        let files = HashSet::<&str>::from_iter(files);
        let lists = sessions.iter().flat_map(|session| session.lists_of(suite));
        for node in lists.flat_map(|(_, list)| list.nodes()) {
            let listing = node.listing;
            found.is_whole &= listing.seed.is_none() && !listing.has_unopened_entries;
            let has_a_line = !lines.named(&node.test.name).is_empty();
            found.is_whole &=
                !matches!(node.test.contents(), Contents::Unknown { why: Some(_), .. });
            if node.test.reports_cases {
                found.commands.insert(&node.test.name);
            }
            if files.contains(&*node.test.name) {
                found.unopened.insert(&node.test.name);
            }
            if has_a_line {
                let test = Identity::of(node);
                match node.resolution.disposition {
                    Disposition::Runs(_) => found.running.insert(test),
                    _ => found.others.insert((test.binary, test.name)),
                };
            }
        }
        found
    }

    fn has(&self, test: &Identity) -> bool {
        self.running.contains(&Identity { arch: None, tier: None, ..test.clone() })
            || self.others.contains(&(test.binary.clone(), test.name.clone()))
            || files_of(&test.name).any(|file| self.unopened.contains(file))
    }
}

/// A case's name and variant.
type Case = (String, Option<String>);

/// By command, of those that ran to their end.
fn reported_cases<'a>(job: &'a Job<'a>, suite: &str) -> HashMap<&'a str, HashSet<Case>> {
    let mut by_command = HashMap::<&str, HashSet<Case>>::new();
    for attempt in job.shards.iter().flat_map(|shard| &shard.evidence.attempts) {
        let Some(detail) = attempt.detail.as_deref().filter(|_| attempt.suite == suite) else {
            continue;
        };
        if detail.cases.is_empty() || detail.fails_by_itself || attempt.outcome == Outcome::NotRun {
            continue;
        }
        let mut counts = HashMap::<&str, usize>::new();
        detail.cases.iter().for_each(|case| *counts.entry(&case.name).or_default() += 1);
        let cases = by_command.entry(&attempt.name).or_default();
        for (name, count) in counts {
            let variant = |ordinal: usize| (count > 1).then(|| ordinal.to_string());
            cases.extend((1..=count).map(|it| (lasting_name(name).into_owned(), variant(it))));
        }
    }
    by_command
}
