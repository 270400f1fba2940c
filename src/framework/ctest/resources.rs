//! `RESOURCE_GROUPS`. They are met from the tree's spec. If that lists no GPUs, an entry's are whole
//! ones that it is pinned to.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::framework::supply::{Supply, read_spec};
use crate::model::{Arch, Resource, Share, Want, all_slots, allot};
use crate::process::Command;

/// Where a tree's resources are listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Spec {
    #[default]
    None,
    Usable(Supply),
    Unusable(String),
}

/// A test's `RESOURCE_GROUPS`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Groups(pub Vec<Vec<Requirement>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub want: Want,
    /// Set if a GPU that the test is pinned to meets it: which, as the test numbers them.
    pub pinned: Option<usize>,
}

impl Groups {
    pub const COUNT: &str = "CTEST_RESOURCE_GROUP_COUNT";

    pub fn pinned(&self) -> usize {
        self.0.iter().flatten().filter(|each| each.pinned.is_some()).count()
    }

    /// Those that a spec must meet.
    pub fn wants(&self) -> Vec<Want> {
        let others = self.0.iter().flatten().filter(|each| each.pinned.is_none());
        others.map(|each| each.want.clone()).collect()
    }

    /// What tells the test. `ids` has a resource for each of `wants`.
    pub fn variables(&self, ids: &[String]) -> Vec<(String, String)> {
        let mut ids = ids.iter().cloned();
        let mut variables = vec![(Self::COUNT.to_owned(), self.0.len().to_string())];
        for (number, group) in self.0.iter().enumerate() {
            let mut by_kind = BTreeMap::<&str, Vec<String>>::new();
            for Requirement { want, pinned } in group {
                let id =
                    pinned.map(|gpu| gpu.to_string()).or_else(|| ids.next()).unwrap_or_default();
                by_kind
                    .entry(&want.kind)
                    .or_default()
                    .push(format!("id:{id},slots:{}", want.slots));
            }
            let name = format!("CTEST_RESOURCE_GROUP_{number}");
            variables.push((name.clone(), Vec::from_iter(by_kind.keys().copied()).join(",")));
            for (kind, shares) in by_kind {
                variables.push((format!("{name}_{}", kind.to_uppercase()), shares.join(";")));
            }
        }
        variables
    }
}

/// What an entry's groups ask of a machine's GPUs.
pub struct GpusWanted {
    /// The fewest that could hold its slots.
    pub count: usize,
    pub arch: Option<Arch>,
    /// The most of any one, if a spec says.
    pub share: Option<Share>,
}

impl Spec {
    pub fn read(file: &Path) -> Self {
        read_spec(file)
            .map_or_else(Self::Unusable, |resources| Self::Usable(Supply::Listed(resources)))
    }

    pub fn is_generated(&self) -> bool {
        matches!(self, Self::Usable(Supply::Generated(_)))
    }

    fn lists_gpus(&self) -> bool {
        match self {
            Self::Usable(Supply::Listed(resources)) => resources.iter().any(Resource::is_a_gpu),
            Self::Usable(Supply::Generated(_)) => true,
            Self::None | Self::Unusable(_) => false,
        }
    }

    /// What is left of an entry's groups. Without a spec CTest ignores them, and so do we, but for GPUs.
    pub fn groups(&self, wanted: Vec<Vec<Want>>, has_gpus: bool) -> Groups {
        let pins = has_gpus && !self.lists_gpus();
        let mut groups = Vec::new();
        let mut pinned = 0..;
        for wants in wanted {
            let mut group = Vec::new();
            for want in wants {
                if pins && want.is_of_a_gpu() {
                    group.push(Requirement { want, pinned: pinned.next() });
                } else if *self != Self::None {
                    group.push(Requirement { want, pinned: None });
                }
            }
            groups.push(group);
        }
        Groups(groups)
    }

    /// `None` if the groups ask for no GPU.
    pub fn gpus_for(&self, groups: &Groups) -> Option<GpusWanted> {
        let wants = groups.0.iter().flatten().map(|each| &each.want);
        let wants = Vec::from_iter(wants.filter(|want| want.is_of_a_gpu()));
        if wants.is_empty() {
            return None;
        }
        let arch = wants.iter().find_map(|want| want.kind.parse().ok());
        let mut wanted = GpusWanted { count: wants.len(), arch, share: None };
        if let Self::Usable(Supply::Listed(resources)) = self
            && let Some(shares) =
                Option::<Vec<Share>>::from_iter(wants.iter().map(|want| want.share_of(resources)))
        {
            wanted.count = Share::gpus_for(&shares);
            wanted.share = shares.into_iter().max();
        }
        Some(wanted)
    }

    /// Tells a command of its groups, as they would be met on an idle machine.
    pub fn equip(&self, mut command: Command, groups: &Groups) -> Result<Command, String> {
        if *self == Self::None && groups.pinned() == 0 {
            return Ok(command);
        }
        let wants = groups.wants();
        let resources = match self {
            Self::Usable(supply) if !wants.is_empty() => supply.resources()?,
            Self::Unusable(why) if !wants.is_empty() => return Err(why.clone()),
            _ => Arc::default(),
        };
        let Some(allotted) = allot(&wants, &resources, &all_slots(&resources)) else {
            let wants = wants.iter().map(|Want { kind, slots }| format!("{kind}:{slots}"));
            let wants = Vec::from_iter(wants).join(", ");
            return Err(format!(
                "the resource spec has too little for its RESOURCE_GROUPS: {wants}"
            ));
        };
        let ids = Vec::from_iter(allotted.iter().map(|&at| resources[at].id.clone()));
        for (name, value) in groups.variables(&ids) {
            command = command.env(&name, value);
        }
        Ok(command)
    }
}
