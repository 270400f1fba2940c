//! How one entry is started and judged.

use std::path::PathBuf;

use super::output::Rules;
use super::resources::Spec;
use crate::framework::{Demands, Invocation};
use crate::model::Groups;
use crate::process::Command;

#[derive(Default)]
pub struct Entry {
    /// With its program as the tree spells it.
    pub command: Command,
    pub rules: Rules,
    pub demands: Demands,
    pub conditions: Conditions,
    /// The resource spec that it must write.
    pub generates: Option<PathBuf>,
}

/// What is looked at when a process is due, since a fixture may have changed it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Conditions {
    pub required_files: Vec<PathBuf>,
    pub groups: Groups,
    pub spec: Spec,
}

impl Conditions {
    /// Gives an invocation its resources, or else an obstacle.
    pub fn apply(&self, mut invocation: Invocation) -> Invocation {
        if let Some(missing) = self.required_files.iter().find(|file| !file.exists()) {
            invocation.obstacle =
                Some(format!("its required file {} is missing", missing.display()));
        }
        self.equip(invocation)
    }

    /// For a listing too, which goes ahead without the resources that cannot be had yet.
    pub fn equip(&self, mut invocation: Invocation) -> Invocation {
        match self.spec.equip(invocation.command.clone(), &self.groups) {
            Ok(command) => invocation.command = command,
            Err(why) => invocation.obstacle = Some(why),
        }
        invocation
    }
}
