//! What the user asked for, and what that means for one suite.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Inputs, Options};
use crate::config::{Layer, Suite};
use crate::error::{Error, Result};
use crate::model::{Catalog, Glob, Kind, Levels, Reason, Rule, Runner, Tier};

/// An empty part selects everything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    pub levels: Option<Levels>,
    pub tier: Option<String>,
    pub groups: Vec<String>,
    pub tags: Vec<String>,
    pub exclude_tags: Vec<String>,
    pub filters: Vec<Glob>,
}

/// A selection with its tier resolved for one suite.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sieve {
    #[serde(flatten)]
    pub selection: Selection,
    pub tier_meaning: TierMeaning,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TierMeaning {
    /// No tier was asked for.
    Everything,
    /// The suite has tiers, and not this one.
    Nothing,
    Rule(Tier),
    /// The categories that have it among their labels.
    Labels,
}

/// What a sieve looks at, apart from the name.
pub struct Traits<'a> {
    pub group: &'a str,
    /// `None` runs at every level.
    pub levels: Option<Levels>,
    /// `None` while only the binary knows them.
    pub tags: Option<&'a [String]>,
}

/// The tiers that a suite defines by rule. Its manifests' definitions win.
pub fn tiers<'a>(layer: &'a Layer, catalog: &'a Catalog) -> BTreeMap<&'a String, &'a Tier> {
    layer.tiers.iter().chain(&catalog.tiers).collect()
}

/// The levels of a test that no manifest gives one.
pub fn default_levels(layer: &Layer, catalog: &Catalog) -> Option<Levels> {
    let has_levels = !catalog.entries.is_empty();
    layer.levels.or(catalog.default_levels).or(has_levels.then_some(Levels::DEFAULT))
}

impl Sieve {
    /// `lent` is the tier's levels as another suite defines them, for a suite with only levels.
    pub fn new(all: &Selection, layer: &Layer, catalog: &Catalog, lent: Option<Levels>) -> Self {
        let tiers = tiers(layer, catalog);
        let labelled = |tier| catalog.categories.iter().any(|it| it.labels.contains(tier));
        let tier_meaning = match &all.tier {
            None => TierMeaning::Everything,
            Some(tier) if labelled(tier) => TierMeaning::Labels,
            Some(tier) => match tiers.get(tier) {
                Some(&tier) => TierMeaning::Rule(tier.clone()),
                None if !tiers.is_empty() || !catalog.categories.is_empty() => TierMeaning::Nothing,
                None => TierMeaning::Rule(Tier { levels: lent, ..Tier::default() }),
            },
        };
        Self { selection: all.clone(), tier_meaning }
    }

    pub fn rejects(&self, traits: &Traits) -> Option<Reason> {
        let Selection { levels, groups, tags, exclude_tags, .. } = &self.selection;
        let off_level = |wanted: Option<Levels>| {
            wanted.zip(traits.levels).is_some_and(|(wanted, own)| !wanted.intersects(own))
        };
        let off_group =
            |all: &[String]| !all.is_empty() && !all.iter().any(|it| it == traits.group);
        let tagged = |all: &[String]| traits.tags.map(|own| own.iter().any(|it| all.contains(it)));
        let untagged = |all: &[String]| !all.is_empty() && tagged(all) == Some(false);

        let rule = match &self.tier_meaning {
            TierMeaning::Nothing => Rule::Tier,
            TierMeaning::Rule(tier)
                if off_level(tier.levels) || off_group(&tier.groups) || untagged(&tier.tags) =>
            {
                return Some(Reason::new(Rule::Tier, tier.location.clone()));
            }
            _ if off_level(*levels) => Rule::Level,
            _ if off_group(groups) => Rule::Group,
            _ if untagged(tags) || tagged(exclude_tags) == Some(true) => Rule::Tag,
            _ => return None,
        };
        Some(Reason::new(rule, None))
    }

    /// `wanted` says whether a glob asks for the test or entry in question.
    pub fn rejects_name(&self, wanted: impl Fn(&Glob) -> bool) -> Option<Reason> {
        let unwanted = |globs: &[Glob]| !globs.is_empty() && !globs.iter().any(&wanted);
        match &self.tier_meaning {
            TierMeaning::Rule(tier) if unwanted(&tier.tests) => {
                Some(Reason::new(Rule::Tier, tier.location.clone()))
            }
            _ => unwanted(&self.selection.filters).then(|| Reason::new(Rule::Filter, None)),
        }
    }
}

impl Selection {
    /// Refuses a selector that matches nothing anywhere, since that is usually a typing mistake.
    pub fn check(&self, inputs: &Inputs) -> Result<()> {
        let (mut tier_names, mut groups, mut tags) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut unmatched: Vec<&Glob> = self.filters.iter().collect();
        let mut names = BTreeSet::new();
        let (mut discovers_names, mut discovers_tags) = (false, false);
        for suite in &inputs.config.suites {
            discovers_tags |= suite.kind == Kind::Ctest;
            for runner in &inputs.config.runners {
                let (layer, catalog) = (suite.on(runner), inputs.catalog(suite, runner));
                tier_names.extend(tiers(&layer, catalog).into_keys().cloned());
                tier_names.extend(catalog.categories.iter().flat_map(|it| it.labels.clone()));
                discovers_names |= catalog.entries.is_empty() && suite.kind != Kind::Command;
                if catalog.entries.is_empty() {
                    groups.insert(suite.name.as_str());
                }
                names.extend(layer.settings.tests.into_keys());
            }
        }
        let entries = || inputs.catalogs().flat_map(|catalog| &catalog.entries);
        for entry in entries() {
            groups.insert(&entry.group);
            tags.extend(entry.tags.iter().map(String::as_str));
        }
        let names = || entries().map(|entry| &entry.name).chain(&names).map(String::as_str);
        unmatched.retain(|glob| !discovers_names && !names().any(|name| glob.reaches_into(name)));

        if let Some(tier) = self.tier.as_ref().filter(|tier| !tier_names.contains(*tier)) {
            return Err(Error::unknown("tier", tier, tier_names.iter().map(String::as_str)));
        }
        if let Some(group) = self.groups.iter().find(|group| !groups.contains(group.as_str())) {
            return Err(Error::unknown("group", group, groups));
        }
        let mut asked = self.tags.iter().chain(&self.exclude_tags);
        if let Some(tag) = asked.find(|tag| !discovers_tags && !tags.contains(tag.as_str())) {
            return Err(Error::unknown("tag", tag, tags));
        }
        let Some(filter) = unmatched.first().map(ToString::to_string) else { return Ok(()) };
        let help = match crate::error::nearest(&filter, names()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "a filter matches whole names, so put `*` around a part of one".to_owned(),
        };
        Err(Error::input(format!("the filter `{filter}` matches no test")).help(help))
    }
}

/// For the suites that have levels or tiers and not the one asked for, what becomes of them.
pub fn tier_warnings(inputs: &Inputs, options: &Options) -> Vec<String> {
    let Some(tier) = &options.selection.tier else { return Vec::new() };
    let wanted = |suite: &&Suite| options.suites.is_empty() || options.suites.contains(&suite.name);
    let warning = |suite: &Suite| {
        let runner = inputs.config.runners.iter().find(|runner| suite.runs_on(runner))?;
        let (layer, catalog) = (suite.on(runner), inputs.catalog(suite, runner));
        let sieve =
            Sieve::new(&options.selection, &layer, catalog, lent_levels(inputs, runner, tier));
        let outcome = match sieve.tier_meaning {
            TierMeaning::Nothing => "none of it runs",
            TierMeaning::Rule(Tier { levels: None, location: None, .. })
                if !catalog.entries.is_empty() =>
            {
                "all its levels run"
            }
            _ => return None,
        };
        Some(format!("suite {} has no tier `{tier}`, so {outcome}", suite.name))
    };
    inputs.config.suites.iter().filter(wanted).filter_map(warning).collect()
}

/// A tier's levels, as the first suite to define it by levels has them.
pub fn lent_levels(inputs: &Inputs, runner: &Runner, tier: &String) -> Option<Levels> {
    let levels =
        |suite: &Suite| tiers(&suite.on(runner), inputs.catalog(suite, runner)).get(tier)?.levels;
    inputs.config.suites.iter().find_map(levels)
}
