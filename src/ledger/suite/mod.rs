//! One suite on one runner: its rows, and what is judged of it as a whole.

mod cases;
mod excuses;
mod fixtures;
mod flakes;
mod rows;
mod waiting;

use self::rows::Rows;
use super::absences::Absences;
use super::account::Account;
use super::context::Context;
use super::counts::Counts;
use super::history;
use super::listings::{BinaryListings, SEED_HINT};
use super::problem::{Problem, ProblemKind};
use super::row::Row;
use super::shard::ShardEvidence;
use crate::model::{Cards, Cause, Status, counted};
use crate::plan::{Roster, SuiteListings, gap_in_suite};

pub struct SuiteEvidence<'a> {
    context: &'a Context<'a>,
    roster: &'a Roster<'a>,
    shards: &'a [ShardEvidence<'a>],
    binaries: Vec<BinaryListings<'a>>,
}

impl<'a> SuiteEvidence<'a> {
    pub fn new(
        context: &'a Context<'a>,
        roster: &'a Roster<'a>,
        shards: &'a [ShardEvidence<'a>],
    ) -> Self {
        Self {
            context,
            roster,
            shards,
            binaries: BinaryListings::of_suite(&roster.suite.name, shards),
        }
    }

    fn name(&self) -> &'a str {
        &self.roster.suite.name
    }

    /// Those of the first shard that found any.
    fn cards(&self) -> &'a Cards {
        let mut found = self.shards.iter().map(|shard| &shard.cards);
        found.find(|cards| !cards.archs.is_empty()).unwrap_or(Cards::UNKNOWN)
    }

    /// `None` unless some shard listed every binary.
    pub fn listed(&self) -> Option<SuiteListings<'a>> {
        if !self.shards.iter().any(|shard| shard.listed_all(self.name())) {
            return None;
        }
        let listings = BinaryListings::all(&self.binaries);
        Some(SuiteListings { roster: self.roster, cards: self.cards(), listings })
    }

    pub fn account(&self) -> Account {
        let (context, suite, listed) = (self.context, self.name(), self.listed());
        let mut made = Rows::new(context, self.roster);
        for binary in &self.binaries {
            made.add_listed(binary, self.shards);
        }
        for shard in self.shards {
            made.add_unfound(shard, listed.is_some());
        }
        if self.roster.suite.rules.discover && self.binaries.is_empty() {
            made.add_whole_suite(self.shards);
        }
        let Rows { mut rows, found_groups, tied, doubled, .. } = made;
        waiting::explain(&mut rows, self.roster, self.shards);
        fixtures::explain(&mut rows, &tied, &self.roster.tree_ties, self.shards);
        let passing_fixtures = fixtures::count_once(&mut rows, &tied);
        let commands = Vec::from_iter(rows.extract_if(.., |row| row.is_told_by_cases));

        let settings = self.roster.suite.settings_for(context.runner(), self.cards());
        let policy = context.plan.policy();
        let mut account = Account {
            commands,
            doubled,
            problems: self.differing_listings(),
            ..Account::default()
        };
        account.trends = history::trends(context, suite, &rows);
        account.problems.extend(self.unstarted(&rows));
        if policy.judges_suites {
            account.add(self.flaky_tests(settings.flaky, &mut rows));
            account.add(self.flaky_binaries(settings.flaky, &rows));
        }
        if let Some(listed) = listed
            && context.is_whole
        {
            account.vanished = history::vanished(context, &listed, &rows, &account.commands);
            if policy.judges_suites {
                let (settings, rows, found_groups) = (&settings, &*rows, &found_groups);
                account
                    .problems
                    .extend(Absences { context, suite, settings, rows, found_groups }.problems());
                account.problems.extend(self.nothing_passed(&listed, rows, passing_fixtures));
            }
        }
        Account { rows, ..account }
    }

    fn problem(&self, kind: ProblemKind, message: &str) -> Problem {
        self.context.problem(kind, format!("{}: {message}", self.context.label(self.name())))
    }

    fn differing_listings(&self) -> Vec<Problem> {
        let differing =
            self.binaries.iter().filter(|each| each.differ(self.roster.suite, self.shards));
        let problem = |BinaryListings { binary, .. }: &BinaryListings| {
            let message = format!(
                "its shards listed different tests in {binary}; they need one build, and {SEED_HINT}"
            );
            self.problem(ProblemKind::ListingsDiffer, &message)
        };
        differing.map(problem).collect()
    }

    /// Tests that were not run though their shard had no trouble need a problem to explain them.
    fn unstarted(&self, rows: &[Row]) -> Option<Problem> {
        let had_no_obstacle = |row: &Row| {
            let own = self.shards.iter().find(|shard| Some(shard.plan.job.shard) == row.shard);
            own.is_some_and(|shard| shard.obstacle(&row.suite).is_none())
        };
        let was_tried = |row: &Row| !row.attempts.is_empty() && row.cause != Some(Cause::Stopped);
        let not_run = rows.iter().filter(|row| row.status == Status::NotRun);
        // One that was tried comes first, since the others may only have waited for it.
        let (tried, untried): (Vec<&Row>, Vec<&Row>) = not_run.partition(|row| was_tried(row));
        let mut unexplained =
            tried.into_iter().chain(untried.into_iter().filter(|row| had_no_obstacle(row)));
        let first = unexplained.next()?;
        let (name, why) = (first.title(), first.reason.as_deref().unwrap_or_default());
        let (alike, others): (Vec<&Row>, Vec<&Row>) =
            unexplained.partition(|row| row.reason == first.reason);
        let mut message = match alike.len() {
            0 => format!("{name} did not run: {why}"),
            more => format!("{name} and {} did not run: {why}", counted(more, "other test")),
        };
        if !others.is_empty() {
            message += &format!("; nor did {} more, for other reasons", others.len());
        }
        if first.cause == Some(Cause::PassedOver) && self.roster.suite.kind.may_sample {
            message +=
                &format!("; {SEED_HINT}; if it prints no results, give it no --gtest_output");
        }
        let output = first.failure.as_ref().and_then(|failure| failure.output.clone());
        Some(Problem { output, ..self.problem(ProblemKind::NotRun, &message) })
    }

    /// A fixture that passed for tests which then all skipped is no pass to speak of, and nor is an
    /// excused failure.
    fn nothing_passed(
        &self,
        listed: &SuiteListings,
        rows: &[Row],
        passing_fixtures: usize,
    ) -> Option<Problem> {
        if let Some(gap) = gap_in_suite(self.context.plan, listed) {
            return Some(self.context.problem(ProblemKind::NothingPassed, gap.to_string()));
        }
        let counts = Counts::of(rows);
        let (skipped, absent) = (counts.get(Status::Skipped), counts.get(Status::Absent));
        let is_excused = |row: &&Row| row.excused.is_some() && row.status.is_failure();
        let selected =
            rows.len() - counts.get(Status::Excluded) - rows.iter().filter(is_excused).count();
        if skipped + absent == 0 || skipped + absent + passing_fixtures < selected {
            return None;
        }
        let message = format!("nothing passed: {skipped} skipped, {absent} absent");
        Some(self.problem(ProblemKind::NothingPassed, &message))
    }
}
