//! What the page is given. `page/data.js` describes the same shapes from the other side.

use std::collections::HashMap;

use serde::Serialize;

use super::prose::Prose;
use super::room::{self, Tally};
use super::rows::{Packer, Test};
use super::timeline::Timeline;
use crate::ledger::{self, Ledger, Row, RunnerProfile, Trend};
use crate::model::{Status, Verdict};
use crate::profile::slowdown::median;
use crate::report::differences::accept_command;
use crate::report::figures::measurement;
use crate::report::group::Group;
use crate::report::plain;
use crate::report::sections::Sections;
use crate::report::sentence::List;
use crate::report::sentence::Sentence;
use crate::report::standing::{base_branch, urgency};
use crate::report::trouble::not_passed;

/// Of a list such as the tests that have vanished.
const MOST_ITEMS: usize = 1000;

/// What needs attention comes first.
const STATUSES: [Status; 9] = [
    Status::Failed,
    Status::Crashed,
    Status::TimedOut,
    Status::Flaky,
    Status::NotRun,
    Status::Passed,
    Status::Skipped,
    Status::Absent,
    Status::Excluded,
];

#[derive(Serialize)]
pub struct Data<'a> {
    name: &'a str,
    verdict: Verdict,
    summary: String,
    cost: String,
    base: &'a str,
    commit: Option<&'a str>,
    plan: Option<&'a str>,
    differences: Vec<Lines>,
    accept: Option<String>,
    causes: Vec<Cause>,
    problems: Vec<Problem>,
    troubled: Vec<Troubled<'a>>,
    advice: Option<Prose>,
    callouts: Vec<Lines>,
    particulars: Vec<Lines>,
    shards: Vec<Timeline<'a>>,
    profiles: &'a [RunnerProfile],
    trends: Vec<Line<'a>>,
    statuses: [Status; 9],
    tests: Vec<Test<'a>>,
    omitted: Vec<Tally<'a>>,
    #[serde(flatten)]
    packer: Packer<'a>,
}

/// A group of the comment. Its rows know it by its position.
#[derive(Serialize)]
struct Cause {
    heading: Prose,
    evidence: Option<String>,
    gating: bool,
}

#[derive(Serialize)]
struct Problem {
    message: Prose,
    gating: bool,
    output: Option<String>,
}

/// Where a problem of one suite is, for the grid.
#[derive(Serialize)]
struct Troubled<'a> {
    runner: &'a str,
    suite: &'a str,
    verdict: Verdict,
}

#[derive(Serialize)]
struct Lines {
    title: &'static str,
    items: Vec<Prose>,
    /// How many more there are.
    rest: usize,
}

/// A measurement over the base branch's runs, and then in this one.
#[derive(Serialize)]
struct Line<'a> {
    runner: &'a str,
    test: &'a str,
    metric: &'a str,
    values: Vec<f64>,
    baseline: f64,
    /// The last value and the baseline, in words.
    now: String,
    usual: String,
    slower: bool,
}

impl<'a> Data<'a> {
    pub fn of(ledger: &'a Ledger) -> Self {
        let sections = Sections::of(ledger);
        let groups = Vec::from_iter(sections.failures.iter().chain(&sections.other_failures));
        let mut cause_of = HashMap::<*const Row, usize>::new();
        for (position, group) in groups.iter().enumerate() {
            cause_of.extend(group.rows.iter().map(|&row| (std::ptr::from_ref(row), position)));
        }

        let mut rows = Vec::from_iter(&ledger.rows);
        let omitted = room::leave_out(&mut rows);
        rows.sort_by_key(|row| STATUSES.iter().position(|&status| status == row.status));
        let failures = rows.partition_point(|row| row.status.is_failure());
        rows[..failures].sort_by_key(|row| urgency(row));
        let mut packer = Packer::default();
        let test = |row: &'a Row| {
            packer.test(row, cause_of.get(&std::ptr::from_ref(row)).copied(), ledger)
        };
        let tests = rows.into_iter().map(test).collect();

        let problems =
            sections.problems.iter().flat_map(|topic| &topic.items).map(|trouble| Problem {
                message: Prose::of(&trouble.sentence),
                gating: trouble.gating,
                output: trouble.output.map(plain::block),
            });
        let not_passed = List { title: "Neither passed nor failed", items: not_passed(ledger) };
        let mut trends = Vec::from_iter(ledger.trends.iter().map(|trend| Line::of(trend, ledger)));
        trends.sort_by_key(|line| !line.slower);
        trends.truncate(MOST_ITEMS);
        Self {
            name: &ledger.name,
            verdict: ledger.verdict,
            summary: sections.verdict_line.clone(),
            cost: sections.cost_line.clone(),
            base: base_branch(ledger),
            commit: ledger.origin.as_ref().map(|origin| &*origin.commit),
            plan: ledger.plan.as_deref(),
            differences: sections.differences.iter().map(Lines::of).collect(),
            accept: accept_command(ledger, None),
            causes: groups.into_iter().map(Cause::of).collect(),
            problems: problems.collect(),
            troubled: ledger.problems.iter().filter_map(Troubled::of).collect(),
            advice: sections.advice.map(Prose::of_words),
            callouts: sections.callouts.iter().chain([&sections.notes]).map(Lines::of).collect(),
            particulars: [&not_passed, &sections.runtimes].map(Lines::of).into(),
            shards: ledger.shards.iter().map(Timeline::of).collect(),
            profiles: &ledger.profiles,
            trends,
            statuses: STATUSES,
            tests,
            omitted,
            packer,
        }
    }
}

impl Cause {
    fn of(group: &Group) -> Self {
        let evidence = group.evidence().unwrap_or_default();
        let words = Vec::from_iter(evidence.split_whitespace()).join(" ");
        Self {
            heading: Prose::of(&group.heading()),
            evidence: (!words.is_empty()).then(|| plain::line(&words, 200)),
            gating: group.lead().gating,
        }
    }
}

impl<'a> Troubled<'a> {
    fn of(problem: &'a ledger::Problem) -> Option<Self> {
        let runner = problem.runner.as_deref()?;
        Some(Self { runner, suite: problem.suite.as_deref()?, verdict: problem.kind.verdict() })
    }
}

impl Lines {
    fn of(list: &List<Sentence>) -> Self {
        Self {
            title: list.title,
            items: list.items.iter().take(MOST_ITEMS).map(Prose::of).collect(),
            rest: list.items.len().saturating_sub(MOST_ITEMS),
        }
    }
}

impl<'a> Line<'a> {
    fn of(Trend { runner, test, metric, earlier }: &'a Trend, ledger: &Ledger) -> Self {
        let baseline = median(earlier.iter().copied());
        let slower = ledger.slowdowns.iter().any(|slowdown| {
            slowdown.runner == **runner
                && slowdown.found.name == **test
                && slowdown.found.metric == metric.name
        });
        Self {
            runner,
            test,
            metric: &metric.name,
            values: earlier.iter().copied().chain([metric.value]).collect(),
            baseline,
            now: measurement(metric.value, &metric.unit),
            usual: measurement(baseline, &metric.unit),
            slower,
        }
    }
}
