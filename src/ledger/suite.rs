//! One suite on one runner: a row for every listed test and planned entry, and the rules about
//! the suite as a whole.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::row::Measurements;
use super::shard::Source;
use super::{Context, Ledger, Precedent, Problem, ProblemKind, Row, Vanished};
use crate::journal::Listing;
use crate::model::{Cause, FlakyPolicy, Hardware, Listed, Outcome, Settings, Status, counted};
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

    /// Tests that were not run though their shard had no trouble need a problem to explain them.
    fn unstarted(&mut self) {
        let untroubled = |source: &&Source| {
            let session = source.journal.map(|journal| &journal.session);
            session.is_some_and(|it| it.finished && it.stopped.is_none() && it.troubles.is_empty())
        };
        let shards: HashSet<_> =
            self.context.sources.iter().filter(untroubled).map(|it| it.plan.shard).collect();
        let unexplained = |row: &&Row| {
            !row.attempts.is_empty() || row.shard.is_some_and(|it| shards.contains(&it))
        };
        let mut rows =
            self.rows().iter().filter(|row| row.status == Status::NotRun).filter(unexplained);
        let Some(first) = rows.next() else { return };
        let (name, why) = (&first.name, first.reason.as_deref().unwrap_or_default());
        let message = match rows.count() {
            0 => format!("{name} did not run: {why}"),
            more => format!("{name} and {} did not run: {why}", counted(more, "other test")),
        };
        let output = first.failure.as_ref().and_then(|failure| failure.output.clone());
        self.problem(ProblemKind::NotRun, &message);
        self.ledger.problems.last_mut().into_iter().for_each(|it| it.output.clone_from(&output));
    }

    /// Marks what history knows of each failure, and applies the `flaky` policy.
    fn precedents(&mut self) {
        if self.ledger.audit {
            return;
        }
        let past = self.context.history.suite(&self.context.runner.runner.name, &self.suite.name);
        let (mut flaky, mut new) = (0, 0);
        for row in &mut self.ledger.rows[self.first_row..] {
            if row.status.is_failure() || row.status == Status::Flaky {
                row.precedent = past.map(|past| Precedent::of(past.tests.get(&row.name)).into());
            }
            if row.status == Status::Flaky && row.cause != Some(Cause::Reporter) {
                flaky += 1;
                new += usize::from(row.precedent.as_deref() == Some(&Precedent::New));
            }
        }
        match self.settings.flaky.unwrap_or_default() {
            FlakyPolicy::Fail if flaky > 0 => {
                self.problem(ProblemKind::Flaky, &format!("{}, and `flaky: fail` is set", counted(flaky, "flaky test")));
            }
            FlakyPolicy::FailNew if new > 0 => {
                let tests = counted(new, "newly flaky test");
                self.problem(ProblemKind::Flaky, &format!("{tests}, and `flaky: fail-new` is set"));
            }
            FlakyPolicy::FailNew if flaky > 0 && past.is_none() => self.ledger.notes.push(format!(
                "{}: `flaky: fail-new` only warns, as there is no history to tell new flakes from old",
                self.label
            )),
            _ => {}
        }
    }

    fn vanished(&mut self, listings: &Listings) {
        let runner = &self.context.runner.runner.name;
        let Some(past) = self.context.history.suite(runner, &self.suite.name) else { return };
        let one_each = listings.values().filter_map(|by_shard| by_shard.iter().flatten().next());
        let listed: HashSet<&str> = one_each.flat_map(|it| &it.tests).map(|it| &*it.name).collect();
        let skipped = self.rows().iter().filter(|row| row.status == Status::Skipped);
        let skipped: HashSet<&str> = skipped.map(|row| &*row.name).collect();
        let ran = past.tests.iter().filter(|(_, past)| {
            past.latest().is_some_and(|status| status.ended_in_a_pass() || status.is_failure())
        });
        let vanished: Vec<_> = (ran.filter_map(|(name, _)| {
            let status = match self.roster.standing(name) {
                _ if skipped.contains(&**name) => Status::Skipped,
                Some(Standing::Excluded(_)) => return None,
                _ if listed.contains(&**name) => return None,
                _ => Status::Absent,
            };
            Some(Vanished {
                runner: runner.clone(),
                suite: self.suite.name.clone(),
                name: name.clone(),
                status,
            })
        }))
        .collect();
        self.ledger.vanished.extend(vanished);
    }

    fn absences(&mut self) {
        let excused = self.settings.may_be_absent.clone().unwrap_or_default();
        let counts = |group: &str| !excused.iter().any(|it| it == group);
        let mut absent = BTreeMap::<Arc<str>, usize>::new();
        for row in
            self.rows().iter().filter(|row| row.status == Status::Absent && counts(&row.group))
        {
            *absent.entry(row.group.clone()).or_default() += 1;
        }
        let mut explained = 0;
        for (group, &count) in &absent {
            if !self.found_groups.contains(&**group) {
                let entries = counted(count, "entry");
                let message = format!(
                    "group {group} ({entries}) is in no binary; build it, or list it under `may-be-absent`"
                );
                self.problem(ProblemKind::Absent, &message);
                explained += count;
            }
        }
        let entries = self.context.sources.iter().flat_map(|source| &source.plan.tests);
        let selected =
            entries.filter(|it| it.suite == self.suite.name && counts(&it.group)).count();
        let (absent, allowed) = (absent.values().sum(), self.settings.max_absent());
        if absent > explained && !allowed.permits(absent, selected) {
            let message = format!(
                "{absent} of {selected} selected entries are in no binary, and `max-absent` is {allowed}"
            );
            self.problem(ProblemKind::Absent, &message);
        }
    }

    fn nothing_passed(&mut self) {
        let count = |status| self.rows().iter().filter(|row| row.status == status).count();
        let (skipped, absent) = (count(Status::Skipped), count(Status::Absent));
        if self.rows().is_empty() {
            self.problem(
                ProblemKind::NothingPassed,
                "nothing passed, as its binaries list no test",
            );
        } else if skipped + absent > 0
            && skipped + absent + count(Status::Excluded) == self.rows().len()
        {
            let message = format!("nothing passed: {skipped} skipped, {absent} absent");
            self.problem(ProblemKind::NothingPassed, &message);
        }
    }
}
