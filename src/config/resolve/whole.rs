//! What can be judged of a suite only once its overrides are known.

use crate::config::{Layer, Suite};
use crate::error::{Error, Result};
use crate::model::Runner;

pub fn check(suite: &Suite, runners: &[Runner]) -> Result<()> {
    for runner in runners.iter().filter(|runner| suite.runs_on(runner)) {
        check_required_keys(suite, runner)?;
        check_overrides_by_card(suite, runner)?;
    }
    check_profiler(suite)
}

fn check_required_keys(suite: &Suite, runner: &Runner) -> Result<()> {
    let Layer { settings, manifests, .. } = suite.on(runner);
    let lacks = |what| Error::input(format!("suite `{}` has no {what}", suite.name));
    if !suite.kind.has_binaries() && settings.tests.is_empty() {
        return Err(lacks("tests").help("add `tests: { name: [program, argument] }`"));
    }
    if suite.kind.has_binaries() && settings.binaries.is_none() && manifests.is_none() {
        return Err(lacks("binaries").help("add `binaries:` with a file, folder or glob"));
    }
    if suite.kind.modules.is_some() && settings.module.is_none() {
        return Err(lacks("module").help("add `module: oclruntime` or `module: oclperf`"));
    }
    Ok(())
}

fn check_overrides_by_card(suite: &Suite, runner: &Runner) -> Result<()> {
    for (target, layer) in suite.by_card(runner) {
        if layer.shapes_the_plan() {
            let message = format!(
                "the `{target}` override of suite `{}` changes which tests run, \
                 and the plan cannot tell whether runner `{}` is one",
                suite.name, runner.name
            );
            return Err(Error::input(message)
                .help("give the runner an exact `arch`, or use `disabled` with `targets`"));
        }
    }
    Ok(())
}

fn check_profiler(suite: &Suite) -> Result<()> {
    let mut profiles = vec![&suite.base.settings.profile];
    profiles.extend(suite.overrides.iter().map(|(_, layer)| &layer.settings.profile));
    let needs_tool =
        profiles.iter().any(|profile| profile.rules.is_some() || profile.tests.is_some());
    let has_tool = profiles.iter().any(|profile| profile.tool.is_some());
    if needs_tool && !has_tool {
        return Err(Error::input(format!("the profile of suite `{}` has no tool", suite.name))
            .help("add `tool:` with rocprofv3, rocprof-sys, rocprof-compute, nsys or self"));
    }
    Ok(())
}
