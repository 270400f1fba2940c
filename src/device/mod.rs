//! Finding GPUs with the vendors' tools, pinning a process to one, and checking its health.

mod allocation;
mod listing;

use std::path::PathBuf;
use std::time::Duration;

use self::allocation::Allocation;
use self::listing::Card;
use crate::error::Result;
use crate::input::Variables;
use crate::model::{Device, Os, Runner, counted};
use crate::process::{self, Command};

/// A sick GPU makes its vendor's tool hang as well.
const TOOL_LIMIT: Duration = Duration::from_mins(1);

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

/// Looks on the runner's own `PATH`, then under its `ROCM_PATH` and `HIP_PATH`.
pub fn find_tool(name: &str, variables: &Variables) -> Option<PathBuf> {
    let path = variables.get("PATH").unwrap_or_default();
    let roots = ["ROCM_PATH", "HIP_PATH"].into_iter().filter_map(|root| variables.get(root));
    let folders = std::env::split_paths(&path).chain(roots.map(|it| PathBuf::from(it).join("bin")));
    let base = std::path::absolute(variables.config_dir()).ok()?;
    let found = which::which_in(name, std::env::join_paths(folders).ok(), base).ok()?;
    std::path::absolute(found).ok()
}

/// `program` with the runner's environment.
pub fn command(program: PathBuf, variables: &Variables) -> Command {
    let layered = variables.layered().iter();
    layered.fold(Command::new(program), |command, (name, value)| command.env(name, value))
}

/// This machine, as one runner sees it.
pub struct Machine {
    runner: Runner,
    variables: Variables,
    allocation: Allocation,
    /// Every card inside the allocation, whatever its architecture.
    found: Result<Vec<(Device, Card)>, String>,
}

impl Machine {
    pub async fn inspect(runner: &Runner, variables: &Variables) -> Result<Self> {
        let variables = variables.clone().with_layers([&runner.env])?;
        variables.expand_all(runner.health.iter().flatten())?;
        let allocation = Allocation::inherited(&runner.platform.vendor, |it| variables.get(it));
        let cards = listing::list(&runner.platform.vendor, &variables, &allocation).await;
        let found = cards.map(|cards| allocation.devices(cards));
        Ok(Self { runner: runner.clone(), variables, allocation, found })
    }

    /// The devices that tests may use. Those of another architecture, such as an integrated GPU
    /// beside the real one, are left alone.
    pub fn devices(&self) -> Vec<Device> {
        let declared = &self.runner.arch;
        let suits = |device: &&Device| {
            let covered = |card| declared.iter().any(|arch| arch.covers(card));
            declared.is_empty() || device.arch.as_ref().is_some_and(covered)
        };
        self.all().filter(suits).cloned().collect()
    }

    fn all(&self) -> impl Iterator<Item = &Device> {
        self.found.iter().flatten().map(|(device, _)| device)
    }

    /// How this machine differs from what the runner declares.
    pub fn shortfall(&self) -> Option<String> {
        let Runner { name, platform, arch, gpus, .. } = &self.runner;
        if (platform.os == Os::Windows) != (host_os() == Os::Windows) {
            let (wanted, host) = (platform.os.word(), host_os().word());
            return Some(format!("runner {name} is a {wanted} machine, and this one runs {host}"));
        }
        let (usable, present) = (self.devices().len(), self.all().count());
        if usable >= *gpus as usize && (usable > 0 || present == 0) {
            return None;
        }
        let archs: Vec<_> = arch.iter().map(ToString::to_string).collect();
        let kind = format!("{} GPU", archs.join(" or "));
        let expected = counted((*gpus as usize).max(1), kind.trim_start());
        let found = match &self.found {
            Ok(_) => Device::describe_all(&self.all().cloned().collect::<Vec<_>>()),
            Err(why) => format!("no GPU ({why})"),
        };
        let remedy = if present == 0 { "; to run without one, pass --gpus 0" } else { "" };
        Some(format!("runner {name} expects {expected}, and this machine has {found}{remedy}"))
    }

    /// Restricts `command` to `devices`, unless they are all that it would see anyway.
    pub fn pin(&self, command: Command, devices: &[&Device]) -> Command {
        if devices.is_empty() || devices.len() == self.all().count() {
            return command;
        }
        self.allocation.pin(command, devices)
    }

    /// Whether there is any way to ask after a device's health.
    pub fn can_probe(&self) -> bool {
        self.runner.health.is_some() || self.all().next().is_some()
    }

    /// `Err` says what is wrong. `None` is the machine itself, where it has no GPU.
    pub async fn probe(&self, device: Option<&Device>) -> Result<(), String> {
        if let Some(health) = &self.runner.health {
            let words = self.variables.expand_all(health).map_err(|error| error.to_string())?;
            let program = find_tool(&words[0], &self.variables).unwrap_or((&words[0]).into());
            let mut probe = command(program, &self.variables).args(&words[1..]);
            probe.dir = Some(self.variables.config_dir().to_owned());
            if let Some(device) = device {
                probe = self.allocation.pin(probe, &[device]).env("WAVEGATE_DEVICE", &device.id);
            }
            let answer = probe.ask(TOOL_LIMIT).await.and_then(process::Answer::success);
            return answer.map(drop).map_err(|why| format!("its health check {why}"));
        }
        let before = self.found.as_deref().unwrap_or_default();
        let Some((_, card)) = before.iter().find(|(it, _)| Some(it) == device) else {
            return Ok(());
        };
        let now = listing::list(&self.runner.platform.vendor, &self.variables, &self.allocation);
        let now = self.allocation.devices(now.await?);
        // When a card drops out the later ones are renumbered, so a place that has changed hands
        // can no longer be pinned to, even if its old card is well.
        match now.iter().any(|(it, listed)| Some(it) == device && listed.uuid == card.uuid) {
            true => Ok(()),
            false => Err("the vendor's tool no longer lists it in its place".to_owned()),
        }
    }
}
