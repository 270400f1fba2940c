//! What the config and manifests show by themselves. Pure.

use std::collections::{BTreeSet, HashSet};

use super::Unexplained;
use crate::model::{Catalog, Code, Finding, Glob, History, Rule, Target, counted};
use crate::plan::{self, Options, Plan};
use crate::project::Project;
use crate::select::{self, Selection};

/// `plan` selects everything.
pub fn findings(project: &Project, plan: &Plan, how: Unexplained) -> Vec<Finding> {
    let mut findings = project.findings();
    findings.extend(upstream_targets(project));
    findings.extend(off_everywhere(plan));
    findings.extend(empty_tiers(project));
    findings.extend(impossible_needs(project));
    findings.extend(unexplained(project, how));
    findings
}

fn upstream_targets(project: &Project) -> Vec<Finding> {
    let mut findings = Vec::new();
    for off in project.entries().flat_map(|entry| &entry.off) {
        for target in off.targets.iter().flatten() {
            let Some(reading) = upstream_reading(target) else { continue };
            let message = format!("upstream's build reads `{target}` differently: {reading}");
            findings.push(Finding::new(Code::UpstreamTarget, off.reason.location.clone(), message));
        }
    }
    findings
}

fn upstream_reading(target: &Target) -> Option<&'static str> {
    match target.as_str() {
        "amd" | "nvidia" | "wsl" => Some("it matches nothing there; name the platforms"),
        "linux" => Some("it matches only NVIDIA there; name the platforms"),
        word if word.starts_with("windows_gfx") => Some("it only makes a CTest label there"),
        word if word.contains("gfx") && word.ends_with('x') => Some("it knows no families"),
        _ => None,
    }
}

fn off_everywhere(plan: &Plan) -> Vec<Finding> {
    let selected = plan.shards.iter().flat_map(|shard| &shard.tests);
    let mut seen: HashSet<_> = selected.map(|entry| (&entry.suite, &entry.name)).collect();
    let mut findings = Vec::new();
    for entry in &plan.excluded {
        let is_whole_suite = entry.name == "*" || entry.reason.rule == Rule::Platform;
        if !is_whole_suite && seen.insert((&entry.suite, &entry.name)) {
            let message = format!("`{}` is off on every runner", entry.name);
            findings.push(Finding::new(
                Code::OffEverywhere,
                entry.reason.location.clone(),
                message,
            ));
        }
    }
    findings
}

fn empty_tiers(project: &Project) -> Vec<Finding> {
    let mut findings = Vec::new();
    for suite in project.config.suites.iter().filter(|suite| !suite.kind.lists_tags) {
        let Some(runner) = project.config.runners.iter().find(|runner| suite.runs_on(runner))
        else {
            continue;
        };
        for (name, tier) in select::tiers(&suite.on(runner), project.catalog(suite, runner)) {
            let selection = Selection::of_tier(name);
            let suites = vec![Glob::new(&suite.name)];
            let options = Options { selection, suites, ..Options::default() };
            if plan::draft(project, &options, &History::default()).shards.is_empty() {
                let message = format!("tier `{name}` selects nothing of suite {}", suite.name);
                findings.push(Finding::new(Code::EmptyTier, tier.location.clone(), message));
            }
        }
    }
    findings
}

fn impossible_needs(project: &Project) -> Vec<Finding> {
    let mut findings = Vec::new();
    let runners = project.config.runners_in_every_tier();
    for suite in &project.config.suites {
        for runner in runners.iter().filter(|runner| suite.runs_on(runner)) {
            if let Err(error) = plan::check_needs(suite, runner, project.catalog(suite, runner)) {
                findings.push(Finding::new(Code::Needs, error.location, error.message));
            }
        }
    }
    findings
}

fn unexplained(project: &Project, how: Unexplained) -> Vec<Finding> {
    let configured = project.config.suites.iter().flat_map(|suite| &suite.base.disabled);
    let configured = configured.map(|exclusion| &exclusion.off);
    let mut places = BTreeSet::new();
    for off in project.catalogs().flat_map(Catalog::offs).chain(configured) {
        let holds_nowhere = off.targets.as_ref().is_some_and(Vec::is_empty);
        if off.reason.rule == Rule::Disabled && off.reason.remark.is_none() && !holds_nowhere {
            places.insert(off.reason.location.clone());
        }
    }
    if how == Unexplained::Listed || places.is_empty() {
        let finding =
            |place| Finding::new(Code::NoReason, place, "disabled without a reason".into());
        return places.into_iter().map(finding).collect();
    }
    let entries = counted(places.len(), "entry");
    let message = format!("{entries} disabled without a reason; --reasons lists them");
    vec![Finding::new(Code::NoReason, None, message)]
}
