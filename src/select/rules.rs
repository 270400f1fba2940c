//! All that decides on one suite's tests on one runner. A plan stores it.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::rerun::Rerun;
use super::tier::TierMeaning;
use crate::config::{Layer, Suite};
use crate::model::{
    Applies, Arguments, Catalog, Category, Exclusion, Glob, Levels, Location, NeedList, Patterns,
    Reason, Runner,
};

/// What the user asked for. An empty part selects everything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    pub levels: Option<Levels>,
    pub tier: Option<String>,
    pub groups: Vec<String>,
    pub tags: Vec<String>,
    pub exclude_tags: Vec<String>,
    pub filters: Vec<Glob>,
}

impl Selection {
    pub fn of_tier(tier: &str) -> Self {
        Self { tier: Some(tier.to_owned()), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rules {
    /// Whether only its binaries know its tests' names.
    pub discover: bool,
    #[serde(rename = "sieve")]
    pub asked: ResolvedSelection,
    /// The levels of a test that no manifest gives one. `None` runs at every level.
    pub default_levels: Option<Levels>,
    /// Those that may hold on the runner.
    pub exclusions: Patterns<Exclusion>,
    pub categories: Vec<Category>,
    #[serde(default, skip_serializing_if = "NeedList::is_empty")]
    pub needs: NeedList,
    /// Set under `--failed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<Rerun>,
    /// Set if the runner is not among the suite's platforms. Such a suite is never stored.
    #[serde(skip)]
    pub other_platform: Option<Reason>,
}

/// A selection with its tier resolved for the suite.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResolvedSelection {
    #[serde(flatten)]
    pub selection: Selection,
    pub tier_meaning: TierMeaning,
}

impl Rules {
    /// `layer` is the suite on that runner, and `borrowed` the tier's levels in another suite.
    pub fn new(
        selection: &Selection,
        runner: &Runner,
        suite: &Suite,
        layer: &Layer,
        catalog: &Catalog,
        borrowed: Option<Levels>,
    ) -> Self {
        let tier_meaning = match &selection.tier {
            Some(tier) => TierMeaning::new(tier, layer, catalog, borrowed),
            None => TierMeaning::Everything,
        };
        let may_hold = |exclusion: &&Exclusion| exclusion.off.applies(runner) != Applies::No;
        let excepted = suite.excepted_cards();
        let exclusions = excepted.iter().chain(&catalog.exclusions).chain(&layer.disabled);
        let exclusions = exclusions.filter(may_hold).cloned().collect();
        let mut categories = catalog.categories.clone();
        for category in &mut categories {
            category.exclusions = category.exclusions.iter().filter(may_hold).cloned().collect();
        }
        let mut default_levels = layer.levels.or(catalog.default_levels);
        if !catalog.entries.is_empty() {
            default_levels.get_or_insert(Levels::DEFAULT);
        }
        Self {
            discover: catalog.entries.is_empty() && suite.kind.has_binaries(),
            asked: ResolvedSelection { selection: selection.clone(), tier_meaning },
            default_levels,
            exclusions,
            categories,
            needs: suite.needs(layer, runner),
            rerun: None,
            other_platform: suite.why_not_on(runner),
        }
    }

    /// The tier, if it selects by the labels of categories.
    pub fn label(&self) -> Option<&String> {
        match self.asked.tier_meaning {
            TierMeaning::Labels => self.asked.selection.tier.as_ref(),
            _ => None,
        }
    }

    /// Those that the selected tier is defined by.
    pub fn tier_tags(&self) -> &[String] {
        match &self.asked.tier_meaning {
            TierMeaning::Rule(tier) => &tier.tags,
            _ => &[],
        }
    }

    /// Where the suite defines the selected tier, if it does.
    pub fn tier_location(&self) -> Option<&Location> {
        match &self.asked.tier_meaning {
            TierMeaning::Rule(tier) => tier.location.as_ref(),
            TierMeaning::Labels => Some(&self.selected_categories().next()?.location),
            TierMeaning::Everything | TierMeaning::Nothing | TierMeaning::Empty(_) => None,
        }
    }

    pub fn selected_categories(&self) -> impl Iterator<Item = &Category> {
        let is_selected =
            |category: &&Category| self.label().is_none_or(|label| category.labels.contains(label));
        self.categories.iter().filter(is_selected)
    }

    /// Each set of arguments under which the suite's binaries are to be listed and run. Arguments
    /// can change which tests a binary has.
    pub fn argument_sets(&self) -> Vec<Arguments<'_>> {
        let mut sets: IndexSet<Arguments> =
            self.selected_categories().map(Category::arguments).collect();
        // With no tier, the tests that no category mentions run too.
        if self.label().is_none() {
            sets.insert(Arguments::default());
        }
        Vec::from_iter(sets)
    }
}
