//! Where a config comes from.

use std::path::{Path, PathBuf};

use super::loaded::Project;
use super::survey;
use crate::config::{Config, Overrides};
use crate::error::{Error, Result};

const DEFAULT_CONFIG: &str = "wavegate.yml";

pub struct Source {
    pub files: Files,
    pub overrides: Overrides,
}

pub enum Files {
    Config(PathBuf),
    /// The suites are worked out from these.
    Paths {
        manifests: Vec<PathBuf>,
        binaries: Vec<PathBuf>,
    },
}

impl Files {
    /// The file that is named, or else the default one.
    pub fn config(named: Option<&Path>) -> Self {
        match named {
            Some(file) if file != Path::new(DEFAULT_CONFIG) => Self::Config(from_here(file)),
            _ => Self::Config(default_config()),
        }
    }
}

impl Source {
    pub fn config(&self) -> Result<Config> {
        let mut config = match &self.files {
            Files::Config(file) if !file.exists() => {
                return Err(Error::input(format!("there is no {}", file.display())).help(
                    "`wavegate init` writes one; or pass --config, or --manifests and --binaries",
                ));
            }
            Files::Config(file) => Config::read(file)?,
            Files::Paths { manifests, binaries } => {
                let manifests: Vec<_> = manifests.iter().map(|path| from_here(path)).collect();
                Config::of(survey::of_paths(&manifests, binaries)?)
            }
        };
        self.overrides.apply(&mut config)?;
        Ok(config)
    }

    pub fn project(&self) -> Result<Project> {
        Project::load(self.config()?)
    }
}

/// `wavegate.yml`, unless only `wavegate.yaml` is there.
pub fn default_config() -> PathBuf {
    let other_spelling = Path::new(DEFAULT_CONFIG).with_extension("yaml");
    if other_spelling.is_file() && !Path::new(DEFAULT_CONFIG).exists() {
        other_spelling
    } else {
        DEFAULT_CONFIG.into()
    }
}

/// A path inside the working directory is kept relative, so that a plan holds on another machine.
pub fn from_here(path: &Path) -> PathBuf {
    match path.strip_prefix(std::env::current_dir().unwrap_or_default()) {
        Ok(inside) if inside != Path::new("") => inside.to_owned(),
        _ => path.to_owned(),
    }
}
