//! Manifests held against what the binaries really list. Pure.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;

use crate::config::Layer;
use crate::framework::OwnKey;
use crate::model::{
    Catalog, Code, Finding, Glob, Listed, Listing, Location, NeedList, Order, Pattern, Patterns,
    Step, entry_names,
};

pub fn findings(catalog: &Catalog, layer: &Layer, listings: &[Arc<Listing>]) -> Vec<Finding> {
    let tests = listings.iter().flat_map(|listing| &listing.tests);
    let names: Vec<&str> = tests.clone().flat_map(Listed::names).collect();
    let mut findings = unmatched(catalog, layer, &names);
    findings.extend(unmatched_tags_and_paths(catalog, &Vec::from_iter(tests)));
    if !catalog.entries.is_empty() || !catalog.categories.is_empty() {
        findings.extend(unlisted(catalog, listings));
    }
    findings
}

pub fn cycles(needs: &NeedList, listings: &[Arc<Listing>]) -> Vec<Finding> {
    let tests = listings.iter().flat_map(|listing| &listing.tests);
    let order = Order::new(needs, tests);
    let finding =
        |step: &Step| Some(Finding::new(Code::Needs, step.location.clone()?, step.complaint()?));
    order.steps().iter().filter(|step| step.is_on_a_cycle()).filter_map(finding).collect()
}

fn unmatched(catalog: &Catalog, layer: &Layer, names: &[&str]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let claimed: HashSet<&str> = names.iter().flat_map(|name| entry_names(name)).collect();
    let optional_groups = layer.settings.may_be_absent.as_deref().unwrap_or_default();
    for entry in &catalog.entries {
        if !claimed.contains(&*entry.name) && !optional_groups.contains(&entry.group) {
            findings.push(finding("entry", &entry.name, entry.location.clone()));
        }
    }
    let of_categories = catalog.categories.iter().flat_map(|category| &category.exclusions);
    let exclusions = catalog.exclusions.iter().chain(&layer.disabled).chain(of_categories);
    let exclusions = exclusions.filter(|exclusion| exclusion.names.are_by_name());
    for exclusion in
        matching_none(exclusions, names, |exclusion, name| exclusion.names.covers(name))
    {
        let location = exclusion.off.reason.location.clone();
        findings.push(finding("exclusion", &exclusion.names, location));
    }
    let patterns = catalog.categories.iter().flat_map(|category| &category.patterns);
    for pattern in matching_none(patterns, names, |pattern, name| pattern.glob.matches(name)) {
        findings.push(finding("pattern", &pattern.glob, Some(pattern.location.clone())));
    }
    for key in OwnKey::all() {
        for glob in matching_none(key.globs(&layer.settings).iter(), names, Glob::covers) {
            findings.push(finding(&format!("in `{}`,", key.name), glob, None));
        }
    }
    findings.extend(unmatched_needs(layer, names));
    for item in matching_none(layer.quarantine.iter(), names, |item, name| item.tests.covers(name))
    {
        findings.push(finding("in `quarantine`,", &item.tests, Some(item.location.clone())));
    }
    findings
}

fn unmatched_tags_and_paths(catalog: &Catalog, tests: &[&Listed]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for category in &catalog.categories {
        for tag in category.tags().filter(|tag| !tests.iter().any(|test| test.tags.contains(tag))) {
            findings.push(finding("tag", tag, Some(category.location.clone())));
        }
        for path in category.paths.iter().filter(|path| !tests.iter().any(|test| path.covers(test)))
        {
            findings.push(finding("test path", path.as_str(), Some(category.location.clone())));
        }
    }
    findings
}

fn unmatched_needs(layer: &Layer, names: &[&str]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for need in &layer.needs {
        for glob in matching_none(need.tests.iter().chain(&need.after), names, Glob::covers) {
            findings.push(finding("in `needs`,", glob, Some(need.location.clone())));
        }
    }
    findings
}

fn finding(what: &str, name: impl Display, location: Option<Location>) -> Finding {
    Finding::new(Code::NoMatch, location, format!("{what} `{name}` matches no test"))
}

fn matching_none<'a, T: Pattern>(
    patterns: impl Iterator<Item = &'a T>,
    names: &[&str],
    matches: impl Fn(&T, &str) -> bool,
) -> Vec<&'a T> {
    let patterns: Patterns<&T> = patterns.collect();
    let mut is_matched = vec![false; patterns.len()];
    for name in names {
        for position in patterns.candidate_positions(name) {
            is_matched[position] = is_matched[position] || matches(patterns[position], name);
        }
    }
    patterns
        .iter()
        .zip(is_matched)
        .filter(|(_, is_matched)| !is_matched)
        .map(|(pattern, _)| *pattern)
        .collect()
}

fn unlisted(catalog: &Catalog, listings: &[Arc<Listing>]) -> Vec<Finding> {
    let entries: HashSet<&str> = catalog.entries.iter().map(|entry| &*entry.name).collect();
    let is_listed = |test: &Listed| {
        entry_names(&test.name).any(|name| entries.contains(name))
            || catalog.categories.iter().any(|category| category.includes(test))
            || test.is_a_helper()
    };
    let mut findings = Vec::new();
    for listing in listings {
        for test in listing.tests.iter().filter(|test| !test.hidden && !is_listed(test)) {
            let message = format!("`{}` of {} is in no manifest", test.name, listing.binary);
            findings.push(Finding::new(Code::Unlisted, None, message));
        }
    }
    findings
}
