//! A suite with its overrides, and what they come to on one runner.

use std::collections::BTreeMap;

use super::job_keys::JobKeys;
use crate::framework::Kind;
use crate::model::{
    Applies, Exclusion, Glob, Levels, Location, Names, Need, NeedList, Off, PathGlob, Quarantine,
    Reason, Rule, Runner, Settings, Target, Tier,
};

#[derive(Debug)]
pub struct Suite {
    pub name: String,
    pub kind: Kind,
    pub location: Option<Location>,
    /// `None` is every runner.
    pub platforms: Option<Platforms>,
    pub except_platforms: Option<Platforms>,
    /// The files whose change selects it.
    pub paths: Option<Paths>,
    /// The suites whose change does.
    pub uses: Vec<String>,
    /// The defaults, with the suite's own keys on top.
    pub base: Layer,
    /// In the order that they apply.
    pub overrides: Vec<(Target, Layer)>,
}

#[derive(Clone, Debug)]
pub struct Paths {
    pub globs: Vec<PathGlob>,
    pub location: Location,
}

#[derive(Clone, Debug)]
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
    pub quarantine: Vec<Quarantine>,
    pub needs: Vec<Need>,
    /// Where each of `settings.tests` is written.
    pub commands: BTreeMap<String, Location>,
    pub job: Option<JobKeys>,
    pub settings: Settings,
}

impl Layer {
    pub(super) fn overlaid(self, over: &Self) -> Self {
        Self {
            manifests: over.manifests.clone().or(self.manifests),
            levels: over.levels.or(self.levels),
            tiers: self.tiers.into_iter().chain(over.tiers.clone()).collect(),
            disabled: [self.disabled, over.disabled.clone()].concat(),
            quarantine: [self.quarantine, over.quarantine.clone()].concat(),
            needs: [self.needs, over.needs.clone()].concat(),
            commands: self.commands.into_iter().chain(over.commands.clone()).collect(),
            job: overlaid_job(self.job, over),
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
            || self.job.is_some()
            || self.needs.iter().any(|need| !need.after.is_empty())
    }
}

fn overlaid_job(job: Option<JobKeys>, over: &Layer) -> Option<JobKeys> {
    match &over.job {
        Some(keys) => Some(job.unwrap_or_default().overlaid(keys)),
        None => job,
    }
}

impl Suite {
    pub fn new(name: &str, kind: Kind, base: Layer) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            location: None,
            platforms: None,
            except_platforms: None,
            paths: None,
            uses: Vec::new(),
            base,
            overrides: Vec::new(),
        }
    }

    pub fn runs_on(&self, runner: &Runner) -> bool {
        self.why_not_on(runner).is_none()
    }

    pub fn why_not_on(&self, runner: &Runner) -> Option<Reason> {
        if let Some(Platforms { targets, location }) = &self.platforms
            && targets.iter().all(|target| target.applies(runner) == Applies::No)
        {
            return Some(Reason::new(Rule::Platform, Some(location.clone())));
        }
        let Platforms { targets, location } = self.except_platforms.as_ref()?;
        let leaves_out = |target: &&Target| match target.applies(runner) {
            Applies::Yes => true,
            Applies::DependsOnCard => !runner.arch.is_empty(),
            Applies::No => false,
        };
        let remark = format!("`except-platforms` has {}", targets.iter().find(leaves_out)?);
        Some(Reason { remark: Some(remark), ..Reason::new(Rule::Platform, Some(location.clone())) })
    }

    /// `except-platforms` for a runner with no `arch`. To name one card must not take the suite
    /// from every card, so there it waits for the run.
    pub fn excepted_cards(&self) -> Option<Exclusion> {
        let Platforms { targets, location } = self.except_platforms.clone()?;
        let off =
            Off { targets: Some(targets), reason: Reason::new(Rule::Platform, Some(location)) };
        Some(Exclusion { names: Names::Glob(Glob::new("*")), off })
    }

    /// The suite with every override that is sure to hold on `runner`.
    pub fn on(&self, runner: &Runner) -> Layer {
        self.overrides_on(runner).fold(self.base.clone(), Layer::overlaid)
    }

    /// `None` if it is in the default job there.
    pub(super) fn job(&self, runner: &Runner) -> Option<JobKeys> {
        self.overrides_on(runner).fold(self.base.job.clone(), overlaid_job)
    }

    /// A suite has no say in a job that runs without it.
    pub(super) fn job_if_it_runs(&self, runner: &Runner) -> Option<JobKeys> {
        if self.runs_on(runner) { self.job(runner) } else { None }
    }

    fn overrides_on(&self, runner: &Runner) -> impl Iterator<Item = &Layer> {
        let holding =
            self.overrides.iter().filter(|(target, _)| target.applies(runner) == Applies::Yes);
        holding.map(|(_, layer)| layer)
    }

    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        [&self.base].into_iter().chain(self.overrides.iter().map(|(_, layer)| layer))
    }

    /// Whether its binaries may list other tests in one tier than in another.
    pub fn lists_by_tier(&self) -> bool {
        let of_tiers = self.overrides.iter().filter(|(target, _)| target.tier().is_some());
        of_tiers.map(|(_, layer)| &layer.settings).any(|settings| {
            let mut own = self.kind.own_keys.iter().filter(|key| key.changes_listing);
            settings.may_change_a_listing()
                || own.any(|key| settings.own.contains_key(&key.field()))
        })
    }

    /// Whether a tier has its own binaries, arguments or variables.
    pub fn starts_tests_otherwise_in(&self, tier: &str) -> bool {
        let own = self.overrides.iter().filter(|(target, _)| target.tier() == Some(tier));
        own.map(|(_, layer)| &layer.settings).any(|settings| {
            settings.may_change_a_listing()
                || settings.wrapper.is_some()
                || settings.working_directory.is_some()
                || !settings.own.is_empty()
        })
    }

    /// Those of any runner and tier.
    pub fn manifests(&self) -> impl Iterator<Item = &String> {
        self.layers().flat_map(|layer| layer.manifests.iter().flatten())
    }

    pub(super) fn layers_mut(&mut self) -> impl Iterator<Item = &mut Layer> {
        [&mut self.base].into_iter().chain(self.overrides.iter_mut().map(|(_, layer)| layer))
    }

    /// The tiers that its targets name, as `tier_quick` does.
    pub fn named_tiers(&self) -> impl Iterator<Item = &str> {
        let platforms = self.platforms.iter().chain(&self.except_platforms);
        let disabled = self.layers().flat_map(|layer| &layer.disabled);
        let quarantine = self.layers().flat_map(|layer| &layer.quarantine);
        let targets = (self.overrides.iter().map(|(target, _)| target))
            .chain(platforms.flat_map(|platforms| &platforms.targets))
            .chain(quarantine.flat_map(|item| item.targets.iter().flatten()))
            .chain(disabled.flat_map(|exclusion| exclusion.off.targets.iter().flatten()));
        targets.filter_map(Target::tier)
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
