//! One suite on one runner: its rows, and what is judged of it as a whole.

mod flakes;
mod order;
mod rows;

use std::collections::HashSet;
use std::mem::take;

use indexmap::IndexMap;

use self::rows::{Rows, Unfound};
use super::account::Account;
use super::context::Context;
use super::counts::Counts;
use super::problem::{Problem, ProblemKind};
use super::row::Row;
use super::shard::ShardEvidence;
use super::{absences, history};
use crate::gate::Finding;
use crate::model::{Cards, Cause, NodeList, Order, Settings, Status, counted};
use crate::plan::SuitePlan;
use crate::resolve::{SuiteList, gap_in_suite};

pub struct SuiteLedger<'a> {
    context: Context<'a>,
    suite: &'a SuitePlan,
    /// Those of the first shard that found any, and the settings for them.
    cards: &'a Cards,
    settings: Settings,
    /// By binary, as the first shard that could list it did.
    lists: IndexMap<&'a str, &'a NodeList>,
    made: Rows<'a>,
    /// With the positions of their shards. Why a shard is missing is known only at the end.
    unfound: Vec<(usize, &'a str, Unfound<'a>)>,
    flaky_binaries: HashSet<&'a str>,
    found: Account,
}

impl<'a> SuiteLedger<'a> {
    pub fn new(context: Context<'a>, suite: &'a SuitePlan, shards: &[ShardEvidence<'a>]) -> Self {
        let mut lists = IndexMap::new();
        for (binary, list) in shards.iter().flat_map(|shard| shard.lists_of(&suite.name)) {
            lists.entry(binary).or_insert(list);
        }
        let order = Order::new(&suite.rules.needs, lists.values().flat_map(|list| list.tests()));
        let cards = shards.iter().map(ShardEvidence::cards).find(|cards| !cards.archs.is_empty());
        let cards = cards.unwrap_or(Cards::UNKNOWN);
        Self {
            context,
            suite,
            cards,
            settings: suite.settings_for(context.runner(), cards),
            lists,
            made: Rows::new(context, suite, order),
            unfound: Vec::new(),
            flaky_binaries: HashSet::new(),
            found: Account::default(),
        }
    }

    fn name(&self) -> &'a str {
        &self.suite.name
    }

    /// `shard` is a position among `shards`.
    pub fn add(&mut self, finding: Finding<'a>, shard: Option<usize>, shards: &[ShardEvidence]) {
        match (finding, shard) {
            (Finding::Test { node, judged, cases }, Some(shard)) => {
                self.made.add_judged(&shards[shard], node, &judged, &cases);
            }
            (Finding::Excluded(node) | Finding::Refused(node), Some(shard)) => {
                self.made.add_unjudged(&shards[shard], node);
            }
            (Finding::Absent { entry }, Some(shard)) => {
                self.unfound.push((shard, entry, Unfound::Absent));
            }
            (Finding::NotListed { entry }, Some(shard)) => {
                self.unfound.push((shard, entry, Unfound::NotAsked));
            }
            (Finding::TurnedOff { entry, reason }, Some(shard)) => {
                self.unfound.push((shard, entry, Unfound::TurnedOff(reason)));
            }
            (Finding::TooManyAbsent(found), _) => {
                let problems =
                    absences::problems(&self.context, self.name(), &self.settings, &found);
                self.found.problems.extend(problems);
            }
            (Finding::FlakyBinary { death, is_waived }, _) => {
                if self.flaky_binaries.insert(&death.binary) {
                    self.found.add(self.flaky_binary(death, is_waived));
                }
            }
            (Finding::ListsDiffer { binary }, _) => {
                let mut message =
                    format!("its shards listed different tests in {binary}; they need one build");
                message
                    .extend(self.suite.kind.if_listings_differ.map(|hint| format!(", and {hint}")));
                self.found.problems.push(self.problem(ProblemKind::ListingsDiffer, &message));
            }
            _ => unreachable!("any other finding is about a whole shard"),
        }
    }

    /// `None` unless some shard listed every binary.
    pub fn listed(&self, shards: &[ShardEvidence]) -> Option<SuiteList<'_>> {
        if !shards.iter().any(|shard| shard.listed_all(self.name())) {
            return None;
        }
        Some(SuiteList {
            runner: self.context.runner(),
            suite: self.suite,
            entries: &self.made.entries,
            cards: self.cards,
            binaries: self.lists.values().copied().collect(),
        })
    }

    /// This takes its rows and problems.
    pub fn account(&mut self, shards: &[ShardEvidence]) -> Account {
        self.add_rows_without_results(shards);
        let mut rows = take(&mut self.made.rows);
        let Rows { entries, order, tied, .. } = &self.made;
        order::explain(&mut rows, tied, order, entries, shards);
        let passing_fixtures = order::count_once(&mut rows, tied);

        let mut account = take(&mut self.found);
        account.commands = rows.extract_if(.., |row| row.is_told_by_cases).collect();
        account.doubled = take(&mut self.made.doubled);
        account.differences = take(&mut self.made.differences);
        let context = &self.context;
        let judges_suites = context.plan.policy().judges_suites;
        account.trends = history::trends(context, self.name(), &rows);
        account.problems.extend(self.unstarted(&rows, shards));
        if judges_suites {
            account.add(self.flaky_tests(self.settings.flaky, &mut rows));
        }
        if let Some(listed) = self.listed(shards)
            && context.is_whole()
        {
            account.vanished = history::vanished(context, &listed, &rows, &account.commands);
            if judges_suites {
                account.problems.extend(self.nothing_passed(&listed, &rows, passing_fixtures));
            }
        }
        Account { rows, ..account }
    }

    fn add_rows_without_results(&mut self, shards: &[ShardEvidence]) {
        // For a shard that could not list a binary, another's list shows what it would have run.
        for shard in shards {
            let own: HashSet<&str> =
                shard.lists_of(self.name()).map(|(binary, _)| binary).collect();
            for (_, list) in self.lists.iter().filter(|(binary, _)| !own.contains(*binary)) {
                for node in list.nodes().filter(|node| node.is_in_shard(shard.plan.id.shard.index))
                {
                    self.made.add_unjudged(shard, node);
                }
            }
        }
        for (shard, entry, why) in take(&mut self.unfound) {
            self.made.add_unfound(&shards[shard], entry, why);
        }
        if self.suite.rules.discover && self.lists.is_empty() {
            self.made.add_whole_suite(shards);
        }
    }

    fn problem(&self, kind: ProblemKind, message: &str) -> Problem {
        self.context.problem(kind, format!("{}: {message}", self.context.label(self.name())))
    }

    /// Tests that were not run though their shard had no trouble need a problem to explain them.
    fn unstarted(&self, rows: &[Row], shards: &[ShardEvidence]) -> Option<Problem> {
        let had_no_obstacle = |row: &Row| {
            let own = shards.iter().find(|shard| Some(shard.plan.id.shard) == row.shard);
            own.is_some_and(|shard| shard.obstacle(&row.suite).is_none())
        };
        let was_tried = |row: &Row| !row.attempts.is_empty() && row.cause != Some(Cause::Stopped);
        let not_run = rows.iter().filter(|row| row.status == Status::NotRun);
        // One that was tried comes first, since the others may only have waited for it.
        let (tried, untried): (Vec<&Row>, Vec<&Row>) = not_run.partition(|row| was_tried(row));
        let mut unexplained =
            tried.into_iter().chain(untried.into_iter().filter(|row| had_no_obstacle(row)));
        let first = unexplained.next()?;
        let name = first.title();
        let why = first.reason.as_deref().unwrap_or_default();
        let (alike, others): (Vec<&Row>, Vec<&Row>) =
            unexplained.partition(|row| row.reason == first.reason);
        let mut message = match alike.len() {
            0 => format!("{name} did not run: {why}"),
            more => format!("{name} and {} did not run: {why}", counted(more, "other test")),
        };
        if !others.is_empty() {
            message += &format!("; nor did {} more, for other reasons", others.len());
        }
        if first.cause == Some(Cause::PassedOver)
            && let Some(hint) = self.suite.kind.if_listings_differ
        {
            message += &format!("; {hint}");
            message
                .extend(self.suite.kind.if_a_test_is_passed_over.map(|hint| format!("; {hint}")));
        }
        let output = first.failure.as_ref().and_then(|failure| failure.output.clone());
        Some(Problem { output, ..self.problem(ProblemKind::NotRun, &message) })
    }

    /// A fixture that passed for tests which then all skipped is no pass to speak of, and nor is an
    /// excused failure.
    fn nothing_passed(
        &self,
        listed: &SuiteList,
        rows: &[Row],
        passing_fixtures: usize,
    ) -> Option<Problem> {
        if let Some(gap) = gap_in_suite(self.context.plan, listed) {
            return Some(self.context.problem(ProblemKind::NothingPassed, gap.to_string()));
        }
        let counts = Counts::of(rows);
        let (skipped, absent) = (counts.get(Status::Skipped), counts.get(Status::Absent));
        let is_excused = |row: &&Row| row.excused.is_some() && row.status.is_failure();
        let excused = rows.iter().filter(is_excused).count();
        let selected = rows.len() - counts.get(Status::Excluded);
        let without_a_pass = skipped + absent + excused;
        if without_a_pass == 0 || without_a_pass + passing_fixtures < selected {
            return None;
        }
        let mut message = format!("nothing passed: {skipped} skipped, {absent} absent");
        if excused > 0 {
            message += &format!(", {excused} excused");
        }
        Some(self.problem(ProblemKind::NothingPassed, &message))
    }
}
