//! A row for every node and planned entry of one suite on one runner.

use std::collections::HashMap;
use std::sync::Arc;

use arcstr::ArcStr;

use super::order::TiedRow;
use crate::gate::{Judged, Waiver};
use crate::ledger::context::Context;
use crate::ledger::difference::Difference;
use crate::ledger::durations::{self, Doubled};
use crate::ledger::precedent::Precedent;
use crate::ledger::row::{Measurements, Row};
use crate::ledger::shard::ShardEvidence;
use crate::model::{
    Disposition, Hardware, Interner, Node, NodeKind, Order, Outcome, Reason, Status, SuiteHistory,
    portable,
};
use crate::plan::{Entries, PlannedEntry, PlannedTest, SuitePlan};

pub struct Rows<'a> {
    context: Context<'a>,
    suite: &'a SuitePlan,
    pub entries: Entries<'a>,
    pub order: Order,
    /// `None` where rows get no marks from it.
    history: Option<&'a SuiteHistory>,
    /// A million rows share these few values.
    names: HashMap<&'a str, ArcStr>,
    reasons: Interner<ArcStr>,
    outcomes: Interner<Arc<[Outcome]>>,
    statuses: Interner<Arc<Vec<Status>>>,
    pub rows: Vec<Row>,
    pub tied: Vec<TiedRow>,
    pub doubled: Vec<Doubled>,
    pub differences: Vec<Difference>,
}

impl<'a> Rows<'a> {
    pub fn new(context: Context<'a>, suite: &'a SuitePlan, order: Order) -> Self {
        let mut history = None;
        if context.plan.policy().uses_history {
            history = context.history.suite(&context.runner().name, &suite.name);
        }
        Self {
            context,
            suite,
            entries: Entries::new(context.plan, context.job, &suite.name),
            order,
            history,
            names: HashMap::new(),
            reasons: Interner::default(),
            outcomes: Interner::default(),
            statuses: Interner::default(),
            rows: Vec::new(),
            tied: Vec::new(),
            doubled: Vec::new(),
            differences: Vec::new(),
        }
    }

    /// For a selected test, and for the cases that it reported.
    pub fn add_judged(
        &mut self,
        shard: &ShardEvidence,
        node: Node<'a>,
        judged: &Judged,
        cases: &[(&str, Judged)],
    ) {
        let Some(blank) = self.of_node(shard, node) else { return };
        if judged.deciding.is_none() {
            return self.push(blank.with(Status::NotRun, shard.why_no_result(&self.suite.name)));
        }
        let of_case = |(name, case): &(&str, Judged)| Row {
            binary: Some(blank.name.clone()),
            name: (*name).into(),
            variant: case.ordinal.map(|ordinal| ordinal.to_string().into()),
            kind: NodeKind::CaseOfACommand,
            ..blank.clone()
        };
        let of_cases = Vec::from_iter(cases.iter().map(of_case));

        let mut row = blank.judged(judged);
        row.is_told_by_cases = judged.waiver == Some(Waiver::JudgedByItsCases);
        row.measured = measurements(judged, shard);
        add_backtrace(&mut row, judged, shard);
        self.push_with_result(row, judged, shard);
        for (row, (_, case)) in of_cases.into_iter().zip(cases) {
            match case.excluded {
                Some(reason) => self.push(row.exclude(reason)),
                None => self.push_with_result(row.judged(case), case, shard),
            }
        }
    }

    /// For a node that has no attempts to judge.
    pub fn add_unjudged(&mut self, shard: &ShardEvidence, node: Node<'a>) {
        if node.resolution.disposition == Disposition::Repeat {
            return;
        }
        let Some(row) = self.of_node(shard, node) else { return };
        self.push(match &node.resolution.disposition {
            Disposition::Excluded(reason) => row.exclude(reason),
            Disposition::Refused => {
                let reason = "it is in no manifest, and the suite says `unlisted: fail`";
                Row { unlisted: true, ..row.with(Status::Failed, reason) }
            }
            _ => row.with(Status::NotRun, shard.why_no_result(&self.suite.name)),
        });
    }

    /// `None` for a test of an excluded entry, since that has a row of its own.
    fn of_node(&mut self, shard: &ShardEvidence, node: Node<'a>) -> Option<Row> {
        let Node { listing, test, resolution } = node;
        let entry = match self.entries.of(&test.name) {
            Some(PlannedEntry::Excluded(_)) => return None,
            Some(PlannedEntry::Selected { entry, .. }) => Some(entry),
            None => None,
        };
        let group = entry.map_or(&listing.binary, |entry| &entry.group);
        let mut row = self.blank(shard, test.name.clone(), group, entry);
        row.binary = Some(self.intern(&listing.binary));
        row.variant = resolution.variant.as_deref().map(Into::into);
        row.kind = resolution.kind;
        row.bundle = test.bundle.as_ref().map(|bundle| bundle.number as u32);
        if let Disposition::Runs(selected) = &resolution.disposition {
            row.unlisted = selected.unlisted;
            row.prerequisite = selected.prerequisite;
            row.manifest = selected.audited.clone().or(row.manifest);
        }
        if let Some(position) = self.order.position(test) {
            self.tied.push(TiedRow {
                row: self.rows.len(),
                test: position,
                is_a_helper: test.is_a_helper(),
                serves_others: resolution.serves_others,
            });
        }
        Some(row)
    }

    /// For a planned entry that no binary has.
    pub fn add_unfound(&mut self, shard: &ShardEvidence, name: &str, why: Unfound) {
        let Some(entry) = self.entries.selected(name) else { return };
        let mut row = self.blank(shard, name.into(), &entry.group, Some(entry));
        if !self.suite.kind.has_binaries() {
            row.kind = NodeKind::Opaque;
        }
        self.push(match why {
            Unfound::TurnedOff(reason) => row.exclude(reason),
            Unfound::Absent => row.with(Status::Absent, "it is in no binary"),
            Unfound::NotAsked => row.with(Status::NotRun, shard.why_no_result(&self.suite.name)),
        });
    }

    /// One row, named `*`, for a suite that was never begun and whose tests only its binaries know.
    pub fn add_whole_suite(&mut self, shards: &[ShardEvidence]) {
        let suite = &self.suite.name;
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
        let runner = self.intern(&self.context.runner().name);
        let row = Row::new(runner, self.intern(&self.suite.name), self.intern(group), name);
        let manifest = entry.and_then(|entry| entry.location.clone());
        let job = self.context.job.name.as_deref().map(|name| self.intern(name));
        Row { job, shard: Some(shard.plan.id.shard), manifest, ..row }
    }

    fn push_with_result(&mut self, mut row: Row, judged: &Judged, shard: &ShardEvidence) {
        if let Some(history) = self.history
            && !row.is_told_by_cases
        {
            self.doubled.extend(durations::doubled(&row, judged, history));
        }
        if let (Some(test), Some(found)) = (&judged.identity, &judged.difference) {
            self.differences.push(Difference::of(test, found, &self.context));
        }
        let log = row.failure.as_mut().and_then(|failure| failure.log.as_mut());
        if let (Some(log), Some(journal)) = (log, shard.journal) {
            *log = portable(&journal.folder.join(&*log));
        }
        self.push(row);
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
                self.statuses.share(row.recent.insert(past.recent.clone().into()));
            }
        }
        if let Some(reason) = &mut row.reason {
            self.reasons.share(reason);
        }
        self.outcomes.share(&mut row.attempts);
        self.rows.push(row);
    }
}

#[derive(Clone, Copy)]
pub enum Unfound<'a> {
    TurnedOff(&'a Reason),
    Absent,
    /// Not every binary could be asked for its tests.
    NotAsked,
}

fn add_backtrace(row: &mut Row, judged: &Judged, shard: &ShardEvidence) {
    if let (Some(failure), Some(deciding), Some(journal)) =
        (&mut row.failure, judged.deciding, shard.journal)
        && deciding.tried.outcome == Outcome::Crashed
        && let Some(backtrace) = journal.facts.backtraces.get(&deciding.attempt.key().owned())
    {
        // Python's own frames come first, as a debugger sees mostly the interpreter.
        failure.stacks.get_or_insert_default().push_str(&backtrace.stacks);
        failure.crashed_in = failure.crashed_in.take().or(backtrace.place.clone());
    }
}

/// Those of its first pass.
fn measurements(judged: &Judged, shard: &ShardEvidence) -> Option<Box<Measurements>> {
    let pass = judged.tries.iter().find(|each| each.tried.outcome == Outcome::Passed)?;
    let metrics = pass.detail?.metrics.clone();
    if metrics.is_empty() {
        return None;
    }
    let profiled = pass.attempt.profile.as_ref().map_or(&[][..], |profile| &profile.machines);
    let hardware = Hardware::of(profiled, &shard.journal?.session.devices);
    Some(Box::new(Measurements { hardware, metrics }))
}
