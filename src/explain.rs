//! For one test, or those that a glob matches: where it runs, or what stops it. Pure.
//!
//! The answers come from the same roster that a run asks, so they are what would happen.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;

use crate::error::{Error, Result, nearest};
use crate::journal::Listing;
use crate::model::{
    Applies, Glob, History, Kind, Listed, Location, Names, Off, Reason, Rule, Runner, Shard,
    Status, entry_names, subtest,
};
use crate::plan::{Decision, Plan, Roster, RunnerPlan, Standing, SuitePlan};

#[derive(Serialize)]
pub struct Explanation<'a> {
    /// False for a name that only a binary could confirm.
    pub known: bool,
    pub tests: Vec<Answer<'a>>,
}

#[derive(Serialize)]
pub struct Answer<'a> {
    pub name: String,
    pub suite: &'a str,
    pub runner: &'a str,
    pub runs: bool,
    pub shard: Option<Shard>,
    pub rule: Option<Rule>,
    /// The line that stops it, or else the one that lists it.
    #[serde(flatten)]
    pub location: Option<Location>,
    pub reason: Option<String>,
    /// Rules that stop part of it, or that wait for the card.
    pub unless: BTreeSet<String>,
    /// Oldest first.
    pub history: Vec<Status>,
    pub duration_s: Option<f64>,
}

/// Each a suite and a name.
type Subjects<'a> = BTreeSet<(&'a str, String)>;

/// `listings` are those of the binaries at hand.
pub fn explain<'a>(
    plan: &'a Plan,
    history: &'a History,
    listings: &'a [Arc<Listing>],
    asked: &str,
) -> Result<Explanation<'a>> {
    let listed = listings
        .iter()
        .flat_map(|it| it.tests.iter().map(|test| ((&*it.suite, &*test.name), test)));
    let listed: HashMap<_, _> = listed.collect();
    let mut names = known_names(plan, history);
    names.extend(listed.keys().map(|&(suite, name)| (suite, name.to_owned())));
    let found = matching(&names, asked);
    let known = !found.is_empty();
    let subjects = if known { found } else { supposed(plan, &names, asked)? };

    let mut rosters = HashMap::new();
    for RunnerPlan { runner, suites, .. } in &plan.runners {
        for suite in suites {
            rosters
                .insert((&*runner.name, &*suite.name), (suite, Roster::new(plan, runner, suite)));
        }
    }
    let mut tests = Vec::new();
    for (suite, name) in subjects {
        let test =
            listed.get(&(suite, &*name)).map_or_else(|| Listed::named(&name), |&it| it.clone());
        for planned in &plan.runners {
            let answer = Answer::new(&planned.runner.name, suite, &name, history);
            tests.push(match rosters.get(&(answer.runner, suite)) {
                Some((suite, roster)) => answer.decide(&test, planned, suite, roster),
                None => answer.outside(plan),
            });
        }
    }
    Ok(Explanation { known, tests })
}

/// Whatever an entry, an exclusion or history mentions.
fn known_names<'a>(plan: &'a Plan, history: &'a History) -> Subjects<'a> {
    let selected = plan.shards.iter().flat_map(|it| &it.tests).map(|it| (&it.suite, &it.name));
    let excluded = plan.excluded.iter().map(|it| (&it.suite, &it.name));
    let mut names: Subjects =
        selected.chain(excluded).map(|(suite, name)| (&**suite, name.clone())).collect();
    let mut suites: BTreeSet<&str> = plan.excluded.iter().map(|it| &*it.suite).collect();
    for suite in plan.runners.iter().flat_map(|runner| &runner.suites) {
        suites.insert(&suite.name);
        let of_categories = suite.categories.iter().flat_map(|it| &it.exclusions);
        names.extend(suite.exclusions.iter().chain(of_categories).map(|it| match &it.names {
            Names::Subtests { test, .. } => (&*suite.name, test.clone()),
            Names::Glob(glob) => (&*suite.name, glob.to_string()),
        }));
    }
    let past = history.tests().filter(|(_, suite, ..)| suites.contains(suite));
    names.extend(past.map(|(_, suite, name, _)| (suite, name.to_owned())));
    names.retain(|(_, name)| !is_glob(name));
    names
}

fn is_glob(name: &str) -> bool {
    name.contains(['*', '?'])
}

/// An entry brings its known instances along, since history is kept by instance.
fn matching<'a>(names: &Subjects<'a>, asked: &str) -> Subjects<'a> {
    let glob = Glob::new(asked);
    let is_instance = |of: &str| !is_glob(asked) && entry_names(asked).any(|entry| entry == of);
    let mut found = Subjects::new();
    for (suite, name) in names {
        if glob.covers(name) {
            found.insert((suite, name.clone()));
        } else if is_instance(name) {
            found.insert((suite, asked.to_owned()));
        }
    }
    found
}

/// The suites whose binaries could list an unknown name, unless it looks like a typing mistake.
fn supposed<'a>(plan: &'a Plan, names: &Subjects, asked: &str) -> Result<Subjects<'a>> {
    let near = nearest(asked, names.iter().map(|(_, name)| name.as_str()));
    let could_list = |suite: &&SuitePlan| match suite.kind {
        _ if !suite.discover || is_glob(asked) || near.is_some() => false,
        Kind::Gtest => asked.contains('.'),
        Kind::Ocltst => asked.starts_with("OCL") || subtest(asked).is_some(),
        _ => true,
    };
    let suites = plan.runners.iter().flat_map(|runner| &runner.suites).filter(could_list);
    let subjects: Subjects = suites.map(|suite| (&*suite.name, asked.to_owned())).collect();
    if subjects.is_empty() {
        let help = near.map_or("a glob matches whole names, so try '*part*'".into(), |it| {
            format!("did you mean `{it}`?")
        });
        return Err(
            Error::input(format!("no manifest or history knows a test `{asked}`")).help(help)
        );
    }
    Ok(subjects)
}

impl<'a> Answer<'a> {
    fn new(runner: &'a str, suite: &'a str, name: &str, history: &History) -> Self {
        let past = history.test(runner, suite, name).cloned().unwrap_or_default();
        Self {
            name: name.to_owned(),
            suite,
            runner,
            runs: false,
            shard: None,
            rule: None,
            location: None,
            reason: None,
            unless: BTreeSet::new(),
            history: past.recent,
            duration_s: past.duration_s,
        }
    }

    fn stopped(self, Reason { rule, location, remark }: Reason) -> Self {
        Self { rule: Some(rule), location, reason: remark, ..self }
    }

    /// On a runner that runs nothing of the suite.
    fn outside(self, plan: &Plan) -> Self {
        let mut own =
            plan.excluded.iter().filter(|it| it.runner == self.runner && it.suite == self.suite);
        let entry = own.find(|it| it.name == "*" || entry_names(&self.name).any(|n| n == it.name));
        self.stopped(entry.map_or(Reason::new(Rule::Unlisted, None), |it| it.reason.clone()))
    }

    fn decide(
        self,
        test: &Listed,
        planned: &RunnerPlan,
        suite: &SuitePlan,
        roster: &Roster,
    ) -> Self {
        let name = &*self.name;
        match roster.decide(test, &[]) {
            Decision::Exclude(reason) => return self.stopped(reason),
            Decision::Refuse => return self.stopped(Reason::new(Rule::Unlisted, None)),
            Decision::Run(_) => {}
        }
        let entry = match roster.standing(name) {
            Some(Standing::Selected(entry, _)) => Some(entry),
            _ => None,
        };
        let tier = suite.sieve.selection.tier.as_ref();
        let categories = suite.categories.iter().filter(|category| {
            category.includes(name) && tier.is_none_or(|tier| category.labels.contains(tier))
        });
        // It runs, so a category's exclusion that is sure to hold has been outvoted by another.
        let of_categories = (categories.flat_map(|category| &category.exclusions))
            .filter(|it| it.off.applies(&planned.runner) == Applies::DependsOnCard);
        let by_name = suite.exclusions.iter().chain(of_categories).filter_map(|it| {
            if it.names.covers(name) {
                Some(("it".to_owned(), &it.off))
            } else {
                it.names.reaches_into(name).then(|| (it.names.to_string(), &it.off))
            }
        });
        let own = entry.iter().flat_map(|entry| &entry.off).map(|off| ("it".to_owned(), off));
        let unless = own.chain(by_name).map(|(what, off)| caveat(&what, off, &planned.runner));
        Self {
            runs: true,
            shard: Some(Shard { index: roster.shard(name), count: planned.shard_count }),
            location: entry.and_then(|entry| entry.location.clone()),
            unless: unless.collect(),
            ..self
        }
    }
}

/// Such as `on gfx1100 it is disabled (math.yaml:10)`.
fn caveat(what: &str, off: &Off, runner: &Runner) -> String {
    let targets = off.targets.iter().flatten();
    let cards = targets.filter(|target| target.applies(runner) == Applies::DependsOnCard);
    match off.applies(runner) {
        Applies::DependsOnCard => {
            let cards: Vec<_> = cards.map(ToString::to_string).collect();
            format!("on {} {what} is {}", cards.join(", "), off.reason)
        }
        _ => format!("{what} is {}", off.reason),
    }
}
