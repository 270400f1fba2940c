//! A config once it has been checked.

use std::path::PathBuf;

use super::{DEFAULT_NAME, Suite};
use crate::model::{Finding, Runner};

#[derive(Debug)]
pub struct Config {
    pub name: String,
    /// What its paths are relative to.
    pub dir: PathBuf,
    pub runners: Vec<Runner>,
    pub suites: Vec<Suite>,
    pub findings: Vec<Finding>,
}

impl Config {
    /// The default runners and these suites, for use without a file.
    pub fn of(suites: Vec<Suite>) -> Self {
        Self {
            name: DEFAULT_NAME.to_owned(),
            dir: PathBuf::new(),
            runners: default_runners(),
            suites,
            findings: Vec::new(),
        }
    }
}

pub fn default_runners() -> Vec<Runner> {
    ["amd_linux", "amd_windows", "nvidia_linux"]
        .map(|name| Runner::new(name, name.parse().expect("these are platforms")))
        .into()
}
