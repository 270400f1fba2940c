//! From a job's planned suites to suites that are ready to be listed.

use super::setup::{Folders, Setup};
use super::suite::PreparedSuite;
use crate::device::Machine;
use crate::error::Result;
use crate::model::{Env, Runner};
use crate::plan::JobPlan;
use crate::run::record::Recorder;
use crate::run::stop::Stop;

pub struct Preparation<'a> {
    runner: &'a Runner,
    machine: &'a Machine,
    suites: Vec<Stage<'a>>,
}

enum Stage<'a> {
    Ready(Box<PreparedSuite<'a>>),
    /// Its settings may refer to variables that its `setup` has yet to leave.
    Waiting(Box<Setup<'a>>),
}

impl<'a> Preparation<'a> {
    /// Does all that takes no process. Fails on bad input only.
    pub fn begin(job: &'a JobPlan, machine: &'a Machine) -> Result<Self> {
        let runner = &job.runner;
        let mut suites = Vec::new();
        for suite in &job.suites {
            suites.push(match Setup::of(suite, runner, machine)? {
                Some(setup) => Stage::Waiting(setup.into()),
                None => {
                    Stage::Ready(PreparedSuite::new(suite, runner, machine, Env::new())?.into())
                }
            });
        }
        Ok(Self { runner, machine, suites })
    }

    /// Those that the config sets, among which there may be secrets.
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        self.suites.iter().flat_map(|stage| match stage {
            Stage::Ready(suite) => suite.resolved.variables.layered().clone(),
            Stage::Waiting(setup) => setup.variables.layered().clone(),
        })
    }

    /// Runs each `setup`, and leaves out the suites whose own fails. `None` if the run was stopped.
    pub async fn finish(
        self,
        folders: Folders<'_>,
        stop: &Stop,
        recorder: &mut Recorder<'_>,
    ) -> Result<Option<Vec<PreparedSuite<'a>>>> {
        let mut ready = Vec::new();
        for stage in self.suites {
            let setup = match stage {
                Stage::Ready(suite) => {
                    ready.push(*suite);
                    continue;
                }
                Stage::Waiting(setup) => setup,
            };
            if stop.reason().is_some() {
                return Ok(None);
            }
            let Some(variables) = setup.run(folders, stop, recorder).await? else { continue };
            match PreparedSuite::new(setup.suite, self.runner, self.machine, variables) {
                Ok(suite) => ready.push(suite),
                Err(error) => setup.fail(&error.to_string(), None, recorder)?,
            }
        }
        Ok(if stop.reason().is_some() { None } else { Some(ready) })
    }
}
