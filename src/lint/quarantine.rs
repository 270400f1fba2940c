//! Items of `quarantine` that do nothing any more, as far as can be told without binaries. Pure.

use std::collections::BTreeSet;

use crate::config::Suite;
use crate::model::{Code, Day, Finding, Glob};
use crate::project::Project;

pub fn findings(project: &Project, today: Day) -> Vec<Finding> {
    let mut findings = Vec::new();
    for suite in &project.config.suites {
        let names = written_names(project, suite);
        for item in suite.layers().flat_map(|layer| &layer.quarantine) {
            let tests = &item.tests;
            let location = item.location.clone();
            if let Some(until) = item.until
                && item.has_expired_by(today)
            {
                let message = format!("the quarantine of `{tests}` expired after {until}");
                let finding = Finding::new(Code::Expired, location, message);
                findings.push(
                    finding.with_help("its tests gate again; remove it, or give a later day"),
                );
            } else if names.as_ref().is_some_and(|names| !matches_any(tests, names)) {
                let message = format!("in `quarantine`, `{tests}` matches no test");
                findings.push(Finding::new(Code::NoMatch, location, message));
            }
        }
    }
    findings
}

fn matches_any(glob: &Glob, names: &BTreeSet<String>) -> bool {
    names.iter().any(|name| glob.covers(name) || glob.reaches_into(name))
}

/// `None` if only binaries or JUnit files know them.
fn written_names(project: &Project, suite: &Suite) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for runner in &project.config.runners_in_every_tier() {
        let layer = suite.on(runner);
        let catalog = project.catalog(suite, runner);
        if suite.kind.has_binaries() && catalog.entries.is_empty()
            || suite.kind.reports_cases(&layer.settings)
        {
            return None;
        }
        names.extend(catalog.entries.iter().map(|entry| entry.name.clone()));
        names.extend(layer.settings.tests.into_keys());
    }
    Some(names)
}
