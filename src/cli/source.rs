//! Where the config comes from, and the flags that override it.

use std::path::PathBuf;
use std::str::FromStr;

use super::terminal;
use crate::config::Overrides;
use crate::error::Result;
use crate::model::{Arch, Time};
use crate::project::{Files, Project, Source};

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Configuration")]
pub struct SourceFlags {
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
    /// Put before a test's process in place of a suite's own wrapper, as in 'mpirun -n 2'
    #[arg(long, value_name = "COMMAND")]
    pub wrapper: Option<CommandLine>,
    /// Each test's time limit, in place of every suite's `timeout`, such as 30s
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<Time>,
}

/// Words, split as a shell would.
#[derive(Clone)]
pub struct CommandLine(pub Vec<String>);

impl FromStr for CommandLine {
    type Err = &'static str;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        // There a backslash separates folders.
        let line = if cfg!(windows) { line.replace('\\', r"\\") } else { line.to_owned() };
        shlex::split(&line).map(Self).ok_or("it has an unclosed quote")
    }
}

impl SourceFlags {
    pub fn source(&self) -> Source {
        let Self { config, manifests, binaries, arch, gpus, name, runs_on, wrapper, timeout } =
            self.clone();
        let wrapper = wrapper.map(|CommandLine(words)| words);
        let files = if manifests.is_empty() && binaries.is_empty() {
            Files::config(config.as_deref())
        } else {
            Files::Paths { manifests, binaries }
        };
        Source { files, overrides: Overrides { name, arch, gpus, runs_on, wrapper, timeout } }
    }

    /// Loads it, and warns of mistakes that change what runs.
    pub fn project(&self) -> Result<Project> {
        let project = self.source().project()?;
        for mistake in project.mistakes()? {
            terminal::warn(mistake);
        }
        Ok(project)
    }
}
