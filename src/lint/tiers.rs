//! Tests that a small tier runs and a larger one lacks. Tiers do not nest by themselves, so such a
//! test drops out of the very runs that are meant to be more thorough.

use std::collections::BTreeSet;

use crate::config::Suite;
use crate::device::host_os;
use crate::list::{List, Selected};
use crate::model::{Code, Finding, Glob, History, Location, Runner, counted, some_of};
use crate::plan::{self, Options};
use crate::project::Project;
use crate::select::{Known, Selection, USUAL_TIERS};

const MOST_NAMED: usize = 3;

/// What one tier runs of one suite.
struct Contents {
    tier: &'static str,
    location: Location,
    arguments: Vec<Vec<String>>,
    tests: BTreeSet<String>,
}

pub async fn findings(project: &Project) -> Vec<Finding> {
    let mut findings = Vec::new();
    let defined = Known::of_project(project, &Selection::default()).tiers.unwrap_or_default();
    // Where each tier lists its own tests, their names cannot be compared.
    for suite in project.config.suites.iter().filter(|suite| !suite.lists_by_tier()) {
        let runners = project.config.runners.iter().filter(|runner| suite.runs_on(runner));
        let is_local = |runner: &&Runner| host_os().counts_as(runner.platform.os);
        let Some(runner) = runners.clone().find(is_local).or(runners.clone().next()) else {
            continue;
        };
        let mut tiers = Vec::new();
        for names in USUAL_TIERS {
            let names =
                Vec::from_iter(names.iter().copied().filter(|name| defined.contains(*name)));
            tiers.extend(first_defined(&names, project, suite, runner).await);
        }
        for (lower, higher) in tiers.iter().zip(tiers.iter().skip(1)) {
            findings.extend(compare(lower, higher, suite));
        }
    }
    findings
}

async fn first_defined(
    names: &[&'static str],
    project: &Project,
    suite: &Suite,
    runner: &Runner,
) -> Option<Contents> {
    for &tier in names {
        let options = Options {
            selection: Selection::of_tier(tier),
            runners: vec![Glob::new(&runner.name)],
            suites: vec![Glob::new(&suite.name)],
            ..Options::default()
        };
        let plan = plan::draft(project, &options, &History::default());
        let Some(rules) = plan.suites().next().map(|planned| &planned.rules) else { continue };
        let Some(location) = rules.tier_location().cloned() else { continue };
        let list = List::of(&plan, &Vec::from_iter(plan.jobs.iter()), None).await;
        if !list.unasked.is_empty() {
            return None;
        }
        return Some(Contents {
            tier,
            location,
            arguments: rules
                .argument_sets()
                .into_iter()
                .map(|each| [each.env, each.args].concat())
                .collect(),
            tests: list.tests.into_iter().map(Selected::into_name).collect(),
        });
    }
    None
}

fn compare(lower: &Contents, higher: &Contents, suite: &Suite) -> Option<Finding> {
    let missing = Vec::from_iter(lower.tests.difference(&higher.tests));
    if missing.is_empty() || lower.arguments != higher.arguments {
        return None;
    }
    let message = format!(
        "tier `{}` lacks {} of suite {} that the lower tier `{}` runs: {}",
        higher.tier,
        counted(missing.len(), "test"),
        suite.name,
        lower.tier,
        some_of(&missing, MOST_NAMED),
    );
    let finding = Finding::new(Code::LowerTierOnly, higher.location.clone(), message);
    Some(finding.with_help("a tier does not include those below it by itself"))
}
