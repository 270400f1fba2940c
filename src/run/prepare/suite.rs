//! A suite, with all that running it on this machine takes.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::wrapper::Wrapper;
use crate::device::{Claim, Machine};
use crate::error::Result;
use crate::framework::Sight;
use crate::inventory::Suite;
use crate::model::{Cards, Env, Gpus, Runner, counted};
use crate::plan::SuitePlan;
use crate::process::Command;
use crate::run::execute::profiling::Profiling;
use crate::run::site::Site;

/// Asking takes longer than a short test does.
const MOST_ASKED_PROGRAMS: usize = 3;

pub struct PreparedSuite<'a> {
    pub resolved: Suite<'a>,
    pub profiling: Option<Profiling>,
    wrapper: Result<Option<Wrapper>, String>,
    /// The GPUs that its own `env` asks for, or why it cannot have them.
    pub claim: Result<Option<Claim>, String>,
    /// The programs whose libraries have been asked for.
    asked_programs: RefCell<HashSet<PathBuf>>,
}

impl<'a> PreparedSuite<'a> {
    /// Fails on bad input only.
    pub fn new(
        plan: &'a SuitePlan,
        runner: &'a Runner,
        machine: &Machine,
        from_setup: Env,
    ) -> Result<Self> {
        let devices = machine.devices();
        let resolved =
            Suite::resolve(plan, runner, &devices, machine.base_variables(), from_setup)?;
        let profiling =
            Profiling::resolve(&resolved.settings.profile, &resolved.variables, &devices);
        let profiling = profiling.map_err(|error| resolved.locate_error(error))?;
        let words = resolved.variables.expand_all(resolved.settings.wrapper.iter().flatten());
        let words = words.map_err(|error| resolved.locate_error(error))?;
        let wrapper = Wrapper::find(&words, &resolved.variables);
        let claim = machine.claim(|name| resolved.own_variable(name)).and_then(|claim| {
            if let Some(claim) = &claim {
                check_needs(plan, runner, &Cards::of(&devices), claim)?;
            }
            Ok(claim)
        });
        Ok(Self { resolved, profiling, wrapper, claim, asked_programs: RefCell::default() })
    }

    /// Why none of its tests can run on this machine.
    pub fn obstacle(&self) -> Option<String> {
        let own = self.claim.as_ref().err().or(self.wrapper.as_ref().err()).cloned();
        own.or_else(|| self.resolved.why_not_on_mixed_cards())
    }

    /// Why it must not run under its wrapper.
    pub(in crate::run) async fn fault_of_its_wrapper(&self) -> Option<String> {
        let hides_failures = self.wrapper()?.hides_failures(&self.resolved.variables).await;
        let why = "its wrapper exits 0 when a test fails or crashes, as a debugger does; a run takes \
                   backtraces by itself, and `wavegate debug NAME --wrapper gdb` starts a debugger";
        hides_failures.then(|| why.to_owned())
    }

    pub(in crate::run) fn wrapper(&self) -> Option<&Wrapper> {
        self.wrapper.as_ref().ok()?.as_ref()
    }

    /// True once for each of its first few programs.
    pub(in crate::run) fn may_ask_for_libraries_of(&self, program: &Path) -> bool {
        let mut asked = self.asked_programs.borrow_mut();
        asked.len() < MOST_ASKED_PROGRAMS && asked.insert(program.to_owned())
    }

    pub fn missing_profiler(&self) -> Option<String> {
        self.profiling.as_ref()?.missing()
    }

    pub(in crate::run) fn own_devices(&self) -> Option<Vec<usize>> {
        Some(self.claim.as_ref().ok()?.as_ref()?.devices.clone())
    }

    /// The number of the first of these devices, unless the suite has its own.
    pub(in crate::run) fn card(&self, devices: &[usize], site: Site) -> Option<usize> {
        if self.own_devices().is_some() {
            return None;
        }
        site.machine.number_of(site.devices_at(devices).first()?)
    }

    /// Shows a binary as many of these devices as its tests may run with.
    pub(in crate::run) fn pin_for_listing(
        &self,
        command: Command,
        sight: Sight,
        devices: &[usize],
        site: Site,
    ) -> Command {
        let most = match sight {
            Sight::Unpinned => return command,
            Sight::BySpec => return self.without_pinning(command),
            Sight::Only(count) => count,
            Sight::Usual if self.resolved.plan.kind.lists_on_one_gpu => 1,
            Sight::Usual => devices.len(),
        };
        self.pin(command, &devices[..most.min(devices.len())], site)
    }

    /// For a command that chooses its GPUs by number, which pinning would change.
    pub(in crate::run) fn without_pinning(&self, command: Command) -> Command {
        match &self.claim {
            Ok(Some(claim)) => claim.apply(command),
            _ => command,
        }
    }

    /// Restricts a command to the suite's own devices, or else to these. One that is given none
    /// still sees the job's, since many a program cannot start without.
    pub(in crate::run) fn pin(&self, command: Command, devices: &[usize], site: Site) -> Command {
        match &self.claim {
            Ok(Some(claim)) => claim.apply(command),
            _ if devices.is_empty() => site.machine.pin(command, &Vec::from_iter(site.devices)),
            _ => site.machine.pin(command, &site.devices_at(devices)),
        }
    }
}

/// A test that the machine has the GPUs for must not run with fewer.
fn check_needs(
    plan: &SuitePlan,
    runner: &Runner,
    cards: &Cards,
    claim: &Claim,
) -> Result<(), String> {
    for need in plan.rules.needs.items().iter().filter(|need| need.holds(runner, &cards.archs)) {
        let present = cards.count.unwrap_or_default();
        let needed = match need.gpus {
            Some(Gpus::Count(count)) => count,
            Some(Gpus::All) => present,
            None => 0,
        };
        if needed > claim.devices.len() && needed <= present {
            let needed = counted(needed, "GPU");
            let given = claim.devices.len();
            return Err(format!(
                "{} needs {needed}, and the suite's `env` gives it {given}",
                need.location
            ));
        }
    }
    Ok(())
}
