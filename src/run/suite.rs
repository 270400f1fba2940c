//! A suite, with all that running it on this machine takes.

use super::profiling::Profiling;
use super::site::Site;
use crate::device::{Claim, Machine};
use crate::error::Result;
use crate::input::Variables;
use crate::inventory::Suite;
use crate::model::Runner;
use crate::plan::SuitePlan;
use crate::process::Command;

pub struct PreparedSuite<'a> {
    pub resolved: Suite<'a>,
    pub profiling: Option<Profiling>,
    /// The GPUs that its own `env` asks for, or why it cannot have them.
    pub claim: Result<Option<Claim>, String>,
}

impl<'a> PreparedSuite<'a> {
    /// Fails on bad input only.
    pub fn new(
        plan: &'a SuitePlan,
        runner: &Runner,
        machine: &Machine,
        variables: Variables,
    ) -> Result<Self> {
        let devices = machine.devices();
        let resolved = Suite::resolve(plan, runner, &devices, variables)?;
        let profiling =
            Profiling::resolve(&resolved.settings.profile, &resolved.variables, &devices);
        let profiling = profiling.map_err(|error| resolved.locate_error(error))?;
        let claim = machine.claim(|name| resolved.own_variable(name, runner));
        Ok(Self { resolved, profiling, claim })
    }

    pub fn missing_profiler(&self) -> Option<String> {
        self.profiling.as_ref()?.missing()
    }

    pub(super) fn own_devices(&self) -> Option<Vec<usize>> {
        Some(self.claim.as_ref().ok()?.as_ref()?.devices.clone())
    }

    /// Restricts a command to the suite's own devices, or else to these.
    pub(super) fn pin(&self, command: Command, devices: &[usize], site: Site) -> Command {
        match &self.claim {
            Ok(Some(claim)) => claim.apply(command),
            _ => site.machine.pin(command, &site.devices_at(devices)),
        }
    }
}
