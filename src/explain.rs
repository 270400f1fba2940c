//! For one test, or those that a glob matches: where it runs, or what stops it. Pure.
//!
//! The answers come from the same roster that a run asks, so they are what would happen.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use arcstr::ArcStr;
use serde::Serialize;

use crate::error::{Error, Result, nearest};
use crate::model::{
    Applies, Cards, Glob, Gpus, History, Listed, Listing, Location, Names, Reason, Rule, Runner,
    Shard, Status, entry_names,
};
use crate::plan::{Plan, Roster};
use crate::select::{Caveat, Decision};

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
    /// Such as `2` or `all`, if `needs` says.
    pub gpus: Option<Gpus>,
    pub locks: BTreeSet<String>,
    /// The tests that it comes directly after, and before, in the same shard.
    pub after: BTreeSet<ArcStr>,
    pub before: BTreeSet<ArcStr>,
    /// Oldest first.
    pub history: Vec<Status>,
    pub duration_s: Option<f64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Named<'a> {
    suite: &'a str,
    name: String,
}

/// A test of some name, in a binary if one is at hand.
struct Found<'a> {
    listing: Option<&'a Listing>,
    test: &'a Listed,
}

/// `listings` are those of the binaries at hand.
pub fn explain<'a>(
    plan: &'a Plan,
    history: &'a History,
    listings: &'a [Arc<Listing>],
    asked: &str,
) -> Result<Explanation<'a>> {
    let mut names = known_names(plan, history);
    let mut listed = HashMap::<Named, Vec<Found>>::new();
    for listing in listings {
        for test in &listing.tests {
            let named = || Named { suite: &listing.suite, name: test.name.to_string() };
            names.insert(named());
            listed.entry(named()).or_default().push(Found { listing: Some(listing), test });
        }
    }
    let found = matching(&names, asked);
    let known = !found.is_empty();
    let subjects = if known { found } else { supposed(plan, &names, asked)? };

    let mut rosters = HashMap::new();
    for planned in &plan.runners {
        for suite in &planned.suites {
            let own = listings_of(&suite.name, listings, &names);
            let roster = Roster::new(plan, &planned.runner, suite, &own);
            rosters.insert((&*planned.runner.name, &*suite.name), roster);
        }
    }
    let mut tests = Vec::new();
    for named in subjects {
        let supposed = [Found { listing: None, test: &Listed::named(&named.name) }];
        let found = listed.get(&named).map_or(&supposed[..], Vec::as_slice);
        for planned in &plan.runners {
            let answer = Answer::new(&planned.runner.name, &named, history);
            tests.push(match rosters.get(&(answer.runner, named.suite)) {
                Some(roster) => answer.decide(found, roster, planned.shard_count),
                None => answer.outside(plan),
            });
        }
    }
    Ok(Explanation { known, tests })
}

/// Where a suite's binaries are not at hand, the names that are known stand for their tests.
fn listings_of(
    suite: &str,
    at_hand: &[Arc<Listing>],
    names: &BTreeSet<Named>,
) -> Vec<Arc<Listing>> {
    let own: Vec<_> = at_hand.iter().filter(|listing| listing.suite == suite).cloned().collect();
    if !own.is_empty() {
        return own;
    }
    let known = names.iter().filter(|named| named.suite == suite);
    let tests = known.map(|named| Listed::named(&named.name)).collect();
    let (suite, binary) = (suite.to_owned(), String::new());
    vec![Arc::new(Listing { suite, binary, category_args: None, seed: None, tests })]
}

/// Whatever an entry, an exclusion, a need or history mentions.
fn known_names<'a>(plan: &'a Plan, history: &'a History) -> BTreeSet<Named<'a>> {
    let (mut names, mut suites) = (BTreeSet::new(), BTreeSet::<&str>::new());
    for entry in plan.shards.iter().flat_map(|shard| &shard.tests) {
        names.insert(Named { suite: &entry.suite, name: entry.name.clone() });
    }
    for entry in &plan.excluded {
        suites.insert(&entry.suite);
        names.insert(Named { suite: &entry.suite, name: entry.name.clone() });
    }
    for suite in plan.runners.iter().flat_map(|runner| &runner.suites) {
        suites.insert(&suite.name);
        let of_categories = suite.rules.categories.iter().flat_map(|category| &category.exclusions);
        for exclusion in suite.rules.exclusions.iter().chain(of_categories) {
            let name = match &exclusion.names {
                Names::Subtests { test, .. } => test.clone(),
                Names::Glob(glob) => glob.to_string(),
            };
            names.insert(Named { suite: &suite.name, name });
        }
        for mention in suite.rules.needs.mentions() {
            names.insert(Named { suite: &suite.name, name: mention.glob.to_string() });
        }
    }
    for test in history.tests().into_iter().filter(|test| suites.contains(test.suite)) {
        names.insert(Named { suite: test.suite, name: test.name.to_owned() });
    }
    names.retain(|named| !is_glob(&named.name));
    names
}

fn is_glob(name: &str) -> bool {
    name.contains(['*', '?'])
}

/// An entry brings its known instances along, since history is kept by instance.
fn matching<'a>(names: &BTreeSet<Named<'a>>, asked: &str) -> BTreeSet<Named<'a>> {
    let glob = Glob::new(asked);
    let is_instance = |of: &str| !is_glob(asked) && entry_names(asked).any(|entry| entry == of);
    let mut found = BTreeSet::new();
    for Named { suite, name } in names {
        if glob.covers(name) {
            found.insert(Named { suite, name: name.clone() });
        } else if is_instance(name) {
            found.insert(Named { suite, name: asked.to_owned() });
        }
    }
    found
}

/// The suites whose binaries could list an unknown name, unless it looks like a typing mistake.
fn supposed<'a>(
    plan: &'a Plan,
    names: &BTreeSet<Named>,
    asked: &str,
) -> Result<BTreeSet<Named<'a>>> {
    let unknown = Error::input(format!("no manifest or history knows a test `{asked}`"));
    if let Some(near) = nearest(asked, names.iter().map(|named| &*named.name)) {
        return Err(unknown.help(format!("did you mean `{near}`?")));
    }
    let mut subjects = BTreeSet::new();
    for suite in plan.runners.iter().flat_map(|runner| &runner.suites) {
        if suite.rules.discover && (suite.kind.could_list)(asked) {
            subjects.insert(Named { suite: &suite.name, name: asked.to_owned() });
        }
    }
    if subjects.is_empty() || is_glob(asked) {
        return Err(unknown.help("a glob matches whole names, so try '*part*'"));
    }
    Ok(subjects)
}

impl<'a> Answer<'a> {
    fn new(runner: &'a str, named: &Named<'a>, history: &History) -> Self {
        let past = history.test(runner, named.suite, &named.name).cloned().unwrap_or_default();
        Self {
            name: named.name.clone(),
            suite: named.suite,
            runner,
            runs: false,
            shard: None,
            rule: None,
            location: None,
            reason: None,
            unless: BTreeSet::new(),
            gpus: None,
            locks: BTreeSet::new(),
            after: BTreeSet::new(),
            before: BTreeSet::new(),
            history: past.recent,
            duration_s: past.duration_s,
        }
    }

    fn stopped(self, Reason { rule, location, remark }: Reason) -> Self {
        Self { rule: Some(rule), location, reason: remark, ..self }
    }

    /// On a runner that runs nothing of the suite.
    fn outside(self, plan: &Plan) -> Self {
        let entry = plan.excluded.iter().find(|entry| {
            entry.runner == self.runner
                && entry.suite == self.suite
                && (entry.name == "*" || entry_names(&self.name).any(|name| name == entry.name))
        });
        match entry {
            Some(entry) => self.stopped(entry.reason.clone()),
            None => self.stopped(Reason::new(Rule::Unlisted, None)),
        }
    }

    /// Of several tests of its name, one that runs answers for them all.
    fn decide(self, found: &[Found], roster: &Roster, shard_count: u32) -> Self {
        let selector = roster.selector(Cards::UNKNOWN);
        let decisions = found.iter().map(|&Found { listing, test }| {
            let selector = listing.map_or(selector, |listing| selector.for_listing(listing));
            (test, roster.decide(&selector, test))
        });
        let highest = decisions.max_by_key(|(_, decision)| decision.rank());
        let (test, decision) = highest.expect("a name is found or supposed");
        let pick = match decision {
            Decision::Exclude(reason) => return self.stopped(reason),
            Decision::Refuse => return self.stopped(Reason::new(Rule::Unlisted, None)),
            Decision::Run(pick) => pick,
        };
        let caveats = selector.caveats(roster.subject(test), &pick);
        let mut unless: BTreeSet<String> =
            caveats.iter().map(|caveat| describe(caveat, roster.runner)).collect();
        let (needs, order) = (selector.needs(&test.name), &roster.order);
        let (mut after, mut before) = (BTreeSet::new(), BTreeSet::new());
        for step in order.steps_before(&test.name).into_iter().map(|step| &order.steps()[step]) {
            after.extend(step.before.iter().cloned());
            unless.extend(step.complaint());
        }
        for step in order.steps_after(&test.name) {
            before.extend(order.steps()[step].then.iter().cloned());
        }
        Self {
            gpus: needs.gpus.map(|(gpus, _)| gpus),
            locks: needs.locks.into_iter().map(str::to_owned).collect(),
            after,
            before,
            runs: true,
            shard: Some(Shard { index: roster.shard(&test.name), count: shard_count }),
            location: roster.entry(&test.name).and_then(|entry| entry.location.clone()),
            unless,
            ..self
        }
    }
}

/// Such as `on gfx1100 it is disabled (math.yaml:10)`.
fn describe(Caveat { part, off }: &Caveat, runner: &Runner) -> String {
    let what = part.map_or("it".to_owned(), Names::to_string);
    if off.applies(runner) != Applies::DependsOnCard {
        return format!("{what} is {}", off.reason);
    }
    let cards: Vec<_> = off.cards(runner).iter().map(ToString::to_string).collect();
    format!("on {} {what} is {}", cards.join(", "), off.reason)
}
