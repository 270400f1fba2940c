//! This machine, as one runner sees it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::allocation::{Allocation, Claim, named};
use super::card::Allotted;
use super::listing::{self, TOOL_LIMIT};
use crate::error::Result;
use crate::input::Variables;
use crate::model::{Device, Os, Runner, counted};
use crate::process::{self, Command, find_tool};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// The operating system that this is running on.
pub fn host_os() -> Os {
    if cfg!(windows) {
        Os::Windows
    } else if process::is_wsl() {
        Os::Wsl
    } else {
        Os::Linux
    }
}

/// What examining a device found. The text says what was wrong.
#[derive(Debug)]
pub enum Condition {
    Healthy,
    Recovered(String),
    Sick(String),
}

pub struct Machine {
    runner: Runner,
    /// Before any `env`.
    base: Variables,
    /// With the runner's.
    variables: Variables,
    allocation: Allocation,
    /// Every card inside the allocation, whatever its architecture.
    found: Vec<Allotted>,
    /// Why there are none, if the vendor's tool did not answer.
    unlisted: Option<String>,
}

impl Machine {
    pub async fn inspect(runner: &Runner, variables: &Variables) -> Result<Self> {
        let tier = runner.tier.as_deref();
        let base = variables.clone().of_run(tier, None);
        let variables = base.clone().with_layers([&runner.env])?;
        variables.expand_all(runner.health.iter().flatten())?;
        let allocation = Allocation::read(&runner.platform.vendor, |name| variables.get(name));
        let mut machine = Self {
            runner: runner.clone(),
            base,
            variables,
            allocation,
            found: Vec::new(),
            unlisted: None,
        };
        match machine.list().await {
            Ok(found) => machine.found = found,
            Err(why) => machine.unlisted = Some(why),
        }
        let arch = machine.usable().iter().find_map(|allotted| allotted.device.arch.clone());
        machine.base = machine.base.of_run(tier, arch.as_ref());
        machine.variables = machine.base.clone().with_layers([&runner.env])?;
        Ok(machine)
    }

    /// What a suite's layers go on top of.
    pub fn base_variables(&self) -> Variables {
        self.base.clone()
    }

    async fn list(&self) -> Result<Vec<Allotted>, String> {
        let vendor = &self.runner.platform.vendor;
        self.allocation.allot(&listing::list(vendor, &self.variables, &self.allocation).await?)
    }

    /// The devices that tests may use. Those of another architecture, such as an integrated GPU
    /// beside the real one, are left alone.
    pub fn devices(&self) -> Vec<Device> {
        self.usable().into_iter().map(|allotted| allotted.device.clone()).collect()
    }

    fn usable(&self) -> Vec<&Allotted> {
        let declared = &self.runner.arch;
        let suits = |allotted: &&Allotted| {
            let covered = |card| declared.iter().any(|arch| arch.covers(card));
            declared.is_empty() || allotted.device.arch.as_ref().is_some_and(covered)
        };
        self.found.iter().filter(suits).collect()
    }

    /// How this machine differs from what the runner declares.
    pub fn shortfall(&self) -> Option<String> {
        let Runner { name, platform, arch, gpus, .. } = &self.runner;
        if (platform.os == Os::Windows) != (host_os() == Os::Windows) {
            let wanted = platform.os.word();
            let host = host_os().word();
            return Some(format!("runner {name} is a {wanted} machine, and this one runs {host}"));
        }
        if self.runner.needs_no_card {
            return None;
        }
        // Even with `gpus: 0`, a machine whose cards are all of another kind is not this runner.
        let least = if self.found.is_empty() { *gpus } else { (*gpus).max(1) };
        if self.usable().len() >= least as usize {
            return None;
        }
        let archs: Vec<_> = arch.iter().map(ToString::to_string).collect();
        let kind = format!("{} GPU", archs.join(" or "));
        let expected = counted(least as usize, kind.trim_start());
        let all: Vec<Device> = self.found.iter().map(|allotted| allotted.device.clone()).collect();
        let mut found = Device::describe_all(&all);
        if let Some(why) = &self.unlisted {
            found += &format!(" ({why})");
        }
        if all.is_empty() {
            found += "; to run without one, pass --gpus 0";
        }
        Some(format!("runner {name} expects {expected}, and this machine has {found}"))
    }

    /// Restricts `command` to `devices`, unless they are all that it would see anyway.
    pub fn pin(&self, command: Command, devices: &[&Device]) -> Command {
        if self.found.is_empty() {
            command
        } else if devices.len() == self.found.len() {
            self.allocation.leave_unpinned(command)
        } else {
            self.allocation.pin(command, devices)
        }
    }

    /// Its place in the vendor's listing, whatever the job was allotted.
    pub fn number_of(&self, device: &Device) -> Option<usize> {
        Some(self.found.iter().find(|allotted| allotted.device == *device)?.card.number)
    }

    /// For each id of a resource spec, the position among `devices` of the GPU that an unpinned test
    /// would take it for. A suite that has `own` devices sees only those.
    pub fn devices_named(&self, ids: &[&str], own: Option<&[usize]>) -> Vec<Option<usize>> {
        let usable = self.usable();
        let in_sight = match own {
            Some(own) => own.iter().map(|&position| usable[position]).collect(),
            None => Vec::from_iter(&self.found),
        };
        let position = |card: &Allotted| usable.iter().position(|it| it.device == card.device);
        named(ids, &in_sight).into_iter().map(|at| position(in_sight[at?])).collect()
    }

    /// The devices that a suite asks for, if `own_variable` shows that it sets any such variable.
    pub fn claim(
        &self,
        own_variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Claim>, String> {
        if self.found.is_empty() {
            return Ok(None);
        }
        let own = Allocation::read(&self.runner.platform.vendor, own_variable);
        self.allocation.claim(&own, &self.usable())
    }

    /// Whether there is any way to ask after a device's health.
    pub fn can_probe(&self) -> bool {
        self.has_health_command() || !self.found.is_empty()
    }

    /// Without one, a probe is the listing that `inspect` has just made.
    pub fn has_health_command(&self) -> bool {
        self.runner.health.is_some()
    }

    /// Probes a device, and gives one that fails the time to come back from a reset.
    pub async fn examine(&self, device: Option<&Device>) -> Condition {
        match self.probe(device).await {
            Ok(()) => Condition::Healthy,
            Err(complaint) => self.await_recovery(device, complaint).await,
        }
    }

    pub async fn await_recovery(
        &self,
        device: Option<&Device>,
        first_complaint: String,
    ) -> Condition {
        let deadline = Instant::now() + self.runner.recovery_time();
        let mut pause = FIRST_PAUSE;
        loop {
            sleep(pause.min(deadline - Instant::now())).await;
            match self.probe(device).await {
                Ok(()) => return Condition::Recovered(first_complaint),
                Err(complaint) if Instant::now() >= deadline => return Condition::Sick(complaint),
                Err(_) => pause = LONGEST_PAUSE.min(pause * 2),
            }
        }
    }

    /// `Err` says what is wrong. `None` is the machine itself, where it has no GPU.
    pub async fn probe(&self, device: Option<&Device>) -> Result<(), String> {
        match (&self.runner.health, device) {
            (Some(health), _) => self.run_health_command(health, device).await,
            (None, Some(device)) => self.find_again(device).await,
            (None, None) => Ok(()),
        }
    }

    async fn run_health_command(
        &self,
        health: &[String],
        device: Option<&Device>,
    ) -> Result<(), String> {
        let words = self.variables.expand_all(health).map_err(|error| error.to_string())?;
        let program = find_tool(&words[0], &self.variables).unwrap_or((&words[0]).into());
        let mut command = Command::new(program).variables(&self.variables).args(&words[1..]);
        command.dir = Some(self.variables.config_dir().to_owned());
        if let Some(device) = device {
            command = self.allocation.pin(command, &[device]).env("WAVEGATE_DEVICE", &device.id);
        }
        match command.output(TOOL_LIMIT).await {
            Ok(_) => Ok(()),
            Err(why) => Err(format!("its health check {why}")),
        }
    }

    /// When a card drops out the later ones are renumbered, so a place that has changed hands can
    /// no longer be pinned to, even if its old card is well.
    async fn find_again(&self, device: &Device) -> Result<(), String> {
        let uuid_in = |cards: &[Allotted]| {
            let in_place = cards.iter().find(|allotted| allotted.device == *device)?;
            Some(in_place.card.uuid.clone())
        };
        if uuid_in(&self.list().await?) != uuid_in(&self.found) {
            return Err("the vendor's tool no longer lists it in its place".to_owned());
        }
        Ok(())
    }
}
