//! One suite on one runner: a row for every listed test and planned entry.

mod rules;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::row::Measurements;
use super::shard::Source;
use super::{Context, Ledger, Problem, ProblemKind, Row};
use crate::journal::Listing;
use crate::model::{Hardware, Listed, Outcome, Settings, Status};
use crate::plan::{Decision, PlannedTest, Roster, Standing, SuitePlan};

pub fn account(context: &Context, suite: &SuitePlan, ledger: &mut Ledger) {
    let runner = &context.runner.runner;
    let cards = context.sources.iter().map(|it| &*it.cards).find(|cards| !cards.is_empty());
    let mut account = Account {
        context,
        suite,
        settings: suite.settings_for(runner, cards.unwrap_or_default()),
        roster: Roster::new(context.plan, runner, suite),
        label: format!("suite {} on {}", suite.name, runner.name),
        listed_all: context.sources.iter().any(|source| source.listed_all(&suite.name)),
        names: HashMap::new(),
        found_entries: HashSet::new(),
        found_groups: HashSet::new(),
        first_row: ledger.rows.len(),
        ledger,
    };
    let listings = account.listings();
    account.listed_tests(&listings);
    account.unfound_entries();
    account.unstarted();
    account.precedents();
    if context.whole && account.listed_all {
        account.vanished(&listings);
        if context.plan.audit.is_none() {
            account.absences();
            account.nothing_passed();
        }
    }
}

struct Account<'a> {
    context: &'a Context<'a>,
    suite: &'a SuitePlan,
    settings: Settings,
    roster: Roster<'a>,
    label: String,
    listed_all: bool,
    /// A million rows share these few strings.
    names: HashMap<&'a str, Arc<str>>,
    found_entries: HashSet<&'a str>,
    found_groups: HashSet<&'a str>,
    first_row: usize,
    ledger: &'a mut Ledger,
}

/// By binary, each shard's listing of it.
type Listings<'a> = IndexMap<&'a str, Vec<Option<&'a Arc<Listing>>>>;

impl<'a> Account<'a> {
    fn problem(&mut self, kind: ProblemKind, message: &str) {
        self.ledger.problems.push(Problem::new(kind, format!("{}: {message}", self.label)));
    }

    fn rows(&self) -> &[Row] {
        &self.ledger.rows[self.first_row..]
    }

    fn intern(&mut self, name: &'a str) -> Arc<str> {
        self.names.entry(name).or_insert_with(|| name.into()).clone()
    }

    fn row(
        &mut self,
        source: &Source,
        name: &str,
        group: &'a str,
        entry: Option<&PlannedTest>,
    ) -> Row {
        let runner = self.intern(&self.context.runner.runner.name);
        let row = Row::new(runner, self.intern(&self.suite.name), self.intern(group), name);
        Row {
            shard: Some(source.plan.shard),
            manifest: entry.and_then(|it| it.location.clone()),
            ..row
        }
    }

    fn listings(&mut self) -> Listings<'a> {
        let sources = &self.context.sources;
        let mut listings = Listings::new();
        for (at, source) in sources.iter().enumerate() {
            let own = source.journal.iter().flat_map(|journal| &journal.session.listings);
            for listing in own.filter(|listing| listing.suite == self.suite.name) {
                listings.entry(&listing.binary).or_insert(vec![None; sources.len()])[at] =
                    Some(listing);
            }
        }
        for (binary, by_shard) in &listings {
            // A shard that could not list has its own problem already.
            let told = |(at, it): &(usize, &Option<_>)| {
                it.is_some() || sources[*at].listed_all(&self.suite.name)
            };
            let names = |it: Option<&'a Arc<Listing>>| {
                it.map(|it| it.tests.iter().map(|it| &it.name).collect::<HashSet<_>>())
            };
            let mut told = by_shard.iter().enumerate().filter(told).map(|(_, it)| *it);
            let first = told.next().flatten();
            if told.any(|it| {
                it.map(Arc::as_ptr) != first.map(Arc::as_ptr) && names(it) != names(first)
            }) {
                let message = format!(
                    "its shards listed different tests in {binary}; do they have one build?"
                );
                self.problem(ProblemKind::ListingsDiffer, &message);
            }
        }
        listings
    }

    fn listed_tests(&mut self, listings: &Listings<'a>) {
        for (&binary, by_shard) in listings {
            // Another shard's listing shows what a lost one would have run.
            let stand_in = by_shard.iter().flatten().next().copied();
            let mut partitions = HashMap::new();
            for (source, listing) in self.context.sources.iter().zip(by_shard) {
                let Some(listing) = listing.or(stand_in) else { continue };
                let partition = partitions.entry(Arc::as_ptr(listing)).or_insert_with(|| {
                    let mut shards = HashMap::<u32, Vec<&Listed>>::new();
                    for test in &listing.tests {
                        shards.entry(self.roster.shard(&test.name)).or_default().push(test);
                    }
                    shards
                });
                for test in partition.get(&source.plan.shard.index).into_iter().flatten() {
                    let row = self.listed_test(source, binary, test);
                    self.ledger.rows.extend(row);
                }
            }
        }
    }

    fn listed_test(&mut self, source: &Source, binary: &'a str, test: &Listed) -> Option<Row> {
        let entry = match self.roster.standing(&test.name) {
            Some(Standing::Excluded(entry)) => {
                // Its entry has a row of its own.
                self.found_groups.insert(&entry.group);
                return None;
            }
            Some(Standing::Selected(entry, _)) => {
                self.found_groups.insert(&entry.group);
                self.found_entries.insert(&entry.name);
                Some(entry)
            }
            None => None,
        };
        let mut row = self.row(source, &test.name, entry.map_or(binary, |it| &it.group), entry);
        row.binary = Some(self.intern(binary));
        let pick = match self.roster.decide(test, &source.cards) {
            Decision::Run(pick) => pick,
            Decision::Exclude(reason) => return Some(row.exclude(&reason)),
            Decision::Refuse => {
                let reason = "it is in no manifest, and the suite says `unlisted: fail`";
                return Some(Row { unlisted: true, ..row.with(Status::Failed, reason) });
            }
        };
        row.unlisted = pick.unlisted;
        row.manifest = pick.audited.and_then(|reason| reason.location.clone()).or(row.manifest);
        let (suite, name) = (&*self.suite.name, &*test.name);
        let Some((journal, attempts)) =
            source.journal.zip(source.attempts.get(&(suite, binary, name)))
        else {
            return Some(row.with(Status::NotRun, source.excuse()));
        };
        let mut blames = journal.blames.iter().filter(|_| attempts.len() > 1);
        let mut row = row.judge(
            attempts,
            blames.find(|it| it.suite == suite && it.binary == binary && it.name == name),
        );
        if let Some(log) = row.failure.as_mut().and_then(|failure| failure.log.as_mut()) {
            *log = crate::model::portable(&journal.folder.join(&*log));
        }
        row.measured = attempts.iter().find(|it| it.outcome == Outcome::Passed).and_then(|pass| {
            let metrics =
                Some(pass.detail.as_ref()?.metrics.clone()).filter(|it| !it.is_empty())?;
            let profiled = pass.profile.as_ref().map_or(&[][..], |profile| &profile.machines);
            Some(
                Measurements {
                    hardware: Hardware::of(profiled, &journal.session.devices),
                    metrics,
                }
                .into(),
            )
        });
        Some(row)
    }

    fn unfound_entries(&mut self) {
        for source in &self.context.sources {
            for entry in source.plan.tests.iter().filter(|entry| entry.suite == self.suite.name) {
                if self.found_entries.contains(&*entry.name) {
                    continue;
                }
                let row = self.row(source, &entry.name, &entry.group, Some(entry));
                self.ledger.rows.push(
                    match self.roster.decide(&Listed::named(&entry.name), &source.cards) {
                        Decision::Exclude(reason) if reason.rule.turns_off() => {
                            row.exclude(&reason)
                        }
                        _ if self.listed_all => row.with(Status::Absent, "it is in no binary"),
                        _ => row.with(Status::NotRun, source.excuse()),
                    },
                );
            }
        }
    }
}
