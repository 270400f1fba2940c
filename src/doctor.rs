//! Whether this machine is ready to be a runner: its GPUs, binaries, libraries and profilers.

use serde::Serialize;

use crate::device::Machine;
use crate::error::Result;
use crate::input::Variables;
use crate::inventory::Turns;
use crate::model::{Device, Env, Runner, Verdict, counted};
use crate::plan::{Plan, RunnerJobs, SuitePlan};
use crate::process::scratch_folder;
use crate::profile;
use crate::run::{PreparedSuite, Setup};

#[derive(Serialize)]
pub struct Examination {
    pub runner: String,
    pub ready: bool,
    devices: Vec<Device>,
    pub checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    pub subject: String,
    pub ok: bool,
    pub message: String,
}

pub struct Doctor<'a> {
    pub plan: &'a Plan,
    /// The plan's runners were asked for by name. Each must then be ready, and its suites are checked
    /// even on a machine that does not fit it. Otherwise one ready runner is enough.
    pub wants_every_runner: bool,
}

impl Check {
    fn good(subject: &str, message: String) -> Self {
        Self { subject: subject.to_owned(), ok: true, message }
    }

    fn bad(subject: &str, message: String) -> Self {
        Self { subject: subject.to_owned(), ok: false, message }
    }
}

impl Doctor<'_> {
    pub fn verdict(&self, all: &[Examination]) -> Verdict {
        let ready = all.iter().filter(|examination| examination.ready).count();
        let needed = if self.wants_every_runner { all.len() } else { 1 };
        if ready >= needed { Verdict::Passed } else { Verdict::Incomplete }
    }

    pub async fn examine(&self, planned: RunnerJobs<'_>) -> Result<Examination> {
        let runner = planned.runner();
        let mut devices = Vec::new();
        let mut checks = Vec::new();
        match Machine::inspect(runner, &self.variables()).await {
            Err(error) => checks.push(Check::bad("machine", error.to_string())),
            Ok(machine) => {
                devices = machine.devices();
                checks = check_machine(&machine).await;
                if machine.shortfall().is_none() || self.wants_every_runner {
                    // A job with other labels is for other machines.
                    for job in planned.jobs().filter(|job| job.runner.runs_on == runner.runs_on) {
                        for suite in &job.suites {
                            checks.extend(self.check_suite(suite, &job.runner, &machine).await?);
                        }
                    }
                }
            }
        }
        let ready = checks.iter().all(|check| check.ok);
        Ok(Examination { runner: runner.name.clone(), ready, devices, checks })
    }

    fn variables(&self) -> Variables {
        Variables::new(self.plan.config_dir())
    }

    async fn check_suite(
        &self,
        suite: &SuitePlan,
        runner: &Runner,
        machine: &Machine,
    ) -> Result<Vec<Check>> {
        let subject = &format!("suite {}", suite.name);
        match Setup::of(suite, runner, machine) {
            Ok(Some(setup)) => return Ok(vec![check_setup(subject, &setup)]),
            Err(error) => return Ok(vec![Check::bad(subject, error.to_string())]),
            Ok(None) => {}
        }
        let prepared = match PreparedSuite::new(suite, runner, machine, Env::new()) {
            Ok(prepared) => prepared,
            Err(error) => return Ok(vec![Check::bad(subject, error.to_string())]),
        };
        let mut checks = Vec::new();
        if let Some(why) = prepared.obstacle() {
            checks.push(Check::bad(subject, why));
        }
        // Listing loads a binary's libraries, so a missing one is named here.
        let suite = &prepared.resolved;
        let scratch = scratch_folder()?;
        for answer in
            suite.list(self.plan, &Turns::for_each_core(scratch.path()), |command, _| command).await
        {
            checks.push(match answer {
                Ok(binary) => {
                    let tests = binary.listing.tests.iter().filter(|test| !test.is_a_helper());
                    let tests = counted(tests.count(), "test");
                    Check::good(subject, format!("{} has {tests}", binary.listing.binary))
                }
                Err(unlistable) => Check::bad(subject, unlistable.message),
            });
        }
        for missing in suite.missing_programs() {
            checks.push(Check::bad(subject, missing));
        }
        if let Some(profiler) = suite.settings.profile.tool.and_then(profile::program) {
            checks.push(match prepared.missing_profiler() {
                Some(missing) => Check::bad(subject, missing),
                None => Check::good(subject, format!("{profiler} is installed")),
            });
        }
        Ok(checks)
    }
}

/// All else about the suite may be that set-up's to provide.
fn check_setup(subject: &str, setup: &Setup) -> Check {
    match setup.missing_program() {
        Some(program) => Check::bad(subject, format!("{program}, of its `setup`, is missing")),
        None => Check::good(subject, "its `setup` can start; only a run can check the rest".into()),
    }
}

async fn check_machine(machine: &Machine) -> Vec<Check> {
    if let Some(shortfall) = machine.shortfall() {
        return vec![Check::bad("machine", shortfall)];
    }
    let devices = machine.devices();
    let mut checks = vec![Check::good("machine", Device::describe_all(&devices))];
    if devices.is_empty() && machine.can_probe() {
        checks.push(check_health("health", machine, None).await);
    }
    for device in &devices {
        checks.push(check_health(&format!("GPU {}", device.id), machine, Some(device)).await);
    }
    checks
}

async fn check_health(subject: &str, machine: &Machine, device: Option<&Device>) -> Check {
    match machine.probe(device).await {
        Ok(()) => Check::good(subject, "healthy".to_owned()),
        Err(why) => Check::bad(subject, why),
    }
}
