//! Manifests held against what the binaries really list.

use std::collections::HashSet;

use crate::config::Layer;
use crate::journal::Listing;
use crate::model::{Catalog, Code, Finding, entry_names};

pub fn against_listing(catalog: &Catalog, layer: &Layer, listings: &[&Listing]) -> Vec<Finding> {
    let tests = || listings.iter().flat_map(|listing| &listing.tests);
    let names = || tests().map(|test| test.name.as_str());
    let mut findings = Vec::new();
    let mut unmatched = |what, name: &dyn std::fmt::Display, location| {
        findings.push(Finding::new(
            Code::NoMatch,
            location,
            format!("{what} `{name}` matches no test"),
        ));
    };

    let claimed: HashSet<&str> = names().flat_map(entry_names).collect();
    let optional = |group| layer.settings.may_be_absent.iter().flatten().any(|it| it == group);
    for entry in
        catalog.entries.iter().filter(|it| !claimed.contains(&*it.name) && !optional(&it.group))
    {
        unmatched("entry", &entry.name, entry.location.clone());
    }
    let of_categories = catalog.categories.iter().flat_map(|category| &category.exclusions);
    for exclusion in catalog.exclusions.iter().chain(&layer.disabled).chain(of_categories) {
        if !names().any(|name| exclusion.names.covers(name)) {
            unmatched("exclusion", &exclusion.names, exclusion.off.reason.location.clone());
        }
    }
    for (pattern, location) in catalog.categories.iter().flat_map(|category| &category.patterns) {
        if !names().any(|name| pattern.matches(name)) {
            unmatched("pattern", pattern, Some(location.clone()));
        }
    }

    if catalog.entries.is_empty() && catalog.categories.is_empty() {
        return findings;
    }
    let entries: HashSet<&str> = catalog.entries.iter().map(|entry| &*entry.name).collect();
    let is_listed = |name: &str| {
        entry_names(name).any(|name| entries.contains(name))
            || catalog.categories.iter().any(|category| category.includes(name))
    };
    for listing in listings {
        for test in listing.tests.iter().filter(|test| !test.hidden && !is_listed(&test.name)) {
            let message = format!("`{}` of {} is in no manifest", test.name, listing.binary);
            findings.push(Finding::new(Code::Unlisted, None, message));
        }
    }
    findings
}
