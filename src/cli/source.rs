//! Where the config comes from, and the flags that override it.

use std::path::{Path, PathBuf};

use super::terminal;
use crate::config::{self, Config};
use crate::error::{Error, Result};
use crate::model::{Arch, Code, Severity};
use crate::plan::Inputs;
use crate::survey;

pub const DEFAULT_CONFIG: &str = "wavegate.yml";

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Configuration")]
pub struct Source {
    /// The config file [default: wavegate.yml]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["manifests", "binaries"])]
    pub config: Option<PathBuf>,
    /// Use no config, and read these manifests: a file or a folder
    #[arg(long, value_name = "PATH")]
    pub manifests: Vec<PathBuf>,
    /// Use no config, and run these binaries: a file, a folder or a glob
    #[arg(long, value_name = "PATH")]
    pub binaries: Vec<PathBuf>,
    /// The architecture of every runner of its vendor, such as gfx942
    #[arg(long, value_delimiter = ',')]
    pub arch: Vec<Arch>,
    /// The least number of GPUs on every runner
    #[arg(long, value_name = "N")]
    pub gpus: Option<u32>,
    /// The name that scopes artifacts, the check and the comment
    #[arg(long)]
    pub name: Option<String>,
    /// A runner's labels, separated by commas
    #[arg(long, value_name = "RUNNER=LABEL")]
    pub runs_on: Vec<String>,
}

impl Source {
    /// `None` when flags stand in for the file.
    pub fn config_file(&self) -> Option<PathBuf> {
        let named = self.config.clone().filter(|it| it != Path::new(DEFAULT_CONFIG));
        let file = named.unwrap_or_else(default_config);
        (self.manifests.is_empty() && self.binaries.is_empty()).then(|| from_here(&file))
    }

    pub fn config(&self) -> Result<Config> {
        let mut config = match self.config_file() {
            Some(file) if !file.exists() => {
                return Err(Error::input(format!("there is no {}", file.display())).help(
                    "`wavegate init` writes one; or pass --config, or --manifests and --binaries",
                ));
            }
            Some(file) => Config::read(&file)?,
            None => {
                let manifests: Vec<_> = self.manifests.iter().map(|path| from_here(path)).collect();
                Config::of(survey::of_paths(&manifests, &self.binaries)?)
            }
        };
        self.apply_overrides(&mut config)?;
        Ok(config)
    }

    fn apply_overrides(&self, config: &mut Config) -> Result<()> {
        if let Some(name) = &self.name {
            config::check_name(name)?;
            config.name.clone_from(name);
        }
        for runner in &mut config.runners {
            let own = self.arch.iter().filter(|arch| arch.vendor() == runner.platform.vendor);
            let own: Vec<Arch> = own.cloned().collect();
            if !own.is_empty() {
                runner.arch = own;
            }
            runner.gpus = self.gpus.unwrap_or(runner.gpus);
        }
        for setting in &self.runs_on {
            let (name, labels) =
                setting.split_once('=').filter(|it| !it.1.is_empty()).ok_or_else(|| {
                    Error::input(format!("`--runs-on {setting}` needs a runner and a label"))
                        .help("write it as in --runs-on amd_linux=linux-mi300")
                })?;
            let Some(runner) = config.runners.iter_mut().find(|runner| runner.name == name) else {
                return Err(Error::unknown(
                    "runner",
                    name,
                    config.runners.iter().map(|it| &*it.name),
                ));
            };
            runner.runs_on = if labels.contains(',') {
                labels.split(',').map(str::trim).collect()
            } else {
                labels.into()
            };
        }
        Ok(())
    }

    /// Reads the manifests too, and warns of mistakes that change what runs.
    pub fn inputs(&self) -> Result<Inputs> {
        let inputs = Inputs::load(self.config()?)?;
        for finding in inputs.findings().into_iter().filter(|it| it.severity == Severity::Error) {
            // There is no telling which tests such a line was meant to keep from running.
            if finding.code == Code::MalformedExclusion {
                let (message, help) =
                    finding.message.split_once("; ").unwrap_or((&finding.message, ""));
                return Err(Error {
                    location: finding.location.clone(),
                    ..Error::input(message).help(help)
                });
            }
            terminal::warn(finding);
        }
        Ok(inputs)
    }
}

/// `wavegate.yml`, unless only `wavegate.yaml` is there.
pub fn default_config() -> PathBuf {
    let other_spelling = Path::new(DEFAULT_CONFIG).with_extension("yaml");
    match other_spelling.is_file() && !Path::new(DEFAULT_CONFIG).exists() {
        true => other_spelling,
        false => DEFAULT_CONFIG.into(),
    }
}

/// A path inside the working directory is kept relative, so that a plan holds on another machine.
pub fn from_here(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let inside = path.strip_prefix(&here).ok().filter(|inside| *inside != Path::new(""));
    inside.unwrap_or(path).to_owned()
}
