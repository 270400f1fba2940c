//! A row for every listed test and planned entry of one suite on one runner.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arcstr::ArcStr;

use super::cases;
use super::excuses::Excuser;
use super::fixtures::TiedRow;
use crate::journal::{Attempt, Journal};
use crate::ledger::attempts::Tried;
use crate::ledger::context::Context;
use crate::ledger::durations::{self, Doubled};
use crate::ledger::listings::{BinaryListings, are_identical};
use crate::ledger::precedent::Precedent;
use crate::ledger::row::{Measurements, Nature, Row};
use crate::ledger::shard::ShardEvidence;
use crate::model::{
    Hardware, Inside, Interner, Listed, Listing, Outcome, Policy, Role, Status, SuiteHistory,
    portable,
};
use crate::plan::{Case, PlannedTest, Roster, Standing};
use crate::select::Decision;

pub struct Rows<'a> {
    context: &'a Context<'a>,
    roster: &'a Roster<'a>,
    /// `None` where rows get no marks from it.
    history: Option<&'a SuiteHistory>,
    /// A million rows share these few values.
    names: HashMap<&'a str, ArcStr>,
    reasons: Interner<ArcStr>,
    outcomes: Interner<Arc<[Outcome]>>,
    statuses: Interner<Arc<[Status]>>,
    found_entries: HashSet<&'a str>,
    /// Those of which some binary has a test.
    pub found_groups: HashSet<&'a str>,
    pub rows: Vec<Row>,
    pub tied: Vec<TiedRow>,
    pub doubled: Vec<Doubled>,
}

impl<'a> Rows<'a> {
    pub fn new(context: &'a Context<'a>, roster: &'a Roster<'a>) -> Self {
        let mut history = None;
        if context.plan.policy().uses_history {
            history = context.history.suite(&roster.runner.name, &roster.suite.name);
        }
        // A tied test may have gone to another shard than its entry, and that may not be in scope.
        let tied = roster.order.groups().iter().flatten();
        let found_entries =
            tied.filter_map(|test| roster.entry(test)).map(|entry| &*entry.name).collect();
        Self {
            context,
            roster,
            history,
            names: HashMap::new(),
            reasons: Interner::default(),
            outcomes: Interner::default(),
            statuses: Interner::default(),
            found_entries,
            found_groups: HashSet::new(),
            rows: Vec::new(),
            tied: Vec::new(),
            doubled: Vec::new(),
        }
    }

    pub fn add_listed(&mut self, binary: &BinaryListings<'a>, shards: &[ShardEvidence]) {
        let (mut placed, mut places): (&[Arc<Listing>], _) = (&[], HashMap::new());
        for (index, shard) in shards.iter().enumerate() {
            let listings = binary.on_shard(index);
            if !are_identical(listings, placed) {
                placed = listings;
                places = self.roster.places(listings);
            }
            let Some(own) = places.get(&shard.plan.job.shard.index) else { continue };
            let selector = self.roster.selector(&shard.cards);
            let excuser = Excuser::new(self.roster, shard);
            for case in self.roster.cases(&selector, listings, own) {
                self.add_case(shard, binary.binary, &case, &excuser);
            }
        }
    }

    fn add_case(&mut self, shard: &ShardEvidence, binary: &'a str, case: &Case, excuser: &Excuser) {
        let entry = match self.roster.standing(&case.test.name) {
            // Its entry has a row of its own.
            Some(Standing::Excluded(entry)) => {
                self.found_groups.insert(&entry.group);
                return;
            }
            Some(Standing::Selected { entry, .. }) => {
                self.found_groups.insert(&entry.group);
                self.found_entries.insert(&entry.name);
                Some(entry)
            }
            None => None,
        };
        let group = entry.map_or(binary, |entry| &entry.group);
        let mut row = self.blank(shard, case.test.name.clone(), group, entry);
        row.binary = Some(self.intern(binary));
        row.variant = case.variant.as_deref().map(Into::into);
        row.nature = self.nature(case.test);
        let ties = &self.roster.tree_ties;
        if let Some(entry) = ties.position(case.test) {
            let (role, is_required) = (case.test.role(), ties.is_required(case.test));
            self.tied.push(TiedRow { row: self.rows.len(), entry, role, is_required });
        }
        let (mut of_cases, policy) = (Vec::new(), self.context.plan.policy());
        let mut row = match &case.decision {
            Decision::Exclude(reason) => row.exclude(reason),
            Decision::Refuse => {
                let reason = "it is in no manifest, and the suite says `unlisted: fail`";
                Row { unlisted: true, ..row.with(Status::Failed, reason) }
            }
            Decision::Run(pick) => {
                row.unlisted = pick.unlisted;
                row.prerequisite = pick.is_only_a_prerequisite;
                if let Some(disabling) = pick.audited.and_then(|reason| reason.location.clone()) {
                    row.manifest = Some(disabling);
                }
                if case.test.reports_cases
                    && let Some(record) = shard.counted.record(case.key())
                {
                    of_cases = cases::rows(&row, &record, policy);
                }
                with_result(row, shard, case, policy)
            }
        };
        for row in of_cases.iter_mut().chain([&mut row]) {
            excuser.excuse(row, case.test);
        }
        row.is_told_by_cases = cases::can_replace(&of_cases, &row);
        for row in [row].into_iter().chain(of_cases) {
            if let Some(history) = self.history.filter(|_| !row.is_told_by_cases) {
                self.doubled.extend(durations::doubled(&row, history, shard));
            }
            self.push(with_log_from_here(row, shard));
        }
    }

    fn nature(&self, test: &Listed) -> Nature {
        match test.properties().map(|properties| &properties.inside) {
            _ if test.role() == Role::Placeholder => Nature::Container,
            Some(Inside::NotBuilt { .. } | Inside::Unlistable { .. }) => Nature::Container,
            Some(Inside::NotAsked | Inside::KeptWhole { .. } | Inside::Empty) => Nature::Opaque,
            Some(Inside::Opened { .. }) => Nature::Case,
            None if self.roster.suite.kind.has_binaries() => Nature::Case,
            None => Nature::Opaque,
        }
    }

    /// `listed_all` says that an entry which no binary has is truly absent.
    pub fn add_unfound(&mut self, shard: &ShardEvidence<'a>, listed_all: bool) {
        let (roster, selector) = (self.roster, self.roster.selector(&shard.cards));
        for entry in shard.plan.tests.iter().filter(|entry| entry.suite == roster.suite.name) {
            if self.found_entries.contains(&*entry.name) {
                continue;
            }
            let mut row = self.blank(shard, ArcStr::from(&entry.name), &entry.group, Some(entry));
            if !roster.suite.kind.has_binaries() {
                row.nature = Nature::Opaque;
            }
            self.push(match roster.decide(&selector, &Listed::named(&entry.name)) {
                Decision::Exclude(reason) if reason.rule.turns_off() => row.exclude(&reason),
                _ if listed_all => row.with(Status::Absent, "it is in no binary"),
                _ => row.with(Status::NotRun, shard.why_no_result(&roster.suite.name)),
            });
        }
    }

    /// One row, named `*`, for a suite that was never begun and whose tests only its binaries know.
    pub fn add_whole_suite(&mut self, shards: &[ShardEvidence]) {
        let suite = &self.roster.suite.name;
        for shard in shards {
            if let Some(why) = shard.why_not_begun(suite) {
                let row = self.blank(shard, "*".into(), suite, None);
                return self.push(row.with(Status::NotRun, why));
            }
        }
    }

    fn intern(&mut self, name: &'a str) -> ArcStr {
        self.names.entry(name).or_insert_with(|| name.into()).clone()
    }

    fn blank(
        &mut self,
        shard: &ShardEvidence,
        name: ArcStr,
        group: &'a str,
        entry: Option<&PlannedTest>,
    ) -> Row {
        let Roster { runner, suite, .. } = self.roster;
        let row =
            Row::new(self.intern(&runner.name), self.intern(&suite.name), self.intern(group), name);
        let manifest = entry.and_then(|entry| entry.location.clone());
        let job = self.context.job.name.as_deref().map(|name| self.intern(name));
        Row { job, shard: Some(shard.plan.job.shard), manifest, ..row }
    }

    fn push(&mut self, mut row: Row) {
        row.is_required = self.context.is_gating;
        row.gating = self.context.gates(row.status) && row.excused.is_none();
        if let Some(history) = self.history {
            let past = history.tests.get(&*row.name);
            if row.status.is_failure() || row.status == Status::Flaky {
                row.precedent = Some(Precedent::of(&row, past).into());
            }
            if let Some(past) = past {
                row.recent = past.recent.as_slice().into();
                self.statuses.share(&mut row.recent);
            }
        }
        if let Some(reason) = &mut row.reason {
            self.reasons.share(reason);
        }
        self.outcomes.share(&mut row.attempts);
        self.rows.push(row);
    }
}

fn with_result(row: Row, shard: &ShardEvidence, case: &Case, policy: Policy) -> Row {
    let (Some(journal), Some(record)) = (shard.journal, shard.counted.record(case.key())) else {
        return row.with(Status::NotRun, shard.why_no_result(&case.listing.suite));
    };
    let mut row = row.judge(&record, policy);
    // Format 1 takes a pass back with an attempt that gives no reason.
    if row.status == Status::NotRun && row.reason.is_none() {
        row.attempts = Arc::default();
        return row.with(Status::NotRun, shard.why_no_result(&case.listing.suite));
    }
    if let Some(pass) = record.attempts.iter().find(|it| Tried::of(it).outcome == Outcome::Passed) {
        row.measured = measurements(pass, journal);
    }
    row
}

fn with_log_from_here(mut row: Row, shard: &ShardEvidence) -> Row {
    let log = row.failure.as_mut().and_then(|failure| failure.log.as_mut());
    if let (Some(log), Some(journal)) = (log, shard.journal) {
        *log = portable(&journal.folder.join(&*log));
    }
    row
}

fn measurements(pass: &Attempt, journal: &Journal) -> Option<Box<Measurements>> {
    let metrics = pass.detail.as_ref()?.metrics.clone();
    if metrics.is_empty() {
        return None;
    }
    let profiled = pass.profile.as_ref().map_or(&[][..], |profile| &profile.machines);
    Some(Box::new(Measurements {
        hardware: Hardware::of(profiled, &journal.session.devices),
        metrics,
    }))
}
