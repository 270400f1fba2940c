//! A suite with its overrides, and what they come to on one runner.

use std::collections::BTreeMap;

use crate::framework::Kind;
use crate::model::{
    Applies, Exclusion, Levels, Location, Need, NeedList, Runner, Settings, Target, Tier,
};

#[derive(Debug)]
pub struct Suite {
    pub name: String,
    pub kind: Kind,
    pub location: Option<Location>,
    /// `None` is every runner.
    pub platforms: Option<Platforms>,
    pub base: Layer,
    pub overrides: Vec<(Target, Layer)>,
}

/// The targets on which a suite runs.
#[derive(Debug)]
pub struct Platforms {
    pub targets: Vec<Target>,
    pub location: Location,
}

/// What a suite, or one of its overrides, says.
#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub manifests: Option<Vec<String>>,
    pub levels: Option<Levels>,
    pub tiers: BTreeMap<String, Tier>,
    pub disabled: Vec<Exclusion>,
    pub needs: Vec<Need>,
    /// Where each of `settings.tests` is written.
    pub commands: BTreeMap<String, Location>,
    pub settings: Settings,
}

impl Layer {
    fn overlaid(self, over: &Self) -> Self {
        Self {
            manifests: over.manifests.clone().or(self.manifests),
            levels: over.levels.or(self.levels),
            tiers: self.tiers.into_iter().chain(over.tiers.clone()).collect(),
            disabled: [self.disabled, over.disabled.clone()].concat(),
            needs: [self.needs, over.needs.clone()].concat(),
            commands: self.commands.into_iter().chain(over.commands.clone()).collect(),
            settings: self.settings.overlaid(&over.settings),
        }
    }

    /// Whether it says something that the plan must know, before any GPU is known.
    pub(super) fn shapes_the_plan(&self) -> bool {
        self.manifests.is_some()
            || self.levels.is_some()
            || !self.tiers.is_empty()
            || !self.commands.is_empty()
            || !self.disabled.is_empty()
            || self.needs.iter().any(|need| !need.after.is_empty())
    }
}

impl Suite {
    pub fn new(name: &str, kind: Kind, base: Layer) -> Self {
        let name = name.to_owned();
        Self { name, kind, location: None, platforms: None, base, overrides: Vec::new() }
    }

    pub fn runs_on(&self, runner: &Runner) -> bool {
        self.platforms.as_ref().is_none_or(|platforms| {
            platforms.targets.iter().any(|target| target.applies(runner) != Applies::No)
        })
    }

    /// The suite with every override that is sure to hold on `runner`.
    pub fn on(&self, runner: &Runner) -> Layer {
        let mut layer = self.base.clone();
        for (target, over) in &self.overrides {
            if target.applies(runner) == Applies::Yes {
                layer = layer.overlaid(over);
            }
        }
        layer
    }

    /// Those of `layer`, which is the suite on `runner`, and those that wait for its card.
    pub fn needs(&self, layer: &Layer, runner: &Runner) -> NeedList {
        let mut needs = layer.needs.clone();
        for (target, over) in self.by_card(runner) {
            needs.extend(
                over.needs.iter().map(|need| Need { card: Some(target.clone()), ..need.clone() }),
            );
        }
        needs.into()
    }

    /// The overrides that hold or not according to the card that the run finds.
    pub fn by_card(&self, runner: &Runner) -> impl Iterator<Item = &(Target, Layer)> {
        self.overrides.iter().filter(|(target, _)| target.applies(runner) == Applies::DependsOnCard)
    }
}
