//! What a tier's name means for one suite.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::{Layer, Suite};
use crate::model::{Catalog, Levels, Location, Runner, Tier};
use crate::project::Project;

/// What projects call their tiers, from the fewest tests to the most. Names in one row are alike.
pub const USUAL_TIERS: [&[&str]; 4] = [
    &["quick", "smoke"],
    &["standard", "pr", "pre-commit", "precheckin"],
    &["comprehensive", "extended", "nightly"],
    &["full", "all", "weekly"],
];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TierMeaning {
    /// No tier was asked for.
    Everything,
    /// The suite has tiers, and not this one.
    Nothing,
    /// Its own rule; or, without a location, the levels that it has borrowed.
    Rule(Tier),
    /// The categories that have it among their labels.
    Labels,
    /// Only a category without patterns has it.
    Empty(Location),
}

impl TierMeaning {
    pub fn new(tier: &str, layer: &Layer, catalog: &Catalog, borrowed: Option<Levels>) -> Self {
        let tiers = tiers(layer, catalog);
        if catalog.categories.iter().any(|category| category.labels.contains(tier)) {
            Self::Labels
        } else if let Some(&rule) = tiers.get(tier) {
            Self::Rule(rule.clone())
        } else if let Some(location) = catalog.empty_tiers.get(tier) {
            Self::Empty(location.clone())
        } else if tiers.is_empty() && catalog.categories.is_empty() {
            Self::Rule(Tier { levels: borrowed, ..Tier::default() })
        } else {
            Self::Nothing
        }
    }

    /// Whether the suite itself defines the tier.
    pub fn is_defined(&self) -> bool {
        match self {
            Self::Labels | Self::Empty(_) => true,
            Self::Rule(tier) => tier.location.is_some(),
            Self::Everything | Self::Nothing => false,
        }
    }
}

/// The tiers that a suite defines by rule. Its manifests' definitions win.
pub fn tiers<'a>(layer: &'a Layer, catalog: &'a Catalog) -> BTreeMap<&'a str, &'a Tier> {
    layer.tiers.iter().chain(&catalog.tiers).map(|(name, tier)| (&**name, tier)).collect()
}

/// What a suite with no tiers of its own goes by: the levels of the first suite that has them.
pub fn borrowed_levels(project: &Project, runner: &Runner, tier: &str) -> Option<Levels> {
    let levels_in =
        |suite: &Suite| tiers(&suite.on(runner), project.catalog(suite, runner)).get(tier)?.levels;
    project.config.suites.iter().find_map(levels_in)
}

/// What becomes of a suite that has levels or tiers, and not the one asked for.
pub fn tier_warning(project: &Project, suite: &Suite, tier: &str) -> Option<String> {
    let mut runners = project.config.runners.iter().map(|runner| runner.in_tier(Some(tier)));
    let runner = &runners.find(|runner| suite.runs_on(runner))?;
    let catalog = project.catalog(suite, runner);
    let borrowed = borrowed_levels(project, runner, tier);
    let outcome = match TierMeaning::new(tier, &suite.on(runner), catalog, borrowed) {
        TierMeaning::Nothing => "none of it runs",
        TierMeaning::Rule(Tier { levels: None, location: None, .. })
            if !catalog.entries.is_empty() =>
        {
            "all its levels run"
        }
        _ => return None,
    };
    Some(format!("suite {} has no tier `{tier}`, so {outcome}", suite.name))
}

/// Of tests' tags, those that would serve as tiers: the usual names in their order, and then the
/// most used. Some projects make a label of every Catch2 tag, so there is a limit.
pub fn most_fit_for_tiers<'a>(tags: impl Iterator<Item = &'a String>) -> Vec<String> {
    const MOST: usize = 16;
    let mut uses = BTreeMap::<&str, usize>::new();
    for tag in tags {
        *uses.entry(tag).or_default() += 1;
    }
    let usual = USUAL_TIERS.concat();
    let mut tags = Vec::from_iter(uses);
    tags.sort_by_key(|(tag, uses)| {
        (usual.iter().position(|name| name == tag).unwrap_or(usual.len()), Reverse(*uses))
    });
    tags.into_iter().take(MOST).map(|(tag, _)| tag.to_owned()).collect()
}
