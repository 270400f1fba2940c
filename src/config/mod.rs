//! `wavegate.yml`: as typed (`file`), and as resolved (`Config`). Validation happens between them.

mod file;
mod overrides;
mod resolve;
mod shapes;
mod suite;

use std::path::{Path, PathBuf};

use serde_saphyr::DuplicateKeyPolicy;

pub use file::schema;
pub use overrides::Overrides;
pub use resolve::check_name;
pub use suite::{Layer, Platforms, Suite};

use crate::error::Result;
use crate::input::yaml;
use crate::model::{Finding, Runner, portable};

pub const DEFAULT_NAME: &str = "wavegate";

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
    pub fn read(path: &Path) -> Result<Self> {
        let (text, name) = (yaml::read(path)?, portable(path));
        let file = yaml::parse(&text, &name, 0, DuplicateKeyPolicy::Error)?;
        resolve::config(file, path, &text)
    }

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
