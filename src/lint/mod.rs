//! Mistakes in manifests that reading alone does not turn up. Pure.

mod listed;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use listed::against_listing;

use crate::model::{Code, Finding, History, Kind, Rule, Target, counted};
use crate::plan::{self, Inputs, Options, Selection};

/// With `each_unexplained`, every `disabled` without a reason is a finding of its own.
pub fn lint(inputs: &Inputs, each_unexplained: bool) -> Vec<Finding> {
    let mut findings = inputs.findings();
    findings.extend(upstream_targets(inputs));
    findings.extend(off_everywhere(inputs));
    findings.extend(empty_tiers(inputs));
    findings.extend(unexplained(inputs, each_unexplained));
    findings
}

fn upstream_targets(inputs: &Inputs) -> impl Iterator<Item = Finding> {
    let offs = inputs.catalogs().flat_map(|it| &it.entries).flat_map(|entry| &entry.off);
    offs.flat_map(|off| {
        off.targets.iter().flatten().filter_map(|target| {
            let message = format!(
                "upstream's build reads `{target}` differently: {}",
                upstream_reading(target)?
            );
            Some(Finding::new(Code::UpstreamTarget, off.reason.location.clone(), message))
        })
    })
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

fn off_everywhere(inputs: &Inputs) -> Vec<Finding> {
    let plan = plan::draft(inputs, &Options::default(), &History::default());
    let tests = plan.shards.iter().flat_map(|shard| &shard.tests);
    let selected: HashSet<_> = tests.map(|test| (&test.suite, &test.name)).collect();
    let mut findings = HashMap::new();
    for it in plan.excluded.iter().filter(|it| it.name != "*" && it.reason.rule != Rule::Platform) {
        if !selected.contains(&(&it.suite, &it.name)) {
            let message = format!("`{}` is off on every runner", it.name);
            let finding = || Finding::new(Code::OffEverywhere, it.reason.location.clone(), message);
            findings.entry((&it.suite, &it.name)).or_insert_with(finding);
        }
    }
    findings.into_values().collect()
}

fn empty_tiers(inputs: &Inputs) -> Vec<Finding> {
    let mut findings = Vec::new();
    for suite in inputs.config.suites.iter().filter(|suite| suite.kind != Kind::Ctest) {
        let Some(runner) = inputs.config.runners.iter().find(|it| suite.runs_on(it)) else {
            continue;
        };
        let (layer, catalog) = (suite.on(runner), inputs.catalog(suite, runner));
        for (name, tier) in plan::tiers(&layer, catalog) {
            let selection = Selection { tier: Some(name.clone()), ..Selection::default() };
            let options =
                Options { selection, suites: vec![suite.name.clone()], ..Options::default() };
            if plan::draft(inputs, &options, &History::default()).shards.is_empty() {
                let message = format!("tier `{name}` selects nothing of suite {}", suite.name);
                findings.push(Finding::new(Code::EmptyTier, tier.location.clone(), message));
            }
        }
    }
    findings
}

fn unexplained(inputs: &Inputs, each: bool) -> Vec<Finding> {
    let configured = inputs.config.suites.iter().flat_map(|suite| &suite.base.disabled);
    let offs = inputs.catalogs().flat_map(|it| it.offs()).chain(configured.map(|it| &it.off));
    let offs = offs.filter(|off| off.targets.as_ref().is_none_or(|targets| !targets.is_empty()));
    let reasons =
        offs.map(|off| &off.reason).filter(|it| it.rule == Rule::Disabled && it.remark.is_none());
    let places: BTreeSet<_> = reasons.map(|reason| reason.location.clone()).collect();
    if each || places.is_empty() {
        let finding =
            |place| Finding::new(Code::NoReason, place, "disabled without a reason".into());
        return places.into_iter().map(finding).collect();
    }
    let message = format!(
        "{} disabled without a reason; --reasons lists them",
        counted(places.len(), "entry")
    );
    vec![Finding::new(Code::NoReason, None, message)]
}
