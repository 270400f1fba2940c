//! Whether a selector matches nothing, which is usually a typing mistake.
//!
//! This is asked twice: of the manifests before planning, and of the binaries once they are listed.

use std::collections::BTreeSet;
use std::fmt;

use arcstr::ArcStr;

use super::rules::Selection;
use super::tier::tiers;
use crate::error::{Error, nearest};
use crate::model::{Glob, holds_an_address};
use crate::project::Project;

/// What there is to match. `None` where that is not known, so that nothing can be said.
#[derive(Default)]
pub struct Known {
    pub tiers: Option<BTreeSet<String>>,
    pub groups: Option<BTreeSet<String>>,
    pub tags: Option<BTreeSet<String>>,
    pub names: Option<Vec<ArcStr>>,
}

#[derive(Debug)]
pub enum Unmatched<'a> {
    Tier(&'a str),
    Group(&'a str),
    Tag(&'a str),
    Filter(&'a Glob),
}

impl Known {
    /// What the config and manifests tell, of what `selection` asks for.
    pub fn of_project(project: &Project, selection: &Selection) -> Self {
        let mut tier_names = BTreeSet::new();
        let mut groups = BTreeSet::new();
        let mut names = Vec::new();
        let mut discovers_names = false;
        tier_names.extend(project.config.named_tiers().into_iter().map(str::to_owned));
        let runners = project.config.runners_in_every_tier();
        for suite in &project.config.suites {
            for runner in &runners {
                let layer = suite.on(runner);
                let catalog = project.catalog(suite, runner);
                tier_names.extend(tiers(&layer, catalog).into_keys().map(str::to_owned));
                tier_names.extend(catalog.empty_tiers.keys().cloned());
                for category in &catalog.categories {
                    tier_names.extend(category.labels.iter().cloned());
                }
                if catalog.entries.is_empty() {
                    groups.insert(suite.name.clone());
                    discovers_names |= suite.kind.has_binaries();
                }
                names.extend(layer.settings.tests.into_keys().map(ArcStr::from));
            }
        }
        let mut known = Self { tiers: Some(tier_names), ..Self::default() };
        if !selection.groups.is_empty() {
            groups.extend(project.entries().map(|entry| entry.group.clone()));
            known.groups = Some(groups);
        }
        if !project.config.suites.iter().any(|suite| suite.kind.lists_tags) {
            known.tags = Some(project.tags());
        }
        if !selection.filters.is_empty() && !discovers_names {
            names.extend(project.entries().map(|entry| ArcStr::from(&entry.name)));
            known.names = Some(names);
        }
        known
    }
}

impl Selection {
    /// The first selector that matches nothing.
    pub fn unmatched(&self, known: &Known) -> Option<Unmatched<'_>> {
        fn first_missing<'a>(
            asked: &'a [String],
            known: &Option<BTreeSet<String>>,
        ) -> Option<&'a str> {
            let known = known.as_ref()?;
            asked.iter().find(|word| !known.contains(*word)).map(String::as_str)
        }

        if let Some(tier) = first_missing(self.tier.as_slice(), &known.tiers) {
            return Some(Unmatched::Tier(tier));
        }
        if let Some(group) = first_missing(&self.groups, &known.groups) {
            return Some(Unmatched::Group(group));
        }
        for tags in [&self.tags, &self.exclude_tags] {
            if let Some(tag) = first_missing(tags, &known.tags) {
                return Some(Unmatched::Tag(tag));
            }
        }
        let names = known.names.as_ref()?;
        let matches_nothing = |filter: &&Glob| {
            !names.iter().any(|name| filter.covers(name) || filter.reaches_into(name))
        };
        self.filters.iter().find(matches_nothing).map(Unmatched::Filter)
    }
}

impl Unmatched<'_> {
    /// With what was perhaps meant.
    pub fn error(&self, known: &Known) -> Error {
        let unknown = |what, word, words: &Option<BTreeSet<String>>| {
            Error::unknown(what, word, words.iter().flatten().map(String::as_str))
        };
        match *self {
            Self::Tier(tier) => unknown("tier", tier, &known.tiers),
            Self::Group(group) => unknown("group", group, &known.groups),
            Self::Tag(tag) => unknown("tag", tag, &known.tags),
            Self::Filter(filter) => {
                let names = known.names.iter().flatten().map(ArcStr::as_str);
                Error::input(format!("{self} matches no test")).help(filter_help(filter, names))
            }
        }
    }

    /// What was perhaps meant.
    pub fn help(&self, known: &Known) -> Option<String> {
        self.error(known).help
    }
}

fn filter_help<'a>(filter: &Glob, names: impl Iterator<Item = &'a str>) -> String {
    let written = filter.to_string();
    match nearest(&written, names) {
        Some(near) if holds_an_address(near) => {
            "that address is another in each process, so name the function".to_owned()
        }
        // Otherwise `Copy,Fill` would be taken for a misspelling of a single name.
        Some(near) if near.contains(',') || !written.contains(',') => {
            format!("did you mean `{near}`?")
        }
        _ if written.contains(',') => {
            "a name can hold commas, so give each pattern its own --filter".to_owned()
        }
        _ if written.starts_with('*') && written.ends_with('*') => {
            "`wavegate list` prints the names that it can match".to_owned()
        }
        _ => "a filter matches whole names, so put `*` around a part of one".to_owned(),
    }
}

impl fmt::Display for Unmatched<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tier(tier) => write!(f, "the tier `{tier}`"),
            Self::Group(group) => write!(f, "the group `{group}`"),
            Self::Tag(tag) => write!(f, "the tag `{tag}`"),
            Self::Filter(filter) => write!(f, "the filter `{filter}`"),
        }
    }
}
