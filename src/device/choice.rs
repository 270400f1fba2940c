//! Which runner this machine is.

use std::path::Path;

use super::machine::Machine;
use crate::error::{Error, Result};
use crate::input::Variables;
use crate::model::{Glob, Runner};
use crate::process::find_tool;

/// The position of the runner asked for, or of the only one that fits this machine. A glob narrows
/// down those that are tried.
pub async fn choose_runner(
    runners: &[&Runner],
    asked: &[Glob],
    variables: &Variables,
) -> Result<usize> {
    if asked.len() > 1 {
        return Err(Error::input("a run is on one runner").help("pass --runner once"));
    }
    let names: Vec<&str> = runners.iter().map(|runner| &*runner.name).collect();
    Error::unless_each_matches("runner", asked, &names)?;
    let is_asked_for = |&index: &usize| asked.iter().all(|glob| glob.matches(names[index]));
    match Vec::from_iter((0..runners.len()).filter(is_asked_for))[..] {
        [only] => Ok(only),
        ref candidates => only_fitting(runners, candidates, variables).await,
    }
}

async fn only_fitting(
    runners: &[&Runner],
    candidates: &[usize],
    variables: &Variables,
) -> Result<usize> {
    let mut fitting = Vec::new();
    let mut shortfalls = Vec::new();
    for &index in candidates {
        let runner = runners[index];
        match Machine::inspect(runner, variables).await.map(|machine| machine.shortfall()) {
            Ok(None) => fitting.push(index),
            Ok(Some(shortfall)) => shortfalls.push(shortfall),
            Err(error) => shortfalls.push(format!("runner {}: {error}", runner.name)),
        }
    }
    match fitting[..] {
        [only] => Ok(only),
        [] => Err(Error::infrastructure("no runner fits this machine").help(shortfalls.join("\n"))),
        _ => {
            let names: Vec<&str> = fitting.iter().map(|&index| &*runners[index].name).collect();
            Err(Error::input("several runners fit this machine")
                .help(format!("pass --runner with one of {}", names.join(", "))))
        }
    }
}

/// Such as `amd_linux`, going by the tools that are installed. It runs none of them.
pub fn local_platform() -> String {
    let has = |tool| find_tool(tool, &Variables::new(Path::new(""))).is_some();
    // The second is WSL's.
    let has_a_driver = ["/dev/kfd", "/dev/dxg"].iter().any(|device| Path::new(device).exists());
    let vendor = if has("hipInfo") || has("rocminfo") && has_a_driver {
        "amd"
    } else if has("nvidia-smi") {
        "nvidia"
    } else {
        "cpu"
    };
    let os = if cfg!(windows) { "windows" } else { "linux" };
    format!("{vendor}_{os}")
}
