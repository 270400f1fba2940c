//! What can be judged of a suite only once its overrides are known.

use crate::config::{Layer, Suite};
use crate::error::{Error, Result};
use crate::model::Runner;

pub fn check(suite: &Suite, runners: &[Runner]) -> Result<()> {
    let name = &suite.name;
    for runner in runners.iter().filter(|runner| suite.runs_on(runner)) {
        let Layer { settings, manifests, .. } = suite.on(runner);
        let lacks = |what| Error::input(format!("suite `{name}` has no {what}"));
        if !suite.kind.has_binaries() && settings.tests.is_empty() {
            return Err(lacks("tests").help("add `tests: { name: [program, argument] }`"));
        }
        if suite.kind.has_binaries() && settings.binaries.is_none() && manifests.is_none() {
            return Err(lacks("binaries").help("add `binaries:` with a file, folder or glob"));
        }
        if suite.kind.modules.is_some() && settings.module.is_none() {
            return Err(lacks("module").help("add `module: oclruntime` or `module: oclperf`"));
        }
        if let Some((target, _)) = suite.by_card(runner).find(|(_, on)| on.shapes_the_plan()) {
            let message = format!(
                "the `{target}` override of suite `{name}` changes which tests exist, \
                     and the plan cannot tell whether runner `{}` is one",
                runner.name
            );
            return Err(Error::input(message)
                .help("give the runner an exact `arch`, or use `disabled` with `targets`"));
        }
    }
    let layers = || suite.overrides.iter().map(|(_, layer)| layer).chain([&suite.base]);
    let profiles = || layers().map(|layer| &layer.settings.profile);
    if profiles().any(|profile| profile.rules.is_some() || profile.tests.is_some())
        && profiles().all(|profile| profile.tool.is_none())
    {
        return Err(Error::input(format!("the profile of suite `{name}` has no tool"))
            .help("add `tool:` with rocprofv3, rocprof-sys, rocprof-compute, nsys or self"));
    }
    Ok(())
}
