use std::collections::BTreeSet;

use serde::Serialize;

use super::history::HistoryFile;
use super::selection::Selectors;
use super::source::Source;
use super::{Format, terminal};
use crate::error::{Error, Result, nearest};
use crate::model::{
    Glob, History, Kind, Listed, Location, Names, Reason, Rule, Shard, Status, subtest,
};
use crate::plan::{self, Decision, Plan, Roster, RunnerPlan, Standing, SuitePlan};
use crate::report::{seconds, text};

/// Say where a test runs, or which line stops it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate explain 'Unit_hipMemset*' --tier quick")]
pub struct Args {
    /// A test's name, or a glob
    #[arg(value_name = "NAME")]
    test: Glob,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    history: HistoryFile,
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    source: Source,
}

#[derive(Serialize)]
struct Answer<'a> {
    name: String,
    suite: &'a str,
    runner: &'a str,
    runs: bool,
    shard: Option<Shard>,
    rule: Option<Rule>,
    /// The line that stops it, or else the one that lists it.
    #[serde(flatten)]
    location: Option<Location>,
    reason: Option<String>,
    /// Rules that hold or not according to the card.
    unless: Vec<String>,
    /// Oldest first.
    history: Vec<Status>,
    duration_s: Option<f64>,
}

impl Args {
    pub fn execute(self) -> Result<()> {
        let (inputs, history) = (self.source.inputs()?, self.history.load());
        self.selectors.options().check(&inputs)?;
        let plan = plan::draft(&inputs, &self.selectors.options(), &history);
        let known = known_names(&plan, &history);
        let asked = self.test.to_string();
        let is_glob = asked.contains(['*', '?']);
        let mut subjects: BTreeSet<(&str, &str)> = (known.iter())
            .filter_map(|(suite, name)| match is_glob {
                true => self.test.matches(name).then_some((*suite, name.as_str())),
                false => Glob::new(name).covers(&asked).then_some((*suite, asked.as_str())),
            })
            .collect();
        if subjects.is_empty() {
            let near = nearest(&asked, known.iter().map(|(_, name)| name.as_str()));
            let discovering =
                plan.runners.iter().flat_map(|it| &it.suites).filter(|it| could_list(it, &asked));
            subjects.extend(
                discovering.filter(|_| !is_glob && near.is_none()).map(|it| (&*it.name, &*asked)),
            );
            if subjects.is_empty() {
                let help = near.map_or("try a glob, such as '*part*'".into(), |it| {
                    format!("did you mean `{it}`?")
                });
                return Err(Error::input(format!("no manifest or history knows a test `{asked}`"))
                    .help(help));
            }
            terminal::warn(
                "no manifest or history knows that name; this holds if a binary lists it",
            );
        }
        let rosters: Vec<_> = (plan.runners.iter())
            .flat_map(|runner| runner.suites.iter().map(move |suite| (runner, suite)))
            .map(|(it, suite)| (&it.runner.name, suite, Roster::new(&plan, &it.runner, suite)))
            .collect();
        let mut answers = Vec::new();
        for &(suite, name) in &subjects {
            for runner in &plan.runners {
                let own = rosters
                    .iter()
                    .find(|(on, of, _)| **on == runner.runner.name && of.name == suite);
                let own = own.map(|(_, suite, roster)| (*suite, roster));
                answers.push(answer(&plan, runner, suite, own, name, &history));
            }
        }
        match self.format {
            Format::Json => terminal::print_object(serde_json::json!({ "tests": answers })),
            Format::Text => terminal::print(&describe(&answers)),
        }
    }
}

/// Every (suite, name) that an entry, an exclusion or history mentions.
fn known_names<'a>(plan: &'a Plan, history: &'a History) -> BTreeSet<(&'a str, String)> {
    let selected =
        plan.shards.iter().flat_map(|it| &it.tests).map(|it| (&*it.suite, it.name.clone()));
    let excluded = plan.excluded.iter().map(|it| (&*it.suite, it.name.clone()));
    let suites = || plan.runners.iter().flat_map(|runner| &runner.suites);
    let mentioned = suites().flat_map(|suite| {
        let exclusions =
            suite.exclusions.iter().chain(suite.categories.iter().flat_map(|it| &it.exclusions));
        exclusions.map(|exclusion| match &exclusion.names {
            Names::Subtests { test, .. } => (&*suite.name, test.clone()),
            Names::Glob(glob) => (&*suite.name, glob.to_string()),
        })
    });
    let past = history.tests().filter(|(_, suite, ..)| suites().any(|it| it.name == *suite));
    let all = selected
        .chain(excluded)
        .chain(mentioned)
        .chain(past.map(|(_, suite, name, _)| (suite, name.into())));
    all.filter(|(_, name)| !name.contains(['*', '?'])).collect()
}

/// Whether a suite that only its binaries know could have a test spelt like this.
fn could_list(suite: &SuitePlan, name: &str) -> bool {
    suite.discover
        && match suite.kind {
            Kind::Gtest => name.contains('.'),
            Kind::Ocltst => name.starts_with("OCL") || subtest(name).is_some(),
            _ => true,
        }
}

fn answer<'a>(
    plan: &'a Plan,
    planned: &'a RunnerPlan,
    suite: &'a str,
    own: Option<(&SuitePlan, &Roster)>,
    name: &str,
    history: &History,
) -> Answer<'a> {
    let runner = &*planned.runner.name;
    let past = history.test(runner, suite, name).cloned().unwrap_or_default();
    let answer = Answer {
        name: name.to_owned(),
        suite,
        runner,
        runs: false,
        shard: None,
        rule: None,
        location: None,
        reason: None,
        unless: Vec::new(),
        history: past.recent,
        duration_s: past.duration_s,
    };
    let stopped = |answer, Reason { rule, location, remark }| Answer {
        rule: Some(rule),
        location,
        reason: remark,
        ..answer
    };
    let Some((suite_plan, roster)) = own else {
        let mut excluded =
            plan.excluded.iter().filter(|it| it.runner == runner && it.suite == suite);
        let excluded = excluded.find(|it| Glob::new(&it.name).covers(name));
        return stopped(
            answer,
            excluded.map_or(Reason::new(Rule::Unlisted, None), |it| it.reason.clone()),
        );
    };
    match roster.decide(&Listed::named(name), &[]) {
        Decision::Exclude(reason) => stopped(answer, reason),
        Decision::Refuse => stopped(answer, Reason::new(Rule::Unlisted, None)),
        Decision::Run(_) => {
            let entry = roster.standing(name).and_then(|it| {
                if let Standing::Selected(entry, _) = it { Some(entry) } else { None }
            });
            let of_categories = suite_plan
                .categories
                .iter()
                .filter(|it| it.includes(name))
                .flat_map(|it| &it.exclusions);
            let partial = suite_plan
                .exclusions
                .iter()
                .chain(of_categories)
                .filter(|it| it.names.reaches_into(name));
            let partial = partial.map(|it| (it.names.to_string(), &it.off));
            let offs = entry
                .iter()
                .flat_map(|entry| &entry.off)
                .map(|off| (name.to_owned(), off))
                .chain(partial);
            let unless = offs.map(|(what, off)| {
                let targets =
                    off.targets.iter().flatten().map(ToString::to_string).collect::<Vec<_>>();
                let place = if targets.is_empty() {
                    String::new()
                } else {
                    format!(" on {}", targets.join(", "))
                };
                format!("{what}{place} is {}", off.reason)
            });
            Answer {
                runs: true,
                shard: Some(Shard { index: roster.shard(name), count: planned.shard_count }),
                location: entry.and_then(|entry| entry.location.clone()),
                unless: Vec::from_iter(BTreeSet::from_iter(unless)),
                ..answer
            }
        }
    }
}

fn describe(answers: &[Answer]) -> String {
    let line = |it: &Answer| {
        let mut line = match (it.shard, it.rule) {
            (Some(shard), _) => format!("{}: runs in shard {shard}", it.runner),
            (_, rule) => {
                let (rule, location) = (rule.unwrap_or(Rule::Unlisted), it.location.clone());
                format!(
                    "{}: does not run: {}",
                    it.runner,
                    Reason { rule, location, remark: it.reason.clone() }
                )
            }
        };
        line.extend(it.unless.iter().map(|rule| format!("; but {rule}")));
        if !it.history.is_empty() {
            let runs = it
                .history
                .chunk_by(PartialEq::eq)
                .map(|runs| format!("{} ×{}", runs[0], runs.len()));
            line += &format!("; lately {}", runs.collect::<Vec<_>>().join(", then "));
        }
        line + &it
            .duration_s
            .map(|duration| format!("; takes {}", seconds(duration)))
            .unwrap_or_default()
    };
    let lists =
        answers.chunk_by(|a, b| (&a.name, a.suite) == (&b.name, b.suite)).filter_map(|test| {
            let listed = test.iter().filter(|it| it.runs).find_map(|it| it.location.as_ref());
            let listed = listed.map(|location| format!(", {location}")).unwrap_or_default();
            let title = crate::report::plain::line(
                &format!("{} (suite {}{listed})", test[0].name, test[0].suite),
                500,
            );
            text::list(&title, test.iter().map(line))
        });
    lists.collect::<Vec<_>>().join("\n\n") + "\n"
}
