//! A config once it has been checked.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Suite;
use crate::error::{Error, Result};
use crate::model::{Finding, PathGlob, Runner};

#[derive(Debug)]
pub struct Config {
    pub name: String,
    /// `None` if the suites were worked out from flags.
    pub file: Option<PathBuf>,
    /// What its paths are relative to.
    pub dir: PathBuf,
    pub runners: Vec<Runner>,
    pub suites: Vec<Suite>,
    pub ignore_paths: Vec<PathGlob>,
    /// The folder of expected results.
    pub expected: Option<PathBuf>,
    pub findings: Vec<Finding>,
}

impl Config {
    /// The default runners and these suites, for use without a file.
    pub fn of(suites: Vec<Suite>) -> Self {
        Self {
            name: DEFAULT_NAME.to_owned(),
            file: None,
            dir: PathBuf::new(),
            runners: default_runners(),
            suites,
            ignore_paths: Vec::new(),
            expected: None,
            findings: Vec::new(),
        }
    }

    /// Those that a target such as `tier_quick` makes known.
    pub fn named_tiers(&self) -> BTreeSet<&str> {
        self.suites.iter().flat_map(Suite::named_tiers).collect()
    }

    /// Each runner with no tier selected, and in each tier that can change what a suite says.
    pub fn runners_in_every_tier(&self) -> Vec<Runner> {
        let mut all = self.runners.clone();
        for tier in self.named_tiers() {
            all.extend(self.runners.iter().map(|runner| runner.in_tier(Some(tier))));
        }
        all
    }
}

pub fn default_runners() -> Vec<Runner> {
    ["amd_linux", "amd_windows", "nvidia_linux"]
        .map(|name| Runner::new(name, name.parse().expect("these are platforms")))
        .into()
}

pub const DEFAULT_NAME: &str = "wavegate";

/// Names end up in folder, artifact and job names.
pub fn check_name(name: &str) -> Result<()> {
    let allowed = |c: char| c.is_alphanumeric() || "._-+".contains(c);
    if name.starts_with(char::is_alphanumeric) && name.len() <= 64 && name.chars().all(allowed) {
        return Ok(());
    }
    Err(Error::input(format!("`{name}` cannot be used as a name"))
        .help("use up to 64 letters, digits and `._-+`, starting with a letter or digit"))
}
