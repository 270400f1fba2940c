//! Mistakes in manifests that reading alone does not turn up.

mod expected;
mod listed;
mod paths;
mod quarantine;
mod tiers;
mod written;

use std::time::SystemTime;

use crate::device::host_os;
use crate::inventory::{self, Holdings};
use crate::model::{Day, Finding, History, Severity, Verdict};
use crate::plan::{self, Options, SuitePlan};
use crate::project::Project;

pub struct Lint {
    pub findings: Vec<Finding>,
    /// A line for each suite whose binaries could not be asked.
    pub unchecked: Vec<String>,
}

/// How to tell of the `disabled` that have no reason.
#[derive(Clone, Copy, PartialEq)]
pub enum Unexplained {
    Counted,
    Listed,
}

impl Lint {
    /// Includes what the binaries show of each suite that is built on this machine.
    pub async fn of(project: &Project, unexplained: Unexplained) -> Self {
        let plan = plan::draft(project, &Options::default(), &History::default());
        let mut findings = written::findings(project, &plan, unexplained);
        findings.extend(paths::findings(&project.config));
        findings.extend(quarantine::findings(project, Day::of(SystemTime::now())));
        findings.extend(expected::findings(project));
        findings.extend(tiers::findings(project).await);
        let mut unchecked = Vec::new();
        let local = plan.jobs.iter().filter(|job| host_os().counts_as(job.runner.platform.os));
        let has_binaries = |suite: &SuitePlan| suite.settings.binaries.is_some();
        for Holdings { job, suite, listings } in inventory::look(&plan, local, has_binaries).await {
            let (name, runner) = (&suite.name, &job.runner);
            let planned = suite;
            let configured = project.config.suites.iter().find(|suite| suite.name == *name);
            let suite = configured.expect("a planned suite is in the config");
            match listings {
                Ok(listings) => {
                    let catalog = project.catalog(suite, runner);
                    let layer = suite.on(runner);
                    findings.extend(listed::cycles(&suite.needs(&layer, runner), &listings));
                    findings.extend(listed::findings(catalog, &layer, &listings));
                    findings.extend(expected::of_no_test(planned, &listings));
                }
                Err(why) => {
                    unchecked
                        .push(format!("suite {name} is not checked against its binaries: {why}"));
                }
            }
        }
        findings.sort();
        findings.dedup();
        Self { findings, unchecked }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    pub fn verdict(&self) -> Verdict {
        if self.count(Severity::Error) == 0 { Verdict::Passed } else { Verdict::Failed }
    }
}
