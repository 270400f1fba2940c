//! `RESOURCE_GROUPS`. GPUs come from our own allocator, and anything else from the tree's spec.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::input::text;
use crate::model::{Arch, Groups, Requirement, Resource, Want, all_slots, allot};
use crate::process::Command;

/// Where a tree's resources are listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Spec {
    #[default]
    None,
    Read(Arc<[Resource]>),
    /// A set-up writes this file. What it will list is not known when tests are scheduled.
    Generated(PathBuf),
    Unusable(String),
}

impl Spec {
    pub fn read(file: &Path) -> Self {
        read(file).map_or_else(Self::Unusable, Self::Read)
    }

    /// What is left of an entry's groups. Without a spec CTest ignores them, and so do we, but for GPUs.
    pub fn groups(&self, wanted: Vec<Vec<Want>>, has_gpus: bool) -> Groups {
        let (mut groups, mut gpus) = (Vec::new(), 0..);
        for wants in wanted {
            let mut group = Vec::new();
            for want in wants {
                if has_gpus && is_a_gpu(&want.kind) {
                    group.push(Requirement { want, gpu: gpus.next() });
                } else if *self != Self::None {
                    group.push(Requirement { want, gpu: None });
                }
            }
            groups.push(group);
        }
        Groups(groups)
    }

    /// Tells a command of its groups, as they would be met on an idle machine.
    pub fn equip(&self, mut command: Command, groups: &Groups) -> Result<Command, String> {
        if *self == Self::None && groups.gpus() == 0 {
            return Ok(command);
        }
        let wants = groups.wants();
        let resources = if wants.is_empty() { Arc::default() } else { self.resources()? };
        let Some(allotted) = allot(&wants, &resources, &all_slots(&resources)) else {
            let wants = wants.iter().map(|Want { kind, slots }| format!("{kind}:{slots}"));
            let wants = Vec::from_iter(wants).join(", ");
            return Err(format!(
                "the resource spec has too little for its RESOURCE_GROUPS: {wants}"
            ));
        };
        for (name, value) in groups.variables(&resources, &allotted) {
            command = command.env(&name, value);
        }
        Ok(command)
    }

    fn resources(&self) -> Result<Arc<[Resource]>, String> {
        match self {
            Self::None => Ok(Arc::default()),
            Self::Read(resources) => Ok(resources.clone()),
            Self::Generated(file) => read(file),
            Self::Unusable(why) => Err(why.clone()),
        }
    }
}

/// ROCm's spec lists each card under `gpus`, and again under its architecture.
fn is_a_gpu(kind: &str) -> bool {
    kind == "gpus" || kind == "gpu" || kind.parse::<Arch>().is_ok()
}

/// The architecture that a test's GPUs must have, if its groups name one.
pub fn arch_of(groups: &Groups) -> Option<Arch> {
    let mut gpus = groups.0.iter().flatten().filter(|each| each.gpu.is_some());
    gpus.find_map(|each| each.want.kind.parse().ok())
}

fn read(file: &Path) -> Result<Arc<[Resource]>, String> {
    #[derive(Deserialize)]
    struct File {
        local: Vec<BTreeMap<String, Vec<Item>>>,
    }

    #[derive(Deserialize)]
    struct Item {
        id: String,
        slots: Option<u32>,
    }

    let text = text::read_regular(file).map_err(|error| error.message)?;
    let File { local } = serde_json::from_str(&text)
        .map_err(|cause| format!("{} is no resource spec: {cause}", file.display()))?;
    let mut resources = Vec::new();
    for (kind, items) in local.into_iter().flatten() {
        for Item { id, slots } in items {
            resources.push(Resource { kind: kind.clone(), id, slots: slots.unwrap_or(1) });
        }
    }
    Ok(resources.into())
}
