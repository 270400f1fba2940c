//! How one entry is started and judged.

use std::path::PathBuf;

use super::output::Rules;
use super::resources::{Groups, Spec};
use crate::framework::{Demands, Invocation};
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
    /// Its binary lists no case that it would run.
    pub is_empty: bool,
}

/// What is looked at when a process is due, since a fixture may have changed it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Conditions {
    pub required_files: Vec<PathBuf>,
    pub groups: Groups,
    pub spec: Spec,
}

impl Conditions {
    /// Gives an invocation the resources of these `ids`, or else an obstacle. Without any, it gets
    /// what an idle machine would give it.
    pub fn apply(&self, mut invocation: Invocation, ids: &[String]) -> Invocation {
        if let Some(missing) = self.required_files.iter().find(|file| !file.exists()) {
            invocation.obstacle =
                Some(format!("its required file {} is missing", missing.display()));
        }
        if ids.is_empty() {
            return self.equip(invocation);
        }
        for (name, value) in self.groups.variables(ids) {
            invocation.command = invocation.command.env(&name, value);
        }
        invocation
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
