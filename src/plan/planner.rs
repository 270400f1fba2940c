//! Puts a plan together, runner by runner, and refuses one that is not fit to run.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::chooser::Chooser;
use super::dealer::Dealer;
use super::selection::lent_levels;
use super::{Inputs, Plan, RunOrigin, RunnerPlan, Selection, SuitePlan};
use crate::error::{Error, Result};
use crate::model::{FORMAT, History, Shard, portable};

#[derive(Debug, Default)]
pub struct Options {
    pub selection: Selection,
    /// Empty is all.
    pub runners: Vec<String>,
    pub suites: Vec<String>,
    pub shards: Option<u32>,
    pub allow_empty: bool,
    pub audit: Option<u32>,
    pub origin: Option<RunOrigin>,
}

impl Options {
    /// Refuses a name or selector that matches nothing.
    pub fn check(&self, inputs: &Inputs) -> Result<()> {
        let config = &inputs.config;
        let runners = || config.runners.iter().map(|runner| runner.name.as_str());
        if let Some(name) = self.runners.iter().find(|name| runners().all(|it| it != *name)) {
            return Err(Error::unknown("runner", name, runners()));
        }
        let suites = || config.suites.iter().map(|suite| suite.name.as_str());
        if let Some(name) = self.suites.iter().find(|name| suites().all(|it| it != *name)) {
            return Err(Error::unknown("suite", name, suites()));
        }
        if self.allow_empty { Ok(()) } else { self.selection.check(inputs) }
    }
}

/// A plan that is fit to run: its selectors match, it selects something, and Actions can take it.
pub fn build(
    inputs: &Inputs,
    options: &Options,
    history: &History,
    now: SystemTime,
) -> Result<Plan> {
    options.check(inputs)?;
    let plan = draft(inputs, options, history);
    if plan.shards.is_empty() && !plan.allow_empty {
        let mut rules = BTreeMap::<String, usize>::new();
        for excluded in &plan.excluded {
            *rules.entry(excluded.reason.rule.to_string()).or_default() += 1;
        }
        let rules: Vec<_> = rules.iter().map(|(rule, count)| format!("{count} {rule}")).collect();
        return Err(Error::input(format!("the plan selects no test ({})", rules.join(", ")))
            .help("widen the selection, or pass --allow-empty if that is intended"));
    }
    if plan.shards.len() > Shard::MOST as usize {
        let (jobs, most) = (plan.shards.len(), Shard::MOST);
        return Err(Error::input(format!("the plan has {jobs} jobs, and GitHub allows {most}"))
            .help("use fewer shards or runners"));
    }
    Ok(plan.seal(now))
}

/// The decisions alone, unchecked and without an id, for commands that only look at them.
pub fn draft(inputs: &Inputs, options: &Options, history: &History) -> Plan {
    let config = &inputs.config;
    let mut plan = Plan {
        format: FORMAT,
        id: String::new(),
        name: config.name.clone(),
        created: 0,
        origin: options.origin.clone(),
        config_dir: portable(&config.dir),
        // Having nothing disabled is an audit's best outcome.
        allow_empty: options.allow_empty || options.audit.is_some(),
        audit: options.audit,
        runners: Vec::new(),
        shards: Vec::new(),
        excluded: Vec::new(),
    };
    let wanted = |names: &[String], name| names.is_empty() || names.contains(name);
    for runner in config.runners.iter().filter(|runner| wanted(&options.runners, &runner.name)) {
        let lent = options.selection.tier.as_ref().and_then(|it| lent_levels(inputs, runner, it));
        let mut chooser = Chooser { runner, options, history, lent, tests: Vec::new() };
        let suites = config.suites.iter().filter(|suite| wanted(&options.suites, &suite.name));
        let mut suites: Vec<SuitePlan> = suites
            .filter_map(|it| chooser.suite(it, inputs.catalog(it, runner), &mut plan.excluded))
            .collect();
        let dealer = Dealer { runner, options, history, tests: chooser.tests };
        let (shard_count, shards) = dealer.deal(&mut suites);
        plan.shards.extend(shards);
        plan.runners.push(RunnerPlan { runner: runner.clone(), shard_count, suites });
    }
    plan
}
