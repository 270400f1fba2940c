//! What flags can change of a config.

use super::{Config, Suite, check_name};
use crate::error::{Error, Result};
use crate::model::{Arch, Runner, Time};

#[derive(Clone, Default)]
pub struct Overrides {
    pub name: Option<String>,
    /// Each is for every runner of its vendor.
    pub arch: Vec<Arch>,
    pub gpus: Option<u32>,
    /// Each as `RUNNER=LABEL,LABEL`.
    pub runs_on: Vec<String>,
    /// For every suite, in place of its own.
    pub wrapper: Option<Vec<String>>,
    pub timeout: Option<Time>,
}

impl Overrides {
    pub fn apply(&self, config: &mut Config) -> Result<()> {
        if let Some(name) = &self.name {
            check_name(name)?;
            config.name.clone_from(name);
        }
        for runner in &mut config.runners {
            let mut own = self.arch.clone();
            own.retain(|arch| arch.vendor() == runner.platform.vendor);
            if !own.is_empty() {
                runner.arch = own;
            }
            runner.state_gpus(self.gpus);
        }
        for layer in config.suites.iter_mut().flat_map(Suite::layers_mut) {
            if self.wrapper.is_some() {
                layer.settings.wrapper.clone_from(&self.wrapper);
            }
            if self.timeout.is_some() {
                layer.settings.timeout = self.timeout;
                layer.settings.timeout_at = None;
            }
            if let Some(job) = &mut layer.job
                && self.gpus.is_some()
            {
                // A job that needs no card still needs none. The others take the runner's number.
                job.gpus = job.gpus.filter(|&gpus| gpus == 0);
            }
        }
        for setting in &self.runs_on {
            set_labels(setting, &mut config.runners)?;
        }
        Ok(())
    }
}

fn set_labels(setting: &str, runners: &mut [Runner]) -> Result<()> {
    let (name, labels) = setting.split_once('=').unwrap_or_default();
    if labels.is_empty() {
        return Err(Error::input(format!("`--runs-on {setting}` needs a runner and a label"))
            .help("write it as in --runs-on amd_linux=linux-mi300"));
    }
    let Some(runner) = runners.iter_mut().find(|runner| runner.name == name) else {
        return Err(Error::unknown("runner", name, runners.iter().map(|runner| &*runner.name)));
    };
    runner.runs_on = if labels.contains(',') {
        labels.split(',').map(str::trim).collect()
    } else {
        labels.into()
    };
    Ok(())
}
