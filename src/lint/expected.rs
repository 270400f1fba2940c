//! Expected results that no run would ever look at.

use std::collections::HashSet;
use std::sync::Arc;

use crate::config::Suite;
use crate::expected;
use crate::model::{Code, Expectation, Finding, Listing, Location, Runner, lasting_name, portable};
use crate::plan::SuitePlan;
use crate::project::Project;

pub fn findings(project: &Project) -> Vec<Finding> {
    let config = &project.config;
    let Some(folder) = &config.expected else { return Vec::new() };
    let mut findings = Vec::new();
    for name in expected::runners_in(folder) {
        if config.runners.iter().all(|runner| runner.name != name) {
            let file = Location::new(portable(&expected::path_of(folder, &name)), 1);
            let finding = Finding::new(Code::NoMatch, file, format!("there is no runner `{name}`"));
            findings.push(finding.with_help("rename the file, or delete it"));
        }
    }
    for runner in &config.runners {
        for line in project.expected(&runner.name) {
            let name = &line.test.suite;
            let message = match config.suites.iter().find(|suite| suite.name == *name) {
                None => format!("there is no suite `{name}`"),
                Some(suite) if !runs_in_some_tier(project, suite, runner) => {
                    format!("suite {name} does not run on {}", runner.name)
                }
                Some(_) => continue,
            };
            findings.push(Finding::new(Code::NoMatch, line.location, message));
        }
    }
    findings
}

pub fn of_no_test(suite: &SuitePlan, listings: &[Arc<Listing>]) -> Vec<Finding> {
    let Some(lines) = &suite.excuses.expected else { return Vec::new() };
    if listings.iter().any(|listing| listing.is_partial()) {
        return Vec::new();
    }
    let tests = listings.iter().flat_map(|listing| &listing.tests);
    let names: HashSet<_> = tests.map(|test| lasting_name(&test.name)).collect();
    let finding = |line: &Expectation| {
        let message = format!("no binary here has a test `{}`", line.test.name);
        Finding::new(Code::NoMatch, line.location.clone(), message)
    };
    lines.all().filter(|line| !names.contains(&*line.test.name)).map(finding).collect()
}

fn runs_in_some_tier(project: &Project, suite: &Suite, runner: &Runner) -> bool {
    let mut tiers = project.config.named_tiers().into_iter().map(Some).chain([None]);
    tiers.any(|tier| suite.runs_on(&runner.in_tier(tier)))
}
