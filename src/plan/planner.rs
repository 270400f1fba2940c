//! Puts a plan together, runner by runner, and refuses one that is not fit to run.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::chooser::{Chooser, Chosen};
use super::dealer::Dealer;
use super::gaps::gaps_in_manifests;
use super::stored::{Plan, RunOrigin, RunnerPlan};
use super::ties::check_needs;
use crate::config::Suite;
use crate::error::{Error, Result};
use crate::model::{FORMAT, History, Purpose, Runner, Shard, portable};
use crate::project::Project;
use crate::select::{self, Known, Selection};

/// How many bytes a plan spends on saying where discovered tests go.
const ROOM_FOR_NAMES: usize = 2 << 20;

#[derive(Debug, Default)]
pub struct Options {
    pub selection: Selection,
    /// Empty is all.
    pub runners: Vec<String>,
    pub suites: Vec<String>,
    pub shards: Option<u32>,
    pub allow_empty: bool,
    pub purpose: Purpose,
    pub origin: Option<RunOrigin>,
}

impl Options {
    /// Refuses a name or selector that matches nothing, and needs that cannot be met.
    pub fn check(&self, project: &Project) -> Result<()> {
        let config = &project.config;
        check_names("runner", &self.runners, config.runners.iter().map(|runner| &*runner.name))?;
        check_names("suite", &self.suites, config.suites.iter().map(|suite| &*suite.name))?;
        for runner in self.runners_of(project) {
            for suite in self.suites_of(project).filter(|suite| suite.runs_on(runner)) {
                check_needs(suite, runner, project.catalog(suite, runner))?;
            }
        }
        if self.allow_empty {
            return Ok(());
        }
        let known = Known::of_project(project, &self.selection);
        match self.selection.unmatched(&known) {
            Some(unmatched) => Err(unmatched.error(&known)),
            None => Ok(()),
        }
    }

    fn runners_of<'a>(&self, project: &'a Project) -> impl Iterator<Item = &'a Runner> {
        project.config.runners.iter().filter(|runner| is_wanted(&self.runners, &runner.name))
    }

    fn suites_of<'a>(&self, project: &'a Project) -> impl Iterator<Item = &'a Suite> {
        project.config.suites.iter().filter(|suite| is_wanted(&self.suites, &suite.name))
    }
}

fn is_wanted(wanted: &[String], name: &String) -> bool {
    wanted.is_empty() || wanted.contains(name)
}

fn check_names<'a>(
    what: &str,
    asked: &[String],
    known: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let known: Vec<&str> = known.collect();
    match asked.iter().find(|name| !known.contains(&name.as_str())) {
        Some(unknown) => Err(Error::unknown(what, unknown, known)),
        None => Ok(()),
    }
}

/// A plan that is fit to run: its selectors match, it selects something, and Actions can take it.
/// `now` is in milliseconds since 1970.
pub fn build(project: &Project, options: &Options, history: &History, now: u64) -> Result<Plan> {
    options.check(project)?;
    let mut plan = draft(project, options, history);
    if plan.shards.is_empty() && !plan.allow_empty {
        return Err(no_jobs(&plan));
    }
    if plan.shards.len() > Shard::MOST as usize {
        let (jobs, most) = (plan.shards.len(), Shard::MOST);
        return Err(Error::input(format!("the plan has {jobs} jobs, and GitHub allows {most}"))
            .help("use fewer shards or runners"));
    }
    let content = serde_json::to_vec(&plan).expect("a plan has only string keys");
    plan.id = hex::encode(&Sha256::digest(content)[..8]);
    plan.created = now;
    Ok(plan)
}

fn no_jobs(plan: &Plan) -> Error {
    let mut rules = BTreeMap::<String, usize>::new();
    for excluded in &plan.excluded {
        *rules.entry(excluded.reason.rule.to_string()).or_default() += 1;
    }
    let rules: Vec<_> = rules.iter().map(|(rule, count)| format!("{count} {rule}")).collect();
    Error::input(format!("the plan selects no test ({})", rules.join(", ")))
        .help("widen the selection, or pass --allow-empty if that is intended")
}

/// The decisions alone, unchecked and without an id, for commands that only look at them.
pub fn draft(project: &Project, options: &Options, history: &History) -> Plan {
    let selection = &options.selection;
    let mut known_tags = project.tags();
    known_tags.retain(|tag| selection.tags.contains(tag));
    known_tags.extend(selection.exclude_tags.iter().cloned());
    let mut plan = Plan {
        format: FORMAT,
        id: String::new(),
        name: project.config.name.clone(),
        created: 0,
        origin: options.origin.clone(),
        config_dir: portable(&project.config.dir),
        allow_empty: options.allow_empty,
        purpose: options.purpose,
        known_tags: Some(known_tags),
        runners: Vec::new(),
        shards: Vec::new(),
        excluded: Vec::new(),
    };
    let policy = plan.policy();
    let room_for_names = ROOM_FOR_NAMES / options.runners_of(project).count().max(1);
    for runner in options.runners_of(project) {
        let tier = selection.tier.as_deref();
        let borrowed_levels = tier.and_then(|tier| select::borrowed_levels(project, runner, tier));
        let chooser = Chooser { runner, selection, policy, history, borrowed_levels };
        let mut chosen = Chosen::default();
        for suite in options.suites_of(project) {
            chooser.add(suite, project.catalog(suite, runner), &mut chosen);
        }
        let dealer = Dealer { runner, shards: options.shards, policy, history, room_for_names };
        let deal = dealer.deal(chosen.tests, &chosen.tied, &mut chosen.suites);
        plan.shards.extend(deal.shards);
        plan.excluded.extend(chosen.excluded);
        plan.runners.push(RunnerPlan {
            runner: runner.clone(),
            shard_count: deal.count,
            suites: chosen.suites,
            empty_tiers: chosen.empty_tiers,
        });
    }
    plan
}

/// What the tier does to suites that lack it, or have nothing in it.
pub fn warnings(project: &Project, options: &Options, plan: &Plan) -> Vec<String> {
    let Some(tier) = &options.selection.tier else { return Vec::new() };
    let lacking =
        options.suites_of(project).filter_map(|suite| select::tier_warning(project, suite, tier));
    let empty = plan.runners.iter().flat_map(|runner| gaps_in_manifests(plan, runner));
    lacking.chain(empty.map(|gap| gap.to_string())).collect()
}
