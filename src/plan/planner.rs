//! Puts a plan together, job by job, and refuses one that is not fit to run.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::chooser::{Chooser, Chosen};
use super::dealer::Dealer;
use super::gaps::gaps_in_manifests;
use super::options::Options;
use super::stored::{Excluded, JobPlan, Plan, ShardPlan, StoredPath};
use crate::config::Job;
use crate::error::{Error, Result};
use crate::model::{FORMAT, History, Levels, Shard, Sharding};
use crate::project::Project;
use crate::select::{self, Occasion, Rerun};

/// How many bytes a plan spends on saying where discovered tests go.
const ROOM_FOR_NAMES: usize = 2 << 20;

/// A plan that is fit to run: its selectors match, it selects something, and Actions can take it.
/// `now` is in milliseconds since 1970.
pub fn build(project: &Project, options: &Options, history: &History, now: u64) -> Result<Plan> {
    options.check(project)?;
    let mut plan = draft(project, options, history);
    if plan.shards.is_empty() && !plan.allow_empty && !plan.leaves_out_the_unchanged() {
        return Err(no_jobs(&plan));
    }
    for runner in plan.runners().map(|planned| &planned.runner().name) {
        let shards = plan.shards_of(runner).count();
        let most = Shard::MOST as usize;
        if shards > most {
            let message = format!("runner {runner} has {shards} jobs, and GitHub allows {most}");
            return Err(Error::input(message).help("use fewer shards, or split the runner in two"));
        }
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
    known_tags.retain(|tag| selection.tags.contains(tag) || selection.exclude_tags.contains(tag));
    let mut plan = Plan {
        format: FORMAT,
        id: String::new(),
        name: project.config.name.clone(),
        created: 0,
        origin: options.origin.clone(),
        config_dir: StoredPath::new(&project.config.dir),
        allow_empty: options.allow_empty,
        purpose: options.purpose,
        repeat: options.repeat,
        seed: options.seed,
        known_tags: Some(known_tags),
        postponed: Rerun::default(),
        comparison: options.impact.as_ref().and_then(|impact| impact.comparison.clone()),
        expected: None,
        jobs: Vec::new(),
        shards: Vec::new(),
        excluded: Vec::new(),
    };
    let runners = options.runners_of(project);
    let jobs =
        Vec::from_iter(runners.iter().map(|runner| Job::all(&project.config.suites, runner)));
    let is_split = |job: &&Job| {
        let sharding = options.shards_of(job.name.as_deref()).map(Sharding::Count);
        !job.suites.is_empty() && sharding.unwrap_or(job.runner.sharding) != Sharding::Count(1)
    };
    let room_for_names = ROOM_FOR_NAMES / jobs.iter().flatten().filter(is_split).count().max(1);
    for (runner, jobs) in runners.iter().zip(jobs) {
        let tier = selection.tier.as_deref();
        let borrowed_levels = tier.and_then(|tier| select::borrowed_levels(project, runner, tier));
        let planner = JobPlanner { project, options, history, borrowed_levels, room_for_names };
        planner.add_runner(jobs, &mut plan);
    }
    if let Some(rerun) = &options.rerun {
        plan.postponed = rerun.of_suites(|name| plan.suites().all(|suite| suite.name != name));
    }
    if options.policy().allows_excuses() {
        plan.expect(project, options.suites.is_empty() && options.rerun.is_none());
    }
    plan
}

/// Plans the jobs of one runner.
struct JobPlanner<'a> {
    project: &'a Project,
    options: &'a Options,
    history: &'a History,
    borrowed_levels: Option<Levels>,
    room_for_names: usize,
}

/// What one job adds to a plan.
struct Drafted {
    job: JobPlan,
    shards: Vec<ShardPlan>,
    excluded: Vec<Excluded>,
}

impl JobPlanner<'_> {
    fn add_runner(&self, mut jobs: Vec<Job>, plan: &mut Plan) {
        let is_wanted = |job: &Job| job.suites.iter().any(|suite| self.options.wants(suite));
        jobs.retain(|job| job.name.is_none() || is_wanted(job));
        let (first, rest): (Vec<Job>, Vec<Job>) = jobs.into_iter().partition(|job| job.first);
        let draft = |jobs: &[Job], occasion| {
            Vec::from_iter(jobs.iter().map(|job| self.draft(job, occasion)))
        };
        let rest = draft(&rest, Occasion::ForItsOwnSake);
        let mut all = draft(&first, Occasion::ForItsOwnSake);
        // One first job that runs brings along the others too.
        if all.iter().chain(&rest).any(|draft| !draft.shards.is_empty()) {
            all = draft(&first, Occasion::BeforeAnother);
        }
        all.extend(rest);

        for Drafted { job, shards, excluded } in all {
            plan.shards.extend(shards);
            plan.excluded.extend(excluded);
            plan.jobs.push(job);
        }
    }

    fn draft(&self, job: &Job, occasion: Occasion) -> Drafted {
        let Self { project, options, history, borrowed_levels, room_for_names } = *self;
        let runner = &job.runner;
        let name = job.name.as_deref();
        let policy = options.policy();
        let chooser = Chooser { runner, job: name, options, history, borrowed_levels };
        let mut chosen = Chosen::default();
        for suite in job.suites.iter().filter(|suite| options.wants(suite)) {
            let affected = options.impact.as_ref().map(|impact| impact.on(suite, occasion));
            chooser.add(suite, project.catalog(suite, runner), affected, &mut chosen);
        }
        let shards = options.shards_of(name);
        let dealer = Dealer { runner, job: name, shards, policy, history, room_for_names };
        let deal = dealer.deal(chosen.tests, &chosen.tied, &mut chosen.suites);
        let job = JobPlan {
            runner: runner.clone(),
            name: job.name.clone(),
            first: job.first,
            timeout: job.timeout,
            shard_count: deal.count,
            suites: chosen.suites,
            empty_tiers: chosen.empty_tiers,
            lines_of_no_suite: Vec::new(),
        };
        Drafted { job, shards: deal.shards, excluded: chosen.excluded }
    }
}

/// What the tier does to suites that lack it, or have nothing in it.
pub fn warnings(project: &Project, options: &Options, plan: &Plan) -> Vec<String> {
    let Some(tier) = &options.selection.tier else { return Vec::new() };
    let lacking =
        options.suites_of(project).filter_map(|suite| select::tier_warning(project, suite, tier));
    let empty = plan.jobs.iter().flat_map(|job| gaps_in_manifests(plan, job));
    lacking.chain(empty.map(|gap| gap.to_string())).collect()
}
