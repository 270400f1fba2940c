//! What is judged of a suite as a whole, once each of its tests has a row.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{Account, Listings};
use crate::ledger::shard::Source;
use crate::ledger::{Precedent, Problem, ProblemKind, Row, Vanished};
use crate::model::{Cause, FlakyPolicy, Rule, Status, counted};
use crate::plan::{Standing, TierMeaning};

impl Account<'_> {
    /// Tests that were not run though their shard had no trouble need a problem to explain them.
    pub(super) fn unstarted(&mut self) {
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
        let problem = Problem::new(ProblemKind::NotRun, format!("{}: {message}", self.label));
        self.ledger.problems.push(Problem { output, ..problem });
    }

    /// Marks what history knows of each failure, and applies the `flaky` policy.
    pub(super) fn precedents(&mut self) {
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

    pub(super) fn vanished(&mut self, listings: &Listings) {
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

    pub(super) fn absences(&mut self) {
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

    pub(super) fn nothing_passed(&mut self) {
        let count = |status| self.rows().iter().filter(|row| row.status == status).count();
        let (skipped, absent) = (count(Status::Skipped), count(Status::Absent));
        if self.rows().is_empty() {
            self.problem(
                ProblemKind::NothingPassed,
                "nothing passed, as its binaries list no test",
            );
        } else if matches!(self.suite.sieve.tier_meaning, TierMeaning::Labels)
            && self.rows().iter().all(|row| matches!(row.rule, Some(Rule::Tier | Rule::Hidden)))
            && !self.context.plan.allow_empty
        {
            self.problem(ProblemKind::NothingPassed, "the tier's patterns match no test");
        } else if skipped + absent > 0
            && skipped + absent + count(Status::Excluded) == self.rows().len()
        {
            let message = format!("nothing passed: {skipped} skipped, {absent} absent");
            self.problem(ProblemKind::NothingPassed, &message);
        }
    }
}
