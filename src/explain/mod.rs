//! For one test, or those that a glob matches: where it runs, or what stops it. Pure.
//!
//! The answers come from the same roster that a run asks, so they are what would happen.

mod needs;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use arcstr::ArcStr;
use serde::Serialize;

use self::needs::NeedsOfTest;
use crate::error::{Error, Result, nearest};
use crate::inventory::Holdings;
use crate::model::{
    Applies, Cards, Expectation, Expectations, Glob, History, Listed, Listing, Location, Names,
    Naming, Quarantine, Reason, Rule, Runner, Shard, Status, StepKind, Trigger, entry_names,
};
use crate::plan::{JobPlan, Plan, SuitePlan};
use crate::resolve::Roster;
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    pub shard: Option<Shard>,
    /// Why its suite is selected, if suites are chosen by what changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected_by: Option<Trigger>,
    pub rule: Option<Rule>,
    /// The line that stops it, or else the one that lists it.
    #[serde(flatten)]
    pub location: Option<Location>,
    pub reason: Option<String>,
    /// How to make it run, where the rule does not show that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<&'static str>,
    /// Rules that stop part of it, or that wait for the card.
    pub unless: BTreeSet<String>,
    /// Under `cases: true`: the CTest entry that it was found in; or the case that it stands for,
    /// if that has another name; or why it was not looked into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<ArcStr>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case: Option<ArcStr>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_whole: Option<String>,
    #[serde(flatten)]
    pub needs: NeedsOfTest,
    /// The items that name it, on any card.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quarantine: Vec<Quarantine>,
    /// Its lines among the runner's expected results.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<Expectation>,
    /// Oldest first.
    pub history: Vec<Status>,
    pub duration_s: Option<f64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Named<'a> {
    suite: &'a str,
    name: String,
}

/// One suite on one runner.
struct View<'a> {
    job: &'a JobPlan,
    roster: Roster<'a>,
    listed: HashMap<&'a str, Vec<Found<'a>>>,
}

/// A test of some name, in a binary that is at hand.
struct Found<'a> {
    listing: &'a Listing,
    test: &'a Listed,
}

/// `holdings` are those of the binaries at hand.
pub fn explain<'a>(
    plan: &'a Plan,
    history: &'a History,
    holdings: &'a [Holdings<'a>],
    asked: &str,
) -> Result<Explanation<'a>> {
    let mut names = known_names(plan, history);
    let glob = Glob::new(asked);
    let mut inside_asked = BTreeSet::new();
    for listing in holdings.iter().flat_map(|holdings| holdings.listings.iter().flatten()) {
        let named = |test: &Listed| Named { suite: &listing.suite, name: test.name.to_string() };
        names.extend(listing.tests.iter().filter(|test| !test.is_a_helper()).map(named));
        if listing.parent.as_ref().is_some_and(|entry| glob.covers(&entry.name)) {
            inside_asked.extend(listing.tests.iter().map(named));
        }
    }
    let mut found = matching(&names, asked);
    found.append(&mut inside_asked);
    let known = !found.is_empty();
    let subjects = if known { found } else { supposed(plan, &names, asked)? };

    let mut views = HashMap::new();
    for job in &plan.jobs {
        let runner = &job.runner;
        for suite in &job.suites {
            let own = holdings.iter().find(|holdings| holdings.are_those_of(suite, runner));
            let at_hand = own.and_then(|own| own.listings.as_deref().ok()).unwrap_or_default();
            let roster = Roster::new(plan, job, suite, &listings_of(&suite.name, at_hand, &names));
            views.insert(
                (&*runner.name, &*suite.name),
                View { job, roster, listed: by_name(at_hand) },
            );
        }
    }
    let mut tests = Vec::new();
    for named in subjects {
        for planned in plan.runners() {
            let answer = Answer::new(&planned.runner().name, &named, history);
            tests.push(match views.get(&(answer.runner, named.suite)) {
                Some(view) => answer.decide(view),
                None => answer.outside(plan),
            });
        }
    }
    Ok(Explanation { known, tests })
}

fn by_name(listings: &[Arc<Listing>]) -> HashMap<&str, Vec<Found<'_>>> {
    let mut listed = HashMap::<&str, Vec<Found>>::new();
    for listing in listings {
        for test in &listing.tests {
            listed.entry(&test.name).or_default().push(Found { listing, test });
        }
    }
    listed
}

/// Where a suite's binaries are not at hand, the names that are known stand for their tests.
fn listings_of(
    suite: &str,
    at_hand: &[Arc<Listing>],
    names: &BTreeSet<Named>,
) -> Vec<Arc<Listing>> {
    if !at_hand.is_empty() {
        return at_hand.to_vec();
    }
    let known = names.iter().filter(|named| named.suite == suite);
    let tests = known.map(|named| Listed::named(&named.name)).collect();
    vec![Arc::new(Listing { suite: suite.to_owned(), tests, ..Listing::default() })]
}

/// Whatever an entry, an exclusion, a need or history mentions.
fn known_names<'a>(plan: &'a Plan, history: &'a History) -> BTreeSet<Named<'a>> {
    let mut names = BTreeSet::new();
    let mut suites = BTreeSet::<&str>::new();
    for entry in plan.shards.iter().flat_map(|shard| &shard.tests) {
        names.insert(Named { suite: &entry.suite, name: entry.name.clone() });
    }
    for entry in &plan.excluded {
        suites.insert(&entry.suite);
        names.insert(Named { suite: &entry.suite, name: entry.name.clone() });
    }
    for suite in plan.suites() {
        suites.insert(&suite.name);
        let of_categories = suite.rules.categories.iter().flat_map(|category| &category.exclusions);
        for exclusion in suite.rules.exclusions.iter().chain(of_categories) {
            let name = match &exclusion.names {
                Names::Subtests { test, .. } => test.clone(),
                Names::Glob(glob) => glob.to_string(),
                Names::Tags(_) | Names::Markers(_) => continue,
            };
            names.insert(Named { suite: &suite.name, name });
        }
        for line in suite.excuses.expected.iter().flat_map(Expectations::all) {
            names.insert(Named { suite: &suite.name, name: line.test.name.clone() });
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
    for suite in plan.suites() {
        if suite.rules.discover && (suite.kind.could_list)(asked) {
            subjects.insert(Named { suite: &suite.name, name: asked.to_owned() });
        }
    }
    // Nothing has listed a suite that the change leaves out.
    for entry in plan.excluded.iter().filter(|entry| entry.reason.rule == Rule::Unchanged) {
        if entry.name == "*" {
            subjects.insert(Named { suite: &entry.suite, name: asked.to_owned() });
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
            job: None,
            shard: None,
            selected_by: None,
            rule: None,
            location: None,
            reason: None,
            help: None,
            unless: BTreeSet::new(),
            entry: None,
            case: None,
            kept_whole: None,
            needs: NeedsOfTest::default(),
            quarantine: Vec::new(),
            expected: Vec::new(),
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

    fn decide(self, View { job, roster, listed }: &View) -> Self {
        let found = |name: &str| listed.get(name);
        if roster.suite.kind.lists_by_selection && !listed.is_empty() && found(&self.name).is_none()
        {
            let remark = Some("no entry that is selected here has it".to_owned());
            return self.stopped(Reason { remark, ..Reason::new(Rule::Tier, None) });
        }
        let (test, decision) = decide(&self.name, found(&self.name), roster);
        let pick = match decision {
            Decision::Exclude(reason) if reason.rule == Rule::Hidden => {
                return Self {
                    help: roster.suite.kind.to_run_a_hidden_test,
                    ..self.stopped(reason)
                };
            }
            Decision::Exclude(reason) => return self.stopped(reason),
            Decision::Refuse => return self.stopped(Reason::new(Rule::Unlisted, None)),
            Decision::Run(pick) => pick,
        };
        let needs = NeedsOfTest::new(&test, &pick, roster);
        let caveats = roster.selector(Cards::UNKNOWN).caveats(roster.entries.subject(&test), &pick);
        let mut unless =
            BTreeSet::from_iter(caveats.iter().map(|caveat| describe(caveat, roster.runner)));
        unless.extend(needs::caveats(&test, found(&test.name).is_some(), roster));
        let order = &roster.order;
        let steps = order.steps_before(&test).filter(|step| step.kind == StepKind::After);
        for earlier in steps.flat_map(|step| &step.before).map(|&earlier| order.name(earlier)) {
            if let (_, Decision::Exclude(reason)) = decide(earlier, found(earlier), roster) {
                unless.insert(format!("{earlier} is {reason}, so it will be not-run"));
            }
        }
        let declared = test.declared().cloned().unwrap_or_default();
        unless.extend(declared.obstacle.map(|why| format!("{why}, so it will be not-run")));
        unless.extend(declared.caveat.map(str::to_owned));
        let index = roster.shards(&test).first().copied().unwrap_or(1);
        let SuitePlan { excuses, kind, .. } = roster.suite;
        let items = excuses.naming(Naming::of(&test, !kind.has_binaries()));
        let lines = excuses.expected.iter().flat_map(|lines| lines.named(&test.name));
        Self {
            quarantine: items
                .into_iter()
                .filter(|it| it.may_hold(roster.runner))
                .cloned()
                .collect(),
            expected: lines.cloned().collect(),
            runs: true,
            job: job.name.clone(),
            shard: Some(Shard { index, count: job.shard_count }),
            selected_by: roster.suite.selected_by.clone(),
            entry: test.parent.as_ref().map(|entry| entry.name.clone()),
            case: declared.case,
            kept_whole: declared.contents.why_whole().map(str::to_owned),
            location: roster.entry(&test.name).and_then(|entry| entry.location.clone()),
            unless,
            needs,
            ..self
        }
    }
}

/// Of several tests of a name, the first that runs answers for them all. With none, one is supposed.
fn decide<'a>(
    name: &str,
    found: Option<&Vec<Found<'a>>>,
    roster: &Roster<'a>,
) -> (Listed, Decision<'a>) {
    let selector = roster.selector(Cards::UNKNOWN);
    let decisions = found.into_iter().flatten().map(|&Found { listing, test }| {
        (test.clone(), roster.decide(&selector.for_listing(listing), test))
    });
    // `max_by_key` would take the last of equals.
    decisions.min_by_key(|(_, decision)| Reverse(decision.rank())).unwrap_or_else(|| {
        let test = Listed::named(name);
        let decision = roster.decide(&selector, &test);
        (test, decision)
    })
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
