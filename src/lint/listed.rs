//! Manifests held against what the binaries really list. Pure.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;

use crate::config::Layer;
use crate::model::{Catalog, Code, Finding, Listing, Location, entry_names};

pub fn findings(catalog: &Catalog, layer: &Layer, listings: &[Arc<Listing>]) -> Vec<Finding> {
    let tests = listings.iter().flat_map(|listing| &listing.tests);
    let names: Vec<&str> = tests.map(|test| &*test.name).collect();
    let mut findings = unmatched(catalog, layer, &names);
    if !catalog.entries.is_empty() || !catalog.categories.is_empty() {
        findings.extend(unlisted(catalog, listings));
    }
    findings
}

fn unmatched(catalog: &Catalog, layer: &Layer, names: &[&str]) -> Vec<Finding> {
    fn finding(what: &str, name: impl Display, location: Option<Location>) -> Finding {
        Finding::new(Code::NoMatch, location, format!("{what} `{name}` matches no test"))
    }

    let mut findings = Vec::new();
    let claimed: HashSet<&str> = names.iter().flat_map(|name| entry_names(name)).collect();
    let optional_groups = layer.settings.may_be_absent.as_deref().unwrap_or_default();
    for entry in &catalog.entries {
        if !claimed.contains(&*entry.name) && !optional_groups.contains(&entry.group) {
            findings.push(finding("entry", &entry.name, entry.location.clone()));
        }
    }
    let of_categories = catalog.categories.iter().flat_map(|category| &category.exclusions);
    for exclusion in catalog.exclusions.iter().chain(&layer.disabled).chain(of_categories) {
        if !names.iter().any(|name| exclusion.names.covers(name)) {
            let location = exclusion.off.reason.location.clone();
            findings.push(finding("exclusion", &exclusion.names, location));
        }
    }
    for pattern in catalog.categories.iter().flat_map(|category| &category.patterns) {
        if !names.iter().any(|name| pattern.glob.matches(name)) {
            findings.push(finding("pattern", &pattern.glob, Some(pattern.location.clone())));
        }
    }
    findings
}

fn unlisted(catalog: &Catalog, listings: &[Arc<Listing>]) -> Vec<Finding> {
    let entries: HashSet<&str> = catalog.entries.iter().map(|entry| &*entry.name).collect();
    let is_listed = |name: &str| {
        entry_names(name).any(|name| entries.contains(name))
            || catalog.categories.iter().any(|category| category.includes(name))
    };
    let mut findings = Vec::new();
    for listing in listings {
        for test in listing.tests.iter().filter(|test| !test.hidden && !is_listed(&test.name)) {
            let message = format!("`{}` of {} is in no manifest", test.name, listing.binary);
            findings.push(Finding::new(Code::Unlisted, None, message));
        }
    }
    findings
}
